//! A segmentation whose segments overlap, and so lie in several layers.
//!
//! It is read as one label map, in which each overlap that occurs has a label too. So pictures, poses and other formats
//! need no layers, and the writer takes them apart again.

use std::collections::BTreeSet;

use glam::UVec3;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::formats::volume::content::Content;
use crate::formats::volume::dense::{Array, Dense, Slab, Spread};
use crate::formats::volume::request::Request;
use crate::volume::{BRICK_SIDE, Meaning, Number, Sample, Swatch, VolumeBuilder};
use crate::{Error, Region, Result, Volume};

/// The most labels, with those of the overlaps. Each is exact in a channel.
const MAX_LABEL: i32 = 1 << 24;

/// A voxel's value in each layer.
type Stack = Vec<i32>;

/// The file's content has the segments in its palette.
pub(super) fn read(data: &Dense, request: Request) -> Result<Volume> {
    let (world_from_index, mut content) = (data.world_from_index, data.content.clone());
    let array = Array { first_only: false, ..data.array };
    content.layout(array.size, world_from_index)?;
    let labels = label_stacks(find_stacks(&array, data)?, &mut content.meaning)?;
    let last = f64::from(content.meaning.palette.last().map_or(0, |swatch| swatch.label));
    let sample = if array.sample.value(array.sample.nearest(last)) == last { array.sample } else { Sample::I32 };
    content.value.value_type = sample.value_type();
    content.set_stored(sample, 1);

    let mut builder = VolumeBuilder::destined_for(content.layout(array.size, world_from_index)?, request.output)?;
    array.read(&*data.open, |slab| {
        builder.add_slab(slab.first_slice, |region, values| {
            for (value, stack) in values.iter_mut().zip(stacks(&array, slab, region).chunks_exact(array.channels)) {
                *value = labels.get(stack).map_or(0.0, |&label| label as f32);
            }
            Ok(())
        })
    })?;
    builder.finish()
}

/// Those of a region's voxels, end to end.
fn stacks(array: &Array, slab: &Slab, region: Region) -> Vec<i32> {
    let mut values = vec![0.0; region.count() * array.channels];
    slab.floats(region, &mut values);
    values.into_iter().map(|value| value as i32).collect()
}

/// All that occur. Their order does not depend on the threads.
fn find_stacks(array: &Array, data: &Dense) -> Result<BTreeSet<Stack>> {
    let mut found = BTreeSet::new();
    array.read(&*data.open, |slab| {
        let size = array.size.with_z(BRICK_SIDE.min(array.size.z - slab.first_slice));
        let rows: Vec<UVec3> = Region::new(0, UVec3::Z * slab.first_slice, size).rows().collect();
        found.par_extend(rows.into_par_iter().flat_map_iter(|first| {
            let row = stacks(array, slab, Region::new(0, first, UVec3::ONE.with_x(size.x)));
            let mut distinct: Vec<&[i32]> = row.chunks_exact(array.channels).collect();
            distinct.dedup();
            Vec::from_iter(distinct.into_iter().map(<[i32]>::to_vec))
        }));
        Ok(())
    })?;
    Ok(found)
}

/// The label of each stack but that of zeros. The palette gains the overlaps, and the values that no segment claims.
fn label_stacks(stacks: BTreeSet<Stack>, meaning: &mut Meaning) -> Result<FxHashMap<Stack, i32>> {
    meaning.palette.sort_by_key(|swatch| swatch.label);
    let mut segments: FxHashMap<_, _> = meaning.palette.iter().map(|swatch| (swatch.layer, swatch.label)).collect();
    let next = |meaning: &Meaning| meaning.palette.last().map_or(0, |swatch| swatch.label.clamp(0, MAX_LABEL)) + 1;
    let mut labels = FxHashMap::default();
    for stack in stacks {
        let mut members = Vec::new();
        for layer in (0..).zip(stack.iter().copied()).filter(|&(_, value)| value != 0).map(Some) {
            members.push(*segments.entry(layer).or_insert_with(|| {
                meaning.palette.push_mut(Swatch { label: next(meaning), layer, ..Swatch::default() }).label
            }));
        }
        let label = match members[..] {
            [] => continue,
            [only] => only,
            _ => {
                let overlap = meaning.overlap(next(meaning), members);
                meaning.palette.push_mut(overlap).label
            }
        };
        if label.unsigned_abs() >= MAX_LABEL as u32 {
            let cause = format!("its segments and their overlaps need labels beyond the limit of {MAX_LABEL}");
            return Err(Error::input(cause, "number the segments from 1, or save fewer in one file"));
        }
        labels.insert(stack, label);
    }
    Ok(labels)
}

/// How labels go back into their layers; `None` if there is only one.
pub(super) fn spread(content: &Content) -> Option<Spread> {
    let (meaning, sample) = (&content.meaning, content.sample());
    let width = meaning.palette.iter().filter_map(|swatch| Some(swatch.layer?.0 as usize + 1)).max()?;
    let entry = |swatch: &Swatch| {
        let mut stack = vec![Number::ZERO; width];
        for member in meaning.members(swatch.label.into()).into_iter().filter_map(|label| meaning.swatch(label as i32))
        {
            let (layer, value) = member.layer.unwrap_or((0, member.label));
            stack[layer as usize] = sample.nearest(value.into());
        }
        (sample.nearest(swatch.label.into()).0, stack)
    };
    Some(Spread { width, table: meaning.palette.iter().map(entry).collect() })
}
