//! Small inputs that ask for huge work are refused at once, or cost in proportion.

use std::time::Instant;

use shellvox::glam::{DAffine3, DVec3, UVec3};
use shellvox::{
    Appearance, Backend, Camera, Channel, Instance, Layout, Lens, Model, Pipeline, Renderer, Role, Scene, ValueType,
    Volume,
};

use crate::support::files::{Folder, assert_refused};
use crate::support::pictures::{on_both_backends, unlit};
use crate::support::vox::{chunk, dictionary, file, material, model, palette, words};

on_both_backends!(a_crowd_in_one_spot_adds_its_depths);

/// How many times as long 16 times the work takes, at best of some tries. A square would be 256.
fn growth(few: usize, work: impl Fn(usize)) -> f64 {
    let seconds = |count: usize| {
        let start = Instant::now();
        work(count);
        start.elapsed().as_secs_f64()
    };
    let best = |count: usize| (0..3).map(|_| seconds(count)).fold(f64::MAX, f64::min);
    best(16 * few) / best(few)
}

/// A slab 16 voxels deep, behind 16 empty ones, with this optical depth.
fn slab(depth: f32) -> Model {
    let channels = Channel::colored(ValueType::F32, &[Role::Alpha]);
    let layout = Layout::new(UVec3::new(16, 16, 32), DAffine3::IDENTITY, channels).unwrap();
    let alpha = 1.0 - (-0.125_f32).exp();
    let volume = Volume::from_fn(layout, |at, voxel| voxel.fill(if at.z < 16 { alpha } else { 0.0 })).unwrap();
    thinned(&volume, depth / 2.0)
}

fn thinned(volume: &Volume, density: f32) -> Model {
    let mut appearance = Appearance::default();
    appearance.density = density;
    Model::still(volume.with_appearance(&appearance).unwrap()).unwrap()
}

/// The opacity of some instances, each a little behind another, in no order.
fn alpha_of_crowd(backend: Backend, model: Model, count: usize) -> f32 {
    let instance = |n: usize| {
        let mut instance = Instance::of(0);
        instance.transform = DAffine3::from_translation(DVec3::Z * 6.0 * (n as f64 * 0.618_034).fract());
        instance
    };
    let scene = Scene::new(vec![model], (0..count).map(instance).collect()).unwrap();
    let target = DVec3::new(4.3, 5.1, 0.0);
    let camera = Camera::look_at(target + DVec3::Z * 200.0, target).with_lens(Lens::Orthographic { height: 2.0 });
    let settings = unlit([4, 4], Pipeline::Walk, Some(0));
    Renderer::new(backend, &scene).unwrap().render(&camera, 0.0, &settings).unwrap().pixels()[5][3]
}

fn a_crowd_in_one_spot_adds_its_depths(backend: Backend) {
    let cube = Vec::from_iter((0..4096).map(|n: u32| [n % 16, n / 16 % 16, n / 256, 1].map(|part| part as u8)));
    let art = file(200, &[model([16; 3], &cube), palette(), material(1, &[("_type", "_glass"), ("_trans", "0.9")])]);
    let glass = Volume::open(Folder::new().write("glass.vox", art)).unwrap();
    let alone = alpha_of_crowd(backend, thinned(&glass, 1.0), 1);
    for count in [20, 500] {
        let share = 1.0 / count as f32;
        let [fog, cubes] = [slab(share), thinned(&glass, share)].map(|model| alpha_of_crowd(backend, model, count));
        assert!((fog - (1.0 - (-1.0_f32).exp())).abs() < 0.01, "{count}: {fog}");
        assert!(alone > 0.3 && (cubes - alone).abs() < 0.01, "{count}: {cubes} is not {alone}");
    }
}

#[test]
fn overlapping_instances_cost_in_proportion() {
    let growth = growth(400, |count| _ = alpha_of_crowd(Backend::Cpu, slab(1.0 / count as f32), count));
    assert!(growth < 48.0, "{growth}");
}

#[test]
fn listed_instances_cost_in_proportion() {
    let folder = Folder::new();
    folder.write("a.vox", file(200, &[model([1; 3], &[[0, 0, 0, 1]])]));
    let growth = growth(3000, |count| {
        let text = "[[model]]\nvolume = \"a.vox\"\n".to_owned() + &"[[instance]]\n".repeat(count);
        assert_eq!(Scene::open(folder.write("a.toml", text)).unwrap().instances().len(), count);
    });
    assert!(growth < 48.0, "{growth}");
}

/// Copies of a model that has one voxel in each of its 32³ bricks.
fn sparse_copies(count: i32) -> Vec<u8> {
    let voxels = Vec::from_iter(
        (0..1 << 15).map(|n: u32| [n % 32 * 8, n / 32 % 32 * 8, n / 1024 * 8, 1].map(|part| part as u8)),
    );
    let transform = |number: i32, child: i32, frame: &[(&str, &str)]| {
        chunk("nTRN", &[words(&[number, 0, child, -1, 0, 1]), dictionary(frame)].concat())
    };
    let group = chunk("nGRP", &words(&[vec![1, 0, count], (3..3 + count).collect()].concat()));
    let mut chunks =
        vec![model([256; 3], &voxels), transform(0, 1, &[]), group, chunk("nSHP", &words(&[2, 0, 1, 0, 0]))];
    chunks.extend((0..count).map(|n| transform(3 + n, 2, &[("_t", &format!("{} {} 0", n % 16 * 256, n / 16 * 256))])));
    file(200, &chunks)
}

#[test]
fn copies_of_a_sparse_model_are_refused_past_the_limit() {
    assert_refused(
        Volume::open(Folder::new().write("a.vox", sparse_copies(129))),
        &["a.vox", "limit of 4194304 bricks"],
    );
}

#[test]
#[cfg(target_os = "linux")]
fn a_command_that_runs_out_of_memory_says_so() {
    use crate::support::command::{expect_exit, shellvox};

    let folder = Folder::new();
    let mut command = std::process::Command::new("sh");
    command
        .args(["-c", "ulimit -v 1000000; exec \"$@\"", "sh"])
        .arg(shellvox().get_program())
        .env("RAYON_NUM_THREADS", "2");
    let (_, stderr) = expect_exit(command.arg("info").arg(folder.write("a.vox", sparse_copies(100))), 3);
    assert!(stderr.starts_with("error: the system has no memory for"), "{stderr}");
}
