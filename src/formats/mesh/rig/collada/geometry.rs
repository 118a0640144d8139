//! Collada's meshes.

use std::rc::Rc;

use glam::{DVec3, Vec2, Vec3};
use rustc_hash::FxHashMap;

use super::material::Materials;
use super::xml::{Element, Ids, Source};
use crate::Result;
use crate::color::linear_from_srgb;
use crate::formats::mesh::polygon::{MAX_CORNERS, strip_triangles, triangle_places_around};
use crate::formats::mesh::rig::builder::Builder;
use crate::formats::mesh::rig::part::Part;
use crate::mesh::rig::Point;
use crate::mesh::{FacePaint, Material, Paint};

const PRIMITIVES: [&str; 5] = ["triangles", "polylist", "polygons", "tristrips", "trifans"];

/// That of a `<geometry>`, unless it is a curve, a solid model or the hull of another.
fn mesh(geometry: Element) -> Option<Element> {
    geometry.all("mesh").chain(geometry.all("convex_mesh")).find(|mesh| mesh.all("vertices").next().is_some())
}

pub fn positions<'a>(geometry: Element<'a>, ids: &Ids<'a>) -> Result<Vec<DVec3>> {
    let Some(mesh) = mesh(geometry) else { return Ok(Vec::new()) };
    let vertices = mesh.child("vertices")?;
    let source: Source<f64> = vertices.source_for("POSITION", ids)?;
    let position = |item: &[f64]| item.first_chunk().map(|&xyz| DVec3::from(xyz)).filter(|at| at.is_finite());
    let positions = source.items.chunks(source.stride).map(position).collect::<Option<_>>();
    positions.ok_or_else(|| vertices.fault("has a position that is not three finite numbers"))
}

/// A `<geometry>`, with the materials that an instance binds to it.
pub fn part<'a>(
    geometry: Element<'a>,
    instance: Element<'a>,
    ids: &Ids<'a>,
    materials: &mut Materials<'a>,
    builder: &mut Builder,
) -> Result<Part> {
    let Some(mesh) = mesh(geometry) else {
        builder.skip("its splines, solid models and convex hulls are left out; export them as polygons");
        return Ok(Part::default());
    };
    let positions = positions(geometry, ids)?;
    let points = positions.iter().map(|&rest| Point { rest, ..Point::default() }).collect();
    let mut part = Part { points, ..Part::default() };
    let bindings: FxHashMap<_, _> = instance.below("instance_material").map(|it| (it.get("symbol"), it)).collect();
    let mut sources = Sources::default();
    for primitive in mesh.children().filter(|child| PRIMITIVES.contains(&child.name())) {
        let faces = Faces::read(primitive)?;
        let vertex = primitive.input("VERTEX").ok_or_else(|| primitive.fault("has no VERTEX input"))?.offset();
        let triangles = faces.triangles(vertex, &positions).map_err(|cause| primitive.fault(cause))?;
        part.triangles.extend(triangles.iter().map(|corners| corners.map(|indices| indices[vertex])));
        if builder.wants_paint {
            let binding = bindings.get(&primitive.get("material")).copied();
            let material = binding.and_then(|binding| binding.link("target", &["material"], ids).ok());
            let material = material.map(|material| materials.number(material, ids, builder)).transpose()?;
            let inputs = Inputs { primitive, vertices: mesh.child("vertices")?, vertex, ids };
            let painter = Painter::new(&inputs, binding, material, &builder.paint, &mut sources)?;
            part.face_paints.extend(triangles.iter().map(|&corners| painter.face_paint(corners, &builder.paint)));
            let normals = |&corners| values(&painter.normals, corners).map(|normals| normals.map(Vec3::from));
            part.normals.extend(triangles.iter().map(normals));
        }
    }
    Ok(part)
}

/// Those of a primitive.
struct Faces {
    /// `width` for each corner.
    indices: Vec<u32>,
    width: usize,
    faces: Vec<Face>,
}

struct Face {
    /// Those of its outline, and then those of its holes.
    corners: Vec<usize>,
    /// Where each begins among those.
    holes: Vec<usize>,
}

impl Faces {
    fn read(primitive: Element) -> Result<Self> {
        let mut read = Self { indices: Vec::new(), width: primitive.index_width(), faces: Vec::new() };
        for list in primitive.all("p") {
            let corners = read.corners(list)?;
            let outlines: Vec<Vec<usize>> = match primitive.name() {
                "triangles" => corners.chunks_exact(3).map(Vec::from).collect(),
                "tristrips" => strip_triangles(&corners).map(Vec::from).collect(),
                "trifans" => corners.windows(3).map(|run| vec![corners[0], run[1], run[2]]).collect(),
                "polygons" => vec![corners],
                _ => {
                    let counts = primitive.child("vcount")?.items::<u32>()?;
                    if counts.iter().map(|&count| count as usize).sum::<usize>() != corners.len() {
                        return Err(list.fault("does not hold the corners that <vcount> counts"));
                    }
                    let mut corners = corners.into_iter();
                    counts.iter().map(|&count| corners.by_ref().take(count as usize).collect()).collect()
                }
            };
            read.faces.extend(outlines.into_iter().map(|corners| Face { corners, holes: Vec::new() }));
        }
        for holed in primitive.all("ph") {
            let mut face = Face { corners: read.corners(holed.child("p")?)?, holes: Vec::new() };
            for hole in holed.all("h") {
                let corners = read.corners(hole)?;
                face.holes.extend((!corners.is_empty()).then_some(face.corners.len()));
                face.corners.extend(corners);
            }
            read.faces.push(face);
        }
        Ok(read)
    }

    /// Takes in a list of indices, and returns the numbers of its corners.
    fn corners(&mut self, list: Element) -> Result<Vec<usize>> {
        let first = self.indices.len() / self.width;
        self.indices.extend(list.items::<u32>()?);
        if !self.indices.len().is_multiple_of(self.width) {
            return Err(list.fault(format!("does not hold {} indices for each corner", self.width)));
        }
        Ok((first..self.indices.len() / self.width).collect())
    }

    /// The indices of each triangle's corners, in which that of the position is at `vertex`; or else what is wrong.
    fn triangles(&self, vertex: usize, positions: &[DVec3]) -> Result<Vec<[&[u32]; 3]>, String> {
        let indices = |corner: usize| &self.indices[corner * self.width..][..self.width];
        let mut triangles = Vec::new();
        for Face { corners, holes } in self.faces.iter().filter(|face| face.corners.len() >= 3) {
            let vertices: Vec<u32> = corners.iter().map(|&corner| indices(corner)[vertex]).collect();
            if vertices.len() > MAX_CORNERS {
                return Err(format!("has a face of more than {MAX_CORNERS} corners"));
            } else if let Some(vertex) = vertices.iter().find(|&&vertex| vertex as usize >= positions.len()) {
                return Err(format!("uses vertex {vertex} of {}", positions.len()));
            }
            let places = triangle_places_around(&vertices, holes, positions).into_iter();
            triangles.extend(places.map(|places| places.map(|place| indices(corners[place]))));
        }
        Ok(triangles)
    }
}

/// Those that a mesh's primitives share, each parsed once.
type Sources<'a> = FxHashMap<Element<'a>, Rc<Source<f32>>>;
/// The place of its index among a corner's, and its values.
type Attribute = Option<(usize, Rc<Source<f32>>)>;

/// A primitive's own inputs, and those of the `<vertices>`, whose index is at `vertex`.
struct Inputs<'a, 'b> {
    primitive: Element<'a>,
    vertices: Element<'a>,
    vertex: usize,
    ids: &'b Ids<'a>,
}

impl<'a> Inputs<'a, '_> {
    /// That of a set, or else the first.
    fn attribute(&self, semantic: &str, set: Option<&str>, sources: &mut Sources<'a>) -> Result<Attribute> {
        let own = self.primitive.all("input").map(|input| (input.offset(), input));
        let all = own.chain(self.vertices.all("input").map(|input| (self.vertex, input)));
        let found = all.filter(|(_, input)| input.get("semantic") == Some(semantic));
        let chosen = found.min_by_key(|(_, input)| set.is_some() && input.get("set") != set);
        let Some((offset, input)) = chosen else { return Ok(None) };
        let element = input.source_element(self.ids)?;
        let source = sources.get(&element).cloned().map_or_else(|| input.source(self.ids).map(Rc::new), Ok)?;
        sources.insert(element, source.clone());
        Ok(Some((offset, source)))
    }
}

/// What paints the faces of one primitive.
struct Painter {
    material: Option<u32>,
    /// For each of the material's maps.
    uvs: [Attribute; 3],
    colors: Attribute,
    normals: Attribute,
}

impl Painter {
    /// `binding` is the `<instance_material>`, which says what set of coordinates each texture takes.
    fn new<'a>(
        inputs: &Inputs<'a, '_>,
        binding: Option<Element<'a>>,
        material: Option<u32>,
        paint: &Paint,
        sources: &mut Sources<'a>,
    ) -> Result<Self> {
        let [color, opacity, emission] = paint.materials[material.unwrap_or(0) as usize].maps().map(|map| {
            let mut sets = binding.into_iter().flat_map(|binding| binding.all("bind_vertex_input"));
            let set = sets.find(|set| set.get("semantic") == map.map(|map| &*map.uv_set));
            inputs.attribute("TEXCOORD", set.and_then(|set| set.get("input_set")), sources)
        });
        Ok(Self {
            material,
            uvs: [color?, opacity?, emission?],
            colors: inputs.attribute("COLOR", None, sources)?,
            // A mesh whose normals are broken gets those of its faces.
            normals: inputs.attribute("NORMAL", None, sources).unwrap_or_default(),
        })
    }

    /// A texture goes before the corners' own colours, which multiply the material's.
    fn face_paint(&self, corners: [&[u32]; 3], paint: &Paint) -> FacePaint {
        let uvs = self.uvs.each_ref().map(|uvs| values(uvs, corners).map(|uvs| uvs.map(Vec2::from)));
        let face_paint = paint.face_paint(self.material.unwrap_or(0), uvs);
        let tints = match (values(&self.colors, corners), self.material) {
            (Some(colors), _) if !paint.is_textured(&face_paint) => {
                colors.map(|rgb| Vec3::from(rgb).map(linear_from_srgb))
            }
            (_, Some(_)) => [Vec3::ONE; 3],
            (_, None) => [Material::PLAIN_COLOR; 3],
        };
        face_paint.tinted(tints.map(|tint| tint.extend(1.0)))
    }
}

/// An attribute at three corners, each given by its indices.
fn values<const N: usize>(attribute: &Attribute, corners: [&[u32]; 3]) -> Option<[[f32; N]; 3]> {
    let (offset, source) = attribute.as_ref()?;
    let [a, b, c] = corners.map(|indices| source.get(indices[*offset] as usize)?.first_chunk().copied());
    Some([a?, b?, c?])
}
