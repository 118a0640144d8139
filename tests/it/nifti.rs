//! NIfTI files as scanners and programs write them.

use std::io::Write;

use shellvox::glam::{DAffine3, DMat3, DQuat, DVec3};
use shellvox::{Result, Role, Style, ValueType, Volume};

use crate::support::files::{Folder, assert_refused};
use crate::support::mutation::assert_mutants_are_read_or_blamed;
use crate::support::voxels::{oblique, values};
use crate::support::warnings::with_warnings;

const STORED: [i16; 24] =
    [0, 1, -2, 32767, -32768, 1024, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24];

#[derive(Clone)]
struct Scan {
    version: usize,
    big_endian: bool,
    is_pair: bool,
    dim: Vec<f64>,
    datatype: f64,
    intent: f64,
    scale: [f64; 2],
    sform: Option<DAffine3>,
    /// The turn of the qform, which has the spacings and the mirror of `oblique`.
    qform: Option<DQuat>,
    stored: Vec<i16>,
}

impl Default for Scan {
    fn default() -> Self {
        Self {
            version: 1,
            big_endian: false,
            is_pair: false,
            dim: vec![3.0, 4.0, 3.0, 2.0],
            datatype: 4.0,
            intent: 0.0,
            scale: [1.0, 0.0],
            sform: Some(oblique()),
            qform: None,
            stored: STORED.into(),
        }
    }
}

impl Scan {
    fn header(&self) -> Vec<u8> {
        let length = [348, 540][self.version - 1];
        let mut bytes = vec![0; length + 4];
        let mut put = |places: [(usize, &str); 2], numbers: &[f64]| {
            let (at, kind) = places[self.version - 1];
            for (index, &number) in numbers.iter().enumerate() {
                let mut raw = match kind {
                    "i16" => (number as i16).to_le_bytes().to_vec(),
                    "i32" => (number as i32).to_le_bytes().to_vec(),
                    "i64" => (number as i64).to_le_bytes().to_vec(),
                    "f32" => (number as f32).to_le_bytes().to_vec(),
                    _ => number.to_le_bytes().to_vec(),
                };
                if self.big_endian {
                    raw.reverse();
                }
                bytes[at + index * raw.len()..][..raw.len()].copy_from_slice(&raw);
            }
        };
        put([(0, "i32"); 2], &[length as f64]);
        put([(40, "i16"), (16, "i64")], &self.dim);
        put([(68, "i16"), (504, "i32")], &[self.intent]);
        put([(70, "i16"), (12, "i16")], &[self.datatype, 16.0]);
        put([(76, "f32"), (104, "f64")], &[-1.0, 0.5, 0.75, 1.25]);
        put([(108, "f32"), (168, "i64")], &[if self.is_pair { 0.0 } else { length as f64 + 4.0 }]);
        put([(112, "f32"), (176, "f64")], &self.scale);
        put([(252, "i16"), (344, "i32")], &[self.qform.is_some().into(), self.sform.is_some().into()]);
        put([(256, "f32"), (352, "f64")], &[self.qform.unwrap_or_default().xyz().into(), [7.0, -3.5, 11.0]].concat());
        let rows = shellvox::glam::DMat4::from(self.sform.unwrap_or_default()).transpose().to_cols_array();
        put([(280, "f32"), (400, "f64")], &rows[..12]);
        let magic = format!("n{}{}\0\r\n\x1a\n", if self.is_pair { 'i' } else { '+' }, self.version);
        let (at, count) = [(344, 4), (4, 8)][self.version - 1];
        bytes[at..][..count].copy_from_slice(&magic.as_bytes()[..count]);
        bytes
    }

    fn voxels(&self) -> Vec<u8> {
        self.stored
            .iter()
            .flat_map(|value| if self.big_endian { value.to_be_bytes() } else { value.to_le_bytes() })
            .collect()
    }

    fn bytes(&self) -> Vec<u8> {
        [self.header(), self.voxels()].concat()
    }

    fn open(&self) -> Result<Volume> {
        Volume::open(Folder::new().write("my scan.NII", self.bytes()))
    }
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[track_caller]
fn assert_place(volume: &Volume, place: DAffine3) {
    assert!(volume.layout().world_from_index().abs_diff_eq(place, 1e-6), "{}", volume.layout().world_from_index());
}

#[test]
fn both_versions_are_read_in_either_byte_order_gzipped_or_as_a_pair() {
    let folder = Folder::new();
    for (version, big_endian) in [(1, false), (1, true), (2, false), (2, true)] {
        let scan = Scan { version, big_endian, ..Scan::default() };
        let pair = Scan { is_pair: true, ..scan.clone() };
        folder.write("pair.img", pair.voxels());
        let files = [("a.nii", scan.bytes()), ("a.nii.GZ", gzip(&scan.bytes())), ("pair.hdr", pair.header())];
        for volume in files.map(|(name, bytes)| Volume::open(folder.write(name, bytes)).unwrap()) {
            assert_eq!(values(&volume), STORED.map(f32::from));
            assert_eq!((volume.layout().channels()[0].value_type, volume.layout().up()), (ValueType::I16, DVec3::Z));
            assert_place(&volume, oblique());
        }
    }
}

#[test]
fn the_sform_wins_over_the_qform_with_a_warning_if_they_differ() {
    let agreeing = DQuat::from_scaled_axis(DVec3::new(0.3, -0.5, 0.9));
    for (sform, qform, warns) in [
        (None, agreeing, false),
        (Some(DAffine3::ZERO), agreeing, false),
        (Some(oblique()), agreeing, false),
        (Some(oblique()), DQuat::IDENTITY, true),
    ] {
        let (volume, warnings) =
            with_warnings(|| Scan { sform, qform: Some(qform), ..Scan::default() }.open().unwrap());
        assert_place(&volume, oblique());
        assert_eq!(warnings.contains("disagree"), warns, "{warnings}");
    }
    let spacings = DAffine3::from_mat3(DMat3::from_diagonal(DVec3::new(0.5, 0.75, 1.25)));
    assert_place(&Scan { sform: None, ..Scan::default() }.open().unwrap(), spacings);
}

#[test]
fn slope_and_intercept_apply_unless_the_slope_is_0_or_nan_and_16_bits_survive() {
    let folder = Folder::new();
    for (scale, [slope, intercept]) in [
        ([1.0, -1024.0], [1.0, -1024.0]),
        ([0.25, 3.0], [0.25, 3.0]),
        ([0.0, 5.0], [1.0, 0.0]),
        ([f64::NAN; 2], [1.0, 0.0]),
    ] {
        let scan = Scan { scale, ..Scan::default() };
        let volume = scan.open().unwrap();
        assert_eq!(values(&volume), STORED.map(|value| f32::from(value) * slope + intercept));
        volume.save(folder.path("again.nii")).unwrap();
        assert!(std::fs::read(folder.path("again.nii")).unwrap().ends_with(&scan.voxels()));
        assert_eq!(values(&Volume::open(folder.path("again.nii")).unwrap()), values(&volume));
    }
}

#[test]
fn the_first_volume_of_a_series_is_read() {
    let (volume, warnings) =
        with_warnings(|| Scan { dim: vec![4.0, 4.0, 3.0, 1.0, 2.0], ..Scan::default() }.open().unwrap());
    assert_eq!(values(&volume), STORED.map(f32::from)[..12]);
    assert!(warnings.contains("2 volumes"), "{warnings}");
}

#[test]
fn labels_are_known_by_their_intent_or_by_their_flat_regions() {
    let flat: Vec<i16> = (0..24).map(|n| [0, 17, 2035][n / 8]).collect();
    let noisy: Vec<i16> = (0..24).map(|n| n * 7 % 23).collect();
    for (stored, intent, is_labels) in [(&flat, 0.0, true), (&noisy, 1002.0, true), (&noisy, 0.0, false)] {
        let volume = Scan { stored: stored.clone(), intent, ..Scan::default() }.open().unwrap();
        assert_eq!(volume.layout().channels()[0].role == Role::Label, is_labels);
        assert_eq!(volume.appearance().style, Some(if is_labels { Style::Labels } else { Style::Mri }));
    }
}

#[test]
fn broken_files_are_refused() {
    for (scan, cause) in [
        (Scan { datatype: 32.0, ..Scan::default() }, "complex"),
        (Scan { dim: vec![3.0, 4.0, -3.0, 2.0], ..Scan::default() }, "byte 40"),
        (Scan { dim: vec![3.0, 4.0, 3.0, 3.0], ..Scan::default() }, "cut off"),
        (Scan { dim: vec![3.0, 1e5, 1.0, 1.0], version: 2, ..Scan::default() }, "65536"),
        (Scan { dim: vec![3.0, 3e4, 3e4, 3e4], ..Scan::default() }, "limit"),
        (Scan { sform: Some(DAffine3::ZERO), ..Scan::default() }, "span"),
        (Scan { is_pair: true, ..Scan::default() }, "my scan.img"),
    ] {
        assert_refused(scan.open(), &["my scan.NII", cause]);
    }
    let (folder, mut analyze, mut damaged) = (Folder::new(), Scan::default().bytes(), gzip(&Scan::default().bytes()));
    analyze[344..348].fill(0);
    assert_refused(Volume::open(folder.write("a.hdr", analyze)), &["a.hdr", "Analyze"]);
    *damaged.iter_mut().nth_back(5).unwrap() ^= 1;
    assert_refused(Volume::open(folder.write("a.nii.gz", damaged)), &["a.nii.gz", "damaged"]);
    for version in [1, 2] {
        let scan = Scan { version, qform: Some(DQuat::IDENTITY), ..Scan::default() };
        assert_mutants_are_read_or_blamed("mutant.nii", &scan.bytes(), 1000);
    }
}
