//! Which of a glTF file's extensions matter.

use super::document::Document;
use crate::formats::io::quoted;
use crate::formats::mesh::rig::builder::Builder;
use crate::{Error, Result};

/// Extensions that begin so are read.
const READ: [&str; 8] = [
    "KHR_mesh_quantization",
    "KHR_draco_mesh_compression",
    "EXT_meshopt_compression",
    "KHR_meshopt_compression",
    "EXT_mesh_gpu_instancing",
    "KHR_animation_pointer",
    "KHR_node_visibility",
    "KHR_texture_transform",
];
/// Of these, we read what gives a surface its colour, its opacity or its emission, or warn where it is used. The rest
/// is about gloss.
const OF_MATERIALS: [&str; 4] = ["KHR_materials_", "KHR_texture_basisu", "EXT_texture_", "MSFT_texture_"];
/// These move, hide and colour nothing.
const HARMLESS: [&str; 11] = [
    "KHR_lights_",
    "EXT_lights_",
    "KHR_xmp",
    "KHR_audio",
    "KHR_node_hoverability",
    "KHR_node_selectability",
    "EXT_mesh_features",
    "EXT_instance_features",
    "EXT_structural_metadata",
    "EXT_mesh_manifold",
    "MSFT_lod",
];

/// Any other is refused if the file needs it, and is else named.
pub fn check(document: &Document, builder: &mut Builder) -> Result<()> {
    let is_unknown = |name: &&String| !READ.iter().chain(&OF_MATERIALS).chain(&HARMLESS).any(|it| name.starts_with(it));
    if let Some(name) = document.extensions_required.iter().find(is_unknown) {
        return Err(Error::input(format!("it needs the extension {}", quoted(name)), "export it without that"));
    }
    for name in document.extensions_used.iter().filter(is_unknown) {
        builder.skip(format!("the extension {} is not read; export the file without it", quoted(name)));
    }
    Ok(())
}
