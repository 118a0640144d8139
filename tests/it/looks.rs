//! Colours, light, level of detail, time and segments.

use shellvox::glam::{DAffine3, DMat3, DQuat, DVec3, UVec3};
use shellvox::{
    Animation, Backend, Camera, Channel, Layout, Lens, Model, Picture, Pipeline, Role, Settings, Shading, ValueType,
    Volume,
};

use crate::support::files::{Folder, assert_refused};
use crate::support::models::{Matter, bend, grid_mesh, pear, pear_mesh, pear_volume, posed};
use crate::support::pictures::{assert_match, covered, on_both_backends, read_png, renderer, unlit};
use crate::support::warnings::with_warnings;

on_both_backends!(
    every_srgb_byte_is_drawn_exactly,
    white_at_half_opacity_is_saved_white,
    distant_detail_is_averaged_in_linear_light,
    normals_follow_the_deformation,
    a_scalar_volume_is_a_medium_that_thickens_with_its_value,
    an_empty_volume_gives_a_transparent_frame_and_a_note,
    two_voxels_far_apart_are_drawn_from_little_memory,
    a_pixels_segments_are_sorted_and_lie_on_its_ray,
);

fn rgba_volume(size: UVec3, value_type: ValueType, fill: impl Fn(UVec3) -> [f32; 4] + Sync) -> Volume {
    let layout = Layout::new(size, DAffine3::IDENTITY, Channel::colored(value_type, &[Role::Alpha])).unwrap();
    Volume::from_fn(layout, |index, voxel| voxel.copy_from_slice(&fill(index))).unwrap()
}

fn from_above(backend: Backend, volume: Volume, size: [u32; 2], voxels_a_pixel: f64) -> Picture {
    crate::support::pictures::from_above(backend, &volume, &unlit(size, Pipeline::Walk, None), voxels_a_pixel)
}

fn every_srgb_byte_is_drawn_exactly(backend: Backend) {
    let color = |column: u32, row: u32| [16 * row + column, 255 - 16 * row - column, 16 * column + row, 255];
    let volume = rgba_volume(UVec3::new(16, 16, 2), ValueType::U8, |at| color(at.x, 15 - at.y).map(|byte| byte as f32));
    let expected: Vec<u8> = (0..256).flat_map(|pixel| color(pixel % 16, pixel / 16).map(|byte| byte as u8)).collect();
    assert_eq!(from_above(backend, volume, [16, 16], 1.0).to_rgba8(), expected);
}

fn white_at_half_opacity_is_saved_white(backend: Backend) {
    let volume = rgba_volume(UVec3::new(8, 8, 1), ValueType::F32, |_| [1.0, 1.0, 1.0, 0.5]);
    let (picture, folder) = (from_above(backend, volume, [2, 2], 1.0), Folder::new());
    picture.save(folder.path("half.png")).unwrap();
    let pixel = &read_png(&folder.path("half.png")).1[0][..4];
    assert!(pixel[..3] == [255; 3] && pixel[3].abs_diff(128) <= 1, "{pixel:?}");
    assert!(picture.over([0; 3]).to_rgba8()[0].abs_diff(188) <= 1);
}

fn distant_detail_is_averaged_in_linear_light(backend: Backend) {
    let chequer = || {
        rgba_volume(UVec3::new(64, 64, 2), ValueType::U8, |at| [255.0 * ((at.x + at.y) % 2) as f32, 0.0, 0.0, 255.0])
    };
    let reds = |voxels_a_pixel| {
        from_above(backend, chequer(), [8, 8], voxels_a_pixel).pixels().iter().map(|p| p[0]).collect::<Vec<_>>()
    };
    assert!(reds(1.0).iter().all(|red| (red - 0.5).abs() > 0.49));
    assert!(reds(3.0).iter().all(|red| (red - 0.5).abs() < 0.01));
}

/// A smooth grey ellipsoid with these radii, in voxels.
fn ellipsoid(radii: DVec3) -> Volume {
    let channels = vec![Channel::new("coverage", Role::Coverage, ValueType::F32)];
    let layout = Layout::new(UVec3::splat(96), DAffine3::from_translation(DVec3::splat(-47.5)), channels).unwrap();
    let fill = |index: UVec3, voxel: &mut [f32]| {
        let p = (index.as_dvec3() - 47.5) / radii;
        voxel[0] = (0.5 - 0.25 * (p.length() - 1.0) * p.length() / (p / radii).length()).clamp(0.0, 1.0) as f32;
    };
    Volume::from_fn(layout, fill).unwrap()
}

fn normals_follow_the_deformation(backend: Backend) {
    // A ball that is stretched and turned by its mesh must be lit like the ellipsoid that it becomes.
    let (stretch, turn) = (DVec3::new(1.5, 0.8, 1.0), DQuat::from_rotation_z(std::f64::consts::FRAC_PI_2));
    let ball = grid_mesh([48, 24], |u, v| {
        let (around, down) = (u * std::f64::consts::TAU, v * std::f64::consts::PI);
        DVec3::new(down.sin() * around.cos(), down.cos(), down.sin() * around.sin()) * 28.0
    });
    let deformed = Model::animated(ellipsoid(DVec3::splat(28.0)), posed(&ball, |p| turn * (p * stretch))).unwrap();
    let baked = Model::still(ellipsoid((DMat3::from_quat(turn) * stretch).abs() * 28.0)).unwrap();
    let mut settings = unlit([120, 120], Pipeline::Walk, Some(0));
    settings.shading = Shading::Lit;
    let camera = Camera::look_at(DVec3::new(60.0, 40.0, 170.0), DVec3::ZERO);
    let [picture, expected] =
        [deformed, baked].map(|model| renderer(backend, &model).render(&camera, 0.0, &settings).unwrap());

    let both: Vec<_> =
        picture.pixels().iter().zip(expected.pixels()).filter(|(a, b)| a[3] == 1.0 && b[3] == 1.0).collect();
    let error = both.iter().map(|(a, b)| (a[0] - b[0]).abs()).sum::<f32>() / both.len() as f32;
    let (darkest, lightest) = both.iter().fold((1.0, 0.0), |(low, high), (a, _)| (a[0].min(low), a[0].max(high)));
    assert!(both.len() > 3000 && lightest - darkest > 0.5 && error < 0.01, "{} pixels differ by {error}", both.len());
}

fn a_scalar_volume_is_a_medium_that_thickens_with_its_value(backend: Backend) {
    let channels = vec![Channel::new("value", Role::Scalar, ValueType::I16)];
    let layout = Layout::new(UVec3::new(64, 16, 8), DAffine3::IDENTITY, channels).unwrap();
    let volume =
        Volume::from_fn(layout, |at, voxel| voxel[0] = [0.0, 1024.0, 1524.0, 2524.0][at.x as usize / 16]).unwrap();
    let picture = from_above(backend, volume, [64, 1], 1.0);
    let [air, water, flesh, bone] = [8, 24, 40, 56].map(|column| picture.pixels()[column][3]);
    assert!(air == 0.0 && 0.1 < water && water < flesh && flesh < bone && bone < 1.0, "{air} {water} {flesh} {bone}");
}

fn an_empty_volume_gives_a_transparent_frame_and_a_note(backend: Backend) {
    let empty = rgba_volume(UVec3::splat(20), ValueType::U8, |_| [0.0; 4]);
    let (models, warnings) =
        with_warnings(|| [Model::still(empty.clone()), Model::animated(empty.clone(), Animation::still(pear_mesh()))]);
    assert_eq!(warnings.matches("transparent").count(), 2, "{warnings}");
    for model in models {
        let camera = Camera::look_at(DVec3::splat(30.0), DVec3::ZERO);
        let picture =
            renderer(backend, &model.unwrap()).render(&camera, 0.0, &unlit([16, 16], Pipeline::Walk, None)).unwrap();
        assert_eq!(picture.pixels(), [[0.0; 4]; 256]);
    }
}

fn two_voxels_far_apart_are_drawn_from_little_memory(backend: Backend) {
    let volume = rgba_volume(UVec3::new(65_536, 1, 1), ValueType::U8, |at| [f32::from(at.x % 65_535 == 0) * 255.0; 4]);
    let mut renderer = renderer(backend, &Model::still(volume).unwrap());
    for x in [0.0, 65_535.0] {
        let camera = Camera::look_at(DVec3::new(x, 0.0, 5.0), DVec3::X * x);
        let stats = renderer.refine(&camera, 0.0, &unlit([33, 33], Pipeline::Walk, None)).unwrap();
        assert!(
            (0.03..0.2).contains(&covered(&renderer.picture().unwrap()))
                && stats.cache_bytes_used < 1 << 19
                && stats.device_bytes < 2 << 20,
            "{stats:?}"
        );
    }
}

fn a_pixels_segments_are_sorted_and_lie_on_its_ray(backend: Backend) {
    let shift = DVec3::new(7.0, -2.0, 1.0);
    let model = pear(Matter::Rind, |p| p + shift);
    let (eye, direction) = (DVec3::new(3.0, 4.0, 5.0), DVec3::new(-3.1, -3.9, -5.0).normalize());
    let camera = Camera::look_at(eye + shift, eye + shift + direction);
    let mut renderer = renderer(backend, &model);
    let [walk, full] = [Pipeline::Walk, Pipeline::Full]
        .map(|pipeline| renderer.segments(&camera, 0.0, &unlit([101, 75], pipeline, Some(0)), [50, 37]).unwrap());
    assert!(walk.len() >= 4 && walk == full, "{walk:#?}\n{full:#?}");
    assert!(walk.is_sorted_by(|a, b| a.distances[1] <= b.distances[0]));
    for (distance, coordinates) in
        walk.iter().flat_map(|segment| segment.distances.into_iter().zip(segment.texture_coordinates))
    {
        let at_rest = model.volume().layout().world_from_index().transform_point3(coordinates - 0.5);
        assert!(at_rest.distance(eye + direction * distance) < 1e-4);
    }
}

#[test]
fn moments_between_frames_blend_them() {
    let mesh = pear_mesh();
    let poses = [0.2, 0.6].map(|turn| mesh.positions().iter().map(|&p| bend(turn)(p)).collect());
    let moving =
        Model::animated(pear_volume(Matter::Both), Animation::from_poses(mesh, poses.to_vec()).unwrap()).unwrap();
    let between = pear(Matter::Both, |p| bend(0.2)(p).lerp(bend(0.6)(p), 0.25));
    let (camera, settings) =
        (Camera::look_at(DVec3::new(1.0, 2.0, 8.0), DVec3::ZERO), unlit([160, 120], Pipeline::Walk, Some(0)));
    let [picture, expected] =
        [moving, between].map(|model| renderer(Backend::Cpu, &model).render(&camera, 0.25 / 24.0, &settings).unwrap());
    assert_match(&picture, expected.pixels(), "a quarter of the way");
}

#[test]
fn a_bad_camera_or_setting_is_named() {
    let mut renderer = renderer(Backend::Cpu, &pear(Matter::Solid, |p| p));
    let (good, settings) = (Camera::look_at(DVec3::Z * 9.0, DVec3::ZERO), Settings::default());
    assert_refused(renderer.picture(), &["no frame"]);
    assert_refused(renderer.render(&Camera::look_at(DVec3::ONE, DVec3::ONE), 0.0, &settings), &["`eye`", "`target`"]);
    assert_refused(renderer.render(&good.with_up(DVec3::Z), 0.0, &settings), &["`up`"]);
    assert_refused(
        renderer.render(&good.with_lens(Lens::Perspective { fov_degrees: 180.0 }), 0.0, &settings),
        &["`fov`"],
    );
    assert_refused(renderer.render(&good, f64::NAN, &settings), &["NaN"]);
    assert_refused(renderer.render(&good, 0.0, &unlit([0, 10], Pipeline::Walk, None)), &["0x10"]);
    assert_refused(renderer.segments(&good, 0.0, &settings, [1920, 0]), &["outside"]);
}
