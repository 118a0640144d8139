//! Times shellvox's rasterizer beside the graphics hardware's, on the same entry faces. docs/performance.md explains it.

#[path = "../common/mod.rs"]
mod common;
mod faces;
mod hardware;

use clap::Parser;
use shellvox::{Camera, Fragment, Lens, Renderer, Settings};

use self::common::{Options, Outcome, Workload, median};
use self::hardware::{Hardware, Job};

/// The hardware moves each vertex to a 256th of a pixel, so a few rays at an edge get the neighbouring face.
const AGREEMENT: f64 = 0.995;
/// Two fragments are the same if they have one tetrahedron, and are this many pixel widths apart at most.
const DEPTH_PIXELS: f64 = 0.5;

const SCENES: [&str; 4] = ["ring", "ring-fur", "koi", "cloud"];

#[derive(Parser)]
struct Flags {
    #[arg(default_values = SCENES, value_parser = SCENES)]
    scenes: Vec<String>,
    #[command(flatten)]
    options: Options,
}

/// The medians of the stages `setup` and `raster`.
fn our_ms(renderer: &mut Renderer, camera: &Camera, settings: &Settings, count: u32) -> Outcome<[f64; 2]> {
    renderer.refine(camera, 0.0, settings)?;
    let frames: Vec<_> = (0..count).map(|_| renderer.draw(camera, 0.0, settings)).collect::<Result<_, _>>()?;
    let stages = || frames.iter().flat_map(|frame| frame.stages_ms());
    Ok(["setup", "raster"]
        .map(|wanted| median(stages().filter(|&(name, _)| name == wanted).map(|(_, ms)| ms).collect())))
}

fn compare(options: &Options, name: &str, hardware: &Hardware) -> Outcome<()> {
    let Workload { model, camera, settings, mut renderer } = options.workload(options.builtin(name)?)?;
    let [width, height] = settings.size;
    let [setup, raster] = our_ms(&mut renderer, &camera, &settings, options.count)?;
    let ours = renderer.fragments(&camera, 0.0, &settings)?;

    let Lens::Perspective { fov_degrees } = camera.lens else {
        return Err("the camera must have a perspective".into());
    };
    let pixel_growth = 2.0 * (0.5 * fov_degrees).to_radians().tan() / f64::from(height);
    let lens = hardware::Lens {
        scale: [f64::from(width), -f64::from(height)].map(|side| (2.0 / (side * pixel_growth)) as f32),
        near: model.volume().layout().voxel_edge() as f32,
        width,
    };
    let corners = faces::open_faces(&model.cage_at(0.0, 0)?.ok_or("the model has no cage")?, &camera);
    let job = Job { corners: &corners, lens, height, capacity: 2 * ours.len() + 1 };
    let (times, lists) = hardware.draw(&job, options.count)?;

    let has_twin = |ours: &&Fragment| {
        lists[(ours.pixel[1] * width + ours.pixel[0]) as usize].iter().any(|theirs| {
            let apart = (f64::from(theirs.distance) - ours.distance).abs();
            theirs.tetrahedron == ours.tetrahedron && apart <= DEPTH_PIXELS * pixel_growth * ours.distance
        })
    };
    let theirs: usize = lists.iter().map(Vec::len).sum();
    let share = ours.iter().filter(has_twin).count() as f64 / ours.len().max(theirs) as f64;
    println!("{name}, {width}x{height}, {} open faces", corners.len() / 3);
    println!(
        "  {raster:.3} ms for {} fragments on {}, after {setup:.3} ms of setup",
        ours.len(),
        renderer.device().name
    );
    println!("  {:.3} ms for {theirs} by the hardware of {}", median(times), hardware.name);
    println!("  {:.3}% are the same", 100.0 * share);
    if share.is_nan() || share < AGREEMENT {
        return Err("the fragments differ, so their times cannot be compared".into());
    }
    Ok(())
}

fn main() -> Outcome<()> {
    let (flags, hardware) = (Flags::parse(), pollster::block_on(Hardware::open())?);
    flags.scenes.iter().try_for_each(|name| compare(&flags.options, name, &hardware))
}
