//! All the grids of a VDB go through an export together.

use std::f64::consts::FRAC_PI_2;

use shellvox::glam::{DAffine3, DMat3, DVec3, UVec3};
use shellvox::{Grids, OpenOptions, Region, Volume};

use crate::posed_files::Stage;
use crate::support::models::capsule;
use crate::support::vdb::{Grid, file};
use crate::support::voxels::occupied;

const VECTOR: DVec3 = DVec3::new(-1.0, 2.0, -3.0);

/// A cube of one value, `reach` voxels each way from the origin.
fn cube(name: &'static str, reach: i32, value: &[f32]) -> Grid {
    let voxels = Region::new(0, UVec3::ZERO, UVec3::splat(2 * reach as u32 + 1)).voxels();
    let grid = Grid::fog(voxels.map(|at| ((at.as_ivec3() - reach).into(), value.to_vec())));
    Grid {
        name,
        tree: if value.len() == 3 { "Tree_vec3s_5_4_3" } else { grid.tree },
        place: DAffine3::IDENTITY,
        ..grid
    }
}

fn vectors(vector_type: &'static str) -> Grid {
    Grid { vector_type, class: "unknown", ..cube(vector_type, 6, &VECTOR.as_vec3().to_array()) }
}

fn posed(grids: &[Grid], pose: DAffine3, flags: &str) -> Vec<Volume> {
    let stage = Stage::new(&capsule(DVec3::ZERO, 6.0, 6.0, [8, 4]), &[&|p| pose.transform_point3(p)]);
    stage.0.write("pyro.vdb", file(224, true, grids));
    stage.export(&format!("pyro.vdb -o out.vdb{flags}"), 0);
    Grids::open(stage.0.path("out.vdb"), &OpenOptions::default(), "all.vdb").unwrap().volumes().to_vec()
}

fn at_origin(volume: &Volume) -> Vec<f32> {
    let index = volume.layout().world_from_index().inverse().translation.round().as_uvec3();
    volume.read(Region::new(0, index, UVec3::ONE)).unwrap()
}

#[test]
fn vectors_turn_as_their_type_says() {
    let pose = DAffine3::from_mat3_translation(DMat3::from_rotation_z(FRAC_PI_2) * 1.5, DVec3::new(1.0, 0.0, 2.0));
    let turned = DMat3::from_rotation_z(FRAC_PI_2) * VECTOR;
    let cases = [
        ("invariant", VECTOR),
        ("covariant", turned / 1.5),
        ("covariant normalize", turned.normalize()),
        ("contravariant relative", turned * 1.5),
        ("contravariant absolute", pose.transform_point3(VECTOR)),
    ];
    let staggered = Grid { class: "staggered", ..vectors("contravariant relative") };
    let grids: Vec<Grid> =
        cases.iter().map(|case| vectors(case.0)).chain([staggered, cube("density", 5, &[1.0])]).collect();
    let volumes = posed(&grids, pose, "");
    assert_eq!(volumes.len(), grids.len());
    for (volume, (name, expected)) in volumes.iter().zip(cases.into_iter().chain([("staggered", turned * 1.5)])) {
        let found = DVec3::from([0, 1, 2].map(|part| f64::from(at_origin(volume)[part])));
        assert!(found.abs_diff_eq(expected, 1e-3), "{name}: {found}");
    }
}

#[test]
fn each_grid_keeps_its_lattice_and_all_its_voxels_however_far_they_reach() {
    let coarse = Grid { place: DAffine3::from_scale(DVec3::splat(2.0)), ..cube("temperature", 12, &[900.0]) };
    let grids = [coarse, cube("density", 3, &[1.0]), cube("density", 4, &[0.5]), vectors("contravariant relative")];
    let shift = DAffine3::from_translation(DVec3::new(4.0, -2.0, 0.0));
    for (volume, grid) in posed(&grids, shift, "").iter().zip(&grids) {
        let found = occupied(volume, shift * grid.place);
        assert_eq!(found.len(), grid.cells.len(), "{}", grid.name);
        assert!(grid.cells.iter().all(|((_, at), (value, _))| found[at].starts_with(value)), "{}", grid.name);
    }
}

#[test]
fn only_the_density_has_a_mass_to_preserve() {
    let grids = [cube("density", 5, &[1.0]), cube("temperature", 5, &[900.0])];
    let volumes = posed(&grids, DAffine3::from_scale(DVec3::splat(0.5)), " --preserve-mass");
    assert!((at_origin(&volumes[0])[0] - 8.0).abs() < 0.01 && at_origin(&volumes[1]) == [900.0]);
}
