//! The fields of a header of either version, in either byte order.

use std::io::Read;

use self::Kind::{F32, F64, I16, I32, I64, U8};
use crate::formats::io::input::stream_error;
use crate::{Error, Result};

/// The length of each version's header, which is also its first field.
const LENGTHS: [usize; 2] = [348, 540];
/// Where each version has its magic bytes, and what they are in a single file and in a pair.
const MAGIC: [(usize, [&[u8]; 2]); 2] = [(344, [b"n+1\0", b"ni1\0"]), (4, [b"n+2\0\r\n\x1a\n", b"ni2\0\r\n\x1a\n"])];

#[derive(Clone, Copy)]
enum Kind {
    U8,
    I16,
    I32,
    I64,
    F32,
    F64,
}

impl Kind {
    fn bytes(self) -> usize {
        match self {
            U8 => 1,
            I16 => 2,
            I32 | F32 => 4,
            I64 | F64 => 8,
        }
    }
}

/// A number or an array of them: its offset and its type in each version.
#[derive(Clone, Copy)]
pub struct Field([(usize, Kind); 2]);

const SIZEOF_HDR: Field = Field([(0, I32), (0, I32)]);
pub const DIM: Field = Field([(40, I16), (16, I64)]);
pub const DIM_INFO: Field = Field([(39, U8), (524, U8)]);
pub const INTENT_P: Field = Field([(56, F32), (80, F64)]);
pub const INTENT_CODE: Field = Field([(68, I16), (504, I32)]);
pub const DATATYPE: Field = Field([(70, I16), (12, I16)]);
pub const BITPIX: Field = Field([(72, I16), (14, I16)]);
pub const PIXDIM: Field = Field([(76, F32), (104, F64)]);
pub const VOX_OFFSET: Field = Field([(108, F32), (168, I64)]);
pub const SCL_SLOPE: Field = Field([(112, F32), (176, F64)]);
pub const SCL_INTER: Field = Field([(116, F32), (184, F64)]);
pub const XYZT_UNITS: Field = Field([(123, U8), (500, I32)]);
/// `cal_min` follows it.
pub const CAL_MAX: Field = Field([(124, F32), (192, F64)]);
pub const TOFFSET: Field = Field([(136, F32), (216, F64)]);
pub const DESCRIP: Field = Field([(148, U8), (240, U8)]);
pub const AUX_FILE: Field = Field([(228, U8), (320, U8)]);
pub const QFORM_CODE: Field = Field([(252, I16), (344, I32)]);
pub const SFORM_CODE: Field = Field([(254, I16), (348, I32)]);
/// The quaternion's b, c and d, and then the offset.
pub const QUATERN: Field = Field([(256, F32), (352, F64)]);
/// Three rows of four.
pub const SROW: Field = Field([(280, F32), (400, F64)]);
pub const INTENT_NAME: Field = Field([(328, U8), (508, U8)]);

pub struct Header {
    bytes: Vec<u8>,
    /// 0 for NIfTI-1, and 1 for NIfTI-2.
    version: usize,
    big_endian: bool,
}

impl Header {
    /// Zeros, for a little-endian single file.
    pub fn new(is_second_version: bool) -> Self {
        let version = usize::from(is_second_version);
        let mut header = Self { bytes: vec![0; LENGTHS[version]], version, big_endian: false };
        let (at, [magic, _]) = MAGIC[version];
        header.bytes[at..][..magic.len()].copy_from_slice(magic);
        header.set(SIZEOF_HDR, [LENGTHS[version] as f64]);
        header
    }

    pub fn read(stream: &mut impl Read) -> Result<Self> {
        let foreign =
            |cause: &str| Error::input(cause, "check that it is a NIfTI file, or convert it to one").at_offset(0);
        let mut first = [0; 4];
        stream.read_exact(&mut first).map_err(|_| foreign("the file has no header"))?;
        let stated = [u32::from_le_bytes(first), u32::from_be_bytes(first)];
        let mut candidates = (0..4).map(|n| (n / 2, n % 2));
        let (version, order) = candidates
            .find(|&(version, order)| stated[order] as usize == LENGTHS[version])
            .ok_or_else(|| foreign("the file does not start with a header's length, 348 or 540"))?;
        let mut bytes = first.to_vec();
        bytes.resize(LENGTHS[version], 0);
        stream.read_exact(&mut bytes[4..]).map_err(stream_error)?;
        let (at, magics) = MAGIC[version];
        if !magics.iter().any(|magic| bytes[at..].starts_with(magic)) {
            return Err(foreign("the header lacks NIfTI's mark, so it may be Analyze 7.5, which has no orientation"));
        }
        Ok(Self { bytes, version, big_endian: order == 1 })
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub fn len(&self) -> u64 {
        self.bytes.len() as u64
    }

    pub fn is_big_endian(&self) -> bool {
        self.big_endian
    }

    pub fn is_single_file(&self) -> bool {
        self.bytes[MAGIC[self.version].0 + 1] == b'+'
    }

    pub fn float(&self, field: Field, index: usize) -> f64 {
        let (offset, kind) = field.0[self.version];
        let mut raw = [0; 8];
        raw[..kind.bytes()].copy_from_slice(&self.bytes[offset + index * kind.bytes()..][..kind.bytes()]);
        if self.big_endian {
            raw[..kind.bytes()].reverse();
        }
        let bits = u64::from_le_bytes(raw);
        match kind {
            U8 => f64::from(bits as u8),
            I16 => f64::from(bits as i16),
            I32 => f64::from(bits as i32),
            I64 => bits as i64 as f64,
            F32 => f64::from(f32::from_bits(bits as u32)),
            F64 => f64::from_bits(bits),
        }
    }

    pub fn integer(&self, field: Field, index: usize) -> i64 {
        self.float(field, index) as i64
    }

    /// The bytes of a field of some length, up to its first 0.
    pub fn text(&self, field: Field, length: usize) -> &[u8] {
        self.bytes[field.0[self.version].0..][..length].split(|&byte| byte == 0).next().unwrap_or_default()
    }

    pub fn set_at(&mut self, field: Field, index: usize, value: f64) {
        let (offset, kind) = field.0[self.version];
        let bits = match kind {
            F32 => u64::from((value as f32).to_bits()),
            F64 => value.to_bits(),
            _ => value as i64 as u64,
        };
        self.bytes[offset + index * kind.bytes()..][..kind.bytes()]
            .copy_from_slice(&bits.to_le_bytes()[..kind.bytes()]);
    }

    pub fn set(&mut self, field: Field, values: impl IntoIterator<Item = f64>) {
        values.into_iter().enumerate().for_each(|(index, value)| self.set_at(field, index, value));
    }

    pub fn set_text(&mut self, field: Field, text: &[u8]) {
        self.set(field, text.iter().map(|&byte| byte.into()));
    }

    pub fn refuse(&self, field: Field, cause: String, remedy: &str) -> Error {
        Error::input(cause, remedy).at_offset(field.0[self.version].0 as u64)
    }
}
