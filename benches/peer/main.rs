//! Times shellvox beside NanoVDB, and beside resampling each pose. docs/performance.md explains the rows.

#[path = "../common/mod.rs"]
mod common;
mod nanovdb;

use std::path::PathBuf;

use clap::Parser;
use shellvox::glam::DAffine3;
use shellvox::{
    Alignment, Backend, Binding, Builtin, CageKind, Camera, Model, Pipeline, Poser, PoserOptions, Renderer, Scene,
    Settings,
};

use self::common::{Options, Outcome, Workload, median};
use self::nanovdb::NanoVdb;

/// The alpha channels must agree to this many decibels.
const AGREEMENT_DB: f64 = 40.0;

const SCENES: [&str; 3] = ["ring", "ring-fur", "cloud"];

#[derive(Parser)]
struct Flags {
    #[arg(default_values = SCENES, value_parser = SCENES)]
    scenes: Vec<String>,
    /// The folder that holds NanoVDB's headers, as nanovdb/.
    #[arg(long, default_value = "/usr/include")]
    include: PathBuf,
    #[command(flatten)]
    options: Options,
}

/// The median over one second of a model's motion, once its bricks are loaded.
fn frame_ms(renderer: &mut Renderer, camera: &Camera, settings: &Settings, count: u32) -> Outcome<f64> {
    let times = || (0..count).map(|index| f64::from(index) / f64::from(count));
    times().try_for_each(|time| renderer.refine(camera, time, settings).map(drop))?;
    let frames = times().map(|time| renderer.draw(camera, time, settings).map(|stats| stats.total_ms()));
    Ok(median(frames.collect::<Result<_, _>>()?))
}

/// Over the pixels that either covers.
fn alpha_db(ours: &[[f32; 4]], theirs: &[f32]) -> f64 {
    let covered = ours.iter().map(|pixel| pixel[3]).zip(theirs).filter(|&(ours, &theirs)| ours + theirs > 0.0);
    let squares: Vec<f64> = covered.map(|(ours, theirs)| f64::from(ours - theirs).powi(2)).collect();
    10.0 * (squares.len() as f64 / squares.iter().sum::<f64>()).log10()
}

/// The milliseconds to resample a pose into an octree on the host, and to cast it. Its upload is left out.
fn resampled_ms(builtin: Builtin, model: &Model, settings: &Settings, count: u32) -> Outcome<[f64; 2]> {
    let mut binding = Binding::default();
    binding.cage = CageKind::Solid;
    binding.alignment = Alignment::Fixed(DAffine3::IDENTITY);
    let solid = Model::bound(model.volume().clone(), builtin.animation()?, &binding)?;
    let mut poser = Poser::new(&solid, &PoserOptions::default())?;
    // The first pose fills the cache of the source's voxels.
    poser.pose(Some(0.0))?;
    let mut renderer = Renderer::new(Backend::Auto, &Scene::single(Model::still(poser.pose(Some(0.0))?)?))?;
    Ok([poser.resample_ms(), frame_ms(&mut renderer, &builtin.camera(), settings, count)?])
}

fn compare(Flags { options, include, .. }: &Flags, name: &str, peer: &mut Option<NanoVdb>) -> Outcome<()> {
    let builtin = options.builtin(name)?;
    let Workload { model, camera, mut settings, mut renderer } = options.workload(builtin)?;
    let peer = match peer {
        Some(peer) => peer,
        none => none.insert(NanoVdb::build(include, renderer.device().backend == "cuda")?),
    };
    println!("{name} on {}, {}x{}", renderer.device().name, settings.size[0], settings.size[1]);
    let row = |method: &str, ms: f64, remark: &str| println!("  {method:<32}{ms:>9.3} ms  {remark}");
    let pipelines =
        [(Pipeline::Walk, "walk, deformed"), (Pipeline::Full, "full, deformed"), (Pipeline::Direct, "direct, still")];
    for (pipeline, method) in pipelines {
        settings.pipeline = pipeline;
        row(method, frame_ms(&mut renderer, &camera, &settings, options.count)?, "");
    }

    let direct = renderer.render(&camera, 0.0, &settings)?;
    let timed = peer.time(model.volume(), &camera, &settings, options.count)?;
    for (timed, method) in timed.iter().zip(["NanoVDB, still, its own sampler", "NanoVDB, still, tuned"]) {
        let agreement = alpha_db(direct.pixels(), &timed.alpha);
        row(method, timed.median_ms, &format!("alpha agrees with direct to {agreement:.1} dB"));
        if agreement.is_nan() || agreement < AGREEMENT_DB {
            return Err("the pictures differ, so their times cannot be compared".into());
        }
    }
    let [resample, cast] = resampled_ms(builtin, &model, &settings, options.count)?;
    row("resampled, then cast", resample + cast, &format!("of which {cast:.3} ms is the cast"));
    Ok(())
}

fn main() -> Outcome<()> {
    let flags = Flags::parse();
    let mut peer = None;
    flags.scenes.iter().try_for_each(|name| compare(&flags, name, &mut peer))
}
