//! The parts of a glTF 2.0 document that we read. No index in it has been checked.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::Result;
use crate::formats::mesh::rig::broken;

/// Item `index` of one of the document's lists.
pub fn item<'a, T>(list: &'a [T], index: usize, what: &str) -> Result<&'a T> {
    list.get(index).ok_or_else(|| broken(format!("it names {what} {index}, and has {}", list.len())))
}

impl Document {
    /// The number of elements that an accessor states, or 0 if there is no such accessor.
    pub fn count(&self, accessor: usize) -> usize {
        self.accessors.get(accessor).map_or(0, |accessor| accessor.count)
    }
}

impl Node {
    pub fn is_visible(&self) -> bool {
        self.extensions.visibility.visible.unwrap_or(true)
    }
}

/// Declares structs whose fields may all be missing.
macro_rules! lenient {
    ($($name:ident { $($(#[$rule:meta])* $field:ident: $type:ty,)* })*) => {$(
        #[derive(Default, Deserialize)]
        #[serde(default, rename_all = "camelCase")]
        pub struct $name { $($(#[$rule])* pub $field: $type,)* }
    )*};
}

lenient! {
    Document {
        asset: Asset,
        extensions_required: Vec<String>,
        extensions_used: Vec<String>,
        scene: usize,
        scenes: Vec<Scene>,
        nodes: Vec<Node>,
        meshes: Vec<Mesh>,
        skins: Vec<Skin>,
        animations: Vec<Animation>,
        accessors: Vec<Accessor>,
        buffer_views: Vec<View>,
        buffers: Vec<Buffer>,
        materials: Vec<Material>,
        textures: Vec<Texture>,
        samplers: Vec<Sampler>,
        images: Vec<Image>,
        cameras: Vec<Camera>,
    }
    Camera { name: String, perspective: Lens, orthographic: Option<Lens>, }
    Lens { yfov: f64, ymag: f64, }
    Asset { version: String, }
    Scene { nodes: Vec<usize>, }
    Node {
        name: String,
        children: Vec<usize>,
        mesh: Option<usize>,
        skin: Option<usize>,
        camera: Option<usize>,
        matrix: Option<[f64; 16]>,
        translation: [f64; 3],
        rotation: Option<[f64; 4]>,
        scale: Option<[f64; 3]>,
        weights: Option<Vec<f64>>,
        extensions: NodeExtensions,
    }
    NodeExtensions {
        #[serde(rename = "KHR_node_visibility")] visibility: Visibility,
        #[serde(rename = "EXT_mesh_gpu_instancing")] instancing: Instancing,
    }
    Visibility { visible: Option<bool>, }
    Instancing { attributes: BTreeMap<String, usize>, }
    Mesh { name: String, primitives: Vec<Primitive>, weights: Vec<f64>, }
    Primitive {
        attributes: BTreeMap<String, usize>,
        indices: Option<usize>,
        material: Option<usize>,
        mode: Option<u32>,
        targets: Vec<BTreeMap<String, usize>>,
        extensions: Extensions,
    }
    Skin { joints: Vec<usize>, inverse_bind_matrices: Option<usize>, }
    Animation { name: String, channels: Vec<Channel>, samplers: Vec<Keys>, }
    Channel { sampler: usize, target: ChannelTarget, }
    ChannelTarget { node: Option<usize>, path: String, extensions: Extensions, }
    Pointer { pointer: String, }
    Keys { input: usize, output: usize, interpolation: Option<String>, }
    Accessor {
        buffer_view: Option<usize>,
        byte_offset: usize,
        component_type: u32,
        normalized: bool,
        count: usize,
        #[serde(rename = "type")] shape: String,
        sparse: Option<Sparse>,
    }
    Sparse { count: usize, indices: SparsePart, values: SparsePart, }
    SparsePart { buffer_view: usize, byte_offset: usize, component_type: u32, }
    View { buffer: usize, byte_offset: usize, byte_length: usize, byte_stride: Option<usize>, extensions: Extensions, }
    Buffer { uri: Option<String>, }
    Material {
        pbr_metallic_roughness: Surface,
        alpha_mode: String,
        alpha_cutoff: Option<f32>,
        emissive_factor: [f32; 3],
        emissive_texture: Option<TextureUse>,
        extensions: MaterialExtensions,
    }
    MaterialExtensions {
        #[serde(rename = "KHR_materials_pbrSpecularGlossiness")] glossy: Option<Box<Surface>>,
        #[serde(rename = "KHR_materials_emissive_strength")] strength: Strength,
        #[serde(rename = "KHR_materials_transmission")] transmission: Option<Transmission>,
        #[serde(rename = "KHR_materials_unlit")] unlit: Option<IgnoredAny>,
    }
    Strength { emissive_strength: Option<f32>, }
    Transmission { transmission_factor: f32, transmission_texture: Option<TextureUse>, }
    Surface {
        #[serde(alias = "diffuseFactor")] base_color_factor: Option<[f32; 4]>,
        #[serde(alias = "diffuseTexture")] base_color_texture: Option<TextureUse>,
    }
    TextureUse { index: usize, tex_coord: usize, extensions: Extensions, }
    TextureTransform { offset: [f32; 2], rotation: f32, scale: Option<[f32; 2]>, tex_coord: Option<usize>, }
    Texture { source: Option<usize>, sampler: Option<usize>, extensions: Extensions, }
    Source { source: Option<usize>, }
    Sampler { wrap_s: u32, wrap_t: u32, mag_filter: u32, }
    Image { uri: Option<String>, buffer_view: Option<usize>, }
    Extensions {
        #[serde(rename = "KHR_draco_mesh_compression")] draco: Option<Draco>,
        #[serde(rename = "EXT_meshopt_compression", alias = "KHR_meshopt_compression")] meshopt: Option<Meshopt>,
        #[serde(rename = "KHR_texture_transform")] transform: Option<TextureTransform>,
        #[serde(rename = "EXT_texture_webp")] webp: Source,
        #[serde(rename = "KHR_animation_pointer")] pointer: Option<Pointer>,
    }
    Draco { buffer_view: usize, attributes: BTreeMap<String, u32>, }
    Meshopt {
        buffer: usize,
        byte_offset: usize,
        byte_length: usize,
        byte_stride: usize,
        count: usize,
        mode: String,
        filter: Option<String>,
    }
}
