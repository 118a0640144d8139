//! Builds glTF files, and one that every rig test can start from.

use base64::Engine;
use serde_json::{Value, json};
use shellvox::glam::{DMat4, DQuat, DVec3};
use shellvox::{Animation, Mesh, Result};

use super::files::Folder;

#[derive(Clone)]
pub struct Gltf {
    pub json: Value,
    pub bytes: Vec<u8>,
}

impl Gltf {
    /// Node 0 has the mesh.
    pub fn of(mesh: &Mesh) -> Self {
        let json = json!({"asset": {"version": "2.0"}, "nodes": [{"mesh": 0}], "accessors": [], "bufferViews": []});
        let mut gltf = Self { json, bytes: Vec::new() };
        let positions = gltf.floats("VEC3", mesh.positions().iter().flat_map(DVec3::to_array));
        gltf.json["accessors"][0]["min"] = json!(mesh.bounds().min.as_vec3().to_array());
        gltf.json["accessors"][0]["max"] = json!(mesh.bounds().max.as_vec3().to_array());
        let indices = gltf.accessor("SCALAR", 5125, 4, mesh.triangles().concat().iter().flat_map(|i| i.to_le_bytes()));
        gltf.json["meshes"] = json!([{"primitives": [{"attributes": {"POSITION": positions}, "indices": indices}]}]);
        gltf
    }

    pub fn push(&mut self, list: &str, item: Value) -> usize {
        if self.json[list].is_null() {
            self.json[list] = json!([]);
        }
        self.json[list].as_array_mut().unwrap().push(item);
        self.json[list].as_array().unwrap().len() - 1
    }

    pub fn view(&mut self, bytes: &[u8]) -> usize {
        let view = json!({"buffer": 0, "byteOffset": self.bytes.len(), "byteLength": bytes.len()});
        self.bytes.extend(bytes);
        self.bytes.resize(self.bytes.len().next_multiple_of(4), 0);
        self.push("bufferViews", view)
    }

    pub fn accessor(&mut self, shape: &str, kind: u32, size: usize, bytes: impl IntoIterator<Item = u8>) -> usize {
        let bytes: Vec<u8> = bytes.into_iter().collect();
        let width = match shape {
            "SCALAR" => 1,
            "MAT4" => 16,
            vector => vector[3..].parse().unwrap(),
        };
        let (view, count) = (self.view(&bytes), bytes.len() / size / width);
        self.push("accessors", json!({"bufferView": view, "componentType": kind, "type": shape, "count": count}))
    }

    pub fn floats(&mut self, shape: &str, numbers: impl IntoIterator<Item = f64>) -> usize {
        self.accessor(shape, 5126, 4, numbers.into_iter().flat_map(|number| (number as f32).to_le_bytes()))
    }

    pub fn primitive(&mut self) -> &mut Value {
        &mut self.json["meshes"][0]["primitives"][0]
    }

    /// One set of four joints and weights for each vertex.
    pub fn grips(&mut self, set: usize, grips: impl Iterator<Item = ([u8; 4], [f64; 4])> + Clone) {
        let joints = self.accessor("VEC4", 5121, 1, grips.clone().flat_map(|(joints, _)| joints));
        let weights = self.floats("VEC4", grips.flat_map(|(_, weights)| weights));
        self.primitive()["attributes"][format!("JOINTS_{set}")] = joints.into();
        self.primitive()["attributes"][format!("WEIGHTS_{set}")] = weights.into();
    }

    /// A chain of joints under a new node, at these places in the mesh's space. Returns that node.
    pub fn skeleton(&mut self, places: &[DVec3]) -> usize {
        let armature = self.push("nodes", json!({}));
        for (index, place) in places.iter().enumerate() {
            let from_parent = place - index.checked_sub(1).map_or(DVec3::ZERO, |parent| places[parent]);
            let joint = self.push("nodes", json!({"translation": from_parent.to_array()}));
            self.json["nodes"][joint - 1]["children"] = json!([joint]);
        }
        let inverses = self.floats("MAT4", places.iter().flat_map(|&at| DMat4::from_translation(-at).to_cols_array()));
        let joints: Vec<usize> = (armature + 1..=armature + places.len()).collect();
        self.json["nodes"][0]["skin"] =
            self.push("skins", json!({"joints": joints, "inverseBindMatrices": inverses})).into();
        self.json["scenes"] = json!([{"nodes": [0, armature]}]);
        armature
    }

    /// Adds a channel to the clip of this name.
    pub fn animate(&mut self, clip: &str, (node, path): (usize, &str), kind: &str, times: &[f64], values: &[f64]) {
        let shape = match path {
            "rotation" => "VEC4",
            "weights" => "SCALAR",
            _ => "VEC3",
        };
        let (input, output) = (self.floats("SCALAR", times.to_vec()), self.floats(shape, values.to_vec()));
        let known = self.json["animations"]
            .as_array()
            .and_then(|all| all.iter().position(|animation| animation["name"] == clip));
        let clip =
            known.unwrap_or_else(|| self.push("animations", json!({"name": clip, "channels": [], "samplers": []})));
        let samplers = self.json["animations"][clip]["samplers"].as_array_mut().unwrap();
        samplers.push(json!({"input": input, "output": output, "interpolation": kind}));
        let channel = json!({"sampler": samplers.len() - 1, "target": {"node": node, "path": path}});
        self.json["animations"][clip]["channels"].as_array_mut().unwrap().push(channel);
    }

    pub fn text(&self) -> String {
        let (mut json, data) = (self.json.clone(), base64::engine::general_purpose::STANDARD.encode(&self.bytes));
        json["buffers"] =
            json!([{"byteLength": self.bytes.len(), "uri": format!("data:application/octet-stream;base64,{data}")}]);
        json.to_string()
    }

    pub fn glb(&self) -> Vec<u8> {
        let mut json = self.json.clone();
        json["buffers"] = json!([{"byteLength": self.bytes.len()}]);
        let text = json.to_string();
        let text = format!("{text:0$}", text.len().next_multiple_of(4));
        let word = |number: usize| (number as u32).to_le_bytes();
        let head = [*b"glTF", word(2), word(28 + text.len() + self.bytes.len()), word(text.len()), *b"JSON"];
        [head.as_flattened(), text.as_bytes(), &word(self.bytes.len()), b"BIN\0", &self.bytes].concat()
    }

    pub fn open(&self) -> Result<Animation> {
        Animation::open(Folder::new().write("rig.gltf", self.text()))
    }
}

/// A mesh that lies along x, with a joint at −1 and one at 0. Its first clip is still. `bend` lasts from 0.5 to 1.5 s,
/// and swells it, shifts it and bends it by 70° about an oblique axis. `twist` turns its end by 150°.
pub fn arm(mesh: &Mesh) -> Gltf {
    let mut gltf = Gltf::of(mesh);
    gltf.skeleton(&[DVec3::NEG_X, DVec3::ZERO]);
    let shares = mesh.positions().iter().map(|at| (0.5 + 0.6 * at.x).clamp(0.0, 1.0));
    gltf.grips(0, shares.map(|share| ([0, 1, 0, 0], [1.0 - share, share, 0.0, 0.0])));
    let swell = gltf.floats("VEC3", mesh.positions().iter().flat_map(|at| [0.0, 0.2 * at.y, 0.1 * at.z]));
    gltf.primitive()["targets"] = json!([{"POSITION": swell}]);
    let turns = |axis: DVec3, degrees: f64| {
        [DQuat::IDENTITY, DQuat::from_axis_angle(axis, degrees.to_radians())].map(|q| q.to_array())
    };
    gltf.animate("still", (3, "rotation"), "LINEAR", &[0.0, 1.0], &turns(DVec3::Z, 0.0).concat());
    gltf.animate("bend", (3, "rotation"), "LINEAR", &[0.5, 1.5], &turns(DVec3::new(0.0, 0.6, 0.8), 70.0).concat());
    gltf.animate("bend", (0, "weights"), "LINEAR", &[0.5, 1.5], &[0.0, 1.0]);
    gltf.animate("bend", (2, "translation"), "STEP", &[0.5, 1.25], &[-1.0, 0.0, 0.0, -1.2, 0.1, 0.0]);
    let grown = [[0.0; 3], [1.0; 3], [0.6; 3], [0.0; 3], [1.1, 1.2, 1.0], [0.0; 3]];
    gltf.animate("bend", (1, "scale"), "CUBICSPLINE", &[0.5, 1.5], &grown.concat());
    gltf.animate("twist", (3, "rotation"), "LINEAR", &[0.0, 2.0], &turns(DVec3::X, 150.0).concat());
    gltf
}
