//! An export gives back a file's own numbers, whatever their type, through every format that can hold them.

use std::fs;
use std::io::Read;

use flate2::read::GzDecoder;
use shellvox::glam::DVec3;
use shellvox::{Poser, PoserOptions, Volume};

use crate::posed::spine;
use crate::support::files::Folder;
use crate::support::models::{posed, solid};

const COUNT: usize = 12 * 10 * 9;

/// Each type with its limits, and with numbers that no `f32` has.
fn arrays() -> Vec<(&'static str, Vec<u8>)> {
    macro_rules! array {
        ($name:literal, $type:ty, $($number:expr),*) => {
            ($name, [$($number),*].into_iter().cycle().take(COUNT).flat_map(<$type>::to_le_bytes).collect())
        };
    }
    vec![
        array!("int8", i8, i8::MIN, 0, i8::MAX, 3, 1),
        array!("int32", i32, i32::MIN, 0, i32::MAX, 484_682_475, 1),
        array!("uint32", u32, 484_682_470, 0, u32::MAX, 484_682_475, 1),
        array!("int64", i64, i64::MIN, 0, i64::MAX, (1 << 53) + 1, -1),
        array!("uint64", u64, (1 << 60) + 1, 0, u64::MAX, 1 << 60, 1),
        array!("float", f32, f32::NAN, 0.0, f32::INFINITY, -0.1, f32::MIN_POSITIVE),
        array!("double", f64, f64::NAN, 0.0, f64::MAX, 0.1, 1e-300),
    ]
}

fn nrrd(folder: &Folder, fields: &str, data: &[u8]) -> Volume {
    let header = format!("NRRD0004\n{fields}\nendian: little\nencoding: raw\n\n");
    Volume::open(folder.write("source.nrrd", [header.as_bytes(), data].concat())).unwrap()
}

/// The header and the numbers of a volume that has passed through some files, and is then saved as NRRD.
fn after(folder: &Folder, volume: &Volume, names: &[&str]) -> (String, Vec<u8>) {
    let through =
        |volume: Volume, name: &&str| volume.save(folder.path(name)).and_then(|()| Volume::open(folder.path(name)));
    names.iter().try_fold(volume.clone(), through).unwrap().save(folder.path("last.nrrd")).unwrap();
    let (bytes, mut data) = (fs::read(folder.path("last.nrrd")).unwrap(), Vec::new());
    let end = bytes.windows(2).position(|pair| pair == b"\n\n").unwrap();
    GzDecoder::new(&bytes[end + 2..]).read_to_end(&mut data).unwrap();
    (String::from_utf8(bytes[..end].to_vec()).unwrap(), data)
}

#[test]
fn every_type_keeps_its_numbers() {
    let folder = Folder::new();
    for (name, data) in arrays() {
        let volume = nrrd(&folder, &format!("type: {name}\ndimension: 3\nsizes: 12 10 9"), &data);
        for names in [&[][..], &["a.nii"], &["a.svx"], &["b.svx", "a.nii.gz", "a.nrrd"]] {
            let (header, found) = after(&folder, &volume, names);
            assert!(header.contains(&format!("type: {name}\n")) && found == data, "{name} through {names:?}");
        }
        if ["int32", "int64", "float", "double"].contains(&name) {
            assert!(after(&folder, &volume, &["a.vdb"]).1 == data, "{name} through a VDB");
        }
    }
}

#[test]
fn a_pose_at_rest_keeps_them_too() {
    let folder = Folder::new();
    for (name, data) in arrays() {
        let volume = nrrd(&folder, &format!("type: {name}\ndimension: 3\nsizes: 12 10 9"), &data);
        let mut poser =
            Poser::new(&solid(&volume, posed(&spine(&volume), |p: DVec3| p)), &PoserOptions::default()).unwrap();
        poser.save(0, Some(0.0), folder.path("posed.svx"), |_| ()).unwrap();
        for posed in [poser.pose(Some(0.0)).unwrap(), Volume::open(folder.path("posed.svx")).unwrap()] {
            assert!(after(&folder, &posed, &[]).1 == data, "{name}");
        }
    }
}

#[test]
fn a_vector_field_keeps_its_signs_its_kind_and_its_frame() {
    let folder = Folder::new();
    let data: Vec<u8> = (0..3 * COUNT).flat_map(|n| (0.1 * (n % 17) as f64 - 1.3).to_le_bytes()).collect();
    let frame = "measurement frame: (0.0,1.0,0.0) (-1.0,0.0,0.0) (0.0,0.0,1.0)";
    let fields =
        "type: double\ndimension: 4\nsizes: 3 12 10 9\nkinds: covariant-vector domain domain domain\nspace: LPS";
    let volume = nrrd(&folder, &format!("{fields}\n{frame}"), &data);
    for names in [&[][..], &["a.svx"], &["a.vdb"]] {
        let (header, found) = after(&folder, &volume, names);
        assert!(header.contains("kinds: covariant-vector ") && header.contains(frame), "{names:?}: {header}");
        assert!(found == data, "{names:?}");
    }
}
