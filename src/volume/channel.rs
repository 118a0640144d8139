//! Named, typed channels: what a voxel holds.

use half::f16;

/// How one value is stored. Every type fits an `f32` exactly, so values travel as `f32`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ValueType {
    /// 8 bits, unsigned.
    U8,
    /// 16 bits, unsigned.
    U16,
    /// 16 bits, signed.
    I16,
    /// A half-precision float.
    F16,
    /// A single-precision float.
    F32,
}

impl ValueType {
    /// The name that `info` prints, such as `u8`.
    pub fn name(self) -> &'static str {
        match self {
            Self::U8 => "u8",
            Self::U16 => "u16",
            Self::I16 => "i16",
            Self::F16 => "f16",
            Self::F32 => "f32",
        }
    }

    pub(crate) fn bytes(self) -> usize {
        match self {
            Self::U8 => 1,
            Self::U16 | Self::I16 | Self::F16 => 2,
            Self::F32 => 4,
        }
    }

    pub(crate) fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32)
    }

    /// The value that means "all of it" for a colour or an opacity.
    pub(crate) fn full(self) -> f32 {
        match self {
            Self::U8 => u8::MAX.into(),
            Self::U16 => u16::MAX.into(),
            Self::I16 => i16::MAX.into(),
            Self::F16 | Self::F32 => 1.0,
        }
    }

    /// The nearest value of this type. NaN becomes 0, and infinities the largest finite value.
    #[inline]
    pub(crate) fn nearest(self, value: f32) -> f32 {
        match self {
            _ if value.is_nan() => 0.0,
            Self::U8 => ((value + 0.5) as u8).into(),
            Self::U16 => ((value + 0.5) as u16).into(),
            Self::I16 => ((f64::from(value) + 0.5_f64.copysign(value.into())) as i16).into(),
            Self::F16 => f16::from_f32(value).clamp(f16::MIN, f16::MAX).to_f32(),
            Self::F32 => value.clamp(f32::MIN, f32::MAX),
        }
    }

    /// Appends values that are already of this type, little-endian.
    pub(crate) fn encode(self, values: impl Iterator<Item = f32>, bytes: &mut Vec<u8>) {
        match self {
            Self::U8 => bytes.extend(values.map(|value| value as u8)),
            Self::U16 => bytes.extend(values.flat_map(|value| (value as u16).to_le_bytes())),
            Self::I16 => bytes.extend(values.flat_map(|value| (value as i16).to_le_bytes())),
            Self::F16 => bytes.extend(values.flat_map(|value| f16::from_f32(value).to_le_bytes())),
            Self::F32 => bytes.extend(values.flat_map(f32::to_le_bytes)),
        }
    }
}

/// What a channel means.
///
/// Colours and opacities run from 0 to the largest value of an integer type, or from 0 to 1 in a
/// float type. Integer colours are sRGB-encoded and float colours are linear. Neither is
/// premultiplied.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Role {
    /// The red part of the colour.
    Red,
    /// The green part of the colour.
    Green,
    /// The blue part of the colour.
    Blue,
    /// Opacity as in colour input: a fully opaque voxel is surface, and any other is medium.
    Alpha,
    /// The share of the voxel that a surface fills. The surface lies where it reaches a half.
    Coverage,
    /// A medium's opacity over the length of the shortest voxel edge.
    Density,
    /// A measured quantity. In a volume with no opacity, the first one is drawn by a [`Style`](crate::Style).
    Scalar,
    /// A label or palette index. Mips pick one and never blend. With no opacity or scalar beside it, it is drawn.
    Label,
    /// The share of a surface's colour that needs no light.
    Emission,
    /// Holds a file's own numbers beside the channels that show them. No volume that a program sees has it.
    #[doc(hidden)]
    Exact,
    /// With the next, it holds a baked mesh's contours. No volume that a program sees has them either.
    #[doc(hidden)]
    Distance,
    #[doc(hidden)]
    Normal,
}

impl Role {
    /// Whether it belongs to a volume beside the one that is shown.
    pub(crate) fn is_hidden(self) -> bool {
        matches!(self, Self::Exact | Self::Distance | Self::Normal)
    }
}

/// One value of every voxel.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Channel {
    /// The name, unique within a volume.
    pub name: String,
    /// What the values mean.
    pub role: Role,
    /// How the finest level stores them.
    pub value_type: ValueType,
}

impl Channel {
    /// Describes a channel.
    pub fn new(name: impl Into<String>, role: Role, value_type: ValueType) -> Self {
        Self { name: name.into(), role, value_type }
    }

    /// Red, green and blue, followed by one channel for each of `opacities`.
    pub fn colored(value_type: ValueType, opacities: &[Role]) -> Vec<Self> {
        [Role::Red, Role::Green, Role::Blue]
            .iter()
            .chain(opacities)
            .map(|&role| Self::new(format!("{role:?}").to_lowercase(), role, value_type))
            .collect()
    }

    /// How a level stores this channel. Mips widen amounts, so that a faint mean does not round to 0.
    pub(crate) fn type_at(&self, level: u32) -> ValueType {
        match (self.role, self.value_type) {
            _ if level == 0 || self.role.is_hidden() => self.value_type,
            (Role::Red | Role::Green | Role::Blue | Role::Label | Role::Emission, kept) => kept,
            (_, ValueType::U8) => ValueType::F16,
            _ => ValueType::F32,
        }
    }
}

/// The least and the greatest value of a channel over some voxels.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ValueRange {
    /// No value is lower.
    pub min: f32,
    /// No value is higher.
    pub max: f32,
}

impl ValueRange {
    /// The range of no values, which [`ValueRange::union`] ignores.
    pub(crate) const NONE: Self = Self { min: f32::INFINITY, max: f32::NEG_INFINITY };

    /// The range of voxels that nothing is known of.
    pub(crate) const ANY: Self = Self { min: f32::MIN, max: f32::MAX };

    /// The range of voxels that all hold `value`.
    pub fn only(value: f32) -> Self {
        Self { min: value, max: value }
    }

    pub(crate) fn is_single(self) -> bool {
        self.min == self.max
    }

    /// A NaN in `other` is ignored.
    #[inline]
    pub(crate) fn union(self, other: Self) -> Self {
        Self {
            min: if other.min < self.min { other.min } else { self.min },
            max: if other.max > self.max { other.max } else { self.max },
        }
    }

    /// Widens each channel's range to take in a node's. `None` is a node of zeros.
    #[inline]
    pub(crate) fn widen(ranges: &mut [Self], node: Option<&[Self]>) {
        match node {
            Some(node) => ranges.iter_mut().zip(node).for_each(|(range, &other)| *range = range.union(other)),
            None => ranges.iter_mut().for_each(|range| *range = range.union(Self::default())),
        }
    }
}

/// The names of the scalars that glow, in any letter case. A file that has several glows by the first.
pub(crate) const HEAT_NAMES: [&str; 4] = ["flame", "flames", "fire", "temperature"];

pub(crate) fn is_heat_name(name: &str) -> bool {
    HEAT_NAMES.iter().any(|known| known.eq_ignore_ascii_case(name))
}
