//! The vertices and faces of a PLY file, with what colours them. Other elements and properties are passed over.

use glam::{DVec2, DVec3, Vec2, Vec3};

use super::body::{Body, Record};
use super::header::{Element, Header, Scalar};
use crate::formats::mesh::obj::checked_position;
use crate::formats::mesh::polygon::{MAX_CORNERS, strip_triangles};
use crate::{Error, Result};

const COLOR_NAMES: [&[&str]; 3] =
    [&["red", "diffuse_red", "r"], &["green", "diffuse_green", "g"], &["blue", "diffuse_blue", "b"]];
const UV_NAMES: [&[&str]; 2] = [&["s", "u", "texture_u", "texture_s"], &["t", "v", "texture_v", "texture_t"]];

/// A list of colours, normals, coordinates or textures is empty if the file lacks that property. Colours are sRGB.
#[derive(Default)]
pub(super) struct Content {
    pub positions: Vec<DVec3>,
    pub vertex_colors: Vec<Vec3>,
    pub vertex_uvs: Vec<Vec2>,
    pub vertex_normals: Vec<Vec3>,
    /// Vertices that exist, face after face.
    pub corners: Vec<u32>,
    /// NaN for a face that has none.
    pub corner_uvs: Vec<Vec2>,
    /// Where each face ends in `corners`.
    pub face_ends: Vec<usize>,
    pub face_colors: Vec<Vec3>,
    /// Indices into [`Header::textures`], not yet checked.
    pub face_textures: Vec<i32>,
    material_colors: Vec<Vec3>,
    /// Indices into those, not yet checked.
    vertex_materials: Vec<usize>,
    face_materials: Vec<usize>,
}

impl Content {
    pub fn read(header: &Header, file: &[u8]) -> Result<Self> {
        let mut content = Self::default();
        let mut body = Body::new(header, file);
        let first = |name: &str| header.elements.iter().find(|element| element.name == name);
        let vertex = first("vertex");
        let vertices = vertex.map_or(0, |vertex| vertex.count);
        let face =
            header.elements.iter().find(|element| element.count > 0 && matches!(&*element.name, "face" | "tristrips"));
        for element in &header.elements {
            let is = |other: Option<&Element>| other.is_some_and(|other| other.line == element.line);
            match element.name.as_str() {
                _ if element.count == 0 => {}
                _ if is(vertex) => content.read_vertices(element, &mut body)?,
                "face" if is(face) => content.read_faces(element, &mut body, vertices)?,
                "tristrips" if is(face) => content.read_strips(element, &mut body, vertices)?,
                "material" => content.read_materials(element, &mut body)?,
                "vertex" | "face" | "tristrips" => {
                    let cause = format!("the mesh goes on in a {} element", element.name);
                    return Err(
                        Error::input(cause, "export it with one vertex and one face element").at_line(element.line)
                    );
                }
                _ => body.read(element, |_| Ok(()))?,
            }
        }
        body.finish()?;
        content.color_by_materials();
        Ok(content)
    }

    /// What has no colours of its own takes those of its materials.
    fn color_by_materials(&mut self) {
        let kinds = [(&mut self.vertex_colors, &self.vertex_materials), (&mut self.face_colors, &self.face_materials)];
        for (colors, materials) in kinds.into_iter().filter(|(colors, _)| colors.is_empty()) {
            let found: Option<_> = materials.iter().map(|&at| self.material_colors.get(at).copied()).collect();
            *colors = found.unwrap_or_default();
        }
    }

    fn read_materials(&mut self, element: &Element, body: &mut Body) -> Result<()> {
        let Some(color) = columns(element, COLOR_NAMES) else { return body.read(element, |_| Ok(())) };
        body.read(element, |record| {
            self.material_colors.push(DVec3::from(color.map(|at| record.value(at))).as_vec3());
            Ok(())
        })?;
        normalize(&mut self.material_colors, element.properties[color[0]].scalar);
        Ok(())
    }

    fn read_vertices(&mut self, element: &Element, body: &mut Body) -> Result<()> {
        let position = columns(element, [&["x"], &["y"], &["z"]]).ok_or_else(|| lacks(element, "x, y and z"))?;
        let (color, uv) = (columns(element, COLOR_NAMES), columns(element, UV_NAMES));
        let normal = columns(element, [&["nx"], &["ny"], &["nz"]]);
        let material = element.find(&["material_index"], false);
        body.read(element, |record| {
            self.positions.push(checked_position(position.map(|at| record.value(at)).into())?);
            self.vertex_colors.extend(color.map(|color| DVec3::from(color.map(|at| record.value(at))).as_vec3()));
            self.vertex_normals.extend(normal.map(|normal| DVec3::from(normal.map(|at| record.value(at))).as_vec3()));
            self.vertex_materials.extend(material.map(|at| record.value(at) as usize));
            self.vertex_uvs.extend(uv.map(|uv| DVec2::from(uv.map(|at| record.value(at))).as_vec2()));
            Ok(())
        })?;
        color.inspect(|color| normalize(&mut self.vertex_colors, element.properties[color[0]].scalar));
        Ok(())
    }

    fn read_faces(&mut self, element: &Element, body: &mut Body, vertices: u64) -> Result<()> {
        let corners = corner_list(element)?;
        let material = element.find(&["material_index"], false);
        let color = columns(element, COLOR_NAMES);
        let uvs = element.find(&["texcoord"], true);
        let texture = element.find(&["texnumber"], false);
        body.read(element, |record| {
            self.add_face(record.list(corners), vertices)?;
            uvs.inspect(|&uvs| self.add_corner_uvs(record, uvs));
            self.face_colors.extend(color.map(|color| DVec3::from(color.map(|at| record.value(at))).as_vec3()));
            self.face_materials.extend(material.map(|at| record.value(at) as usize));
            self.face_textures.extend(texture.map(|at| record.value(at) as i32));
            Ok(())
        })?;
        color.inspect(|color| normalize(&mut self.face_colors, element.properties[color[0]].scalar));
        Ok(())
    }

    /// An index of −1 ends a strip.
    fn read_strips(&mut self, element: &Element, body: &mut Body, vertices: u64) -> Result<()> {
        let corners = corner_list(element)?;
        body.read(element, |record| {
            let mut runs = record.list(corners).split(|&index| index == -1.0).flat_map(strip_triangles);
            runs.try_for_each(|corners| self.add_face(&corners, vertices))
        })
    }

    fn add_face(&mut self, corners: &[f64], vertices: u64) -> Result<()> {
        if !(3..=MAX_CORNERS).contains(&corners.len()) {
            let cause = format!("the face has {} corners, and needs from 3 to {MAX_CORNERS}", corners.len());
            return Err(Error::input(cause, "triangulate the mesh when you export it"));
        }
        if let Some(corner) =
            corners.iter().find(|index| index.fract() != 0.0 || !(0.0..vertices as f64).contains(index))
        {
            let cause = format!("the face uses vertex {corner}, but the file has {vertices} vertices");
            return Err(Error::input(cause, "count vertices from 0, or export the file again"));
        }
        self.corners.extend(corners.iter().map(|&corner| corner as u32));
        self.face_ends.push(self.corners.len());
        Ok(())
    }

    fn add_corner_uvs(&mut self, record: &Record, property: usize) {
        let pairs = record.list(property).as_chunks().0;
        self.corner_uvs.extend(pairs.iter().map(|&pair| DVec2::from_array(pair).as_vec2()));
        self.corner_uvs.resize(self.corners.len(), Vec2::NAN);
    }
}

fn corner_list(element: &Element) -> Result<usize> {
    element.find(&["vertex_indices", "vertex_index"], true).ok_or_else(|| lacks(element, "a list of vertex_indices"))
}

/// The places of some properties, if the element has them all.
fn columns<const N: usize>(element: &Element, names: [&[&str]; N]) -> Option<[usize; N]> {
    names.iter().map(|names| element.find(names, false)).collect::<Option<Vec<_>>>()?.try_into().ok()
}

fn lacks(element: &Element, what: &str) -> Error {
    Error::input(format!("the {} element lacks {what}", element.name), "export the file again").at_line(element.line)
}

/// Brings colours to between 0 and 1. Writers also put byte values in floats and wide integers.
fn normalize(colors: &mut [Vec3], scalar: Scalar) {
    let most = colors.iter().map(|color| color.max_element()).fold(0.0, f32::max);
    let full = match scalar {
        Scalar::Float(_) if most <= 2.0 => 1.0,
        Scalar::Signed(2..) | Scalar::Unsigned(2..) if most > 255.0 => 65_535.0,
        _ => 255.0,
    };
    colors.iter_mut().for_each(|color| *color /= full);
}
