//! An OBJ with its colours. A face takes the first that it has of a texture, vertex colours and `Kd`.

use std::path::{Path, PathBuf};

use glam::{Affine2, DVec3, Vec2, Vec3};
use rustc_hash::FxHashMap;

use super::ending::check_ending;
use super::geometry::{Detail, Geometry};
use super::library::{Library, MapStatement};
use super::scan::{Statement, Statements};
use crate::color::linear_from_srgb;
use crate::formats::io::quoted;
use crate::formats::io::text::read_text;
use crate::formats::mesh::image::Textures;
use crate::formats::mesh::polygon::{at_corners, triangle_places};
use crate::mesh::{Input, Map, Material, Paint, PaintedMesh, Sampler};
use crate::{Error, Mesh, Result};

/// Vertex colours run to 255 if one of them is above this. Colours that run to 1 may overshoot a little.
const BYTE_COLOR: f32 = 2.0;

pub(in crate::formats) fn read_painted(path: &Path) -> Result<PaintedMesh> {
    let text = read_text(path)?.into_bytes();
    let (geometry, unterminated) = Geometry::parse(&text, Detail::Faces)?;
    unterminated.map_or(Ok(()), |last| check_ending(&text, &last, &geometry, None))?;
    geometry.check_indices()?;
    let mut painter = Painter::new(path, &text)?;
    painter.paint(&text, &geometry)?;
    if painter.unmapped > 0 {
        log::warn!("{}: {} triangles have a texture but no UVs; export the UVs", path.display(), painter.unmapped);
    }
    Ok(PaintedMesh { z_up: false, mesh: Mesh::new(geometry.positions, painter.triangles)?, paint: painter.paint })
}

/// A material whose textures have been read.
#[derive(Clone, Copy)]
struct Brush {
    /// One of the paint's. It is white where it has no texture, as vertex colours take the place of `Kd`.
    material: u32,
    color: Vec3,
    has_maps: bool,
}

impl Brush {
    const PLAIN: Self = Self { material: 0, color: Material::PLAIN_COLOR, has_maps: false };
}

#[derive(Default)]
struct Painter {
    path: PathBuf,
    library: Library,
    textures: Textures,
    brushes: FxHashMap<Vec<u8>, Brush>,
    /// One a vertex, in sRGB.
    colors: Vec<Option<Vec3>>,
    uvs: Vec<Vec2>,
    normals: Vec<Vec3>,
    triangles: Vec<[u32; 3]>,
    paint: Paint,
    unmapped: usize,
}

impl Painter {
    /// Reads what faces refer to, which may come after them.
    fn new(path: &Path, text: &[u8]) -> Result<Self> {
        let mut painter = Self { path: path.to_owned(), ..Self::default() };
        let mut has_surfaces = false;
        for statement in Statements::new(text) {
            match statement.keyword() {
                b"v" | b"V" => painter.colors.push(three_numbers(&statement, 3)),
                _ if statement.is("vt") => {
                    painter.uvs.push(uv(&statement).map_err(|error| error.at_line(statement.line))?)
                }
                _ if statement.is("vn") => painter.normals.push(three_numbers(&statement, 0).unwrap_or_default()),
                _ if statement.is("mtllib") => painter.library.add(path, &statement)?,
                _ => has_surfaces |= statement.is("surf"),
            }
        }
        if has_surfaces {
            log::warn!("{}: its free-form surfaces are left out; export them as polygons", path.display());
        }
        if painter.colors.iter().flatten().any(|color| color.max_element() > BYTE_COLOR) {
            painter.colors.iter_mut().flatten().for_each(|color| *color /= 255.0);
        }
        Ok(painter)
    }

    fn paint(&mut self, text: &[u8], geometry: &Geometry) -> Result<()> {
        let mut faces = geometry.faces();
        let mut brush = Brush::PLAIN;
        let mut uvs_seen = 0;
        let mut normals_seen = 0;
        for statement in Statements::new(text) {
            match statement.keyword() {
                _ if statement.is("vt") => uvs_seen += 1,
                _ if statement.is("vn") => normals_seen += 1,
                _ if statement.is("usemtl") => brush = self.brush(statement.name_after(1))?,
                b"f" | b"F" | b"fo" => {
                    let words = statement.arguments().filter(|_| brush.has_maps);
                    let uvs: Result<Vec<_>> = words.map(|word| self.corner_uv(word, uvs_seen)).collect();
                    let uvs = uvs.map_err(|error| error.at_line(statement.line))?;
                    let normals: Vec<_> =
                        statement.arguments().map_while(|word| self.corner_normal(word, normals_seen)).collect();
                    self.add_face(faces.next().unwrap_or_default(), (&uvs, &normals), brush, geometry);
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn add_face(&mut self, corners: &[u32], (uvs, normals): (&[Vec2], &[Vec3]), brush: Brush, geometry: &Geometry) {
        for places in triangle_places(corners, &geometry.positions) {
            let triangle = places.map(|place| corners[place]);
            let places = places.map(|place| place as u32);
            let mut face_paint = self.paint.face_paint(brush.material, [at_corners(uvs, places); 3]);
            if !self.paint.is_textured(&face_paint) {
                let colors = match triangle.map(|vertex| self.colors[vertex as usize]) {
                    [Some(a), Some(b), Some(c)] => [a, b, c].map(|color| color.map(linear_from_srgb)),
                    _ => [brush.color; 3],
                };
                face_paint = face_paint.tinted(colors.map(|color| color.extend(1.0)));
            }
            self.unmapped += usize::from(brush.has_maps && face_paint.uvs().is_none());
            self.paint.face_paints.push(face_paint);
            self.paint.normals.push(at_corners(normals, places));
            self.triangles.push(triangle);
        }
    }

    /// The coordinates of a word such as `7/2/3`, after `seen` of them. They are NaN if it has none.
    fn corner_uv(&self, word: &[u8], seen: i64) -> Result<Vec2> {
        let digits = word.split(|&byte| byte == b'/').nth(1).unwrap_or_default();
        let index = match str::from_utf8(digits).ok().and_then(|digits| digits.parse::<i32>().ok()) {
            _ if matches!(digits, b"" | b"0") || self.uvs.is_empty() => return Ok(Vec2::NAN),
            Some(index @ 1..) => i64::from(index) - 1,
            Some(index) => seen + i64::from(index),
            None => -1,
        };
        usize::try_from(index).ok().and_then(|index| self.uvs.get(index).copied()).ok_or_else(|| {
            let cause = format!("the corner {} names none of the {} vt lines", quoted(word), self.uvs.len());
            Error::input(cause, "mend the index, or export the file again")
        })
    }

    /// The same for its normal. A face can do without, so one that is missing is no error.
    fn corner_normal(&self, word: &[u8], seen: i64) -> Option<Vec3> {
        let index: i64 = str::from_utf8(word.split(|&byte| byte == b'/').nth(2)?).ok()?.parse().ok()?;
        self.normals.get(usize::try_from(if index < 0 { seen + index } else { index - 1 }).ok()?).copied()
    }

    fn brush(&mut self, name: &[u8]) -> Result<Brush> {
        if !self.brushes.contains_key(name) {
            let brush = self.new_brush(name)?;
            self.brushes.insert(name.to_vec(), brush);
        }
        Ok(self.brushes[name])
    }

    fn new_brush(&mut self, name: &[u8]) -> Result<Brush> {
        let Some(material) = self.library.materials.get(name) else {
            if !self.library.incomplete {
                log::warn!("{}: no library has the material {}, so it is grey", self.path.display(), quoted(name));
            }
            return Ok(Brush::PLAIN);
        };
        if material.is_displaced {
            let (path, name) = (self.path.display(), quoted(name));
            log::warn!("{path}: the displacement of the material {name} is not read; apply it to the mesh");
        }
        let keeps_alpha = material.opacity_map.is_some();
        let mut map = |line: &Option<MapStatement>| {
            line.as_ref().map_or(Ok(None), |line| read_map(line, keeps_alpha, &mut self.textures))
        };
        let times = |factor: Vec3| move |map: Map| Map { gain: map.gain * factor, ..map };
        let opacity = Vec3::splat(material.opacity());
        let channels = material.opacity_map.as_ref().and_then(|line| line.channels);
        let mask = map(&material.opacity_map)?.map(Map::into_mask);
        // A `d` or a `Ke` of 0 would make its map pointless, so it was written for a map that takes its place.
        let factor = |value: Vec3| if value == Vec3::ZERO { Vec3::ONE } else { value };
        let mask = mask.map(|mask| Map { channels: channels.unwrap_or(mask.channels), ..mask });
        let emission = material.emission.unwrap_or_default();
        let painted = Material {
            color: Input { value: Vec3::ONE, map: map(&material.color_map)? },
            opacity: Input {
                value: if keeps_alpha { factor(opacity) } else { opacity },
                map: mask.map(times(factor(opacity))),
            },
            emission: Input { value: emission, map: map(&material.emission_map)?.map(times(factor(emission))) },
            ..Material::WHITE
        };
        let has_maps = painted.maps().iter().any(Option::is_some);
        let color = material.color.unwrap_or(Material::PLAIN_COLOR);
        Ok(Brush { material: self.paint.add_material(painted), color, has_maps })
    }
}

fn read_map(line: &MapStatement, keeps_alpha: bool, textures: &mut Textures) -> Result<Option<Map>> {
    Ok(textures.linked(&line.library, &line.name, keeps_alpha)?.map(|texture| Map {
        sampler: Sampler::clamping([line.clamp; 2]),
        texture_from_uv: Affine2::from_scale_angle_translation(line.scale, 0.0, line.offset),
        base: line.base_and_gain.x,
        gain: Vec3::splat(line.base_and_gain.y),
        ..Map::of(texture)
    }))
}

/// A normal, or the colour after a position, which an alpha may follow.
fn three_numbers(statement: &Statement, first: usize) -> Option<Vec3> {
    let mut numbers = statement.arguments().skip(first).map(|word| statement.number(word).ok());
    Some(DVec3::new(numbers.next()??, numbers.next()??, numbers.next()??).as_vec3())
        .filter(|numbers| numbers.is_finite())
}

/// Old Windows programs print NaN as `-1.#IND`, for a face that was never unwrapped.
fn uv(statement: &Statement) -> Result<Vec2> {
    let number = |word: &[u8]| if word.contains(&b'#') { Ok(f64::NAN) } else { statement.number(word) };
    let mut numbers = statement.arguments().map(number);
    Ok(Vec2::new(numbers.next().unwrap_or(Ok(f64::NAN))? as f32, numbers.next().unwrap_or(Ok(0.0))? as f32))
}
