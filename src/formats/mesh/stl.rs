//! STL, as text or binary. The length tells them apart, since a binary header may also begin with `solid`.
//!
//! Corners at one position become one vertex. Stored normals are ignored.

use std::path::Path;

use glam::{DVec3, Vec3};
use rustc_hash::FxHashMap;

use super::obj::scan::{Statement, Statements};
use super::obj::{Geometry, checked_position};
use super::polygon::{MAX_CORNERS, triangulate};
use crate::formats::io::quoted;
use crate::formats::io::text::{decode, read_bytes};
use crate::mesh::{FacePaint, Paint, PaintedMesh};
use crate::{Error, Mesh, Result};

/// Bytes of free text, which the number of triangles follows.
const TITLE: usize = 80;
const HEADER: usize = TITLE + 4;
/// Bytes of a triangle: a normal, three corners and an attribute.
const RECORD: usize = 50;
const REMEDY: &str = "export or copy the file again";

pub(super) fn read(path: &Path) -> Result<Mesh> {
    read_painted(path).map(|painted| painted.mesh)
}

/// As a frame of a sequence, in which each corner is a vertex, as those that meet here may part in another.
pub(super) fn read_geometry(path: &Path) -> Result<Geometry> {
    let mesh = read(path)?;
    let corners = mesh.triangles().as_flattened();
    let positions = corners.iter().map(|&corner| mesh.positions()[corner as usize]).collect();
    Ok(Geometry::new(positions, (0..corners.len() as u32).collect(), (3..=corners.len()).step_by(3)))
}

pub(super) fn read_painted(path: &Path) -> Result<PaintedMesh> {
    let bytes = read_bytes(path)?;
    let mut soup = Soup::default();
    let count = bytes.get(TITLE..).and_then(<[u8]>::first_chunk).map(|&count| u64::from(u32::from_le_bytes(count)));
    match count {
        // Some writers pad the file, by less than a triangle.
        Some(count) if ((bytes.len() - HEADER) / RECORD) as u64 == count => soup.add_binary(&bytes)?,
        _ if !decode(&bytes[..bytes.len().min(HEADER + RECORD)]).contains('\0') => {
            soup.add_text(decode(&bytes).as_bytes())?;
        }
        _ => {
            let wanted = count.map_or("a header".to_owned(), |count| format!("the {count} triangles that it declares"));
            let cause = format!("the file's {} bytes are the wrong length for {wanted}", bytes.len());
            return Err(Error::input(cause, REMEDY).at_offset(TITLE.min(bytes.len()) as u64));
        }
    }
    soup.face_paints.resize(soup.triangles.len(), FacePaint::PLAIN);
    Ok(PaintedMesh {
        z_up: false,
        mesh: Mesh::new(soup.positions, soup.triangles)?,
        paint: Paint { face_paints: soup.face_paints, ..Paint::default() },
    })
}

#[derive(Default)]
struct Soup {
    positions: Vec<DVec3>,
    vertex_at: FxHashMap<[u64; 3], u32>,
    triangles: Vec<[u32; 3]>,
    face_paints: Vec<FacePaint>,
}

impl Soup {
    fn vertex(&mut self, position: DVec3) -> Result<u32> {
        // Adding 0 turns −0 into 0.
        let position = checked_position(position)? + 0.0;
        Ok(*self.vertex_at.entry(position.to_array().map(f64::to_bits)).or_insert_with(|| {
            self.positions.push(position);
            self.positions.len() as u32 - 1
        }))
    }

    fn add_binary(&mut self, bytes: &[u8]) -> Result<()> {
        let part_color =
            bytes[..TITLE].windows(9).find_map(|text| text.strip_prefix(b"COLOR=")?.first_chunk().copied());
        for (index, record) in bytes[HEADER..].as_chunks::<RECORD>().0.iter().enumerate() {
            let number = |at: usize| f64::from(f32::from_le_bytes(record.as_chunks().0[at]));
            let [a, b, c] = [3, 6, 9].map(|at| {
                let vertex = self.vertex(DVec3::new(number(at), number(at + 1), number(at + 2)));
                vertex.map_err(|error| error.at_offset((HEADER + index * RECORD + 4 * at) as u64))
            });
            self.triangles.push([a?, b?, c?]);
            self.face_paints.push(face_paint(u16::from_le_bytes([record[48], record[49]]), part_color));
        }
        Ok(())
    }

    /// The text may hold several solids.
    fn add_text(&mut self, text: &[u8]) -> Result<()> {
        let mut corners = Vec::new();
        let mut ended = false;
        let mut line = 1;
        for statement in Statements::new(text) {
            line = statement.line;
            ended = self.add_statement(&statement, &mut corners).map_err(|error| error.at_line(line))?;
        }
        (ended && corners.is_empty())
            .then_some(())
            .ok_or_else(|| Error::input("the file is cut off: it does not end in endsolid", REMEDY).at_line(line))
    }

    /// Tells whether the statement ends a solid. `corners` are those of the open loop.
    fn add_statement(&mut self, statement: &Statement, corners: &mut Vec<u32>) -> Result<bool> {
        match &statement.keyword().to_ascii_lowercase()[..] {
            b"vertex" => corners.push(self.vertex(text_position(statement)?)?),
            b"endloop" if (3..=MAX_CORNERS).contains(&corners.len()) => {
                triangulate(corners, &self.positions, &mut self.triangles);
                corners.clear();
            }
            b"endloop" => return Err(Error::input(format!("the facet has {} corners", corners.len()), REMEDY)),
            _ if !corners.is_empty() => return Err(Error::input("a vertex or endloop must come here", REMEDY)),
            b"solid" | b"facet" | b"outer" | b"endfacet" | b"color" => {}
            b"endsolid" => return Ok(true),
            b"end" if statement.arguments().next().is_some_and(|word| word.eq_ignore_ascii_case(b"solid")) => {
                return Ok(true);
            }
            _ => return Err(Error::input(format!("{} is not an STL keyword", quoted(statement.keyword())), REMEDY)),
        }
        Ok(false)
    }
}

fn text_position(statement: &Statement) -> Result<DVec3> {
    match statement.arguments().map(|word| statement.number(word)).collect::<Result<Vec<_>>>()?[..] {
        [x, y, z] => Ok(DVec3::new(x, y, z)),
        ref other => Err(Error::input(format!("the vertex has {} coordinates instead of 3", other.len()), REMEDY)),
    }
}

/// Five bits a channel. Magics puts a colour for the whole part in the header, red in the low bits, and clears the
/// top bit for a facet's own colour. VisCAM puts blue in the low bits, and sets the top bit.
fn face_paint(attribute: u16, part_color: Option<[u8; 3]>) -> FacePaint {
    let bits = |shifts: [u16; 3]| Vec3::from_array(shifts.map(|shift| f32::from(attribute >> shift & 31))) / 31.0;
    let color = match (part_color, attribute >> 15) {
        (Some(_), 0) => bits([0, 5, 10]),
        (Some(part), _) => Vec3::from_array(part.map(f32::from)) / 255.0,
        (None, 0) => return FacePaint::PLAIN,
        (None, _) => bits([10, 5, 0]),
    };
    FacePaint::from_srgb([color; 3])
}
