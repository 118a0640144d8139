//! Depth of field.

use shellvox::glam::{DVec3, UVec3};
use shellvox::{Backend, Camera, Lens, Model, Pipeline, Shading};

use crate::support::models::binary_volume;
use crate::support::pictures::{on_both_backends, renderer, total, unlit};

on_both_backends!(a_small_thing_is_blurred_into_the_circle_that_a_thin_lens_gives);

fn a_small_thing_is_blurred_into_the_circle_that_a_thin_lens_gives(backend: Backend) {
    let tile = binary_volume(UVec3::new(8, 8, 2), |_| Some([255.0; 3]));
    let mut renderer = renderer(backend, &Model::still(tile).unwrap());
    // Under both lenses, a pixel is a unit wide at the tile.
    let lenses =
        [Lens::Perspective { fov_degrees: 2.0 * 0.1_f64.atan().to_degrees() }, Lens::Orthographic { height: 40.0 }];
    for (shading, lens) in
        [Shading::Lit, Shading::Traced].into_iter().flat_map(|shading| lenses.map(|lens| (shading, lens)))
    {
        let camera = Camera::look_at(DVec3::Z * 200.0, DVec3::ZERO).with_lens(lens);
        let mut area_and_spread = |aperture: f64, focus: Option<f64>| {
            let mut settings = unlit([40, 40], Pipeline::Walk, None);
            (settings.shading, settings.samples, settings.shadows) = (shading, 64, false);
            (settings.aperture, settings.focus) = (aperture, focus);
            let picture = renderer.render(&camera, 0.0, &settings).unwrap();
            let square = |at: u32| (f64::from(at % 40) - 19.5).powi(2) + (f64::from(at / 40) - 19.5).powi(2);
            let moment: f64 = (0..).zip(picture.pixels()).map(|(at, pixel)| square(at) * f64::from(pixel[3])).sum();
            let area = total(picture.pixels()).w;
            (area, moment / area)
        };
        let (area, sharp) = area_and_spread(0.0, None);
        for (focus, diameter) in [(None, 0.0), (Some(100.0), 20.0), (Some(400.0), 10.0_f64)] {
            // A disc adds half the square of its radius to the mean square.
            let (found_area, spread) = area_and_spread(20.0, focus);
            let expected = sharp + diameter.powi(2) / 8.0;
            let is_near = (found_area / area - 1.0).abs() < 0.04 && (spread / expected - 1.0).abs() < 0.05;
            assert!(is_near, "{shading:?}, {lens:?}, {focus:?}: {found_area} of {area}, {spread} for {expected}");
        }
    }
}
