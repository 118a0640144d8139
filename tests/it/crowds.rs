//! Rigs and waves on the device, and scenes of many instances.

use std::f64::consts::TAU;

use shellvox::glam::{DAffine3, DMat3, DQuat, DVec3, UVec3};
use shellvox::{
    Animation, Backend, Builtin, Camera, DeviceOptions, Instance, Lens, Model, Picture, Pipeline, Renderer, Scene,
    Settings, Skinning, View, Wave, WaveWeights,
};

use crate::support::files::assert_refused;
use crate::support::gltf::arm;
use crate::support::models::{
    Matter, assert_posed, bend, colored_volume, pear, pear_mesh, pear_volume, posed, solid, unsmoothed,
};
use crate::support::oracle;
use crate::support::pictures::{CAGED, assert_match, covered, on_both_backends, renderer, unlit};

on_both_backends!(
    rigs_and_waves_match_the_oracle,
    translucent_instances_that_pass_through_each_other_match_the_oracle,
    each_instance_keeps_its_own_place_clip_and_time,
    culling_follows_a_long_walk,
    distant_instances_have_coarser_cages_and_the_same_outline,
    fins_that_pass_through_each_other_are_lit_alike_wherever_their_rays_are_cut,
    the_bvh_finds_the_rasterizers_fragments_and_each_begins_a_segment,
    a_crowds_picture_depends_on_its_inputs_alone,
    a_scaled_medium_keeps_its_opacity_and_two_add_their_depths,
);

const SIZE: [u32; 2] = [128, 96];

fn camera() -> Camera {
    Camera::look_at(DVec3::new(3.1, 5.3, 8.9), DVec3::ZERO)
}

fn draw(backend: Backend, scene: &Scene, camera: &Camera, time: f64, settings: &Settings) -> Picture {
    Renderer::new(backend, scene).unwrap().render(camera, time, settings).unwrap()
}

fn placed(model: usize, transform: DAffine3) -> Instance {
    let mut instance = Instance::of(model);
    instance.transform = transform;
    instance
}

fn wings() -> Wave {
    let mut wave = Wave::default();
    (wave.pivot, wave.axis, wave.mirror) = (DVec3::new(0.3, 0.1, 0.0), DVec3::Z * 2.0, Some(DVec3::X));
    (wave.amplitude_degrees, wave.frequency, wave.travel) = (30.0, 2.0, DVec3::X * 0.1);
    wave.weights = WaveWeights::Ramp([DVec3::X * 0.3, DVec3::X * 1.3]);
    wave
}

fn motions() -> [Animation; 3] {
    let (rig, mut sway) = (arm(&pear_mesh()).open().unwrap(), Wave::default());
    (sway.frequency, sway.phase) = (0.3, 0.2);
    let dual = rig.clone().with_skinning(Skinning::DualQuaternion).unwrap();
    [rig, dual, Animation::procedural(&pear_mesh(), &[wings(), sway]).unwrap()]
}

#[test]
fn a_wave_has_its_closed_form_and_its_mirror_image() {
    let (middle, beat) = (pear_mesh().bounds().centre().x, Animation::procedural(&pear_mesh(), &[wings()]).unwrap());
    assert_eq!(beat.span(), [0.0, 0.5]);
    assert_posed(&beat.mesh_at(0.1).unwrap(), &pear_mesh(), |at| {
        let mirrored = |p: DVec3| if at.x < middle { p.with_x(2.0 * middle - p.x) } else { p };
        let arm = mirrored(at) - wings().pivot;
        let angle = arm.x.clamp(0.0, 1.0) * 30_f64.to_radians() * (TAU * (0.2 - 0.1 * arm.x)).sin();
        mirrored(wings().pivot + arm.rotate_z(angle))
    });
    let mut wave = wings();
    wave.weights = WaveWeights::Vertices(vec![1.0]);
    assert_refused(Animation::procedural(&pear_mesh(), &[wave]), &["weights", "each vertex"]);
}

fn rigs_and_waves_match_the_oracle(backend: Backend) {
    for (index, animation) in motions().into_iter().enumerate() {
        let shell = Model::animated(pear_volume(Matter::Both), animation.clone()).unwrap();
        for (model, time) in [(shell, 1.3), (solid(&unsmoothed(&pear_volume(Matter::Solid)), animation), 0.9)] {
            let settings = unlit(SIZE, Pipeline::Walk, Some(0));
            let picture = renderer(backend, &model).render(&camera(), time, &settings).unwrap();
            assert_match(&picture, &oracle::render(&model, &camera(), time, &settings), &format!("motion {index}"));
        }
    }
}

fn translucent_instances_that_pass_through_each_other_match_the_oracle(backend: Backend) {
    let jelly = solid(&pear_volume(Matter::Jelly), arm(&pear_mesh()).open().unwrap());
    let mut crossing =
        placed(0, DAffine3::from_rotation_translation(DQuat::from_rotation_y(1.1), DVec3::new(0.2, 0.1, 0.3)));
    crossing.offset = 0.4;
    let larger = placed(
        1,
        DAffine3::from_scale_rotation_translation(DVec3::splat(1.1), DQuat::from_rotation_z(0.9), DVec3::ZERO),
    );
    for (models, second) in [(vec![jelly.clone()], crossing), (vec![jelly, pear(Matter::Both, bend(0.3))], larger)] {
        let scene = Scene::new(models, vec![Instance::of(0), second]).unwrap();
        let expected = oracle::render_scene(&scene, &camera(), 0.1, &unlit(SIZE, Pipeline::Walk, Some(0)));
        for pipeline in CAGED {
            assert_match(
                &draw(backend, &scene, &camera(), 0.1, &unlit(SIZE, pipeline, Some(0))),
                &expected,
                "crossing",
            );
        }
    }
}

fn each_instance_keeps_its_own_place_clip_and_time(backend: Backend) {
    let [rig, ..] = motions();
    let frames =
        (0..5).map(|n| posed(&pear_mesh(), bend(0.1 * f64::from(n) + 0.01)).mesh_at(0.0).unwrap().positions().to_vec());
    let sequence = Animation::from_poses(pear_mesh(), frames.collect()).unwrap().with_fps(4.0).unwrap();
    let [rig, sequence] =
        [rig, sequence].map(|animation| Model::animated(pear_volume(Matter::Solid), animation).unwrap());
    let models = vec![rig, sequence, Model::still(pear_volume(Matter::Solid)).unwrap()];
    // The model, its clip, offset and speed, whether it loops, and where that puts its clock at 0.5 s.
    let cases = [
        (0, None, 0.1, 1.0, true, 1.1),
        (0, None, 0.3, 2.0, true, 0.8),
        (0, Some(2), 9.0, 1.0, false, 2.0),
        (1, None, 0.9, 1.0, true, 0.15),
        (1, None, 0.9, 1.0, false, 1.0),
        (2, None, 0.0, 1.0, true, 0.0),
    ];
    let place = |index: usize| DVec3::new(1e4 + 8.0 * index as f64, 3.0, -7.0);
    let instances = cases.iter().enumerate().map(|(index, &(model, clip, offset, speed, loops, _))| {
        let mut instance = placed(model, DAffine3::from_translation(place(index)));
        (instance.clip, instance.offset, instance.speed, instance.loops) = (clip, offset, speed, loops);
        instance
    });
    let mut crowd = Renderer::new(backend, &Scene::new(models.clone(), instances.collect()).unwrap()).unwrap();
    let (settings, from) =
        (unlit(SIZE, Pipeline::Walk, Some(0)), |at: DVec3| Camera::look_at(at + DVec3::new(0.0, 3.0, 8.0), at));
    for (index, (model, clip, .., clock)) in cases.into_iter().enumerate() {
        let alone =
            clip.into_iter().fold(models[model].clone(), |model, clip| model.with_clip(&clip.to_string()).unwrap());
        let expected = renderer(backend, &alone).render(&from(DVec3::ZERO), clock, &settings).unwrap();
        assert_match(
            &crowd.render(&from(place(index)), 0.5, &settings).unwrap(),
            expected.pixels(),
            &format!("case {index}"),
        );
        let segments = crowd.segments(&from(place(index)), 0.5, &settings, [64, 48]).unwrap();
        assert!(!segments.is_empty() && segments.iter().all(|segment| segment.instance == index as u32));
    }
}

fn culling_follows_a_long_walk(backend: Backend) {
    let mut gltf = arm(&pear_mesh());
    gltf.animate("walk", (1, "translation"), "LINEAR", &[0.0, 4.0], &[0.0, 0.0, 0.0, 0.0, 0.0, 100.0]);
    let model = Model::animated(pear_volume(Matter::Solid), gltf.open().unwrap().with_clip("walk").unwrap()).unwrap();
    let instances = (0..3).map(|n| placed(0, DAffine3::from_translation(DVec3::X * 50.0 * f64::from(n))));
    let scene = Scene::new(vec![model.clone()], instances.collect()).unwrap();
    assert!(scene.bounds().max.z > 100.0 && scene.bounds().max.x > 100.0 && scene.frames().len() == 96);
    let (mut crowd, settings) = (Renderer::new(backend, &scene).unwrap(), unlit(SIZE, Pipeline::Walk, Some(0)));
    // It is half out of the picture.
    let camera = Camera::look_at(DVec3::new(2.8, 9.0, 76.0), DVec3::new(2.8, 0.0, 75.0));
    assert_eq!([1.0, 3.0].map(|time| crowd.refine(&camera, time, &settings).unwrap().instances), [0, 1]);
    assert_match(
        &crowd.picture().unwrap(),
        renderer(backend, &model).render(&camera, 3.0, &settings).unwrap().pixels(),
        "walked",
    );
}

/// Two dozen koi with translucent fins, in too little room.
fn huddle() -> Scene {
    let koi = Builtin::named("koi").unwrap().with_resolution(128).unwrap().model().unwrap();
    let instance = |n: f64| {
        let place = DVec3::new((2.1 * n).sin(), (1.3 * n).cos(), (0.7 * n).sin()) * 0.3;
        placed(0, DAffine3::from_translation(place) * DAffine3::from_rotation_y(n))
    };
    Scene::new(vec![koi], (0..24).map(f64::from).map(instance).collect()).unwrap()
}

fn fins_that_pass_through_each_other_are_lit_alike_wherever_their_rays_are_cut(backend: Backend) {
    let mut renderer = Renderer::new(backend, &huddle()).unwrap();
    let [walk, full] = [Pipeline::Walk, Pipeline::Full].map(|pipeline| {
        let mut settings = unlit([64, 48], pipeline, None);
        (settings.shading, settings.occlusion) = (shellvox::Shading::Lit, false);
        renderer.render(&Camera::look_at(DVec3::new(1.0, 2.0, 2.5), DVec3::ZERO), 0.0, &settings).unwrap()
    });
    assert!(walk.pixels().iter().any(|pixel| (0.1..0.9).contains(&pixel[3])));
    assert!(walk.psnr(&full) > 50.0, "{} dB", walk.psnr(&full));
}

fn the_bvh_finds_the_rasterizers_fragments_and_each_begins_a_segment(backend: Backend) {
    let mut renderer = Renderer::new(backend, &huddle()).unwrap();
    // The first camera is among them.
    for eye in [DVec3::new(0.1, 0.05, 0.2), DVec3::new(1.0, 2.0, 2.5)] {
        let camera = Camera::look_at(eye, DVec3::ZERO);
        let [walk, rays] = [Pipeline::Walk, Pipeline::Rays].map(|pipeline| unlit([45, 31], pipeline, Some(0)));
        let fragments = renderer.fragments(&camera, 0.0, &walk).unwrap();
        assert!(fragments.len() > 1000 && fragments == renderer.fragments(&camera, 0.0, &rays).unwrap());
        for fragment in fragments.iter().step_by(fragments.len() / 8) {
            let begins = |segment: &shellvox::Segment| {
                (segment.instance, segment.tetrahedron) == (fragment.instance, fragment.tetrahedron)
                    && (segment.distances[0] - fragment.distance).abs() < 1e-6
            };
            assert!(renderer.segments(&camera, 0.0, &walk, fragment.pixel).unwrap().iter().any(begins), "{fragment:?}");
        }
    }
}

fn distant_instances_have_coarser_cages_and_the_same_outline(backend: Backend) {
    for name in ["school", "swarm", "koi"] {
        let model = Builtin::named(name).unwrap().with_resolution(128).unwrap().model().unwrap();
        let instances: Vec<Instance> = (0..20)
            .map(|n| {
                let mut instance = placed(
                    0,
                    DAffine3::from_translation(DVec3::new(
                        f64::from(n % 4) * 1.2 - 1.8,
                        0.0,
                        f64::from(n / 4) * 0.6 - 1.2,
                    )),
                );
                instance.offset = 0.1 * f64::from(n);
                instance
            })
            .collect();
        let mut few = instances.clone();
        few[10..].iter_mut().for_each(|instance| instance.model = 1);
        let camera =
            Camera::look_at(DVec3::new(0.0, 20.0, 1.0), DVec3::ZERO).with_lens(Lens::Orthographic { height: 3.4 });
        let settings = unlit([240, 160], Pipeline::Walk, None);
        let [coarse, fine] = [instances, few]
            .map(|all| Renderer::new(backend, &Scene::new(vec![model.clone(); 2], all).unwrap()).unwrap());
        let [(coarse, coarse_tets), (fine, fine_tets)] = [coarse, fine].map(|mut renderer| {
            let segments =
                (0..240).step_by(4).flat_map(|x| renderer.segments(&camera, 0.3, &settings, [x, 80]).unwrap());
            let highest = segments.map(|segment| segment.tetrahedron).max().unwrap();
            (renderer.render(&camera, 0.3, &settings).unwrap(), highest)
        });
        let is_in = |picture: &Picture, at: usize| picture.pixels()[at][3] >= 0.5;
        let strays = (0..240 * 160).filter(|&at| is_in(&coarse, at) != is_in(&fine, at));
        let far = strays
            .filter(|&at| !crate::support::pictures::near_outline([240, 160], at, 1, |at| is_in(&fine, at)))
            .count();
        assert!(4 * coarse_tets < fine_tets && covered(&fine) > 0.1, "{name}: {coarse_tets} and {fine_tets}");
        let [coarse, fine] = [coarse, fine].map(|picture| picture.pixels().iter().map(|pixel| pixel[3]).sum::<f32>());
        assert!(
            far < 20 && (coarse / fine - 1.0).abs() < 0.03,
            "{name}: {far} pixels stray; alpha {coarse} and {fine}"
        );
    }
}

fn a_crowds_picture_depends_on_its_inputs_alone(backend: Backend) {
    let koi = Builtin::named("school").unwrap().with_resolution(256).unwrap().model().unwrap();
    let turned = |n: u32| {
        placed(
            n as usize % 2,
            DAffine3::from_rotation_y(f64::from(n / 4))
                * DAffine3::from_scale(DVec3::splat([4.0, 0.6][n as usize % 2])),
        )
    };
    let scene = Scene::new(vec![koi, pear(Matter::Both, bend(0.2))], (0..8).map(turned).collect()).unwrap();
    let mut settings = Settings::default();
    settings.size = [256, 192];
    let mut small = DeviceOptions::from(backend);
    small.cache_bytes = Some(2 << 20);
    for view in [View::Model, View::Tetrahedra] {
        settings.view = view;
        let mut worn = Renderer::new(small.clone(), &scene).unwrap();
        worn.draw(&camera().turned(0.4), 1.0, &settings).unwrap();
        let fresh = draw(backend, &scene, &camera(), 0.3, &settings);
        assert!(covered(&fresh) > 0.1 && worn.render(&camera(), 0.3, &settings).unwrap() == fresh);
    }
}

fn a_scaled_medium_keeps_its_opacity_and_two_add_their_depths(backend: Backend) {
    let slab = Model::still(colored_volume(UVec3::splat(20), DMat3::IDENTITY, |_| 5.0 / 255.0)).unwrap();
    let camera =
        Camera::look_at(DVec3::new(0.0, 0.0, 300.0), DVec3::ZERO).with_lens(Lens::Orthographic { height: 0.1 });
    for scales in [&[7.0][..], &[1.0, 1.0], &[0.3, 5.0, 1.0]] {
        let instances = scales.iter().map(|&scale| placed(0, DAffine3::from_scale(DVec3::splat(scale))));
        let scene = Scene::new(vec![slab.clone()], instances.collect()).unwrap();
        let alpha = draw(backend, &scene, &camera, 0.0, &unlit([2, 2], Pipeline::Walk, None)).pixels()[0][3];
        let expected = 1.0 - (1.0 - 5.0 / 255.0_f32).powi(20 * scales.len() as i32);
        assert!((alpha - expected).abs() < 0.01, "{scales:?}: {alpha} is not {expected}");
    }
    assert_refused(
        Scene::new(vec![slab.clone()], vec![placed(0, DAffine3::from_scale(DVec3::NEG_ONE))]),
        &["instance 0", "mirrored"],
    );
    assert_refused(Scene::new(vec![slab], vec![Instance::of(0), Instance::of(1)]), &["instance 1", "no model"]);
}
