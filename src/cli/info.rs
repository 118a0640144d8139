//! `shellvox info`.

use std::path::PathBuf;

use clap::Args;
use serde_json::{Map, Value, json};
use shellvox::{Animation, ModelFiles, Result, Scene, Volume};

use super::console;
use super::flags::input::{is_mesh, is_scene};
use super::flags::options::{Flags, Selection};

/// How a volume or a mesh is read.
struct Reading;

impl Selection for Reading {
    type Of = ModelFiles;

    fn takes(name: &str) -> bool {
        matches!(name, "resolution" | "grid" | "fps" | "clip")
    }
}

#[derive(Args)]
pub struct Info {
    /// A voxel file, builtin:NAME, a mesh or a rig, a folder or pattern of frames, or a scene file.
    file: PathBuf,
    /// Give a mesh's bounds at this moment.
    #[arg(long, value_name = "SECONDS", allow_negative_numbers = true)]
    time: Option<f64>,
    /// Print JSON.
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    reading: Flags<Reading>,
}

impl Info {
    pub fn run(self) -> Result<()> {
        let files = self.reading.files(&self.file)?;
        let facts = if is_scene(&self.file) {
            scene_facts(&Scene::open(&self.file)?)
        } else if is_mesh(&self.file) {
            let animation = files.fps.into_iter().try_fold(Animation::open(&self.file)?, Animation::with_fps)?;
            let played = files.clip.as_deref().into_iter().try_fold(animation, Animation::with_clip);
            mesh_facts(&played.map_err(|error| error.in_file(&self.file))?, self.time)?
        } else {
            volume_facts(&files.open_volume()?)?
        };
        if self.json {
            return console::print(format!("{facts:#}"));
        }
        facts
            .as_object()
            .into_iter()
            .flatten()
            .try_for_each(|(key, value)| console::print(format!("{key:<11} {}", plain(value))))
    }
}

fn volume_facts(volume: &Volume) -> Result<Value> {
    let (layout, census) = (volume.layout(), volume.frame(0)?.census()?);
    let channels = layout.channels().iter().map(|channel| {
        json!({"name": channel.name, "role": format!("{:?}", channel.role).to_lowercase(), "type": channel.value_type.name()})
    });
    let mut facts = json!({
        "kind": "volume",
        "size": layout.size().to_array(),
        "voxels": census.voxels,
        "centroid": census.centroid.map(|centroid| centroid.to_array()),
        "origin": layout.world_from_index().translation.to_array(),
        "axes": layout.world_from_index().matrix3.to_cols_array_2d(),
        "channels": channels.collect::<Vec<_>>(),
        "levels": layout.coarsest_level() + 1,
    });
    if let Some((style, range)) = volume.appearance().style.as_ref().zip(volume.value_range()) {
        facts["range"] = json!([range.min, range.max]);
        facts["look"] = style.name().into();
    }
    if let frames @ [first, .., last] = volume.frames() {
        facts["frames"] = json!({"count": frames.len(), "first": first, "last": last});
    }
    if let Some(window) = volume.appearance().window {
        facts["window"] = json!([window.level, window.width]);
    }
    if let parts @ [_, ..] = &volume.parts()?[..] {
        facts["parts"] = parts.iter().map(|part| json!({"name": part.name, "label": part.label})).collect();
    }
    if let Some((bricks, bytes)) = census.bricks.zip(census.brick_bytes) {
        facts["bricks"] = bricks.into();
        facts["brick_bytes"] = bytes.into();
    }
    Ok(facts)
}

fn mesh_facts(animation: &Animation, time: Option<f64>) -> Result<Value> {
    let frames = animation.frames();
    let [first, last] = [frames[0], frames[frames.len() - 1]];
    let clip = |name: &str, [start, end]: [f64; 2]| json!({"name": name, "start": start, "end": end});
    let mut clips: Vec<Value> = animation.clips().iter().map(|each| clip(&each.name, [each.start, each.end])).collect();
    if clips.is_empty() && first < last {
        clips.push(clip("sequence", animation.span()));
    }
    let bounds = match time {
        Some(time) => animation.mesh_at(time)?.bounds(),
        None => animation.rest().bounds(),
    };
    let mut facts = json!({
        "kind": "mesh",
        "vertices": animation.rest().positions().len(),
        "triangles": animation.rest().triangles().len(),
        "frames": {"count": frames.len(), "first": first, "last": last},
        "clips": clips,
        "parts": animation.parts().iter().map(|name| json!({"name": name})).collect::<Value>(),
        "bounds": {"min": bounds.min.to_array(), "max": bounds.max.to_array()},
    });
    if let Some(cells) = animation.cells() {
        facts["tetrahedra"] = cells.len().into();
    }
    Ok(facts)
}

fn scene_facts(scene: &Scene) -> Value {
    let (frames, bounds) = (scene.frames(), scene.bounds());
    json!({
        "kind": "scene",
        "models": scene.models().len(),
        "instances": scene.instances().len(),
        "lights": scene.lights().len(),
        "frames": {"count": frames.len(), "first": frames[0], "last": frames[frames.len() - 1]},
        "fps": scene.fps(),
        "bounds": {"min": bounds.min.to_array(), "max": bounds.max.to_array()},
    })
}

/// A value for people: no quotes, and floats to seven digits.
fn plain(value: &Value) -> String {
    let fields =
        |map: &Map<String, Value>| map.iter().map(|(key, value)| format!("{key} {}", plain(value))).collect::<Vec<_>>();
    match value {
        Value::String(text) => text.clone(),
        Value::Number(number) if number.is_f64() => (number.as_f64().unwrap_or_default() as f32).to_string(),
        Value::Array(items) if items.iter().any(Value::is_object) => {
            items.iter().map(plain).collect::<Vec<_>>().join("; ")
        }
        Value::Array(items) if !items.is_empty() => {
            format!("({})", items.iter().map(plain).collect::<Vec<_>>().join(", "))
        }
        Value::Object(map) => fields(map).join(", "),
        Value::Null | Value::Array(_) => "none".to_owned(),
        other => other.to_string(),
    }
}
