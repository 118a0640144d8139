//! The header of a PLY file: how its body is encoded, and the elements and properties in it.

use crate::formats::io::quoted;
use crate::formats::io::text::decode;
use crate::{Error, Result};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Encoding {
    Text,
    LittleEndian,
    BigEndian,
}

/// A type of number, with its size in bytes.
#[derive(Clone, Copy)]
pub(super) enum Scalar {
    Signed(usize),
    Unsigned(usize),
    Float(usize),
}

pub(super) struct Property {
    pub name: String,
    pub scalar: Scalar,
    /// The type of its length, if it is a list.
    pub length: Option<Scalar>,
}

pub(super) struct Element {
    pub name: String,
    pub count: u64,
    pub properties: Vec<Property>,
    pub line: usize,
}

#[derive(Default)]
pub(super) struct Header {
    /// Known once the header has been read.
    pub encoding: Option<Encoding>,
    pub elements: Vec<Element>,
    /// The names in `comment TextureFile` lines.
    pub textures: Vec<Vec<u8>>,
    /// Its own length.
    pub bytes: usize,
    pub lines: usize,
}

impl Header {
    pub fn parse(file: &[u8]) -> Result<Self> {
        let start = decode(&file[..file.len().min(8)]);
        let text = start.as_bytes();
        if !text.get(..3).is_some_and(|magic| magic.eq_ignore_ascii_case(b"ply")) {
            return Err(Error::input("the file does not begin with \"ply\"", "export it again as PLY").at_line(1));
        }
        // A binary body may begin with either byte, so only the kind that ends the first line ends a line.
        let line_end = if text.get(3) == Some(&b'\r') && text.get(4) != Some(&b'\n') { b'\r' } else { b'\n' };
        let mut header = Self::default();
        for line in file.split_inclusive(|&byte| byte == line_end) {
            header.bytes += line.len();
            header.lines += 1;
            match line.trim_ascii() {
                line if line.eq_ignore_ascii_case(b"end_header") && header.encoding.is_some() => return Ok(header),
                line if header.lines > 1 => header.add(line).map_err(|error| error.at_line(header.lines))?,
                _ => {}
            }
        }
        Err(Error::input("the file is cut off before end_header", "export or copy it again").at_line(header.lines))
    }

    fn add(&mut self, line: &[u8]) -> Result<()> {
        let text = decode(line).to_ascii_lowercase();
        let unknown =
            || Error::input(format!("{} does not belong in a PLY header here", quoted(line)), "export the file again");
        match text.split_ascii_whitespace().collect::<Vec<_>>()[..] {
            ["format", "ascii", _] => self.encoding = Some(Encoding::Text),
            ["format", "binary_little_endian", _] => self.encoding = Some(Encoding::LittleEndian),
            ["format", "binary_big_endian", _] => self.encoding = Some(Encoding::BigEndian),
            ["comment", key @ "texturefile", _, ..] => {
                self.textures.push(line["comment".len()..].trim_ascii()[key.len()..].trim_ascii().to_vec());
            }
            ["element", name, count] => {
                let count = count.parse().map_err(|_| unknown())?;
                self.elements.push(Element { name: name.to_owned(), count, properties: Vec::new(), line: self.lines });
            }
            ["property", ref words @ ..] => {
                self.elements.last_mut().ok_or_else(unknown)?.properties.push(property(words).ok_or_else(unknown)?);
            }
            ["format" | "element" | "end_header", ..] => return Err(unknown()),
            // Comments, and the lines with which some programs sign a file.
            _ => {}
        }
        Ok(())
    }
}

impl Element {
    /// The place of the first property with one of these names, which must be a list or must not be.
    pub fn find(&self, names: &[&str], list: bool) -> Option<usize> {
        self.properties
            .iter()
            .position(|property| property.length.is_some() == list && names.contains(&property.name.as_str()))
    }
}

impl Scalar {
    fn named(name: &str) -> Option<Self> {
        Some(match name {
            "char" | "int8" => Self::Signed(1),
            "short" | "int16" => Self::Signed(2),
            "int" | "int32" => Self::Signed(4),
            "int64" => Self::Signed(8),
            "uchar" | "uint8" => Self::Unsigned(1),
            "ushort" | "uint16" => Self::Unsigned(2),
            "uint" | "uint32" => Self::Unsigned(4),
            "uint64" => Self::Unsigned(8),
            "float" | "float32" => Self::Float(4),
            "double" | "float64" => Self::Float(8),
            _ => return None,
        })
    }

    pub fn bytes(self) -> usize {
        let (Self::Signed(bytes) | Self::Unsigned(bytes) | Self::Float(bytes)) = self;
        bytes
    }
}

fn property(words: &[&str]) -> Option<Property> {
    let (length, scalar, name) = match *words {
        ["list", length, scalar, name] => (Some(Scalar::named(length)?), scalar, name),
        [scalar, name] => (None, scalar, name),
        _ => return None,
    };
    Some(Property { name: name.to_owned(), scalar: Scalar::named(scalar)?, length })
}
