//! One glTF primitive as a part of the mesh.

use glam::{DVec2, DVec3, DVec4, Vec3};

use super::compressed;
use super::data::{Data, Table};
use super::document::{Document, Primitive, item};
use super::material::{FLIP, Materials};
use crate::Result;
use crate::formats::mesh::polygon::{at_corners, strip_triangles};
use crate::formats::mesh::rig::broken;
use crate::formats::mesh::rig::budget::total;
use crate::formats::mesh::rig::builder::Builder;
use crate::formats::mesh::rig::part::Part;
use crate::mesh::rig::Point;
use crate::mesh::{FacePaint, Material};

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
        Ok(match self.primitive.mode.unwrap_or(TRIANGLES) {
            STRIP => strip_triangles(&indices).collect(),
            FAN => indices.windows(3).map(|run| [run[1], run[2], indices[0]]).collect(),
            _ => indices.as_chunks().0.to_vec(),
        })
    }

    /// With their alphas. It is empty if there are none.
    fn colors(&self, count: Option<usize>) -> Result<Vec<DVec4>> {
        Ok(match self.table("COLOR_0")? {
            Some(table) if table.width == 4 => table.rows(count, "COLOR_0")?.into_iter().map(DVec4::from).collect(),
            Some(table) => table.rows(count, "COLOR_0")?.into_iter().map(|rgb| DVec3::from(rgb).extend(1.0)).collect(),
            None => Vec::new(),
        })
    }

    fn face_paints(&self, part: &Part, materials: &mut Materials, builder: &mut Builder) -> Result<Vec<FacePaint>> {
        let count = Some(part.points.len());
        let material = self.primitive.material.map(|index| materials.number(index, builder)).transpose()?;
        let [color, opacity, emission] = builder.paint.materials[material.unwrap_or(0) as usize].maps();
        let uvs = |set: Option<&str>| -> Result<Vec<_>> {
            let rows = set.map_or(Ok(None), |set| self.rows(set, count))?.unwrap_or_default();
            Ok(rows.into_iter().map(|uv| FLIP.transform_point2(DVec2::from(uv).as_vec2())).collect())
        };
        let [color, opacity, emission] = [color, opacity, emission].map(|map| map.map(|map| &*map.uv_set));
        let uvs = [uvs(color.or(Some("TEXCOORD_0")))?, uvs(opacity)?, uvs(emission)?];
        let colors = self.colors(count)?;
        let face_paint = |&corners: &[u32; 3]| {
            let uvs = uvs.each_ref().map(|uvs| at_corners(uvs, corners));
            let face_paint = builder.paint.face_paint(material.unwrap_or(0), uvs);
            match (at_corners(&colors, corners), material) {
                (Some(colors), Some(_)) => face_paint.tinted(colors.map(|color| color.as_vec4())),
                // The default material is opaque.
                (Some(colors), None) => face_paint.tinted(colors.map(|color| color.as_vec4().with_w(1.0))),
                (None, Some(_)) => face_paint,
                (None, None) => face_paint.tinted([Material::PLAIN_COLOR.extend(1.0); 3]),
            }
        };
        Ok(part.triangles.iter().map(face_paint).collect())
    }

    /// With no normals, the specification asks for flat faces. Broken ones are no reason to refuse a mesh.
    fn normals(&self, part: &Part, positions: &[[f64; 3]]) -> Vec<Option<[Vec3; 3]>> {
        let stated = self.primitive.attributes.get("NORMAL").map(|&index| self.data.document.count(index));
        let read = || self.rows::<3>("NORMAL", Some(positions.len())).ok()?;
        let normals = stated.filter(|&count| self.draco.is_some() || count == positions.len()).and_then(|_| read());
        let normals = normals.unwrap_or_default();
        let normals_of = |&corners: &[u32; 3]| {
            let [a, b, c] = at_corners(positions, corners)?.map(DVec3::from);
            let given = at_corners(&normals, corners).map(|normals| normals.map(DVec3::from));
            Some(given.unwrap_or([(b - a).cross(c - a).normalize_or_zero(); 3]).map(|normal| normal.as_vec3()))
        };
        part.triangles.iter().map(normals_of).collect()
    }
}

fn has_faces(primitive: &Primitive) -> bool {
    (TRIANGLES..=FAN).contains(&primitive.mode.unwrap_or(TRIANGLES))
}

/// The items that the document states for it.
pub fn size(document: &Document, primitive: &Primitive) -> usize {
    let Some(&positions) = primitive.attributes.get("POSITION").filter(|_| has_faces(primitive)) else { return 1 };
    let vertices = document.count(positions);
    let sets = primitive.attributes.keys().filter(|name| name.starts_with("JOINTS_")).count();
    let corners = primitive.indices.map_or(vertices, |indices| document.count(indices));
    let triangles = if matches!(primitive.mode, Some(STRIP | FAN)) { corners } else { corners / 3 };
    let targets = primitive.targets.iter().filter_map(|target| document.accessors.get(*target.get("POSITION")?));
    let offsets = targets.map(|accessor| match (accessor.buffer_view, &accessor.sparse) {
        (Some(_), _) => accessor.count,
        (None, sparse) => sparse.as_ref().map_or(0, |sparse| sparse.count),
    });
    total([1, vertices.saturating_mul(sets.max(1)), triangles, primitive.targets.len(), total(offsets)])
}

/// `None` for points and lines. Its morph targets are numbered from `first_morph`.
pub fn part(
    data: &Data,
    primitive: &Primitive,
    first_morph: u32,
    is_skinned: bool,
    materials: &mut Materials,
    builder: &mut Builder,
) -> Result<Option<Part>> {
    if !has_faces(primitive) {
        builder.skip_paint("its points and lines are left out; give them faces");
        return Ok(None);
    }
    let packed = primitive.extensions.draco.as_ref();
    let draco =
        packed.map(|draco| compressed::draco(data.view(draco.buffer_view)?, data.budget.limit())).transpose()?;
    let attributes = Attributes { data, primitive, draco };
    let Some(positions) = attributes.rows("POSITION", None)? else { return Ok(None) };
    let mut points: Vec<Point> = positions.iter().map(|&at| Point { rest: at.into(), ..Point::default() }).collect();
    let count = Some(points.len());

    for (morph, target) in (first_morph..).zip(&primitive.targets) {
        if target.keys().any(|name| name.starts_with("COLOR_") || name.starts_with("TEXCOORD_")) {
            builder.skip_motion("its morph targets' colours and UVs are not read; bake each look by itself");
        }
        let Some(&index) = target.get("POSITION") else { continue };
        for (vertex, by) in data.morph_offsets(index, points.len())?.into_iter().filter(|(_, by)| *by != [0.0; 3]) {
            points[vertex].morph_deltas.push((morph, by.into()));
        }
    }
    for set in (0..).take_while(|_| is_skinned) {
        let [joints, weights] = ["JOINTS", "WEIGHTS"].map(|name| attributes.rows::<4>(&format!("{name}_{set}"), count));
        let Some((joints, weights)) = joints?.zip(weights?) else { break };
        for (point, (joints, weights)) in points.iter_mut().zip(joints.into_iter().zip(weights)) {
            point.joint_weights.extend(joints.map(|joint| joint as u32).into_iter().zip(weights));
        }
    }
    let mut part = Part { triangles: attributes.triangles(points.len())?, points, ..Part::default() };
    if builder.wants_paint {
        part.face_paints = attributes.face_paints(&part, materials, builder)?;
        part.normals = attributes.normals(&part, &positions);
    }
    Ok(Some(part))
}
