//! Makes a brick from its eight children.
//!
//! A coarse voxel is surface if any of its eight voxels is, so a wall never opens up. Otherwise it
//! holds their mean. Colour is averaged in linear light, weighted by what shows.

use glam::UVec3;

use super::{BRICK_SIDE, BRICK_VOXELS, Brick, BrickKey, Layer, Layout, Look, Region, Role, ValueRange, corner};

/// The brick at `key`, from its children in the order of [`BrickKey::children`]; `None` is a child of zeros.
pub(crate) fn downsample(layout: &Layout, key: BrickKey, children: [Option<&Brick>; 8]) -> Option<Brick> {
    let count = layout.channels().len();
    let look = Look::new(layout, &[]);
    let mut ranges = vec![ValueRange::NONE; count];
    let mut coarse = vec![0.0; BRICK_VOXELS * count];
    let mut fine = vec![0.0; BRICK_VOXELS * count];
    for (child_key, child) in key.children().into_iter().zip(children) {
        let Some(inside) = child_key.region_in(layout) else { continue };
        for (index, range) in ranges.iter_mut().enumerate() {
            *range = range.union(child.map_or(ValueRange::default(), |child| child.ranges[index]));
        }
        let Some(child) = child else { continue };
        let whole = child_key.region();
        fine.fill(0.0);
        child.copy_to(layout, child_key, whole, &mut fine);
        for voxel in Region::new(key.level, whole.min / 2, UVec3::splat(BRICK_SIDE / 2)).voxels() {
            let group: [&[f32]; 8] = std::array::from_fn(|n| {
                let at = voxel * 2 + corner(n);
                if at.cmplt(inside.end()).all() { &fine[whole.offset(at) * count..][..count] } else { &[] }
            });
            merge(layout, &look, &group, &mut coarse[key.region().offset(voxel) * count..][..count]);
        }
    }
    Brick::pack(layout, key, &mut coarse, &ranges)
}

/// Merges eight voxels into one. Those beyond the edge of the volume are empty slices.
fn merge(layout: &Layout, look: &Look, group: &[&[f32]; 8], merged: &mut [f32]) {
    let inside = || group.iter().copied().filter(|voxel| !voxel.is_empty());
    if inside().all(|voxel| voxel.iter().all(|&value| value == 0.0)) {
        return;
    }
    let solid = inside().any(|voxel| look.amount(Layer::Surface, voxel) >= 0.5);
    for (index, channel) in layout.channels().iter().enumerate() {
        let values = || inside().map(|voxel| voxel[index]);
        merged[index] = match channel.role {
            Role::Alpha | Role::Coverage if solid => channel.value_type.full(),
            Role::Alpha | Role::Coverage | Role::Density => faint_mean(values()),
            Role::Red | Role::Green | Role::Blue => 0.0,
            Role::Scalar => (values().map(f64::from).sum::<f64>() / values().count() as f64) as f32,
            Role::Label => commonest(values),
        };
    }
    let (mut sum, mut total) = ([0.0; 3], 0.0);
    for voxel in inside() {
        let medium = if solid { 0.0 } else { look.amount(Layer::Medium, voxel) };
        let weight = if look.is_ramp() { 1.0 } else { look.amount(Layer::Surface, voxel) + medium };
        if weight > 0.0 {
            let color = look.color(voxel);
            sum = std::array::from_fn(|part| sum[part] + weight * color[part]);
            total += weight;
        }
    }
    if total > 0.0 {
        look.set_color(merged, sum.map(|part| part / total));
    }
}

/// The mean opacity of eight voxels, kept above 0 if any is, so that a coarse level shows where all the matter is.
fn faint_mean(values: impl Iterator<Item = f32>) -> f32 {
    let sum: f32 = values.map(|value| value.max(0.0)).sum();
    if sum > 0.0 { (sum / 8.0).max(half::f16::MIN_POSITIVE_SUBNORMAL.to_f32()) } else { 0.0 }
}

/// The commonest label other than 0, the lowest among equals.
fn commonest<I: Iterator<Item = f32>>(labels: impl Fn() -> I) -> f32 {
    let votes = |label: f32| labels().filter(|&other| other == label).count();
    labels().filter(|&label| label != 0.0).max_by(|&a, &b| votes(a).cmp(&votes(b)).then(b.total_cmp(&a))).unwrap_or(0.0)
}
