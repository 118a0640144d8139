//! A mesh with the texture coordinates of its corners.

use std::path::Path;

use glam::DVec2;

use super::scan::{Statement, Statements};
use super::{Detail, Geometry};
use crate::formats::io::quoted;
use crate::formats::io::text::read_text;
use crate::formats::mesh::polygon::triangle_places;
use crate::mesh::UvMesh;
use crate::{Error, Mesh, Result};

/// `geometry` is that of the file at `path`, with its faces.
pub(in crate::formats) fn with_uvs(path: &Path, geometry: Geometry) -> Result<UvMesh> {
    let read = || {
        geometry.check_indices()?;
        let text = read_text(path)?.into_bytes();
        let all = Statements::new(&text).filter(|statement| statement.is("vt"));
        let all = all
            .map(|statement| uv(&statement).map_err(|error| error.at_line(statement.line)))
            .collect::<Result<Vec<_>>>()?;
        let mut faces = geometry.faces();
        let mut seen = 0;
        let mut triangles = Vec::new();
        let mut uvs = Vec::new();
        for statement in Statements::new(&text) {
            seen += i64::from(statement.is("vt"));
            if matches!(statement.keyword(), b"f" | b"F" | b"fo") {
                let face_uvs = statement
                    .arguments()
                    .map(|word| corner(word, &all, seen).map_err(|error| error.at_line(statement.line)));
                let face_uvs = face_uvs.collect::<Result<Vec<_>>>()?;
                let corners = faces.next().filter(|corners| corners.len() == face_uvs.len());
                let corners = corners.ok_or_else(|| Error::input("it changed while it was read", "try again"))?;
                for places in triangle_places(corners, &geometry.positions) {
                    triangles.push(places.map(|place| corners[place]));
                    uvs.push(places.map(|place| face_uvs[place]));
                }
            }
        }
        Ok(UvMesh { mesh: Mesh::new(geometry.positions.clone(), triangles)?, uvs })
    };
    read().map_err(|error: Error| error.in_file(path))
}

pub(in crate::formats) fn read_with_faces(path: &Path) -> Result<Geometry> {
    Geometry::read(path, Detail::Faces, || Ok(None))
}

fn uv(statement: &Statement) -> Result<DVec2> {
    let numbers = statement.arguments().take(2).map(|word| statement.number(word)).collect::<Result<Vec<_>>>()?;
    let uv =
        numbers.first().map(|&u| DVec2::new(u, numbers.get(1).copied().unwrap_or(0.0))).filter(|uv| uv.is_finite());
    uv.ok_or_else(|| Error::input("the texture coordinate is not finite", "mend the line, or export the file again"))
}

/// The coordinates of a word such as `7/2/3`, after `seen` of them.
fn corner(word: &[u8], all: &[DVec2], seen: i64) -> Result<DVec2> {
    let digits = word.split(|&byte| byte == b'/').nth(1).and_then(|digits| str::from_utf8(digits).ok());
    let index = digits.and_then(|digits| digits.parse::<i32>().ok()).map(i64::from);
    let uv = index.and_then(|index| all.get(usize::try_from(if index < 0 { seen + index } else { index - 1 }).ok()?));
    uv.copied().ok_or_else(|| {
        Error::input(format!("the corner {} has no UV", quoted(word)), "unwrap the mesh, and export it with its UVs")
    })
}
