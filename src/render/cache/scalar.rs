//! Derives a pool brick from a scalar. It holds values, so it serves every look of the same gradient opacity.
//!
//! A voxel that has no value, as it is missing or lies beyond the volume, has no coverage. It takes the value of its
//! nearest neighbours, so that filtering towards it passes through no other. Gradient opacity lowers the coverage too.

use bytemuck::Zeroable;
use glam::Vec3;

use super::brick::Brick;
use super::gradient::{self, rounded};
use crate::render::abi::{self, NODE_EMPTY, NODE_MISSING, NODE_SELF, SCALAR_STEPS, Upload};
use crate::volume::{
    AROUND, AROUND_SIDE, CORNER_SIDE, CORNERS, Cells, Classifier, Corners, GradientOpacity, corner_rows,
};
use crate::{Result, ValueRange};

const COVERAGE_SHIFT: u32 = 16;
/// A fire keeps its glow in the alpha of its gradients.
const GLOW_SHIFT: u32 = 24;

fn to_abi(range: ValueRange) -> abi::ValueRange {
    abi::ValueRange { min: range.min, max: range.max }
}

pub(super) fn encode(cells: Cells, with_gradients: bool) -> Result<Brick> {
    let (around, classifier) = (cells.read_around()?, cells.volume.classifier());
    let mut values = around.values();
    let range = range_of(&values);
    let is_whole = !values.iter().fold(false, |any, value| any | value.is_nan());

    // No cell can be left out, as the look is not known.
    let mut main = Box::new(Upload { masks: [u64::MAX; 8], range: to_abi(range), ..Upload::zeroed() });
    let scale = if range.max > range.min { SCALAR_STEPS as f32 / (range.max - range.min) } else { 0.0 };
    let steps = |value: f32| rounded((value - range.min) * scale);
    let fading = classifier.gradient_opacity().map(|opacity| Fading::new(cells, opacity));
    let coverage = |at: usize| fading.as_ref().map_or(u8::MAX, |fading| fading.coverage(&values, at)) as u32;
    // The look is integrated from the sample before, which may lie a step further out.
    let grown = (!is_whole).then(|| grown(&grown(&values)));
    for (texels, first) in main.texels.chunks_exact_mut(CORNER_SIDE).zip(corner_rows()) {
        if is_whole && fading.is_none() {
            let row = texels.iter_mut().zip(&values[first..][..CORNER_SIDE]);
            row.for_each(|(texel, &value)| *texel = steps(value) | u32::from(u8::MAX) << COVERAGE_SHIFT);
            continue;
        }
        for (texel, at) in texels.iter_mut().zip(first..) {
            *texel = match values[at].is_nan() {
                true => grown.as_ref().filter(|grown| !grown[at].is_nan()).map_or(0, |grown| steps(grown[at])),
                false => steps(values[at]) | coverage(at) << COVERAGE_SHIFT,
            };
        }
    }

    let is_uniform = is_whole && range.is_single() && cells.range_around()?.is_single();
    if is_uniform && (!classifier.has_own_colors() || cells.is_uniform()?) {
        (main.children, main.child_ranges) = ([NODE_SELF; 8], [main.range; 8]);
    } else {
        main.children = [NODE_EMPTY; 8];
        for (octant, key) in (cells.key.level > 0).then(|| cells.key.children()).into_iter().flatten().enumerate() {
            let child = Cells { key, ..cells }.range_around()?;
            main.child_ranges[octant] = to_abi(child);
            main.children[octant] =
                if child.min <= child.max && !classifier.missing().covers(child) { NODE_MISSING } else { NODE_EMPTY };
        }
    }

    // A cut through the volume is lit as if the least value lay beyond it.
    let least = cells.volume.value_range().map_or(0.0, |range| range.min);
    let gradients = (with_gradients && (!is_uniform || classifier.fire().is_some())).then(|| {
        values.iter_mut().for_each(|value| *value = if value.is_nan() { least } else { *value });
        let (mut gradients, scale) = gradient::of_values(&values);
        main.gradient_scale = scale;
        if let Some(fire) = classifier.fire() {
            for (texel, voxel) in gradients.texels.iter_mut().zip(around.corners().voxels()) {
                *texel |= ((255.0 * fire.glow(voxel) + 0.5) as u32) << GLOW_SHIFT;
            }
        }
        gradients
    });
    let colors = classifier.has_own_colors().then(|| colors(classifier, &around.corners()));
    Ok(Brick { main, companions: [gradients, colors] })
}

/// Without NaN. It keeps several ranges apart until the end, so that the loop is vectorized.
fn range_of(values: &[f32; AROUND]) -> ValueRange {
    const LANES: usize = 16;
    let (groups, rest) = values.as_chunks::<LANES>();
    let lower = |kept: f32, &value: &f32| if value < kept { value } else { kept };
    let higher = |kept: f32, &value: &f32| if value > kept { value } else { kept };
    let (mut mins, mut maxes) = ([ValueRange::NONE.min; LANES], [ValueRange::NONE.max; LANES]);
    for group in groups {
        for lane in 0..LANES {
            mins[lane] = lower(mins[lane], &group[lane]);
            maxes[lane] = higher(maxes[lane], &group[lane]);
        }
    }
    ValueRange {
        min: mins.iter().chain(rest).fold(ValueRange::NONE.min, lower),
        max: maxes.iter().chain(rest).fold(ValueRange::NONE.max, higher),
    }
}

/// A look's gradient opacity in one brick.
struct Fading<'a> {
    opacity: &'a GradientOpacity,
    /// Turns central differences into a change over the mean spacing of the finest voxels.
    scale: Vec3,
    /// VTK's table ends at a quarter of the range of the values.
    steepest: f32,
}

impl<'a> Fading<'a> {
    fn new(cells: Cells, opacity: &'a GradientOpacity) -> Self {
        let axes = cells.volume.layout().world_from_index().matrix3;
        let spacing = Vec3::from([0, 1, 2].map(|axis| axes.col(axis).length() as f32));
        let range = cells.volume.value_range().unwrap_or_default();
        let scale = spacing.element_sum() / 3.0 / (spacing * (2 << cells.key.level) as f32);
        Self { opacity, scale, steepest: 0.25 * (range.max - range.min) }
    }

    fn coverage(&self, values: &[f32; AROUND], at: usize) -> u8 {
        let beside = |other: usize| if values[other].is_nan() { values[at] } else { values[other] };
        let rise = Vec3::from(gradient::STRIDES.map(|stride| beside(at + stride) - beside(at - stride)));
        (255.0 * self.opacity.at((rise * self.scale).length().min(self.steepest)) + 0.5) as u8
    }
}

/// The values, with one more layer of corners that have one.
fn grown(values: &[f32; AROUND]) -> [f32; AROUND] {
    // Bit x of each row says whether that voxel or one beside it along x has a value.
    let rows = values.as_chunks::<AROUND_SIDE>().0;
    let near: [u32; AROUND_SIDE * AROUND_SIDE] = std::array::from_fn(|row| {
        let known: u32 = (0..AROUND_SIDE).map(|x| u32::from(!rows[row][x].is_nan()) << x).sum();
        known | known << 1 | known >> 1
    });
    let mut grown = *values;
    for first in corner_rows() {
        let row = first / AROUND_SIDE;
        let beside = |row: usize| near[row - 1] | near[row] | near[row + 1];
        let reached = beside(row - AROUND_SIDE) | beside(row) | beside(row + AROUND_SIDE);
        for (x, at) in (1..).zip(first..first + CORNER_SIDE) {
            if values[at].is_nan() && reached >> x & 1 != 0 {
                grown[at] = nearest_value(values, at);
            }
        }
    }
    grown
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
    classifier.premultiply(corners.all(), &weights.map(|weight| (weight * scale).ceil() as u8), &mut upload.texels);
    upload
}
