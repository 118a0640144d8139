//! Finds the array of an NRRD file and gives it as one stream of bytes, whatever its encoding and
//! however many files hold it.
//!
//! `line skip` counts lines of a file as it is stored. `byte skip` follows it, and counts
//! decompressed bytes; -1 puts the array at the end.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bzip2::bufread::MultiBzDecoder;

use super::axes::Axes;
use super::header::{Field, Header};
use super::text::TextSamples;
use crate::formats::io::gzip::Gunzip;
use crate::formats::io::input::stream_error;
use crate::formats::io::{folder_of, open_file};
use crate::formats::volume::dense::{Array, MAX_BYTES};
use crate::volume::Sample;
use crate::{Error, FramePattern, Result};

/// The most data files.
const MAX_FILES: i64 = 1 << 20;

#[derive(Clone, Copy, PartialEq)]
enum Encoding {
    Raw,
    Gzip,
    Bzip2,
    Ascii,
    Hex,
}

const ENCODINGS: &[(Encoding, &[&str])] = &[
    (Encoding::Raw, &["raw"]),
    (Encoding::Gzip, &["gzip", "gz"]),
    (Encoding::Bzip2, &["bzip2", "bz2"]),
    (Encoding::Ascii, &["ascii", "text", "txt"]),
    (Encoding::Hex, &["hex"]),
];

pub(super) struct Data {
    /// How the array lies in the stream.
    pub array: Array,
    /// Those of the array, and of the repeats that follow it.
    bytes: u64,
    encoding: Encoding,
    /// Each holds an equal share of the bytes.
    files: Vec<PathBuf>,
    /// The length of the header, if it shares its file with the array.
    start: u64,
    line_skip: u64,
    /// `None` for -1.
    byte_skip: Option<u64>,
}

impl Data {
    pub fn new(path: &Path, header: &Header, axes: &Axes, sample: Sample) -> Result<Self> {
        let encoding = header.require("encoding")?.one_of(ENCODINGS)?;
        let has_order = encoding != Encoding::Ascii && sample.bytes() > 1;
        let big_endian = has_order && header.require("endian")?.one_of(&[(false, &["little"]), (true, &["big"])])?;
        let Axes { size, channels, channel_axis, is_series, repeats, .. } = *axes;
        let array = Array { size, sample, big_endian, channels, channel_axis, first_only: is_series };
        let bytes = array.bytes().saturating_mul(repeats.into());
        let (files, start) = match header.get("data file") {
            Some(field) => (detached_files(path, header, field, bytes / sample.bytes() as u64)?, 0),
            None => (vec![path.to_owned()], header.length),
        };
        let line_skip = header.get("line skip").map_or(Ok(0), Field::whole_number)?;
        Ok(Self { array, bytes, encoding, files, start, line_skip, byte_skip: byte_skip(header, encoding)? })
    }

    /// The array's bytes. A failure wraps an [`Error`] that names the file at fault.
    pub fn open(self: &Arc<Self>) -> impl Read + use<> {
        Stream { data: self.clone(), index: 0, file: None, left: self.share() }
    }

    /// The bytes of the array in each file.
    fn share(&self) -> u64 {
        self.bytes / self.files.len() as u64
    }

    fn open_share(&self, path: &Path) -> io::Result<Box<dyn Read>> {
        let (mut file, stored) = self.after_lines(path)?;
        if matches!(self.encoding, Encoding::Gzip | Encoding::Bzip2) {
            let length = || io::copy(&mut self.decoder(self.after_lines(path)?.0).take(MAX_BYTES), &mut io::sink());
            let skip = self.byte_skip.map_or_else(|| length().map(|all| all.saturating_sub(self.share())), Ok)?;
            let mut decoder = self.decoder(file);
            io::copy(&mut decoder.by_ref().take(skip), &mut io::sink())?;
            return Ok(decoder);
        }
        let skip = self.byte_skip.unwrap_or(stored.saturating_sub(self.share())).min(stored);
        let start = file.seek(SeekFrom::Current(skip as i64))?;
        if self.encoding == Encoding::Raw && stored - skip < self.share() {
            return Err(io::Error::other(self.too_short(stored - skip).at_offset(start + stored - skip)));
        }
        Ok(self.decoder(file))
    }

    /// A file after its header and its skipped lines, and the number of bytes that it has left.
    fn after_lines(&self, path: &Path) -> io::Result<(BufReader<File>, u64)> {
        let (file, length) = open_file(path).map_err(io::Error::other)?;
        let mut file = BufReader::with_capacity(1 << 16, file);
        file.seek(SeekFrom::Start(self.start))?;
        for _ in 0..self.line_skip {
            if file.skip_until(b'\n')? == 0 {
                break;
            }
        }
        let left = length.saturating_sub(file.stream_position()?);
        Ok((file, left))
    }

    fn decoder(&self, file: BufReader<File>) -> Box<dyn Read> {
        match self.encoding {
            Encoding::Raw => Box::new(file),
            Encoding::Gzip => Box::new(Gunzip::new(file)),
            Encoding::Bzip2 => Box::new(MultiBzDecoder::new(file)),
            Encoding::Ascii => Box::new(TextSamples::decimal(file, self.array.sample)),
            Encoding::Hex => Box::new(TextSamples::hex(file)),
        }
    }

    fn too_short(&self, bytes: u64) -> Error {
        let [found, wanted] = [bytes, self.share()].map(|bytes| bytes / self.array.sample.bytes() as u64);
        Error::input(
            format!("the voxel data ends after {found} of {wanted} values"),
            "copy the file again if it is cut off, or check `sizes` and `type` in the header",
        )
    }
}

/// The shares of all the files, one after another.
struct Stream {
    data: Arc<Data>,
    index: usize,
    /// File number `index`, once it is open.
    file: Option<Box<dyn Read>>,
    /// The bytes of its share that are still to come.
    left: u64,
}

impl Stream {
    fn read_share(&mut self, path: &Path, buffer: &mut [u8]) -> io::Result<usize> {
        let mut file = self.file.take().map_or_else(|| self.data.open_share(path), Ok)?;
        let count = file.by_ref().take(self.left).read(buffer)?;
        self.left -= count as u64;
        if count == 0 {
            return Err(io::Error::other(self.data.too_short(self.data.share() - self.left)));
        } else if self.left > 0 {
            self.file = Some(file);
            return Ok(count);
        }
        // Reading to the end verifies a checksum. The format allows more data, but a wrong header is likelier.
        let extra = io::copy(&mut file.take(MAX_BYTES), &mut io::sink())?;
        if extra > 2 || (extra > 0 && self.data.encoding != Encoding::Raw) {
            log::warn!("{}: there is more data than `sizes` and `type` account for; check them", path.display());
        }
        self.index += 1;
        self.left = self.data.share();
        Ok(count)
    }
}

impl Read for Stream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let data = self.data.clone();
        let Some(path) = data.files.get(self.index).filter(|_| !buffer.is_empty()) else { return Ok(0) };
        self.read_share(path, buffer).map_err(|error| io::Error::other(stream_error(error).in_file(path)))
    }
}

fn byte_skip(header: &Header, encoding: Encoding) -> Result<Option<u64>> {
    let Some(field) = header.get("byte skip") else { return Ok(Some(0)) };
    match field.value.parse::<i64>() {
        Ok(skip @ 0..) if skip as u64 <= MAX_BYTES => Ok(Some(skip as u64)),
        Ok(-1) if !matches!(encoding, Encoding::Ascii | Encoding::Hex) => Ok(None),
        _ => Err(field.error("give the number of bytes before the data, or -1 if binary data ends the file")),
    }
}

/// The files that `data file` names: one, a `LIST`, or a numbered series. They share `values` evenly.
fn detached_files(path: &Path, header: &Header, field: &Field, values: u64) -> Result<Vec<PathBuf>> {
    let names = if field.is_list() { header.listed_files.clone() } else { series(field)? };
    if !values.is_multiple_of(names.len() as u64) {
        return Err(field.error(format!("name files that share the {values} values evenly, not {} files", names.len())));
    }
    let locate = |name: &String| {
        // Windows opens a path with two leading slashes over the network.
        let portable = name.replace('\\', "/");
        if portable.starts_with("//") || portable.starts_with("/??/") || portable.contains("://") {
            return Err(field.error("copy the data beside the header and name it there: no network address is read"));
        }
        Ok(folder_of(path).join(portable))
    };
    names.iter().map(locate).collect()
}

/// The names that `slice%03d.raw FIRST LAST STEP` stands for. Any other value is one name.
fn series(field: &Field) -> Result<Vec<String>> {
    let words: Vec<&str> = field.value.split_whitespace().collect();
    let numbers: Option<Vec<i32>> = words.iter().skip(1).map(|word| word.parse().ok()).collect();
    let pattern = words.first().filter(|word| word.contains('%')).and_then(|word| FramePattern::parse(Path::new(word)));
    let (Some(pattern), Some(&[first, last, step] | &[first, last, step, _])) = (pattern, numbers.as_deref()) else {
        return Ok(vec![field.value.clone()]);
    };
    let steps = (i64::from(last) - i64::from(first)).checked_div(step.into()).filter(|n| (0..MAX_FILES).contains(n));
    let steps = steps
        .ok_or_else(|| field.error(format!("step from the first number to the last in at most {MAX_FILES} files")))?;
    let name = |n: i64| pattern.path(f64::from(first) + n as f64 * f64::from(step)).display().to_string();
    Ok((0..=steps).map(name).collect())
}
