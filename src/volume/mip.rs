//! Makes a brick from its eight children.
//!
//! A coarse voxel is surface if any of its eight voxels is, so a wall never opens up. Otherwise it
//! holds their mean. Colour is averaged in linear light, weighted by what shows.

use glam::UVec3;

use super::plane::is_zero;
use super::{
    BRICK_SIDE, BRICK_VOXELS, Brick, BrickKey, Classifier, Layout, MatterKind, Region, Role, ValueRange, corner,
};

/// The brick at `key`, from its children in the order of [`BrickKey::children`]; `None` is a child of zeros.
pub(crate) fn downsample(layout: &Layout, key: BrickKey, children: [Option<&Brick>; 8]) -> Option<Brick> {
    let count = layout.channels().len();
    let classifier = Classifier::plain(layout);
    let mut ranges = vec![ValueRange::NONE; count];
    let mut coarse = vec![0.0; BRICK_VOXELS * count];
    let mut fine = vec![0.0; BRICK_VOXELS * count];
    for (child_key, child) in key.children().into_iter().zip(children) {
        let Some(inside) = child_key.region_in(layout) else { continue };
        ValueRange::widen(&mut ranges, child.map(|child| &*child.ranges));
        let Some(child) = child else { continue };
        child.copy_to(layout, child_key, child_key.region(), &mut fine);
        let first = key.region().offset(inside.min / 2);
        halve(layout, &classifier, &fine, inside.size, &mut coarse[first * count..]);
    }
    Brick::pack(layout, key, &coarse, &ranges)
}

/// Merges a child's voxels, of which `size` lie inside the volume, into the octant at which `coarse` begins.
fn halve(layout: &Layout, classifier: &Classifier, fine: &[f32], size: UVec3, coarse: &mut [f32]) {
    let count = layout.channels().len();
    let offset = |at: UVec3| (at.x + BRICK_SIDE * (at.y + BRICK_SIDE * at.z)) as usize * count;
    let corners: [usize; 8] = std::array::from_fn(|n| offset(corner(n)));
    Region::new(0, UVec3::ZERO, (size + 1) / 2).voxels().for_each(|at| {
        let (group, merged) = (&fine[offset(at * 2)..], &mut coarse[offset(at)..][..count]);
        let voxel = |n: usize| &group[corners[n]..][..count];
        if (at * 2 + 1).cmpge(size).any() {
            let inside = (0..8).filter(|&n| (at * 2 + corner(n)).cmplt(size).all());
            merge(layout, classifier, &inside.map(voxel).collect::<Vec<_>>(), merged);
        } else if !(0..4).all(|row| is_zero(&group[corners[2 * row]..][..2 * count])) {
            merge(layout, classifier, &std::array::from_fn::<_, 8, _>(voxel), merged);
        }
    });
}

/// Merges eight voxels into one, or fewer at the edge of the volume. Inlining unrolls the loops for eight.
#[inline(always)]
fn merge(layout: &Layout, classifier: &Classifier, group: &[&[f32]], merged: &mut [f32]) {
    let is_solid = |voxel: &[f32]| classifier.amount(MatterKind::Surface, voxel) >= 0.5;
    let solid = group.iter().any(|voxel| is_solid(voxel));
    for (index, channel) in layout.channels().iter().enumerate() {
        let values = || group.iter().map(|voxel| voxel[index]);
        merged[index] = match channel.role {
            Role::Alpha | Role::Coverage if solid => channel.value_type.full(),
            Role::Alpha | Role::Coverage | Role::Density => faint_mean(values()),
            Role::Red | Role::Green | Role::Blue => 0.0,
            Role::Scalar => (values().map(f64::from).sum::<f64>() / group.len() as f64) as f32,
            Role::Label if values().all(|label| label == group[0][index]) => group[0][index],
            Role::Label if solid && classifier.styled_channel() == Some(index) => {
                commonest(|| group.iter().filter(|voxel| is_solid(voxel)).map(|voxel| voxel[index]))
            }
            Role::Label => commonest(values),
            Role::Exact => group[0][index],
        };
    }
    if !classifier.has_color_channels() {
        return;
    }
    let (mut sum, mut total) = ([0.0; 3], 0.0);
    for voxel in group {
        let weight = classifier.color_weight(voxel, solid);
        if weight > 0.0 {
            let color = classifier.color(voxel);
            sum = std::array::from_fn(|part| sum[part] + weight * color[part]);
            total += weight;
        }
    }
    if total > 0.0 {
        classifier.set_color(merged, sum.map(|part| part / total));
    }
}

/// The mean opacity of eight voxels, kept above 0 if any is, so that a coarse level shows where all the matter is.
fn faint_mean(values: impl Iterator<Item = f32>) -> f32 {
    let sum: f32 = values.map(|value| value.max(0.0)).sum();
    if sum > 0.0 { (sum / 8.0).max(half::f16::MIN_POSITIVE_SUBNORMAL.to_f32_const()) } else { 0.0 }
}

/// The commonest label other than 0, the lowest among equals.
fn commonest<I: Iterator<Item = f32>>(labels: impl Fn() -> I) -> f32 {
    let votes = |label: f32| labels().filter(|&other| other == label).count();
    labels().filter(|&label| label != 0.0).max_by(|&a, &b| votes(a).cmp(&votes(b)).then(b.total_cmp(&a))).unwrap_or(0.0)
}
