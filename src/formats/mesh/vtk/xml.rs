//! VTK's XML formats: a grid in a `.vtu`, its pieces in a `.pvtu`, and its moments in a `.pvd`.

use std::path::{Path, PathBuf};

use roxmltree::{Document, Node};

use super::binary::{Compressor, Encoding, Stream};
use super::grid::{Cells, Grid, from_word, to_indices, to_vectors};
use crate::formats::io::input::damaged;
use crate::formats::io::linked::find_linked;
use crate::formats::io::quoted;
use crate::formats::io::text::{decode, read_text};
use crate::volume::Sample;
use crate::{Error, Result};

const TYPES: [(&str, Sample); 10] = [
    ("Int8", Sample::I8),
    ("UInt8", Sample::U8),
    ("Int16", Sample::I16),
    ("UInt16", Sample::U16),
    ("Int32", Sample::I32),
    ("UInt32", Sample::U32),
    ("Int64", Sample::I64),
    ("UInt64", Sample::U64),
    ("Float32", Sample::F32),
    ("Float64", Sample::F64),
];

fn parse(text: &str) -> Result<Document<'_>> {
    Document::parse(text).map_err(|error| damaged(&error).at_line(error.pos().row as usize))
}

fn children<'a, 'b>(node: Node<'a, 'b>, name: &'static str) -> impl Iterator<Item = Node<'a, 'b>> {
    node.children().filter(move |child| child.has_tag_name(name))
}

fn sample(name: &str) -> Result<Sample> {
    let known = TYPES.iter().find(|(known, _)| *known == name);
    known.map(|&(_, sample)| sample).ok_or_else(|| damaged(format_args!("{} is no type of number", quoted(name))))
}

/// `wanted` names the array whose vectors are kept.
pub(super) fn read(bytes: &[u8], wanted: Option<&str>) -> Result<Grid> {
    // Appended bytes are no XML. They begin after an underscore.
    let tag = memchr::memmem::find(bytes, b"<AppendedData");
    let (head, appended) = match tag.and_then(|tag| Some(tag + memchr::memchr(b'_', &bytes[tag..])?)) {
        Some(mark) => (decode(&bytes[..mark]) + "</AppendedData></VTKFile>", &bytes[mark + 1..]),
        None => (decode(bytes), &[][..]),
    };
    let document = parse(&head)?;
    let root = document.root_element();
    let grid = children(root, "UnstructuredGrid").next();
    let grid = grid.ok_or_else(|| super::no_grid(root.attribute("type").unwrap_or_default()))?;
    let is_raw = children(root, "AppendedData").any(|data| data.attribute("encoding") == Some("raw"));
    let file = File { encoding: encoding(root)?, appended, is_raw };
    children(grid, "Piece").try_fold(Grid::default(), |all, piece| all.with(file.piece(piece, wanted)?))
}

fn encoding(root: Node) -> Result<Encoding> {
    let compressor = match root.attribute("compressor").unwrap_or_default() {
        "" => None,
        "vtkZLibDataCompressor" => Some(Compressor::Zlib),
        "vtkLZ4DataCompressor" => Some(Compressor::Lz4),
        "vtkLZMADataCompressor" => Some(Compressor::Lzma),
        other => {
            return Err(Error::input(format!("it is packed by {}", quoted(other)), "write it with zlib, LZ4 or LZMA"));
        }
    };
    let header = sample(root.attribute("header_type").unwrap_or("UInt32"))?;
    Ok(Encoding { header, is_big_endian: root.attribute("byte_order") == Some("BigEndian"), compressor })
}

struct File<'a> {
    encoding: Encoding,
    appended: &'a [u8],
    /// The appended bytes are not in Base64.
    is_raw: bool,
}

impl File<'_> {
    fn piece(&self, piece: Node, wanted: Option<&str>) -> Result<Grid> {
        let arrays = |part: &'static str| children(piece, part).flat_map(|part| children(part, "DataArray"));
        let named =
            |part, name: Option<&str>| arrays(part).find(|array| name.is_some() && array.attribute("Name") == name);
        let numbers = |array: Option<Node>| array.map_or(Ok(Vec::new()), |array| self.numbers(array));
        let indices = |name| numbers(named("Cells", Some(name))).map(to_indices);
        let width =
            |array: &Node| array.attribute("NumberOfComponents").and_then(|text| text.parse().ok()).unwrap_or(1);
        let listing = |array: Node| (array.attribute("Name").unwrap_or_default().to_owned(), width(&array));
        let vectors = named("PointData", wanted).filter(|array| width(array) == 3);
        let grid = Grid {
            points: to_vectors(&numbers(arrays("Points").find(|array| width(array) == 3))?),
            cells: Cells {
                connectivity: indices("connectivity")?,
                ends: indices("offsets")?,
                types: indices("types")?,
            },
            arrays: arrays("PointData").map(listing).collect(),
            vectors: vectors.map(|array| self.numbers(array)).transpose()?.as_deref().map(to_vectors),
            space: None,
        };
        grid.checked()
    }

    fn numbers(&self, array: Node) -> Result<Vec<f64>> {
        let sample = sample(array.attribute("type").unwrap_or_default())?;
        let words =
            array.children().filter(Node::is_text).flat_map(|text| text.text()).flat_map(str::split_ascii_whitespace);
        match array.attribute("format").unwrap_or("ascii") {
            "binary" => self.encoding.numbers(sample, Stream::new(String::from_iter(words).as_bytes(), true)),
            "appended" => {
                let offset = array.attribute("offset").and_then(|offset| offset.trim().parse().ok());
                let bytes = offset.and_then(|offset: usize| self.appended.get(offset..));
                let bytes = bytes.ok_or_else(|| damaged("an array lies beyond its end"))?;
                self.encoding.numbers(sample, Stream::new(bytes, !self.is_raw))
            }
            _ => words.map(|word| from_word(word.as_bytes())).collect(),
        }
    }
}

/// The files that a list names, each with its time.
fn listed(path: &Path, tag: &str, key: &str) -> Result<Vec<(f64, PathBuf)>> {
    let entry = |entry: Node| {
        let name = entry.attribute(key).unwrap_or_default();
        let missing = || Error::input(format!("it names {}, which is not there", quoted(name)), "copy that file too");
        let time = entry.attribute("timestep").map_or(Ok(0.0), |time| from_word(time.trim().as_bytes()))?;
        Ok((time, find_linked(path, name.as_bytes())?.ok_or_else(missing)?))
    };
    let in_text = |text: String| parse(&text)?.descendants().filter(|node| node.has_tag_name(tag)).map(entry).collect();
    match read_text(path).and_then::<Vec<_>, _>(in_text) {
        Ok(files) if files.is_empty() => Err(Error::input("it names no file", "write it again").in_file(path)),
        files => files.map_err(|error| error.in_file(path)),
    }
}

pub(super) fn pieces(pvtu: &Path) -> Result<Vec<PathBuf>> {
    Ok(listed(pvtu, "Piece", "Source")?.into_iter().map(|(_, path)| path).collect())
}

/// The files of each moment, in the order of time.
pub(super) fn moments(pvd: &Path) -> Result<Vec<Vec<PathBuf>>> {
    let mut files = listed(pvd, "DataSet", "file")?;
    files.sort_by(|a, b| a.0.total_cmp(&b.0));
    Ok(files.chunk_by(|a, b| a.0 == b.0).map(|parts| parts.iter().map(|(_, path)| path.clone()).collect()).collect())
}
