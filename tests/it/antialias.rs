//! The extra rays that a finished picture gets by default.

use shellvox::glam::{DVec3, UVec3};
use shellvox::{Backend, Camera, DeviceOptions, Filter, Model, Picture, Pipeline, Renderer, Scene, Settings, Shading};

use crate::support::models::{Matter, bend, binary_volume, pear};
use crate::support::pictures::{CAGED, assert_match, near_outline, on_both_backends, psnr, renderer, total, unlit};

fn draw(renderer: &mut Renderer, camera: &Camera, mut settings: Settings, samples: u32) -> Picture {
    settings.samples = samples;
    renderer.render(camera, 1.0, &settings).unwrap()
}

fn aside(model: &Model, size: [u32; 2]) -> Camera {
    let centre = model.bounds().centre();
    Camera::look_at(centre + DVec3::new(0.3, 0.5, 1.0), centre).framing(model.bounds(), size).unwrap()
}

fn edges_come_near_to_those_of_many_samples(backend: Backend) {
    let model = pear(Matter::Solid, bend(0.8));
    let mut renderer = renderer(backend, &model);
    let camera = aside(&model, [400, 300]);
    let settings = unlit([400, 300], Pipeline::Walk, None);
    let [one, auto, many] =
        [1, Settings::AUTO_SAMPLES, 32].map(|samples| draw(&mut renderer, &camera, settings.clone(), samples));
    assert!(one.pixels().iter().all(|pixel| pixel[3] == 0.0 || pixel[3] == 1.0));
    let [before, after] = [one, auto].map(|picture| psnr(picture.pixels(), many.pixels()));
    // Eight times the rays cut the error of an edge by a factor of 8^¾, which is 13 dB.
    assert!(after > before + 10.0, "{before:.1} dB and {after:.1} dB");
}

fn every_pipeline_and_any_cache_give_the_same_picture(backend: Backend) {
    for matter in [Matter::Solid, Matter::Rind] {
        let model = pear(matter, |at| at);
        let camera = aside(&model, [150, 110]);
        let lit = |pipeline| {
            let mut settings = unlit([150, 110], pipeline, None);
            (settings.shading, settings.shadows) = (Shading::Lit, matter == Matter::Solid);
            settings
        };
        let mut roomy = renderer(backend, &model);
        let mut auto = |pipeline| draw(&mut roomy, &camera, lit(pipeline), Settings::AUTO_SAMPLES);
        let walk = auto(Pipeline::Walk);
        for pipeline in CAGED.into_iter().skip(1) {
            assert_match(&auto(pipeline), walk.pixels(), &format!("{pipeline:?}"));
        }
        // A pixel whose rating differs by a step may get other rays.
        assert!(psnr(auto(Pipeline::Direct).pixels(), walk.pixels()) > 45.0);

        let mut options = DeviceOptions::from(backend);
        options.cache_bytes = Some(600 << 10);
        let mut cramped = Renderer::new(options, &Scene::single(model.clone())).unwrap();
        assert!(draw(&mut cramped, &camera, lit(Pipeline::Walk), Settings::AUTO_SAMPLES) == walk);
    }
}

fn unlit_cubes_keep_their_bytes_inside_each_face(backend: Backend) {
    let colors = [[201.0, 17.0, 90.0], [3.0, 140.0, 251.0]];
    let model = Model::still(binary_volume(UVec3::splat(4), |at| Some(colors[usize::from(at.x > 0.0)]))).unwrap();
    let mut settings = unlit([90; 2], Pipeline::Walk, None);
    settings.filter = Some(Filter::Nearest);
    let mut renderer = renderer(backend, &model);
    let [one, auto] = [1, Settings::AUTO_SAMPLES]
        .map(|samples| draw(&mut renderer, &aside(&model, [90; 2]), settings.clone(), samples).to_rgba8());
    let changed: Vec<usize> = (0..90 * 90).filter(|at| one[4 * at..][..4] != auto[4 * at..][..4]).collect();
    assert!(changed.len() > 100);
    assert!(
        changed.iter().all(|&at| near_outline([90; 2], at, 2, |other| one[4 * other..][..4] == one[4 * at..][..4]))
    );
}

/// It is half a pixel wide, and nearly along a row, so the pixels' centres miss it for long stretches.
fn a_wire_is_unbroken(backend: Backend) {
    let wire = binary_volume(UVec3::new(300, 16, 1), |at| ((at.y - 0.02 * at.x).abs() < 0.5).then_some([255.0; 3]));
    let camera =
        Camera::look_at(DVec3::Z * 99.0, DVec3::ZERO).with_lens(shellvox::Lens::Orthographic { height: 180.0 });
    let mut renderer = renderer(backend, &Model::still(wire).unwrap());
    let mut gaps = |samples| {
        let picture = draw(&mut renderer, &camera, unlit([200, 100], Pipeline::Walk, None), samples);
        let column = |x: usize| total(&picture.pixels().iter().skip(x).step_by(200).copied().collect::<Vec<_>>()).w;
        (25..175).filter(|&x| column(x) == 0.0).count()
    };
    assert!(gaps(1) > 30);
    assert_eq!(gaps(Settings::AUTO_SAMPLES), 0);
}

on_both_backends!(
    edges_come_near_to_those_of_many_samples,
    every_pipeline_and_any_cache_give_the_same_picture,
    unlit_cubes_keep_their_bytes_inside_each_face,
    a_wire_is_unbroken,
);
