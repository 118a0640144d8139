//! Voxels as cubes.

use shellvox::glam::{DAffine3, DMat3, DVec3, UVec3};
use shellvox::{Backend, CageKind, Camera, Filter, Model, Pipeline, Region, Shading, Volume};

use crate::support::files::Folder;
use crate::support::models::{Matter, bend, knotted_tube, pear};
use crate::support::pictures::{CAGED, assert_match, from_above, on_both_backends, renderer, unlit};
use crate::support::vox::{color, file, material, model, palette};
use crate::support::voxels::occupied;

on_both_backends!(
    every_pixel_of_a_cube_has_its_palette_bytes,
    cubes_and_glass_match_an_exact_cast,
    each_face_is_flat_and_an_emitting_cube_needs_no_light,
    a_cage_changes_nothing_at_rest_and_its_pipelines_agree_when_posed,
    glass_does_not_open_a_wall_at_a_distance,
);

const GLASS: u8 = 2;
const GLASS_ALPHA: f64 = 51.0 / 255.0;
const LAMP: u8 = 255;

fn art(size: [i32; 3], voxels: &[[u8; 4]]) -> Volume {
    let glass = material(GLASS.into(), &[("_type", "_glass"), ("_trans", "0.6")]);
    let lamp = material(LAMP.into(), &[("_type", "_emit"), ("_emit", "1")]);
    Volume::open(Folder::new().write("art.vox", file(150, &[model(size, voxels), palette(), glass, lamp]))).unwrap()
}

fn linear(color: [u8; 3]) -> DVec3 {
    DVec3::from(color.map(|byte| f64::from(byte) / 255.0))
        .map(|x| if x <= 0.04045 { x / 12.92 } else { ((x + 0.055) / 1.055).powf(2.4) })
}

fn every_pixel_of_a_cube_has_its_palette_bytes(backend: Backend) {
    let index = |x: u8, y: u8| Some(17 * y + x + 1).filter(|&index| index != GLASS);
    let voxels: Vec<_> = (0..255).filter_map(|n| Some([n % 17, n / 17, n % 3, index(n % 17, n / 17)?])).collect();
    let picture = from_above(backend, &art([17, 15, 3], &voxels), &unlit([68, 60], Pipeline::Walk, None), 0.25);
    for (at, pixel) in picture.to_rgba8().chunks(4).enumerate() {
        let expected = index((at % 68 / 4) as u8, 14 - (at / 68 / 4) as u8).map(color);
        assert_eq!(pixel, expected.map_or([0; 4], |[r, g, b]| [r, g, b, 255]), "{at}");
    }
}

fn cubes_and_glass_match_an_exact_cast(backend: Backend) {
    let scattered = Region::new(0, UVec3::ZERO, UVec3::new(19, 11, 9)).voxels().filter_map(|at| {
        let index = [GLASS, GLASS, GLASS, 40, 170].get(at.dot(UVec3::new(7, 13, 29)).pow(2) as usize % 47)?;
        Some([at.x as u8, at.y as u8, at.z as u8, *index])
    });
    let volume = art([19, 11, 9], &scattered.collect::<Vec<_>>());
    let cells = occupied(&volume, DAffine3::from_translation(DVec3::splat(0.5)));
    let (eye, side) = (DVec3::new(19.3, 14.1, 27.7), 128);
    let (back, right) = (eye.normalize(), DVec3::Y.cross(eye).normalize());
    let turn = DMat3::from_cols(right, back.cross(right), back);
    let cast = |pixel: u32| {
        let offset = |at: u32| (2.0 * (f64::from(at) + 0.5) / f64::from(side) - 1.0) * 15_f64.to_radians().tan();
        let ray = (turn * DVec3::new(offset(pixel % side), -offset(pixel / side), -1.0)).normalize();
        let crossing = |(cell, index): (&[i32; 3], &Vec<f32>)| {
            let [a, b] = [0.0, 1.0].map(|far| (DVec3::from(cell.map(f64::from)) + far - eye) / ray);
            Some((a.min(b).max_element(), a.max(b).min_element(), index[0] as u8))
                .filter(|(entry, exit, _)| entry < exit)
        };
        let mut crossings: Vec<_> = cells.iter().filter_map(crossing).collect();
        crossings.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (light, clear) = crossings.into_iter().fold((DVec3::ZERO, 1.0), |(light, clear), (entry, exit, index)| {
            let passed = if index == GLASS { (1.0 - GLASS_ALPHA).powf(exit - entry) } else { 0.0 };
            (light + linear(color(index)) * clear * (1.0 - passed), clear * passed)
        });
        light.extend(1.0 - clear).as_vec4().to_array()
    };
    let mut renderer = renderer(backend, &Model::still(volume).unwrap());
    let picture =
        renderer.render(&Camera::look_at(eye, DVec3::ZERO), 0.0, &unlit([side; 2], Pipeline::Walk, None)).unwrap();
    let exact: Vec<_> = (0..side * side).map(cast).collect();
    let is_off = |(drawn, exact): (&[f32; 4], &[f32; 4])| (0..4).any(|part| (drawn[part] - exact[part]).abs() > 0.006);
    // Rounding may move a ray that grazes an edge.
    assert!(picture.pixels().iter().zip(&exact).filter(|&pair| is_off(pair)).count() <= 2);
    assert!(exact.iter().filter(|pixel| (0.05..0.95).contains(&pixel[3])).count() > 500);
}

fn each_face_is_flat_and_an_emitting_cube_needs_no_light(backend: Backend) {
    for (index, filter, faces) in [(200, Filter::Nearest, 3), (LAMP, Filter::Nearest, 1), (LAMP, Filter::Linear, 1)] {
        let camera = Camera::look_at(DVec3::new(5.0, 4.0, 7.0), DVec3::splat(0.5));
        let mut settings = unlit([64; 2], Pipeline::Walk, None);
        (settings.shading, settings.filter) = (Shading::Lit, Some(filter));
        let mut renderer = renderer(backend, &Model::still(art([1; 3], &[[0, 0, 0, index]])).unwrap());
        let picture =
            renderer.render(&camera.with_lens(shellvox::Lens::Orthographic { height: 2.0 }), 0.0, &settings).unwrap();
        let mut reds: Vec<f32> = picture.pixels().iter().filter(|pixel| pixel[3] > 0.0).map(|pixel| pixel[0]).collect();
        reds.sort_by(f32::total_cmp);
        reds.dedup_by(|a, b| (*a - *b).abs() < 0.02);
        assert_eq!(reds.len(), faces, "{index}, {filter:?}: {reds:?}");
        assert_eq!(reds[0] > 1.0, index == LAMP);
    }
}

fn a_cage_changes_nothing_at_rest_and_its_pipelines_agree_when_posed(backend: Backend) {
    let near = Camera::look_at(DVec3::new(1.0, 2.0, 7.0), DVec3::ZERO);
    let far = Camera::look_at(DVec3::new(10.0, 30.0, 110.0), DVec3::Y * 16.0);
    for (model, camera) in [(pear(Matter::Both, bend(0.3)), near), (knotted_tube(CageKind::Shell), far)] {
        let mut renderer = renderer(backend, &model);
        let mut render = |pipeline, rest_pose| {
            let mut settings = unlit([160, 120], pipeline, Some(0));
            (settings.filter, settings.rest_pose) = (Some(Filter::Nearest), rest_pose);
            renderer.render(&camera, 0.0, &settings).unwrap()
        };
        let direct = render(Pipeline::Direct, true);
        CAGED.into_iter().for_each(|pipeline| assert_match(&render(pipeline, true), direct.pixels(), "at rest"));
        assert_match(&render(Pipeline::Walk, false), render(Pipeline::Full, false).pixels(), "posed");
    }
}

fn glass_does_not_open_a_wall_at_a_distance(backend: Backend) {
    let block = Region::new(0, UVec3::ZERO, UVec3::new(32, 32, 8)).voxels();
    let voxels: Vec<_> =
        block.map(|at| [at.x as u8, at.y as u8, at.z as u8, if at.z == 3 { 99 } else { GLASS }]).collect();
    let picture = from_above(backend, &art([32, 32, 8], &voxels), &unlit([6; 2], Pipeline::Walk, None), 4.5);
    assert!(picture.pixels().iter().all(|pixel| pixel[3] == 1.0));
}
