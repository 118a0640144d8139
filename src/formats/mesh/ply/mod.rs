//! PLY meshes, as text or binary of either byte order.
//!
//! A face takes the first that it has of a texture, vertex colours and a colour of its own.

mod body;
mod content;
mod header;

use std::path::Path;

use super::image::Textures;
use super::polygon::{at_corners, triangle_places};
use crate::formats::io::text::read_bytes;
use crate::mesh::{FacePaint, Map, Paint, PaintedMesh, Sampler};
use crate::{Mesh, Result};
use content::Content;
use header::Header;

pub(super) fn read(path: &Path) -> Result<Mesh> {
    let (_, content) = parse(path)?;
    let triangles = triangles(&content).map(|(_, places)| places.map(|place| content.corners[place])).collect();
    Mesh::new(content.positions, triangles)
}

pub(super) fn read_painted(path: &Path) -> Result<PaintedMesh> {
    let (header, mut content) = parse(path)?;
    // MeshLab writes both kinds of colour, and leaves the unused kind all alike.
    if content.face_colors.windows(2).any(|pair| pair[0] != pair[1])
        && content.vertex_colors.windows(2).all(|pair| pair[0] == pair[1])
    {
        content.vertex_colors.clear();
    }
    let (maps, map_of_texture) = read_maps(path, &header)?;
    let painted = |(face, places): (usize, [usize; 3])| {
        let face_paint =
            mapped(&content, face, places, &map_of_texture).unwrap_or_else(|| colored(&content, face, places));
        (places.map(|place| content.corners[place]), face_paint)
    };
    let (triangles, face_paints): (Vec<_>, Vec<_>) = triangles(&content).map(painted).unzip();
    if !maps.is_empty() && !face_paints.iter().any(|face_paint| matches!(face_paint, FacePaint::Mapped { .. })) {
        log::warn!("{}: the mesh has a texture but no UVs; export the UVs", path.display());
    }
    let normals = triangles.iter().map(|&corners| at_corners(&content.vertex_normals, corners)).collect();
    let paint = Paint { face_paints, maps, normals };
    Ok(PaintedMesh { z_up: false, mesh: Mesh::new(content.positions, triangles)?, paint })
}

fn parse(path: &Path) -> Result<(Header, Content)> {
    let file = read_bytes(path)?;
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

/// The maps, and for each texture that the header names its place among them.
fn read_maps(path: &Path, header: &Header) -> Result<(Vec<Map>, Vec<Option<u32>>)> {
    let (mut textures, mut maps, mut places) = (Textures::default(), Vec::new(), Vec::new());
    for name in &header.textures {
        let texture = textures.get(path, name)?;
        places.push(texture.is_some().then_some(maps.len() as u32));
        maps.extend(texture.map(|texture| Map {
            texture,
            sampler: Sampler::default(),
            base: 0.0,
            gain: glam::Vec3::ONE,
        }));
    }
    Ok((maps, places))
}

fn mapped(content: &Content, face: usize, places: [usize; 3], map_of_texture: &[Option<u32>]) -> Option<FacePaint> {
    let texture = usize::try_from(content.face_textures.get(face).copied().unwrap_or(0)).ok()?;
    let uv = |place: usize| content.corner_uvs.get(place).or(content.vertex_uvs.get(content.corners[place] as usize));
    let [a, b, c] = places.map(uv);
    FacePaint::mapped((*map_of_texture.get(texture)?)?, [*a?, *b?, *c?])
}

fn colored(content: &Content, face: usize, places: [usize; 3]) -> FacePaint {
    if content.vertex_colors.is_empty() {
        content.face_colors.get(face).map_or(FacePaint::PLAIN, |&color| FacePaint::from_srgb([color; 3]))
    } else {
        FacePaint::from_srgb(places.map(|place| content.vertex_colors[content.corners[place] as usize]))
    }
}
