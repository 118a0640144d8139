//! How channel values turn into matter: a colour, a surface's coverage and a medium's opacity.

use std::slice::ChunksExact;

use super::{Layout, Role, ValueRange, ValueType};
use crate::color::{SrgbTables, linear_from_srgb, srgb_from_linear};

/// The two kinds of matter. The renderer keeps an octree for each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Layer {
    Surface,
    Medium,
}

impl Layer {
    pub const BOTH: [Self; 2] = [Self::Surface, Self::Medium];
}

/// A channel that runs from nothing to "all of it".
#[derive(Clone, Copy, Debug)]
struct Share {
    index: usize,
    value_type: ValueType,
}

impl Share {
    fn find(layout: &Layout, role: Role) -> Option<Self> {
        layout.find(role).map(|index| Self { index, value_type: layout.channels()[index].value_type })
    }

    /// From 0 to 1; NaN gives 0.
    #[inline]
    fn of(self, value: f32) -> f32 {
        if value > 0.0 { (value / self.value_type.full()).min(1.0) } else { 0.0 }
    }
}

/// Where the opacity comes from.
#[derive(Clone, Copy, Debug)]
enum Opacity {
    Alpha(Share),
    Layers {
        coverage: Option<Share>,
        density: Option<Share>,
    },
    /// A grey ramp: clear at `low`, and `peak` opaque at `high`.
    Ramp {
        index: usize,
        low: f32,
        high: f32,
        peak: f32,
    },
}

/// Reads matter from a voxel's values.
#[derive(Clone, Copy)]
pub(crate) struct Look {
    color: Option<[Share; 3]>,
    opacity: Opacity,
    srgb: &'static SrgbTables,
}

impl Look {
    /// The linear grey of a volume with no colour.
    const PLAIN: f32 = 0.8;
    /// A scalar's greatest value has this optical depth across the longest side of the volume.
    const RAMP_DEPTH: f32 = 40.0;

    /// `ranges` are those of the whole volume. Only a scalar's ramp depends on them.
    pub fn new(layout: &Layout, ranges: &[ValueRange]) -> Self {
        let find = |role| Share::find(layout, role);
        let value = layout.find(Role::Scalar).or(layout.find(Role::Label));
        let opacity = match (find(Role::Alpha), find(Role::Coverage), find(Role::Density), value) {
            (Some(alpha), ..) => Opacity::Alpha(alpha),
            (None, None, None, Some(index)) => {
                let ValueRange { min, max } = ranges.get(index).copied().unwrap_or_default();
                // A volume of one value has no background to hide, unless that value is 0.
                let low = if min == max { min - min.abs() } else { min };
                let peak = 1.0 - (-Self::RAMP_DEPTH / layout.size().max_element() as f32).exp();
                Opacity::Ramp { index, low, high: max, peak: peak.min(0.9) }
            }
            (None, coverage, density, _) => Opacity::Layers { coverage, density },
        };
        let color = find(Role::Red).zip(find(Role::Green)).zip(find(Role::Blue)).map(|((r, g), b)| [r, g, b]);
        Self { color, opacity, srgb: SrgbTables::get() }
    }

    /// A voxel's coverage or opacity, from 0 to 1.
    #[inline(always)]
    pub fn amount(&self, layer: Layer, voxel: &[f32]) -> f32 {
        match (self.opacity, layer) {
            (Opacity::Alpha(alpha), Layer::Surface) => f32::from(alpha.of(voxel[alpha.index]) >= 1.0),
            (Opacity::Alpha(alpha), Layer::Medium) => {
                let share = alpha.of(voxel[alpha.index]);
                if share < 1.0 { share } else { 0.0 }
            }
            (Opacity::Layers { coverage: share, .. }, Layer::Surface)
            | (Opacity::Layers { density: share, .. }, Layer::Medium) => {
                share.map_or(0.0, |share| share.of(voxel[share.index]))
            }
            (Opacity::Ramp { .. }, Layer::Surface) => 0.0,
            (Opacity::Ramp { index, low, high, peak }, Layer::Medium) => peak * ramp(voxel[index], low, high).powi(2),
        }
    }

    /// [`Look::amount`] of many voxels. The choice of look is made once, which leaves loops with no branch.
    pub fn amounts(&self, layer: Layer, voxels: ChunksExact<f32>, amounts: &mut [f32]) {
        let pairs = amounts.iter_mut().zip(voxels);
        // `max` turns NaN into 0.
        let each = |share: Share, map: fn(f32) -> f32| {
            let full = share.value_type.full();
            move |(amount, voxel): (&mut f32, &[f32])| {
                *amount = map((voxel[share.index] / full).clamp(0.0, 1.0).max(0.0))
            }
        };
        match (self.opacity, layer) {
            (Opacity::Alpha(alpha), Layer::Surface) => pairs.for_each(each(alpha, |share| f32::from(share >= 1.0))),
            (Opacity::Alpha(alpha), Layer::Medium) => {
                pairs.for_each(each(alpha, |share| share * f32::from(share < 1.0)))
            }
            (Opacity::Layers { coverage: Some(share), .. }, Layer::Surface)
            | (Opacity::Layers { density: Some(share), .. }, Layer::Medium) => {
                pairs.for_each(each(share, |share| share))
            }
            _ => pairs.for_each(|(amount, voxel)| *amount = self.amount(layer, voxel)),
        }
    }

    /// Each voxel's colour times its alpha, as four sRGB and alpha bytes, red lowest.
    pub fn premultiply(&self, voxels: ChunksExact<f32>, alphas: &[u8], texels: &mut [u32]) {
        let all = texels.iter_mut().zip(voxels.zip(alphas));
        match self.color {
            Some(parts) if parts.iter().all(|part| part.value_type == ValueType::U8) => {
                let products = SrgbTables::products();
                for (texel, (voxel, &alpha)) in all {
                    let [r, g, b] =
                        parts.map(|part| products[usize::from(alpha)][usize::from((voxel[part.index] + 0.5) as u8)]);
                    *texel = u32::from_le_bytes([r, g, b, alpha]);
                }
            }
            _ => all.filter(|(_, (_, alpha))| **alpha > 0).for_each(|(texel, (voxel, &alpha))| {
                let [r, g, b] = self.color(voxel).map(|part| self.srgb.product(part, alpha));
                *texel = u32::from_le_bytes([r, g, b, alpha]);
            }),
        }
    }

    /// Whether voxels within these ranges can hold matter of a layer.
    pub fn may_hold(&self, layer: Layer, ranges: &[ValueRange]) -> bool {
        match (self.opacity, layer) {
            (Opacity::Alpha(alpha), Layer::Surface) => alpha.of(ranges[alpha.index].max) >= 1.0,
            (Opacity::Alpha(alpha), Layer::Medium) => {
                let range = ranges[alpha.index];
                range.max > 0.0 && alpha.of(range.min) < 1.0
            }
            (Opacity::Layers { coverage: share, .. }, Layer::Surface)
            | (Opacity::Layers { density: share, .. }, Layer::Medium) => {
                share.is_some_and(|share| ranges[share.index].max > 0.0)
            }
            (Opacity::Ramp { .. }, Layer::Surface) => false,
            (Opacity::Ramp { index, low, .. }, Layer::Medium) => ranges[index].max > low,
        }
    }

    /// A voxel's colour in linear light, not premultiplied.
    #[inline(always)]
    pub fn color(&self, voxel: &[f32]) -> [f32; 3] {
        match (self.color, self.opacity) {
            (Some([red, green, blue]), _) => {
                [self.linear(red, voxel), self.linear(green, voxel), self.linear(blue, voxel)]
            }
            (None, Opacity::Ramp { index, low, high, .. }) => [0.1 + 0.8 * ramp(voxel[index], low, high); 3],
            (None, _) => [Self::PLAIN; 3],
        }
    }

    #[inline(always)]
    fn linear(&self, part: Share, voxel: &[f32]) -> f32 {
        let value = voxel[part.index];
        match part.value_type {
            ValueType::U8 => self.srgb.linear[usize::from((value + 0.5) as u8)],
            other if other.is_float() => part.of(value),
            _ => linear_from_srgb(part.of(value)),
        }
    }

    /// Writes a linear colour to a voxel's colour channels, if it has any.
    #[inline]
    pub fn set_color(&self, voxel: &mut [f32], color: [f32; 3]) {
        for (part, linear) in self.color.iter().flatten().zip(color) {
            voxel[part.index] = match part.value_type {
                ValueType::U8 => self.srgb.byte(linear).into(),
                other if other.is_float() => linear,
                other => srgb_from_linear(linear) * other.full(),
            };
        }
    }

    /// Whether the opacity comes from a scalar.
    pub fn is_ramp(&self) -> bool {
        matches!(self.opacity, Opacity::Ramp { .. })
    }

    /// Whether `info` counts a voxel: it has some opacity, or a scalar other than 0.
    #[inline]
    pub fn is_nonzero(&self, voxel: &[f32]) -> bool {
        let holds = |share: Option<Share>| share.is_some_and(|share| voxel[share.index] > 0.0);
        match self.opacity {
            Opacity::Ramp { index, .. } => voxel[index] != 0.0,
            Opacity::Alpha(alpha) => holds(Some(alpha)),
            Opacity::Layers { coverage, density } => holds(coverage) | holds(density),
        }
    }
}

/// From 0 at `low` to 1 at `high`. Halving first keeps the differences finite.
fn ramp(value: f32, low: f32, high: f32) -> f32 {
    if value > low { ((0.5 * value - 0.5 * low) / (0.5 * high - 0.5 * low)).min(1.0) } else { 0.0 }
}
