//! Gives the built-in scan a new pose for each frame, as a simulation would, and times that.
//!
//! `tools/time_python.py` does the same from Python.

use std::time::Instant;

use shellvox::{Backend, CameraOptions, ModelFiles, Renderer, Scene};

#[global_allocator]
static ALLOCATOR: shellvox::cli::Allocator = shellvox::cli::Allocator;

const FRAMES: usize = 200;

fn main() -> shellvox::Result<()> {
    let mut files = ModelFiles::default();
    files.volume = "builtin:scan".into();
    let scene = Scene::load(&files)?;
    let mut settings = scene.settings();
    settings.samples = 1;
    let camera = CameraOptions::default().camera(&scene, 0.0, settings.size)?;
    let model = &scene.models()[0];
    let rest = model.animation().expect("a built-in model has a mesh").rest();
    let size = rest.bounds().diagonal();
    let mut renderer = Renderer::new(Backend::Auto, &scene)?;

    let (mut drawn, mut fetched) = (Vec::new(), Vec::new());
    for frame in 0..FRAMES {
        let wave = |along: f64| 0.02 * size * (9.0 * along / size + 0.1 * frame as f64).sin();
        let vertices = rest.positions().iter().map(|at| at.with_x(at.x + wave(at.y))).collect();
        let began = Instant::now();
        renderer.set_scene(&scene.with_first_model(model.posed(vertices)?)?)?;
        renderer.refine(&camera, 0.0, &settings)?;
        drawn.push(began.elapsed());
        renderer.picture()?;
        fetched.push(began.elapsed());
    }
    for (what, mut times) in [("posed and drawn", drawn), ("and fetched", fetched)] {
        times.sort();
        println!("{what}: {:.2?}", times[FRAMES / 2]);
    }
    Ok(())
}
