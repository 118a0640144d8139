//! The colour, the opacity and the normal of a mesh at every point of its surface. Colours are in linear light, from 0
//! to 1.

use glam::{DVec3, Vec2, Vec3, Vec4};

use super::Mesh;
use super::material::{Input, Material, Uvs};
use super::triangle::{area, barycentric};
use crate::color::linear_from_srgb;

/// An opacity below the first is clear, and one from the second on is opaque. Lossy textures miss 0 and 1, and a
/// surface is drawn better than a medium that is nearly opaque.
const TRANSLUCENT: [f32; 2] = [0.02, 0.95];

/// A mesh, and the paint of each of its triangles.
pub(crate) struct PaintedMesh {
    /// Its file says that +Z is up.
    pub z_up: bool,
    pub mesh: Mesh,
    pub paint: Paint,
}

pub(crate) struct Paint {
    /// One a triangle.
    pub face_paints: Vec<FacePaint>,
    /// The first is white.
    pub materials: Vec<Material>,
    /// At each triangle's corners, as far as its file has them. They may be of any length, stale or not finite.
    pub normals: Vec<Option<[Vec3; 3]>>,
}

/// How one triangle is painted.
#[derive(Clone, Copy)]
pub(crate) struct FacePaint {
    /// One of [`Paint::materials`].
    material: u32,
    /// Its corners' colours and alphas, which multiply the material's.
    tints: [Vec4; 3],
    /// For each of [`Material::maps`], in its texture's space. They are NaN where there are none.
    uvs: [Uvs; 3],
}

impl FacePaint {
    /// A face that has no colour.
    pub const PLAIN: Self = Self::blend([Material::PLAIN_COLOR; 3]);

    /// An opaque blend of its corners' colours.
    pub const fn blend([a, b, c]: [Vec3; 3]) -> Self {
        let tints = [Vec4::new(a.x, a.y, a.z, 1.0), Vec4::new(b.x, b.y, b.z, 1.0), Vec4::new(c.x, c.y, c.z, 1.0)];
        Self { material: 0, tints, uvs: [[Vec2::NAN; 3]; 3] }
    }

    /// From sRGB-encoded corners, clamped to between 0 and 1.
    pub fn from_srgb(corners: [Vec3; 3]) -> Self {
        Self::blend(corners.map(|color| color.max(Vec3::ZERO).min(Vec3::ONE).map(linear_from_srgb)))
    }

    /// Its material times these colours and alphas of its corners.
    pub fn tinted(self, tints: [Vec4; 3]) -> Self {
        Self { tints: tints.map(|tint| tint.max(Vec4::ZERO).min(Vec4::ONE)), ..self }
    }

    /// Those at which its colour is read, if it has any.
    pub fn uvs(&self) -> Option<Uvs> {
        usable(self.uvs[0])
    }

    /// For a triangle whose last two corners have changed places.
    pub fn turn_over(&mut self) {
        self.tints.swap(1, 2);
        self.uvs.iter_mut().for_each(|uvs| uvs.swap(1, 2));
    }
}

/// Some exporters write NaN or huge numbers for a face that was never unwrapped.
fn usable(uvs: Uvs) -> Option<Uvs> {
    uvs.iter().all(|uv| uv.abs().cmplt(Vec2::splat(1e15)).all()).then_some(uvs)
}

impl Default for Paint {
    fn default() -> Self {
        Self { face_paints: Vec::new(), materials: vec![Material::WHITE], normals: Vec::new() }
    }
}

impl Paint {
    /// Returns its number.
    pub fn add_material(&mut self, material: Material) -> u32 {
        self.materials.push(material);
        self.materials.len() as u32 - 1
    }

    /// A face of one of the materials, with its coordinates for each of that one's maps.
    pub fn face_paint(&self, material: u32, uvs: [Option<Uvs>; 3]) -> FacePaint {
        let maps = self.materials[material as usize].maps();
        let placed = |input: usize| {
            let uvs = uvs[input].unwrap_or([Vec2::NAN; 3]);
            maps[input].map_or(uvs, |map| uvs.map(|uv| map.texture_from_uv.transform_point2(uv)))
        };
        FacePaint { material, tints: [Vec4::ONE; 3], uvs: std::array::from_fn(placed) }
    }

    /// Whether its colour comes from a texture.
    pub fn is_textured(&self, face: &FacePaint) -> bool {
        self.material(face).color.map.is_some() && face.uvs().is_some()
    }

    fn material(&self, face: &FacePaint) -> &Material {
        &self.materials[face.material as usize]
    }

    /// The colours of a face's corners, unless it has a texture.
    pub fn corner_colors(&self, face: &FacePaint) -> Option<[Vec3; 3]> {
        (!self.is_textured(face)).then(|| face.tints.map(|tint| self.material(face).color.value * tint.truncate()))
    }

    /// The surface around a point of a triangle that lies at `corners`, over a patch whose area is `patch`.
    pub fn spot(&self, triangle: usize, corners: [DVec3; 3], point: DVec3, patch: f64) -> Spot<'_> {
        let face = &self.face_paints[triangle];
        let weights = barycentric(corners, point).as_vec3();
        Spot { face, material: self.material(face), weights, share: (patch / area(corners)) as f32 }
    }

    /// Whether all of a triangle is certain to be opaque.
    pub fn is_opaque(&self, triangle: usize) -> bool {
        let face = &self.face_paints[triangle];
        let material = self.material(face);
        let is_opaque_at = |tint: &Vec4| material.stops(material.opacity.value.x * tint.w) >= TRANSLUCENT[1];
        material.opacity.map.is_none() && face.tints.iter().all(is_opaque_at)
    }

    /// Whether some of it may be neither clear nor opaque.
    pub fn is_translucent(&self) -> bool {
        let blends = |material: &Material| material.cutoff.is_none() || material.transmission > 0.0;
        (0..).zip(&self.face_paints).any(|(triangle, face)| !self.is_opaque(triangle) && blends(self.material(face)))
    }

    pub fn emits(&self) -> bool {
        self.face_paints.iter().any(|face| self.material(face).emits())
    }

    /// The colour of the whole mesh, if it has only one, is opaque and gives no light.
    pub fn only_color(&self) -> Option<Vec3> {
        let [color, ..] = self.corner_colors(self.face_paints.first()?)?;
        let is_alike = |(triangle, face)| self.corner_colors(face) == Some([color; 3]) && self.is_opaque(triangle);
        (self.face_paints.iter().enumerate().all(is_alike) && !self.emits()).then_some(color)
    }
}

/// A small patch of a triangle.
pub(crate) struct Spot<'a> {
    face: &'a FacePaint,
    material: &'a Material,
    /// Those of the corners at its middle.
    weights: Vec3,
    /// Of the triangle's area.
    share: f32,
}

impl Spot<'_> {
    fn read(&self, input: &Input, uvs: Uvs) -> Vec3 {
        let mapped = input.map.as_ref().zip(usable(uvs));
        mapped.map_or(input.value, |(map, uvs)| map.sample(uvs, self.weights, self.share)).max(Vec3::ZERO)
    }

    fn tint(&self) -> Vec4 {
        let [a, b, c] = self.face.tints;
        a + self.weights.y * (b - a) + self.weights.z * (c - a)
    }

    /// What it reflects and what it gives, summed, and in w the share that it gives. Bright light keeps its hue.
    pub fn color(&self) -> Vec4 {
        let reflected = self.read(&self.material.color, self.face.uvs[0]).min(Vec3::ONE) * self.tint().truncate();
        if self.material.is_unlit {
            return reflected.extend(1.0);
        }
        let emitted = self.read(&self.material.emission, self.face.uvs[2]).min(Vec3::splat(f32::MAX));
        let brightest = (reflected + emitted).max_element().max(f32::MIN_POSITIVE);
        ((reflected + emitted) / brightest.max(1.0)).extend(emitted.max_element() / brightest)
    }

    /// Exactly 0 where it is clear, and exactly 1 where it is opaque.
    pub fn opacity(&self) -> f32 {
        let alpha = self.read(&self.material.opacity, self.face.uvs[1]).x * self.tint().w.max(0.0);
        match self.material.stops(alpha) {
            opacity if opacity < TRANSLUCENT[0] => 0.0,
            opacity if opacity < TRANSLUCENT[1] => opacity,
            _ => 1.0,
        }
    }
}
