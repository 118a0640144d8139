//! Volumes as dense arrays, and their poses by the kernels. The reference for those is the host's export.

use shellvox::glam::{DAffine3, DVec3, UVec3};
use shellvox::{Animation, Backend, CageKind, Interpolation, Model, Poser, PoserOptions, Region, Volume, VoxelArray};

use crate::support::blocks::{block, block_mesh};
use crate::support::command::{expect_exit, shellvox};
use crate::support::files::{Folder, assert_refused};
use crate::support::models::{Matter, bend, capsule, in_place, pear_volume, phantom, posed, solid};
use crate::support::pictures::on_both_backends;
use crate::support::voxels::{oblique, values};

on_both_backends!(
    every_type_is_posed_as_an_export_is,
    a_pose_through_itself_and_parts_that_meet_go_by_the_hosts_rules,
    a_field_is_applied_as_in_an_export,
);

const SIZE: UVec3 = UVec3::new(37, 22, 19);

/// Numbers from 0 to 120, of which no two neighbours are alike.
fn speckled(number_type: &str, place: DAffine3) -> Volume {
    let number = |at: UVec3| match at.dot(UVec3::new(7, 31, 53)) % 121 {
        1 if number_type == "float32" => f64::NAN,
        2 if number_type == "int16" => -3024.0,
        whole => f64::from(whole),
    };
    let bytes = |value: f64| match number_type {
        "float32" => (value as f32).to_le_bytes().to_vec(),
        "float64" => (value + 0.1).to_le_bytes().to_vec(),
        whole => {
            let bits: usize = whole.trim_start_matches(char::is_alphabetic).parse().unwrap();
            (value as i64).to_le_bytes()[..bits / 8].to_vec()
        }
    };
    let bytes = Region::new(0, UVec3::ZERO, SIZE).voxels().map(number).flat_map(bytes).collect();
    VoxelArray::new((SIZE, 1), (number_type, bytes), (place, Some("LPS"))).unwrap().to_volume().unwrap()
}

#[track_caller]
fn assert_is_its_export(backend: Backend, poser: &mut Poser, time: f64) {
    let (array, export) = (poser.array(Some(time)).unwrap(), poser.pose(Some(time)).unwrap());
    assert_eq!(poser.device().backend == "cuda", backend == Backend::Cuda && poser.is_dense());
    assert_eq!(array.layout().size(), export.layout().size());
    assert!(array.layout().world_from_index().abs_diff_eq(export.layout().world_from_index(), 1e-9));
    assert_eq!(array.number_type(), export.to_array(|_| ()).unwrap().number_type());
    // A blend that lies between two whole numbers may round either way.
    let (found, expected) = (values(&array.to_volume().unwrap()), values(&export));
    let errors = Vec::from_iter(found.iter().zip(&expected).map(|(a, b)| (a - b).abs()).filter(|&error| error > 1e-3));
    assert!(errors.len() < found.len() / 2000 && errors.iter().all(|&error| error == 1.0), "{errors:?}");
    assert!(expected.windows(2).filter(|pair| pair[0] != pair[1]).count() > SIZE.element_product() as usize / 4);
}

fn options(backend: Backend) -> PoserOptions {
    let mut options = PoserOptions::default();
    (options.device, options.interpolation) = (backend.into(), Some(Interpolation::Linear));
    options
}

fn every_type_is_posed_as_an_export_is(backend: Backend) {
    for number_type in ["int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "float32", "float64"] {
        let volume = speckled(number_type, oblique());
        let corners =
            [0, 1, 2, 3, 4, 5, 6, 7].map(|n| (UVec3::new(n & 1, n >> 1 & 1, n >> 2) * (SIZE + 3)).as_dvec3() - 2.0);
        let rest = corners.map(|corner| oblique().transform_point3(corner)).to_vec();
        let tets = vec![[0, 1, 3, 7], [0, 1, 5, 7], [0, 2, 3, 7], [0, 2, 6, 7], [0, 4, 5, 7], [0, 4, 6, 7]];
        let animation = Animation::from_tetrahedra(rest.clone(), tets, vec![rest]).unwrap();
        let model = Model::bound(volume, animation, &in_place(CageKind::Auto)).unwrap();
        for interpolation in [Interpolation::Linear, Interpolation::Nearest] {
            let mut options = options(backend);
            (options.interpolation, options.fill) = (Some(interpolation), Some(125.0));
            let mut poser = Poser::new(&model, &options).unwrap();
            assert_eq!(poser.is_dense(), number_type != "int64");
            // The second grid is larger than the first, and the third smaller.
            for stretch in [1.037, 1.311, 0.873] {
                let corner = |(n, at): (u32, &DVec3)| at * stretch + DVec3::new(0.43, 0.17, -0.29) * f64::from(n % 3);
                let pose = (0..).zip(corners).map(|(n, at)| oblique().transform_point3(corner((n, &at))));
                poser.set_model(&model.posed(pose.collect()).unwrap()).unwrap();
                assert_is_its_export(backend, &mut poser, 0.0);
            }
        }
    }
}

fn a_pose_through_itself_and_parts_that_meet_go_by_the_hosts_rules(backend: Backend) {
    let volume = speckled("int16", DAffine3::from_translation(-0.5 * SIZE.as_dvec3()));
    let knot = posed(&capsule(DVec3::ZERO, 14.0, 12.0, [10, 12]), bend(0.17));
    assert_is_its_export(backend, &mut Poser::new(&solid(&volume, knot), &options(backend)).unwrap(), 0.0);

    let rest = block_mesh(&[block([-19, -11, -10], [-1, 11, 10]), block([0, -11, -10], [19, 11, 10])]);
    let apart = posed(&rest, |at| at + if at.x < -0.75 { DVec3::ZERO } else { DVec3::new(7.3, 3.1, 0.2) });
    assert_is_its_export(backend, &mut Poser::new(&solid(&volume, apart), &options(backend)).unwrap(), 0.0);
}

fn a_field_is_applied_as_in_an_export(backend: Backend) {
    let header = "NRRD0004\ntype: double\ndimension: 4\nsizes: 3 9 7 8\nkinds: vector domain domain domain\nspace: LPS\n\
                  space directions: none (4,0.3,0) (0,3,0) (0.2,0,3)\nendian: little\nencoding: raw\n\n";
    let parts = (0..3 * 9 * 7 * 8).flat_map(|n| (0.8 * f64::from(n).sin()).to_le_bytes());
    let (volume, folder) = (speckled("float32", DAffine3::IDENTITY), Folder::new());
    let field = Animation::open_field(folder.write("u.nrrd", Vec::from_iter(header.bytes().chain(parts))), &volume);
    let model = Model::animated(volume, field.unwrap()).unwrap();
    assert_is_its_export(backend, &mut Poser::new(&model, &options(backend)).unwrap(), 1.0 / 24.0);
}

#[test]
fn an_array_gives_its_volume_back() {
    for volume in [phantom(), pear_volume(Matter::Jelly), speckled("float64", oblique())] {
        let again = volume.to_array(|_| ()).unwrap().to_volume().unwrap();
        assert_eq!((again.layout(), again.appearance()), (volume.layout(), volume.appearance()));
        assert!(values(&again) == values(&volume));
    }
    let array = |components, number_type, bytes| {
        VoxelArray::new((UVec3::ONE, components), (number_type, vec![0; bytes]), (DAffine3::IDENTITY, None))
    };
    assert_refused(array(2, "uint8", 2), &["2 numbers"]);
    assert_refused(array(1, "complex64", 8), &["unknown type"]);
    assert_refused(array(3, "int16", 5), &["take 6 bytes"]);
}

#[test]
fn a_look_as_colours_hides_what_the_look_does() {
    let colors = phantom().to_colors().unwrap();
    let alpha = |at: [u32; 3]| colors.read(Region::new(0, at.into(), UVec3::ONE)).unwrap()[3];
    let [air, flesh, bone] = [[1, 1, 1], [20, 32, 32], [40, 30, 28]].map(alpha);
    assert!(air == 0.0 && flesh > 0.0 && bone > 10.0 * flesh && bone < 1.0, "{air}, {flesh}, {bone}");
}

#[test]
fn slices_say_what_would_read_them() {
    let folder = Folder::new();
    folder.write("scan/series/IM0001", [&[0; 128][..], b"DICM"].concat());
    folder.write("stack/1.TIF", "");
    for name in ["scan", "scan/series/IM0001", "stack", "stack/1.TIF"] {
        assert_refused(Volume::open(folder.path(name)), &[name, "SimpleITK", "[dicom]"]);
        assert!(expect_exit(shellvox().arg("info").arg(folder.path(name)), 2).1.contains("[dicom]"));
    }
}
