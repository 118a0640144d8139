//! The views that explain the method, and what else the viewer asks of the renderer.

use shellvox::glam::{DMat3, DVec3, UVec3};
use shellvox::{Backend, CageKind, Camera, Lens, Model, Picture, Pipeline, Renderer, Settings, View};

use crate::support::models::{Matter, bend, colored_volume, knotted_tube, pear};
use crate::support::pictures::{assert_match, on_both_backends, renderer, unlit};

on_both_backends!(
    screen_bytes_equal_saved_bytes,
    the_rest_pose_ignores_the_animation,
    coordinates_and_tetrahedra_agree_with_the_segments,
    the_depth_view_counts_segments,
    the_detail_view_follows_the_footprint,
    only_mirrored_tetrahedra_show_as_flipped,
    the_wireframe_lies_on_the_cage,
    distances_reach_surfaces_and_media,
);

const SIZE: [u32; 2] = [161, 121];

fn camera() -> Camera {
    Camera::look_at(DVec3::new(1.0, 2.0, 7.0), DVec3::ZERO)
}

fn showing(view: View) -> Settings {
    let mut settings = unlit(SIZE, Pipeline::Walk, Some(0));
    settings.view = view;
    settings
}

fn bytes(picture: &Picture) -> Vec<[u8; 4]> {
    picture.to_rgba8().as_chunks().0.to_vec()
}

fn count_of(picture: &Picture, [r, g, b]: [u8; 3]) -> usize {
    bytes(picture).iter().filter(|&&pixel| pixel == [r, g, b, 255]).count()
}

/// Every eleventh pixel, with its index.
fn some_pixels() -> impl Iterator<Item = (usize, [u32; 2])> {
    (0..SIZE[0] * SIZE[1]).step_by(11).map(|at| (at as usize, [at % SIZE[0], at / SIZE[0]]))
}

fn screen_bytes_equal_saved_bytes(backend: Backend) {
    let mut renderer = renderer(backend, &pear(Matter::Both, bend(0.3)));
    assert!(renderer.read_rgba8([0; 3], &mut Vec::new()).is_err());
    let mut settings = Settings::default();
    settings.size = SIZE;
    let saved = renderer.render(&camera(), 0.0, &settings).unwrap().over([200, 30, 90]).to_rgba8();
    let mut rgba = vec![7; 100_000];
    renderer.read_rgba8([200, 30, 90], &mut rgba).unwrap();
    assert!(rgba == saved);
}

fn the_rest_pose_ignores_the_animation(backend: Backend) {
    let mut renderer = renderer(backend, &pear(Matter::Both, bend(0.5)));
    let direct = renderer.render(&camera(), 0.0, &unlit(SIZE, Pipeline::Direct, Some(0))).unwrap();
    let mut settings = showing(View::Model);
    let bent = renderer.render(&camera(), 0.0, &settings).unwrap();
    settings.rest_pose = true;
    assert_match(&renderer.render(&camera(), 0.0, &settings).unwrap(), direct.pixels(), "at rest");
    assert!(bent.psnr(&direct) < 20.0);
    assert!(renderer.render(&camera(), 0.0, &showing(View::Model)).unwrap() == bent);
}

/// The tetrahedron and the texture coordinates of what a pixel shows.
fn shown_at(renderer: &mut Renderer, pixel: [u32; 2]) -> Option<(u32, DVec3)> {
    let settings = showing(View::Model);
    let distance = renderer.distance(&camera(), 0.0, &settings, pixel).unwrap()?;
    let segments = renderer.segments(&camera(), 0.0, &settings, pixel).unwrap();
    let segment = segments.iter().find(|segment| (segment.distances[0]..segment.distances[1]).contains(&distance))?;
    let ([near, far], [entry, exit]) = (segment.distances, segment.texture_coordinates);
    Some((segment.tetrahedron, entry.lerp(exit, (distance - near) / (far - near))))
}

fn coordinates_and_tetrahedra_agree_with_the_segments(backend: Backend) {
    let model = pear(Matter::Solid, bend(0.3));
    let mut renderer = renderer(backend, &model);
    let [coordinates, tetrahedra] = [View::TextureCoordinates, View::Tetrahedra]
        .map(|view| bytes(&renderer.render(&camera(), 0.0, &showing(view)).unwrap()));
    let mut colors = std::collections::HashMap::new();
    for (at, pixel) in some_pixels() {
        let Some((tetrahedron, voxel)) = shown_at(&mut renderer, pixel) else {
            assert_eq!(coordinates[at][3], 0, "{pixel:?}");
            continue;
        };
        let expected = 255.0 * voxel / model.volume().layout().size().as_dvec3();
        let drawn = DVec3::from_array([0, 1, 2].map(|part| f64::from(coordinates[at][part])));
        assert!(drawn.abs_diff_eq(expected, 0.6), "{pixel:?}: {drawn} for {expected}");
        assert_eq!(*colors.entry(tetrahedron).or_insert(tetrahedra[at]), tetrahedra[at], "{pixel:?}");
    }
    let distinct: std::collections::HashSet<_> = colors.values().collect();
    assert!(colors.len() > 100 && distinct.len() == colors.len(), "{} of {}", distinct.len(), colors.len());
}

fn the_depth_view_counts_segments(backend: Backend) {
    let mut renderer = renderer(backend, &pear(Matter::Rind, bend(0.3)));
    let settings = showing(View::Depth);
    let picture = bytes(&renderer.render(&camera(), 0.0, &settings).unwrap());
    let mut deepest = 0;
    for (at, pixel) in some_pixels() {
        let count = renderer.segments(&camera(), 0.0, &settings, pixel).unwrap().len();
        let [r, g, b] = View::Depth.legend()[count.next_power_of_two().ilog2().min(7) as usize].1;
        assert_eq!(picture[at], if count == 0 { [0; 4] } else { [r, g, b, 255] }, "{count} at {pixel:?}");
        deepest = deepest.max(count);
    }
    assert!(deepest > 16);
}

fn cube(alpha: f64) -> Model {
    Model::still(colored_volume(UVec3::splat(64), DMat3::IDENTITY, |_| alpha)).unwrap()
}

fn facing_the_cube(voxels_a_pixel: f64) -> Camera {
    let height = voxels_a_pixel * f64::from(SIZE[1]);
    Camera::look_at(DVec3::Z * 100.0, DVec3::ZERO).with_lens(Lens::Orthographic { height })
}

fn the_detail_view_follows_the_footprint(backend: Backend) {
    // A shorter volume would keep a finer level.
    let cube = colored_volume(UVec3::new(768, 64, 8), DMat3::IDENTITY, |at| f64::from(at.x.abs() < 32.0));
    let mut renderer = renderer(backend, &Model::still(cube).unwrap());
    let mut settings = showing(View::Detail);
    settings.level = None;
    for (voxels_a_pixel, level) in [(0.7, 0), (1.5, 0), (2.5, 1), (5.0, 2)] {
        let picture = renderer.render(&facing_the_cube(voxels_a_pixel), 0.0, &settings).unwrap();
        let share = count_of(&picture, View::Detail.legend()[level].1) as f64 / (64.0 / voxels_a_pixel).powi(2);
        assert!((0.8..1.2).contains(&share), "{voxels_a_pixel}: {share}");
    }
}

fn only_mirrored_tetrahedra_show_as_flipped(backend: Backend) {
    let flipped = |model: &Model, camera: &Camera| {
        let picture = renderer(backend, model).render(camera, 0.0, &showing(View::Flipped)).unwrap();
        assert!(picture.pixels().iter().any(|pixel| pixel[3] > 0.5));
        View::Flipped.legend().iter().map(|&(_, color)| count_of(&picture, color)).sum::<usize>()
    };
    // The pear's voxels have left-handed axes, and the tube's right-handed ones.
    assert_eq!(flipped(&pear(Matter::Solid, |p| p), &camera()), 0);
    assert_eq!(
        flipped(&knotted_tube(CageKind::Shell), &Camera::look_at(DVec3::new(0.0, 16.0, 140.0), DVec3::Y * 16.0)),
        0
    );
    assert!(flipped(&pear(Matter::Solid, bend(1.2)), &camera()) > 100);
}

fn the_wireframe_lies_on_the_cage(backend: Backend) {
    let model = pear(Matter::Both, bend(0.3));
    let mut renderer = renderer(backend, &model);
    let camera = Camera::look_at(DVec3::Z * 9.0, DVec3::ZERO).with_lens(Lens::Orthographic { height: 1.21 });
    let [plain, wired] = [View::Model, View::Cage].map(|view| renderer.render(&camera, 0.0, &showing(view)).unwrap());
    let cage = model.cage_at(0.0, 0).unwrap().unwrap();
    let mut lines = 0;
    for (at, pixel) in some_pixels() {
        let first = renderer.segments(&camera, 0.0, &showing(View::Model), pixel).unwrap()[0];
        let (across, down) = (f64::from(pixel[0]) - 80.0, f64::from(pixel[1]) - 60.0);
        let point = DVec3::new(0.01 * across, -0.01 * down, 0.0);
        let corners = cage.tetrahedra.iter().find(|(index, _)| *index == first.tetrahedron).unwrap().1;
        let corners = corners.map(|vertex| cage.posed[vertex as usize].with_z(0.0));
        let to_edge = |(a, b): (DVec3, DVec3)| (point - a).cross((b - a).normalize()).length();
        let edges = (0..4).flat_map(|i| (0..i).map(move |j| (corners[i], corners[j])));
        let change = (0..3).map(|part| (wired.pixels()[at][part] - plain.pixels()[at][part]).abs()).fold(0.0, f32::max);
        assert!(change < 0.05 || edges.map(to_edge).any(|distance| distance < 0.0101), "{pixel:?}: {change}");
        lines += usize::from(change > 0.1);
    }
    assert!((50..500).contains(&lines), "{lines}");
}

fn distances_reach_surfaces_and_media(backend: Backend) {
    let (camera, settings) = (facing_the_cube(1.0), showing(View::Model));
    // A medium of opacity a has taken a quarter of the light after ln 0.75 / ln (1 − a) voxels.
    for (alpha, expected) in [(1.0, 68.0), (8.0 / 255.0, 68.0 + 0.75_f64.ln() / (1.0 - 8.0 / 255.0_f64).ln())] {
        let mut renderer = renderer(backend, &cube(alpha));
        let picture = renderer.render(&camera, 0.0, &settings).unwrap();
        let distance = renderer.distance(&camera, 0.0, &settings, [80, 60]).unwrap().unwrap();
        assert!((distance - expected).abs() <= 1.0, "{distance} for {expected}");
        assert_eq!(renderer.distance(&camera, 0.0, &settings, [2, 60]).unwrap(), None);
        assert!(renderer.distance(&camera, 0.0, &settings, [161, 0]).is_err());
        assert!(renderer.picture().unwrap() == picture);
    }
}
