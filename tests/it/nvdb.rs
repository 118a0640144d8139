//! NanoVDB files. `peers.rs` reads those that the library itself writes, in every quantization.

use shellvox::glam::DMat3;
use shellvox::{Result, Volume};

use crate::support::files::{Folder, assert_refused};
use crate::support::mutation::assert_mutants_are_read_or_blamed;
use crate::support::vdb::{blosc, floats, words, zlib};
use crate::support::voxels::{oblique, occupied};

const VERSION: u32 = 32 << 21 | 6 << 10;
const ROOT: usize = 736;
const UPPER: usize = ROOT + 96;
const LOWER: usize = UPPER + 8256 + 8 * 32768;
const LEAF: usize = LOWER + 1088 + 8 * 4096;

/// Floats: a voxel at (-4095, 2, 3), and a tile of 8³ from (-4096, 0, 8).
fn buffer() -> Vec<u8> {
    let mut bytes = vec![0; LEAF + 96 + 2048];
    let length = bytes.len();
    let mut put = |at: usize, part: &[u8]| bytes[at..][..part.len()].copy_from_slice(part);
    let doubles = |numbers: &[f64]| numbers.iter().flat_map(|number| number.to_le_bytes()).collect::<Vec<u8>>();
    put(0, b"NanoVDB1");
    put(16, &words(&[VERSION, 0, 0, 1, length as u32, 0]));
    put(40, b"smoke");
    put(384, &doubles(&DMat3::transpose(&oblique().matrix3).to_cols_array()));
    put(528, &doubles(&oblique().translation.to_array()));
    put(632, &words(&[2, 1]));
    put(696, &words(&[ROOT as u32 - 672]));
    put(ROOT + 24, &words(&[1]));
    put(ROOT + 64, &[0xf_ffff_u64 << 42, 96].map(u64::to_le_bytes).concat());
    put(UPPER + 32 + 4096, &[1]);
    put(UPPER + 8256, &words(&[(LOWER - UPPER) as u32]));
    put(LOWER + 32, &[2]);
    put(LOWER + 32 + 512, &[1]);
    put(LOWER + 1088, &[words(&[(LEAF - LOWER) as u32, 0]), floats(&[0.25])].concat());
    put(LEAF + 16 + 83 / 8, &[1 << (83 % 8)]);
    put(LEAF + 96 + 4 * 83, &floats(&[0.5, 9.0]));
    bytes
}

fn file(version: u32, value_type: u32, codec: u32, buffer: &[u8]) -> Vec<u8> {
    let counted = |packed: Vec<u8>| [words(&[packed.len() as u32, 0]), packed].concat();
    let stored = [buffer.to_vec(), counted(zlib(buffer)), counted(blosc(buffer))][codec as usize].clone();
    let sizes =
        words(&[version, 1 | codec << 16, buffer.len() as u32, 0, stored.len() as u32, 0, 0, 0, 0, 0, value_type, 2]);
    [b"NanoVDB2", &sizes[..], &[0; 96], &words(&[6]), &[0; 36], b"smoke\0", &stored].concat()
}

fn open(bytes: &[u8]) -> Result<Volume> {
    Volume::open(Folder::new().write("my smoke.NVDB", bytes))
}

#[test]
fn every_codec_and_a_bare_buffer_give_the_same_voxels() {
    for bytes in (0..3).map(|codec| file(VERSION, 1, codec, &buffer())).chain([buffer()]) {
        let volume = open(&bytes).unwrap();
        let voxels = occupied(&volume, oblique());
        assert_eq!((voxels.len(), voxels[&[-4095, 2, 3]][0], voxels[&[-4089, 7, 15]][0]), (513, 0.5, 0.25));
        assert_eq!(volume.layout().channels()[0].name, "smoke");
    }
}

#[test]
fn another_version_or_value_type_is_named_with_what_is_supported() {
    assert_refused(open(&file(29 << 21 | 3 << 10, 1, 0, &buffer())), &["my smoke.NVDB", "29.3.0", "version 32"]);
    assert_refused(open(&file(VERSION, 4, 0, &buffer())), &["\"smoke\" holds int32", "float, Fp4"]);
    assert_refused(open(&file(VERSION, 99, 0, &buffer())), &["value type 99"]);
}

#[test]
fn broken_files_are_refused() {
    let mut shared = buffer();
    shared[UPPER + 32 + 4096..][..4096].fill(0xff);
    shared[UPPER + 8256..LOWER]
        .chunks_mut(8)
        .for_each(|entry| entry[..4].copy_from_slice(&words(&[(LOWER - UPPER) as u32])));
    assert_refused(open(&shared), &["my smoke.NVDB", "overlap"]);
    assert_refused(open(&file(VERSION, 1, 0, &buffer())[..5000]), &["cut off"]);
    for codec in [1, 2] {
        assert_mutants_are_read_or_blamed("mutant.nvdb", &file(VERSION, 1, codec, &buffer()), 300);
    }
}
