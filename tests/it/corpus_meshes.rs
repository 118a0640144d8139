//! The corpus's detailed meshes as volumes.

use serde_json::Value;
use shellvox::{Mesh, Volume};

use crate::support::corpus::corpus;
use crate::support::voxels::{voxelize, voxels, whole};

fn expected() -> Value {
    serde_json::from_slice::<Value>(&std::fs::read(corpus().join("expected.json")).unwrap()).unwrap()["files"].take()
}

fn filled_volume(volume: &Volume) -> f64 {
    volume.census().unwrap().voxels as f64 * volume.layout().voxel_edge().powi(3)
}

#[test]
#[ignore = "needs the corpus: set SHELLVOX_CORPUS"]
fn every_closed_mesh_fills_its_enclosed_volume() {
    let expected = expected();
    for name in ["spot/spot_triangulated.obj", "fuze.ply", "angle_block.STL", "featuretype.STL"] {
        let name = format!("meshes/{name}");
        let filled = filled_volume(&voxelize(&corpus().join(&name), 256, true).unwrap());
        let share = filled / expected[&name]["enclosed_volume"].as_f64().unwrap();
        assert!((share - 1.0).abs() < 0.02, "{name} fills {share} of its volume");
    }
}

#[test]
#[ignore = "needs the corpus: set SHELLVOX_CORPUS"]
fn spot_shows_a_pale_coat_with_dark_patches_and_a_pink_muzzle() {
    let volume = voxelize(&corpus().join("meshes/spot/spot_quads_textured.obj"), 256, true).unwrap();
    let voxels = voxels(&volume, whole(&volume, 0));
    let count = |wanted: fn(&&[u8; 4]) -> bool| voxels.iter().filter(|voxel| voxel[3] == 255).filter(wanted).count();
    let (pale, dark) = (count(|color| color[0] > 250 && color[2] > 220), count(|color| color[0] < 80));
    let pink = count(|color| color[0] > 250 && color[2] < 190);
    assert!(pale > 200_000 && dark > 20_000 && pink > 20_000, "{pale} pale, {dark} dark, {pink} pink");
}

#[test]
#[ignore = "needs the corpus: set SHELLVOX_CORPUS"]
fn every_obj_ply_and_stl_voxelizes_in_both_modes() {
    let mut checked = 0;
    for (name, facts) in expected().as_object().unwrap() {
        if name.starts_with("meshes/") && !name.ends_with(".glb") {
            assert_eq!(Mesh::open(corpus().join(name)).unwrap().triangles().len(), facts["triangles"], "{name}");
            for solid in [false, true] {
                let volume = voxelize(&corpus().join(name), 48, solid).unwrap();
                assert!(volume.layout().size().max_element() == 48 && volume.census().unwrap().voxels > 200, "{name}");
            }
            checked += 1;
        }
    }
    assert!(checked >= 17, "only {checked} meshes");
}
