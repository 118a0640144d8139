//! VTK's legacy format, up to version 5.1: keywords in text, each followed by numbers in text or in big-endian bytes.

use super::grid::{Grid, check_count, from_bytes, from_word, to_indices, to_vectors};
use crate::formats::io::input::damaged;
use crate::formats::io::quoted;
use crate::volume::{Sample, Space};
use crate::{Error, Result};

const TYPES: &[(Sample, &[&str])] = &[
    (Sample::I8, &["char", "signed_char", "vtktypeint8"]),
    (Sample::U8, &["unsigned_char", "vtktypeuint8"]),
    (Sample::I16, &["short", "vtktypeint16"]),
    (Sample::U16, &["unsigned_short", "vtktypeuint16"]),
    (Sample::I32, &["int", "vtkidtype", "vtktypeint32"]),
    (Sample::U32, &["unsigned_int", "vtktypeuint32"]),
    (Sample::I64, &["long", "vtktypeint64"]),
    (Sample::U64, &["unsigned_long", "vtktypeuint64"]),
    (Sample::F32, &["float", "vtktypefloat32"]),
    (Sample::F64, &["double", "vtktypefloat64"]),
];

/// `wanted` names the array whose vectors are kept.
pub(super) fn read(bytes: &[u8], wanted: Option<&str>) -> Result<Grid> {
    let rest = bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes);
    let mut parser = Parser { rest, is_binary: false, wanted, items: 0, are_points: false, grid: Grid::default() };
    parser.file().map_err(|error| error.at_offset((bytes.len() - parser.rest.len()) as u64))?;
    parser.grid.checked()
}

struct Parser<'a> {
    rest: &'a [u8],
    is_binary: bool,
    wanted: Option<&'a str>,
    /// How many points or cells the next arrays have a value for, and which of the two.
    items: usize,
    are_points: bool,
    grid: Grid,
}

fn count(word: &str) -> Result<usize> {
    check_count(word.parse().map_err(|_| damaged(format_args!("{} is no count", quoted(word))))?)
}

impl<'a> Parser<'a> {
    fn line(&mut self) -> &'a [u8] {
        let end = memchr::memchr(b'\n', self.rest).map_or(self.rest.len(), |at| at + 1);
        self.rest.split_off(..end).unwrap_or_default().trim_ascii()
    }

    /// The words of the next line that has some, after any metadata.
    fn words(&mut self) -> Vec<String> {
        loop {
            self.rest = self.rest.trim_ascii_start();
            match self.line() {
                b"METADATA" => while !self.line().is_empty() {},
                line => return String::from_utf8_lossy(line).split_whitespace().map(str::to_owned).collect(),
            }
        }
    }

    fn is_next(&self, keyword: &str) -> bool {
        self.rest
            .trim_ascii_start()
            .get(..keyword.len())
            .is_some_and(|word| word.eq_ignore_ascii_case(keyword.as_bytes()))
    }

    fn bytes(&mut self, length: usize) -> Result<&'a [u8]> {
        self.rest.split_off(..length).ok_or_else(|| damaged("it ends within an array"))
    }

    fn numbers(&mut self, count: usize, type_name: &str) -> Result<Vec<f64>> {
        let known = TYPES.iter().find(|(_, names)| names.iter().any(|name| name.eq_ignore_ascii_case(type_name)));
        let &(sample, _) = known.ok_or_else(|| damaged(format_args!("{} is no type of number", quoted(type_name))))?;
        if self.is_binary {
            return Ok(from_bytes(sample, self.bytes(check_count(count)? * sample.bytes())?.to_vec(), true));
        }
        let number = |_| {
            self.rest = self.rest.trim_ascii_start();
            let length = self.rest.iter().position(u8::is_ascii_whitespace).unwrap_or(self.rest.len());
            from_word(self.bytes(length.max(1))?)
        };
        (0..count).map(number).collect()
    }

    fn file(&mut self) -> Result<()> {
        if !self.is_next("# vtk") {
            let cause = format!("the file starts with {}, not with \"# vtk\"", quoted(self.line()));
            return Err(Error::input(cause, "check that it is a legacy VTK file"));
        }
        self.line();
        let title = String::from_utf8_lossy(self.line());
        let spaces = [("SPACE=RAS", Space::Ras), ("SPACE=LPS", Space::Lps)];
        self.grid.space = spaces.into_iter().find(|(mark, _)| title.contains(mark)).map(|(_, space)| space);
        loop {
            match &self.words()[..] {
                [] => return Ok(()),
                [keyword, rest @ ..] => self.section(keyword, &Vec::from_iter(rest.iter().map(String::as_str)))?,
            }
        }
    }

    fn section(&mut self, keyword: &str, words: &[&str]) -> Result<()> {
        let color_type = if self.is_binary { "unsigned_char" } else { "float" };
        match (&keyword.to_uppercase()[..], words) {
            (format @ ("ASCII" | "BINARY"), []) => self.is_binary = format == "BINARY",
            ("DATASET", [kind]) if kind.eq_ignore_ascii_case("UNSTRUCTURED_GRID") => {}
            ("DATASET", [kind]) => return Err(super::no_grid(kind)),
            ("POINTS", [points, type_name]) => {
                self.grid.points = to_vectors(&self.numbers(3 * count(points)?, type_name)?)
            }
            ("CELLS", [cells, numbers]) => self.cells(count(cells)?, count(numbers)?)?,
            ("CELL_TYPES", [cells]) => self.grid.cells.types = to_indices(self.numbers(count(cells)?, "int")?),
            (data @ ("POINT_DATA" | "CELL_DATA"), [items]) => {
                (self.items, self.are_points) = (count(items)?, data == "POINT_DATA");
            }
            ("SCALARS", [name, type_name, components @ ..]) => {
                if self.is_next("LOOKUP_TABLE") {
                    self.words();
                }
                self.array(name, components.first().map_or(Ok(1), |word| count(word))?, self.items, type_name)?;
            }
            ("VECTORS" | "NORMALS", [name, type_name]) => self.array(name, 3, self.items, type_name)?,
            ("TENSORS", [name, type_name]) => self.array(name, 9, self.items, type_name)?,
            ("TENSORS6", [name, type_name]) => self.array(name, 6, self.items, type_name)?,
            ("GLOBAL_IDS" | "PEDIGREE_IDS" | "EDGE_FLAGS", [name, type_name]) => {
                self.array(name, 1, self.items, type_name)?
            }
            ("TEXTURE_COORDINATES", [name, width, type_name]) => {
                self.array(name, count(width)?, self.items, type_name)?
            }
            ("COLOR_SCALARS", [name, width]) => self.array(name, count(width)?, self.items, color_type)?,
            ("LOOKUP_TABLE", [_, colors]) => _ = self.numbers(4 * count(colors)?, color_type)?,
            ("FIELD", [_, arrays]) => (0..count(arrays)?).try_for_each(|_| self.field_array())?,
            _ => return Err(damaged(format_args!("{} is not understood here", quoted(keyword)))),
        }
        Ok(())
    }

    /// Version 5 has offsets and points apart. Before it, each cell's points follow their count.
    fn cells(&mut self, cells: usize, numbers: usize) -> Result<()> {
        if self.is_next("OFFSETS") {
            let mut list = |count: usize| {
                let type_name = self.words().pop().unwrap_or_default();
                self.numbers(count, &type_name).map(to_indices)
            };
            let (offsets, connectivity) = (list(cells)?, list(numbers)?);
            (self.grid.cells.ends, self.grid.cells.connectivity) =
                (offsets.into_iter().skip(1).collect(), connectivity);
            return Ok(());
        }
        let numbers = to_indices(self.numbers(numbers, "int")?);
        let (mut rest, all) = (&numbers[..], &mut self.grid.cells);
        for _ in 0..cells {
            let points = rest.split_off_first().and_then(|&count| rest.split_off(..count as usize));
            all.connectivity.extend(points.ok_or_else(|| damaged("its cells have more points than it says"))?);
            all.ends.push(all.connectivity.len() as u32);
        }
        Ok(())
    }

    fn field_array(&mut self) -> Result<()> {
        match &self.words()[..] {
            [name, components, items, type_name] => self.array(name, count(components)?, count(items)?, type_name),
            [null] if null == "NULL_ARRAY" => Ok(()),
            _ => Err(damaged("a field's array has no name, size and type")),
        }
    }

    fn array(&mut self, name: &str, components: usize, items: usize, type_name: &str) -> Result<()> {
        let count = check_count(components * items)?;
        if type_name.ends_with("string") {
            return (0..count).try_for_each(|_| self.skip_text());
        } else if type_name == "bit" && self.is_binary {
            return self.bytes(count.div_ceil(8)).map(drop);
        }
        let numbers = self.numbers(count, if type_name == "bit" { "int" } else { type_name })?;
        let name = percent_encoding::percent_decode_str(name).decode_utf8_lossy();
        if self.are_points {
            if components == 3 && self.wanted == Some(&name) {
                self.grid.vectors = Some(to_vectors(&numbers));
            }
            self.grid.arrays.push((name.into_owned(), components));
        }
        Ok(())
    }

    /// In binary, the top two bits of a text's length say how many bytes that length has.
    fn skip_text(&mut self) -> Result<()> {
        let first = *self.rest.first().ok_or_else(|| damaged("it ends within an array"))?;
        if !self.is_binary {
            self.line();
            return Ok(());
        }
        let later = &self.bytes(8 >> (first >> 6))?[1..];
        self.bytes(later.iter().fold(usize::from(first & 63), |length, &byte| length << 8 | usize::from(byte)))
            .map(drop)
    }
}
