//! Voxel art's metal and glass, from the settings that MagicaVoxel gives a colour. Only a traced picture shows them.

use super::{Classifier, MatterKind, Opacity};
use crate::volume::Swatch;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Material {
    /// Both are from 0 to 1.
    pub metal: f32,
    pub roughness: f32,
    /// The index of refraction, of 1 or more.
    pub refraction: f32,
}

impl Material {
    /// An opaque colour may be metal, and a translucent one glass.
    fn of(swatch: &Swatch, kind: MatterKind) -> Option<Self> {
        let name = swatch.properties.get("_type")?.as_str();
        let is_opaque = swatch.color?[3] == u8::MAX;
        let number = |keys: &[&str], usual: f32| swatch.number(keys).unwrap_or(usual).max(0.0);
        let metal = match name {
            _ if is_opaque != (kind == MatterKind::Surface) => return None,
            "_metal" => number(&["_metal", "_weight"], 0.0),
            "_blend" => number(&["_metal"], 0.0),
            "_glass" => 0.0,
            _ => return None,
        };
        // The file has the index less 1.
        let refraction = 1.0 + number(&["_ior"], 0.3);
        Some(Self { metal: metal.min(1.0), roughness: number(&["_rough"], 0.1).min(1.0), refraction })
    }
}

impl Classifier {
    /// Whether any voxel of a kind can have one.
    pub fn has_materials(&self, kind: MatterKind) -> bool {
        matches!(self.opacity, Opacity::Labels { .. })
            && self.meaning.palette.iter().any(|swatch| Material::of(swatch, kind).is_some())
    }

    pub fn material(&self, kind: MatterKind, voxel: &[f32]) -> Option<Material> {
        let Opacity::Labels { index } = self.opacity else { return None };
        Material::of(self.meaning.swatch(voxel[index] as i32)?, kind)
    }
}
