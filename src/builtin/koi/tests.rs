//! Checks the koi against the contract of a brick source, and its mesh against its voxels.

use glam::{DVec3, IVec3, UVec3};
use rustc_hash::FxHashSet;

use super::fan::Fan;
use super::math::random;
use super::mesh::Puppet;
use super::source::Koi;
use super::*;
use crate::volume::{BrickKey, corner};
use crate::{BrickSource, Layout, Region, ValueRange};

const COVERAGE: usize = 3;
const DENSITY: usize = 4;

fn read(koi: &Koi, region: Region) -> Vec<[f32; 5]> {
    let mut values = vec![[0.0; 5]; region.count()];
    koi.read(region, values.as_flattened_mut()).unwrap();
    values
}

fn ranges(koi: &Koi, region: Region) -> [ValueRange; 5] {
    let mut ranges = [ValueRange::default(); 5];
    koi.ranges(region, &mut ranges).unwrap();
    ranges
}

/// For each level, up to `count` bricks that the ranges leave undecided. A third are on the face.
fn undecided_bricks(koi: &Koi, count: usize) -> Vec<Region> {
    let layout = koi.layout();
    let is_undecided = |region| ranges(koi, region).iter().any(|range| range.min < range.max);
    let mut keys = vec![BrickKey::root(layout)];
    let mut found = Vec::new();
    while keys[0].level > 0 {
        keys = keys.iter().flat_map(|key| key.children()).collect();
        keys.retain(|key| key.region_in(layout).is_some_and(is_undecided));
        keys.sort_by_key(|key| {
            random(random(key.at.x as i32, key.at.y as i32).to_bits() as i32, key.at.z as i32).to_bits() << 16
        });
        let (face, rest): (Vec<_>, Vec<_>) = keys.iter().partition(|key| layout.bounds_of(key.region()).min.x > 0.41);
        keys = face.into_iter().take(count / 3).chain(rest).take(count).collect();
        found.extend(keys.iter().filter_map(|key| key.region_in(layout)));
    }
    found
}

/// The region of a level that has a voxel in one of its corners, where a bound is most likely to fail.
fn region_cornered_by(layout: &Layout, level: u32, voxel: UVec3, choice: usize) -> Region {
    let side = [1, 2, 4, 9][choice / 8 % 4];
    let min = voxel.as_ivec3() - (corner(choice % 8) * (side - 1)).as_ivec3();
    layout.whole(level).clipped(min, UVec3::splat(side)).unwrap()
}

/// The finest voxels that hold matter, other than flesh: their centres and values.
fn outer_voxels(koi: &Koi, bricks: usize) -> Vec<(DVec3, [f32; 5])> {
    let world = |voxel: UVec3| koi.layout().world_from_index().transform_point3(voxel.as_dvec3());
    let finest = undecided_bricks(koi, bricks).into_iter().filter(|region| region.level == 0);
    let voxels = finest.flat_map(|region| region.voxels().map(world).zip(read(koi, region)));
    voxels.filter(|(_, voxel)| voxel[COVERAGE] < 255.0 && voxel[COVERAGE] + voxel[DENSITY] > 0.0).collect()
}

/// The voxels of a level along the whole Z axis, through a world point.
fn column_through(layout: &Layout, level: u32, point: DVec3) -> Region {
    let index = layout.world_from_index_at(level).inverse().transform_point3(point).round().as_uvec3();
    Region::new(level, index.with_z(0), UVec3::new(1, 1, layout.size_at(level).z))
}

fn corners(positions: &[DVec3], triangle: [u32; 3]) -> [DVec3; 3] {
    triangle.map(|vertex| positions[vertex as usize])
}

fn edges([a, b, c]: [u32; 3]) -> [[u32; 2]; 3] {
    [[a, b], [b, c], [c, a]]
}

fn distance_to_triangle(point: DVec3, [a, b, c]: [DVec3; 3]) -> f64 {
    let normal = (b - a).cross(c - a).normalize();
    let sides = [(a, b - a), (b, c - b), (c, a - c)];
    if sides.iter().all(|&(start, side)| side.cross(point - start).dot(normal) >= 0.0) {
        return (point - a).dot(normal).abs();
    }
    let nearest =
        |(start, side): (DVec3, DVec3)| start + side * ((point - start).dot(side) / side.dot(side)).clamp(0.0, 1.0);
    sides.map(|side| point.distance(nearest(side))).into_iter().fold(f64::INFINITY, f64::min)
}

#[test]
fn the_long_side_has_the_resolution_asked_for() {
    for resolution in [32, 1000, 65_536] {
        assert_eq!(volume(resolution).unwrap().layout().size().max_element(), resolution);
    }
    assert!(volume(31).is_err() && volume(65_537).is_err());
}

#[test]
fn ranges_bound_the_voxels_of_their_level_and_of_finer_ones() {
    for resolution in [32, 700, 9000, 65_536] {
        let koi = Koi::new(resolution).unwrap();
        let layout = koi.layout();
        for (number, brick) in undecided_bricks(&koi, 300).into_iter().enumerate() {
            for (choice, (voxel, values)) in (number..).zip(brick.voxels().zip(read(&koi, brick)).step_by(3)) {
                let level = (brick.level + [0, 0, 1, 2, 5][choice % 5]).min(layout.coarsest_level());
                let region = region_cornered_by(layout, level, voxel >> (level - brick.level), choice);
                let bounds = ranges(&koi, region);
                let holds = bounds.iter().zip(values).all(|(range, value)| (range.min..=range.max).contains(&value));
                assert!(holds, "at {resolution}, {values:?} in {brick:?} escapes {bounds:?} of {region:?}");
            }
        }
    }
}

#[test]
fn ranges_stay_tight_at_the_highest_resolution() {
    let koi = Koi::new(65_536).unwrap();
    let finest: Vec<_> = undecided_bricks(&koi, 1500).into_iter().filter(|region| region.level == 0).collect();
    let varied = finest.iter().filter(|&&region| read(&koi, region).windows(2).any(|pair| pair[0] != pair[1])).count();
    assert!(5 * varied > 2 * finest.len(), "only {varied} of {} undecided bricks vary", finest.len());
}

#[test]
fn a_voxel_does_not_depend_on_the_region_it_is_read_in() {
    for resolution in [50, 3000, 65_536] {
        let koi = Koi::new(resolution).unwrap();
        for brick in undecided_bricks(&koi, 24) {
            let wide =
                koi.layout().whole(brick.level).clipped(brick.min.as_ivec3() - 2, UVec3::new(11, 10, 12)).unwrap();
            for (voxel, values) in wide.voxels().zip(read(&koi, wide)).step_by(7) {
                assert_eq!(read(&koi, Region::new(wide.level, voxel, UVec3::ONE)), [values], "{voxel} in {wide:?}");
            }
        }
    }
}

#[test]
fn the_fish_fills_its_box_without_being_cut() {
    let koi = Koi::new(200).unwrap();
    let whole = koi.layout().whole(0);
    let filled =
        whole.voxels().zip(read(&koi, whole)).filter(|(_, voxel)| voxel[COVERAGE] > 0.0 || voxel[DENSITY] > 1e-3);
    let (min, max) = filled.fold((UVec3::MAX, UVec3::ZERO), |(min, max), (at, _)| (min.min(at), max.max(at)));
    for gap in [min, whole.size - 1 - max] {
        assert!(gap.min_element() >= 1 && gap.max_element() <= 4, "the gap is {gap}");
    }
}

#[test]
fn a_fin_is_equally_translucent_at_every_resolution_and_level() {
    let tail = Fan::new(fins::all()[0]);
    let mean_depth = |resolution: u32, level: u32| {
        let koi = Koi::new(resolution).unwrap();
        let points = (0..200).map(|n| tail.point(0.15 + 0.001 * n as f32, 0.12 + 0.03 * random(n, 0)).as_dvec3());
        let voxels = points.flat_map(|point| read(&koi, column_through(koi.layout(), level, point)));
        voxels.map(|voxel| -(-voxel[DENSITY]).ln_1p()).sum::<f32>() * (1 << level) as f32 / 200.0
    };
    let expected = mean_depth(4096, 0);
    assert!((0.3..1.0).contains(&expected), "the optical depth is {expected}");
    for (resolution, level) in [(64, 0), (512, 0), (512, 2), (65_536, 0), (65_536, 4), (65_536, 9)] {
        let depth = mean_depth(resolution, level);
        assert!((depth / expected - 1.0).abs() < 0.15, "{depth} for {expected} at {resolution}, level {level}");
    }
}

#[test]
fn barbels_stay_solid_at_coarse_levels() {
    let koi = Koi::new(4096).unwrap();
    for level in 0..7 {
        let index_from_world = koi.layout().world_from_index_at(level).inverse();
        for point in barbels::Barbel::all().iter().flat_map(|barbel| barbel.path) {
            let first: IVec3 = index_from_world.transform_point3(point.as_dvec3()).floor().as_ivec3();
            let around = koi.layout().whole(level).clipped(first, UVec3::splat(2)).unwrap();
            assert!(read(&koi, around).iter().any(|voxel| voxel[COVERAGE] > 127.0), "{point} at level {level}");
        }
    }
}

#[test]
fn voxels_lie_near_the_mesh() {
    let (koi, animation) = (Koi::new(2048).unwrap(), animation().unwrap());
    let mesh = animation.rest();
    let triangles: Vec<_> = mesh.triangles().iter().map(|&triangle| corners(mesh.positions(), triangle)).collect();
    let voxels = outer_voxels(&koi, 1500);
    assert!(voxels.len() > 50_000);
    for &(point, _) in voxels.iter().step_by(29) {
        let nearby = triangles.iter().filter(|triangle| triangle[0].distance_squared(point) < 0.003);
        let distance = nearby.map(|&triangle| distance_to_triangle(point, triangle)).fold(f64::INFINITY, f64::min);
        // Only the eyes and the mouth stand out further than the gill covers.
        let limit = if point.x > 0.41 { 0.012 } else { 0.006 };
        assert!(distance < limit, "{point} is {distance} from the mesh");
    }
}

#[test]
fn the_mesh_has_a_few_thousand_triangles_and_no_slivers() {
    let animation = animation().unwrap();
    let mesh = animation.rest();
    assert!((2000..=4000).contains(&mesh.triangles().len()), "{} triangles", mesh.triangles().len());
    for [a, b, c] in mesh.triangles().iter().map(|&triangle| corners(mesh.positions(), triangle)) {
        let angles = [(b - a).angle_between(c - a), (a - b).angle_between(c - b), (a - c).angle_between(b - c)];
        assert!(angles.iter().all(|angle| angle.to_degrees() > 12.0), "a sliver at {a}");
    }
}

#[test]
fn the_body_is_closed_and_faces_outward() {
    let Puppet { vertices, triangles } = Puppet::new();
    let end = vertices.iter().position(|vertex| vertex.position.x == body::END_X).unwrap() as u32;
    let body: Vec<_> = triangles.into_iter().filter(|triangle| triangle[0] <= end).collect();
    let directed: FxHashSet<_> = body.iter().copied().flat_map(edges).collect();
    assert_eq!(directed.len(), 3 * body.len());
    assert!(directed.iter().all(|&[from, to]| directed.contains(&[to, from])));
    for [a, b, c] in body.iter().map(|triangle| triangle.map(|vertex| vertices[vertex as usize].position)) {
        assert!((b - a).cross(c - a).dot(body::normal((a + b + c) / 3.0)) > 0.0, "inward at {a}");
    }
}

#[test]
fn the_last_pose_leads_into_the_first_like_any_other() {
    let animation = animation().unwrap();
    assert_eq!((animation.frames().len(), animation.fps()), (48, 24.0));
    let poses: Vec<_> = (0..48).map(|index| animation.pose(index).unwrap()).collect();
    let largest = |change: &dyn Fn(usize) -> DVec3| (0..poses[0].len()).map(|n| change(n).length()).fold(0.0, f64::max);
    for index in 0..48 {
        let [before, now, after] = [47, 0, 1].map(|step| &poses[(index + step) % 48]);
        let step = largest(&|n| after[n] - now[n]);
        let jerk = largest(&|n| before[n] - 2.0 * now[n] + after[n]);
        assert!(step > 0.005 && jerk < 0.4 * step, "pose {index} steps by {step} and jerks by {jerk}");
    }
}

#[test]
fn swimming_keeps_lengths_in_the_middle_plane_and_within_sections() {
    let at_rest = |x: f32, z: f32| mesh::Vertex::fixed(glam::vec3(x, 0.0, z));
    for x in (0..100).map(|step| 0.01 * step as f32 - 0.5) {
        let posed = swim::pose(&[at_rest(x, 0.0), at_rest(x + 0.005, 0.0), at_rest(x, 0.08)], 0.3);
        let (along, across) = (posed[1] - posed[0], posed[2] - posed[0]);
        assert!((along.length() - 0.005).abs() < 1e-6 && (across.length() - 0.08).abs() < 1e-6);
        assert!(along.normalize().dot(across.normalize()).abs() < 0.02, "the section at {x} is sheared");
    }
}
