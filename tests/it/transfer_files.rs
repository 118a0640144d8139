//! Tables, and the presets of 3D Slicer and ParaView. The colours and opacities to match are those of VTK 9.7.

use shellvox::glam::{DAffine3, DVec3, UVec3};
use shellvox::{
    Appearance, Backend, Channel, Layout, Model, Pipeline, Role, Scene, Style, TransferFunction, ValueType, Volume,
};

use crate::support::files::{Folder, assert_refused};
use crate::support::mutation::for_each_mutant;
use crate::support::pictures::{from_above, on_both_backends, renderer, unlit};

on_both_backends!(gradient_opacity_shows_where_the_value_changes);

const TABLE: &str = "100 1 0 0 0\n300.5 0 0.5 1 0.08\n";

fn look(name: &str, text: &str) -> Appearance {
    let mut appearance = Appearance::default();
    appearance.style = Some(Style::open(Folder::new().write(name, text)).unwrap());
    appearance
}

/// Columns 8 voxels wide, with a value for each and for each depth.
fn columns(count: usize, depth: u32, spacing: f64, value: impl Fn(usize, u32) -> f32 + Sync) -> Volume {
    let channels = vec![Channel::new("value", Role::Scalar, ValueType::F32)];
    let place = DAffine3::from_scale(DVec3::splat(spacing));
    let layout = Layout::new(UVec3::new(8 * count as u32, 8, depth), place, channels).unwrap();
    Volume::from_fn(layout, |at, voxel| voxel[0] = value(at.x as usize / 8, at.z)).unwrap()
}

/// The middle of each column, as straight sRGB and alpha.
fn seen(backend: Backend, volume: &Volume, look: &Appearance) -> Vec<[u8; 4]> {
    let (layout, volume) = (volume.layout(), volume.with_appearance(look).unwrap());
    let settings = unlit([layout.size().x, 1], Pipeline::Walk, Some(0));
    let bytes = from_above(backend, &volume, &settings, layout.voxel_edge()).to_rgba8();
    bytes.as_chunks().0.iter().skip(4).step_by(8).copied().collect()
}

#[track_caller]
fn assert_near(found: impl IntoIterator<Item = u8>, expected: &[u8], what: &str) {
    let found = Vec::from_iter(found);
    let is_near = found.len() == expected.len() && found.iter().zip(expected).all(|(a, &b)| a.abs_diff(b) <= 3);
    assert!(is_near, "{what}: {found:?} is not {expected:?}");
}

#[test]
fn a_table_reads_the_same_however_it_was_saved() {
    let path = Folder::new();
    let open = |text: &str| TransferFunction::open(path.write("own.txt", text));
    let points = [(100.0, [1.0, 0.0, 0.0, 0.0]), (300.5, [0.0, 0.5, 1.0, 0.08])];
    let expected = TransferFunction::new(path.path("own.txt").to_str().unwrap(), &points).unwrap();
    for text in [
        TABLE,
        "\u{feff}# value r g b opacity\r\n100 1 0 0 0\r\n\r\n#200 1 1 1 1\r\n300.5, 0, 0.5, 1, 0.08 # bone\r\n",
        "sep=;\rBone, take 2\rvalue;r;g;b;opacity\r100;1;0;0;0\r;;;;\r300,5;0;0,5;1;0,08;\r",
        "100\t1\t0\t0\t0\n300,5\t0\t0,5\t1\t8,0E-2",
        "100 1 0 0 0\n300,5 0 0,5 1 0,08",
        "HU,Alpha,Red,Green,Blue\n100,0,1,0,0\n\"300,5\",\"0,08\",0,\"0,5\",1\n",
    ] {
        assert_eq!(open(text).unwrap(), expected, "{text:?}");
    }
    for (text, cause) in [
        ("1 0 0 0 0\n2 0 0 0", "line 2"),
        ("0 0 0\n1 0 0 0 0\n2 0 0 0 0", "line 1"),
        ("1 0 0 0 0\n#VALUE! 0 1 0 0.5\n2 0 0 0 0", "line 2"),
        ("#N/A;0;1;0;0,5\n1;0;0;0;0\n2;0;0;0;0", "line 1"),
        ("1;0;0;0;0\n1.000;0;0;0;0,5", "one kind of decimal mark"),
        ("2 0 0 0 0\n1 0 0 0 0", "rising"),
        ("1 0 0 0 0\n2 255 0 0 1", "0 to 1"),
    ] {
        assert_refused(open(text), &["own.txt", cause]);
    }
}

fn slicer_json(more: &str) -> String {
    let colors = r#""rgbTransferFunction": {"points": [{"x": 0, "color": [0, 0, 0]}, {"x": 100, "color": [1, 1, 1]}]}"#;
    let opacities = r#""scalarOpacity": {"points": [{"x": 0, "y": 0.05}]}"#;
    format!(r#"{{"volumeProperties": [{{"components": [{{{colors}, {opacities}{more}}}]}}]}}"#)
}

fn slicer_vp(gradient_opacities: &str) -> String {
    format!("1\r\n1\r\n0.9\r\n0.1\r\n0.2\r\n10\r\n4 0 0.05 100 0,05\r\n{gradient_opacities}\r\n8 0 0 0 0 100 1 1 1\r\n")
}

fn paraview(space: &str, opacities: &str) -> String {
    let colors = "[0, 0.23, 0.299, 0.754, 100, 0.706, 0.016, 0.15, 200, 1, 0.9, 0.2]";
    format!(r#"[{{"ColorSpace": "{space}", "RGBPoints": {colors}, "Points": [{opacities}]}}]"#)
}

#[test]
fn slicers_opacity_is_for_a_millimetre_and_its_colours_blend_as_stored() {
    let doubled = slicer_json(r#", "scalarOpacityUnitDistance": 2"#);
    for (name, text, alpha) in
        [("a.VP", slicer_vp("4 0 1 255 1"), 102), ("a.vp.json", slicer_json(""), 102), ("b.json", doubled, 58)]
    {
        for depth in [10, 40] {
            let slab = columns(1, depth, 10.0 / f64::from(depth), |_, _| 50.0);
            assert_near(seen(Backend::Cpu, &slab, &look(name, &text))[0], &[128, 128, 128, alpha], name);
        }
    }
}

#[test]
fn paraviews_colours_blend_in_its_colour_spaces() {
    let volume = columns(4, 8, 1.0, |column, _| [20.0, 50.0, 90.0, 140.0][column]);
    for (space, expected) in [
        ("RGB", [[83, 62, 161], [119, 40, 115], [168, 11, 54], [210, 94, 43]]),
        ("HSV", [[84, 47, 190], [161, 31, 186], [181, 9, 76], [20, 51, 210]]),
        ("Wrapped", [[84, 47, 190], [161, 31, 186], [181, 9, 76], [210, 64, 20]]),
        ("Lab", [[111, 67, 160], [148, 52, 113], [175, 21, 53], [214, 116, 46]]),
        ("Diverging", [[123, 159, 249], [221, 221, 221], [215, 83, 68], [255, 241, 201]]),
        ("Step", [[180, 4, 38], [180, 4, 38], [180, 4, 38], [255, 230, 51]]),
    ] {
        let pixels = seen(Backend::Cpu, &volume, &look("a.json", &paraview(space, "0, 0.3, 0.5, 0")));
        assert_near(pixels.iter().flat_map(|pixel| pixel[..3].to_vec()), expected.as_flattened(), space);
    }
    let unknown = Folder::new();
    assert_refused(Style::open(unknown.write("a.json", paraview("CMYK", "0, 1, 0.5, 0"))), &["a.json", "cmyk"]);
}

#[test]
fn a_midpoint_and_a_sharpness_shape_the_opacity() {
    let volume = columns(4, 2, 1.0, |column, _| [20.0, 90.0, 140.0, 160.0][column]);
    for (shape, opacities) in [
        ("0.25, 0", [0.26, 0.6067, 0.74, 0.7933]),
        ("0.7, 0.4", [0.1, 0.1291, 0.5, 0.8644]),
        ("0.3, 1", [0.1, 0.9, 0.9, 0.9]),
    ] {
        let look = look("a.json", &paraview("RGB", &format!("0, 0.1, {shape}, 200, 0.9, 0.5, 0")));
        let expected = opacities.map(|opacity: f32| (255.0 * (1.0 - (1.0 - opacity).powi(2))).round() as u8);
        assert_near(seen(Backend::Cpu, &volume, &look).iter().map(|pixel| pixel[3]), &expected, shape);
    }
}

fn gradient_opacity_shows_where_the_value_changes(backend: Backend) {
    // Ramps of 0, 1 and 3 a voxel, under a factor that reaches 1 at 2. A face has half its ramp's gradient.
    let volume = columns(3, 30, 1.0, |column, z| [0.0, 1.0, 3.0][column] * z as f32);
    let fading = look("a.vp", &slicer_vp("4 0 0 2 1"));
    let expected = [0.0, 14.5, 29.5].map(|length| (255.0 * (1.0 - 0.95_f32.powf(length))).round() as u8);
    assert_near(seen(backend, &volume, &fading).iter().map(|pixel| pixel[3]), &expected, "fading");

    // The bricks of another look do not serve it.
    let [plain, fading] = [look("a.vp", &slicer_vp("0")), fading]
        .map(|look| Model::still(volume.with_appearance(&look).unwrap()).unwrap());
    let (camera, settings) =
        (shellvox::Camera::look_at(DVec3::splat(60.0), DVec3::ZERO), unlit([32; 2], Pipeline::Walk, None));
    let mut reused = renderer(backend, &plain);
    let before = reused.render(&camera, 0.0, &settings).unwrap();
    reused.set_scene(&Scene::single(fading.clone())).unwrap();
    let after = reused.render(&camera, 0.0, &settings).unwrap();
    assert!(after != before && after == renderer(backend, &fading).render(&camera, 0.0, &settings).unwrap());
}

#[test]
fn a_mutated_file_is_read_or_blamed() {
    let folder = Folder::new();
    let shaped = paraview("Diverging", "0, 0.1, 0.7, 0.4, 200, 0.9, 0.5, 0");
    for (name, text) in [
        ("a.txt", TABLE.to_owned()),
        ("a.vp", slicer_vp("4 0 0 2 1")),
        ("a.vp.json", slicer_json("")),
        ("a.json", shaped),
    ] {
        for_each_mutant(text.as_bytes(), 300, |bytes| {
            let error = TransferFunction::open(folder.write(name, bytes)).err();
            assert!(error.is_none_or(|error| error.to_string().contains(name)));
        });
    }
}
