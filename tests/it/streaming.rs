//! The brick cache: small caches, slow sources, failing sources and models that fit nowhere.

use std::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, RwLock};
use std::time::{Duration, Instant};

use shellvox::glam::{DAffine3, DVec3, UVec3};
use shellvox::{
    Backend, BrickSource, Builtin, Camera, Channel, DeviceOptions, Error, FrameStats, Layout, Lens, Model, Pipeline,
    Region, Renderer, Result, Role, Scene, Settings, Shading, ValueRange, ValueType, Volume,
};

use crate::support::command::{expect_exit, shellvox};
use crate::support::files::{Folder, assert_refused};
use crate::support::models::{Matter, grid_mesh, pear_volume};
use crate::support::pictures::{covered, on_both_backends, unlit};

on_both_backends!(
    a_tenth_of_the_cache_gives_the_same_saved_frame,
    interactive_frames_draw_ancestors_and_never_wait,
    a_prefetch_loads_the_next_view_and_keeps_the_picture,
    the_least_recently_used_bricks_go_first,
    a_failed_read_is_reported_and_then_tried_again,
    a_source_that_panics_is_an_error,
    a_failed_change_of_scene_leaves_the_old_one,
    bricks_on_their_way_survive_the_uploads_of_a_scene_that_fails,
    the_koi_can_be_seen_voxel_by_voxel_at_65536,
    a_uniform_region_takes_no_bricks,
);

fn renderer(backend: Backend, model: &Model, cache_bytes: u64) -> Renderer {
    let mut options = DeviceOptions::from(backend);
    options.cache_bytes = Some(cache_bytes);
    Renderer::new(options, &Scene::single(model.clone())).unwrap()
}

fn lit(size: [u32; 2]) -> Settings {
    let mut settings = unlit(size, Pipeline::Walk, None);
    settings.shading = Shading::Lit;
    settings
}

/// What a test can do to a [`Terrain`], and learn from it.
#[derive(Default)]
struct Probe {
    /// Reads wait while a test holds this.
    gate: RwLock<()>,
    failing: AtomicBool,
    panicking: AtomicBool,
    /// Reads fail from this many on, unless it is 0.
    last_read: AtomicUsize,
    reads: AtomicUsize,
    /// A bit for each level that has been read.
    levels: AtomicU32,
}

/// Opaque rolling ground, 16,384 voxels wide.
struct Terrain(Layout, Arc<Probe>);

impl BrickSource for Terrain {
    fn layout(&self) -> &Layout {
        &self.0
    }

    fn ranges(&self, _: Region, ranges: &mut [ValueRange]) -> Result<()> {
        ranges.fill(ValueRange { min: 0.0, max: 255.0 });
        Ok(())
    }

    fn read(&self, region: Region, values: &mut [f32]) -> Result<()> {
        let _open = self.1.gate.read();
        assert!(!self.1.panicking.load(SeqCst), "the ground gave way");
        if self.1.failing.load(SeqCst) || (1..=self.1.reads.load(SeqCst)).contains(&self.1.last_read.load(SeqCst)) {
            return Err(Error::input("the ground is gone", "bring it back"));
        }
        self.1.reads.fetch_add(1, SeqCst);
        self.1.levels.fetch_or(1 << region.level, SeqCst);
        for (index, voxel) in region.voxels().zip(values.chunks_mut(4)) {
            let p = (index << region.level).as_vec3();
            if p.y <= 3.0 + 2.0 * (0.3 * p.x).sin() * (0.2 * p.z).sin() {
                voxel.copy_from_slice(&[(index.x * 37 % 256) as f32, (index.z * 91 % 256) as f32, 90.0, 255.0]);
            }
        }
        Ok(())
    }
}

fn terrain() -> (Model, Arc<Probe>) {
    let layout =
        Layout::new(UVec3::new(16_384, 7, 16_384), DAffine3::IDENTITY, Channel::colored(ValueType::U8, &[Role::Alpha]));
    let probe = Arc::new(Probe::default());
    (Model::still(Volume::from_source(Terrain(layout.unwrap(), probe.clone())).unwrap()).unwrap(), probe)
}

/// Sees about 100 × 70 finest voxels of the terrain's patch n.
fn over_patch(n: u32) -> Camera {
    let target = DVec3::new(1000.0 + 900.0 * f64::from(n), 3.0, 7000.0);
    Camera::look_at(target + DVec3::new(0.0, 120.0, 30.0), target)
}

const VIEW: [u32; 2] = [128, 96];

/// Repeats a kind of frame until it has all its bricks.
fn until_sharp(mut frame: impl FnMut() -> Result<FrameStats>) -> Result<()> {
    let start = Instant::now();
    while frame()?.ancestor_rays > 0 {
        assert!(start.elapsed() < Duration::from_secs(120), "the frame never became sharp");
    }
    Ok(())
}

fn a_tenth_of_the_cache_gives_the_same_saved_frame(backend: Backend) {
    let koi = Builtin::named("koi").unwrap().with_resolution(2048).unwrap();
    let (model, settings) = (koi.model().unwrap(), lit([480, 270]));
    let mut ample = renderer(backend, &model, 256 << 20);
    let loaded = ample.refine(&koi.camera(), 0.4, &settings).unwrap().bricks_loaded;
    let expected = ample.picture().unwrap();

    let tenth = loaded * FrameStats::BRICK_BYTES / 10;
    let mut small = renderer(backend, &model, tenth);
    let stats = small.refine(&koi.camera(), 0.4, &settings).unwrap();
    assert!(covered(&expected) > 0.1 && stats.cache_bytes_used <= tenth && stats.bricks_loaded > loaded, "{stats:?}");
    assert!(small.picture().unwrap() == expected);
}

/// With these, a finished picture has the bricks and the pixels of a sharp interactive one.
fn plain() -> Settings {
    let mut settings = lit(VIEW);
    settings.posed_occlusion = false;
    settings
}

fn interactive_frames_draw_ancestors_and_never_wait(backend: Backend) {
    let (model, probe) = terrain();
    let expected = renderer(backend, &model, 64 << 20).render(&over_patch(0), 0.0, &plain()).unwrap();
    let mut renderer = renderer(backend, &model, 64 << 20);
    {
        // A frame that waited for a read would never end.
        let _closed = probe.gate.write().unwrap();
        let mut settings = plain();
        for shadows in [false, true, false] {
            settings.shadows = shadows;
            let stats = renderer.draw(&over_patch(0), 0.0, &settings).unwrap();
            assert_eq!((stats.ancestor_rays.cmp(&(128 * 96)), stats.bricks_loaded), (shadows.cmp(&false), 0));
            assert_eq!(covered(&renderer.picture().unwrap()), 1.0);
        }
    }
    until_sharp(|| renderer.draw(&over_patch(0), 0.0, &plain())).unwrap();
    assert!(renderer.picture().unwrap() == expected);
}

fn a_prefetch_loads_the_next_view_and_keeps_the_picture(backend: Backend) {
    let mut renderer = renderer(backend, &terrain().0, 64 << 20);
    let shown = renderer.render(&over_patch(0), 0.0, &plain()).unwrap();
    until_sharp(|| {
        renderer.draw(&over_patch(0), 0.0, &plain())?;
        renderer.prefetch(&over_patch(5), 0.0, &plain())
    })
    .unwrap();
    assert!(renderer.picture().unwrap() == shown);
    let missed = renderer.draw(&over_patch(5), 0.0, &plain()).unwrap().ancestor_rays;
    assert!(missed < 128 * 96 / 20, "{missed} rays still met a missing brick");
}

fn the_least_recently_used_bricks_go_first(backend: Backend) {
    // The cache holds about four patches, whose bricks take two slots each.
    let mut renderer = renderer(backend, &terrain().0, 5 << 20);
    let mut settings = plain();
    settings.shadows = false;
    let mut bricks_for = |patch| renderer.refine(&over_patch(patch), 0.0, &settings).unwrap().bricks_loaded;
    assert!(bricks_for(0) > 100);
    for patch in 1..12 {
        assert!(bricks_for(patch) > 100);
        assert_eq!(bricks_for(0), 0, "patch 0 was evicted for patch {patch}, though it is used all the time");
    }
    assert_eq!(bricks_for(11), 0);
    assert!(bricks_for(1) > 100);
}

fn a_failed_read_is_reported_and_then_tried_again(backend: Backend) {
    let (model, probe) = terrain();
    let expected = renderer(backend, &model, 16 << 20).render(&over_patch(0), 0.0, &lit(VIEW)).unwrap();
    let mut renderer = renderer(backend, &model, 16 << 20);
    probe.failing.store(true, SeqCst);
    assert_refused(renderer.render(&over_patch(0), 0.0, &lit(VIEW)), &["the ground is gone"]);
    assert_refused(until_sharp(|| renderer.draw(&over_patch(0), 0.0, &lit(VIEW))), &["the ground is gone"]);
    probe.failing.store(false, SeqCst);
    assert!(renderer.render(&over_patch(0), 0.0, &lit(VIEW)).unwrap() == expected);
}

fn a_source_that_panics_is_an_error(backend: Backend) {
    let (model, probe) = terrain();
    let mut renderer = renderer(backend, &model, 16 << 20);
    probe.panicking.store(true, SeqCst);
    assert_refused(until_sharp(|| renderer.draw(&over_patch(0), 0.0, &lit(VIEW))), &["panicked"]);
}

fn a_failed_change_of_scene_leaves_the_old_one(backend: Backend) {
    let ((other, probe), camera) = (terrain(), Camera::look_at(DVec3::new(3.1, 5.3, 5.9), DVec3::ZERO));
    let mut renderer = renderer(backend, &Model::still(pear_volume(Matter::Solid)).unwrap(), 16 << 20);
    let expected = renderer.render(&camera, 0.0, &lit(VIEW)).unwrap();
    // It fails ever later, until it has all that it needs.
    for allowed in (0..).map(|power| 1 << power) {
        probe.last_read.store(probe.reads.load(SeqCst) + allowed, SeqCst);
        if renderer.set_scene(&Scene::single(other.clone())).is_ok() {
            assert!(allowed > 4, "it never failed late");
            break;
        }
        assert!(renderer.render(&camera, 0.0, &lit(VIEW)).unwrap() == expected, "after {allowed} reads");
    }
}

fn bricks_on_their_way_survive_the_uploads_of_a_scene_that_fails(backend: Backend) {
    let (model, _) = terrain();
    let (other, probe) = terrain();
    let expected = renderer(backend, &model, 16 << 20).render(&over_patch(0), 0.0, &lit(VIEW)).unwrap();
    for allowed in (0..).map(|power| 1 << power) {
        let mut renderer = renderer(backend, &model, 16 << 20);
        // The first frame asks for bricks, and the second sends them to the device for a third to install.
        for _ in 0..2 {
            renderer.draw(&over_patch(0), 0.0, &lit(VIEW)).unwrap();
            std::thread::sleep(Duration::from_millis(50));
        }
        probe.last_read.store(probe.reads.load(SeqCst) + allowed, SeqCst);
        if renderer.set_scene(&Scene::single(other.clone())).is_ok() {
            assert!(allowed > 4, "it never failed late");
            break;
        }
        assert!(renderer.render(&over_patch(0), 0.0, &lit(VIEW)).unwrap() == expected, "after {allowed} reads");
    }
}

fn the_koi_can_be_seen_voxel_by_voxel_at_65536(backend: Backend) {
    let model = Builtin::named("koi").unwrap().with_resolution(65_536).unwrap().model().unwrap();
    let mut renderer = renderer(backend, &model, 128 << 20);
    // A vertex of the mesh on the fish's head, from 600 voxels away through a long lens: two pixels a voxel.
    let mesh = model.animation().unwrap().mesh_at(0.0).unwrap();
    let distance = |point: &&DVec3| point.distance(DVec3::new(0.42, 0.1, 0.0));
    let spot = *mesh.positions().iter().min_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap();
    let camera = Camera::look_at(spot + DVec3::new(0.1, 1.0, 0.1) * 600.0 / 65_536.0, spot);
    let camera = camera.with_lens(Lens::Perspective { fov_degrees: 4.0 });
    let mut settings = lit(VIEW);
    let picture = renderer.render(&camera, 0.0, &settings).unwrap();
    settings.level = Some(0);
    let finest = picture.psnr(&renderer.render(&camera, 0.0, &settings).unwrap());
    assert!(covered(&picture) == 1.0 && finest >= 45.0, "{} covered, {finest} dB", covered(&picture));
    settings.level = Some(6);
    assert!(picture != renderer.render(&camera, 0.0, &settings).unwrap());
}

fn a_uniform_region_takes_no_bricks(backend: Backend) {
    let channels = vec![Channel::new("fog", Role::Density, ValueType::F32)];
    let fog = Volume::from_fn(Layout::new(UVec3::splat(255), DAffine3::IDENTITY, channels).unwrap(), |_, voxel| {
        voxel[0] = 0.004
    });
    let mut renderer = renderer(backend, &Model::still(fog.unwrap()).unwrap(), 64 << 20);
    let camera = Camera::look_at(DVec3::new(127.0, 127.0, 400.0), DVec3::splat(127.0));
    let stats = renderer.refine(&camera, 0.0, &unlit([9, 9], Pipeline::Direct, Some(0))).unwrap();
    // 81 rays cross 32 bricks each, of which only the first and the last few differ.
    assert!(stats.bricks_loaded < 800, "{stats:?}");
    assert!((renderer.picture().unwrap().pixels()[40][3] - (1.0 - 0.996_f32.powi(255))).abs() < 0.003);
}

#[test]
fn fitting_a_cage_reads_only_coarse_levels() {
    let (model, probe) = terrain();
    let ground = grid_mesh([8, 8], |u, v| DVec3::new(16_383.0 * u, 3.0, 16_383.0 * v));
    probe.reads.store(0, SeqCst);
    Model::animated(model.volume().clone(), shellvox::Animation::still(ground)).unwrap();
    // The finest level alone has four million bricks.
    assert!(probe.reads.load(SeqCst) < 20_000 && probe.levels.load(SeqCst).trailing_zeros() >= 4);
}

#[test]
fn a_baked_model_flies_in_the_benchmark() {
    let folder = Folder::new();
    let run = |arguments: &str| expect_exit(shellvox().current_dir(folder.path("")).args(arguments.split(' ')), 0).0;
    run("bake builtin:ring --resolution 256 -o ring.svx");
    let report =
        run("bench ring.svx --mesh builtin:ring --flight --count 12 --size 96x54 --cache 8M --backend cpu --json");
    let row = &serde_json::from_str::<serde_json::Value>(&report).unwrap()["results"][0];
    let streaming = &row["streaming"];
    assert!(row["ancestor_share"].as_f64() > Some(0.0) && row["psnr_db"].as_f64() >= Some(45.0), "{row}");
    assert!(streaming["cuts_ms"].as_array().unwrap().iter().all(|cut| cut.as_f64() > Some(0.0)), "{row}");
    assert!(
        streaming["bricks_per_s"].as_f64() > Some(0.0) && streaming["first_picture_s"].as_f64() > Some(0.0),
        "{row}"
    );
}

#[test]
fn converting_through_the_disk_gives_the_same_file_as_through_memory() {
    let channels = vec![Channel::new("value", Role::Scalar, ValueType::I16)];
    let layout = Layout::new(UVec3::new(45, 70, 37), DAffine3::IDENTITY, channels).unwrap();
    // Uniform at first, then varied, then zeros to the end.
    let scan = Volume::from_fn(layout, |at, voxel| voxel[0] = [-1024.0, (at.x * at.y) as f32, 0.0][at.z as usize / 16]);
    for volume in [scan.unwrap(), pear_volume(Matter::Both)] {
        let folder = Folder::new();
        volume.save(folder.path("in.nrrd")).unwrap();
        Volume::open(folder.path("in.nrrd")).unwrap().save(folder.path("memory.svx")).unwrap();
        Volume::convert(folder.path("in.nrrd"), folder.path("disk.svx"), |_| ()).unwrap();
        let [memory, disk] = ["memory.svx", "disk.svx"].map(|name| std::fs::read(folder.path(name)).unwrap());
        assert!(memory.len() > 10_000 && memory == disk);
        assert_eq!(std::fs::read_dir(folder.path("")).unwrap().count(), 3);
    }
}
