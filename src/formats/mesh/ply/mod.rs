//! PLY meshes, as text or binary of either byte order.
//!
//! A face takes the first that it has of a texture, vertex colours and a colour of its own.

mod body;
mod content;
mod header;

use std::path::Path;

use super::image::Textures;
use super::obj::Geometry;
use super::polygon::{at_corners, triangle_places};
use crate::formats::io::text::{decode, read_bytes};
use crate::mesh::{FacePaint, Map, Material, Paint, PaintedMesh};
use crate::{Mesh, Result};
use content::Content;
use header::Header;

pub(super) fn read(path: &Path) -> Result<Mesh> {
    let (_, content) = parse(path)?;
    let triangles = triangles(&content).map(|(_, places)| places.map(|place| content.corners[place])).collect();
    Mesh::new(content.positions, triangles)
}

/// As a frame of a sequence.
pub(super) fn read_geometry(path: &Path) -> Result<Geometry> {
    let (_, content) = parse(path)?;
    Ok(Geometry::new(content.positions, content.corners, content.face_ends))
}

pub(super) fn read_painted(path: &Path) -> Result<PaintedMesh> {
    let (header, mut content) = parse(path)?;
    // MeshLab writes both kinds of colour, and leaves the unused kind all alike.
    if content.face_colors.windows(2).any(|pair| pair[0] != pair[1])
        && content.vertex_colors.windows(2).all(|pair| pair[0] == pair[1])
    {
        content.vertex_colors.clear();
    }
    let mut paint = Paint::default();
    let materials = read_materials(path, &header, &mut paint)?;
    let painted = |(face, places): (usize, [usize; 3])| {
        let face_paint =
            mapped(&content, face, places, &materials, &paint).unwrap_or_else(|| colored(&content, face, places));
        (places.map(|place| content.corners[place]), face_paint)
    };
    let (triangles, face_paints): (Vec<_>, Vec<_>) = triangles(&content).map(painted).unzip();
    if materials.iter().any(Option::is_some) && !face_paints.iter().any(|face_paint| paint.is_textured(face_paint)) {
        log::warn!("{}: the mesh has a texture but no UVs; export the UVs", path.display());
    }
    let normals = triangles.iter().map(|&corners| at_corners(&content.vertex_normals, corners)).collect();
    let paint = Paint { face_paints, normals, ..paint };
    Ok(PaintedMesh { z_up: false, mesh: Mesh::new(content.positions, triangles)?, paint })
}

fn parse(path: &Path) -> Result<(Header, Content)> {
    let file = match read_bytes(path)? {
        // A byte order mark of UTF-16, which only a file that is all text can have.
        file if matches!(file[..], [0xfe | 0xff, ..]) => decode(&file).into_owned().into_bytes(),
        file => file,
    };
    let header = Header::parse(&file)?;
    Content::read(&header, &file).map(|content| (header, content))
}

/// Each triangle's face, and its places in [`Content::corners`].
fn triangles(content: &Content) -> impl Iterator<Item = (usize, [usize; 3])> {
    let starts = [0].into_iter().chain(content.face_ends.iter().copied());
    starts.zip(&content.face_ends).enumerate().flat_map(|(face, (start, &end))| {
        let triangles = triangle_places(&content.corners[start..end], &content.positions);
        triangles.into_iter().map(move |places| (face, places.map(|place| start + place)))
    })
}

/// A material for each texture that the header names, if it can be read.
fn read_materials(path: &Path, header: &Header, paint: &mut Paint) -> Result<Vec<Option<u32>>> {
    let mut textures = Textures::default();
    let material = |name: &Vec<u8>| {
        Ok(textures.linked(path, name, false)?.map(|texture| {
            let mut material = Material::WHITE;
            material.color.map = Some(Map::of(texture));
            paint.add_material(material)
        }))
    };
    header.textures.iter().map(material).collect()
}

fn mapped(
    content: &Content,
    face: usize,
    places: [usize; 3],
    materials: &[Option<u32>],
    paint: &Paint,
) -> Option<FacePaint> {
    let texture = usize::try_from(content.face_textures.get(face).copied().unwrap_or(0)).ok()?;
    let uv = |place: usize| content.corner_uvs.get(place).or(content.vertex_uvs.get(content.corners[place] as usize));
    let [a, b, c] = places.map(uv);
    let face_paint = paint.face_paint((*materials.get(texture)?)?, [Some([*a?, *b?, *c?]), None, None]);
    paint.is_textured(&face_paint).then_some(face_paint)
}

fn colored(content: &Content, face: usize, places: [usize; 3]) -> FacePaint {
    if content.vertex_colors.is_empty() {
        content.face_colors.get(face).map_or(FacePaint::PLAIN, |&color| FacePaint::from_srgb([color; 3]))
    } else {
        FacePaint::from_srgb(places.map(|place| content.vertex_colors[content.corners[place] as usize]))
    }
}
