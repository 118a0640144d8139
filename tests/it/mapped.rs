//! Tiles a small volume over a mesh by its UVs.

use std::path::PathBuf;

use shellvox::glam::{DAffine3, DMat3, DVec3, UVec3};
use shellvox::{Backend, Camera, Lens, Model, Picture, Pipeline, UvMapping, Volume};

use crate::support::command::{expect_exit, shellvox};
use crate::support::files::{Folder, assert_refused};
use crate::support::models::colored_volume;
use crate::support::pictures::{CAGED, assert_match, covered, on_both_backends, renderer, unlit};

on_both_backends!(a_tile_repeats_over_the_uvs_and_stands_off_by_the_thickness, frames_may_change_their_faces);

/// 8 × 8 with a height of 6 along y, holding a post of 3 × 2 off its middle.
fn post() -> Volume {
    let is_in = |p: DVec3| (-3.0..0.0).contains(&p.x) && (1.0..3.0).contains(&p.z);
    colored_volume(UVec3::new(8, 6, 8), DMat3::IDENTITY, |p| f64::from(is_in(p)))
}

/// A floor of `quads`² faces from the origin to x = 4 and z = −4, with UVs from 0 to 1.
fn floor(folder: &Folder, name: &str, quads: u32, motion: DAffine3) -> PathBuf {
    let mut text = String::new();
    for (u, v) in (0..=quads).flat_map(|v| (0..=quads).map(move |u| (u, v))) {
        let [u, v] = [u, v].map(|n| f64::from(n) / f64::from(quads));
        let p = motion.transform_point3(DVec3::new(4.0 * u, 0.0, -4.0 * v));
        text += &format!("v {} {} {}\nvt {u} {v}\n", p.x, p.y, p.z);
    }
    for first in (0..quads).flat_map(|v| (0..quads).map(move |u| 1 + u + v * (quads + 1))) {
        text += &format!("f {}\n", [0, 1, quads + 2, quads + 1].map(|step| format!("{0}/{0}", first + step)).join(" "));
    }
    folder.write(name, text)
}

fn mapped(mesh: PathBuf, thickness: Option<f64>) -> Model {
    let mut mapping = UvMapping::default();
    (mapping.tiles, mapping.thickness) = ([4.0, 2.0], thickness);
    Model::mapped(&post(), &mesh, None, &mapping).unwrap()
}

/// 32 pixels to a unit.
fn looking(backend: Backend, model: &Model, time: f64, towards: DVec3, pipeline: Pipeline) -> Picture {
    let target = DVec3::new(2.0, 0.0, -2.0);
    let camera = Camera::look_at(target - 9.0 * towards, target).with_lens(Lens::Orthographic { height: 4.0 });
    let mut settings = unlit([128, 128], pipeline, Some(0));
    settings.filter = Some(shellvox::Filter::Nearest);
    let up = if towards.y == 0.0 { DVec3::Y } else { DVec3::NEG_Z };
    renderer(backend, model).render(&camera.with_up(up), time, &settings).unwrap()
}

fn a_tile_repeats_over_the_uvs_and_stands_off_by_the_thickness(backend: Backend) {
    let folder = Folder::new();
    let model = mapped(floor(&folder, "floor.obj", 3, DAffine3::IDENTITY), Some(0.75));
    for pipeline in CAGED {
        // Seen from above, the tile is neither turned nor mirrored.
        for (at, pixel) in looking(backend, &model, 0.0, -DVec3::Y, pipeline).pixels().iter().enumerate() {
            let is_post = (1..4).contains(&(at % 32 / 4)) && (5..7).contains(&(at / 128 % 64 / 8));
            assert_eq!(pixel[3] == 1.0, is_post, "{pipeline:?}: column {}, row {}", at % 128, at / 128);
        }
        let side = looking(backend, &model, 0.0, -DVec3::Z, pipeline);
        let rows: Vec<usize> = (0..128).filter(|row| side.pixels()[128 * row + 10][3] == 1.0).collect();
        assert_eq!(rows, Vec::from_iter(40..64), "{pipeline:?}");
    }
}

fn frames_may_change_their_faces(backend: Backend) {
    let (folder, tilt) = (Folder::new(), DAffine3::from_rotation_z(0.3));
    for (frame, quads, motion) in [(1, 1, DAffine3::IDENTITY), (2, 5, tilt), (3, 2, DAffine3::IDENTITY)] {
        floor(&folder, &format!("water/{frame}.obj"), quads, motion);
    }
    let (model, towards) = (mapped(folder.path("water"), None), DVec3::new(0.31, -0.8, -0.5));
    for (frame, motion) in [(2.0, tilt), (1.0, DAffine3::IDENTITY), (2.5, tilt), (3.0, DAffine3::IDENTITY)] {
        let still = mapped(floor(&folder, "still.obj", 3, motion), None);
        let expected = looking(backend, &still, 0.0, towards, Pipeline::Walk);
        let picture = looking(backend, &model, frame / 24.0, towards, Pipeline::Walk);
        assert!(covered(&expected) > 0.1);
        assert_match(&picture, expected.pixels(), &format!("frame {frame}"));
    }
}

#[test]
fn only_a_mapping_by_uvs_takes_such_frames() {
    let folder = Folder::new();
    post().save(folder.path("post.nrrd")).unwrap();
    [1, 2].into_iter().for_each(|frame| _ = floor(&folder, &format!("water/{frame}.obj"), frame, DAffine3::IDENTITY));
    let render = |flags: &[&str], code| {
        let files =
            [folder.path("post.nrrd"), "--mesh".into(), folder.path("water"), "-o".into(), folder.path("#.png")];
        expect_exit(shellvox().args(["render", "--size", "40x30"]).args(files).args(flags), code)
    };
    assert_eq!(render(&["--mapping", "uv", "--tiles", "3,2", "--thickness", "0.2"], 0).0.lines().count(), 2);
    let said = render(&[], 2).1;
    assert!(said.contains("2.obj") && said.contains("9 vertices") && said.contains("--mapping uv"), "{said}");
    assert!(render(&["--mapping", "uv", "--tiles", "1e6"], 2).1.contains("--tiles"));
    assert!(render(&["--mapping", "uv", "--thickness", "0"], 2).1.contains("--thickness"));
    let bare = folder.write("bare.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n");
    assert_refused(Model::mapped(&post(), &bare, None, &UvMapping::default()), &["bare.obj", "UV"]);
}
