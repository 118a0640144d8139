//! Meshes that are subdivided along curved patches.

use std::f64::consts::{FRAC_PI_2, TAU};

use shellvox::glam::{DAffine3, DMat3, DVec3, UVec3};
use shellvox::{Backend, CageKind, Camera, Lens, Mesh, Model, Pipeline};

use crate::support::gltf::arm;
use crate::support::models::{Matter, bend, grid_mesh, in_place, pear_mesh, pear_volume, posed, smooth_solid, wedge};
use crate::support::oracle;
use crate::support::pictures::{assert_match, centres, near_outline, on_both_backends, renderer, unlit};

on_both_backends!(a_coarse_tube_follows_its_arc, a_smooth_rig_matches_the_oracle_and_is_invisible_at_rest);

fn tube() -> Mesh {
    grid_mesh([6, 4], |u, v| DVec3::new(256.0 * v - 128.0, 16.0 * (TAU * u).cos(), 16.0 * (TAU * u).sin()))
}

fn a_coarse_tube_follows_its_arc(backend: Backend) {
    const SIZE: [u32; 2] = [1120, 640];
    let (turn, coarse) = (FRAC_PI_2 / 256.0, tube());
    assert_eq!(coarse.triangles().len(), 48);
    let volume = smooth_solid(UVec3::new(260, 36, 36), |p| (p.y.hypot(p.z) - 16.0).max(p.x.abs() - 128.0));
    let camera = Camera::look_at(DVec3::Z * 100.0, DVec3::ZERO).with_lens(Lens::Orthographic { height: 160.0 });
    for cage in [CageKind::Shell, CageKind::Solid] {
        let [plain, smooth] =
            [posed(&coarse, bend(turn)), posed(&coarse, bend(turn)).smoothed().unwrap()].map(|animation| {
                let model = Model::bound(volume.clone(), animation, &in_place(cage)).unwrap();
                let picture =
                    renderer(backend, &model).render(&camera, 0.0, &unlit(SIZE, Pipeline::Walk, Some(0))).unwrap();
                let is_in = |at: usize| picture.pixels()[at][3] >= 0.5;
                let outline =
                    centres(SIZE, 160.0).enumerate().filter(|&(at, _)| is_in(at) && near_outline(SIZE, at, 1, is_in));
                let arms =
                    outline.map(|(_, at)| at - DVec3::Y / turn).filter(|arm| arm.x.atan2(-arm.y).abs() < 120.0 * turn);
                arms.map(|arm| ((arm.length() - 1.0 / turn).abs() - 16.0).abs()).fold(0.0, f64::max)
            });
        println!("{cage:?}: the outline strays by {plain:.2} voxels, and by {smooth:.2} when smooth");
        assert!(smooth > 0.0 && smooth <= 0.25 * plain);
    }
}

#[test]
fn rest_and_affine_poses_stay_exact() {
    let skew = DAffine3::from_mat3_translation(
        DMat3::from_cols_array(&[0.9, 0.3, 0.1, -0.4, 1.2, 0.0, 0.2, 0.1, 2.0]),
        DVec3::splat(1e3),
    );
    let sheet = grid_mesh([3, 2], |u, v| DVec3::new(u + 0.3 * v, 40.0 * v, u));
    for mesh in [tube(), pear_mesh(), wedge(), sheet] {
        for map in [DAffine3::IDENTITY, skew] {
            let smooth = posed(&mesh, |at| map.transform_point3(at)).smoothed().unwrap();
            assert!(smooth.rest().triangles().len() >= 4 * mesh.triangles().len());
            for (&rest, &at) in smooth.rest().positions().iter().zip(smooth.mesh_at(0.0).unwrap().positions()) {
                assert!(
                    at.distance(map.transform_point3(rest)) < 1e-7 * mesh.bounds().diagonal(),
                    "{rest} goes to {at}"
                );
            }
        }
    }
}

fn a_smooth_rig_matches_the_oracle_and_is_invisible_at_rest(backend: Backend) {
    let rig = arm(&pear_mesh()).open().unwrap().smoothed().unwrap();
    let model = Model::bound(pear_volume(Matter::Both), rig, &in_place(CageKind::Shell)).unwrap();
    let (mut renderer, camera) = (renderer(backend, &model), Camera::look_at(DVec3::new(3.1, 5.3, 8.9), DVec3::ZERO));
    let mut settings = unlit([64, 48], Pipeline::Walk, Some(0));
    assert_match(
        &renderer.render(&camera, 0.7, &settings).unwrap(),
        &oracle::render(&model, &camera, 0.7, &settings),
        "posed",
    );
    let direct = renderer.render(&camera, 0.7, &unlit(settings.size, Pipeline::Direct, Some(0))).unwrap();
    settings.rest_pose = true;
    assert_match(&renderer.render(&camera, 0.7, &settings).unwrap(), direct.pixels(), "at rest");
}
