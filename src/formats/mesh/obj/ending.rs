//! Reads a file, and tells one that was cut off from one that only lacks its final line break.
//!
//! A cut can leave a valid statement: `0.25` of `0.257`, or `f 7 8 1` of `f 7 8 12`. The evidence is
//! then that a program writes all its lines alike, and all the frames of a sequence alike.

use std::hash::BuildHasher;
use std::path::{Path, PathBuf};

use rustc_hash::{FxBuildHasher, FxHashSet};

use super::geometry::{Detail, Geometry};
use super::scan::{Statement, Statements};
use crate::formats::io::text::read_text;
use crate::{Error, Result};

/// Fewer numbers than this may have the same length by chance.
const ENOUGH_NUMBERS: usize = 6;

/// How another file of the same mesh ends.
pub(in crate::formats) struct Sibling {
    path: PathBuf,
    terminated: bool,
    triangles: usize,
    faces: FxHashSet<u64>,
}

impl Sibling {
    pub fn read(path: &Path) -> Result<Self> {
        let text = read_text(path)?.into_bytes();
        let (geometry, last) = Geometry::parse(&text, Detail::Faces).map_err(|error| error.in_file(path))?;
        let faces = geometry.faces().map(face_key).collect();
        Ok(Self { path: path.to_owned(), terminated: last.is_none(), triangles: geometry.triangle_count(), faces })
    }

    /// Faces may be reordered or split another way. But that keeps the number of triangles, and changes at least two.
    fn doubt_faces(&self, geometry: &Geometry, ends_in_face: bool) -> Option<String> {
        let triangles = geometry.triangle_count();
        let name = self.path.display();
        if (1..self.triangles).contains(&triangles) {
            return Some(format!("its faces make {triangles} triangles, and those of {name} make {}", self.triangles));
        }
        let mut known = geometry.faces().rev().map(|corners| self.faces.contains(&face_key(corners)));
        let only_last_differs = known.next() == Some(false) && known.all(|known| known);
        (ends_in_face && triangles == self.triangles && only_last_differs)
            .then(|| format!("only its last face differs from those of {name}"))
    }
}

impl Geometry {
    /// Reads a file. `sibling` is asked for another file of the same mesh only if this one has no final line break.
    pub fn read<'a>(
        path: &Path,
        detail: Detail,
        sibling: impl FnOnce() -> Result<Option<&'a Sibling>>,
    ) -> Result<Self> {
        let text = read_text(path)?.into_bytes();
        let detail = if matches!(text.last(), Some(b'\n' | b'\r')) { detail } else { Detail::Faces };
        let (geometry, unterminated) = Self::parse(&text, detail).map_err(|error| error.in_file(path))?;
        if let Some(last) = unterminated {
            check_ending(&text, &last, &geometry, sibling()?).map_err(|error| error.in_file(path))?;
        }
        Ok(geometry)
    }
}

/// Fails if there is a sign that `text`, which ends within the statement `last`, once went on.
pub(super) fn check_ending(
    text: &[u8],
    last: &Statement,
    geometry: &Geometry,
    sibling: Option<&Sibling>,
) -> Result<()> {
    let doubt = match last.keyword() {
        _ if last.arguments().last().is_some_and(|word| word.ends_with(b"\\")) => Some("it ends in a backslash".into()),
        b"v" | b"vt" | b"vn" => doubt_numbers(text, last, sibling),
        b"f" => doubt_face(last, geometry),
        word if [b"usemtl", b"mtllib"].iter().any(|whole| whole.len() > word.len() && whole.starts_with(word)) => {
            Some("it ends within a keyword".into())
        }
        _ => None,
    };
    match doubt.or_else(|| sibling?.doubt_faces(geometry, last.keyword() == b"f")) {
        None => Ok(()),
        Some(sign) => Err(Error::input(
            format!("the file is cut off: {sign}"),
            "export or copy it again, or add a final line break if it is whole",
        )
        .at_line(last.line)),
    }
}

/// Compares a line of numbers with the earlier ones of its keyword.
fn doubt_numbers(text: &[u8], last: &Statement, sibling: Option<&Sibling>) -> Option<String> {
    let earlier = || Statements::new(text).filter(|other| other.line < last.line && other.keyword() == last.keyword());
    let least = earlier().map(|other| other.arguments().count()).min();
    let complete = last.arguments().count() >= least.unwrap_or(if last.keyword() == b"vt" { 1 } else { 3 });
    let Some(word) = last.arguments().last().filter(|word| complete && last.number(word).is_ok()) else {
        return Some("its last line is short of a number".into());
    };
    let before_word = last.arguments().take(last.arguments().count() - 1).map(tail_length);
    let tails = earlier().flat_map(|other| other.arguments().map(tail_length).collect::<Vec<_>>());
    match common_length(tails.chain(before_word)) {
        Some(length) => (tail_length(word) < length).then(|| "its last number has fewer digits than the others".into()),
        None => sibling.filter(|sibling| sibling.terminated).map(|sibling| {
            format!("it stops at a number that may go on, while {} has a whole last line", sibling.path.display())
        }),
    }
}

/// The length of a number from its decimal point on, which a fixed format keeps constant.
fn tail_length(number: &[u8]) -> usize {
    number.iter().position(|byte| matches!(byte, b'.' | b',')).map_or(0, |point| number.len() - point)
}

/// The tail length of a fixed format. One decimal shows none: free formats also print `2.0` and `0.5`.
fn common_length(mut lengths: impl Iterator<Item = usize>) -> Option<usize> {
    let first = lengths.next().filter(|&length| length > 2)?;
    let count = lengths.try_fold(1, |count, length| (length == first).then_some(count + 1))?;
    (count >= ENOUGH_NUMBERS).then_some(first)
}

/// Compares the last corner of the last face with its other corners.
fn doubt_face(last: &Statement, geometry: &Geometry) -> Option<String> {
    let form = |word: &[u8]| (word.iter().filter(|&&byte| byte == b'/').count(), word.last().map(u8::is_ascii_digit));
    let (corner, others) = geometry.faces().next_back()?.split_last()?;
    if last.arguments().next().map(form) != last.arguments().last().map(form) {
        Some("its last corner lacks an index that the first has".into())
    } else {
        (others.len() == 2 && others.contains(corner)).then(|| "its last triangle repeats a corner".into())
    }
}

/// The same for every order of the same corners.
fn face_key(corners: &[u32]) -> u64 {
    let mut sorted = corners.to_vec();
    sorted.sort_unstable();
    FxBuildHasher.hash_one(sorted)
}
