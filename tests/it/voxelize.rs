//! Which voxels a mesh fills.

use shellvox::glam::{DAffine3, DQuat, DVec3, UVec3};
use shellvox::{Backend, Camera, Model, Region, Renderer, Scene, Settings, Volume};

use crate::support::files::{Folder, assert_refused};
use crate::support::voxels::{voxel_at, voxelize, voxels, whole};
use crate::support::warnings::with_warnings;

type Triangle = [DVec3; 3];

/// The unit cube, moved, as 12 triangles that face outwards. Each two are one face.
fn cube(place: DAffine3) -> Vec<Triangle> {
    let corner = |n: u32| place.transform_point3(UVec3::new(n & 1, n >> 1 & 1, n >> 2).as_dvec3());
    let faces = [[0, 4, 6, 2], [1, 3, 7, 5], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6]];
    faces.into_iter().flat_map(|[a, b, c, d]| [[a, b, c].map(corner), [a, c, d].map(corner)]).collect()
}

fn oblique() -> DAffine3 {
    let turn = DQuat::from_axis_angle(DVec3::new(1.0, 2.0, 3.0).normalize(), 0.7);
    DAffine3::from_scale_rotation_translation(DVec3::new(3.0, 1.7, 1.1), turn, DVec3::new(5.0, -2.0, 9.0))
}

/// A box within the space of [`oblique`].
fn part(low: [f64; 3], size: [f64; 3]) -> DAffine3 {
    oblique() * DAffine3::from_translation(low.into()) * DAffine3::from_scale(size.into())
}

fn flipped(triangles: &[Triangle]) -> Vec<Triangle> {
    triangles.iter().map(|&[a, b, c]| [a, c, b]).collect()
}

/// Voxelizes a soup, in which no two triangles share a vertex, with colours that vary. Also gives the warnings.
fn bake(triangles: &[Triangle], resolution: u32, solid: bool) -> (Volume, String) {
    let vertex = |at: DVec3| format!("v {} {} {} {} {} 0.5\n", at.x, at.y, at.z, at.x.sin().abs(), at.y.cos().abs());
    let text: String = triangles.iter().map(|corners| corners.map(vertex).concat() + "f -3 -2 -1\n").collect();
    with_warnings(|| voxelize(&Folder::new().write("mesh.obj", text), resolution, solid).unwrap())
}

fn count(volume: &Volume) -> u64 {
    volume.census().unwrap().voxels
}

fn is_in(place: DAffine3, point: DVec3) -> bool {
    let local = place.inverse().transform_point3(point);
    local.min_element() > 0.0 && local.max_element() < 1.0
}

/// Asserts that exactly the voxels with these centres are solid, and gives the warnings.
#[track_caller]
fn assert_solid(triangles: &[Triangle], inside: impl Fn(DVec3) -> bool) -> String {
    let (volume, warnings) = bake(triangles, 61, true);
    let centres =
        whole(&volume, 0).voxels().map(|at| volume.layout().world_from_index().transform_point3(at.as_dvec3()));
    let expected: Vec<bool> = centres.map(inside).collect();
    let wrong = voxels(&volume, whole(&volume, 0))
        .into_iter()
        .zip(&expected)
        .filter(|(voxel, inside)| (voxel[3] == 255) != **inside);
    assert_eq!(wrong.count(), 0);
    assert_eq!(count(&volume), expected.iter().filter(|&&inside| inside).count() as u64);
    warnings
}

#[test]
fn a_cube_has_exact_counts_and_keeps_its_place_also_far_from_the_origin() {
    for (low, side) in [(DVec3::ZERO, 1.0), (DVec3::new(1e7 + 0.1, -3e6 - 0.7, 12_345.678), 0.3)] {
        let triangles = cube(DAffine3::from_translation(low) * DAffine3::from_scale(DVec3::splat(side)));
        for (n, solid) in [1_u32, 7, 8, 50].into_iter().flat_map(|n| [(n, false), (n, true)]) {
            let (volume, warnings) = bake(&triangles, n, solid);
            let hollow = if solid { 0 } else { n.saturating_sub(2).pow(3) };
            assert_eq!((count(&volume), &*warnings), (u64::from(n.pow(3) - hollow), ""), "{n} at {low}");
            assert_eq!(volume.layout().size(), UVec3::splat(n));
            let first = volume.layout().world_from_index().translation;
            assert!(first.abs_diff_eq(low + 0.5 * side / f64::from(n), 1e-8), "{first}");
        }
    }
}

#[test]
fn a_cube_with_any_face_missing_is_filled_exactly_with_a_warning() {
    for (face, n) in (0..6).flat_map(|face| [7, 8, 50].map(|n| (face, n))) {
        let mut triangles = cube(DAffine3::IDENTITY);
        triangles.drain(2 * face..2 * face + 2);
        let (volume, warnings) = bake(&triangles, n, true);
        assert_eq!(count(&volume), u64::from(n.pow(3)));
        assert!(warnings.contains("mesh.obj") && warnings.contains("open"), "{warnings}");
    }
}

#[test]
fn holes_cast_no_streaks() {
    let triangles = cube(oblique());
    for open in [&triangles[1..], &triangles[2..], &triangles[4..]] {
        assert!(assert_solid(open, |point| is_in(oblique(), point)).contains("open"));
    }
}

#[test]
fn a_voxel_is_solid_where_its_centre_is_inside_however_the_faces_wind_or_repeat() {
    let right = cube(oblique());
    let some_flipped = [flipped(&right[..3]), right[3..9].to_vec(), flipped(&right[9..])].concat();
    let (two_sided, repeated) = ([right.clone(), flipped(&right)].concat(), [&right[..], &right[..5]].concat());
    for triangles in [flipped(&right), some_flipped, two_sided, repeated, right] {
        assert_eq!(assert_solid(&triangles, |point| is_in(oblique(), point)), "");
    }
}

#[test]
fn t_junctions_and_seams_that_nearly_meet_are_no_holes() {
    let mut triangles = cube(oblique());
    let [a, b, c] = triangles.remove(4);
    triangles.extend([[a, a.lerp(b, 0.3), c], [a.lerp(b, 0.3), b, c]]);
    assert_eq!(assert_solid(&triangles, |point| is_in(oblique(), point)), "");
    let mut torn = cube(oblique());
    torn.as_flattened_mut().iter_mut().enumerate().for_each(|(n, corner)| corner[n % 3] += 1e-9 * n as f64);
    assert_eq!(assert_solid(&torn, |point| is_in(oblique(), point)), "");
}

#[test]
fn parts_that_overlap_or_touch_are_a_union_even_if_one_is_inside_out() {
    for other in [part([0.6, 0.3, 0.4], [0.7, 0.9, 0.4]), part([1.0, 0.0, 0.0], [0.5, 1.0, 1.0])] {
        for second in [cube(other), flipped(&cube(other))] {
            assert_solid(&[cube(oblique()), second].concat(), |point| is_in(oblique(), point) || is_in(other, point));
        }
    }
}

#[test]
fn an_inner_wall_that_faces_inwards_leaves_a_cavity() {
    let cavity = part([0.2, 0.3, 0.1], [0.5, 0.4, 0.7]);
    let hollow = [cube(oblique()), flipped(&cube(cavity))].concat();
    for triangles in [flipped(&hollow), hollow] {
        assert_solid(&triangles, |point| is_in(oblique(), point) && !is_in(cavity, point));
    }
}

#[test]
fn a_flat_mesh_becomes_a_surface_with_a_warning() {
    let sheet = &cube(oblique())[..2];
    let ((solid, warnings), (surface, _)) = (bake(sheet, 40, true), bake(sheet, 40, false));
    assert!(warnings.contains("no inside"), "{warnings}");
    assert!(count(&solid) > 400 && count(&solid) == count(&surface));
    assert_eq!(count(&bake(&cube(DAffine3::IDENTITY)[..2], 9, true).0), 81);
}

#[test]
fn a_needle_that_misses_every_centre_still_shows() {
    for solid in [false, true] {
        let (volume, warnings) = bake(&cube(part([0.0; 3], [1.0, 1e-5, 1e-5])), 20, solid);
        assert!(count(&volume) >= 20 && warnings.contains("too thin"), "{warnings}");
    }
}

#[test]
fn a_face_on_a_voxel_boundary_is_one_whole_layer() {
    let inner = DAffine3::from_translation(DVec3::new(0.2, 0.3, 0.4)) * DAffine3::from_scale(DVec3::splat(0.4));
    let (volume, _) = bake(&[&cube(DAffine3::IDENTITY)[..], &cube(inner)[2..4]].concat(), 10, false);
    assert_eq!(count(&volume), 1000 - 512 + 16);
}

#[test]
fn no_path_of_face_neighbours_gets_through_a_surface_at_any_level() {
    let (volume, _) = bake(&cube(oblique()), 100, false);
    for level in 0..3 {
        let (region, place) = (whole(&volume, level), volume.layout().world_from_index_at(level));
        let values = voxels(&volume, region);
        let empty = |at: UVec3| values[(at.x + region.size.x * (at.y + region.size.y * at.z)) as usize][3] == 0;
        let inside = |at: UVec3| is_in(oblique(), place.transform_point3(at.as_dvec3()));
        assert!(region.voxels().any(|at| empty(at) && inside(at)));
        let steps = region.voxels().flat_map(|at| UVec3::AXES.map(|axis| (at, at + axis)));
        let mut open = steps.filter(|&(from, to)| to.cmplt(region.size).all() && empty(from) && empty(to));
        assert!(open.all(|(from, to)| inside(from) == inside(to)), "level {level}");
    }
}

#[test]
fn no_ray_escapes_a_closed_surface() {
    let model = Model::still(bake(&cube(oblique()), 90, false).0).unwrap();
    let mut renderer = Renderer::new(Backend::Cpu, &Scene::single(model)).unwrap();
    let (mut settings, eye) = (Settings::default(), oblique().transform_point3(DVec3::new(0.4, 0.5, 0.55)));
    settings.size = [96, 96];
    for (corner, level) in cube(oblique()).into_iter().map(|corners| corners[1]).zip([0, 1, 2].into_iter().cycle()) {
        settings.level = Some(level);
        let picture = renderer.render(&Camera::look_at(eye, corner), 0.0, &settings).unwrap();
        assert!(picture.pixels().iter().all(|pixel| pixel[3] > 0.999), "towards {corner} at level {level}");
    }
}

#[test]
fn voxels_do_not_depend_on_how_a_level_is_cut() {
    for (solid, level) in [(false, 0), (true, 0), (false, 1), (true, 2)] {
        let (volume, _) = bake(&cube(oblique())[1..], 45, solid);
        let region = whole(&volume, level);
        let singly = region.voxels().flat_map(|at| voxels(&volume, Region::new(level, at, UVec3::ONE)));
        assert!(singly.eq(voxels(&volume, region)), "level {level}");
    }
}

#[test]
fn the_highest_resolution_is_read_at_once_and_has_one_colour_beneath_its_skin() {
    let (volume, _) = bake(&cube(DAffine3::IDENTITY), 65_536, true);
    let [skin, other_skin] = [0.1, 0.9].map(|x| voxel_at(&volume, [x, 0.5, 3.0 / 65_536.0]));
    let [core, other_core] = [0.1, 0.9].map(|x| voxel_at(&volume, [x, 0.5, 6.0 / 65_536.0]));
    assert!(skin[0] < core[0] && core[0] < other_skin[0] && core == other_core && core[3] == 255);
    assert!(voxels(&volume, whole(&volume, volume.layout().coarsest_level())).iter().all(|voxel| voxel[3] == 255));
}

#[test]
fn a_resolution_out_of_range_a_point_and_another_format_are_refused() {
    let folder = Folder::new();
    let point = folder.write("point.obj", "v 1 2 3\nv 1 2 3\nv 1 2 3\nf 1 2 3\n");
    assert_refused(voxelize(&point, 0, false), &["resolution is 0", "65536"]);
    assert_refused(voxelize(&point, 65_537, false), &["resolution is 65537"]);
    assert_refused(voxelize(&point, 8, true), &["point.obj", "a point"]);
    assert_refused(voxelize(&folder.write("a.3ds", ""), 8, true), &["a.3ds", ".obj or .ply or .stl"]);
}
