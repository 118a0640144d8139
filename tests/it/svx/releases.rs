//! Files of the first release open for good, and files of later ones open as far as they can.

use shellvox::glam::UVec3;
use shellvox::{Backend, Channel, Layout, Pipeline, Region, Role, ValueType, Volume};

use super::spec::{self, altered, record, with_header};
use super::{TYPES, assert_same, bytes_of, levels, noisy, oblique};
use crate::support::files::{Folder, assert_refused};
use crate::support::pictures::{centres, from_above, unlit};
use crate::support::warnings::with_warnings;

/// Written by the first release from [`fixture_layout`] and [`fixture_voxel`]. Never write it again.
pub const VERSION_1: &[u8] = include_bytes!("../../fixtures/version-1.svx");

fn fixture_layout() -> Layout {
    let mut channels = Channel::colored(ValueType::U8, &[Role::Coverage]);
    channels.extend([
        Channel::new("fog", Role::Density, ValueType::F16),
        Channel::new("scan", Role::Scalar, ValueType::I16),
        Channel::new("温度", Role::Scalar, ValueType::F32),
        Channel::new("part", Role::Label, ValueType::U16),
    ]);
    Layout::new(UVec3::new(43, 10, 2), oblique(), channels).unwrap()
}

/// A constant subtree, zeros, and voxels that vary in all channels or in some.
fn fixture_voxel(at: UVec3) -> [f32; 8] {
    let [x, y, z] = at.as_vec3().to_array();
    match (at.x, at.y) {
        (0..16, _) => [9.0, 99.0, 199.0, 255.0, 0.0, -1024.0, 0.25, 7.0],
        (16..24, 0..8) => [1.0, 2.0, 3.0, 0.0, 0.5, x - y, 0.0, 300.0],
        (39.., 7..) => [x, 20.0 * y, 255.0 * z, 6.0 * x, y / 16.0, -700.0 * x, x / 7.0 + z, 65_535.0 - y],
        _ => [0.0; 8],
    }
}

#[test]
fn the_version_1_file_holds_every_value_that_it_was_given() {
    let folder = Folder::new();
    let file = Volume::open(folder.write("old.svx", VERSION_1)).unwrap();
    assert_eq!(file.layout(), &fixture_layout());
    let voxels = || Region::new(0, UVec3::ZERO, file.layout().size()).voxels();
    let levels = levels(&file).unwrap();
    assert_eq!(levels[0], voxels().flat_map(fixture_voxel).collect::<Vec<_>>());
    // The mips are pinned as they were stored, so that the way of making them is free to change.
    let mips: Vec<u8> = levels[1..].iter().flatten().flat_map(|value| value.to_le_bytes()).collect();
    assert_eq!((levels.len(), crc32fast::hash(&mips)), (4, 0x2a56_2a31));
    let census = file.census().unwrap();
    assert_eq!((census.voxels, census.bricks, census.brick_bytes), (320 + 128 + 24, Some(10), Some(75_264)));
    let mean = voxels().filter(|&at| fixture_voxel(at) != [0.0; 8]).sum::<UVec3>().as_dvec3() / 472.0;
    assert_eq!(census.centroid, Some(oblique().transform_point3(mean)));
}

/// The octahedron |x| + |y| + |z| = 9 with coloured corners, baked at 18. Never write it again.
const VERSION_2: &[u8] = include_bytes!("../../fixtures/version-2.svx");

#[test]
fn the_version_2_file_holds_its_voxels_and_its_contours() {
    let folder = Folder::new();
    let file = Volume::open(folder.write("old.svx", VERSION_2)).unwrap();
    // The first release bakes the same mesh to these bytes.
    let bytes: Vec<u8> = levels(&file).unwrap()[0].iter().map(|&value| value as u8).collect();
    assert_eq!(crc32fast::hash(&bytes), 0x0f0c_7a41);
    let mut settings = unlit([36; 2], Pipeline::Walk, None);
    settings.layers = true;
    let picture = from_above(Backend::Cpu, &file, &settings, 0.5);
    let on_faces =
        centres([36; 2], 18.0).zip(picture.layers()).filter(|(at, _)| at.truncate().abs().min_element() > 2.0);
    for (at, seen) in on_faces.filter(|(at, _)| at.abs().element_sum() < 6.0) {
        let seen = seen.unwrap();
        assert!((seen.rest.abs().element_sum() - 9.0).abs() < 0.2, "{seen:?}");
        assert!(seen.normal.angle_between(at.as_vec3().signum()).to_degrees() < 2.0, "{seen:?}");
    }
    file.save(folder.path("again.svx")).unwrap();
    assert!(from_above(Backend::Cpu, &Volume::open(folder.path("again.svx")).unwrap(), &settings, 0.5) == picture);
}

#[test]
fn contours_make_a_file_at_most_half_as_large_again() {
    let folder = Folder::new();
    let file = Volume::open(folder.write("old.svx", VERSION_2)).unwrap();
    let values = levels(&file).unwrap().swap_remove(0);
    let fill = |at: UVec3, voxel: &mut [f32]| {
        voxel.copy_from_slice(&values[4 * (at.x + 18 * (at.y + 18 * at.z)) as usize..][..4])
    };
    let bare = bytes_of(&Volume::from_fn(file.layout().clone(), fill).unwrap());
    assert_eq!(bare[8], 1);
    assert!(2 * bytes_of(&file).len() <= 3 * bare.len());
}

#[test]
fn roles_and_types_have_the_codes_of_the_specification() {
    let widths = [1, 2, 2, 2, 4];
    for (value_type, code) in TYPES.into_iter().zip(1_u8..) {
        let layers = Channel::colored(value_type, &[Role::Coverage, Role::Density, Role::Scalar, Role::Label]);
        let alpha = vec![Channel::new("alpha", Role::Alpha, value_type)];
        for (channels, roles) in [(layers, &[1, 2, 3, 5, 6, 7, 8][..]), (alpha, &[4])] {
            let file = bytes_of(&noisy([1; 3], channels, |_| true));
            for (at, &role) in spec::channels(&file).into_iter().zip(roles) {
                let coarse = if (4..=7).contains(&role) { 4 + u8::from(code != 1) } else { code };
                let [fine_width, coarse_width] = [code, coarse].map(|code| widths[usize::from(code) - 1]);
                assert_eq!(file[at..at + 5], [role, code, fine_width, coarse, coarse_width]);
            }
        }
    }
}

#[test]
fn a_channel_of_an_unknown_role_or_type_is_left_out_with_a_warning() {
    let folder = Folder::new();
    let channels = vec![
        Channel::new("before", Role::Density, ValueType::U8),
        Channel::new("novel", Role::Scalar, ValueType::I16),
        Channel::new("after", Role::Label, ValueType::U16),
    ];
    let original = noisy([40, 9, 11], channels, |at| at.x != 20);
    let valid = bytes_of(&original);
    let without_novel = |level: &Vec<f32>| level.chunks(3).flat_map(|voxel| [voxel[0], voxel[2]]).collect::<Vec<_>>();
    let expected: Vec<_> = levels(&original).unwrap().iter().map(without_novel).collect();
    for role_or_type in [0, 1, 3] {
        let later = altered(&valid, |file| file[spec::channels(&valid)[1] + role_or_type] = 200);
        let (file, warnings) = with_warnings(|| Volume::open(folder.write("later.svx", later)).unwrap());
        assert!(warnings.contains("later.svx: channel \"novel\""), "{warnings}");
        assert_eq!(
            file.layout().channels().iter().map(|channel| &channel.name).collect::<Vec<_>>(),
            ["before", "after"]
        );
        assert!(levels(&file).unwrap() == expected);
    }
}

#[test]
fn unknown_sections_and_fields_are_skipped_and_the_totals_may_be_missing() {
    let folder = Folder::new();
    let original = noisy([20, 9, 3], vec![Channel::new("fog", Role::Density, ValueType::U8)], |_| true);
    let valid = bytes_of(&original);
    let longer = |content: &[u8]| [content, b"a later field"].concat();
    let [grid, channels, tree] = [b"grid", b"chan", b"tree"].map(|tag| &valid[spec::section(&valid, tag)]);
    let channels = [&channels[..4], &record(&longer(&channels[8..]))].concat();
    let sections =
        [(b"tree", longer(tree)), (b"new!", vec![7; 99]), (b"chan", longer(&channels)), (b"grid", longer(grid))];
    let file = Volume::open(folder.write("later.svx", with_header(&valid, &sections))).unwrap();
    assert_same(&file, &original);
    assert_eq!(file.census().unwrap().bricks, None);
}

#[test]
fn a_newer_version_asks_for_an_update() {
    let folder = Folder::new();
    let path = folder.write("newer.svx", altered(VERSION_1, |file| file[8] = 3));
    assert_refused(Volume::open(path), &["newer.svx: byte 8: ", "version 3", "up to version 2", "update shellvox"]);
}
