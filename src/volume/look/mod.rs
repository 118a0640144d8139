//! How channel values turn into matter: a colour, a surface's coverage and a medium's opacity.

mod appearance;
mod bulk;
mod colors;
mod fire;
mod labels;
mod material;
mod projection;
mod style;
mod survey;
mod transfer;

use std::sync::Arc;

use glam::{Vec3, Vec4};

pub use appearance::Appearance;
use fire::Fire;
pub(crate) use labels::label_color;
pub(crate) use material::Material;
pub(crate) use projection::Projection;
pub use style::Style;
pub(super) use survey::Survey;
pub(crate) use transfer::GradientOpacity;
use transfer::Transfer;
pub use transfer::{TransferFunction, Window};

use super::{Kind, Layout, Meaning, Missing, NO_VALUE, Role, ValueRange, ValueType};
use crate::color::{SrgbTables, linear_from_srgb, srgb_from_linear};

/// The two kinds of matter. The renderer keeps an octree for each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum MatterKind {
    Surface,
    Medium,
}

impl MatterKind {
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
#[derive(Clone, Debug)]
enum Opacity {
    Alpha(Share),
    Separate {
        coverage: Option<Share>,
        density: Option<Share>,
    },
    /// A scalar or a label as a medium. A plain look has no transfer function, and shows nothing.
    Transfer {
        index: usize,
        transfer: Option<Arc<Transfer>>,
    },
    /// An opaque label is surface, and a translucent one is medium.
    Labels {
        index: usize,
    },
}

/// Reads matter from a voxel's values.
#[derive(Clone)]
pub(crate) struct Classifier {
    color: Option<[Share; 3]>,
    opacity: Opacity,
    emission: Option<Share>,
    /// Multiplies a medium's optical depth.
    density: f32,
    /// Whether a transfer function's values are filtered before it is applied. Labels are not.
    blends: bool,
    missing: Missing,
    fire: Option<Fire>,
    meaning: Arc<Meaning>,
    srgb: &'static SrgbTables,
}

impl Classifier {
    /// The linear grey of a volume with no colour.
    const PLAIN: f32 = 0.8;
    /// The optical depth of one voxel edge of a scalar is at most this.
    const MAX_EXTINCTION: f32 = 32.0;

    /// What the layout alone says. Mips and files follow this, whatever the user chooses to see.
    pub fn plain(layout: &Layout) -> Self {
        let find = |role| Share::find(layout, role);
        let opacity = match (find(Role::Alpha), find(Role::Coverage), find(Role::Density)) {
            (Some(alpha), ..) => Opacity::Alpha(alpha),
            (None, None, None) => match layout.find(Role::Scalar) {
                Some(index) => Opacity::Transfer { index, transfer: None },
                None => Opacity::Labels { index: layout.find(Role::Label).unwrap_or_default() },
            },
            (None, coverage, density) => Opacity::Separate { coverage, density },
        };
        let color = find(Role::Red).zip(find(Role::Green)).zip(find(Role::Blue)).map(|((r, g), b)| [r, g, b]);
        Self {
            color,
            opacity,
            emission: find(Role::Emission),
            density: 1.0,
            blends: false,
            fire: None,
            missing: Missing::of(layout.meaning()),
            meaning: layout.meaning().clone(),
            srgb: SrgbTables::get(),
        }
    }

    /// A voxel's coverage or opacity, from 0 to 1.
    #[inline(always)]
    pub fn amount(&self, kind: MatterKind, voxel: &[f32]) -> f32 {
        let by_alpha = |share: f32| match kind {
            MatterKind::Surface => f32::from(share >= 1.0),
            MatterKind::Medium => share * f32::from(share < 1.0),
        };
        let amount = match (&self.opacity, kind) {
            (Opacity::Alpha(alpha), _) => by_alpha(alpha.of(voxel[alpha.index])),
            (Opacity::Labels { index }, _) => by_alpha(f32::from(label_color(&self.meaning, voxel[*index])[3]) / 255.0),
            (Opacity::Separate { coverage: share, .. }, MatterKind::Surface)
            | (Opacity::Separate { density: share, .. }, MatterKind::Medium) => {
                share.map_or(0.0, |share| share.of(voxel[share.index]))
            }
            (Opacity::Transfer { index, transfer: Some(transfer) }, MatterKind::Medium)
                if !self.missing.includes(voxel[*index]) =>
            {
                transfer.opacity(self.scalar(voxel))
            }
            (Opacity::Transfer { .. }, _) => 0.0,
        };
        let is_changed = kind == MatterKind::Medium && self.density != 1.0 && amount > 0.0;
        if is_changed { -(self.density * (-amount).ln_1p()).exp_m1() } else { amount }
    }

    /// Whether voxels within these ranges can hold matter of either kind.
    pub fn may_show(&self, ranges: &[ValueRange]) -> bool {
        MatterKind::BOTH.iter().any(|&kind| self.may_hold(kind, ranges))
    }

    /// Whether voxels within these ranges can hold matter of a kind.
    pub fn may_hold(&self, kind: MatterKind, ranges: &[ValueRange]) -> bool {
        match (&self.opacity, kind) {
            (Opacity::Alpha(alpha), MatterKind::Surface) => alpha.of(ranges[alpha.index].max) >= 1.0,
            (Opacity::Alpha(alpha), MatterKind::Medium) => {
                let range = ranges[alpha.index];
                range.max > 0.0 && alpha.of(range.min) < 1.0
            }
            (Opacity::Separate { coverage: share, .. }, MatterKind::Surface)
            | (Opacity::Separate { density: share, .. }, MatterKind::Medium) => {
                share.is_some_and(|share| ranges[share.index].max > 0.0)
            }
            (Opacity::Transfer { .. }, _) => kind == MatterKind::Medium && self.shows_any(self.scalar_range(ranges)),
            (Opacity::Labels { index }, MatterKind::Surface) => ranges[*index] != ValueRange::default(),
            (Opacity::Labels { index }, MatterKind::Medium) => labels::any_translucent(&self.meaning, ranges[*index]),
        }
    }

    /// A voxel's colour in linear light, not premultiplied.
    #[inline(always)]
    pub fn color(&self, voxel: &[f32]) -> [f32; 3] {
        let color = match (self.color, &self.opacity) {
            (Some([red, green, blue]), _) => {
                [self.linear(red, voxel), self.linear(green, voxel), self.linear(blue, voxel)]
            }
            (None, Opacity::Transfer { index, transfer: Some(transfer) }) => transfer.color(voxel[*index]),
            (None, Opacity::Labels { index }) => {
                let [r, g, b, _] = label_color(&self.meaning, voxel[*index]);
                [r, g, b].map(|byte| self.srgb.linear[usize::from(byte)])
            }
            (None, _) => [Self::PLAIN; 3],
        };
        self.fire.map_or(color, |fire| fire.color(voxel, color))
    }

    /// Whether a voxel's coverage is either 0 or 1.
    pub fn is_binary(&self) -> bool {
        matches!(self.opacity, Opacity::Alpha(_) | Opacity::Labels { .. })
    }

    /// Whether any voxel can shine by itself.
    pub fn emits(&self) -> bool {
        let is_labelled = matches!(self.opacity, Opacity::Labels { .. });
        self.emission.is_some() || (is_labelled && self.meaning.palette.iter().any(|swatch| swatch.emission > 0.0))
    }

    /// The share of a voxel's colour that needs no light.
    pub fn emission(&self, voxel: &[f32]) -> f32 {
        match (self.emission, &self.opacity) {
            (Some(share), _) => share.of(voxel[share.index]),
            (None, &Opacity::Labels { index }) => {
                self.meaning.swatch(voxel[index] as i32).map_or(0.0, |swatch| swatch.emission)
            }
            _ => 0.0,
        }
    }

    /// How much a voxel's colour counts in a mip. A medium's does not count beside a surface.
    #[inline(always)]
    pub fn color_weight(&self, voxel: &[f32], beside_surface: bool) -> f32 {
        match self.opacity {
            Opacity::Transfer { index, .. } if self.missing.includes(voxel[index]) => 0.0,
            Opacity::Transfer { .. } if self.meaning.kind == Kind::Fog => self.scalar(voxel).max(0.0),
            Opacity::Transfer { .. } => 1.0,
            _ if beside_surface => self.amount(MatterKind::Surface, voxel),
            _ => self.amount(MatterKind::Surface, voxel) + self.amount(MatterKind::Medium, voxel),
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

    pub fn has_color_channels(&self) -> bool {
        self.color.is_some()
    }

    /// Whether a scalar takes only its opacity from the transfer function.
    pub fn has_own_colors(&self) -> bool {
        self.color.is_some() || self.fire.is_some()
    }

    pub fn fire(&self) -> Option<&Fire> {
        self.fire.as_ref()
    }

    /// The value that the transfer function is given.
    #[inline(always)]
    pub fn scalar(&self, voxel: &[f32]) -> f32 {
        self.fire.as_ref().map_or(voxel[self.styled_channel().unwrap_or_default()], |fire| fire.density(voxel))
    }

    pub fn scalar_range(&self, ranges: &[ValueRange]) -> ValueRange {
        self.fire.as_ref().map_or(ranges[self.styled_channel().unwrap_or_default()], |fire| fire.density_range(ranges))
    }

    /// The position of the scalar or label that a [`Style`] shows.
    pub fn styled_channel(&self) -> Option<usize> {
        match self.opacity {
            Opacity::Transfer { index, .. } | Opacity::Labels { index } => Some(index),
            _ => None,
        }
    }

    /// The position of the scalar that is filtered first and classified after, if there is one.
    pub fn scalar_channel(&self) -> Option<usize> {
        self.styled_channel().filter(|_| self.blends)
    }

    fn transfer(&self) -> Option<&Transfer> {
        if let Opacity::Transfer { transfer, .. } = &self.opacity { transfer.as_deref() } else { None }
    }

    /// The values of the scalar that are empty space.
    #[inline]
    pub fn missing(&self) -> Missing {
        self.missing
    }

    pub fn gradient_opacity(&self) -> Option<&GradientOpacity> {
        self.transfer()?.function.gradient_opacity()
    }

    /// Whether the transfer function shows any value in a range.
    pub fn shows_any(&self, range: ValueRange) -> bool {
        range.min <= range.max
            && !self.missing.covers(range)
            && self.transfer().is_some_and(|transfer| transfer.shows_any(range))
    }

    /// The optical depth of one voxel edge of a value in w, and its linear colour times that.
    pub fn extinction(&self, value: f32) -> Vec4 {
        self.transfer().map_or(Vec4::ZERO, |transfer| {
            let depth = -(-transfer.opacity(value).min(1.0 - f32::EPSILON)).ln_1p() * self.density;
            Vec3::from(transfer.color(value)).extend(1.0) * depth.min(Self::MAX_EXTINCTION)
        })
    }

    /// See [`Transfer::relief`].
    pub fn relief(&self) -> f64 {
        self.transfer().map_or(0.0, Transfer::relief)
    }

    /// Whether the opacity comes from a transfer function.
    pub fn is_transfer(&self) -> bool {
        matches!(self.opacity, Opacity::Transfer { .. })
    }

    /// Whether `info` counts a voxel: it has some opacity, a scalar or label other than 0 and NaN, or lies in a level
    /// set.
    #[inline]
    pub fn is_nonzero(&self, voxel: &[f32]) -> bool {
        let holds = |share: Option<Share>| share.is_some_and(|share| voxel[share.index] > 0.0);
        match self.opacity {
            Opacity::Transfer { index, .. } | Opacity::Labels { index } => {
                (voxel[index] != 0.0) & (voxel[index] != NO_VALUE)
            }
            Opacity::Alpha(alpha) => holds(Some(alpha)),
            _ if matches!(self.meaning.kind, Kind::LevelSet { .. }) => self.amount(MatterKind::Surface, voxel) >= 0.5,
            Opacity::Separate { coverage, density } => holds(coverage) | holds(density),
        }
    }
}
