//! FBX's materials, of whatever shader ufbx knows.

use std::path::Path;

use glam::{DAffine2, Vec3};
use rustc_hash::FxHashMap;
use ufbx::{MaterialMap, Texture};

use super::math::color;
use crate::Result;
use crate::formats::mesh::image::Textures;
use crate::formats::mesh::rig::builder::Builder;
use crate::mesh::{Input, Map, Material, Sampler};

/// Each is read when a face first has it.
pub struct Materials<'a> {
    path: &'a Path,
    textures: Textures,
    numbers: FxHashMap<u32, u32>,
}

impl<'a> Materials<'a> {
    pub fn new(path: &'a Path) -> Self {
        Self { path, textures: Textures::default(), numbers: FxHashMap::default() }
    }

    /// Its number among the paint's materials.
    pub fn number(&mut self, material: &ufbx::Material, builder: &mut Builder) -> Result<u32> {
        let id = material.element.typed_id;
        if !self.numbers.contains_key(&id) {
            let material = self.read(material, builder)?;
            self.numbers.insert(id, builder.paint.add_material(material));
        }
        Ok(self.numbers[&id])
    }

    /// A texture takes the place of a colour, and a factor multiplies either.
    fn read(&mut self, material: &ufbx::Material, builder: &mut Builder) -> Result<Material> {
        let (pbr, classic) = (&material.pbr, &material.fbx);
        let displacements = [&pbr.displacement_map, &classic.displacement, &classic.vector_displacement];
        if displacements.into_iter().any(|input| texture(input).is_some()) {
            builder.skip_paint("a material's displacement is not read; apply it to the mesh");
        }
        let mask =
            [&pbr.opacity, &classic.transparency_color, &classic.transparency_factor].into_iter().find_map(texture);
        let glow = texture(&pbr.emission_color).or(texture(&pbr.emission_factor));
        let [diffuse, strength] = [&pbr.base_factor, &pbr.emission_factor].map(|factor| number(factor).unwrap_or(1.0));
        let mut map = |texture: Option<&Texture>, gain: f32| {
            texture.map_or(Ok(None), |texture| self.map(texture, gain, mask.is_some(), builder))
        };
        let is_physical = material.features.pbr.enabled;
        Ok(Material {
            color: Input {
                value: value(&pbr.base_color).unwrap_or(Material::PLAIN_COLOR) * diffuse,
                map: map(texture(&pbr.base_color), diffuse)?,
            },
            opacity: Input {
                value: Vec3::splat(if mask.is_some() { 1.0 } else { opacity(material) }),
                map: map(mask, 1.0)?.map(Map::into_mask),
            },
            emission: Input {
                value: value(&pbr.emission_color).filter(|_| glow.is_none()).unwrap_or_default() * strength,
                map: map(glow, strength)?,
            },
            cutoff: None,
            // For a classic shader, ufbx gives the transparency here.
            transmission: number(&pbr.transmission_factor).filter(|_| is_physical).unwrap_or(0.0),
            is_unlit: material.features.unlit.enabled,
        })
    }

    fn map(&mut self, texture: &Texture, gain: f32, keeps_alpha: bool, builder: &mut Builder) -> Result<Option<Map>> {
        if texture.file_textures.len() != 1 {
            builder.skip_paint("of a layered or procedural texture, only the first picture is read; bake it to one");
        }
        let Some(file) = texture.file_textures.first() else { return Ok(None) };
        let name = if file.relative_filename.is_empty() { &file.absolute_filename } else { &file.relative_filename };
        let picture = if file.content.is_empty() {
            self.textures.linked(self.path, name.as_bytes(), keeps_alpha)?
        } else {
            // Textures that name one file share its content.
            let number = file.content.as_ptr().addr();
            self.textures.embedded(self.path, (number, name), || Ok(&file.content[..]), keeps_alpha)?
        };
        // In spite of its name, this is the texture's scaling, rotation and translation, which apply to the UVs.
        let m = &file.texture_to_uv;
        Ok(picture.map(|picture| Map {
            sampler: Sampler::clamping([file.wrap_u, file.wrap_v].map(|wrap| wrap == ufbx::WrapMode::Clamp)),
            uv_set: file.uv_set.to_string(),
            texture_from_uv: DAffine2::from_cols_array(&[m.m00, m.m10, m.m01, m.m11, m.m03, m.m13]).as_affine2(),
            gain: Vec3::splat(gain),
            ..Map::of(picture)
        }))
    }
}

fn texture(input: &MaterialMap) -> Option<&Texture> {
    input.texture.as_deref().filter(|_| input.texture_enabled)
}

fn value(input: &MaterialMap) -> Option<Vec3> {
    input.has_value.then(|| color(input.value_vec4))
}

fn number(input: &MaterialMap) -> Option<f32> {
    input.has_value.then_some(input.value_vec4.x as f32)
}

/// Programs disagree on which of a classic shader's colour and factor holds the transparency, and most add `Opacity`.
fn opacity(material: &ufbx::Material) -> f32 {
    let stated = || material.element.props.find_prop("Opacity").map(|prop| prop.value_vec4.x as f32);
    number(&material.pbr.opacity).or_else(stated).unwrap_or_else(|| {
        let tint = value(&material.fbx.transparency_color).map(|tint| tint.element_sum() / 3.0);
        1.0 - match (number(&material.fbx.transparency_factor), tint) {
            (Some(factor), Some(tint)) => factor * tint,
            // Maya always writes a factor of 1, and leaves a black colour out.
            (Some(factor), None) if factor < 1.0 => factor,
            (None, Some(tint)) => tint,
            _ => 0.0,
        }
    })
}
