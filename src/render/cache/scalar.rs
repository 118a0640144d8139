//! Derives a pool brick from a scalar. It holds values, so it serves every look.
//!
//! A voxel that has no value, as it is padding or lies beyond the volume, has no coverage. It takes the value of its
//! nearest neighbours, so that filtering towards it passes through no other.

use bytemuck::Zeroable;

use super::brick::Brick;
use super::gradient;
use crate::render::abi::{self, NODE_EMPTY, NODE_MISSING, NODE_SELF, SCALAR_STEPS, Upload};
use crate::volume::{AROUND, AROUND_SIDE, CORNER_SIDE, CORNERS, Cells, Classifier, Corners, corner_rows};
use crate::{Result, ValueRange};

const COVERED: u32 = 0xff << 16;

fn to_abi(range: ValueRange) -> abi::ValueRange {
    abi::ValueRange { min: range.min, max: range.max }
}

pub(super) fn encode(cells: Cells, channel: usize, with_gradients: bool) -> Result<Brick> {
    let (around, classifier) = (cells.read_around()?, cells.volume.classifier());
    let values = around.values(channel);
    let range = values.iter().fold(ValueRange::NONE, |range, &value| range.union(ValueRange::only(value)));
    let is_whole = !values.iter().fold(false, |any, value| any | value.is_nan());

    // No cell can be left out, as the look is not known.
    let mut main = Box::new(Upload { masks: [u64::MAX; 8], range: to_abi(range), ..Upload::zeroed() });
    let scale = if range.max > range.min { SCALAR_STEPS as f32 / (range.max - range.min) } else { 0.0 };
    let steps = |value: f32| u32::from(((value - range.min) * scale + 0.5) as u16);
    for (texels, first) in main.texels.chunks_exact_mut(CORNER_SIDE).zip(corner_rows()) {
        for (texel, at) in texels.iter_mut().zip(first..) {
            *texel = if values[at].is_nan() { steps(nearest_value(&values, at)) } else { steps(values[at]) | COVERED };
        }
    }

    let is_uniform = is_whole && range.is_single() && cells.range_around(channel)?.is_single();
    if is_uniform && (!classifier.has_color_channels() || cells.is_uniform()?) {
        (main.children, main.child_ranges) = ([NODE_SELF; 8], [main.range; 8]);
    } else {
        main.children = [NODE_EMPTY; 8];
        for (octant, key) in (cells.key.level > 0).then(|| cells.key.children()).into_iter().flatten().enumerate() {
            let child = Cells { key, ..cells }.range_around(channel)?;
            main.child_ranges[octant] = to_abi(child);
            main.children[octant] = if child.min <= child.max { NODE_MISSING } else { NODE_EMPTY };
        }
    }

    // A cut through the volume is lit as if the least value lay beyond it.
    let least = cells.volume.value_range().map_or(0.0, |range| range.min);
    let gradients = (with_gradients && !is_uniform).then(|| {
        let (gradients, scale) = gradient::of_values(&values.map(|value| if value.is_nan() { least } else { value }));
        main.gradient_scale = scale;
        gradients
    });
    let colors = classifier.has_color_channels().then(|| colors(classifier, &around.corners()));
    Ok(Brick { main, companions: [gradients, colors] })
}

/// The mean of the nearest values around a corner; NaN if there is none.
fn nearest_value(values: &[f32; AROUND], at: usize) -> f32 {
    const Y: usize = AROUND_SIDE;
    const Z: usize = AROUND_SIDE * AROUND_SIDE;
    // Half of the neighbours by a face, by an edge and by a corner. The others lie opposite.
    const STRIDES: [&[usize]; 3] =
        [&[1, Y, Z], &[Y - 1, Y + 1, Z - 1, Z + 1, Z - Y, Z + Y], &[Z - Y - 1, Z - Y + 1, Z + Y - 1, Z + Y + 1]];
    let mean = |strides: &[usize]| {
        let neighbours = strides.iter().flat_map(|stride| [values[at - stride], values[at + stride]]);
        let known = neighbours.filter(|value| !value.is_nan());
        let (sum, count) = known.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
        (count > 0.0).then(|| sum / count)
    };
    STRIDES.into_iter().find_map(mean).unwrap_or(f32::NAN)
}

/// The scalar's own colours, premultiplied by their weights, so that those of empty voxels do not bleed.
fn colors(classifier: &Classifier, corners: &Corners) -> Box<Upload> {
    let mut weights = [0.0; CORNERS];
    weights
        .iter_mut()
        .zip(corners.voxels())
        .for_each(|(weight, voxel)| *weight = classifier.color_weight(voxel, false));
    corners.outside().for_each(|at| weights[at] = 0.0);
    let mut upload = Box::new(Upload::zeroed());
    let scale = 255.0 / weights.into_iter().fold(0.0, f32::max);
    classifier.premultiply(corners.voxels(), &weights.map(|weight| (weight * scale).ceil() as u8), &mut upload.texels);
    upload
}
