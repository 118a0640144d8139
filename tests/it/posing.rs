//! Poses that a program gives one at a time.

use shellvox::glam::DVec3;
use shellvox::{Animation, Backend, CageKind, Camera, Cut, Model, Scene, Settings};

use crate::support::blocks::{block, block_mesh, holds, painted};
use crate::support::files::assert_refused;
use crate::support::gltf::arm;
use crate::support::models::{Matter, bend, in_place, pear, pear_mesh, pear_volume, posed};
use crate::support::pictures::{covered, on_both_backends, renderer};

on_both_backends!(each_pose_is_drawn_as_by_a_new_renderer, a_pose_may_part_what_was_welded);

fn moved(model: &Model, by: impl Fn(DVec3) -> DVec3) -> Model {
    model.posed(model.animation().unwrap().rest().positions().iter().map(|&at| by(at)).collect()).unwrap()
}

fn each_pose_is_drawn_as_by_a_new_renderer(backend: Backend) {
    let mut settings = Settings::default();
    (settings.size, settings.samples, settings.layers) = ([64, 48], 1, true);
    for (matter, cuts) in
        [(Matter::Scan, vec![]), (Matter::Both, vec![]), (Matter::Both, vec![Cut { normal: DVec3::Z, offset: 0.0 }])]
    {
        settings.cuts = cuts;
        let model = pear(matter, |at| at);
        let (size, mut kept) = (model.bounds().diagonal(), renderer(backend, &model));
        let camera =
            Camera::look_at(model.bounds().centre() + DVec3::new(0.3, 0.5, 2.0) * size, model.bounds().centre());
        let mut last = kept.render(&camera, 0.0, &settings).unwrap();
        for turn in [1.5, -2.0] {
            let pose = moved(&model, bend(turn / size));
            kept.set_scene(&Scene::single(pose.clone())).unwrap();
            let picture = kept.render(&camera, 0.0, &settings).unwrap();
            let anew = renderer(backend, &pose).render(&camera, 0.0, &settings).unwrap();
            assert!(picture.psnr(&anew) > 60.0 && picture.psnr(&last) < 25.0 && covered(&picture) > 0.02, "{turn}");
            last = picture;
        }
    }
}

fn a_pose_may_part_what_was_welded(backend: Backend) {
    let blocks = [block([-8, -8, -8], [0, 8, 8]), block([0, -8, -8], [8, 8, 8])];
    let volume = painted(24, |at| blocks.iter().any(|block| holds(block, at)).then_some(([200, 50, 50], 255)));
    let (rest, binding) = (block_mesh(&blocks), in_place(CageKind::Solid));
    let half = rest.positions().len() / 2;
    let apart =
        Vec::from_iter((0..).zip(rest.positions()).map(|(n, &at)| at + DVec3::X * if n < half { 0.0 } else { 8.0 }));
    let sequence = Animation::from_poses(rest.clone(), vec![apart.clone()]).unwrap();
    let expected = Model::bound(volume.clone(), sequence, &binding).unwrap();
    let still = Model::bound(volume, Animation::still(rest), &binding).unwrap();

    let mut settings = Settings::default();
    (settings.size, settings.samples) = ([48, 48], 1);
    let camera = Camera::look_at(DVec3::new(4.0, 0.0, 78.0), DVec3::X * 4.0);
    let mut kept = renderer(backend, &still);
    kept.set_scene(&Scene::single(still.posed(apart).unwrap())).unwrap();
    let picture = kept.render(&camera, 0.0, &settings).unwrap();
    assert!(picture.psnr(&renderer(backend, &expected).render(&camera, 0.0, &settings).unwrap()) > 60.0);
    assert_eq!([14, 24, 34].map(|column| picture.pixels()[24 * 48 + column][3]), [1.0, 0.0, 1.0]);
}

#[test]
fn a_pose_that_does_not_suit_the_mesh_is_refused() {
    let (volume, mesh) = (pear_volume(Matter::Both), pear_mesh());
    let model = Model::animated(volume.clone(), posed(&mesh, |at| at)).unwrap();
    assert_refused(model.posed(vec![DVec3::ZERO; 3]), &["3 vertices", "same order"]);
    assert_refused(model.posed(vec![DVec3::NAN; mesh.positions().len()]), &["vertex 0", "finite"]);
    assert_refused(Model::still(volume.clone()).unwrap().posed(Vec::new()), &["no mesh"]);
    let rigged = Model::animated(volume, arm(&mesh).open().unwrap()).unwrap();
    assert_refused(rigged.posed(mesh.positions().to_vec()), &["a rig", "choose a time"]);
}
