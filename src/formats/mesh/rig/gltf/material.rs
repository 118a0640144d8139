//! The base colours of glTF materials.

use std::path::Path;
use std::sync::Arc;

use glam::{Affine2, Vec2, Vec3, Vec4};
use rustc_hash::FxHashMap;

use super::data::{Data, embedded, file_name};
use super::document::{self, item};
use crate::Result;
use crate::formats::mesh::image::{Textures, decode};
use crate::formats::mesh::rig::builder::{Builder, Material};
use crate::mesh::{Sampler, Texture, Wrap};

const NEAREST: u32 = 9728;
const CLAMP_TO_EDGE: u32 = 33_071;
const MIRRORED_REPEAT: u32 = 33_648;

/// A material, and how it uses texture coordinates.
pub struct Finish {
    pub material: Material,
    pub uv_set: usize,
    transform: Affine2,
}

impl Finish {
    pub const NONE: Self = Self { material: Material::PLAIN, uv_set: 0, transform: Affine2::IDENTITY };

    /// In glTF, v points down.
    pub fn uv(&self, stored: Vec2) -> Vec2 {
        Vec2::Y + self.transform.transform_point2(stored) * Vec2::new(1.0, -1.0)
    }
}

fn image(data: &Data, path: &Path, index: usize) -> Result<Option<Arc<Texture>>> {
    let image = item(&data.document.images, index, "image")?;
    match (image.buffer_view, image.uri.as_deref()) {
        (Some(view), _) => decode(data.view(view)?, path),
        (None, Some(uri)) => match embedded(uri) {
            Some(bytes) => decode(&bytes?, path),
            None => Textures::default().get(path, &file_name(uri)),
        },
        (None, None) => Ok(None),
    }
}

fn sampler_of(sampler: &document::Sampler) -> Sampler {
    let wrap = |code| match code {
        CLAMP_TO_EDGE => Wrap::Clamp,
        MIRRORED_REPEAT => Wrap::Mirror,
        _ => Wrap::Repeat,
    };
    Sampler { wraps: [sampler.wrap_s, sampler.wrap_t].map(wrap), is_nearest: sampler.mag_filter == NEAREST }
}

pub fn finishes(data: &Data, path: &Path, builder: &mut Builder) -> Result<Vec<Finish>> {
    let document = data.document;
    let mut images = FxHashMap::default();
    let mut finishes = Vec::new();
    for material in &document.materials {
        let surface = material.extensions.glossy.as_deref().unwrap_or(&material.pbr_metallic_roughness);
        let color = surface.base_color_factor.map_or(Vec3::ONE, |factor| Vec4::from(factor).truncate());
        let mut finish = Finish { material: Material { color, map: None }, ..Finish::NONE };
        if let Some(used) = &surface.base_color_texture {
            let texture = item(&document.textures, used.index, "texture")?;
            let picture = match texture.source {
                Some(source) => images.entry(source).or_insert_with(|| image(data, path, source)).clone()?,
                None => {
                    log::warn!("{}: a texture is left out, as it is neither PNG nor JPEG; convert it", path.display());
                    None
                }
            };
            let sampler = texture.sampler.and_then(|sampler| document.samplers.get(sampler));
            finish.material = builder.textured(color, picture, color, sampler.map(sampler_of).unwrap_or_default());
            finish.uv_set = used.tex_coord;
            if let Some(moved) = &used.extensions.transform {
                let scale = moved.scale.map_or(Vec2::ONE, Vec2::from);
                finish.transform = Affine2::from_scale_angle_translation(scale, -moved.rotation, moved.offset.into());
                finish.uv_set = moved.tex_coord.unwrap_or(used.tex_coord);
            }
        }
        finishes.push(finish);
    }
    Ok(finishes)
}
