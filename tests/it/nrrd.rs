//! NRRD files, read and written.

use std::fs;
use std::io::Write;

use shellvox::glam::{DAffine3, DVec3, UVec3, dvec3, uvec3};
use shellvox::{Channel, ErrorKind, Layout, Region, Result, Role, ValueType, Volume};

use crate::support::files::{Folder, assert_refused};
use crate::support::mutation::for_each_mutant;
use crate::support::warnings::with_warnings;

/// Three slabs, and no side a whole number of bricks.
const SIZE: UVec3 = uvec3(11, 9, 18);
const SCALAR: &str = "dimension: 3\nsizes: 11 9 18\n";
const BYTES: &str = "dimension: 3\nsizes: 11 9 18\ntype: uchar\n";
const OBLIQUE: &str = "(0.5,0.25,0) (-1, 2, 0.125) (0,-0.75,-3)";

fn oblique() -> DAffine3 {
    DAffine3::from_cols(
        dvec3(0.5, 0.25, 0.0),
        dvec3(-1.0, 2.0, 0.125),
        dvec3(0.0, -0.75, -3.0),
        dvec3(10.0, -20.0, 0.1),
    )
}

fn value(voxel: UVec3, channel: u32) -> u8 {
    ((voxel.x + 13 * voxel.y + 29 * voxel.z + 50 * channel) % 251 + 1) as u8
}

fn voxels() -> impl Iterator<Item = UVec3> {
    Region::new(0, UVec3::ZERO, SIZE).voxels()
}

/// The test pattern with its channels interleaved.
fn pattern(channels: u32) -> Vec<u8> {
    voxels().flat_map(|voxel| (0..channels).map(move |channel| value(voxel, channel))).collect()
}

fn floats(bytes: &[u8]) -> Vec<f32> {
    bytes.iter().map(|&byte| byte.into()).collect()
}

fn values(volume: &Volume) -> Vec<f32> {
    volume.read(Region::new(0, UVec3::ZERO, volume.layout().size())).unwrap()
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).and_then(|()| encoder.finish()).unwrap()
}

fn bzip2(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::fast());
    encoder.write_all(bytes).and_then(|()| encoder.finish()).unwrap()
}

/// The test pattern in every encoding.
fn encodings() -> [(&'static str, Vec<u8>); 6] {
    let raw = pattern(1);
    let spelled = |spell: fn(&u8) -> String| raw.iter().map(spell).collect::<String>().into_bytes();
    [
        ("gzip", gzip(&raw)),
        ("GZ", [gzip(&raw[..100]), gzip(&raw[100..]), b"\n".to_vec()].concat()),
        ("bzip2", bzip2(&raw)),
        ("ascii", spelled(|byte| format!("{byte}{}", [" ", "\r\n", ", "][usize::from(byte % 3)]))),
        ("hex", spelled(|byte| format!("{byte:02X}{}", if byte % 9 == 0 { "\n" } else { "" }))),
        ("raw", raw.clone()),
    ]
}

fn file(fields: &str, data: &[u8]) -> Vec<u8> {
    [b"NRRD0005\n", fields.as_bytes(), b"\n\n", data].concat()
}

fn open(fields: &str, data: &[u8]) -> Result<Volume> {
    Volume::open(Folder::new().write("my scan.NRRD", file(fields, data)))
}

#[test]
fn every_encoding_gives_the_same_voxels_without_a_warning() {
    for (encoding, data) in encodings() {
        let (volume, warnings) = with_warnings(|| open(&format!("{BYTES}encoding: {encoding}"), &data).unwrap());
        assert_eq!((values(&volume), &warnings[..]), (floats(&pattern(1)), ""), "{encoding}");
        assert_eq!(volume.layout().channels(), [Channel::new("value", Role::Scalar, ValueType::U8)]);
    }
}

#[test]
fn every_type_is_read_in_either_byte_order() {
    macro_rules! check {
        ($name:literal, $type:ty, $stored:ident, $from_byte:expr) => {
            let samples: Vec<$type> = floats(&pattern(1)).into_iter().map(|byte| $from_byte(byte) as $type).collect();
            for (endian, order) in [("little", <$type>::to_le_bytes as fn(_) -> _), ("big", <$type>::to_be_bytes)] {
                let data: Vec<u8> = samples.iter().copied().flat_map(order).collect();
                let volume = open(&format!("{SCALAR}type: {}\nendian: {endian}\nencoding: raw", $name), &data).unwrap();
                assert_eq!(volume.layout().channels()[0].value_type, ValueType::$stored);
                assert_eq!(values(&volume), samples.iter().map(|&sample| sample as f32).collect::<Vec<_>>());
            }
        };
    }
    check!("signed char", i8, I16, |byte| byte - 128.0);
    check!("short", i16, I16, |byte| byte * 100.0 - 1024.0);
    check!("unsigned short", u16, U16, |byte| byte * 259.0);
    check!("int", i32, F32, |byte| byte * -7e4);
    check!("uint32_t", u32, F32, |byte| byte * 1.6e7);
    check!("long long", i64, F32, |byte| byte * -1e12);
    check!("uint64", u64, F32, |byte| byte * 7e16);
    check!("float", f32, F32, |byte| byte / -7.0);
    check!("double", f64, F32, |byte| byte / 3.0);
}

#[test]
fn each_direction_is_a_column_and_older_fields_place_the_volume_too() {
    let upright = |step, origin| DAffine3::from_translation(origin) * DAffine3::from_scale(step);
    let step = dvec3(0.5, -2.0, 3.0);
    for (fields, expected) in [
        (&format!("space: RAS\nspace directions: {OBLIQUE}\nspace origin: (10,-20,0.1)")[..], oblique()),
        ("# nothing", DAffine3::IDENTITY),
        ("spacings: 0.5 -2 3", upright(step, DVec3::ZERO)),
        ("spacings: 0.5 -2 3\naxis mins: 1 2 3\ncenters: cell node ???", upright(step, dvec3(1.25, 2.0, 4.5))),
        ("axis mins: 0 0 0\naxismaxs: 5 -16 51\ncenterings: node node node", upright(step, DVec3::ZERO)),
    ] {
        let volume = open(&format!("{BYTES}encoding: raw\n{fields}"), &pattern(1)).unwrap();
        assert_eq!(volume.layout().world_from_index(), expected, "{fields}");
    }
}

#[test]
fn the_colour_axis_is_found_wherever_it_is() {
    let apart = |run: usize| -> Vec<u8> {
        let all: Vec<UVec3> = voxels().collect();
        all.chunks(run)
            .flat_map(|run| (0..4).flat_map(move |part| run.iter().map(move |&at| value(at, part))))
            .collect()
    };
    for (sizes, fields, run) in [
        ("4 11 9 18", "# nothing", 1),
        ("4 11 9 18", "kinds: RGBA-color domain domain domain", 1),
        ("4 11 9 18", &format!("kinds: vector space space space\nspace directions: none {OBLIQUE}"), 1),
        ("11 4 9 18", "spacings: 1 nan 1 1", 11),
        ("11 9 4 18", "kinds: domain domain 4-color domain", 99),
        ("11 9 18 4", "# nothing", 1782),
        ("11 9 18 4", &format!("kinds: domain domain domain list\nspace directions: {OBLIQUE} none"), 1782),
    ] {
        let header = format!("type: uint8\ndimension: 4\nsizes: {sizes}\nencoding: gzip\n{fields}");
        let volume = open(&header, &gzip(&apart(run))).unwrap();
        assert_eq!(volume.layout().channels(), Channel::colored(ValueType::U8, &[Role::Alpha]));
        assert_eq!(values(&volume), floats(&pattern(4)), "{header}");
        assert_eq!(volume.layout().world_from_index().matrix3 == oblique().matrix3, fields.contains("directions"));
    }
}

fn row(sample: &str, channels: usize, text: &str) -> Result<Volume> {
    open(&format!("type: {sample}\ndimension: 4\nsizes: {channels} 2 1 1\nencoding: text"), text.as_bytes())
}

#[test]
fn rgb_is_opaque_where_it_is_not_black_and_invisible_colour_is_dropped() {
    assert_eq!(values(&row("uint8", 3, "0 0 1 0 0 0").unwrap()), floats(&[0, 0, 1, 255, 0, 0, 0, 0]));
    assert_eq!(values(&row("float", 3, "0 0 0 1 0 0").unwrap()), floats(&[0, 0, 0, 0, 1, 0, 0, 1]));
    assert_eq!(values(&row("uint8", 4, "9 9 9 0 1 2 3 4").unwrap()), floats(&[0, 0, 0, 0, 1, 2, 3, 4]));
}

#[test]
fn byte_colours_in_a_wider_type_are_read_as_bytes_or_warned_of() {
    let text = "1 2 3 255 0 0 0 0";
    assert_eq!(row("int64", 4, text).unwrap().layout().channels()[3].value_type, ValueType::U8);
    assert_refused(row("int64", 4, "1 2 3 256 0 0 0 0"), &["256", "0 to 255"]);
    for sample in ["float", "ushort"] {
        assert!(with_warnings(|| row(sample, 4, text).unwrap()).1.contains("reach 255"));
    }
}

#[test]
fn detached_data_is_found_after_its_skips() {
    let raw = pattern(1);
    let after = |junk: &[u8], data: &[u8]| [junk, data].concat();
    for (fields, data) in [
        ("encoding: raw\nbyte skip: 3", after(b"abc", &raw)),
        ("encoding: raw\nbyteskip: -1", after(b"any length\n", &raw)),
        ("encoding: raw\nline skip: 2\nbyte skip: 1", after(b"a\r\nb\nc", &raw)),
        ("encoding: gzip\nline skip: 1\nbyte skip: 2", after(b"a\n", &gzip(&after(b"bc", &raw)))),
        ("encoding: gzip\nbyte skip: -1", gzip(&after(b"any length", &raw))),
    ] {
        let folder = Folder::new();
        folder.write("data/my scan.bin", data);
        let header = format!("NRRD0004\n# note: x\n{BYTES}type:=a: b\n{fields}\ndata file: data\\my scan.bin");
        let volume = Volume::open(folder.write("scan.nhdr", header.replace('\n', "\r\n"))).unwrap();
        assert_eq!(values(&volume), floats(&raw), "{fields}");
    }
}

#[test]
fn data_may_be_spread_over_a_list_or_a_series_of_files() {
    let folder = Folder::new();
    let open =
        |names| Volume::open(folder.write("a.nhdr", format!("NRRD0004\n{BYTES}encoding: gz\ndata file: {names}\n")));
    for (name, part) in ["s05.gz", "s03.gz", "s01.gz"].into_iter().zip(pattern(1).chunks(594)) {
        folder.write(name, gzip(part));
    }
    for names in ["LIST 3\ns05.gz\ns03.gz\ns01.gz", "s%02d.gz 5 1 -2 3"] {
        assert_eq!(values(&open(names).unwrap()), floats(&pattern(1)));
    }
    assert_refused(open("s%02d.gz 5 3 -1"), &["s04.gz", "check the path"]);
    assert_refused(open("s%02d.gz 5 3 0"), &["line 6"]);
    assert_refused(open("LIST"), &["line 6", "0 files"]);
    assert_refused(open("file:///s05.gz"), &["line 6", "network"]);
}

#[test]
fn a_broken_header_is_named_with_its_cause() {
    let valid = "type: short\ndimension: 4\nsizes: 4 11 9 18\nencoding: raw\nendian: big\n# more";
    for (old, new, parts) in [
        ("short", "block", ["line 2", "uint8"]),
        ("dimension: 4", "dimension: 2", ["line 3", "3 axes"]),
        ("4 11 9 18", "4 11 9", ["line 4", "4 axes"]),
        ("4 11 9 18", "4 11 -9 18", ["line 4", "whole number"]),
        ("4 11 9 18", "2 11 9 18", ["line 4", "not 2"]),
        ("4 11 9 18", "4 11 0 18", ["11 × 0 × 18", "65536"]),
        ("4 11 9 18", "4 100001 1 1", ["100001", "65536"]),
        ("4 11 9 18", "4 65536 65536 65536", ["limit", "1024 GiB"]),
        ("4 11 9 18", "4 65536 65536 1", ["limit", "4 GiB"]),
        ("4 11 9 18", "4 4000 4000 4000", ["byte ", "after 0 of 256000000000"]),
        ("raw", "zrl", ["line 5", "gzip"]),
        ("endian: big\n", "", ["no `endian`", "add it"]),
        ("# more", "type: float", ["line 7", "line 2"]),
        ("# more", "1 2 3", ["line 7", "blank line"]),
        ("# more", "byte skip: -2", ["line 7", "-1"]),
        ("# more", "kinds: quaternion domain domain domain", ["line 7", "vector"]),
        ("# more", "space origin: (1,2)", ["line 7", "(x,y,z)"]),
        ("# more", "space directions: (1,0,0) (0,1,0) (0,0,1)", ["line 7", "none"]),
        ("# more", "space directions: none (1,0,0) (2,0,0) (0,0,1)", ["axes", "span"]),
        ("# more", "space directions: none none (1,0,0) (0,0,1)", ["fewer than 3", "volume"]),
    ] {
        assert_refused(open(&valid.replace(old, new), &[]), &["my scan.NRRD", parts[0], parts[1]]);
    }
}

#[test]
fn data_that_is_short_or_damaged_is_refused() {
    for (encoding, data) in encodings() {
        let result = open(&format!("{BYTES}encoding: {encoding}"), &data[..data.len() - 6]);
        assert_refused(result, &["my scan.NRRD", "cut off"]);
    }
    let mut data = gzip(&pattern(1));
    *data.iter_mut().nth_back(5).unwrap() ^= 1;
    assert_refused(open(&format!("{BYTES}encoding: gzip"), &data), &["damaged"]);
    assert_refused(row("uint8", 3, "1 2 300 4 5 6"), &["byte ", "\"300\""]);
}

#[test]
fn surplus_data_and_unknown_fields_are_warned_of() {
    let (_, warnings) = with_warnings(|| open(&format!("{BYTES}encoding: raw\nspacing: 2 2 2"), &pattern(2)).unwrap());
    assert!(warnings.contains("more data") && warnings.contains("\"spacing\""), "{warnings}");
}

#[test]
fn other_formats_are_told_what_is_supported() {
    let folder = Folder::new();
    assert_refused(Volume::open(folder.write("a.raw", "")), &["a.raw", ".nrrd or .nhdr"]);
    assert_refused(Volume::open(folder.write("a.nrrd", "<html>")), &["a.nrrd", "<html>", "NRRD0001"]);
    assert_refused(row("uint8", 3, "0 0 1 0 0 0").unwrap().save(folder.path("a.nhdr")), &["a.nhdr", ".nrrd"]);
}

#[test]
fn a_volume_may_hold_no_voxel_or_two_far_apart() {
    let mut data = vec![0; 2 * 3 * 65_536];
    let open = |data: &[u8]| open("type: uchar\ndimension: 3\nsizes: 2 3 65536\nencoding: gz", &gzip(data)).unwrap();
    assert_eq!(open(&data).census().unwrap().voxels, 0);
    (data[0], data[6 * 65_536 - 1]) = (1, 2);
    assert_eq!(open(&data).census().unwrap().centroid, Some(dvec3(0.5, 1.0, 32_767.5)));
}

fn saved(volume: &Volume) -> Volume {
    let folder = Folder::new();
    let paths = ["a.nrrd", "new/b.NRRD"].map(|name| folder.path(name));
    paths.iter().for_each(|path| volume.save(path).unwrap());
    assert_eq!(fs::read(&paths[0]).unwrap(), fs::read(&paths[1]).unwrap());
    Volume::open(&paths[0]).unwrap()
}

#[test]
fn a_saved_volume_comes_back_exactly() {
    for value_type in [ValueType::U8, ValueType::U16, ValueType::I16, ValueType::F32] {
        let scale = if value_type == ValueType::F32 { 1.0 / 251.0 } else { 1.0 };
        for channels in
            [vec![Channel::new("value", Role::Scalar, value_type)], Channel::colored(value_type, &[Role::Alpha])]
        {
            let volume = Volume::from_fn(Layout::new(SIZE, oblique(), channels).unwrap(), |at, voxel| {
                if at.x >= 8 || at.z >= 8 {
                    (0..).zip(voxel).for_each(|(channel, part)| *part = scale * f32::from(value(at, channel)));
                }
            });
            let volume = volume.unwrap();
            let read = saved(&volume);
            assert_eq!((read.layout(), values(&read)), (volume.layout(), values(&volume)));
        }
    }
}

#[test]
fn coverage_and_density_are_saved_as_alpha() {
    let amounts = [[0.5, 0.2], [0.49, 0.0], [0.49, 0.2], [0.0, 1.0], [0.0, 1e-4]];
    let mut channels = Channel::colored(ValueType::U8, &[]);
    channels.push(Channel::new("coverage", Role::Coverage, ValueType::F32));
    channels.push(Channel::new("density", Role::Density, ValueType::F16));
    let volume = Volume::from_fn(Layout::new(uvec3(5, 1, 1), oblique(), channels).unwrap(), |at, voxel| {
        voxel.copy_from_slice(&[&[10.0, 20.0, 30.0][..], &amounts[at.x as usize]].concat());
    });
    let expected = [255, 0, 51, 254, 1].map(|alpha| if alpha > 0 { [10, 20, 30, alpha] } else { [0; 4] });
    assert_eq!(values(&saved(&volume.unwrap())), floats(expected.as_flattened()));
}

#[test]
fn the_first_volume_of_a_series_is_read() {
    const LIST: &str = "sizes: 3 3 1 1\nkinds: list domain domain domain";
    for (fields, data) in [
        ("sizes: 3 1 1 3\nkinds: space space space time".to_owned(), "1 2 3 9 9 9 9 9 9"),
        (format!("{LIST}\naxis 0 index type:=numeric\naxis 0 index values:=0 1 2"), "1 9 9 2 9 9 3 9 9"),
        (format!("{LIST}\nMultiVolume.NumberOfFrames:=3"), "1 9 9 2 9 9 3 9 9"),
    ] {
        let fields = format!("type: uchar\ndimension: 4\n{fields}\nencoding: text");
        let (volume, warnings) = with_warnings(|| open(&fields, data.as_bytes()).unwrap());
        assert_eq!(values(&volume), [1.0, 2.0, 3.0]);
        assert!(warnings.contains("3 volumes") && !warnings.contains("more data"), "{warnings}");
    }
}

#[test]
fn itks_fourth_dimension_is_time() {
    let place = "space dimension: 4\nspace origin: (5,6,7,0)\ntype: uchar\nencoding: text\nspace directions:";
    let steps = "(0,1,0,0) (-2,0,0,0) (0,0,3,0) (0,0,0,1)";
    let scalars = format!("dimension: 4\nsizes: 2 1 1 3\nkinds: domain domain domain domain\n{place} {steps}");
    let colors =
        format!("dimension: 5\nsizes: 3 1 1 1 2\nkinds: vector domain domain domain domain\n{place} none {steps}");
    for (fields, expected) in [(scalars, &[1.0, 2.0][..]), (colors, &[1.0, 2.0, 3.0, 255.0])] {
        let (volume, warnings) = with_warnings(|| open(&fields, b"1 2 3 4 5 6").unwrap());
        let columns = [0.0, 1.0, 0.0, -2.0, 0.0, 0.0, 0.0, 0.0, 3.0, 5.0, 6.0, 7.0];
        assert_eq!((&values(&volume)[..], volume.layout().world_from_index().to_cols_array()), (expected, columns));
        assert!(warnings.contains("the first is read") && !warnings.contains("more data"), "{warnings}");
    }
}

#[test]
fn a_comma_parts_values_or_is_a_decimal_one() {
    let fields = "type: float\ndimension: 3\nsizes: 4 1 1\nspacings: 0,5 1 1\nencoding: text";
    for text in ["0 1,5 2 3,25", "0,1.5,2,3.25", "0, 1.5,\r\n2, 3.25,", "0,1.5\n2,3.25"] {
        let volume = open(fields, text.as_bytes()).unwrap();
        assert_eq!((values(&volume), volume.layout().voxel_edge()), (vec![0.0, 1.5, 2.0, 3.25], 0.5), "{text}");
    }
    let fields = "type: float\ndimension: 3\nsizes: 1 1 1\nspace directions: (0,5,0,0) (0,1,0) (0,0,1)\nencoding: text";
    assert_refused(open(fields, b"1"), &["line 5", "decimal points"]);
}

#[test]
fn a_mutated_nrrd_is_read_or_blamed() {
    let (folder, raw) = (Folder::new(), &pattern(1)[..48]);
    let (text, hex) = ("7 ".repeat(24).into_bytes(), "0a".repeat(48).into_bytes());
    for (encoding, data) in [("raw", raw.to_vec()), ("gz", gzip(raw)), ("bz2", bzip2(raw)), ("txt", text), ("hex", hex)]
    {
        let fields = format!("type: short\ndimension: 4\nsizes: 2 1 3 4\nendian: big\nencoding: {encoding}\n");
        let valid = file(&format!("{fields}space directions: {OBLIQUE} none\nbyte skip: 0\nline skip: 0"), &data);
        Volume::open(folder.write("mutant.nrrd", &valid)).unwrap();
        for_each_mutant(&valid, 400, |bytes| match Volume::open(folder.write("mutant.nrrd", bytes)) {
            Ok(volume) => assert!(volume.census().unwrap().voxels <= 48),
            Err(error) => assert!(error.kind() == ErrorKind::Input && error.to_string().contains("mutant"), "{error}"),
        });
    }
}
