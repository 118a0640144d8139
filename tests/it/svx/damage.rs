//! A damaged file gives an error with its name, an offset, the cause and a remedy. It is never misread.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use shellvox::glam::UVec3;
use shellvox::{ErrorKind, Region, Result, Volume};

use super::releases::VERSION_1;
use super::spec::{self, Checksums, altered};
use super::{baked, bytes_of, levels, noisy, rgba};
use crate::support::files::{Folder, assert_refused};
use crate::support::mutation::for_each_mutant;

/// Removes the file of that name first: some file systems flush one that is rewritten, which takes milliseconds.
fn write_anew(folder: &Folder, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
    fs::remove_file(folder.path(name)).ok();
    folder.write(name, bytes)
}

/// Reads all of a small file, and the first corner of each level of one that claims to be large.
fn read(path: &Path) -> Result<Vec<Vec<f32>>> {
    let volume = Volume::open(path)?;
    let corner = |level| Region::new(level, UVec3::ZERO, volume.layout().size_at(level).min(UVec3::new(64, 16, 16)));
    (0..=volume.layout().coarsest_level()).map(|level| volume.read(corner(level))).collect()
}

#[test]
fn a_file_cut_off_anywhere_is_refused_at_once() {
    let folder = Folder::new();
    for length in 0..VERSION_1.len() {
        let opened = Volume::open(write_anew(&folder, "cut.svx", &VERSION_1[..length]));
        assert_refused(opened, &[&format!("cut.svx: byte {length}: "), "cut off", "copy it again"]);
    }
}

#[test]
fn a_file_with_bytes_after_its_end_is_refused() {
    let folder = Folder::new();
    let opened = Volume::open(folder.write("long.svx", [VERSION_1, b"\n"].concat()));
    assert_refused(opened, &[&format!("long.svx: byte {}: ", VERSION_1.len()), "damaged"]);
}

#[test]
fn a_file_of_another_format_is_named_as_such() {
    let folder = Folder::new();
    assert_refused(
        Volume::open(folder.write("zip.svx", b"PK\x03\x04")),
        &["zip.svx", "not a shellvox", "shellvox bake"],
    );
}

#[test]
fn every_flipped_byte_is_an_error() {
    let folder = Folder::new();
    for at in 0..VERSION_1.len() {
        let mut bytes = VERSION_1.to_vec();
        bytes[at] ^= 1 << (at % 8);
        assert_refused(
            read(&write_anew(&folder, "flipped.svx", bytes)),
            &["flipped.svx: byte ", "damaged", "copy it again"],
        );
    }
}

#[test]
fn opening_and_counting_read_no_brick() {
    let folder = Folder::new();
    let mut bytes = bytes_of(&noisy([100, 20, 9], rgba(), |_| true));
    let half = bytes.len() / 2;
    bytes[40..half].fill(0);
    let file = Volume::open(folder.write("hollow.svx", bytes)).unwrap();
    assert!(file.census().unwrap().voxels > 17_000);
    assert_refused(levels(&file), &["hollow.svx: byte ", "checksum"]);
}

#[test]
fn a_file_that_shrinks_while_in_use_gives_an_error() {
    let folder = Folder::new();
    let path = folder.path("model.svx");
    let file = baked(&noisy([100, 20, 9], rgba(), |_| true), &path);
    File::options().write(true).open(&path).unwrap().set_len(1000).unwrap();
    assert_refused(levels(&file), &["model.svx: byte ", "shrunk", "open it again"]);
}

#[test]
fn a_file_that_is_overwritten_while_in_use_gives_an_error_until_it_is_back() {
    let folder = Folder::new();
    let (path, original) = (folder.path("model.svx"), noisy([100, 20, 9], rgba(), |at| at.x > 3));
    let file = baked(&original, &path);
    fs::write(&path, bytes_of(&noisy([100, 20, 9], rgba(), |_| true))).unwrap();
    assert_refused(levels(&file), &["model.svx: byte ", "checksum"]);
    fs::write(&path, bytes_of(&original)).unwrap();
    assert!(levels(&file).unwrap() == levels(&original).unwrap());
}

#[test]
fn a_length_is_checked_before_anything_is_allocated() {
    let folder = Folder::new();
    for length in [28, spec::section(VERSION_1, b"tree").start + 8] {
        let bytes = altered(VERSION_1, |file| file[length..length + 4].fill(0xff));
        assert_refused(Volume::open(folder.write("huge.svx", bytes)), &["cannot be 4294967295 bytes long"]);
    }
}

#[test]
fn a_mutant_is_refused_unless_it_is_the_same_file() {
    let folder = Folder::new();
    for_each_mutant(VERSION_1, 500, |bytes| match read(&write_anew(&folder, "mutant.svx", bytes)) {
        Ok(_) => assert!(bytes == VERSION_1),
        refused => assert_refused(refused, &["mutant.svx: byte "]),
    });
}

#[test]
fn a_mutant_with_right_checksums_is_read_or_refused_without_a_panic() {
    let (folder, checksums) = (Folder::new(), Checksums::of(VERSION_1));
    let check = |bytes: &[u8]| {
        let mut bytes = [bytes, &VERSION_1[bytes.len().min(VERSION_1.len())..]].concat();
        bytes.truncate(VERSION_1.len());
        checksums.mend(&mut bytes);
        if let Err(error) = read(&write_anew(&folder, "mutant.svx", bytes)) {
            assert!(error.kind() == ErrorKind::Input && error.to_string().contains("mutant.svx: byte "), "{error}");
        }
    };
    for_each_mutant(VERSION_1, 500, check);
    for at in 0..VERSION_1.len() {
        for byte in [0, 0xff, VERSION_1[at] ^ 1] {
            check(&[&VERSION_1[..at], &[byte]].concat());
        }
    }
}
