//! Rule 10: a voxel follows one part. The reference is mostly a scene in which each part is a model of its own.

use std::f64::consts::PI;

use shellvox::glam::{DAffine3, DMat3, DQuat, DVec3, UVec3};
use shellvox::{
    Animation, Backend, Bounds, CageKind, Camera, Channel, Filter, Ground, Instance, Layout, Lens, Mesh, Model,
    Picture, Pipeline, Poser, PoserOptions, Renderer, Role, Scene, Settings, Shading, ValueType, View, Volume,
};

use crate::support::blocks::{BLUE, RED, block, block_mesh, count_colors, holds, painted};
use crate::support::files::Folder;
use crate::support::models::{SCAN_LOOK, capsule, in_place, pear_mesh, posed, solid, unsmoothed, with_look};
use crate::support::oracle;
use crate::support::pictures::{CAGED, assert_match, on_both_backends, renderer, unlit};
use crate::support::voxels::{occupied, values};

on_both_backends!(
    an_arm_leaves_its_torso_whole_at_every_level,
    an_arm_leaves_no_occlusion_and_casts_its_own_shadow,
    legs_under_one_hip_come_apart,
    a_large_streamed_file_is_masked_too,
    a_distant_crowd_keeps_its_parts,
    a_figure_of_cubes_walks_with_each_cube_whole,
    a_mirrored_frame_is_the_mirror_image,
);

const CAGES: [CageKind; 2] = [CageKind::Shell, CageKind::Solid];
const SIZE: [u32; 2] = [150, 110];

/// No face lies on the border of a coarse voxel, so every mip mixes the two.
fn torso_and_arm() -> [Bounds; 2] {
    [block([-19, -17, -9], [3, 15, 9]), block([3, -15, -5], [13, 13, 5])]
}

fn lifted() -> DAffine3 {
    DAffine3::from_rotation_translation(DQuat::from_rotation_z(0.6), DVec3::new(30.0, 2.0, 3.0))
}

/// Those of the torso and the arm that are `wanted`, with the arm lifted. An alpha of 0 stands for a scalar.
fn figure(wanted: &[usize], alpha: u8, cage: CageKind) -> Model {
    let blocks = torso_and_arm();
    let part_at = |point: DVec3| wanted.iter().copied().find(|&part| holds(&blocks[part], point));
    let mut volume = painted(64, |point| Some(([RED, BLUE][part_at(point)?], alpha)));
    if alpha == 0 {
        let (place, channel) =
            (volume.layout().world_from_index(), Channel::new("value", Role::Scalar, ValueType::F32));
        let value = |at: UVec3| part_at(place.transform_point3(at.as_dvec3())).map_or(0.0, |part| [170.0, 260.0][part]);
        let layout = Layout::new(UVec3::splat(64), place, vec![channel]).unwrap();
        volume = with_look(&Volume::from_fn(layout, |at, voxel| voxel[0] = value(at)).unwrap(), SCAN_LOOK);
    }
    let mesh = block_mesh(&Vec::from_iter(wanted.iter().map(|&part| blocks[part])));
    Model::bound(volume, moved(&mesh, |block| [DAffine3::IDENTITY, lifted()][wanted[block]]), &in_place(cage)).unwrap()
}

/// The one pose in which each block has moved.
fn moved(mesh: &Mesh, motion: impl Fn(usize) -> DAffine3) -> Animation {
    let pose = mesh.positions().iter().enumerate().map(|(vertex, &at)| motion(vertex / 8).transform_point3(at));
    Animation::from_poses(mesh.clone(), vec![pose.collect()]).unwrap()
}

fn apart(alpha: u8, cage: CageKind) -> Scene {
    let models = vec![figure(&[0], alpha, cage), figure(&[1], alpha, cage)];
    Scene::new(models, vec![Instance::of(0), Instance::of(1)]).unwrap()
}

fn camera() -> Camera {
    Camera::look_at(DVec3::new(50.0, 40.0, 120.0), DVec3::new(14.0, 2.0, 0.0))
}

fn draw(backend: Backend, scene: &Scene, settings: &Settings) -> Picture {
    Renderer::new(backend, scene).unwrap().render(&camera(), 0.0, settings).unwrap()
}

fn an_arm_leaves_its_torso_whole_at_every_level(backend: Backend) {
    let kinds = [(255, CageKind::Shell), (255, CageKind::Solid), (20, CageKind::Solid), (0, CageKind::Solid)];
    for (alpha, cage) in kinds {
        let (model, apart) = (figure(&[0, 1], alpha, cage), apart(alpha, cage));
        let mut renderer = renderer(backend, &model);
        let mut each_alone = Renderer::new(backend, &apart).unwrap();
        for (level, pipeline) in (0..=2).flat_map(|level| CAGED.map(move |pipeline| (level, pipeline))) {
            let mut settings = unlit(SIZE, pipeline, Some(level));
            settings.step = 0.125;
            let picture = renderer.render(&camera(), 0.0, &settings).unwrap();
            let what = format!("alpha {alpha}, {cage:?}, level {level}, {pipeline:?}");
            assert_match(&picture, each_alone.render(&camera(), 0.0, &settings).unwrap().pixels(), &what);
            if level == 0 && pipeline == Pipeline::Walk && alpha < 255 {
                assert_match(&picture, &oracle::render_scene(&apart, &camera(), 0.0, &settings), &what);
            }
        }
    }
}

fn an_arm_leaves_no_occlusion_and_casts_its_own_shadow(backend: Backend) {
    let mut settings = unlit(SIZE, Pipeline::Walk, Some(0));
    (settings.shading, settings.shadows) = (Shading::Lit, false);
    for cage in CAGES {
        let scenes = [Scene::single(figure(&[0, 1], 255, cage)), apart(255, cage)];
        let [together, apart] = scenes.each_ref().map(|scene| draw(backend, scene, &settings));
        assert_match(&together, apart.pixels(), &format!("{cage:?}"));

        let mut shadowed = settings.clone();
        (shadowed.shadows, shadowed.ground) = (true, Some(Ground::under(block([0, -18, 0], [0, 0, 0]), DVec3::Y)));
        let alpha = |picture: &Picture| picture.pixels().iter().map(|pixel| f64::from(pixel[3])).sum::<f64>();
        let [found, expected] = scenes.each_ref().map(|scene| alpha(&draw(backend, scene, &shadowed)) - alpha(&apart));
        // Their maps differ by a texel, along an outline that is some fifty texels across.
        assert!(expected > 100.0 && (found / expected - 1.0).abs() < 0.04, "{cage:?}: {found} and {expected}");
    }
}

/// One tube, bent double so that its halves touch along y = 0. The upper is red, and the lower blue. They then spread.
///
/// The mesh stays `inset` from that plane.
fn trousers(inset: f64, cage: CageKind, parts: bool) -> Model {
    const SPREAD: f64 = 0.5;
    let straight = capsule(DVec3::ZERO, 54.0, 6.0 * 2_f64.sqrt(), [4, 36]);
    let hairpin = |spread: f64, point: DVec3| {
        // Its square section, of side 12, turns to lie along the axes.
        let [across, z] = [point.y + point.z, point.y - point.z].map(|side| side * 0.5_f64.sqrt());
        let (turn, leg) = (point.x.clamp(-6.0, 6.0) / 6.0 * (0.5 * PI - spread), (point.x.abs() - 6.0).max(0.0));
        DQuat::from_rotation_z(turn) * DVec3::new(6.0 + inset + across, leg * point.x.signum(), z) + DVec3::X * 16.0
    };
    let [rest, pose] =
        [0.0, SPREAD].map(|spread| Vec::from_iter(straight.positions().iter().map(|&at| hairpin(spread, at))));
    let animation = Animation::from_poses(Mesh::new(rest, straight.triangles().to_vec()).unwrap(), vec![pose]).unwrap();
    let volume = painted(64, |point| {
        let is_inside = (point.x - 16.0).max(0.0).hypot(point.y) < 12.0 && point.z.abs() < 6.0;
        is_inside.then_some((if point.y > 0.0 { RED } else { BLUE }, 255))
    });
    let mut binding = in_place(cage);
    binding.parts = parts;
    Model::bound(unsmoothed(&volume), animation, &binding).unwrap()
}

fn legs_under_one_hip_come_apart(backend: Backend) {
    let camera = Camera::look_at(DVec3::Z * 99.0, DVec3::ZERO).with_lens(Lens::Orthographic { height: 80.0 });
    let settings = unlit([160, 160], Pipeline::Walk, Some(0));
    for (inset, cage) in [0.0, 0.25].into_iter().flat_map(|inset| CAGES.map(|cage| (inset, cage))) {
        let model = trousers(inset, cage, true);
        let mut renderer = renderer(backend, &model);
        // With no inset, faces overlap in one plane at the crotch, and either may win.
        if inset > 0.0 {
            let aslant = Camera::look_at(DVec3::new(-60.0, 30.0, 150.0), DVec3::ZERO);
            let settings = unlit([360, 360], Pipeline::Walk, Some(0));
            let expected = oracle::render(&model, &aslant, 0.0, &settings);
            assert_match(&renderer.render(&aslant, 0.0, &settings).unwrap(), &expected, &format!("{cage:?}"));
        }
        let picture = renderer.render(&camera, 0.0, &settings).unwrap();
        for (at, pixel) in crate::support::pictures::centres([160, 160], 80.0).zip(picture.to_rgba8().chunks(4)) {
            let leg = DQuat::from_rotation_z(0.5) * (at.with_y(at.y.abs()) - DVec3::X * 16.0);
            // Beyond the hip, and a voxel from the outline.
            let depth = leg.y.min(12.0 - leg.y).min(leg.x + 48.0);
            if leg.x < -12.0 && depth.abs() > 1.0 {
                let [r, g, b] = if at.y > 0.0 { RED } else { BLUE };
                assert_eq!(pixel, if depth > 0.0 { [r, g, b, 255] } else { [0; 4] }, "{cage:?} at {at}");
            }
        }
    }
}

#[test]
fn check_counts_the_voxels_that_follow_the_wrong_part() {
    for cage in CAGES {
        let [kept, mixed] = [true, false].map(|parts| trousers(0.0, cage, parts).check().unwrap());
        // The legs are joined at the crotch, a line of 12 voxels among 16,512.
        assert!(
            kept.wrong_part < 12.0 / 16512.0 && (2..=8).contains(&kept.masks) && kept.covered_visible == 1.0,
            "{kept:?}"
        );
        assert!(mixed.wrong_part > 0.02 && mixed.masks == 1, "{mixed:?}");
    }
}

#[test]
fn a_body_with_no_conflict_has_no_mask() {
    let slab = block([-30, -30, -1], [30, 30, 1]);
    let whole = block_mesh(&[block([-20, -20, -20], [20, 20, 20])]);
    // Each triangle of a soup is a little off its neighbours.
    let corners = whole.triangles().concat().into_iter().zip(0..);
    let corners = corners.map(|(vertex, n)| whole.positions()[vertex as usize] + 1e-4 * f64::from(n));
    let soup = Mesh::new(corners.collect(), (0..12).map(|n| [3 * n, 3 * n + 1, 3 * n + 2]).collect()).unwrap();
    // Some exporters cover a quad with a third triangle.
    let thirds = whole.triangles().chunks(2).map(|pair| [pair[0][1], pair[0][2], pair[1][2]]);
    let thrice = Mesh::new(whole.positions().to_vec(), whole.triangles().iter().copied().chain(thirds).collect());
    for mesh in [block_mesh(&[slab]), soup, thrice.unwrap(), whole] {
        let bounds = mesh.bounds();
        let volume = painted(64, |point| holds(&bounds, point).then_some((RED, 255)));
        assert_eq!(solid(&volume, Animation::still(mesh)).check().unwrap().masks, 1);
    }
}

/// Two plates, whose contact has too many bricks for all their mips to be made anew.
fn a_large_streamed_file_is_masked_too(backend: Backend) {
    const SIDE: u32 = 560;
    let blocks = [block([0, 0, 0], [560, 560, 3]), block([0, 0, 3], [560, 560, 6])];
    let place = DAffine3::from_translation(DVec3::splat(0.5));
    let layout =
        Layout::new(UVec3::new(SIDE, SIDE, 6), place, Channel::colored(ValueType::U8, &[Role::Alpha])).unwrap();
    let fill = |at: UVec3, voxel: &mut [f32]| {
        let [r, g, b] = if at.z < 3 { RED } else { BLUE };
        voxel.copy_from_slice(&[r, g, b, 255].map(f32::from));
    };
    let folder = Folder::new();
    Volume::from_fn(layout, fill).unwrap().save(folder.path("plates.svx")).unwrap();
    let slide = |block: usize| DAffine3::from_translation(DVec3::X * 600.0 * block as f64);
    let model = solid(&Volume::open(folder.path("plates.svx")).unwrap(), moved(&block_mesh(&blocks), slide));
    let target = DVec3::new(580.0, 280.0, 0.0);
    let mut renderer = renderer(backend, &model);
    for side in [1.0, -1.0] {
        let camera =
            Camera::look_at(target + DVec3::Z * 99.0 * side, target).with_lens(Lens::Orthographic { height: 60.0 });
        let picture = renderer.render(&camera, 0.0, &unlit([120, 60], Pipeline::Walk, Some(0))).unwrap();
        assert_eq!(count_colors(&picture), [40 * 60, 40 * 60, 0]);
    }
}

fn a_distant_crowd_keeps_its_parts(backend: Backend) {
    let place = |index: u32| DVec3::new(f64::from(index % 5), f64::from(index / 5), 0.0) * 100.0;
    let mut instances = vec![Instance::of(0); 20];
    (0..).zip(&mut instances).for_each(|(index, each)| each.transform = DAffine3::from_translation(place(index)));
    let scene = Scene::new(vec![figure(&[0, 1], 255, CageKind::Solid)], instances).unwrap();
    let target = DVec3::new(210.0, 150.0, 0.0);
    let camera = Camera::look_at(target + DVec3::Z * 99.0, target).with_lens(Lens::Orthographic { height: 420.0 });
    let picture =
        Renderer::new(backend, &scene).unwrap().render(&camera, 0.0, &unlit([130, 100], Pipeline::Walk, None));
    let [red, blue, mixed] = count_colors(&picture.unwrap());
    assert!(red > 20 * 35 && blue > 20 * 14 && mixed == 0, "{red}, {blue}, {mixed}");
}

/// The legs share the corners of the torso's underside, and swing about one of its edges.
fn a_figure_of_cubes_walks_with_each_cube_whole(backend: Backend) {
    let blocks = [
        block([-4, 0, -2], [4, 8, 2]),
        block([-4, -8, -2], [0, 0, 2]),
        block([0, -8, -2], [4, 0, 2]),
        block([-6, 0, -1], [-4, 8, 1]),
        block([4, 0, -1], [6, 8, 1]),
    ];
    let swing = |part: usize| {
        let pivot = DAffine3::from_translation(if part < 3 { DVec3::Z * 2.0 } else { DVec3::Y * 7.0 });
        pivot * DAffine3::from_rotation_x([0.0, 0.7, -0.7, -0.9, 0.9][part]) * pivot.inverse()
    };
    let color =
        |point: DVec3| (point * DVec3::new(37.0, 59.0, 83.0)).to_array().map(|part| part.rem_euclid(256.0) as u8);
    let volume =
        |parts: &[Bounds]| painted(20, |at| parts.iter().any(|part| holds(part, at)).then(|| (color(at), 255)));
    let placed = |part: usize| {
        let mut instance = Instance::of(part);
        instance.transform = swing(part);
        instance
    };
    let each_alone = blocks.iter().map(|&part| Model::still(volume(&[part])).unwrap()).collect();
    let each_alone = Scene::new(each_alone, (0..5).map(placed).collect()).unwrap();
    let mut settings = unlit([200, 200], Pipeline::Walk, Some(0));
    settings.filter = Some(Filter::Nearest);
    let camera = Camera::look_at(DVec3::new(31.3, 9.1, 27.7), DVec3::ZERO);
    let expected = Renderer::new(backend, &each_alone).unwrap().render(&camera, 0.0, &settings).unwrap();
    for cage in [CageKind::Auto, CageKind::Shell, CageKind::Solid] {
        let model = Model::bound(volume(&blocks), moved(&block_mesh(&blocks), swing), &in_place(cage)).unwrap();
        let picture = renderer(backend, &model).render(&camera, 0.0, &settings).unwrap();
        assert_match(&picture, expected.pixels(), &format!("{cage:?}"));
    }
}

fn a_mirrored_frame_is_the_mirror_image(backend: Backend) {
    let mirror = |at: DVec3| at * DVec3::new(-1.0, 1.0, 1.0);
    let volume = crate::support::models::pear_volume(crate::support::models::Matter::Both);
    let settings = unlit(SIZE, Pipeline::Walk, Some(0));
    let eye = DVec3::new(3.0, 2.0, 7.0);
    for cage in CAGES {
        let model = |animation| Model::bound(volume.clone(), animation, &in_place(cage)).unwrap();
        let draw =
            |model, eye| renderer(backend, &model).render(&Camera::look_at(eye, DVec3::ZERO), 0.0, &settings).unwrap();
        let rest = draw(model(Animation::still(pear_mesh())), eye);
        let flipped: Vec<_> =
            rest.pixels().chunks(SIZE[0] as usize).flat_map(|row| row.iter().rev().copied()).collect();
        assert_match(&draw(model(posed(&pear_mesh(), mirror)), mirror(eye)), &flipped, &format!("{cage:?}"));
    }
}

#[test]
fn a_solid_cage_reproduces_affine_motion_within_its_mesh_and_beyond() {
    let shear = DMat3::from_cols_array(&[1.3, 0.2, 0.0, -0.4, 0.7, 0.1, 0.0, 0.3, 1.1]);
    let volume = painted(64, |_| Some((RED, 9)));
    let round =
        Mesh::new(pear_mesh().positions().iter().map(|&at| at * 14.0).collect(), pear_mesh().triangles().to_vec());
    for mesh in [round.unwrap(), block_mesh(&torso_and_arm()), capsule(DVec3::ZERO, 28.0, 4.0, [7, 9])] {
        for map in [shear, -shear].map(|linear| DAffine3::from_mat3_translation(linear, DVec3::new(5.0, -9.0, 2.0))) {
            let cage = solid(&volume, posed(&mesh, |at| map.transform_point3(at))).cage_at(0.0, 0).unwrap().unwrap();
            let errors =
                cage.rest.iter().zip(&cage.posed).map(|(&rest, &posed)| map.transform_point3(rest).distance(posed));
            assert!(errors.fold(0.0, f64::max) < 1e-8);
        }
    }
}

#[test]
fn an_export_moves_each_voxel_with_its_own_part_and_loses_none() {
    let blocks = torso_and_arm();
    let color = |at: DVec3| [at.x, at.y, at.z].map(|part| (100.0 + 4.0 * part) as u8);
    let volume = painted(64, |at| blocks.iter().any(|part| holds(part, at)).then(|| (color(at), 255)));
    let turn = DAffine3::from_rotation_translation(DQuat::from_rotation_z(0.5 * PI), DVec3::new(30.0, 0.0, 0.0));
    let model = solid(&volume, moved(&block_mesh(&blocks), |block| [DAffine3::IDENTITY, turn][block]));
    let mut poser = Poser::new(&model, &PoserOptions::default()).unwrap();
    assert!(values(&poser.pose(None).unwrap()) == values(&volume));

    let place = volume.layout().world_from_index();
    let carried = occupied(&volume, place).into_iter().map(|(index, voxel)| {
        let at = place.transform_point3(index.map(f64::from).into());
        let posed = if holds(&blocks[1], at) { turn.transform_point3(at) } else { at };
        (place.inverse().transform_point3(posed).round().as_ivec3().to_array(), voxel)
    });
    assert!(occupied(&poser.pose(Some(0.0)).unwrap(), place) == carried.collect());
}

#[test]
fn the_view_of_parts_gives_each_a_colour_and_direct_shows_them_all() {
    let model = figure(&[0, 1], 255, CageKind::Solid);
    let mut settings = unlit(SIZE, Pipeline::Walk, Some(0));
    let mut renderer = renderer(Backend::Cpu, &model);
    let painted = renderer.render(&camera(), 0.0, &settings).unwrap().to_rgba8();
    settings.view = View::Parts;
    let owners = renderer.render(&camera(), 0.0, &settings).unwrap().to_rgba8();
    let pairs: std::collections::BTreeSet<_> =
        painted.chunks(4).map(|pixel| pixel[0] > 99).zip(owners.chunks(4)).collect();
    assert_eq!(pairs.len(), 3, "{pairs:?}");

    let direct = unlit(SIZE, Pipeline::Direct, Some(0));
    let still = draw(Backend::Cpu, &Scene::single(Model::still(model.volume().clone()).unwrap()), &direct);
    assert!(renderer.render(&camera(), 0.0, &direct).unwrap() == still);
}

#[test]
fn auto_takes_no_cage_that_check_objects_to() {
    // The shell of a plate that is one voxel thick holds each from both sides.
    for (thickness, expected) in [(1, CageKind::Solid), (30, CageKind::Shell)] {
        let plate = block([-20, -20, 0], [20, 20, thickness]);
        let volume = painted(64, |point| holds(&plate, point).then_some((RED, 255)));
        let check = |cage| {
            Model::bound(volume.clone(), Animation::still(block_mesh(&[plate])), &in_place(cage)).unwrap().check()
        };
        let [auto, shell] = [CageKind::Auto, CageKind::Shell].map(|cage| check(cage).unwrap());
        assert_eq!((auto.cage, auto.objection), (expected, None));
        assert_eq!(shell.objection.is_some(), expected == CageKind::Solid, "{shell:?}");
    }
}
