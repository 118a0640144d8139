//! One glTF primitive as a part of the mesh.

use glam::{DVec3, Vec2};

use super::compressed;
use super::data::{Data, Table};
use super::document::{Primitive, item};
use super::material::Finish;
use crate::Result;
use crate::formats::mesh::polygon::at_corners;
use crate::formats::mesh::rig::broken;
use crate::formats::mesh::rig::builder::{Material, Part};
use crate::mesh::rig::Point;

const TRIANGLES: u32 = 4;
const STRIP: u32 = 5;
const FAN: u32 = 6;

/// A primitive's attributes, wherever they are stored.
struct Attributes<'a> {
    data: &'a Data<'a>,
    primitive: &'a Primitive,
    draco: Option<draco_core::Mesh>,
}

impl Attributes<'_> {
    fn table(&self, name: &str) -> Result<Option<Table>> {
        let Some(&index) = self.primitive.attributes.get(name) else { return Ok(None) };
        let id = self.primitive.extensions.draco.as_ref().and_then(|draco| draco.attributes.get(name));
        let Some((mesh, &id)) = self.draco.as_ref().zip(id) else { return self.data.accessor(index).map(Some) };
        let accessor = item(&self.data.document.accessors, index, "accessor")?;
        let attribute =
            mesh.attribute_by_unique_id(id).ok_or_else(|| broken(format!("its Draco data lacks {name}")))?;
        let numbers = attribute.read_f32s(mesh.num_points(), accessor.width()?);
        accessor.table(numbers.into_iter().map(f64::from).collect()).map(Some)
    }

    fn rows<const N: usize>(&self, name: &str, count: Option<usize>) -> Result<Option<Vec<[f64; N]>>> {
        self.table(name)?.map(|table| table.rows(count, name)).transpose()
    }

    fn triangles(&self, vertices: usize) -> Result<Vec<[u32; 3]>> {
        if let Some(mesh) = &self.draco {
            return Ok(mesh.faces().iter().map(|face| face.map(|point| point.0)).collect());
        }
        let indices: Vec<u32> = match self.primitive.indices {
            Some(index) => self.data.accessor(index)?.numbers.iter().map(|&number| number as u32).collect(),
            None => (0..vertices as u32).collect(),
        };
        let runs = (0..).zip(indices.windows(3));
        Ok(match self.primitive.mode.unwrap_or(TRIANGLES) {
            STRIP => runs.map(|(n, run)| [run[0], run[1 + n % 2], run[2 - n % 2]]).collect(),
            FAN => runs.map(|(_, run)| [run[1], run[2], indices[0]]).collect(),
            _ => indices.as_chunks().0.to_vec(),
        })
    }
}

/// `None` for points and lines. Its morph targets are numbered from `first_morph`.
pub fn part(
    data: &Data,
    primitive: &Primitive,
    first_morph: u32,
    is_skinned: bool,
    finish: Option<&Finish>,
) -> Result<Option<Part>> {
    if !(TRIANGLES..=FAN).contains(&primitive.mode.unwrap_or(TRIANGLES)) {
        return Ok(None);
    }
    let packed = primitive.extensions.draco.as_ref();
    let draco = packed.map(|draco| compressed::draco(data.view(draco.buffer_view)?)).transpose()?;
    let attributes = Attributes { data, primitive, draco };
    let Some(positions) = attributes.rows("POSITION", None)? else { return Ok(None) };
    let mut points: Vec<Point> = positions.iter().map(|&at| Point { rest: at.into(), ..Point::default() }).collect();
    let count = Some(points.len());

    for (morph, target) in (first_morph..).zip(&primitive.targets) {
        let Some(&index) = target.get("POSITION") else { continue };
        let morph_deltas = points.iter_mut().zip(data.accessor(index)?.rows(count, "a morph target")?);
        morph_deltas
            .filter(|(_, by)| *by != [0.0; 3])
            .for_each(|(point, by)| point.morph_deltas.push((morph, by.into())));
    }
    for set in (0..).take_while(|_| is_skinned) {
        let [joints, weights] = ["JOINTS", "WEIGHTS"].map(|name| attributes.rows::<4>(&format!("{name}_{set}"), count));
        let Some((joints, weights)) = joints?.zip(weights?) else { break };
        for (point, (joints, weights)) in points.iter_mut().zip(joints.into_iter().zip(weights)) {
            point.joint_weights.extend(joints.map(|joint| joint as u32).into_iter().zip(weights));
        }
    }
    let mut part = Part { triangles: attributes.triangles(points.len())?, points, ..Part::default() };
    if let Some(finish) = finish {
        let uvs = attributes.rows::<2>(&format!("TEXCOORD_{}", finish.uv_set), count)?.unwrap_or_default();
        let colors = attributes.rows::<3>("COLOR_0", count)?.unwrap_or_default();
        let face_paint = |&corners: &[u32; 3]| {
            let uvs = at_corners(&uvs, corners).map(|uvs| uvs.map(|[u, v]| finish.uv(Vec2::new(u as f32, v as f32))));
            let colors = at_corners(&colors, corners).map(|colors| colors.map(|color| DVec3::from(color).as_vec3()));
            let material =
                if colors.is_some() && primitive.material.is_none() { Material::WHITE } else { finish.material };
            let (face_paint, uvs) = material.face_paint(uvs, colors);
            (colors.map_or(face_paint, |colors| face_paint.tinted(colors)), uvs)
        };
        part.face_paints = part.triangles.iter().map(face_paint).collect();
        // With no normals, the specification asks for flat faces. Broken ones are no reason to refuse a mesh.
        let normals = attributes.rows::<3>("NORMAL", count).ok().flatten().unwrap_or_default();
        let normals_of = |&corners: &[u32; 3]| {
            let [a, b, c] = at_corners(&positions, corners)?.map(DVec3::from);
            let given = at_corners(&normals, corners).map(|normals| normals.map(DVec3::from));
            Some(given.unwrap_or([(b - a).cross(c - a).normalize_or_zero(); 3]).map(|normal| normal.as_vec3()))
        };
        part.normals = part.triangles.iter().map(normals_of).collect();
    }
    Ok(Some(part))
}
