//! `shellvox info`.

use std::path::PathBuf;

use clap::Args;
use serde_json::{Map, Value, json};
use shellvox::{Animation, Mesh, Result, Volume};

use super::console;
use super::input::{VolumeFlags, has_extension, is_mesh};

#[derive(Args)]
pub struct Info {
    /// A voxel file, builtin:NAME, an OBJ, PLY or STL file, or a folder or pattern of OBJ frames.
    file: PathBuf,
    /// Give a mesh's bounds at this moment.
    #[arg(long, value_name = "SECONDS", allow_negative_numbers = true)]
    time: Option<f64>,
    /// Frames a second.
    #[arg(long, value_name = "N", default_value_t = 24.0)]
    fps: f64,
    #[command(flatten)]
    volume: VolumeFlags,
    /// Print JSON.
    #[arg(long)]
    json: bool,
}

impl Info {
    pub fn run(self) -> Result<()> {
        let facts = match self.volume.builtin(&self.file)? {
            Some(builtin) => volume_facts(&builtin.volume()?)?,
            None if has_extension(&self.file, &["ply", "stl"]) => {
                mesh_facts(&Animation::still(Mesh::open(&self.file)?), self.time)?
            }
            None if is_mesh(&self.file) => mesh_facts(&Animation::open(&self.file)?.with_fps(self.fps)?, self.time)?,
            None => volume_facts(&self.volume.open(&self.file)?)?,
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
    let (layout, census) = (volume.layout(), volume.census()?);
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
        (facts["range"], facts["look"]) = (json!([range.min, range.max]), style.name().into());
    }
    if let Some(window) = volume.appearance().window {
        facts["window"] = json!([window.level, window.width]);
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
    let seconds = |frame: i64| frame as f64 / animation.fps();
    let clip = (first < last).then(|| json!({"name": "sequence", "start": seconds(first), "end": seconds(last)}));
    let bounds = match time {
        Some(time) => animation.mesh_at(time)?.bounds(),
        None => animation.rest().bounds(),
    };
    Ok(json!({
        "kind": "mesh",
        "vertices": animation.rest().positions().len(),
        "triangles": animation.rest().triangles().len(),
        "frames": {"count": frames.len(), "first": first, "last": last},
        "clips": Vec::from_iter(clip),
        "bounds": {"min": bounds.min.to_array(), "max": bounds.max.to_array()},
    }))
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
