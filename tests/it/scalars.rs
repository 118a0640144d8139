//! Scalars: rule 9 of docs/correctness.md, their light, and changes of look.

use shellvox::glam::{DAffine3, DVec3, DVec4, UVec3};
use shellvox::{
    Backend, CageKind, Camera, Channel, Layout, Light, LightKind, Model, Picture, Pipeline, Renderer, Role, Scene,
    Settings, Shading, Style, ValueType, Volume, Window,
};

use crate::support::models::{Matter, bend, capsule, knotted_tube, pear, phantom, posed, scan_of, solid, with_look};
use crate::support::oracle::{self, LookPoint};
use crate::support::pictures::{self, centres, covered, from_above, on_both_backends, renderer, unlit};

on_both_backends!(
    a_scan_matches_a_caster_that_filters_first,
    a_band_narrower_than_a_step_has_no_holes,
    thick_slices_are_lit_without_rings,
    from_near_light_does_not_show_where_batches_end,
    the_kernels_for_one_instance_draw_what_the_general_one_does,
    padding_is_empty_space,
    labels_are_never_blended,
    a_scalar_keeps_colours_of_its_own,
    a_new_look_loads_no_brick_and_shows_in_the_next_frame,
    light_after_an_unlit_frame_is_that_of_a_fresh_renderer,
);

const RAMP: &[LookPoint] =
    &[(150.0, [0.8, 0.3, 0.2, 0.0]), (400.0, [0.9, 0.8, 0.6, 0.3]), (1000.0, [1.0, 1.0, 1.0, 0.6])];
const BAND: &[LookPoint] =
    &[(280.0, [1.0, 0.5, 0.2, 0.0]), (300.0, [1.0, 0.9, 0.5, 0.9]), (320.0, [0.4, 0.6, 1.0, 0.0])];

/// A scalar whose middle is at the origin.
fn scalar(size: UVec3, spacing: DVec3, value: impl Fn(DVec3) -> f64 + Sync) -> Volume {
    let place = DAffine3::from_scale(spacing) * DAffine3::from_translation(-0.5 * (size.as_dvec3() - 1.0));
    let layout = Layout::new(size, place, vec![Channel::new("value", Role::Scalar, ValueType::F32)]).unwrap();
    Volume::from_fn(layout, |at, voxel| voxel[0] = value(place.transform_point3(at.as_dvec3())) as f32).unwrap()
}

/// Lumps whose values rise by up to 300 a voxel.
fn lumps() -> Volume {
    scalar(UVec3::splat(48), DVec3::ONE, |p| {
        let depth = 15.0 - p.length() + 2.5 * (0.5 * p.x).sin() * (0.4 * p.y + 1.0).sin() * (0.3 * p.z).cos();
        500.0 + 500.0 * (0.4 * depth).tanh()
    })
}

fn at_step(size: [u32; 2], step: f32) -> Settings {
    let mut settings = unlit(size, Pipeline::Walk, Some(0));
    settings.step = step;
    settings
}

fn psnr(picture: &Picture, expected: &[DVec4]) -> f64 {
    let errors =
        picture.pixels().iter().zip(expected).map(|(found, wanted)| DVec4::from(found.map(f64::from)) - *wanted);
    10.0 * (4.0 * expected.len() as f64 / errors.map(DVec4::length_squared).sum::<f64>()).log10()
}

fn a_scan_matches_a_caster_that_filters_first(backend: Backend) {
    let (volume, size) = (lumps(), [110, 110]);
    for (what, look) in [("ramp", RAMP), ("band", BAND)] {
        let expected: Vec<DVec4> = centres(size, 44.0).map(|at| oracle::cast_down(&volume, look, at)).collect();
        let picture = from_above(backend, &with_look(&volume, look), &at_step(size, 0.5), 0.4);
        let psnr = psnr(&picture, &expected);
        assert!(covered(&picture) > 0.3 && psnr >= 40.0, "{what}: {psnr:.1} dB");
    }
}

fn a_band_narrower_than_a_step_has_no_holes(backend: Backend) {
    // No voxel has a value in the band, which each ray passes in a twenty-fifth of a voxel.
    let slope = scalar(UVec3::splat(24), DVec3::ONE, |p| if p.z < 0.3 * p.x + 0.2 * p.y { 1000.0 } else { 0.0 });
    let picture = from_above(backend, &with_look(&slope, BAND), &at_step([64, 64], 1.0), 0.25);
    let least = picture.pixels().iter().map(|pixel| pixel[3]).fold(1.0, f32::min);
    assert!(least > 0.02, "a pixel has an opacity of {least}");
}

fn thick_slices_are_lit_without_rings(backend: Backend) {
    let ball = |spacing: DVec3| {
        let size = (DVec3::splat(72.0) / spacing).as_uvec3();
        let volume = with_look(&scalar(size, spacing, |p| 400.0 + 60.0 * (26.0 - p.length()).clamp(-7.0, 7.0)), RAMP);
        let mut settings = at_step([128, 128], 0.5);
        settings.shading = Shading::Lit;
        let camera = Camera::look_at(DVec3::new(70.0, 30.0, 90.0), DVec3::ZERO);
        renderer(backend, &Model::still(volume).unwrap()).render(&camera, 0.0, &settings).unwrap()
    };
    let (thin, thick) = (ball(DVec3::ONE), ball(DVec3::new(1.0, 1.0, 3.0)));
    assert!(covered(&thin) > 0.3 && thick.psnr(&thin) >= 40.0, "{:.1} dB", thick.psnr(&thin));
}

fn from_near_light_does_not_show_where_batches_end(backend: Backend) {
    // A cage cuts rays into other batches. Here a step is five pixels wide.
    let model = solid(&with_look(&lumps(), RAMP), posed(&capsule(DVec3::ZERO, 2.0, 15.0, [12, 12]), |point| point));
    let (camera, mut renderer) = (Camera::look_at(DVec3::new(12.0, 9.0, 26.0), DVec3::ZERO), renderer(backend, &model));
    let [caged, direct] = [Pipeline::Walk, Pipeline::Direct].map(|pipeline| {
        let mut settings = at_step([128, 128], 0.5);
        (settings.pipeline, settings.shading, settings.shadows) = (pipeline, Shading::Lit, false);
        renderer.render(&camera, 0.0, &settings).unwrap()
    });
    assert!(covered(&caged) > 0.5 && caged.psnr(&direct) >= 68.0, "{:.1} dB", caged.psnr(&direct));
}

/// On the CPU, those take their rays in packets. A third sun, though it gives no light, calls for the general kernel.
fn the_kernels_for_one_instance_draw_what_the_general_one_does(backend: Backend) {
    let holed = scalar(UVec3::new(96, 40, 40), DVec3::ONE, |p| match p.y.hypot(p.z) {
        // This means no value. A NaN would be stored as 0.
        _ if p.x.rem_euclid(24.0) < 3.0 => f32::MIN.into(),
        radius => 260.0 - 8.0 * radius + 40.0 * (0.6 * p.x).sin(),
    });
    let knotted = posed(&capsule(DVec3::ZERO, 48.0, 18.0, [12, 24]), bend(0.075));
    let models =
        [solid(&with_look(&holed, RAMP), knotted), knotted_tube(CageKind::Solid), pear(Matter::Both, bend(0.3))];
    let mut lights =
        [(DVec3::ONE, 0.8), (DVec3::X, 0.2), (DVec3::Y, 0.0)].map(|(to, power)| Light::new(LightKind::Sun(to), power));
    lights[1..].iter_mut().for_each(|light| light.casts_shadows = false);
    for (model, shading) in models.iter().flat_map(|model| [(model, Shading::Lit), (model, Shading::Unlit)]) {
        let bounds = model.bounds();
        let (middle, size) = (0.5 * (bounds.min + bounds.max), (bounds.max - bounds.min).length());
        let camera = Camera::look_at(middle + size * DVec3::new(0.9, 0.5, 0.3), middle);
        let mut settings = at_step([93, 71], 0.5);
        settings.shading = shading;
        let [single, general] = [&lights[..2], &lights].map(|lights| {
            let scene = Scene::single(model.clone()).with_lights(lights.to_vec()).unwrap();
            Renderer::new(backend, &scene).unwrap().render(&camera, 1.0, &settings).unwrap()
        });
        let agreement = pictures::psnr(single.pixels(), general.pixels());
        assert!(covered(&single) > 0.05 && agreement > 60.0, "{shading:?}: {agreement} dB on {}", covered(&single));
    }
}

fn padding_is_empty_space(backend: Backend) {
    // Blending the outside with the air within passes through this band.
    let below_air = [(-1400.0, [1.0, 1.0, 1.0, 0.0]), (-1300.0, [1.0; 4]), (-1200.0, [1.0, 1.0, 1.0, 0.0])];
    let covered_with = |outside: f64| {
        let scan = scan_of(|at| match at.distance(DVec3::splat(31.5)) {
            ..12.0 => 700.0,
            ..28.0 => -1024.0,
            _ => outside,
        });
        covered(&from_above(backend, &with_look(&scan, &below_air), &at_step([64, 64], 0.5), 1.0))
    };
    assert_eq!(covered_with(-3024.0), 0.0);
    assert!(covered_with(-1450.0) > 0.3);
}

fn labels_are_never_blended(backend: Backend) {
    let layout =
        Layout::new(UVec3::splat(16), DAffine3::IDENTITY, vec![Channel::new("part", Role::Label, ValueType::U8)]);
    let parts = Volume::from_fn(layout.unwrap(), |at, voxel| voxel[0] = if at.x < 8 { 1.0 } else { 3.0 }).unwrap();
    let look = [(1.0, [1.0, 0.0, 0.0, 0.5]), (2.0, [0.0, 1.0, 0.0, 0.5]), (3.0, [0.0, 0.0, 1.0, 0.5])];
    let picture = from_above(backend, &with_look(&parts, &look), &at_step([64, 8], 0.5), 0.2);
    assert!(picture.pixels().iter().all(|&[red, green, blue, _]| green == 0.0 && red + blue > 0.9));
}

fn a_scalar_keeps_colours_of_its_own(backend: Backend) {
    let channels = Channel::colored(ValueType::U8, &[Role::Scalar]);
    let layout = Layout::new(UVec3::splat(24), DAffine3::IDENTITY, channels).unwrap();
    let fill = |at: UVec3, voxel: &mut [f32]| {
        let left = 255.0 * f32::from(at.x < 12);
        voxel.copy_from_slice(&[left, 0.0, 255.0 - left, 200.0 * f32::from(at.y < 12)]);
    };
    let look = [(0.0, [1.0, 1.0, 1.0, 0.0]), (200.0, [1.0, 1.0, 1.0, 0.05])];
    let volume = with_look(&Volume::from_fn(layout, fill).unwrap(), &look);
    let (picture, opacity) = (from_above(backend, &volume, &at_step([2, 2], 0.5), 12.0), 1.0 - 0.95_f32.powi(24));
    let expected = [[0.0; 4], [0.0; 4], [opacity, 0.0, 0.0, opacity], [0.0, 0.0, opacity, opacity]];
    let errors = picture.pixels().as_flattened().iter().zip(expected.as_flattened()).map(|(a, b)| (a - b).abs());
    assert!(errors.fold(0.0, f32::max) < 0.01, "{:?}", picture.pixels());
}

fn lit_from_aside() -> (Camera, Settings) {
    let mut settings = Settings::default();
    settings.samples = 1;
    (settings.size, settings.step) = ([96, 96], 0.5);
    (Camera::look_at(DVec3::new(60.0, 70.0, 130.0), DVec3::splat(30.0)), settings)
}

fn a_new_look_loads_no_brick_and_shows_in_the_next_frame(backend: Backend) {
    let (scan, (camera, settings)) = (phantom(), lit_from_aside());
    let bent = posed(&capsule(DVec3::splat(31.5), 4.0, 24.0, [12, 12]), bend(0.002));
    for model in [Model::still(scan.clone()).unwrap(), solid(&scan, bent)] {
        let scene = |style: Style, window: Option<Window>| {
            let mut appearance = scan.appearance().clone();
            (appearance.style, appearance.window) = (Some(style), window);
            Scene::single(model.with_appearance(&appearance).unwrap())
        };
        // Faint tissue brings in every brick of the body.
        let mut renderer = Renderer::new(backend, &scene(Style::Ct, None)).unwrap();
        let mut last = renderer.render(&camera, 0.0, &settings).unwrap();
        let narrow = Window { level: 500.0, width: 100.0 };
        for next in [scene(Style::CtBone, None), scene(Style::Grey, Some(narrow)), scene(Style::Ct, None)] {
            renderer.set_scene(&next).unwrap();
            let stats = renderer.draw(&camera, 0.0, &settings).unwrap();
            let (picture, fresh) = (
                renderer.picture().unwrap(),
                Renderer::new(backend, &next).unwrap().render(&camera, 0.0, &settings).unwrap(),
            );
            assert_eq!(stats.bricks_loaded, 0);
            assert!(picture.psnr(&fresh) > 50.0 && picture.psnr(&last) < 40.0, "{:.1} dB", picture.psnr(&fresh));
            last = picture;
        }
    }
}

fn light_after_an_unlit_frame_is_that_of_a_fresh_renderer(backend: Backend) {
    let (model, (camera, settings)) = (Model::still(phantom()).unwrap(), lit_from_aside());
    let mut used = renderer(backend, &model);
    let unlit = used.render(&camera, 0.0, &at_step(settings.size, 0.5)).unwrap();
    let lit = used.render(&camera, 0.0, &settings).unwrap();
    assert!(lit != unlit && lit == renderer(backend, &model).render(&camera, 0.0, &settings).unwrap());
}
