//! What the tests of traced pictures share.

use std::f64::consts::{PI, TAU};
use std::path::PathBuf;

use shellvox::glam::{DVec3, DVec4};
use shellvox::{Backend, Camera, Lens, Picture, Renderer, Scene, Settings, Shading};

use super::files::Folder;
use super::pictures::total;

pub fn traced(size: [u32; 2], samples: u32) -> Settings {
    let mut settings = Settings::default();
    (settings.size, settings.shading, settings.samples) = (size, Shading::Traced, samples);
    settings
}

pub fn draw(backend: Backend, scene: &Scene, camera: &Camera, settings: &Settings) -> Picture {
    Renderer::new(backend, scene).unwrap().render(camera, 0.0, settings).unwrap()
}

/// It looks at the origin, and sees this height.
pub fn orthographic(eye: DVec3, height: f64) -> Camera {
    let up = if eye.cross(DVec3::Y) == DVec3::ZERO { DVec3::Z } else { DVec3::Y };
    Camera::look_at(eye, DVec3::ZERO).with_up(up).with_lens(Lens::Orthographic { height })
}

pub fn mean(picture: &Picture) -> DVec4 {
    total(picture.pixels()) / picture.pixels().len() as f64
}

/// The direction of a place in an environment whose top is +y, from 0 to 1 across and down.
pub fn direction_at(across: f64, down: f64) -> DVec3 {
    let ((sin, cos), (radius, y)) = ((TAU * (across - 0.5)).sin_cos(), (PI * down).sin_cos());
    DVec3::new(radius * cos, y, radius * sin)
}

/// Writes `sky.exr`, with 128 × 64 pixels.
pub fn environment(folder: &Folder, radiance: impl Fn(DVec3) -> DVec3 + Sync) -> PathBuf {
    let texel = |x: usize, y: usize| -> (f32, f32, f32) {
        radiance(direction_at((x as f64 + 0.5) / 128.0, (y as f64 + 0.5) / 64.0)).as_vec3().into()
    };
    exr::prelude::write_rgb_file(folder.path("sky.exr"), 128, 64, texel).unwrap();
    folder.path("sky.exr")
}
