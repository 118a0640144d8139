//! The look that a scalar gets unasked, and the voxels that hold no value.

use std::f64::consts::PI;

use shellvox::glam::{DVec3, UVec3};
use shellvox::{Appearance, Backend, Pipeline, Region, Style, ValueRange, Volume};

use crate::support::files::Folder;
use crate::support::pictures::{from_above, on_both_backends, unlit};
use crate::support::voxels::values;

on_both_backends!(nan_and_padding_are_empty_space_at_every_level);

const SIDE: u32 = 40;
const RADIUS: f64 = 13.0;
const SCAN: &str = "space: LPS\n";

/// Floats, with a value for each distance from the middle and some noise from −1 to 1.
fn open(fields: &str, value: impl Fn(f64, f64) -> f64) -> Volume {
    let header =
        format!("NRRD0004\ntype: float\ndimension: 3\nsizes: 40 40 40\nendian: little\nencoding: raw\n{fields}\n");
    let noise = |n: u32| f64::from(n.wrapping_mul(n).wrapping_mul(2_654_435_761) >> 16) / 32_768.0 - 1.0;
    let voxels = Region::new(0, UVec3::ZERO, UVec3::splat(SIDE)).voxels().zip(0..);
    let values = voxels.map(|(at, n)| value(at.as_dvec3().distance(DVec3::new(19.0, 20.0, 19.0)), noise(n)) as f32);
    let bytes: Vec<u8> = header.bytes().chain(values.flat_map(f32::to_le_bytes)).collect();
    Volume::open(Folder::new().write("a.nrrd", bytes)).unwrap()
}

/// That of the disc which has as many pixels that show.
fn radius_seen(backend: Backend, volume: &Volume, level: u32) -> f64 {
    let picture = from_above(backend, volume, &unlit([SIDE; 2], Pipeline::Walk, Some(level)), 1.0);
    (picture.pixels().iter().filter(|pixel| pixel[3] > 0.25).count() as f64 / PI).sqrt()
}

fn ball(inside: f64, outside: f64, distance: f64) -> f64 {
    if distance < RADIUS { inside } else { outside }
}

fn style(volume: &Volume) -> Style {
    volume.appearance().style.clone().unwrap()
}

#[test]
fn a_ct_is_known_by_its_values() {
    let ct = |padding: f64| {
        move |distance: f64, noise: f64| match distance {
            ..6.0 => 900.0 + 20.0 * noise,
            ..RADIUS => 40.0 + 20.0 * noise,
            ..19.0 => -1000.0 + 20.0 * noise,
            _ => padding,
        }
    };
    for (fields, padding) in [(SCAN, -8192.0), (SCAN, -32_768.0), ("", -1024.0), ("", -3024.0), ("", f64::NAN)] {
        let volume = open(fields, ct(padding));
        let ValueRange { min, max } = volume.value_range().unwrap();
        assert!(style(&volume) == Style::Ct && (-1024.0..-1019.0).contains(&min) && max > 900.0, "{padding}: {min}");
    }
    for (fields, reach) in [("", 1000.0), (SCAN, 3000.0)] {
        assert_ne!(style(&open(fields, |_, noise| reach * noise)), Style::Ct);
    }
}

#[test]
fn the_usual_look_shows_the_ball_and_not_the_box() {
    type Value = fn(f64, f64) -> f64;
    let cases: [(&str, Style, Value); 7] = [
        (SCAN, Style::Signed, |at, noise| ball(3.0 * noise, 0.0, at)),
        ("", Style::Signed, |at, noise| ball(-5.0, 0.0, at) + 0.1 * noise),
        ("", Style::Signed, |at, noise| ball(250.0 + noise, 293.0, at)),
        (SCAN, Style::Mri, |at, noise| ball(400.0, 290.0, at) + noise),
        ("", Style::Fog, |at, noise| if at == 0.0 { f64::INFINITY } else { ball(5.0 + noise, 0.0, at) }),
        ("", Style::Fog, |at, noise| if at == 0.0 { 1e9 } else { ball(5.0 + noise, 0.0, at) }),
        ("", Style::Fog, |at, noise| ball(5.0 + noise, if at < 18.0 { 0.0 } else { 9.97e36 }, at)),
    ];
    for (n, (fields, expected, value)) in cases.into_iter().enumerate() {
        let volume = open(fields, value);
        let radius = radius_seen(Backend::Cpu, &volume, 0);
        assert!(style(&volume) == expected && (radius - RADIUS).abs() < 1.3, "{n}: {:?}, {radius}", style(&volume));
    }
}

fn nan_and_padding_are_empty_space_at_every_level(backend: Backend) {
    let mut skin = Appearance::default();
    skin.style = Some(Style::CtSkin);
    // The skin's look shows 0, which is water, and all above it. The header's padding is 3,000 after its intercept.
    let declared = "space: LPS\n0028|0120:=4024\n0028|1052:=-1024\n";
    for (fields, outside) in [(SCAN, f64::NAN), (SCAN, f64::INFINITY), (declared, 3000.0), (SCAN, -8192.0)] {
        let volume = open(fields, |at, noise| if at < 18.0 { ball(300.0, -1000.0, at) + noise } else { outside });
        let folder = Folder::new();
        volume.save(folder.path("a.svx")).unwrap();
        for volume in [volume, Volume::open(folder.path("a.svx")).unwrap()] {
            assert!(volume.value_range().is_some_and(|range| range.min > -1002.0 && range.max < 302.0), "{outside}");
            let mip = volume.read(Region::new(1, UVec3::ZERO, UVec3::splat(SIDE / 2))).unwrap();
            let is_blend = |value: &&f32| (-8191.0..-1002.0).contains(*value) || (302.0..2999.0).contains(*value);
            assert_eq!(mip.iter().find(is_blend), None, "{outside}");
            for level in [0, 1] {
                let radius = radius_seen(backend, &volume.with_appearance(&skin).unwrap(), level);
                assert!((radius - RADIUS).abs() < 1.0, "{outside} at level {level}: {radius}");
            }
        }
    }
}

#[test]
fn nan_is_not_counted_and_is_no_label() {
    let scalar = open("", |at, noise| ball(2.0 + noise, f64::NAN, at));
    let labels = open(SCAN, |at, _| ball(3.0, f64::NAN, at));
    let inside = values(&labels).iter().filter(|&&label| label == 3.0).count();
    assert_eq!((style(&labels), scalar.census().unwrap().voxels), (Style::Labels, inside as u64));
    assert!(values(&labels).iter().all(|label| [0.0, 3.0].contains(label)));

    let mut as_labels = Appearance::default();
    as_labels.style = Some(Style::Labels);
    let masked = open("", |at, _| ball(3.0, f64::NAN, at)).with_appearance(&as_labels).unwrap();
    assert_eq!(values(&masked), values(&labels));
}
