//! Shares the options of an export out among its volumes.

use std::path::Path;

use crate::formats::Export;
use crate::resample::{Domain, Method, Request, Source};
use crate::{Error, Grids, Interpolation, Model, PoserOptions, Result, Role};

const DEFAULT_CACHE: u64 = 1 << 30;

/// One volume of one file.
struct Entry<'a> {
    file: &'a Grids,
    /// The positions of the file, and of the volume in it.
    at: (usize, usize),
    export: Export,
    may_be_labels: bool,
}

impl Entry<'_> {
    /// The grid that is drawn, or another part of it under the same name.
    fn is_main(&self) -> bool {
        self.export.layout().channels().last() == self.file.main().layout().channels().last()
    }
}

/// The sources, the model's own first, and for each volume of each file its position among them.
pub fn open(model: &Model, files: &[Grids], options: &PoserOptions) -> Result<(Vec<Source>, Vec<Vec<usize>>)> {
    let mut entries = Vec::new();
    for (number, file) in files.iter().enumerate() {
        for (index, volume) in file.volumes().iter().enumerate() {
            let export = Export::new(volume, &file.path)?;
            entries.push(Entry { file, at: (number, index), may_be_labels: Method::may_be_labels(&export)?, export });
        }
    }
    entries[..=files[0].main].rotate_right(1);
    let mut positions: Vec<Vec<usize>> = files.iter().map(|file| vec![0; file.volumes().len()]).collect();
    entries.iter().enumerate().for_each(|(position, entry)| positions[entry.at.0][entry.at.1] = position);

    let requests = requests(&entries, options)?;
    let cache_bytes = options.device.cache_bytes.unwrap_or(DEFAULT_CACHE) / entries.len() as u64;
    let source = |(Entry { file, export, .. }, request): (Entry, Request)| {
        let method = Method::new(&export, request).map_err(|error| error.in_file(&file.path))?;
        let mesh_from_world =
            model.mesh_from_volume() * file.main().layout().meaning().to(files[0].main().layout().meaning());
        Ok(Source::new(export, method, mesh_from_world, cache_bytes))
    };
    Ok((entries.into_iter().zip(requests).map(source).collect::<Result<_>>()?, positions))
}

/// The model's volume through each mask, if its parts were voxelized apart. `whole` is its source.
pub fn apart(
    model: &Model,
    domain: &Domain,
    whole: &Source,
    path: &Path,
    options: &PoserOptions,
) -> Result<Vec<Source>> {
    let parts = domain.masks.iter().map(|masks| &masks.parts).filter(|parts| parts.are_voxelized_apart());
    let volumes: Vec<_> = parts.flat_map(|parts| parts.volumes(model.volume())).collect();
    let cache_bytes = options.device.cache_bytes.unwrap_or(DEFAULT_CACHE) / (4 * volumes.len().max(1)) as u64;
    let source = |volume| {
        let export = Export::new(volume, path)?;
        let method =
            Method::new(&export, Request { interpolation: Some(whole.method.interpolation), ..Request::default() })?;
        Ok(Source::new(export, method, model.mesh_from_volume(), cache_bytes))
    };
    volumes.iter().map(source).collect()
}

/// An option is for the volumes that are no labels, unless there are none of those.
fn requests(entries: &[Entry], options: &PoserOptions) -> Result<Vec<Request>> {
    let are_all_labels = entries.iter().all(|entry| entry.may_be_labels);
    let request = |entry: &Entry| {
        let export = &entry.export;
        let is_meant = are_all_labels || !entry.may_be_labels;
        let preserves_mass = options.preserve_mass && is_meant && entry.is_main() && Method::has_mass(export);
        let interpolation = match options.interpolation.filter(|_| is_meant) {
            None if entry.may_be_labels && !preserves_mass => Some(Interpolation::Nearest),
            asked => asked,
        };
        if interpolation != options.interpolation && export.content().value.role != Role::Label {
            let remedy = if are_all_labels { "give" } else { "export them alone with" };
            let path = entry.file.path.display();
            let name = &export.content().value.name;
            let values =
                if entry.file.volumes().len() > 1 { format!("the values of {name:?}") } else { "the values".into() };
            log::info!(
                "{path}: {values} may be labels, so each is the nearest; if not, {remedy} `interpolation: linear`"
            );
        }
        let fill = options.fill.filter(|_| is_meant && entry.is_main() && Method::takes_fill(export));
        Request { interpolation, preserves_mass, fill }
    };
    let requests: Vec<Request> = entries.iter().map(request).collect();
    let error = if options.preserve_mass && !requests.iter().any(|request| request.preserves_mass) {
        Error::input("labels, distances, colours and vectors have no mass", "leave out `preserve-mass`")
    } else if options.fill.is_some() && requests.iter().all(|request| request.fill.is_none()) {
        Error::input("distances, colours and vectors are filled with their own background", "leave out `fill`")
    } else {
        return Ok(requests);
    };
    Err(error.in_file(&entries[0].file.path))
}
