//! The vertices and faces of one OBJ file. Every other statement is passed over.

use std::ops::Range;

use glam::DVec3;

use super::scan::{Statement, Statements};
use crate::formats::io::quoted;
use crate::formats::mesh::polygon::{MAX_CORNERS, triangulate};
use crate::{Error, Mesh, Result};

/// The largest coordinate. Exporters write the largest `f32` for a position that was never set.
const MAX_COORDINATE: f64 = 1e30;

/// How much of a file to read.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::formats) enum Detail {
    /// Faces are skipped, unless they are needed to tell whether the file is whole.
    Positions,
    Faces,
}

#[derive(Clone)]
struct Face {
    line: usize,
    corners: Range<usize>,
}

#[derive(Clone, Default)]
pub(in crate::formats) struct Geometry {
    pub positions: Vec<DVec3>,
    /// Counted from 0. A face may come before its vertices, so only [`Geometry::check_indices`] bounds them.
    corners: Vec<u32>,
    faces: Vec<Face>,
}

impl Geometry {
    /// From a file of another format. Each face ends at one of `face_ends` in `corners`, which are all vertices.
    pub fn new(positions: Vec<DVec3>, corners: Vec<u32>, face_ends: impl IntoIterator<Item = usize>) -> Self {
        let face = |start: &mut usize, end| Some(Face { line: 0, corners: std::mem::replace(start, end)..end });
        Self { positions, corners, faces: face_ends.into_iter().scan(0, face).collect() }
    }

    /// Also returns the last statement, if the text ends within it.
    pub(super) fn parse(text: &[u8], detail: Detail) -> Result<(Self, Option<Statement<'_>>)> {
        let mut geometry = Self::default();
        for statement in Statements::new(text) {
            geometry.add(&statement, detail).map_err(|error| error.at_line(statement.line))?;
            if statement.unterminated {
                return Ok((geometry, Some(statement)));
            }
        }
        Ok((geometry, None))
    }

    fn add(&mut self, statement: &Statement, detail: Detail) -> Result<()> {
        match statement.keyword() {
            b"v" | b"V" => self.positions.push(position(statement)?),
            b"f" | b"F" | b"fo" if detail == Detail::Faces => self.add_face(statement)?,
            keyword => check_keyword(keyword)?,
        }
        Ok(())
    }

    fn add_face(&mut self, statement: &Statement) -> Result<()> {
        let start = self.corners.len();
        for word in statement.arguments() {
            self.corners.push(corner(word, self.positions.len())?);
        }
        self.faces.push(Face { line: statement.line, corners: start..self.corners.len() });
        match self.corners.len() - start {
            3..=MAX_CORNERS => Ok(()),
            count @ ..3 => Err(Error::input(
                format!("the face has only {count} of at least 3 corners"),
                "remove it, or export the file again if it is cut off",
            )),
            count => Err(Error::input(
                format!("the face has {count} corners, and the limit is {MAX_CORNERS}"),
                "triangulate the mesh when you export it",
            )),
        }
    }

    /// The corners of each face.
    pub fn faces(&self) -> impl DoubleEndedIterator<Item = &[u32]> {
        self.faces.iter().map(|face| &self.corners[face.corners.clone()])
    }

    pub fn triangle_count(&self) -> usize {
        self.corners.len() - 2 * self.faces.len()
    }

    pub fn check_indices(&self) -> Result<()> {
        let count = self.positions.len();
        let Some(at) = self.corners.iter().position(|&corner| corner as usize >= count) else { return Ok(()) };
        let face = &self.faces[self.faces.partition_point(|face| face.corners.end <= at)];
        let cause = format!("the face uses vertex {}, but the file has {count} vertices", self.corners[at] + 1);
        Err(Error::input(cause, "mend the index, or export the file again").at_line(face.line))
    }

    pub fn into_mesh(self) -> Result<Mesh> {
        self.check_indices()?;
        let mut triangles = Vec::with_capacity(self.triangle_count());
        self.faces().for_each(|corners| triangulate(corners, &self.positions, &mut triangles));
        Mesh::new(self.positions, triangles)
    }
}

/// A position of any mesh format, under the limit that a `v` line has.
pub(in crate::formats) fn checked_position(position: DVec3) -> Result<DVec3> {
    position.abs().cmple(DVec3::splat(MAX_COORDINATE)).all().then_some(position).ok_or_else(|| {
        let cause = format!("the position {:?} is not within ±{MAX_COORDINATE:e}", position.to_array());
        Error::input(cause, "give the vertex a finite position, and export the file again")
    })
}

/// The first three numbers of a `v` line. A weight or a colour may follow them.
fn position(statement: &Statement) -> Result<DVec3> {
    let mut position = DVec3::ZERO;
    let mut count = 0;
    for word in statement.arguments() {
        let number = statement.number(word)?;
        match count {
            3.. => {}
            _ if number.abs() <= MAX_COORDINATE => position[count] = number,
            _ => {
                let cause = format!("the coordinate {} is not a number within ±{MAX_COORDINATE:e}", quoted(word));
                return Err(Error::input(cause, "give the vertex a finite position, and export the file again"));
            }
        }
        count += 1;
    }
    (count >= 3).then_some(position).ok_or_else(|| {
        let cause = format!("the vertex has only {count} of 3 coordinates");
        Error::input(cause, "mend the line, or export the file again if it is cut off")
    })
}

/// The vertex, counted from 0, of a word such as `7`, `7/2/3` or `-1//4`, after `seen` vertices.
fn corner(word: &[u8], seen: usize) -> Result<u32> {
    let (vertex, others) = word.split_at(word.iter().position(|&byte| byte == b'/').unwrap_or(word.len()));
    let well_formed = others.iter().all(|byte| matches!(byte, b'0'..=b'9' | b'/' | b'-' | b'+'));
    let cause = match str::from_utf8(vertex).ok().and_then(|digits| digits.parse::<i32>().ok()) {
        Some(index @ 1..) if well_formed => return Ok(index as u32 - 1),
        Some(index @ ..0) if well_formed => match (seen as u32).checked_add_signed(index) {
            Some(vertex) => return Ok(vertex),
            None => format!("the face uses vertex {index}, but only {seen} vertices come before it"),
        },
        Some(0) => "the face uses vertex 0, but OBJ counts from 1".to_owned(),
        _ => format!("{} is not a vertex index", quoted(word)),
    };
    Err(Error::input(cause, "mend the index, or export the file again if it is cut off"))
}

/// Any word may be some program's extension. Anything else may be a mangled vertex, whose loss would shift the rest.
fn check_keyword(keyword: &[u8]) -> Result<()> {
    let is_word = !keyword.is_empty() && keyword.iter().all(|&byte| byte.is_ascii_alphabetic() || byte == b'_');
    if is_word || keyword == b"curv2" {
        Ok(())
    } else if keyword.contains(&0) {
        Err(Error::input(
            "the line holds zero bytes, as a binary or half-written file does",
            "export it again as OBJ text",
        ))
    } else {
        let cause = format!("{} is not an OBJ keyword", quoted(keyword));
        Err(Error::input(cause, "start each line with a keyword and a plain space, or with # for a comment"))
    }
}
