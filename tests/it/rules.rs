//! Rules 1 to 8 of a correct picture, in the order of docs/correctness.md. `scalars.rs` has rule 9.

use shellvox::glam::{DAffine3, DMat3, DQuat, DVec3, UVec3};
use shellvox::{
    Animation, Backend, CageKind, Camera, Channel, DeviceOptions, Layout, Lens, Mesh, Model, Pipeline, Renderer, Role,
    Scene, Shading, ValueType, Volume,
};

use crate::support::models::{Matter, bend, colored_volume, grid_mesh, in_place, knotted_tube, pear, posed};
use crate::support::oracle;
use crate::support::pictures::{CAGED, assert_match, covered, on_both_backends, renderer, unlit};

const SIZE: [u32; 2] = [161, 120];
const MATTERS: [Matter; 5] = [Matter::Solid, Matter::Rind, Matter::Both, Matter::Jelly, Matter::Scan];
const MEDIA: [Matter; 3] = [Matter::Rind, Matter::Jelly, Matter::Scan];
const CAGES: [CageKind; 2] = [CageKind::Shell, CageKind::Solid];
const WIDE: Lens = Lens::Perspective { fov_degrees: 100.0 };

on_both_backends!(
    at_rest_the_cage_is_invisible,
    at_rest_the_cage_is_invisible_at_every_distance,
    moving_the_mesh_rigidly_matches_moving_the_camera,
    a_tube_bent_through_itself_is_a_union,
    a_folded_solid_in_a_haze_matches_the_oracle,
    three_hundred_sheets_give_the_closed_form,
    any_number_of_chains_may_overlap,
    the_camera_may_be_inside_the_shell,
    flying_through_the_shell_is_continuous,
    a_wall_one_voxel_thick_stays_opaque,
    opacity_does_not_depend_on_the_step,
    a_saved_frame_depends_on_its_inputs_alone,
);

fn outside() -> Camera {
    Camera::look_at(DVec3::new(3.1, 4.3, 5.9), DVec3::new(0.2, 0.1, 0.0))
}

/// Within the pear's shell, just above its surface.
fn skimming() -> Camera {
    Camera::look_at(DVec3::new(0.1, 1.235, 0.05), DVec3::new(1.5, 0.7, 0.4)).with_lens(WIDE)
}

fn at_rest_the_cage_is_invisible(backend: Backend) {
    let along_an_axis = Camera::look_at(DVec3::Z * 9.0, DVec3::ZERO).with_lens(Lens::Orthographic { height: 4.1 });
    let within = Camera::look_at(DVec3::new(0.3, 0.2, -0.1), DVec3::ONE).with_lens(WIDE);
    for matter in MATTERS {
        let mut renderer = renderer(backend, &pear(matter, |p| p));
        for level in 0..=4 {
            // A coarse solid is fatter, and would swallow the cameras that are near.
            let mut cameras = vec![outside(), along_an_axis];
            cameras.extend((MEDIA.contains(&matter) || level == 0).then(skimming));
            cameras.extend(MEDIA.contains(&matter).then_some(within));
            for (index, camera) in cameras.iter().enumerate() {
                let direct = renderer.render(camera, 0.0, &unlit(SIZE, Pipeline::Direct, Some(level))).unwrap();
                for pipeline in CAGED {
                    let picture = renderer.render(camera, 0.0, &unlit(SIZE, pipeline, Some(level))).unwrap();
                    assert_match(
                        &picture,
                        direct.pixels(),
                        &format!("{matter:?}, level {level}, camera {index}, {pipeline:?}"),
                    );
                }
            }
        }
    }
}

fn at_rest_the_cage_is_invisible_at_every_distance(backend: Backend) {
    for matter in MATTERS {
        let mut renderer = renderer(backend, &pear(matter, |p| p));
        // From under one voxel a pixel to over three, and then exactly two.
        let mut cameras = [1.3, 2.0, 3.0, 4.5].map(|far| Camera::look_at(outside().eye * far, DVec3::ZERO)).to_vec();
        cameras.push(outside().with_lens(Lens::Orthographic { height: 0.1 * f64::from(SIZE[1]) }));
        for (index, camera) in cameras.iter().enumerate() {
            let direct = renderer.render(camera, 0.0, &unlit(SIZE, Pipeline::Direct, None)).unwrap();
            for pipeline in CAGED {
                let picture = renderer.render(camera, 0.0, &unlit(SIZE, pipeline, None)).unwrap();
                assert_match(&picture, direct.pixels(), &format!("{matter:?}, camera {index}, {pipeline:?}"));
            }
        }
    }
}

fn moving_the_mesh_rigidly_matches_moving_the_camera(backend: Backend) {
    let turn = DQuat::from_axis_angle(DVec3::new(1.0, -2.0, 0.7).normalize(), 2.3);
    for (matter, lengths) in [
        (Matter::Both, 1.0),
        (Matter::Both, 10_000.0),
        (Matter::Rind, 10_000.0),
        (Matter::Jelly, 10_000.0),
        (Matter::Scan, 10_000.0),
    ] {
        let motion = DAffine3::from_rotation_translation(turn, DVec3::new(0.6, -0.48, 0.64) * 4.0 * lengths);
        let camera = outside();
        let carried = Camera::look_at(motion.transform_point3(camera.eye), motion.transform_point3(camera.target));
        let mut still = renderer(backend, &pear(matter, bend(0.4)));
        let mut moved = renderer(backend, &pear(matter, |p| motion.transform_point3(bend(0.4)(p))));
        for (pipeline, shading) in
            [(Pipeline::Walk, Shading::Unlit), (Pipeline::Full, Shading::Unlit), (Pipeline::Walk, Shading::Lit)]
        {
            let mut settings = unlit(SIZE, pipeline, None);
            settings.shading = shading;
            let expected = still.render(&camera, 0.0, &settings).unwrap();
            let picture = moved.render(&carried.with_up(turn * camera.up), 0.0, &settings).unwrap();
            assert_match(
                &picture,
                expected.pixels(),
                &format!("{matter:?}, {lengths} lengths, {pipeline:?}, {shading:?}"),
            );
        }
    }
}

/// The step is short, so that the renderer's changes of step under a squeeze do not count against it.
fn assert_matches_oracle(renderer: &mut Renderer, model: &Model, camera: &Camera, what: &str) {
    let mut settings = unlit(SIZE, Pipeline::Walk, Some(0));
    settings.step = 0.125;
    let expected = oracle::render(model, camera, 0.0, &settings);
    for pipeline in CAGED {
        settings.pipeline = pipeline;
        assert_match(&renderer.render(camera, 0.0, &settings).unwrap(), &expected, &format!("{what}, {pipeline:?}"));
    }
}

fn a_tube_bent_through_itself_is_a_union(backend: Backend) {
    for model in CAGES.map(knotted_tube) {
        let mut renderer = renderer(backend, &model);
        let camera = Camera::look_at(DVec3::new(31.0, 70.0, 83.0), DVec3::new(0.0, 18.0, 0.0));
        let at_the_knot = Camera::look_at(DVec3::new(2.0, 75.0, 20.0), DVec3::new(0.0, 32.0, 0.0));
        let segments = renderer.segments(&at_the_knot, 0.0, &unlit(SIZE, Pipeline::Walk, None), [80, 60]).unwrap();
        assert!(segments.windows(2).any(|pair| pair[1].distances[0] < pair[0].distances[1] - 0.1), "nothing overlaps");
        assert_matches_oracle(&mut renderer, &model, &camera, "whole");
        assert_matches_oracle(&mut renderer, &model, &at_the_knot, "at the knot");
    }
}

fn a_folded_solid_in_a_haze_matches_the_oracle(backend: Backend) {
    // The bend's centre lies within the pear, so its inner side turns inside out.
    for model in [Matter::Both, Matter::Jelly, Matter::Scan].map(|matter| pear(matter, bend(1.0))) {
        assert_matches_oracle(&mut renderer(backend, &model), &model, &outside(), "folded");
    }
}

/// `count` sheets of opacity 0.005, 4 voxels apart, each with a square of its own that `deform` moves.
fn sheets(count: u32, deform: impl Fn(DVec3) -> DVec3) -> Model {
    let channels = vec![Channel::new("density", Role::Density, ValueType::F32)];
    let layout = Layout::new(UVec3::new(12, 12, 4 * count), DAffine3::IDENTITY, channels).unwrap();
    let volume = Volume::from_fn(layout, |index, voxel| voxel[0] = if index.z % 4 == 2 { 0.005 } else { 0.0 }).unwrap();
    let square =
        |sheet: u32| [(0, 0), (11, 0), (11, 11), (0, 11)].map(|(x, y)| UVec3::new(x, y, 4 * sheet + 2).as_dvec3());
    let triangles =
        (0..count).flat_map(|sheet| [[0, 1, 2], [0, 2, 3]].map(|triangle| triangle.map(|corner| 4 * sheet + corner)));
    let mesh = Mesh::new((0..count).flat_map(square).collect(), triangles.collect()).unwrap();
    Model::animated(volume, posed(&mesh, deform)).unwrap()
}

fn assert_sheets_give(backend: Backend, model: &Model, opacity: f64) {
    let eye = DVec3::new(5.5, 5.5, -20.25);
    let camera = Camera::look_at(eye, eye + DVec3::Z).with_lens(Lens::Orthographic { height: 8.0 });
    for pipeline in CAGED {
        let mut renderer = renderer(backend, model);
        let stats = renderer.refine(&camera, 0.0, &unlit([33, 33], pipeline, None)).unwrap();
        assert!(stats.passes > 1, "the A-buffer never had to grow");
        for pixel in renderer.picture().unwrap().pixels() {
            assert!((f64::from(pixel[3]) / opacity - 1.0).abs() < 0.005, "{pipeline:?}: {} is not {opacity}", pixel[3]);
        }
    }
}

fn three_hundred_sheets_give_the_closed_form(backend: Backend) {
    assert_sheets_give(backend, &sheets(300, |p| p), 1.0 - 0.995_f64.powi(300));
}

fn any_number_of_chains_may_overlap(backend: Backend) {
    assert_sheets_give(backend, &sheets(100, |p| p.with_z(2.0)), 0.005);
}

fn the_camera_may_be_inside_the_shell(backend: Backend) {
    for model in MEDIA.map(|matter| pear(matter, bend(0.4))) {
        let mut renderer = renderer(backend, &model);
        let on_a_vertex = model.cage_at(0.0, 0).unwrap().unwrap().posed[201];
        let cameras = [
            ("skimming", skimming()),
            (
                "on a vertex",
                Camera::look_at(on_a_vertex, DVec3::ZERO).with_lens(Lens::Perspective { fov_degrees: 150.0 }),
            ),
            (
                "cut open",
                Camera::look_at(DVec3::new(0.1, 0.2, 0.3), DVec3::X).with_lens(Lens::Orthographic { height: 3.5 }),
            ),
        ];
        for (what, camera) in cameras {
            assert_matches_oracle(&mut renderer, &model, &camera, what);
        }
    }
}

fn flying_through_the_shell_is_continuous(backend: Backend) {
    for (matter, lens) in
        MEDIA.into_iter().flat_map(|matter| [(matter, WIDE), (matter, Lens::Orthographic { height: 1.0 })])
    {
        let mut renderer = renderer(backend, &pear(matter, bend(0.4)));
        let mut picture_at = |z: f64| {
            let camera = Camera::look_at(DVec3::new(0.1, 0.2, z), DVec3::new(0.1, 0.2, -1.0)).with_lens(lens);
            renderer.render(&camera, 0.0, &unlit([24, 18], Pipeline::Walk, Some(0))).unwrap()
        };
        let mut drawn = std::collections::HashMap::new();
        let mut jump = |ends: [f64; 2]| {
            let [a, b] = ends.map(|z| drawn.entry(z.to_bits()).or_insert_with(|| picture_at(z)).clone());
            a.pixels().iter().zip(b.pixels()).map(|(a, b)| (a[3] - b[3]).abs()).fold(0.0, f32::max)
        };
        // From outside the rind to inside it. One sample has an opacity of up to 0.2, so none may pop in or out:
        // halving a move must, in the end, make its change small.
        let mut moves: Vec<[f64; 2]> =
            (0..16).map(|voxel| [voxel, voxel + 1].map(|n| 1.5 - 0.05 * f64::from(n))).collect();
        assert!(jump([1.5, 0.7]) > if matter == Matter::Rind { 0.2 } else { 0.05 }, "the flight never passed the rind");
        while let Some([from, to]) = moves.pop() {
            if jump([from, to]) > 0.02 {
                assert!(from - to > 1e-4, "{lens:?}: the picture jumps at {from}");
                moves.extend([[from, 0.5 * (from + to)], [0.5 * (from + to), to]]);
            }
        }
    }
}

fn a_wall_one_voxel_thick_stays_opaque(backend: Backend) {
    // The faces of this octahedron are voxels that touch only along their edges: the thinnest wall there is.
    let octahedron = colored_volume(UVec3::splat(129), DMat3::IDENTITY, |p| f64::from(p.abs().element_sum() == 60.0));
    let ball = colored_volume(UVec3::splat(129), DMat3::IDENTITY, |p| f64::from((p.length() - 55.0).abs() < 0.5));
    let direction = |u: f64, v: f64| {
        let (around, down) = (u * std::f64::consts::TAU, v * std::f64::consts::PI);
        DVec3::new(down.sin() * around.cos(), down.cos(), down.sin() * around.sin())
    };
    let walls = [
        (octahedron, grid_mesh([16, 8], |u, v| direction(u, v) * 60.0 / direction(u, v).abs().element_sum())),
        (ball, grid_mesh([16, 8], |u, v| direction(u, v) * 55.0)),
    ];
    for ((volume, mesh), cage) in walls.iter().flat_map(|wall| CAGES.map(|cage| (wall.clone(), cage))) {
        let scales =
            [DVec3::ONE, DVec3::new(0.25, 1.0, 1.0), DVec3::new(1.0, 4.0, 1.0), DVec3::splat(0.25), DVec3::splat(4.0)];
        let poses = scales.iter().map(|&scale| mesh.positions().iter().map(|&p| p * scale).collect()).collect();
        let mut renderer = renderer(
            backend,
            &Model::bound(volume, Animation::from_poses(mesh, poses).unwrap(), &in_place(cage)).unwrap(),
        );
        for (pose, level) in
            (0..5).flat_map(|pose| [None, Some(0), Some(1), Some(2), Some(3), Some(4)].map(|level| (pose, level)))
        {
            // From inside, no ray may escape.
            for (pipeline, target) in
                [(Pipeline::Walk, DVec3::ONE), (Pipeline::Walk, -DVec3::X), (Pipeline::Full, DVec3::Z)]
            {
                let camera = Camera::look_at(DVec3::ZERO, target).with_lens(WIDE);
                let picture =
                    renderer.render(&camera, f64::from(pose) / 24.0, &unlit([97, 73], pipeline, level)).unwrap();
                let holes = picture.pixels().iter().filter(|pixel| pixel[3] != 1.0).count();
                assert_eq!(holes, 0, "{cage:?}, pose {pose}, level {level:?}, {pipeline:?} towards {target}");
            }
        }
    }
}

fn opacity_does_not_depend_on_the_step(backend: Backend) {
    // Bent, and at scales that change the step itself.
    let poses = [(1.0, 1e-6), (1.0, 0.4), (0.6, 0.4), (1.5, 0.4)];
    for (matter, (scale, turn)) in MEDIA.into_iter().flat_map(|matter| poses.map(|pose| (matter, pose))) {
        let model = pear(matter, |p| bend(turn)(p) * scale);
        let mut renderer = renderer(backend, &model);
        let [long, short] = [1.0, 0.25].map(|step| {
            let mut settings = unlit(SIZE, Pipeline::Walk, Some(0));
            settings.step = step;
            renderer.render(&Camera::look_at(outside().eye * scale, DVec3::ZERO), 0.0, &settings).unwrap()
        });
        assert!(covered(&long) > 0.2 && long != short);
        let worst = long.pixels().iter().zip(short.pixels()).map(|(a, b)| (a[3] - b[3]).abs()).fold(0.0, f32::max);
        assert!(worst <= 0.02, "{matter:?} at scale {scale}, bent by {turn}: an opacity differs by {worst}");
    }
}

fn a_saved_frame_depends_on_its_inputs_alone(backend: Backend) {
    // The smallest caches hold little more than one ray's bricks.
    for (matter, least_bytes) in [(Matter::Both, 300 << 10), (Matter::Jelly, 300 << 10), (Matter::Scan, 500 << 10)] {
        let scene = Scene::single(pear(matter, bend(1.0)));
        let mut settings = unlit(SIZE, Pipeline::Walk, None);
        settings.shading = Shading::Lit;
        let expected = Renderer::new(backend, &scene).unwrap().render(&outside(), 0.0, &settings).unwrap();
        assert!(covered(&expected) > 0.2);

        for (threads, cache_bytes) in [(1, 64 << 20), (5, 1 << 20), (3, least_bytes)] {
            let mut options = DeviceOptions::from(backend);
            options.cache_bytes = Some(cache_bytes);
            rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
                let mut renderer = Renderer::new(options, &scene).unwrap();
                renderer.render(&skimming(), 0.0, &unlit([40, 30], Pipeline::Full, None)).unwrap();
                renderer.draw(&Camera::look_at(-outside().eye, DVec3::ZERO), 0.0, &settings).unwrap();
                let picture = renderer.render(&outside(), 0.0, &settings).unwrap();
                assert!(
                    picture == expected,
                    "{threads} threads, {cache_bytes} bytes: {:.1} dB",
                    picture.psnr(&expected)
                );
            });
        }
    }
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn the_cpu_and_cuda_agree() {
    for model in MATTERS.map(|matter| pear(matter, bend(1.0))) {
        let mut renderers = [Backend::Cpu, Backend::Cuda].map(|backend| renderer(backend, &model));
        for (pipeline, shading) in
            [(Pipeline::Walk, Shading::Lit), (Pipeline::Full, Shading::Unlit), (Pipeline::Direct, Shading::Unlit)]
        {
            for camera in [outside(), Camera::look_at(outside().eye * 3.0, DVec3::ZERO)] {
                let mut settings = unlit(SIZE, pipeline, None);
                settings.shading = shading;
                let [cpu, cuda] =
                    renderers.each_mut().map(|renderer| renderer.render(&camera, 0.0, &settings).unwrap());
                println!("{pipeline:?}, {shading:?}: {:.1} dB", cpu.psnr(&cuda));
                assert!(
                    covered(&cpu) > 0.02 && cpu.psnr(&cuda) >= 40.0,
                    "{pipeline:?}, {shading:?}: {:.1} dB",
                    cpu.psnr(&cuda)
                );
            }
        }
    }
}
