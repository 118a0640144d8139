//! The `[[model]]` tables of a scene file.

use std::path::Path;

use glam::DVec3;
use toml::Spanned;

use super::keys::{self, Keys};
use super::{Source, tables};
use crate::formats::vertex_colors;
use crate::{Appearance, Error, ModelFiles, Result, Wave, WaveWeights};

/// A model with no name has that of its volume's file, up to the first dot.
pub fn names(source: Source, models: &[Spanned<tables::Model>]) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for model in models {
        let volume =
            model.get_ref().volume.as_deref().ok_or_else(|| Error::input("the model has no volume", "name one"));
        let stem = source.at(model, volume)?.file_prefix().unwrap_or_default().to_string_lossy();
        let name = model.get_ref().name.clone().unwrap_or(stem.trim_start_matches("builtin:").to_owned());
        if names.contains(&name) {
            return source.at(model, Err(Error::input(format!("two models are named {name:?}"), "give each a name")));
        }
        names.push(name);
    }
    Ok(names)
}

/// What a table asks for. Its model is not opened yet.
pub fn files(source: Source, table: &Spanned<tables::Model>, keys: &Keys) -> Result<ModelFiles> {
    let model = table.get_ref();
    let mut files: ModelFiles = keys::read(source, keys, tables::Model::KEYS)?;
    files.volume = model.volume.as_deref().map(|volume| source.beside(volume)).unwrap_or_default();
    files.appearance.take_if(|appearance| *appearance == Appearance::default());
    if let Some(mapping) = &model.mapping {
        files.mapping = Some(keys::read(source, mapping, &[])?);
    }
    if files.mapping.is_some() && !model.wave.is_empty() {
        return source.at(table, Err(Error::input("a volume that is mapped by UVs takes no waves", "leave them out")));
    }
    let waves = model.wave.iter().map(|table| wave(table, files.mesh.as_ref().unwrap_or(&files.volume)));
    files.waves = source.at(table, waves.collect())?;
    Ok(files)
}

fn wave(table: &tables::Wave, mesh: &Path) -> Result<Wave> {
    let default = Wave::default();
    let weights = match (table.ramp, table.color) {
        (Some(_), Some(_)) => return Err(Error::input("a wave has both a ramp and a color", "keep one")),
        (Some(ends), None) => WaveWeights::Ramp(ends.map(DVec3::from)),
        (None, Some(channel)) => {
            WaveWeights::Vertices(vertex_colors(mesh)?.iter().map(|color| color[channel as usize].into()).collect())
        }
        (None, None) => WaveWeights::Even,
    };
    let travel = match (table.along, table.wavelength) {
        (Some(along), Some(wavelength)) => DVec3::from(along).normalize() / wavelength,
        (None, None) => DVec3::ZERO,
        _ => return Err(Error::input("a wave that travels needs both along and wavelength", "give both")),
    };
    Ok(Wave {
        pivot: table.pivot.into(),
        axis: table.axis.map_or(default.axis, DVec3::from),
        amplitude_degrees: table.amplitude.unwrap_or(default.amplitude_degrees),
        frequency: table.frequency.unwrap_or(default.frequency),
        phase: table.phase,
        travel,
        mirror: table.mirror.map(DVec3::from),
        weights,
    })
}
