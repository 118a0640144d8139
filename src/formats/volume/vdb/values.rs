//! The values of one node. Inactive ones are mostly left out, and the rest may be halved and compressed.

use half::f16;

use crate::Result;
use crate::formats::io::input::FileInput;
use crate::formats::io::quoted;
use crate::formats::volume::sparse::Codec;
use crate::volume::{Number, Sample};

/// A scalar has its number thrice.
pub type Value = [Number; 3];

pub const COMPRESS_ZIP: u32 = 1;
pub const COMPRESS_ACTIVE_MASK: u32 = 2;
const COMPRESS_BLOSC: u32 = 4;

/// The byte before a node's values says what its inactive ones are. Here, all are the background.
pub const INACTIVE_BACKGROUND: u8 = 0;
/// All are one value, which follows. With 1 they are the background's negative.
const INACTIVE_ONE_VALUE: u8 = 2;
/// A mask follows. Where it is on they are the background, and elsewhere its negative.
pub const INACTIVE_BY_MASK: u8 = 3;
/// Likewise, with a value in place of the negative.
const INACTIVE_BY_MASK_ONE_VALUE: u8 = 4;
/// And with a second in place of the background.
const INACTIVE_BY_MASK_TWO_VALUES: u8 = 5;
const INACTIVE_STORED: u8 = 6;

/// The type of one number.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Element {
    /// The leaves have bits for values.
    Bool,
    /// The leaves have only their active bits.
    Mask,
    I32,
    I64,
    F16,
    F32,
    F64,
}

impl Element {
    pub fn sample(self) -> Sample {
        match self {
            Self::Bool | Self::Mask => Sample::U8,
            Self::I32 => Sample::I32,
            Self::I64 => Sample::I64,
            Self::F16 | Self::F32 => Sample::F32,
            Self::F64 => Sample::F64,
        }
    }

    fn bytes(self) -> usize {
        if self == Self::F16 { 2 } else { self.sample().bytes() }
    }

    fn decode(self, bytes: &[u8]) -> Vec<Number> {
        match self {
            Self::Bool | Self::Mask => bytes.iter().map(|&byte| Number::float((byte != 0).into())).collect(),
            Self::F16 => {
                bytes.as_chunks().0.iter().map(|&pair| Number::float(f16::from_le_bytes(pair).into())).collect()
            }
            _ => self.sample().decode(bytes),
        }
    }

    pub fn encode(self, numbers: &[Number], bytes: &mut Vec<u8>) {
        let half = |&number: &Number| f16::from_f64(Sample::F32.value(number)).to_le_bytes();
        if self == Self::F16 {
            bytes.extend(numbers.iter().flat_map(half))
        } else {
            self.sample().encode(numbers, bytes)
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Type {
    pub name: &'static str,
    pub element: Element,
    pub width: usize,
}

pub const TYPES: [Type; 10] = [
    Type { name: "bool", element: Element::Bool, width: 1 },
    Type { name: "mask", element: Element::Mask, width: 1 },
    Type { name: "int32", element: Element::I32, width: 1 },
    Type { name: "int64", element: Element::I64, width: 1 },
    Type { name: "half", element: Element::F16, width: 1 },
    Type { name: "float", element: Element::F32, width: 1 },
    Type { name: "double", element: Element::F64, width: 1 },
    Type { name: "vec3i", element: Element::I32, width: 3 },
    Type { name: "vec3s", element: Element::F32, width: 3 },
    Type { name: "vec3d", element: Element::F64, width: 3 },
];

impl Type {
    /// The type of a tree, or words for one that is not drawn.
    pub fn of(tree: &str) -> Result<Self, String> {
        let known = TYPES.into_iter().find(|known| tree == format!("Tree_{}_5_4_3", known.name));
        known.ok_or_else(
            || if tree.starts_with("Tree_pt") { "points".to_owned() } else { format!("a {}", quoted(tree)) },
        )
    }

    pub fn is_whole(self) -> bool {
        !self.element.sample().is_float()
    }
}

/// A bit for each value of a node.
pub struct Mask(pub Vec<u8>);

impl Mask {
    pub fn read(input: &mut FileInput, count: usize) -> Result<Self> {
        input.bytes(count as u64 / 8).map(Self)
    }

    pub fn len(&self) -> usize {
        8 * self.0.len()
    }

    #[inline]
    pub fn get(&self, n: usize) -> bool {
        self.0[n / 8] >> (n % 8) & 1 == 1
    }

    fn count(&self) -> usize {
        self.0.iter().map(|byte| byte.count_ones() as usize).sum()
    }
}

/// How a grid stores its values.
pub struct Encoding {
    pub value_type: Type,
    /// The type in arrays. Single values keep their own.
    stored: Element,
    codec: Codec,
    skips_inactive: bool,
}

/// A node's values as the file has them.
pub struct Packed {
    /// Where they end in the file.
    pub end: u64,
    /// What an inactive value is where `selection` is off, and where it is on. `None` if all values are stored.
    inactive: Option<[Value; 2]>,
    selection: Option<Mask>,
    codec: Codec,
    bytes: Vec<u8>,
}

impl Encoding {
    pub fn new(value_type: Type, is_half: bool, compression: u32) -> Self {
        let codecs = [(COMPRESS_BLOSC, Codec::Blosc), (COMPRESS_ZIP, Codec::Zip)];
        Self {
            value_type,
            stored: if is_half && !value_type.is_whole() { Element::F16 } else { value_type.element },
            codec: codecs.iter().find(|(flag, _)| compression & flag != 0).map_or(Codec::None, |&(_, codec)| codec),
            skips_inactive: compression & COMPRESS_ACTIVE_MASK != 0,
        }
    }

    /// Of one value in an array.
    pub fn stored_bytes(&self) -> usize {
        self.stored.bytes() * self.value_type.width
    }

    pub fn read_one(&self, input: &mut FileInput) -> Result<Value> {
        let Type { element, width, .. } = self.value_type;
        let numbers = element.decode(&input.bytes((element.bytes() * width) as u64)?);
        Ok([0, 1, 2].map(|part| numbers[part % width]))
    }

    pub fn read(&self, input: &mut FileInput, active: &Mask, background: Value) -> Result<Packed> {
        let sample = self.value_type.element.sample();
        let kind = input.u8()?;
        let mut inactive = [background.map(|part| sample.nearest(-sample.value(part))), background];
        match kind {
            INACTIVE_BACKGROUND => inactive[0] = background,
            INACTIVE_ONE_VALUE | INACTIVE_BY_MASK_ONE_VALUE => inactive[0] = self.read_one(input)?,
            INACTIVE_BY_MASK_TWO_VALUES => inactive = [self.read_one(input)?, self.read_one(input)?],
            _ if kind > INACTIVE_STORED => {
                return Err(input.damaged(format_args!("a node's values are of kind {kind}")));
            }
            _ => {}
        }
        let has_selection = (INACTIVE_BY_MASK..=INACTIVE_BY_MASK_TWO_VALUES).contains(&kind);
        let selection = has_selection.then(|| Mask::read(input, active.len())).transpose()?;
        let inactive = (self.skips_inactive && kind != INACTIVE_STORED).then_some(inactive);
        let length = self.length(active, inactive.is_some());
        // An empty array of halved values has no length before it. A negative length is that of uncompressed bytes.
        let (codec, length) = match self.codec {
            _ if length == 0 && self.stored != self.value_type.element => (Codec::None, 0),
            Codec::None => (Codec::None, length as u64),
            codec => input.i64().map(|stated| (if stated > 0 { codec } else { Codec::None }, stated.unsigned_abs()))?,
        };
        let bytes = input.bytes(length)?;
        Ok(Packed { end: input.position(), inactive, selection, codec, bytes })
    }

    fn length(&self, active: &Mask, only_active: bool) -> usize {
        self.stored_bytes() * if only_active { active.count() } else { active.len() }
    }

    /// Every value's numbers, in order.
    pub fn unpack(&self, packed: &Packed, active: &Mask) -> Result<Vec<Number>> {
        let length = self.length(active, packed.inactive.is_some());
        let width = self.value_type.width;
        let mut bytes = Vec::with_capacity(length);
        packed.codec.unpack(&packed.bytes, length, &mut bytes).map_err(|error| error.at_offset(packed.end))?;
        let stored = self.stored.decode(&bytes);
        let Some(inactive) = packed.inactive.filter(|_| stored.len() < width * active.len()) else { return Ok(stored) };
        let mut stored = stored.chunks_exact(width);
        let mut numbers = Vec::with_capacity(width * active.len());
        for n in 0..active.len() {
            let unstored = &inactive[usize::from(packed.selection.as_ref().is_some_and(|mask| mask.get(n)))][..width];
            numbers.extend(active.get(n).then(|| stored.next()).flatten().unwrap_or(unstored));
        }
        Ok(numbers)
    }
}
