//! Turns an array's numbers into a volume, and lets them settle what the header leaves open.

use std::sync::Mutex;

use rayon::prelude::*;

use super::Dense;
use super::evidence::Evidence;
use super::read::{Array, Slab};
use crate::formats::volume::content::Scale;
use crate::formats::volume::conversion::Conversion;
use crate::formats::volume::request::Request;
use crate::volume::{Kind, Meaning, Number, Sample, VolumeBuilder, exact};
use crate::{Error, Layout, Region, Result, Role, ValueType, Volume};

/// No other integer rounds to an `f32` that is at most this.
const MAX_WHOLE_F32: f32 = ((1 << f32::MANTISSA_DIGITS) - 1) as f32;

/// Nobody fills the range of a 32- or 64-bit integer with colour: such files hold bytes in NumPy's default type.
pub fn color_type(sample: Sample) -> ValueType {
    match sample {
        Sample::U16 | Sample::I16 | Sample::F32 | Sample::F64 => sample.value_type(),
        _ => ValueType::U8,
    }
}

/// A scan's scalars become labels if they look like labels, unless the file is certain of their role.
pub fn read_voxels(dense: &Dense, request: Request) -> Result<Volume> {
    let Dense { ref array, world_from_index, ref content, is_certain, scale, .. } = *dense;
    let layout = content.layout(array.size, world_from_index)?;
    let decoder = Decoder { array, conversion: Conversion::of_content(content, &layout), layout: &layout, scale };
    let is_color = content.value.role == Role::Alpha && content.meaning.vector.is_none();
    let is_plain = content.value.role == Role::Scalar && content.meaning.kind == Kind::Plain && content.color.is_none();
    let may_be_labels = is_plain && content.meaning.space.is_some() && !is_certain;

    let evidence = Mutex::new(Evidence::default());
    let mut shown = VolumeBuilder::destined_for(layout.clone(), request.output)?;
    let mut exact = VolumeBuilder::destined_for(exact::layout(&layout, content.stored_parts().len()), request.output)?;
    array.read(&*dense.open, |slab| {
        let lossy_bricks = Mutex::new(Vec::new());
        shown.add_slab(slab.first_slice, |region, values| {
            if !decoder.show(slab, region, values)? {
                lossy_bricks.lock().into_iter().for_each(|mut keys| keys.extend(region.bricks()));
            }
            if is_color || is_plain {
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
        if evidence.has_nan {
            // A label map shows NaN as 0.
            let mut labels = content.clone();
            labels.value.role = Role::Label;
            drop((shown, exact));
            return read_voxels(&Dense { content: labels, is_certain: true, ..dense.clone() }, request);
        }
        shown = shown.map_layout(Layout::with_labels);
    } else if let Some(value) = evidence.padding().filter(|_| content.meaning.padding.is_none()) {
        let meaning = Meaning { padding: Some([value; 2]), ..content.meaning.clone() };
        shown = shown.map_layout(|layout| layout.with_meaning(meaning));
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
