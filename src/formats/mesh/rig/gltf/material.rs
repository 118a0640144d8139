//! glTF's materials: their base colours, alphas, transmission and emission.

use std::path::Path;
use std::sync::Arc;

use glam::{Affine2, Vec2, Vec3, Vec4};
use rustc_hash::FxHashMap;

use super::data::{Data, embedded, file_name};
use super::document::{self, TextureUse, item};
use crate::Result;
use crate::formats::mesh::image::{FORMATS, Textures};
use crate::formats::mesh::rig::builder::Builder;
use crate::mesh::{Channels, Input, Map, Material, Sampler, Texture, Wrap, opacity_of_glass};

const NEAREST: u32 = 9728;
const CLAMP_TO_EDGE: u32 = 33_071;
const MIRRORED_REPEAT: u32 = 33_648;

/// Between glTF's coordinates, in which v points down, and ours, in either direction.
pub const FLIP: Affine2 = Affine2::from_cols(Vec2::X, Vec2::NEG_Y, Vec2::Y);

/// Each is read when a face first has it, as a file may hold many for its variants.
pub struct Materials<'a> {
    data: &'a Data<'a>,
    path: &'a Path,
    textures: Textures,
    numbers: FxHashMap<usize, u32>,
}

impl<'a> Materials<'a> {
    pub fn new(data: &'a Data<'a>, path: &'a Path) -> Self {
        Self { data, path, textures: Textures::default(), numbers: FxHashMap::default() }
    }

    /// The number among the paint's materials of one of the document's.
    pub fn number(&mut self, index: usize, builder: &mut Builder) -> Result<u32> {
        if !self.numbers.contains_key(&index) {
            let material = self.read(item(&self.data.document.materials, index, "material")?, builder)?;
            self.numbers.insert(index, builder.paint.add_material(material));
        }
        Ok(self.numbers[&index])
    }

    fn read(&mut self, material: &document::Material, builder: &mut Builder) -> Result<Material> {
        let extensions = &material.extensions;
        let surface = extensions.glossy.as_deref().unwrap_or(&material.pbr_metallic_roughness);
        let factor = surface.base_color_factor.map_or(Vec4::ONE, Vec4::from);
        let (color, alpha) = (factor.truncate(), Vec3::splat(factor.w));
        let (has_alpha, cutoff) = match &*material.alpha_mode {
            "BLEND" => (true, None),
            "MASK" => (true, Some(material.alpha_cutoff.unwrap_or(0.5))),
            _ => (false, Some(0.0)),
        };
        let map = self.map(&surface.base_color_texture, color, has_alpha, builder)?;
        let mask = map.clone().filter(|map| map.texture.has_alpha());
        let emission = Vec3::from(material.emissive_factor) * extensions.strength.emissive_strength.unwrap_or(1.0);
        let mut read = Material {
            color: Input { value: color, map },
            opacity: Input { value: alpha, map: mask.map(|map| Map { channels: Channels::Alpha, gain: alpha, ..map }) },
            emission: Input {
                // If its texture is lost, all of a face would shine in place of a few lamps.
                value: if material.emissive_texture.is_some() { Vec3::ZERO } else { emission },
                map: self.map(&material.emissive_texture, emission, false, builder)?,
            },
            cutoff,
            transmission: 0.0,
            is_unlit: extensions.unlit.is_some(),
        };
        if let Some(glass) = &extensions.transmission {
            self.add_transmission(glass, has_alpha, &mut read, builder)?;
        }
        Ok(read)
    }

    /// Its texture serves as the opacity, unless the alpha does.
    fn add_transmission(
        &mut self,
        glass: &document::Transmission,
        has_alpha: bool,
        material: &mut Material,
        builder: &mut Builder,
    ) -> Result<()> {
        if glass.transmission_texture.is_none() {
            material.transmission = glass.transmission_factor;
        } else if has_alpha {
            builder.skip_paint("a transmission texture beside an alpha is not read; put both in the alpha");
        } else {
            let gain = Vec3::splat(opacity_of_glass(glass.transmission_factor) - 1.0);
            let map = self.map(&glass.transmission_texture, gain, false, builder)?;
            let map = map.map(|map| Map { channels: Channels::Mix(Vec3::X), base: 1.0, ..map });
            material.opacity = Input { value: Vec3::ONE, map };
            material.cutoff = None;
        }
        Ok(())
    }

    fn map(
        &mut self,
        used: &Option<TextureUse>,
        gain: Vec3,
        keeps_alpha: bool,
        builder: &mut Builder,
    ) -> Result<Option<Map>> {
        let Some(used) = used else { return Ok(None) };
        let document = self.data.document;
        let texture = item(&document.textures, used.index, "texture")?;
        let Some(source) = texture.source.or(texture.extensions.webp.source) else {
            builder.skip_paint(format!("a texture is left out, as it is no {FORMATS}; convert it"));
            return Ok(None);
        };
        let sampler = texture.sampler.and_then(|sampler| document.samplers.get(sampler));
        let moved = used.extensions.transform.as_ref();
        let transform = moved.map_or(Affine2::IDENTITY, |moved| {
            let scale = moved.scale.map_or(Vec2::ONE, Vec2::from);
            Affine2::from_scale_angle_translation(scale, -moved.rotation, moved.offset.into())
        });
        Ok(self.image(source, keeps_alpha)?.map(|texture| Map {
            sampler: sampler.map(sampler_of).unwrap_or_default(),
            uv_set: format!("TEXCOORD_{}", moved.and_then(|moved| moved.tex_coord).unwrap_or(used.tex_coord)),
            texture_from_uv: FLIP * transform * FLIP,
            gain,
            ..Map::of(texture)
        }))
    }

    fn image(&mut self, index: usize, keeps_alpha: bool) -> Result<Option<Arc<Texture>>> {
        let (data, path) = (self.data, self.path);
        let image = item(&data.document.images, index, "image")?;
        match (image.buffer_view, image.uri.as_deref()) {
            (Some(view), _) => self.textures.embedded(path, (index, ""), || data.view(view), keeps_alpha),
            (None, Some(uri)) => match uri.strip_prefix("data:") {
                Some(text) => self.textures.embedded(path, (index, ""), || embedded(text), keeps_alpha),
                None => self.textures.linked(path, &file_name(uri), keeps_alpha),
            },
            (None, None) => Ok(None),
        }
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
