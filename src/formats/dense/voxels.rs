//! Turns an array's numbers into a volume, and judges from them what the header leaves open.

use std::io::Read;
use std::path::Path;
use std::sync::Mutex;

use glam::DAffine3;

use super::{Array, Sample};
use crate::formats::content::Content;
use crate::formats::volumes::Request;
use crate::volume::{BRICK_SIDE, Kind, VolumeBuilder};
use crate::{Error, Result, Role, ValueType, Volume};

/// In a label map, at least this share of neighbours that are both non-zero are equal. Noise keeps a scan far below.
const LABELS_AGREE: f64 = 0.6;

/// Nobody fills the range of a 32- or 64-bit integer with colour: such files hold bytes in NumPy's default type.
pub fn color_type(sample: Sample) -> ValueType {
    match sample {
        Sample::U16 | Sample::I16 | Sample::F32 | Sample::F64 => sample.value_type(),
        _ => ValueType::U8,
    }
}

/// `open` is as for [`Array::read`], and `scale` changes the numbers first.
///
/// A scan's scalars become labels if they look like labels, unless `is_certain` of their role.
pub fn read_voxels<R: Read>(
    request: Request,
    (array, world_from_index): (&Array, DAffine3),
    (content, is_certain): (&Content, bool),
    open: impl Fn() -> R,
    scale: impl Fn(&mut [f32]) + Sync,
) -> Result<Volume> {
    let layout = content.layout(array.size, world_from_index)?;
    let is_color = content.value.role == Role::Alpha;
    let is_plain_scan = content.meaning.space.is_some() && content.meaning.kind == Kind::Plain;
    let may_be_labels = is_plain_scan && content.value.role == Role::Scalar && !is_certain;
    let evidence = Mutex::new(Evidence::default());
    let builder = array.read(VolumeBuilder::destined_for(layout.clone(), request.output)?, open, |values| {
        scale(values);
        if is_color {
            complete_colors(array, content.value.value_type, values)?;
        }
        content.finish(&layout, values);
        if is_color || may_be_labels {
            let found = Evidence::of(values);
            evidence.lock().into_iter().for_each(|mut all| all.add(&found));
        }
        Ok(())
    })?;
    let evidence = evidence.into_inner().unwrap_or_default();
    if is_color {
        evidence.warn_of_scale(content.value.value_type, request.path);
    } else if may_be_labels && evidence.shows_labels() {
        log::debug!("{}: its values are taken for labels", request.path.display());
        return builder.with_labels().finish();
    }
    builder.finish()
}

#[derive(Default)]
struct Evidence {
    greatest: f32,
    has_zero: bool,
    /// A value that is negative or has a fraction.
    has_odd: bool,
    neighbours: u64,
    equal_neighbours: u64,
}

impl Evidence {
    fn of(values: &[f32]) -> Self {
        let mut found = Self::default();
        for &value in values {
            found.greatest = if value > found.greatest { value } else { found.greatest };
            found.has_zero |= value == 0.0;
            found.has_odd |= value != value as u32 as f32;
        }
        for pair in values.chunks(BRICK_SIDE as usize).flat_map(|row| row.windows(2)) {
            found.neighbours += u64::from((pair[0] != 0.0) & (pair[1] != 0.0));
            found.equal_neighbours += u64::from((pair[0] != 0.0) & (pair[0] == pair[1]));
        }
        found
    }

    fn add(&mut self, other: &Self) {
        self.greatest = self.greatest.max(other.greatest);
        self.has_zero |= other.has_zero;
        self.has_odd |= other.has_odd;
        self.neighbours += other.neighbours;
        self.equal_neighbours += other.equal_neighbours;
    }

    fn shows_labels(&self) -> bool {
        self.has_zero && !self.has_odd && self.equal_neighbours as f64 > LABELS_AGREE * self.neighbours as f64
    }

    fn warn_of_scale(&self, value_type: ValueType, path: &Path) {
        let (greatest, full, path) = (self.greatest, value_type.full(), path.display());
        if greatest > 2.0 * full || (full > 255.0 && greatest > 0.0 && greatest <= 255.0) {
            log::warn!(
                "{path}: its values reach {greatest}, but colours of its type run to {full}; rescale them, or use uint8"
            );
        }
    }
}

/// Gives RGB voxels an alpha.
fn complete_colors(array: &Array, value_type: ValueType, values: &mut [f32]) -> Result<()> {
    let narrowed = value_type == ValueType::U8 && array.sample != Sample::U8;
    if narrowed && let Some(value) = values.iter().find(|value| !(0.0..=255.0).contains(*value)) {
        let cause = format!("a colour holds {value}, and colours of this type are read from 0 to 255");
        return Err(Error::input(cause, "save the volume as uint8, uint16 or float"));
    }
    for voxel in values.as_chunks_mut::<4>().0 {
        if array.channels == 3 && voxel.iter().any(|&part| part > 0.0) {
            voxel[3] = value_type.full();
        }
    }
    Ok(())
}
