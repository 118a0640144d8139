//! The mesh that `cage` makes.

use shellvox::glam::{DMat3, DVec3, UVec3, Vec3Swizzles};
use shellvox::{Animation, Model};

use crate::solid::limbs;
use crate::support::command::{expect_exit, shellvox};
use crate::support::files::{Folder, assert_refused};
use crate::support::models::{Matter, closed_volume, colored_volume, pear_volume, phantom};
use crate::support::voxels::values;

#[test]
fn the_mesh_is_closed_and_manifold_and_keeps_to_its_budget() {
    let pear = pear_volume(Matter::Solid);
    let size = values(&pear).chunks(4).filter(|voxel| voxel[3] > 0.0).count() as f64 * 0.05 * 0.05 * 0.06;
    for (budget, slack) in [(12, 0.5), (101, 0.1), (2000, 0.01)] {
        let mesh = pear.coarse_mesh(budget).unwrap();
        assert_eq!(mesh.triangles().len(), budget / 2 * 2);
        assert!((closed_volume(&mesh) / size - 1.0).abs() < slack, "{budget}: {} of {size}", closed_volume(&mesh));
        let found = Model::animated(pear.clone(), Animation::still(mesh)).unwrap().check().unwrap();
        assert!(found.covered_visible >= 0.999, "{budget}: {found:?}");
    }
}

#[test]
fn voxels_that_touch_along_edges_and_at_corners_give_a_manifold_mesh() {
    let noise = |p: DVec3| f64::from((p.dot(DVec3::new(12.9, 78.2, 37.7)).sin() * 4375.5).fract().abs() < 0.4);
    let volume = colored_volume(UVec3::new(14, 11, 9), DMat3::IDENTITY, noise);
    for budget in [40, 3000] {
        assert!(closed_volume(&volume.coarse_mesh(budget).unwrap()) > 300.0);
    }
    // Its surface has too many triangles at one level, and too many handles at the next.
    let foam = colored_volume(UVec3::splat(96), DMat3::IDENTITY, |p| noise(p) * noise(p.zxy()) * noise(p.yzx()) * 0.5);
    assert!(closed_volume(&foam.coarse_mesh(2000).unwrap()) > 0.5 * 96_f64.powi(3));
}

#[test]
fn limbs_stay_apart() {
    let mesh = limbs().0.coarse_mesh(200).unwrap();
    let sides =
        mesh.triangles().iter().map(|triangle| triangle.map(|vertex| mesh.positions()[vertex as usize].y > 0.0));
    let [upper, lower] = [true, false].map(|side| sides.clone().filter(|&corners| corners == [side; 3]).count());
    assert!(upper + lower == 200 && upper.min(lower) > 60, "{upper} and {lower}");
}

#[test]
fn the_command_encloses_what_the_look_shows() {
    let folder = Folder::new();
    let (scan, mesh) = (folder.path("scan.nii"), folder.path("coarse.obj"));
    phantom().save(&scan).unwrap();
    for (look, radius) in [("ct-skin", 26.0), ("ct-bone", 8.0_f64)] {
        expect_exit(shellvox().arg("cage").arg(&scan).args(["--look", look, "--triangles", "300", "-o"]).arg(&mesh), 0);
        let size = closed_volume(Animation::open(&mesh).unwrap().rest());
        assert!((size / (4.19 * radius.powi(3)) - 1.0).abs() < 0.05, "{look}: {size}");
    }
    assert!(expect_exit(shellvox().arg("cage").arg(&scan).args(["-o", "coarse.fbx"]), 2).1.contains(".obj"));
    assert_refused(phantom().coarse_mesh(4), &["4 triangles", "`triangles`"]);
    assert_refused(colored_volume(UVec3::splat(9), DMat3::IDENTITY, |_| 0.0).coarse_mesh(100), &["no visible voxel"]);
}
