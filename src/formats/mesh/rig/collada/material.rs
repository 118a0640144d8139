//! Collada's effects, in the common profile.

use std::path::Path;

use glam::{Affine2, Vec2, Vec3, Vec4};
use rustc_hash::FxHashMap;

use super::xml::{Element, Ids};
use crate::Result;
use crate::color::LUMINANCE;
use crate::formats::mesh::image::Textures;
use crate::formats::mesh::rig::builder::Builder;
use crate::mesh::{Channels, Input, Map, Material, Sampler, Wrap};

/// Each is read when a face first has it.
pub struct Materials<'a> {
    path: &'a Path,
    textures: Textures,
    /// By their effects.
    numbers: FxHashMap<Element<'a>, u32>,
}

/// An `<effect>`, whose inputs are such as `<diffuse>`.
#[derive(Clone, Copy)]
struct Effect<'a>(Element<'a>);

impl<'a> Materials<'a> {
    pub fn new(path: &'a Path) -> Self {
        Self { path, textures: Textures::default(), numbers: FxHashMap::default() }
    }

    /// The number of a `<material>` among the paint's.
    pub fn number(&mut self, material: Element<'a>, ids: &Ids<'a>, builder: &mut Builder) -> Result<u32> {
        let effect = material.child("instance_effect")?.link("url", &["effect"], ids)?;
        if !self.numbers.contains_key(&effect) {
            let material = self.read(Effect(effect), ids, builder)?;
            self.numbers.insert(effect, builder.paint.add_material(material));
        }
        Ok(self.numbers[&effect])
    }

    fn read(&mut self, effect: Effect<'a>, ids: &Ids<'a>, builder: &mut Builder) -> Result<Material> {
        let keeps_alpha = effect.texture("transparent").is_some();
        let mut map = |input| match effect.texture(input) {
            Some(texture) => self.map(effect, texture, keeps_alpha, ids, builder),
            None => Ok(None),
        };
        let color = |input| effect.numbers(input).map(|numbers| numbers.first_chunk().map(|&rgb| Vec3::from(rgb)));
        // A constant shader has its emission alone.
        let bare = if effect.0.below("constant").next().is_some() { Vec3::ZERO } else { Material::PLAIN_COLOR };
        Ok(Material {
            color: Input { map: map("diffuse")?, value: color("diffuse")?.unwrap_or(bare) },
            opacity: effect.opacity(map("transparent")?)?,
            emission: Input { map: map("emission")?, value: color("emission")?.unwrap_or_default() },
            ..Material::WHITE
        })
    }

    /// A `<texture>` names a sampler, which names a surface, which names an image. Version 1.5 and some exporters skip
    /// steps.
    fn map(
        &mut self,
        effect: Effect<'a>,
        texture: Element<'a>,
        keeps_alpha: bool,
        ids: &Ids<'a>,
        builder: &mut Builder,
    ) -> Result<Option<Map>> {
        let name = texture.get("texture").unwrap_or_default();
        let sampler = effect.parameter(name);
        let within = |element: Option<Element<'a>>, child| element?.below(child).next();
        let surface = within(sampler, "source").map_or(name, Element::text);
        let image = match within(sampler, "instance_image") {
            Some(instance) => instance.link("url", &["image"], ids).ok(),
            None => ids.find(within(effect.parameter(surface), "init_from").map_or(surface, Element::text), &["image"]),
        };
        let file = within(image, "ref").or(within(image, "init_from")).map(Element::text);
        let Some(file) = file.filter(|file| !file.is_empty()) else {
            builder.skip_paint("a texture is left out, as it names no file; export the textures beside it");
            return Ok(None);
        };
        let file: Vec<u8> = percent_encoding::percent_decode_str(file.trim_start_matches("file://")).collect();
        let wrap = |axis| match within(sampler, axis).map(Element::text) {
            Some("MIRROR") => Wrap::Mirror,
            Some("CLAMP" | "BORDER" | "NONE") => Wrap::Clamp,
            _ => Wrap::Repeat,
        };
        let is_nearest = within(sampler, "magfilter").is_some_and(|filter| filter.text() == "NEAREST");
        let texture_from_uv = placement(texture)?;
        Ok(self.textures.linked(self.path, &file, keeps_alpha)?.map(|picture| Map {
            sampler: Sampler { wraps: ["wrap_s", "wrap_t"].map(wrap), is_nearest },
            uv_set: texture.get("texcoord").unwrap_or_default().to_owned(),
            texture_from_uv,
            ..Map::of(picture)
        }))
    }
}

/// By the extras that the exporters of Maya and 3ds Max write. A turn is about the middle of the picture.
fn placement(texture: Element) -> Result<Affine2> {
    let number = |name, default: f32| -> Result<f32> {
        let given = texture.below(name).next().map(Element::items).transpose()?;
        Ok(given.and_then(|numbers| numbers.first().copied()).unwrap_or(default))
    };
    let repeats = Vec2::new(number("repeatU", 1.0)?, number("repeatV", 1.0)?);
    let offset = Vec2::new(number("offsetU", 0.0)?, number("offsetV", 0.0)?);
    let middle = Affine2::from_translation(Vec2::splat(0.5));
    let turn = middle * Affine2::from_angle(number("rotateUV", 0.0)?.to_radians()) * middle.inverse();
    Ok(Affine2::from_scale_angle_translation(repeats, 0.0, offset) * turn)
}

impl<'a> Effect<'a> {
    fn input(self, name: &'static str) -> Option<Element<'a>> {
        self.0.below(name).next()
    }

    fn texture(self, input: &'static str) -> Option<Element<'a>> {
        self.input(input)?.all("texture").next()
    }

    fn parameter(self, sid: &str) -> Option<Element<'a>> {
        self.0.below("newparam").find(|parameter| parameter.get("sid") == Some(sid))
    }

    /// An input's own, or those of the parameter that it names. There are none if it has a texture.
    fn numbers(self, input: &'static str) -> Result<Vec<f32>> {
        let input = self.input(input);
        let named = input.and_then(|input| self.parameter(input.all("param").next()?.get("ref")?));
        let mut values = named.or(input).into_iter().flat_map(Element::children);
        let value = values.find(|value| value.name() == "color" || value.name().starts_with("float"));
        value.map_or(Ok(Vec::new()), Element::items)
    }

    /// `<transparent>`, of which this is the map, times `<transparency>`.
    fn opacity(self, map: Option<Map>) -> Result<Input> {
        let mode = self.input("transparent").and_then(|input| input.get("opaque"));
        let factor = self.numbers("transparency")?.first().copied().unwrap_or(1.0);
        // Exporters from before `opaque` meant the factor as its name says, and wrote 0 for what is opaque.
        let factor = if mode.is_none() && factor == 0.0 { 1.0 } else { factor };
        let is_by_color = mode.is_some_and(|mode| mode.starts_with("RGB"));
        let (base, gain) = if mode.is_some_and(|mode| mode.ends_with("ZERO")) { (1.0, -factor) } else { (0.0, factor) };
        let value = match self.numbers("transparent")?.first_chunk().map(|&rgba| Vec4::from(rgba)) {
            Some(color) if is_by_color => base + gain * color.truncate().dot(LUMINANCE),
            Some(color) => base + gain * color.w,
            None if self.texture("transparent").is_some() => 1.0,
            None => base + gain,
        };
        let channels = if is_by_color { Channels::GREY } else { Channels::Alpha };
        let map = map.map(|map| Map { channels, base, gain: Vec3::splat(gain), ..map });
        Ok(Input { value: Vec3::splat(value), map })
    }
}
