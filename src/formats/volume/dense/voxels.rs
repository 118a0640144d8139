//! Turns an array's numbers into a volume, and judges from them what the header leaves open.

use std::io::Read;
use std::path::Path;
use std::sync::Mutex;

use glam::DAffine3;
use rayon::prelude::*;

use super::read::{Array, Slab};
use crate::formats::volume::content::{Content, Scale};
use crate::formats::volume::conversion::Conversion;
use crate::formats::volume::request::Request;
use crate::volume::{BRICK_SIDE, Kind, Number, Sample, VolumeBuilder, exact};
use crate::{Error, Layout, Region, Result, Role, ValueType, Volume};

/// No other integer rounds to an `f32` that is at most this.
const MAX_WHOLE_F32: f32 = ((1 << f32::MANTISSA_DIGITS) - 1) as f32;
/// In a label map, at least this share of neighbours that are both non-zero are equal. Noise keeps a scan far below.
const LABELS_AGREE: f64 = 0.6;

/// Nobody fills the range of a 32- or 64-bit integer with colour: such files hold bytes in NumPy's default type.
pub fn color_type(sample: Sample) -> ValueType {
    match sample {
        Sample::U16 | Sample::I16 | Sample::F32 | Sample::F64 => sample.value_type(),
        _ => ValueType::U8,
    }
}

/// `open` is as for [`Array::read`], and `scale` gives the values from the array's numbers.
///
/// A scan's scalars become labels if they look like labels, unless `is_certain` of their role.
pub fn read_voxels<R: Read>(
    request: Request,
    (array, world_from_index): (&Array, DAffine3),
    (content, is_certain): (&Content, bool),
    open: impl Fn() -> R,
    scale: Option<Scale>,
) -> Result<Volume> {
    let layout = content.layout(array.size, world_from_index)?;
    let decoder = Decoder { array, conversion: Conversion::of_content(content, &layout), layout: &layout, scale };
    let is_color = content.value.role == Role::Alpha && content.meaning.vector.is_none();
    let is_plain_scan = content.meaning.space.is_some() && content.meaning.kind == Kind::Plain;
    let may_be_labels = is_plain_scan && content.value.role == Role::Scalar && !is_certain;

    let evidence = Mutex::new(Evidence::default());
    let mut shown = VolumeBuilder::destined_for(layout.clone(), request.output)?;
    let mut exact = VolumeBuilder::destined_for(exact::layout(&layout, content.stored_parts().len()), request.output)?;
    array.read(open, |slab| {
        let lossy_bricks = Mutex::new(Vec::new());
        shown.add_slab(slab.first_slice, |region, values| {
            if !decoder.show(slab, region, values)? {
                lossy_bricks.lock().into_iter().for_each(|mut keys| keys.extend(region.bricks()));
            }
            if is_color || may_be_labels {
                let found = Evidence::of(values);
                evidence.lock().into_iter().for_each(|mut all| all.add(&found));
            }
            Ok(())
        })?;
        exact.add_bricks(lossy_bricks.into_inner().unwrap_or_default().into_par_iter(), |region, values| {
            decoder.conversion.import_exact(&decoder.numbers(slab, region), values);
            Ok(())
        })
    })?;

    let evidence = evidence.into_inner().unwrap_or_default();
    if is_color {
        evidence.warn_of_scale(content.value.value_type, request.path);
    } else if may_be_labels && evidence.shows_labels() {
        log::debug!("{}: its values are taken for labels", request.path.display());
        shown = shown.with_labels();
    }
    Ok(shown.finish()?.with_exact((!exact.is_empty()).then(|| exact.finish()).transpose()?))
}

struct Decoder<'a> {
    array: &'a Array,
    conversion: Conversion,
    layout: &'a Layout,
    scale: Option<Scale>,
}

impl Decoder<'_> {
    fn numbers(&self, slab: &Slab, region: Region) -> Vec<Number> {
        let content = &self.conversion.content;
        let mut numbers = slab.numbers(region, content.width());
        let has_one_type = (0..content.width()).all(|part| content.sample_at(part) == self.array.sample);
        if self.scale.is_some() || !has_one_type {
            for (part, number) in (0..content.width()).cycle().zip(&mut numbers) {
                let stored = self.array.sample.value(*number);
                *number = content.sample_at(part).nearest(self.scale.map_or(stored, |scale| scale.value(stored)));
            }
        }
        numbers
    }

    /// Fills a brick's channels, and tells whether they are sure to give the file's numbers back.
    fn show(&self, slab: &Slab, region: Region, values: &mut [f32]) -> Result<bool> {
        let content = &self.conversion.content;
        slab.floats(region, values);
        if let Some(scale) = self.scale {
            values.iter_mut().for_each(|value| *value = scale.value((*value).into()) as f32);
        }
        let is_lossless = self.is_lossless(values)?;
        match is_lossless {
            true => content.finish(self.layout, values),
            false => self.conversion.import(&self.numbers(slab, region), values),
        }
        Ok(is_lossless)
    }

    /// A quick test of the rounded numbers, which nearly all bricks of most files pass.
    fn is_lossless(&self, values: &[f32]) -> Result<bool> {
        let content = &self.conversion.content;
        let full = content.value.value_type.full();
        let has_alpha = self.array.kept() == 4;
        let limit = if content.sample().is_float() { f32::MAX } else { MAX_WHOLE_F32 };
        let is_exact = content.sample() != Sample::F64
            && content.meaning.background.is_empty()
            && values.iter().fold(true, |all, value| all & (value.abs() <= limit));
        if content.color.is_none() || content.value.role != Role::Alpha {
            return Ok(is_exact && content.color.is_none() && !matches!(content.meaning.kind, Kind::LevelSet { .. }));
        }
        let is_narrowed = content.value.value_type == ValueType::U8 && self.array.sample != Sample::U8;
        let stray = values.iter().find(|value| **value < 0.0 || (is_narrowed && **value > full));
        if let Some(value) = stray.filter(|_| is_narrowed && content.meaning.vector.is_none()) {
            let cause = format!("a colour holds {value}, and colours of this type are read from 0 to 255");
            return Err(Error::input(cause, "save the volume as uint8, uint16 or float"));
        }
        let keeps_color = |voxel: &[f32; 4]| (voxel[3] > 0.0 && voxel[3] <= full) || *voxel == [0.0; 4];
        Ok(is_exact && stray.is_none() && (!has_alpha || values.as_chunks().0.iter().all(keeps_color)))
    }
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
        let greatest = self.greatest;
        let full = value_type.full();
        let path = path.display();
        if greatest > 2.0 * full || (full > 255.0 && greatest > 0.0 && greatest <= 255.0) {
            log::warn!(
                "{path}: its values reach {greatest}, but colours of its type run to {full}; rescale them, or use uint8"
            );
        }
    }
}
