//! Several volumes through one cage onto one grid, and the flags that choose that grid and its values.

use shellvox::glam::{DAffine3, DMat3, DVec3, UVec3};
use shellvox::{Channel, Layout, Mesh, Role, ValueType, Volume};

use crate::posed::noise;
use crate::support::command::{expect_exit, shellvox};
use crate::support::files::Folder;
use crate::support::models::{capsule, posed, scan_of};
use crate::support::voxels::{values, whole};

const MIDDLE: DVec3 = DVec3::splat(31.5);

/// A folder with `rest.obj`, and a frame in `mesh/` for each pose.
pub struct Stage(pub Folder);

impl Stage {
    pub fn new(mesh: &Mesh, poses: &[&dyn Fn(DVec3) -> DVec3]) -> Self {
        let folder = Folder::new();
        mesh.save(folder.path("rest.obj")).unwrap();
        for (frame, pose) in (1..).zip(poses) {
            posed(mesh, pose).mesh_at(0.0).unwrap().save(folder.path(&format!("mesh/{frame}.obj"))).unwrap();
        }
        Self(folder)
    }

    pub fn with(self, name: &str, volume: &Volume) -> Self {
        volume.save(self.0.path(name)).unwrap();
        self
    }

    /// Returns what the command said.
    #[track_caller]
    pub fn export(&self, words: &str, code: i32) -> String {
        self.convert(&format!("{words} --mesh mesh --rest rest.obj --align none"), code)
    }

    #[track_caller]
    pub fn convert(&self, words: &str, code: i32) -> String {
        expect_exit(shellvox().current_dir(self.0.path("")).arg("export").args(words.split(' ')), code).1
    }

    pub fn open(&self, name: &str) -> Volume {
        Volume::open(self.0.path(name)).unwrap()
    }
}

fn body() -> Mesh {
    capsule(MIDDLE, 26.0, 22.0, [8, 8])
}

fn turn(p: DVec3) -> DVec3 {
    MIDDLE + DMat3::from_rotation_z(0.5) * (p - MIDDLE)
}

/// A body of noise in air.
fn ct() -> Volume {
    scan_of(|at| if at.distance(MIDDLE) < 24.0 { noise(at) } else { -1000.0 })
}

fn scalars(size: u32, place: DAffine3, value: impl Fn(DVec3) -> f64 + Sync) -> Volume {
    let layout = Layout::new(UVec3::splat(size), place, vec![Channel::new("value", Role::Scalar, ValueType::F32)]);
    Volume::from_fn(layout.unwrap(), |at, voxel| voxel[0] = value(place.transform_point3(at.as_dvec3())) as f32)
        .unwrap()
}

fn centres(volume: &Volume) -> impl Iterator<Item = (DVec3, f32)> {
    let place = volume.layout().world_from_index();
    whole(volume, 0).voxels().map(move |at| place.transform_point3(at.as_dvec3())).zip(values(volume))
}

#[test]
fn a_scan_and_its_labels_have_the_same_winner_in_an_overlap() {
    let (left, right) = (DVec3::new(15.0, 30.0, 31.0), DVec3::new(48.0, 32.0, 31.0));
    let part = |at: DVec3| 1.0 * f64::from(at.distance(left) < 11.0) + 2.0 * f64::from(at.distance(right) < 11.0);
    let tubes = [left, right].map(|centre| capsule(centre, 11.0, 11.0, [8, 4]));
    let count = tubes[0].positions().len() as u32;
    let shifted = tubes[1].triangles().iter().map(|triangle| triangle.map(|vertex| vertex + count));
    let triangles = tubes[0].triangles().iter().copied().chain(shifted).collect();
    let mesh = Mesh::new([tubes[0].positions(), tubes[1].positions()].concat(), triangles).unwrap();
    let stage = Stage::new(&mesh, &[&|p| p - DVec3::X * 22.0 * f64::from(p.x > 32.0)])
        .with("ct.nrrd", &scan_of(|at| [-1000.0, 900.0, -100.0][part(at) as usize]))
        .with("parts.seg.nrrd", &scan_of(part));

    stage.export("ct.nrrd parts.seg.nrrd -o both/{name}.nii", 0);
    ["ct.nrrd", "parts.seg.nrrd"].iter().for_each(|name| _ = stage.export(&format!("{name} -o alone/{{name}}.nii"), 0));
    for folder in ["both", "alone"] {
        let [ct, parts] = ["ct", "parts"].map(|name| stage.open(&format!("{folder}/{name}.nii")));
        let expected = values(&parts).into_iter().map(|label| [-1000.0, 900.0, -100.0][label as usize]);
        assert!(expected.eq(values(&ct)), "{folder}");
        // Each keeps the half of the overlap that lay deeper in it.
        let label_at = |x: f64| centres(&parts).find(|(at, _)| *at == DVec3::new(-x, -31.0, 31.0)).unwrap().1;
        assert_eq!([label_at(17.0), label_at(24.0)], [1.0, 2.0], "{folder}");
    }
}

#[test]
fn other_volumes_land_on_the_first_ones_grid_and_are_held_whole() {
    let organ = scan_of(|at| f64::from(at.distance(DVec3::new(40.0, 30.0, 28.0)) < 5.0));
    let stage =
        Stage::new(&body(), &[&turn, &|p| p + DVec3::X * 30.0]).with("organ.nrrd", &organ).with("ct.nii", &ct());
    stage.export("organ.nrrd ct.nii -o {name}.#.nrrd", 0);
    let [organ, first, second] = ["organ.1.nrrd", "ct.1.nrrd", "ct.2.nrrd"].map(|name| stage.open(name));
    assert!(first.layout() == second.layout() && organ.layout().size() == first.layout().size());
    assert_eq!(first.layout().size(), UVec3::new(86, 64, 64));
    // The NIfTI is in RAS, and stays so.
    let flip = DAffine3::from_scale(DVec3::new(-1.0, -1.0, 1.0));
    assert_eq!(first.layout().world_from_index(), flip * organ.layout().world_from_index());
    let flesh = |volume: &Volume| values(volume).into_iter().filter(|&value| value > -1000.0).collect::<Vec<_>>();
    assert!(flesh(&second) == flesh(&ct()));

    assert!(stage.export("organ.nrrd ct.nii -o out.#.nrrd", 2).contains("{name}"));
    assert!(stage.convert("organ.nrrd ct.nii -o {name}.nii", 2).contains("overwrite"));
    assert!(!stage.0.path("organ.nii").exists());
}

#[test]
fn like_gives_another_files_grid_with_a_mesh_or_without() {
    let ramp = |p: DVec3| 100.0 + p.dot(DVec3::new(1.0, 0.37, -0.61));
    let oblique = DAffine3::from_mat3_translation(0.7 * DMat3::from_rotation_x(0.2), DVec3::splat(24.0));
    let stage = Stage::new(&body(), &[&turn])
        .with("ramp.nrrd", &scalars(64, DAffine3::IDENTITY, ramp))
        .with("grid.nrrd", &scalars(20, oblique, |_| 1.0));
    stage.convert("ramp.nrrd --like grid.nrrd -o still.nrrd", 0);
    stage.export("ramp.nrrd --like grid.nrrd -o turned.nrrd", 0);
    for (name, angle) in [("still.nrrd", 0.0), ("turned.nrrd", -0.5)] {
        let volume = stage.open(name);
        assert_eq!((volume.layout().size(), volume.layout().world_from_index()), (UVec3::splat(20), oblique));
        let expected = |p: DVec3| ramp(MIDDLE + DMat3::from_rotation_z(angle) * (p - MIDDLE));
        assert!(centres(&volume).all(|(at, value)| (f64::from(value) - expected(at)).abs() < 0.01), "{name}");
    }
    assert!(stage.convert("ramp.nrrd --like grid.nrrd -o grid.nrrd", 2).contains("overwrite"));
}

#[test]
fn fill_is_what_new_voxels_get_and_labels_keep_their_own() {
    let labels = scan_of(|at| f64::from(at.distance(MIDDLE) < 9.0));
    let stage = Stage::new(&body(), &[&|p| p + DVec3::X * 10.0]).with("ct.nrrd", &ct()).with("labels.nrrd", &labels);
    stage.export("ct.nrrd labels.nrrd --like ct.nrrd --fill -2000 -o out/{name}.nrrd", 0);
    assert!(centres(&stage.open("out/ct.nrrd")).all(|(at, value)| (value == -2000.0) == (at.x < 10.0)));
    assert!(values(&stage.open("out/labels.nrrd")).iter().all(|&label| label >= 0.0));

    stage.export("labels.nrrd --like ct.nrrd --fill 9 -o alone.nrrd", 0);
    assert!(centres(&stage.open("alone.nrrd")).all(|(at, value)| (value == 9.0) == (at.x < 10.0)));
    assert!(stage.export("ct.nrrd --fill 0.5 -o bad.nrrd", 2).contains("i16"));
}

#[test]
fn cubic_is_nearer_to_a_smooth_field_than_linear_and_does_not_ring() {
    let wave = |p: DVec3| 2.0 + (0.6 * p.x).sin() * (0.5 * p.y + 0.3 * p.z).cos();
    let stage =
        Stage::new(&body(), &[&turn]).with("wave.nrrd", &scalars(64, DAffine3::IDENTITY, wave)).with("ct.nrrd", &ct());
    let [nearest, linear, cubic] = ["nearest", "linear", "cubic"].map(|name| {
        stage.export(&format!("wave.nrrd --interpolation {name} -o {name}.nrrd"), 0);
        let volume = stage.open(&format!("{name}.nrrd"));
        let inner = centres(&volume).filter(|(at, _)| at.distance(MIDDLE) < 25.0);
        inner
            .map(|(at, value)| (f64::from(value) - wave(MIDDLE + DMat3::from_rotation_z(-0.5) * (at - MIDDLE))).abs())
            .sum::<f64>()
    });
    assert!(5.0 * cubic < linear && 3.0 * linear < nearest, "{nearest}, {linear}, {cubic}");
    stage.export("ct.nrrd --interpolation cubic -o sharp.nrrd", 0);
    assert!(values(&stage.open("sharp.nrrd")).iter().all(|value| (-1000.0..1000.0).contains(value)));
}

#[test]
fn a_cache_that_holds_almost_nothing_gives_the_same_bytes() {
    let stage = Stage::new(&body(), &[&turn]).with("ct.svx", &ct());
    stage.export("ct.svx -o large.nii", 0);
    stage.export("ct.svx --cache 100K -o small.nii", 0);
    stage.export("ct.svx -o bricks.svx", 0);
    assert!(std::fs::read(stage.0.path("large.nii")).unwrap() == std::fs::read(stage.0.path("small.nii")).unwrap());
    assert!(values(&stage.open("bricks.svx")) == values(&stage.open("large.nii")));
}

#[test]
fn a_frame_of_an_absurd_size_is_refused_before_any_is_written() {
    let stray = |p: DVec3| p + DVec3::splat(2200.0) * f64::from(p.x > 55.0 && p.y > 52.0);
    let poses: [(&dyn Fn(DVec3) -> DVec3, &str); 3] =
        [(&|p| 1000.0 * p, "frame 2"), (&|p| 0.001 * p, "same units"), (&stray, "stray vertex")];
    for (pose, cause) in poses {
        let stage = Stage::new(&body(), &[&turn, pose]).with("ct.nrrd", &ct());
        for name in ["out.#.nii", "out.#.vdb"] {
            let said = stage.export(&format!("ct.nrrd -o {name}"), 2);
            assert!(said.contains(cause) && !stage.0.path(&name.replace('#', "1")).exists(), "{said}");
        }
    }
}
