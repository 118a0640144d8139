//! Writes the finest level of a volume as gzipped NRRD, 8 slices at a time. The same volume gives the same bytes.

use std::io::{self, Write};
use std::path::Path;

use flate2::Compression;
use flate2::write::GzEncoder;
use glam::{DVec3, UVec3};
use rayon::prelude::*;

use super::TYPES;
use crate::formats::slab::{Array, Sample};
use crate::formats::write_atomically;
use crate::volume::{BRICK_SIDE, BrickKey, Cells, Layer, Look};
use crate::{Channel, Error, Layout, Region, Result, Role, ValueType, Volume};

pub(in crate::formats) fn write(volume: &Volume, path: &Path, progress: &(dyn Fn(f64) + Sync)) -> Result<()> {
    let export = Export::new(volume)?;
    export.array().check_limits().map_err(|error| error.in_file(path))?;
    export.warn_of_lost_channels(path);
    let failed = |error: io::Error| Error::writing(path, &error);
    write_atomically(path, |file| {
        file.write_all(export.header().as_bytes()).map_err(failed)?;
        let mut encoder = GzEncoder::new(file, Compression::default());
        for first_slice in (0..volume.layout().size().z).step_by(BRICK_SIDE as usize) {
            let size = volume.layout().size();
            let slab = Region::new(0, UVec3::Z * first_slice, size.with_z(BRICK_SIDE.min(size.z - first_slice)));
            let bricks: Vec<_> = slab.bricks().collect();
            let bricks: Vec<_> = bricks.into_par_iter().map(|key| export.brick(key)).collect::<Result<_>>()?;
            export.write_slab(slab, &bricks, &mut encoder).map_err(failed)?;
            progress(f64::from(slab.end().z) / f64::from(size.z));
        }
        encoder.try_finish().map_err(failed)
    })
}

/// A volume as the file will hold it.
struct Export<'a> {
    volume: &'a Volume,
    value_type: ValueType,
    content: Content,
}

enum Content {
    /// The channel at this position.
    Scalar(usize),
    /// `look` is that of the file. `same_type` has the positions of red, green and blue if they need no conversion.
    Rgba { look: Look, same_type: Option<[usize; 3]> },
}

impl<'a> Export<'a> {
    fn new(volume: &'a Volume) -> Result<Self> {
        let layout = volume.layout();
        // NRRD has no half floats.
        let type_of = |index: usize| match layout.channels()[index].value_type {
            ValueType::F16 => ValueType::F32,
            other => other,
        };
        let Some(opacity) = [Role::Alpha, Role::Density, Role::Coverage].into_iter().find_map(|role| layout.find(role))
        else {
            let index = layout.find(Role::Scalar).expect("a layout with no opacity has a scalar");
            return Ok(Self { volume, value_type: type_of(index), content: Content::Scalar(index) });
        };
        let value_type = type_of(layout.find(Role::Red).unwrap_or(opacity));
        let rgba = Layout::new(layout.size(), layout.world_from_index(), Channel::colored(value_type, &[Role::Alpha]))?;
        let kept = |role| layout.find(role).filter(|&index| type_of(index) == value_type);
        let same_type = kept(Role::Red).zip(kept(Role::Green)).zip(kept(Role::Blue)).map(|((r, g), b)| [r, g, b]);
        Ok(Self { volume, value_type, content: Content::Rgba { look: Look::new(&rgba, &[]), same_type } })
    }

    fn array(&self) -> Array {
        let sample = match self.value_type {
            ValueType::U8 => Sample::U8,
            ValueType::U16 => Sample::U16,
            ValueType::I16 => Sample::I16,
            ValueType::F16 | ValueType::F32 => Sample::F32,
        };
        let channels = if matches!(self.content, Content::Scalar(_)) { 1 } else { 4 };
        Array { size: self.volume.layout().size(), sample, big_endian: false, channels, channel_axis: 0 }
    }

    fn warn_of_lost_channels(&self, path: &Path) {
        for (index, channel) in self.volume.layout().channels().iter().enumerate() {
            let lost = match self.content {
                Content::Scalar(kept) => index != kept,
                Content::Rgba { .. } => matches!(channel.role, Role::Scalar | Role::Label),
            };
            if lost {
                log::warn!(
                    "{}: the channel {:?} is left out, as NRRD has no place for it",
                    path.display(),
                    channel.name
                );
            }
        }
    }

    fn header(&self) -> String {
        let Array { size: UVec3 { x: width, y: height, z: depth }, sample, channels, .. } = self.array();
        let type_name = TYPES.iter().find(|(other, _)| *other == sample).map_or("", |(_, names)| names[0]);
        let (dimension, size, none, kind) =
            if channels == 1 { (3, "", "", "") } else { (4, "4 ", "none ", "RGBA-color ") };
        let columns = self.volume.layout().world_from_index().to_cols_array_2d().map(DVec3::from_array);
        let [x, y, z, origin] = columns.map(|DVec3 { x, y, z }| format!("({x:?},{y:?},{z:?})"));
        format!(
            "NRRD0004\ntype: {type_name}\ndimension: {dimension}\nspace dimension: 3\n\
             sizes: {size}{width} {height} {depth}\nspace directions: {none}{x} {y} {z}\n\
             kinds: {kind}domain domain domain\nendian: little\nencoding: gzip\nspace origin: {origin}\n\n"
        )
    }

    /// The bytes of a brick's voxels that lie inside the volume; `None` if they are all 0.
    fn brick(&self, key: BrickKey) -> Result<Option<Vec<u8>>> {
        let layout = self.volume.layout();
        let wanted =
            matches!(self.content, Content::Scalar(_)) || Cells { volume: self.volume, key }.may_hold(&Layer::BOTH)?;
        let Some(region) = key.region_in(layout).filter(|_| wanted) else { return Ok(None) };
        let mut bytes = Vec::new();
        for voxel in self.volume.read(region)?.chunks_exact(layout.channels().len()) {
            let values = match &self.content {
                Content::Scalar(index) => &voxel[*index..=*index],
                Content::Rgba { look, same_type } => &self.rgba(voxel, look, *same_type),
            };
            self.value_type.encode(values.iter().map(|&value| self.value_type.nearest(value)), &mut bytes);
        }
        Ok(bytes.iter().any(|&byte| byte != 0).then_some(bytes))
    }

    fn rgba(&self, voxel: &[f32], look: &Look, same_type: Option<[usize; 3]>) -> [f32; 4] {
        let mut rgba = [0.0, 0.0, 0.0, self.alpha(voxel)];
        match same_type {
            _ if rgba[3] == 0.0 => {}
            Some(parts) => rgba[..3].copy_from_slice(&parts.map(|index| voxel[index])),
            None => look.set_color(&mut rgba, self.volume.look().color(voxel)),
        }
        rgba
    }

    /// A medium stays one: it is rounded neither to nothing nor to full, which means surface.
    fn alpha(&self, voxel: &[f32]) -> f32 {
        let (look, full) = (self.volume.look(), self.value_type.full());
        match look.amount(Layer::Medium, voxel) {
            _ if look.amount(Layer::Surface, voxel) >= 0.5 => full,
            0.0 => 0.0,
            density if self.value_type.is_float() => density.min(full.next_down()),
            density => (density * full).clamp(1.0, full - 1.0),
        }
    }

    /// Writes the rows of a slab from its bricks, which are in the order of [`Region::bricks`].
    fn write_slab(&self, slab: Region, bricks: &[Option<Vec<u8>>], file: &mut impl Write) -> io::Result<()> {
        let voxel_bytes = self.array().channels * self.value_type.bytes();
        let across = slab.size.x.div_ceil(BRICK_SIDE) as usize;
        let mut row = vec![0; slab.size.x as usize * voxel_bytes];
        for first in slab.rows() {
            let height = BRICK_SIDE.min(slab.size.y - first.y / BRICK_SIDE * BRICK_SIDE);
            let row_in_brick = (first.y % BRICK_SIDE + first.z % BRICK_SIDE * height) as usize;
            let bricks = &bricks[(first.y / BRICK_SIDE) as usize * across..];
            for (piece, brick) in row.chunks_mut(BRICK_SIDE as usize * voxel_bytes).zip(bricks) {
                match brick {
                    Some(bytes) => piece.copy_from_slice(&bytes[row_in_brick * piece.len()..][..piece.len()]),
                    None => piece.fill(0),
                }
            }
            file.write_all(&row)?;
        }
        Ok(())
    }
}
