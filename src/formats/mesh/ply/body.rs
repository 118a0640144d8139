//! Reads the records of a PLY file one at a time. Nothing is allocated on the word of a count.

use super::header::{Element, Encoding, Header, Scalar};
use crate::formats::mesh::obj::scan::Statements;
use crate::{Error, Result};

const REMEDY: &str = "export or copy the file again";

/// The values of one vertex, face or other thing, by the place of each property.
#[derive(Default)]
pub(super) struct Record {
    values: Vec<f64>,
    starts: Vec<usize>,
}

impl Record {
    pub fn value(&self, property: usize) -> f64 {
        self.values[self.starts[property]]
    }

    pub fn list(&self, property: usize) -> &[f64] {
        &self.values[self.starts[property]..self.starts.get(property + 1).copied().unwrap_or(self.values.len())]
    }

    fn fill(&mut self, element: &Element, mut next: impl FnMut(Scalar) -> Result<f64>) -> Result<()> {
        self.values.clear();
        self.starts.clear();
        for property in &element.properties {
            self.starts.push(self.values.len());
            let length = property.length.map_or(Ok(1.0), &mut next)?;
            if length < 0.0 || length.fract() != 0.0 {
                return Err(Error::input(format!("a list has the length {length}"), REMEDY));
            }
            for _ in 0..length as u64 {
                self.values.push(next(property.scalar)?);
            }
        }
        Ok(())
    }
}

pub(super) struct Body<'a> {
    header: &'a Header,
    file: &'a [u8],
    /// Where the next binary record starts.
    offset: usize,
    lines: Statements<'a>,
    record: Record,
}

impl<'a> Body<'a> {
    pub fn new(header: &'a Header, file: &'a [u8]) -> Self {
        let lines = Statements::new(&file[header.bytes..]);
        Self { header, file, offset: header.bytes, lines, record: Record::default() }
    }

    /// Passes on each record of the next element. An error of `take` is given the record's line or offset.
    pub fn read(&mut self, element: &Element, mut take: impl FnMut(&Record) -> Result<()>) -> Result<()> {
        // Records without properties take no room, so the file's length would not bound their number.
        let count = if element.properties.is_empty() { 0 } else { element.count };
        (0..count).try_for_each(|index| match self.header.encoding {
            Some(Encoding::Text) => self.read_line(element, index, &mut take),
            _ => {
                let start = self.offset as u64;
                self.read_bytes(element, index)
                    .and_then(|()| take(&self.record))
                    .map_err(|error| error.at_offset(start))
            }
        })
    }

    /// Fails if more follows than the header declares.
    pub fn finish(mut self) -> Result<()> {
        let error = Error::input("the file goes on after the elements that its header declares", REMEDY);
        let is_padding = |byte: &u8| *byte == 0 || byte.is_ascii_whitespace();
        match self.header.encoding {
            Some(Encoding::Text) => {
                self.lines.next().map_or(Ok(()), |more| Err(error.at_line(self.header.lines + more.line)))
            }
            _ if self.file[self.offset..].iter().all(is_padding) => Ok(()),
            _ => Err(error.at_offset(self.offset as u64)),
        }
    }

    fn read_line(&mut self, element: &Element, index: u64, take: impl FnOnce(&Record) -> Result<()>) -> Result<()> {
        let line = self.lines.next().ok_or_else(|| cut_off(element, index).at_offset(self.file.len() as u64))?;
        let miscounted = |how| Error::input(format!("the line has too {how} numbers for a {}", element.name), REMEDY);
        let mut words = line.words();
        let filled = self.record.fill(element, |_| line.number(words.next().ok_or_else(|| miscounted("few"))?));
        filled
            .and_then(|()| if words.next().is_some() { Err(miscounted("many")) } else { take(&self.record) })
            .map_err(|error| error.at_line(self.header.lines + line.line))
    }

    fn read_bytes(&mut self, element: &Element, index: u64) -> Result<()> {
        self.record.fill(element, |scalar| {
            let bytes = self.file[self.offset..].get(..scalar.bytes()).ok_or_else(|| cut_off(element, index))?;
            self.offset += bytes.len();
            Ok(decode(scalar, bytes, self.header.encoding == Some(Encoding::BigEndian)))
        })
    }
}

fn cut_off(element: &Element, index: u64) -> Error {
    Error::input(format!("the file is cut off after {index} of {} {} records", element.count, element.name), REMEDY)
}

fn decode(scalar: Scalar, bytes: &[u8], big_endian: bool) -> f64 {
    let append = |bits: u64, &byte: &u8| bits << 8 | u64::from(byte);
    let bits = if big_endian { bytes.iter().fold(0, append) } else { bytes.iter().rfold(0, append) };
    match scalar {
        Scalar::Unsigned(_) => bits as f64,
        Scalar::Signed(size) => ((bits << (64 - 8 * size)) as i64 >> (64 - 8 * size)) as f64,
        Scalar::Float(4) => f32::from_bits(bits as u32).into(),
        Scalar::Float(_) => f64::from_bits(bits),
    }
}
