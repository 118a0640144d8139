//! The numbers of a file, which an `f32` cannot always hold.

use glam::DVec4;
use serde::{Deserialize, Serialize};

use super::ValueType;

/// The type of the numbers in a file. The names are part of the `.svx` format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Sample {
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F32,
    F64,
}

/// One number of some [`Sample`], exactly: the bits of a 64-bit integer, or else those of an `f64`.
///
/// A NaN equals itself, and zero has no sign.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Number(pub u64);

impl Number {
    pub const ZERO: Self = Self(0);

    /// For any sample but a 64-bit integer.
    #[inline]
    pub fn float(value: f64) -> Self {
        Self((value + 0.0).to_bits())
    }
}

impl Sample {
    /// The narrowest that holds a channel's values.
    pub fn of(value_type: ValueType) -> Self {
        match value_type {
            ValueType::U8 => Self::U8,
            ValueType::U16 => Self::U16,
            ValueType::I16 => Self::I16,
            ValueType::F16 | ValueType::F32 => Self::F32,
        }
    }

    /// The type in which a volume shows such numbers.
    pub fn value_type(self) -> ValueType {
        match self {
            Self::U8 => ValueType::U8,
            Self::U16 => ValueType::U16,
            Self::I8 | Self::I16 => ValueType::I16,
            _ => ValueType::F32,
        }
    }

    /// Such as `u8`.
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    pub fn bytes(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
        }
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    pub fn is_unsigned(self) -> bool {
        matches!(self, Self::U8 | Self::U16 | Self::U32 | Self::U64)
    }

    /// Whether it has finite numbers that no `f32` has.
    pub fn is_wide(self) -> bool {
        self.bytes() >= 4 && self != Self::F32
    }

    /// It rounds only a 64-bit integer beyond 2⁵³.
    #[inline]
    pub fn value(self, number: Number) -> f64 {
        match self {
            Self::I64 => number.0 as i64 as f64,
            Self::U64 => number.0 as f64,
            _ => f64::from_bits(number.0),
        }
    }

    /// Four at once.
    #[inline(always)]
    pub fn values(self, [a, b, c, d]: [Number; 4]) -> DVec4 {
        match self {
            Self::I64 | Self::U64 => DVec4::new(self.value(a), self.value(b), self.value(c), self.value(d)),
            _ => DVec4::new(f64::from_bits(a.0), f64::from_bits(b.0), f64::from_bits(c.0), f64::from_bits(d.0)),
        }
    }

    /// The nearest number. An integer stops at its limits, and takes NaN for 0.
    #[inline(always)]
    pub fn nearest(self, value: f64) -> Number {
        // `round` is a call into the C library on most targets.
        let away = value + 0.5_f64.copysign(value);
        match self {
            Self::I8 => Number::float((away as i8).into()),
            Self::U8 => Number::float((away as u8).into()),
            Self::I16 => Number::float((away as i16).into()),
            Self::U16 => Number::float((away as u16).into()),
            Self::I32 => Number::float((away as i32).into()),
            Self::U32 => Number::float((away as u32).into()),
            Self::I64 => Number(value.round() as i64 as u64),
            Self::U64 => Number(value.round() as u64),
            Self::F32 => Number::float((value as f32).into()),
            Self::F64 => Number::float(value),
        }
    }

    /// [`Sample::nearest`] for each, in a loop of its own for the commonest types.
    pub fn nearest_to_each(self, values: &[f32]) -> Vec<Number> {
        let values = values.iter().map(|&value| f64::from(value));
        match self {
            Self::I16 => values.map(|value| Self::I16.nearest(value)).collect(),
            Self::F32 | Self::F64 => values.map(Number::float).collect(),
            _ => values.map(|value| self.nearest(value)).collect(),
        }
    }

    /// `None` if the text is no number, or none that this type has. A float is rounded.
    pub fn parse(self, text: &str) -> Option<Number> {
        let long = match self {
            Self::I64 => text.parse::<i64>().ok().map(|whole| whole as u64),
            Self::U64 => text.parse().ok(),
            _ => None,
        };
        long.map(Number).or_else(|| {
            let value: f64 = text.parse().ok()?;
            Some(self.nearest(value)).filter(|&number| self.is_float() || self.value(number) == value)
        })
    }

    /// The text that [`Sample::parse`] turns back into the number.
    pub fn text(self, number: Number) -> String {
        match self {
            Self::I64 => (number.0 as i64).to_string(),
            Self::U64 => number.0.to_string(),
            _ => self.value(number).to_string(),
        }
    }

    /// Reads little-endian numbers.
    pub fn decode(self, bytes: &[u8]) -> Vec<Number> {
        fn each<const N: usize>(bytes: &[u8], value: impl Fn([u8; N]) -> f64) -> Vec<Number> {
            bytes.as_chunks().0.iter().map(|&bytes| Number::float(value(bytes))).collect()
        }
        match self {
            Self::I8 => each(bytes, |bytes| i8::from_le_bytes(bytes).into()),
            Self::U8 => each(bytes, |bytes| u8::from_le_bytes(bytes).into()),
            Self::I16 => each(bytes, |bytes| i16::from_le_bytes(bytes).into()),
            Self::U16 => each(bytes, |bytes| u16::from_le_bytes(bytes).into()),
            Self::I32 => each(bytes, |bytes| i32::from_le_bytes(bytes).into()),
            Self::U32 => each(bytes, |bytes| u32::from_le_bytes(bytes).into()),
            Self::I64 | Self::U64 => {
                bytes.as_chunks().0.iter().map(|&bytes| Number(u64::from_le_bytes(bytes))).collect()
            }
            Self::F32 => each(bytes, |bytes| f32::from_le_bytes(bytes).into()),
            Self::F64 => each(bytes, f64::from_le_bytes),
        }
    }

    /// Appends numbers of this type, little-endian.
    pub fn encode(self, numbers: &[Number], bytes: &mut Vec<u8>) {
        let values = numbers.iter().map(|number| f64::from_bits(number.0));
        match self {
            Self::I8 => bytes.extend(values.flat_map(|value| (value as i8).to_le_bytes())),
            Self::U8 => bytes.extend(values.map(|value| value as u8)),
            Self::I16 => bytes.extend(values.flat_map(|value| (value as i16).to_le_bytes())),
            Self::U16 => bytes.extend(values.flat_map(|value| (value as u16).to_le_bytes())),
            Self::I32 => bytes.extend(values.flat_map(|value| (value as i32).to_le_bytes())),
            Self::U32 => bytes.extend(values.flat_map(|value| (value as u32).to_le_bytes())),
            Self::F32 => bytes.extend(values.flat_map(|value| (value as f32).to_le_bytes())),
            Self::I64 | Self::U64 | Self::F64 => bytes.extend(numbers.iter().flat_map(|number| number.0.to_le_bytes())),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_limits_of_every_type_survive_text_and_bytes() {
        use Sample::*;
        for sample in [I8, U8, I16, U16, I32, U32, I64, U64, F32, F64] {
            for number in [f64::MIN, f64::MAX, f64::NAN, 0.1].map(|value| sample.nearest(value)) {
                let mut bytes = Vec::new();
                sample.encode(&[number], &mut bytes);
                assert_eq!((bytes.len(), sample.decode(&bytes)), (sample.bytes(), vec![number]), "{sample:?}");
                assert_eq!(sample.parse(&sample.text(number)), Some(number), "{sample:?}");
            }
        }
        assert_eq!(U64.text(U64.nearest(f64::MAX)), u64::MAX.to_string());
        assert_eq!([U8.parse("256"), I16.parse("0.5"), U64.parse("-1"), I32.parse("nan")], [None; 4]);
    }
}
