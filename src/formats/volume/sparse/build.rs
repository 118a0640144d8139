//! Turns a grid and its colour into a volume. Large tiles stay single nodes, and leaves are freed as bricks are made.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use glam::{DAffine3, I64Vec3, IVec3};
use rayon::prelude::*;

use super::grid::{Class, Grid, Value};
use super::levels::LEVELS;
use crate::formats::volume::content::{Content, Note};
use crate::volume::{BRICK_SIDE, BrickKey, Classifier, Kind, Number, Sample, Vector, VolumeBuilder, corner, exact};
use crate::{Error, Layout, Region, Result, Role, ValueType, Volume};

pub(super) fn volume(mut main: Grid, mut color: Option<Grid>, path: &Path) -> Result<Volume> {
    // The volume begins at the first active voxel, or as far before it as puts each large tile on a node.
    let [first, last] = main.bounds().unwrap_or([IVec3::ZERO; 2]);
    let largest = main.parts().map(|(bits, ..)| bits).max().filter(|&bits| bits > LEVELS[0]).unwrap_or(0);
    let first = first >> largest << largest;
    let size = (last.as_i64vec3() - first.as_i64vec3() + 1).min(I64Vec3::splat(u32::MAX.into())).as_uvec3();
    if let Some(lost) = color.take_if(|color| largest > 0 && color.world_from_index != main.world_from_index) {
        log::warn!("{}: {:?} is left out; resample it to the transform of {:?}", path.display(), lost.name, main.name);
    }

    let mut content = content(&main, color.as_ref(), path)?;
    content.meaning.first_index = first.into();
    let layout = content.layout(size, main.world_from_index * DAffine3::from_translation(first.as_dvec3()))?;
    let exact = std::mem::take(&mut main.marks).into_source(exact::layout(&layout, main.width), first);
    // A density that was an alpha is scaled, and has no numbers of its own.
    let exact = exact.filter(|_| content.stored_parts().len() == main.width).map(Volume::plain).transpose()?;
    let mut job = Job { classifier: Classifier::plain(&layout), main, color, content, layout, first };
    let mut builder = VolumeBuilder::new(job.layout.clone());
    let mut slabs = Slabs::new();
    for (bits, origin, tile) in job.main.parts() {
        job.plan(bits, origin, tile.filter(|_| first & 7 == IVec3::ZERO), &mut builder, &mut slabs);
    }

    let mut leaves: Vec<IVec3> = job.main.parts().filter(|part| part.2.is_none()).map(|part| part.1).collect();
    leaves.sort_unstable_by_key(|origin| std::cmp::Reverse(origin.x));
    for (x, rest) in slabs {
        let keys = rest.into_par_iter().map(|[y, z]| BrickKey { level: 0, at: [x, y, z].into() });
        builder.add_bricks(keys, |region, values| {
            job.read(region, values);
            Ok(())
        })?;
        let is_spent = |origin: &mut IVec3| origin.x - first.x <= (x * BRICK_SIDE) as i32;
        while let Some(origin) = leaves.pop_if(is_spent) {
            job.main.remove_leaf(origin);
        }
    }
    drop(job);
    Ok(builder.finish()?.with_exact(exact))
}

/// The bricks that have to be read: for each x, their y and z.
type Slabs = BTreeMap<u32, BTreeSet<[u32; 2]>>;

/// Whether a grid is the alpha of a colour volume that shellvox has written.
pub(super) fn is_alpha(grid: &Grid, path: &Path) -> bool {
    grid.width == 1 && note(grid, path).is_some_and(|note| note.role() == Some(Role::Alpha))
}

fn note(grid: &Grid, path: &Path) -> Option<Note> {
    Note::parse(grid.note.as_ref()?, path)
}

fn color_type(grid: &Grid) -> ValueType {
    if grid.value_type == ValueType::F16 { ValueType::F16 } else { ValueType::F32 }
}

fn content(main: &Grid, color: Option<&Grid>, path: &Path) -> Result<Content> {
    let mut content = if main.width == 3 { vectors(main, path) } else { scalars(main, color, path)? };
    let background = &main.background[..main.width];
    content.meaning.background.clear();
    if content.background()[content.stored_parts()] != *background && content.stored_parts().len() == main.width {
        content.meaning.background = background.iter().map(|&number| main.sample.text(number)).collect();
    }
    main.header.iter().for_each(|header| content.keep_header("vdb", header, path));
    Ok(content)
}

/// By itself, a vector grid is drawn as a solid in its own colours.
fn vectors(grid: &Grid, path: &Path) -> Content {
    let mut content = Content::rgba(color_type(grid));
    note(grid, path).filter(|note| note.role() == Some(Role::Alpha)).into_iter().for_each(|note| content.adopt(note));
    let frame = grid.vector.frame.or(content.meaning.vector.take().and_then(|vector| vector.frame));
    content.meaning.vector = Some(Vector { frame, ..grid.vector.clone() });
    content.set_stored(grid.sample, 3);
    content
}

fn scalars(main: &Grid, color: Option<&Grid>, path: &Path) -> Result<Content> {
    let name = if main.name.is_empty() { "value" } else { &main.name };
    let mut content = Content { color: color.map(color_type), ..Content::scalar(name, main.value_type) };
    content.meaning.kind = Kind::Fog;
    let mut sample = main.sample;
    if let Some(note) = note(main, path).filter(|note| note.role() != Some(Role::Alpha) || color.is_some()) {
        // Another program may have changed the values since, so they must still fit their old type.
        let scale = |whole: ValueType| if note.role() == Some(Role::Alpha) { whole.full() } else { 1.0 };
        let fits = |whole: ValueType, number: f32| (whole.nearest(number) - number).abs() < 0.01;
        let whole = note.value_type().filter(|&whole| main.numbers().all(|number| fits(whole, number * scale(whole))));
        if let Some(whole) = whole.filter(|_| main.background[0] == Number::ZERO) {
            content.value.value_type = whole;
            sample = Sample::of(whole);
        }
        content.adopt(note);
        match content.value.role {
            Role::Alpha => content.color = Some(content.value.value_type),
            _ => content.value.name = name.to_owned(),
        }
    }
    content.set_stored(sample, 1);
    match (main.class, main.sample.value(main.background[0]) as f32) {
        (Class::LevelSet, background) if background >= 0.0 => {
            let background = if background.is_normal() { background } else { band_of(main) };
            content.meaning.kind = Kind::LevelSet { background: content.value.value_type.nearest(background) };
            content.value.role = Role::Scalar;
        }
        (Class::LevelSet, background) => {
            let cause = format!("the level set's background is {background}, so all of space lies inside it");
            return Err(Error::input(
                cause,
                "negate its values and its background, or give it the class of a fog volume",
            ));
        }
        _ if matches!(content.meaning.kind, Kind::LevelSet { .. }) => content.meaning.kind = Kind::Fog,
        _ => {}
    }
    Ok(content)
}

/// The width of the band of a level set that states none, as one made from an array: OpenVDB's usual 3 voxels, unless
/// its distances end sooner.
fn band_of(grid: &Grid) -> f32 {
    let usual = 3.0 * grid.longest_edge();
    let furthest = grid.numbers().fold(0.0, f32::max);
    if furthest > 0.0 { furthest.min(usual) } else { usual }
}

struct Job {
    main: Grid,
    color: Option<Grid>,
    content: Content,
    layout: Layout,
    classifier: Classifier,
    /// The grid's index of the volume's first voxel.
    first: IVec3,
}

impl Job {
    /// Adds a cube as one node if a tile and one colour fill it. Otherwise it is split, or its bricks are listed.
    fn plan(&self, bits: u32, origin: IVec3, tile: Option<Value>, builder: &mut VolumeBuilder, slabs: &mut Slabs) {
        let color = match &self.color {
            Some(color) if color.world_from_index != self.main.world_from_index => None,
            Some(color) => color.only_value(bits, origin),
            None => tile,
        };
        if let Some((value, color)) = tile.zip(color) {
            let mut voxel = vec![0.0; self.layout.channels().len()];
            voxel.iter_mut().zip(color).for_each(|(number, part)| *number = part);
            voxel[self.content.width() - 1] = value[0];
            self.finish(&mut voxel);
            builder.add_uniform(
                BrickKey { level: bits - LEVELS[0], at: ((origin - self.first) >> bits).as_uvec3() },
                &voxel,
            );
        } else if bits > LEVELS[0] {
            let half = |octant| origin + (corner(octant).as_ivec3() << (bits - 1));
            (0..8).for_each(|octant| self.plan(bits - 1, half(octant), tile, builder, slabs));
        } else if let Some(region) = self.layout.whole(0).clipped(origin - self.first, glam::UVec3::splat(1 << bits)) {
            region.bricks().for_each(|key| _ = slabs.entry(key.at.x).or_default().insert([key.at.y, key.at.z]));
        }
    }

    fn read(&self, region: Region, values: &mut [f32]) {
        let (first, size) = (self.first + region.min.as_ivec3(), region.size.as_ivec3());
        let stride = self.layout.channels().len();
        let Some(color) = &self.color else {
            self.main.copy(first, size, values, stride);
            return self.finish(values);
        };
        self.main.copy(first, size, &mut values[3..], stride);
        if color.world_from_index == self.main.world_from_index {
            color.copy(first, size, values, stride);
        } else {
            let color_from_voxel = color.world_from_index.inverse() * self.layout.world_from_index();
            for (at, voxel) in region.voxels().zip(values.chunks_exact_mut(stride)) {
                color.copy(
                    color_from_voxel.transform_point3(at.as_dvec3()).round().as_ivec3(),
                    IVec3::ONE,
                    voxel,
                    stride,
                );
            }
        }
        self.finish(values);
    }

    /// Turns the grids' numbers into the volume's.
    fn finish(&self, values: &mut [f32]) {
        let is_alpha = self.content.value.role == Role::Alpha;
        let full = self.content.value.value_type.full();
        for voxel in values.chunks_exact_mut(self.layout.channels().len()).filter(|_| self.content.color.is_some()) {
            let rgb = [voxel[0], voxel[1], voxel[2]];
            match &self.color {
                None if rgb[0].is_nan() => voxel.fill(0.0),
                None => {}
                Some(color) => {
                    self.classifier.set_color(
                        voxel,
                        if rgb[0].is_nan() { color.background.map(|part| color.shown(part)) } else { rgb },
                    );
                    voxel[3] *= if is_alpha { full } else { 1.0 };
                }
            }
        }
        self.content.finish(&self.layout, values);
    }
}
