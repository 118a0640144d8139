//! The default camera, and the shell of constant offsets.

use shellvox::glam::{DQuat, DVec3};
use shellvox::{Backend, CageKind, Camera, CameraOptions, Model, Picture, Pipeline, Renderer, Scene, ShellOffsets};

use crate::support::files::assert_refused;
use crate::support::models::{Matter, bend, in_place, pear, pear_mesh, pear_volume, posed};
use crate::support::oracle;
use crate::support::pictures::{assert_match, on_both_backends, renderer, unlit};
use crate::support::warnings::with_warnings;

/// The clear pixels at the left, the top, the right and the bottom, as shares of the picture.
fn margins(pictures: &[Picture]) -> [f64; 4] {
    let [width, height] = pictures[0].size().map(|side| side as usize);
    let covered =
        pictures.iter().flat_map(|picture| picture.pixels().iter().enumerate()).filter(|(_, pixel)| pixel[3] > 0.0);
    covered.fold([1.0; 4], |least, (at, _)| {
        let [x, y] = [(at % width) as f64 / width as f64, (at / width) as f64 / height as f64];
        let gaps = [x, y, 1.0 - x - 1.0 / width as f64, 1.0 - y - 1.0 / height as f64];
        std::array::from_fn(|side| gaps[side].min(least[side]))
    })
}

#[test]
fn the_default_camera_fits_the_outline_of_the_whole_animation() {
    let swung = |at: DVec3| DQuat::from_rotation_z(0.9) * bend(0.8)(at) + DVec3::new(30.0, 10.0, 0.0);
    let models = [Model::still(pear_volume(Matter::Solid)).unwrap(), pear(Matter::Solid, swung)];
    for (scene, size) in models.map(Scene::single).iter().flat_map(|scene| [(scene, [240, 135]), (scene, [135, 240])]) {
        let camera = CameraOptions::default().camera(scene, 0.0, size).unwrap();
        let mut renderer = Renderer::new(Backend::Cpu, scene).unwrap();
        let mut draw =
            |&frame: &i64| renderer.render(&camera, frame as f64 / scene.fps(), &unlit(size, Pipeline::Walk, None));
        let margins @ [left, top, right, bottom] =
            margins(&scene.frames().iter().map(|frame| draw(frame).unwrap()).collect::<Vec<_>>());
        assert!(margins.iter().all(|&margin| margin > 0.0), "{margins:?}");
        assert!((left + right).min(top + bottom) < 0.16, "{margins:?}");
        assert!((left - right).abs() < 0.06 && (top - bottom).abs() < 0.06, "{margins:?}");
    }
}

fn with_offsets(inner: f64, outer: f64, cage: CageKind) -> shellvox::Result<Model> {
    let mut binding = in_place(cage);
    binding.shell = Some(ShellOffsets { inner, outer });
    Model::bound(pear_volume(Matter::Rind), posed(&pear_mesh(), |at| 1.5 * bend(0.5)(at)), &binding)
}

fn a_shell_of_constant_offsets_is_as_thick_in_every_pose_and_at_every_level(backend: Backend) {
    let model = with_offsets(3.0, 5.0, CageKind::Auto).unwrap();
    for (time, level) in [(0.0, 0), (1.0, 0), (1.0, 3)] {
        let cage = model.cage_at(time, level).unwrap().unwrap();
        let mesh = model.animation().unwrap().mesh_at(time).unwrap();
        for &[inner, outer] in cage.posed.as_chunks().0 {
            assert!((inner.distance(outer) - 8.0).abs() < 1e-9);
            assert!(mesh.positions().iter().any(|at| at.distance(inner.lerp(outer, 3.0 / 8.0)) < 1e-6));
        }
    }
    let centre = model.bounds().centre();
    let camera =
        Camera::look_at(centre + DVec3::new(0.2, 0.4, 1.0), centre).framing(model.bounds(), [120, 90]).unwrap();
    let mut settings = unlit([120, 90], Pipeline::Walk, Some(0));
    settings.step = 0.125;
    let picture = renderer(backend, &model).render(&camera, 1.0, &settings).unwrap();
    assert_match(&picture, &oracle::render(&model, &camera, 1.0, &settings), "constant offsets");
}

on_both_backends!(a_shell_of_constant_offsets_is_as_thick_in_every_pose_and_at_every_level);

#[test]
fn offsets_that_cannot_be_are_refused_and_thin_ones_warn() {
    assert_refused(with_offsets(-1.0, 2.0, CageKind::Auto), &["-1,2", "negative"]);
    assert_refused(with_offsets(0.0, 0.0, CageKind::Auto), &["0,0"]);
    assert_refused(with_offsets(f64::NAN, 1.0, CageKind::Auto), &["NaN"]);
    assert_refused(with_offsets(1.0, 1.0, CageKind::Solid), &["solid cage", "`shell`"]);
    let (_, warnings) = with_warnings(|| with_offsets(0.1, 0.1, CageKind::Shell).unwrap());
    assert!(warnings.contains("greater offsets"), "{warnings}");
}
