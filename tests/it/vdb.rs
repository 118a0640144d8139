//! OpenVDB files as programs write them.

use std::collections::BTreeMap;

use shellvox::glam::{DAffine3, DVec3, UVec3};
use shellvox::{
    Backend, Camera, Channel, Layout, Model, OpenOptions, Pipeline, Region, Result, Role, ValueType, Volume,
};

use crate::support::files::{Folder, assert_refused};
use crate::support::mutation::assert_mutants_are_read_or_blamed;
use crate::support::pictures::{covered, from_above, renderer, unlit};
use crate::support::vdb::{BLOSC, Grid, MASK, RAW, ZIP, ball, cloud, file};
use crate::support::voxels::{oblique, occupied};
use crate::support::warnings::with_warnings;

fn open_grid(bytes: &[u8], grid: Option<&str>) -> Result<Volume> {
    let mut options = OpenOptions::default();
    options.grid = grid.map(str::to_owned);
    Volume::open_with(Folder::new().write("my cloud.VDB", bytes), &options)
}

fn open(grids: &[Grid]) -> Result<Volume> {
    open_grid(&file(224, true, grids), None)
}

fn tint([x, y, z]: [i32; 3]) -> Vec<f32> {
    [x, y, z].map(|part| (part + 16) as f32 / 32.0).into()
}

fn color_grid() -> Grid {
    Grid {
        name: "Cd",
        tree: "Tree_vec3s_5_4_3",
        class: "unknown",
        ..Grid::fog(cloud().into_keys().map(|at| (at, tint(at))))
    }
}

#[test]
fn every_compression_precision_version_and_layout_gives_the_same_voxels() {
    let expected: BTreeMap<_, _> =
        cloud().into_iter().map(|(at, density)| (at, [tint(at), density].concat())).collect();
    let compressions = [RAW, MASK, ZIP, ZIP | MASK, BLOSC, BLOSC | MASK].into_iter();
    for (n, (compression, is_half)) in
        compressions.flat_map(|compression| [(compression, false), (compression, true)]).enumerate()
    {
        let grids = [color_grid(), Grid::fog(cloud())].map(|grid| Grid { compression, is_half, ..grid });
        for has_offsets in [true, false] {
            let volume = open_grid(&file(222 + n as u32 % 4, has_offsets, &grids), None).unwrap();
            assert_eq!(occupied(&volume, oblique()), expected, "{compression}, {is_half}, {has_offsets}");
            let value_type = if is_half { ValueType::F16 } else { ValueType::F32 };
            assert_eq!(volume.layout().channels()[3], Channel::new("density", Role::Scalar, value_type));
        }
    }
}

#[test]
fn a_grid_gives_the_picture_of_its_dense_twin() {
    let (mut grid, mut voxels) = (Grid::fog(cloud()), cloud());
    grid.cells.insert((3, [8, 0, -8]), (vec![0.5], true));
    grid.cells.insert((3, [8, 8, -8]), (vec![0.75], false));
    let tile = Region::new(0, UVec3::ZERO, UVec3::splat(8)).voxels();
    voxels.extend(tile.map(|at| ([at.x as i32 + 8, at.y as i32, at.z as i32 - 8], vec![0.5])));
    let place = oblique() * DAffine3::from_translation(DVec3::new(-9.0, -3.0, -12.0));
    let layout = Layout::new(UVec3::new(25, 13, 14), place, vec![Channel::new("value", Role::Scalar, ValueType::F32)]);
    let twin = Volume::from_fn(layout.unwrap(), |at, voxel| {
        voxel[0] = voxels.get(&[at.x as i32 - 9, at.y as i32 - 3, at.z as i32 - 12]).map_or(0.0, |value| value[0]);
    });
    let camera = Camera::look_at(DVec3::new(30.0, 20.0, 50.0), oblique().translation);
    let [sparse, dense] = [open(&[grid]), twin].map(|volume| {
        let mut renderer = renderer(Backend::Cpu, &Model::still(volume.unwrap()).unwrap());
        renderer.render(&camera, 0.0, &unlit([96, 96], Pipeline::Walk, None)).unwrap()
    });
    assert!(sparse == dense && covered(&dense) > 0.1);
}

#[test]
fn tiles_of_any_level_stay_tiles_when_read_and_written() {
    let mut grid = Grid::fog([([5, -1, 4100], vec![0.125])]);
    let tiles = [(3, [8, -8, 4096], 0.25), (7, [128, -256, 4224], 0.5), (12, [-4096, 0, 8192], 1.0)];
    grid.cells.extend(tiles.map(|(bits, at, value)| ((bits, at), (vec![value], true))));
    let (folder, volume) = (Folder::new(), open(&[grid, color_grid()]).unwrap());
    let copies = ["a.vdb", "a.svx"].map(|name| {
        volume.save(folder.path(name)).unwrap();
        assert!(folder.path(name).metadata().unwrap().len() < 200_000, "{name}");
        Volume::open(folder.path(name)).unwrap()
    });
    for volume in copies.iter().chain([&volume]) {
        assert_eq!(volume.census().unwrap().voxels, 1 + (1 << 9) + (1 << 21) + (1 << 36));
        let value_at = |index: DVec3| {
            let at = (volume.layout().world_from_index().inverse() * oblique()).transform_point3(index).round();
            volume.read(Region::new(0, at.as_uvec3(), UVec3::ONE)).unwrap()[3]
        };
        for (bits, first, value) in tiles.map(|(bits, at, value)| (bits, DVec3::from(at.map(f64::from)), value)) {
            let last = first + f64::from((1 << bits) - 1);
            assert_eq!([first, last, first - DVec3::Y].map(value_at), [value, value, 0.0], "{bits}");
        }
    }
}

#[test]
fn a_level_set_is_solid_within_its_band_and_beyond() {
    let mut grid = ball(9.5);
    let inside = grid.cells.values().filter(|(distance, _)| distance[0] < 0.0).count() as u64;
    let census = open(&[grid.clone()]).unwrap().census().unwrap();
    assert_eq!((census.voxels, census.centroid), (inside, Some(DVec3::new(2.0, -3.0, 1.0))));
    grid.cells.insert((7, [128, 0, 0]), (vec![-3.0], false));
    assert_eq!(open(&[grid]).unwrap().census().unwrap().voxels, inside + (1 << 21));
}

#[test]
fn density_is_the_default_grid_and_any_other_can_be_named() {
    let heat = Grid { name: "heat", ..Grid::fog([([0; 3], vec![900.0])]) };
    let odd = Grid { name: "names", tree: "Tree_string_5_4_3", ..Grid::fog([]) };
    let bytes = file(224, true, &[odd.clone(), heat.clone(), Grid::fog(cloud()), color_grid()]);
    let voxels = |grid| open_grid(&bytes, grid).unwrap().census().unwrap().voxels as usize;
    assert_eq!([None, Some("heat"), Some("Cd")].map(voxels), [cloud().len(), 1, cloud().len()]);
    assert_eq!(open(&[color_grid(), heat]).unwrap().layout().channels()[3].name, "heat");
    assert_refused(open_grid(&bytes, Some("flame")), &["my cloud.VDB", "\"flame\"", "\"heat\" (float)"]);
    assert_refused(open_grid(&bytes, Some("names")), &["\"names\"", "Tree_string_5_4_3", "floats"]);
    assert_refused(open(&[Grid { tree: "Tree_ptdataidx32_5_4_3", ..odd }]), &["\"names\" holds points"]);
}

#[test]
fn a_color_grid_of_another_resolution_is_sampled_in_the_world() {
    let coarse = Grid { place: oblique() * DAffine3::from_scale(DVec3::splat(3.0)), ..color_grid() };
    let (volume, warnings) = with_warnings(|| open(&[Grid::fog([([-6, 4, -8], vec![0.5])]), coarse]).unwrap());
    assert_eq!(occupied(&volume, oblique()), [([-6, 4, -8], [tint([-2, 1, -3]), vec![0.5]].concat())].into());
    assert_eq!(warnings, "");
}

#[test]
fn a_grid_may_be_empty_or_wide_up_to_the_limit() {
    let pair = |apart: i32| open(&[Grid::fog([([-apart / 2; 3], vec![1.0]), ([apart / 2; 3], vec![1.0])])]);
    assert_eq!(open(&[Grid::fog([])]).unwrap().census().unwrap().voxels, 0);
    assert_eq!(pair(65_000).unwrap().census().unwrap().voxels, 2);
    assert_refused(pair(100_000), &["my cloud.VDB", "100001", "65536"]);
    assert_refused(open(&[Grid::fog([([i32::MIN; 3], vec![1.0]), ([i32::MAX; 3], vec![1.0])])]), &["65536"]);
}

#[test]
fn broken_files_are_refused() {
    let valid = file(224, true, &[Grid::fog(cloud())]);
    for (bytes, cause) in [
        (file(221, true, &[]), "version 221"),
        (file(226, true, &[]), "222 to 225"),
        (file(224, true, &[]), "no grid"),
        (file(224, true, &[Grid { map: "NonlinearFrustumMap", ..Grid::fog([]) }]), "NonlinearFrustumMap"),
        (valid[..valid.len() - 9].to_vec(), "cut off"),
        (b"NanoVDB0 and more".to_vec(), "NanoVDB0"),
    ] {
        assert_refused(open_grid(&bytes, None), &["my cloud.VDB", cause]);
    }
    let dense = || cloud().into_iter().filter(|(at, _)| at.iter().all(|&part| (-8..0).contains(&part)));
    for (compression, has_offsets) in [(ZIP, true), (BLOSC, false), (RAW, false)] {
        let grid = Grid { compression: compression | MASK, ..Grid::fog(dense()) };
        assert_mutants_are_read_or_blamed("mutant.vdb", &file(224, has_offsets, &[grid]), 300);
    }
}

#[test]
fn grids_of_one_name_are_numbered_as_in_openvdb() {
    let grids = [1.0, 2.0, 3.0].map(|value| Grid::fog([([0; 3], vec![value])]));
    let folder = Folder::new();
    let open = |name: &str| {
        let mut options = OpenOptions::default();
        options.grid = Some(name.to_owned());
        Volume::open_with(folder.write("a.vdb", file(224, true, &grids)), &options)
    };
    let maxima = ["density", "density[0]", "density[2]"].map(|name| open(name).unwrap().value_range().unwrap().max);
    assert_eq!(maxima, [1.0, 1.0, 3.0]);
    assert_refused(open("density[3]"), &["\"density\" (float), \"density[1]\" (float)"]);
}

#[test]
fn a_level_set_may_have_no_background() {
    // As from an array, in which a distance of 0 equals the background, and so is inactive.
    let all = Region::new(0, UVec3::ZERO, UVec3::splat(24)).voxels().map(|at| at.as_ivec3());
    let cell = |at: shellvox::glam::IVec3| {
        let distance = ((at - 12).abs().max_element() - 6) as f32;
        (distance != 0.0).then(|| ((0, at.to_array()), (vec![distance], true)))
    };
    let cube = Grid { background: 0.0, cells: all.filter_map(cell).collect(), ..ball(1.0) };
    let folder = Folder::new();
    let volume = Volume::open(folder.write("a.vdb", file(224, true, std::slice::from_ref(&cube)))).unwrap();
    assert_eq!(volume.census().unwrap().voxels, 11_u64.pow(3));
    let side = 24.0 * covered(&from_above(Backend::Cpu, &volume, &unlit([240; 2], Pipeline::Walk, None), 0.1)).sqrt();
    assert!((side - 12.0).abs() < 0.15, "{side}");
    let inside_out = file(224, true, &[Grid { background: -3.0, ..cube }]);
    assert_refused(Volume::open(folder.write("a.vdb", inside_out)), &["a.vdb", "all of space lies inside"]);
}
