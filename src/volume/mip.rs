//! Makes a brick from its eight children.
//!
//! A coarse voxel is surface if any of its eight voxels is, so a wall never opens up. Otherwise it
//! holds their mean, without those that are missing. Colour is averaged in linear light, weighted by what shows.

use glam::UVec3;

use super::plane::is_zero;
use super::{
    BRICK_SIDE, BRICK_VOXELS, Brick, BrickKey, Classifier, Layout, MatterKind, Region, Role, ValueRange, contours,
    corner,
};

/// How much a solid voxel's colour counts if it lies open, if it may do so towards another brick, and if it is buried.
const OPEN: f32 = 1.0;
const PERHAPS_OPEN: f32 = 1.0 / 64.0;
const BURIED: f32 = 1.0 / 4096.0;

/// The brick at `key`, from its children in the order of [`BrickKey::children`]; `None` is a child of zeros.
pub(crate) fn downsample(layout: &Layout, key: BrickKey, children: [Option<&Brick>; 8]) -> Option<Brick> {
    let count = layout.channels().len();
    let classifier = Classifier::plain(layout);
    let mut ranges = vec![ValueRange::NONE; count];
    let mut solids = Solids([[0; 16]; 16]);
    let mut present = Vec::new();
    for (child_key, child) in key.children().into_iter().zip(children) {
        let Some(inside) = child_key.region_in(layout) else { continue };
        ValueRange::widen(&mut ranges, child.map(|child| &*child.ranges));
        let Some(child) = child else { continue };
        let mut fine = vec![0.0; BRICK_VOXELS * count];
        child.copy_to(layout, child_key, child_key.region(), &mut fine);
        if classifier.may_hold(MatterKind::Surface, &child.ranges) {
            let is_solid = |at: &UVec3| {
                classifier.amount(MatterKind::Surface, &fine[child_key.region().offset(*at) * count..]) >= 0.5
            };
            inside.voxels().filter(is_solid).for_each(|at| solids.insert(at % 16));
        }
        present.push((inside, fine));
    }
    let mut coarse = vec![0.0; BRICK_VOXELS * count];
    for (inside, fine) in present {
        let first = key.region().offset(inside.min / 2);
        halve(layout, &classifier, (&fine, inside), &solids, &mut coarse[first * count..]);
    }
    Brick::pack(layout, key, &coarse, &ranges)
}

/// Which of the 16³ voxels below a brick are solid: bit x of `[z][y]`.
struct Solids([[u16; 16]; 16]);

impl Solids {
    fn insert(&mut self, at: UVec3) {
        self.0[at.z as usize][at.y as usize] |= 1 << at.x;
    }

    /// For each of the eight voxels from `first` on, how much its colour counts; 0 if it is not solid.
    fn openness(&self, first: UVec3) -> [f32; 8] {
        std::array::from_fn(|n| {
            let at = first + corner(n);
            let [x, y, z] = at.as_usizevec3().to_array();
            let row = self.0[z][y];
            if row >> x & 1 == 0 {
                return 0.0;
            }
            let around = |at: usize| [at.saturating_sub(1), (at + 1).min(15)];
            let beside = around(y).map(|y| self.0[z][y]).into_iter().chain(around(z).map(|z| self.0[z][y]));
            let covered = beside.fold((row << 1 | 1) & (row >> 1 | 1 << 15), |all, row| all & row);
            match covered >> x & 1 {
                0 => OPEN,
                _ if at.min_element() == 0 || at.max_element() == 15 => PERHAPS_OPEN,
                _ => BURIED,
            }
        })
    }
}

/// Merges a child's voxels, of which a region lies inside the volume, into the octant at which `coarse` begins.
fn halve(
    layout: &Layout,
    classifier: &Classifier,
    (fine, inside): (&[f32], Region),
    solids: &Solids,
    coarse: &mut [f32],
) {
    let count = layout.channels().len();
    let offset = |at: UVec3| (at.x + BRICK_SIDE * (at.y + BRICK_SIDE * at.z)) as usize * count;
    let corners: [usize; 8] = std::array::from_fn(|n| offset(corner(n)));
    // Most bricks of a scan or of smoke are this plain, and a series has mips made for each frame.
    if layout.channels().iter().map(|channel| channel.role).eq([Role::Scalar])
        && inside.count() == BRICK_VOXELS
        && !fine.iter().fold(false, |any, &value| any | classifier.missing().includes(value))
    {
        for at in (0..64).map(|n| UVec3::new(n & 3, n >> 2 & 3, n >> 4)) {
            let group = &fine[offset(at * 2)..];
            coarse[offset(at)] = (corners.iter().fold(0.0, |sum, &at| sum + f64::from(group[at])) / 8.0) as f32;
        }
        return;
    }
    Region::new(0, UVec3::ZERO, (inside.size + 1) / 2).voxels().for_each(|at| {
        let (group, merged) = (&fine[offset(at * 2)..], &mut coarse[offset(at)..][..count]);
        let voxel = |n: usize| &group[corners[n]..][..count];
        let openness = || solids.openness(inside.min % 16 + at * 2);
        if (at * 2 + 1).cmpge(inside.size).any() {
            let within = (0..8).filter(|&n| (at * 2 + corner(n)).cmplt(inside.size).all());
            let of_all = openness();
            let (group, openness): (Vec<_>, Vec<_>) = within.map(|n| (voxel(n), of_all[n])).unzip();
            merge(layout, classifier, &group, &openness, merged);
        } else if !(0..4).all(|row| is_zero(&group[corners[2 * row]..][..2 * count])) {
            merge(layout, classifier, &std::array::from_fn::<_, 8, _>(voxel), &openness(), merged);
        }
    });
}

/// Merges eight voxels into one, or fewer at the edge of the volume. Inlining unrolls the loops for eight.
#[inline(always)]
fn merge(layout: &Layout, classifier: &Classifier, group: &[&[f32]], openness: &[f32], merged: &mut [f32]) {
    let most_open = openness.iter().copied().fold(0.0, f32::max);
    let solid = most_open > 0.0;
    for (index, channel) in layout.channels().iter().enumerate() {
        let values = || group.iter().map(|voxel| voxel[index]);
        merged[index] = match channel.role {
            Role::Alpha | Role::Coverage if solid => channel.value_type.full(),
            Role::Alpha | Role::Coverage | Role::Density => faint_mean(values()),
            Role::Red | Role::Green | Role::Blue | Role::Distance | Role::Normal => 0.0,
            Role::Scalar if classifier.styled_channel() == Some(index) => classifier.missing().mean(values()),
            Role::Scalar => (values().map(f64::from).sum::<f64>() / group.len() as f64) as f32,
            Role::Label if values().all(|label| label == group[0][index]) => group[0][index],
            Role::Label if solid && classifier.styled_channel() == Some(index) => {
                commonest(|| values().zip(openness).filter(|&(_, &open)| open == most_open).map(|(label, _)| label))
            }
            Role::Label => commonest(values),
            Role::Emission if solid => {
                values().zip(openness).map(|(share, open)| share * open).sum::<f32>() / openness.iter().sum::<f32>()
            }
            Role::Emission => 0.0,
            Role::Exact => group[0][index],
        };
    }
    if let Some(index) = layout.find(Role::Normal) {
        let normal = contours::mean_normal(group.iter().filter_map(|voxel| contours::normal(&voxel[index..])));
        merged[index..index + 2].copy_from_slice(&normal.map_or([0.0; 2], contours::normal_bytes));
    }
    if !classifier.has_color_channels() {
        return;
    }
    let (mut sum, mut total) = ([0.0; 3], 0.0);
    for (voxel, &open) in group.iter().zip(openness) {
        // A voxel that the surface only grazes lies open too.
        let weight = classifier.color_weight(voxel, solid) * if open > 0.0 { open } else { OPEN };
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
