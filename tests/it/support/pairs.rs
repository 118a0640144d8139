//! The corpus's pairs of a volume and a mesh sequence, and the silhouette check.

use std::path::PathBuf;

use serde_json::Value;
use shellvox::glam::DVec3;
use shellvox::{Animation, Backend, Binding, CageKind, Camera, Lens, Model, Picture, Pipeline, Volume};

use super::corpus::corpus;
use super::models::in_place;
use super::pictures::{near_outline, read_png, renderer, unlit};

pub const PAIRS: [&str; 3] = ["fox", "cesium_man", "mannequin"];

pub struct Pair {
    pub folder: PathBuf,
    pub binding: Binding,
    truth: Value,
}

/// A mask, and the view that it shows.
pub struct Mask {
    pub name: String,
    pub camera: Camera,
    /// Counted from the first frame; `None` for the rest pose.
    pub frame: Option<usize>,
}

impl Pair {
    pub fn open(name: &str) -> Self {
        let folder = corpus().join("pairs").join(name);
        let truth = serde_json::from_slice(&std::fs::read(folder.join("truth.json")).unwrap()).unwrap();
        Self { truth, folder, binding: in_place(CageKind::Shell) }
    }

    pub fn volume(&self) -> Volume {
        Volume::open(self.folder.join("rest.nrrd")).unwrap()
    }

    pub fn moving(&self, volume: &Volume) -> Model {
        let animation = Animation::open_with_rest(self.folder.join("frames"), self.folder.join("rest.obj")).unwrap();
        Model::bound(volume.clone(), animation, &self.binding).unwrap()
    }

    pub fn at_rest(&self, volume: &Volume) -> Model {
        Model::bound(volume.clone(), Animation::open(self.folder.join("rest.obj")).unwrap(), &self.binding).unwrap()
    }

    pub fn masks(&self) -> Vec<Mask> {
        let point = |value: &Value| DVec3::from_array(serde_json::from_value(value.clone()).unwrap());
        let entries = ["masks", "rest_masks"].into_iter().flat_map(|key| self.truth[key].as_array().unwrap());
        let mask = |entry: &Value| Mask {
            name: entry["mask"].as_str().unwrap().to_owned(),
            camera: Camera::look_at(point(&entry["eye"]), point(&entry["target"]))
                .with_up(point(&entry["up"]))
                .with_lens(Lens::Perspective { fov_degrees: entry["vfov_deg"].as_f64().unwrap() }),
            frame: entry["frame_index"].as_u64().map(|index| index as usize),
        };
        entries.map(mask).collect()
    }

    pub fn assert_silhouettes(&self, backend: Backend, volume: &Volume) {
        let model = self.moving(volume);
        let mut renderer = renderer(backend, &model);
        self.assert_pictures(|mask, size| {
            let mut settings = unlit(size, Pipeline::Walk, None);
            settings.rest_pose = mask.frame.is_none();
            renderer.render(&mask.camera, mask.time(&model), &settings).unwrap()
        });
    }

    /// Over all masks, pixels with alpha ≥ 0.5 disagree with at most 0.3% of the masks' area, apart from those
    /// within 3 pixels of an outline.
    pub fn assert_pictures(&self, mut draw: impl FnMut(&Mask, [u32; 2]) -> Picture) {
        let (mut wrong, mut area) = (0, 0);
        for mask in self.masks() {
            let (size, frames) = read_png(&self.folder.join(&mask.name));
            let (picture, inside) = (draw(&mask, size), |at: usize| frames[0][at] > 127);
            let differing = (0..frames[0].len()).filter(|&at| (picture.pixels()[at][3] >= 0.5) != inside(at));
            wrong += differing.filter(|&at| !near_outline(size, at, 3, inside)).count();
            area += (0..frames[0].len()).filter(|&at| inside(at)).count();
        }
        let share = 100.0 * wrong as f64 / area as f64;
        println!("{}: {share:.4}% of the masks' area is wrong", self.folder.display());
        assert!(area > 100_000 && share <= 0.3, "{}: {share:.3}% of {area} pixels are wrong", self.folder.display());
    }
}

impl Mask {
    pub fn time(&self, model: &Model) -> f64 {
        let animation = model.animation().unwrap();
        animation.frames()[self.frame.unwrap_or(0)] as f64 / animation.fps()
    }
}
