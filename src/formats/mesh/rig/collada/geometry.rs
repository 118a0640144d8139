//! Collada meshes and their materials.

use std::path::Path;

use glam::{DVec3, Vec2, Vec3};

use super::xml::{Element, Ids, Source};
use crate::Result;
use crate::color::linear_from_srgb;
use crate::formats::mesh::image::Textures;
use crate::formats::mesh::polygon::{MAX_CORNERS, triangle_places};
use crate::formats::mesh::rig::builder::{Builder, Material, Part};
use crate::mesh::Sampler;
use crate::mesh::rig::Point;

pub fn positions<'a>(geometry: Element<'a>, ids: &Ids<'a>) -> Result<Vec<DVec3>> {
    let vertices = geometry.child("mesh")?.child("vertices")?;
    let source: Source<f64> = vertices.source_for("POSITION", ids)?;
    let position = |item: &[f64]| item.first_chunk().map(|&xyz| DVec3::from(xyz)).filter(|at| at.is_finite());
    let positions = source.items.chunks(source.stride).map(position).collect::<Option<_>>();
    positions.ok_or_else(|| vertices.fault("has a position that is not three finite numbers"))
}

/// The faces of a primitive, as the places of their corners in its indices, and those indices.
fn faces(primitive: Element, width: usize) -> Result<(Vec<Vec<usize>>, Vec<u32>)> {
    let (mut faces, mut indices) = (Vec::new(), Vec::new());
    for list in primitive.below("p") {
        let first = indices.len() / width;
        indices.extend(list.items::<u32>()?);
        let end = indices.len() / width;
        if indices.len() % width != 0 {
            return Err(list.fault(format!("does not hold {width} indices for each corner")));
        }
        match primitive.name() {
            "triangles" => faces.extend((first + 2..end).step_by(3).map(|at| vec![at - 2, at - 1, at])),
            "tristrips" => faces.extend((first + 2..end).map(|at| vec![at - 2, at - 1, at])),
            "trifans" => faces.extend((first + 2..end).map(|at| vec![first, at - 1, at])),
            "polygons" => faces.push((first..end).collect()),
            _ => {
                let counts = primitive.child("vcount")?.items::<u32>()?;
                let mut corners = first..end;
                if counts.iter().map(|&count| count as usize).sum::<usize>() != corners.len() {
                    return Err(list.fault("does not hold the corners that <vcount> counts"));
                }
                faces.extend(counts.iter().map(|&count| corners.by_ref().take(count as usize).collect()));
            }
        }
    }
    if faces.iter().any(|face| face.len() > MAX_CORNERS) {
        return Err(primitive.fault(format!("has a face of more than {MAX_CORNERS} corners")));
    }
    Ok((faces, indices))
}

/// `material` gives that of a symbol, if paint is wanted.
pub fn part<'a>(
    geometry: Element<'a>,
    ids: &Ids<'a>,
    mut material: impl FnMut(&str) -> Result<Option<Material>>,
) -> Result<Part> {
    const KINDS: [&str; 5] = ["triangles", "polylist", "polygons", "tristrips", "trifans"];
    let mesh = geometry.child("mesh")?;
    let positions = positions(geometry, ids)?;
    let mut part =
        Part { points: positions.iter().map(|&rest| Point { rest, ..Point::default() }).collect(), ..Part::default() };
    for primitive in mesh.children().filter(|child| KINDS.contains(&child.name())) {
        let width = primitive.index_width();
        let (faces, indices) = faces(primitive, width)?;
        let vertex = primitive.input("VERTEX").ok_or_else(|| primitive.fault("has no VERTEX input"))?.offset();
        let attribute = |semantic| -> Result<Option<(usize, Source<f32>)>> {
            let direct = primitive.input(semantic).map(|input| (input.offset(), input));
            let input = direct.or(mesh.child("vertices")?.input(semantic).map(|input| (vertex, input)));
            input.map(|(offset, input)| Ok((offset, input.source(ids)?))).transpose()
        };
        let material = material(primitive.get("material").unwrap_or_default())?;
        let [uvs, colors] = ["TEXCOORD", "COLOR"].map(|semantic| material.map_or(Ok(None), |_| attribute(semantic)));
        let uvs = uvs?;
        let colors = colors?;
        // A mesh whose normals are broken gets those of its faces.
        let normals = material.and_then(|_| attribute("NORMAL").ok()?);
        for face in faces.iter().filter(|face| face.len() >= 3) {
            let corners: Vec<u32> = face.iter().map(|&corner| indices[corner * width + vertex]).collect();
            if let Some(corner) = corners.iter().find(|&&corner| corner as usize >= positions.len()) {
                return Err(primitive.fault(format!("uses vertex {corner} of {}", positions.len())));
            }
            for places in triangle_places(&corners, &positions) {
                part.triangles.push(places.map(|place| corners[place]));
                let at = places.map(|place| &indices[face[place] * width..][..width]);
                let uvs = values::<2>(&uvs, at).map(|uvs| uvs.map(Vec2::from));
                let colors = values::<3>(&colors, at).map(|all| all.map(|rgb| Vec3::from(rgb).map(linear_from_srgb)));
                part.normals.extend(material.map(|_| values::<3>(&normals, at).map(|all| all.map(Vec3::from))));
                part.face_paints.extend(material.map(|material| material.face_paint(uvs, colors)));
            }
        }
    }
    Ok(part)
}

/// An attribute at three corners, each given by its indices.
fn values<const N: usize>(attribute: &Option<(usize, Source<f32>)>, corners: [&[u32]; 3]) -> Option<[[f32; N]; 3]> {
    let (offset, source) = attribute.as_ref()?;
    let [a, b, c] = corners.map(|indices| source.get(indices[*offset] as usize)?.first_chunk().copied());
    Some([a?, b?, c?])
}

/// The diffuse colour or texture of a `<material>`.
pub fn material<'a>(
    material: Element<'a>,
    ids: &Ids<'a>,
    (path, textures): (&Path, &mut Textures),
    builder: &mut Builder,
) -> Result<Material> {
    let effect = material.child("instance_effect")?.link("url", ids)?;
    let Some(diffuse) = effect.below("diffuse").next() else { return Ok(Material::PLAIN) };
    let color = diffuse.all("color").next().map(Element::items::<f32>).transpose()?;
    let color = color.and_then(|color| color.first_chunk().copied()).map_or(Material::PLAIN.color, Vec3::from);
    // A texture names a sampler, which names a surface, which names an image. Some exporters skip steps.
    let through = |name: &'a str, child| {
        let parameter = effect.below("newparam").find(|parameter| parameter.get("sid") == Some(name));
        parameter.and_then(|parameter| parameter.below(child).next()).map_or(name, Element::text)
    };
    let name = diffuse.all("texture").next().and_then(|texture| texture.get("texture"));
    let image = name.and_then(|name| ids.get(through(through(name, "source"), "init_from"))?.all("init_from").next());
    let file = image.map(|image| percent_encoding::percent_decode_str(image.text()).collect::<Vec<u8>>());
    let texture = file.map(|file| textures.get(path, file.strip_prefix(b"file://").unwrap_or(&file))).transpose()?;
    Ok(builder.textured(color, texture.flatten(), Vec3::ONE, Sampler::default()))
}
