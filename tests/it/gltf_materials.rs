//! The colours, cut-outs, glass and lamps of glTF materials, as voxels and in pictures.

use serde_json::{Value, json};
use shellvox::glam::DVec3;
use shellvox::{Backend, Camera, Lens, Mesh, Model, ModelFiles, Pipeline, Shading, Volume};

use crate::support::files::{Folder, assert_refused};
use crate::support::gltf::Gltf;
use crate::support::pictures::{on_both_backends, renderer, unlit};
use crate::support::textures::{BLACK, BLUE, CLEAR, GREEN, RED, WHITE, emission_at, halves, png, stripes};
use crate::support::voxels::{voxel_at, voxelize, voxels, whole};
use crate::support::warnings::with_warnings;

on_both_backends!(a_cut_out_ends_at_its_edge_and_glass_lets_light_through, a_lamp_needs_no_light_near_or_far);

const CORNERS: [[f64; 2]; 4] = [[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0]];

/// A unit square, with u along x and a texture for each picture.
fn card(material: Value, pictures: &[Vec<u8>]) -> Gltf {
    let positions = CORNERS.map(|[x, y]| DVec3::new(x, y, 0.0)).to_vec();
    let mut gltf = Gltf::of(&Mesh::new(positions, vec![[0, 1, 2], [0, 2, 3]]).unwrap());
    set_uvs(&mut gltf, 0, |[x, y]| [x, 1.0 - y]);
    for picture in pictures {
        let view = gltf.view(picture);
        let image = gltf.push("images", json!({"bufferView": view}));
        gltf.push("textures", json!({"source": image}));
    }
    gltf.primitive()["material"] = gltf.push("materials", material).into();
    gltf
}

fn set_uvs(gltf: &mut Gltf, set: usize, uv: impl Fn([f64; 2]) -> [f64; 2]) {
    gltf.primitive()["attributes"][format!("TEXCOORD_{set}")] = gltf.floats("VEC2", CORNERS.map(uv).concat()).into();
}

/// A material whose base colour is the first texture times a factor.
fn textured(factor: [f64; 4], mode: &str) -> Value {
    json!({"pbrMetallicRoughness": {"baseColorFactor": factor, "baseColorTexture": {"index": 0}}, "alphaMode": mode})
}

fn flat(factor: [f64; 4], mode: &str) -> Value {
    json!({"pbrMetallicRoughness": {"baseColorFactor": factor}, "alphaMode": mode})
}

fn baked(gltf: &Gltf) -> Volume {
    voxelize(&Folder::new().write("card.glb", gltf.glb()), 32, false).unwrap()
}

/// The card is magenta above and cyan below, times yellow, so many times over.
fn banded(repeats: f64, sampler: Value) -> Gltf {
    let bands = png(1, 2, |_, y| [[255, 0, 255, 255], [0, 255, 255, 255]][y as usize]);
    let mut gltf = card(textured([1.0, 1.0, 0.0, 1.0], "OPAQUE"), &[bands]);
    set_uvs(&mut gltf, 0, |[x, y]| [x, (1.0 - y) * repeats]);
    gltf.json["textures"][0]["sampler"] = gltf.push("samplers", sampler).into();
    gltf
}

/// The colours of the card at these shares of its height, from the top.
fn bands<const N: usize>(gltf: &Gltf, shares: [f64; N]) -> [[u8; 4]; N] {
    let volume = baked(gltf);
    shares.map(|share| voxel_at(&volume, [0.5, 1.0 - share, 0.0]))
}

#[test]
fn a_bake_has_the_texture_the_right_way_up_in_the_bind_pose() {
    let mut gltf = banded(1.0, json!({}));
    gltf.animate("", (0, "translation"), "LINEAR", &[0.0], &[50.0, 0.0, 0.0]);
    assert_eq!(bands(&gltf, [0.0, 1.0]), [RED, GREEN]);
    assert!(baked(&gltf).census().unwrap().centroid.unwrap().truncate().abs_diff_eq([0.5, 0.5].into(), 1e-6));
}

#[test]
fn a_sampler_repeats_mirrors_or_clamps_each_axis_and_keeps_texels_crisp() {
    for (wrap, expected) in
        [(10_497, [RED, GREEN, RED, GREEN]), (33_648, [RED, GREEN, GREEN, RED]), (33_071, [RED, GREEN, GREEN, GREEN])]
    {
        let gltf = banded(2.0, json!({"magFilter": 9728, "wrapS": 10_497, "wrapT": wrap}));
        assert_eq!(bands(&gltf, [0.22, 0.28, 0.53, 0.97]), expected, "{wrap}");
    }
    let [[red, green, ..]] = bands(&banded(1.0, json!({})), [0.45]);
    assert!(red > green && green > 100, "{red} {green}");
}

#[test]
fn vertex_colours_multiply_a_texture_and_stand_alone_without_a_material() {
    let mut gltf = banded(1.0, json!({}));
    gltf.primitive()["attributes"]["COLOR_0"] = gltf.floats("VEC4", [0.0, 1.0, 1.0, 0.0].repeat(4)).into();
    assert_eq!(bands(&gltf, [0.1, 0.9]), [BLACK, GREEN]);
    gltf.primitive()["material"] = Value::Null;
    assert_eq!(bands(&gltf, [0.1]), [[0, 255, 255, 255]]);
}

#[test]
fn a_texture_transform_turns_and_shifts_the_set_that_it_names() {
    let mut gltf = card(textured([1.0; 4], "OPAQUE"), &[png(16, 16, |_, y| [RED, BLUE][y as usize / 8])]);
    set_uvs(&mut gltf, 1, |[x, y]| [2.0 * x, y]);
    // A quarter turn takes u to −v.
    let transform = json!({"texCoord": 1, "rotation": std::f64::consts::FRAC_PI_2, "offset": [0, 0.5]});
    let used = &mut gltf.json["materials"][0]["pbrMetallicRoughness"]["baseColorTexture"];
    used["extensions"] = json!({"KHR_texture_transform": transform});
    assert_eq!(stripes(&baked(&gltf)), [RED, BLUE, RED, BLUE]);
}

#[test]
fn a_webp_texture_is_read_and_one_in_basis_is_named() {
    let mut webp = Vec::new();
    let encoder = image::codecs::webp::WebPEncoder::new_lossless(&mut webp);
    encoder.encode(&GREEN, 1, 1, image::ExtendedColorType::Rgba8).unwrap();
    let mut gltf = card(textured([1.0; 4], "OPAQUE"), &[webp]);
    gltf.json["textures"][0] = json!({"extensions": {"EXT_texture_webp": {"source": 0}}});
    assert_eq!(stripes(&baked(&gltf)), [GREEN; 4]);
    gltf.json["textures"][0] = json!({"extensions": {"KHR_texture_basisu": {"source": 0}}});
    let (volume, warnings) = with_warnings(|| baked(&gltf));
    assert!(stripes(&volume) == [WHITE; 4] && warnings.contains("a texture is left out"), "{warnings}");
}

#[test]
fn the_alpha_of_a_texture_and_a_factor_is_ignored_cut_off_or_blended() {
    let faint = [0, 0, 255, 102];
    for (mode, cutoff, factor, expected) in [
        ("OPAQUE", None, 0.1, [RED, BLUE]),
        ("MASK", None, 1.0, [RED, CLEAR]),
        ("MASK", Some(0.3), 1.0, [RED, BLUE]),
        ("MASK", Some(0.3), 0.5, [RED, CLEAR]),
        ("BLEND", None, 1.0, [RED, faint]),
        ("BLEND", None, 0.2, [[255, 0, 0, 51], [0, 0, 255, 20]]),
    ] {
        let mut material = textured([1.0, 1.0, 1.0, factor], mode);
        material["alphaCutoff"] = json!(cutoff);
        let [left, _, _, right] = stripes(&baked(&card(material, &[halves([RED, faint])])));
        assert_eq!([left, right], expected, "{mode} {cutoff:?} {factor}");
    }
}

#[test]
fn a_vertexs_alpha_cuts_too_and_a_wholly_clear_mesh_is_named() {
    let mut gltf = card(flat([1.0, 0.0, 0.0, 1.0], "MASK"), &[]);
    let colors = CORNERS.map(|[x, _]| [1.0, 1.0, 1.0, x]).concat();
    gltf.primitive()["attributes"]["COLOR_0"] = gltf.floats("VEC4", colors).into();
    assert_eq!(stripes(&baked(&gltf)), [CLEAR, CLEAR, RED, RED]);
    let (volume, warnings) = with_warnings(|| baked(&card(flat([1.0, 0.0, 0.0, 0.4], "MASK"), &[])));
    assert!(volume.census().unwrap().voxels == 0 && warnings.contains("transparent everywhere"), "{warnings}");
}

#[test]
fn a_cut_out_keeps_its_colour_to_its_rim_at_every_level() {
    let volume = baked(&card(textured([1.0; 4], "MASK"), &[halves([RED, CLEAR])]));
    for level in 0..3 {
        let found = voxels(&volume, whole(&volume, level));
        let count = |color| found.iter().filter(|&&voxel| voxel == color).count();
        assert_eq!([count(RED), count(CLEAR)], [512 >> (2 * level); 2], "{level}");
    }
}

#[test]
fn a_decal_colours_the_wall_behind_it_and_leaves_no_hole() {
    let mut gltf = card(textured([1.0; 4], "BLEND"), &[halves([[255, 0, 0, 51], CLEAR])]);
    let mut wall = gltf.json["meshes"][0].clone();
    wall["primitives"][0]["material"] = gltf.push("materials", flat([0.0, 0.0, 1.0, 1.0], "OPAQUE")).into();
    let wall = gltf.push("meshes", wall);
    gltf.push("nodes", json!({"mesh": wall, "translation": [0, 0, -0.001]}));
    // A fifth and four fifths of the light.
    let [left, _, _, right] = stripes(&baked(&gltf));
    assert_eq!([left, right], [[124, 0, 231, 255], BLUE]);
}

#[test]
fn transmission_is_faint_glass_by_its_factor_or_its_texture() {
    let glass = |transmission: Value| {
        let material = json!({"extensions": {"KHR_materials_transmission": transmission}});
        stripes(&baked(&card(material, &[halves([RED, BLUE])]))).map(|[.., alpha]| alpha)
    };
    assert_eq!(glass(json!({"transmissionFactor": 0.5})), [153; 4]);
    assert_eq!(glass(json!({"transmissionFactor": 1, "transmissionTexture": {"index": 0}})), [51, 51, 255, 255]);
}

/// The pixels along the middle of a picture that the card, as a rig, just fills.
fn row(backend: Backend, model: &Model, side: u32, shading: Shading) -> Vec<[f32; 4]> {
    let middle = DVec3::new(0.5, 0.5, 0.0);
    let camera = Camera::look_at(middle + 3.0 * DVec3::Z, middle).with_lens(Lens::Orthographic { height: 1.0 });
    let mut settings = unlit([side; 2], Pipeline::Walk, None);
    settings.shading = shading;
    let picture = renderer(backend, model).render(&camera, 0.0, &settings).unwrap();
    picture.pixels().chunks(side as usize).nth(side as usize / 2).unwrap().to_vec()
}

fn loaded(gltf: &Gltf) -> Model {
    let (folder, mut files) = (Folder::new(), ModelFiles::default());
    (files.volume, files.resolution) = (folder.write("card.glb", gltf.glb()), Some(32));
    Model::load(&files).unwrap()
}

fn a_cut_out_ends_at_its_edge_and_glass_lets_light_through(backend: Backend) {
    let cut = row(backend, &loaded(&card(textured([1.0; 4], "MASK"), &[halves([RED, CLEAR])])), 32, Shading::Unlit);
    assert!(cut[..16].iter().all(|pixel| pixel[3] == 1.0) && cut[16..].iter().all(|pixel| pixel[3] == 0.0), "{cut:?}");
    let glass = row(backend, &loaded(&card(flat([1.0, 0.0, 0.0, 0.25], "BLEND"), &[])), 32, Shading::Unlit);
    assert!(glass[2..30].iter().all(|pixel| (pixel[3] - 0.25).abs() < 0.04), "{glass:?}");
}

#[test]
fn emission_is_its_factor_times_its_texture_and_strength() {
    let glow = |base: f64, mut material: Value| {
        material["pbrMetallicRoughness"] = json!({"baseColorFactor": [base, base, base, 1]});
        let mut gltf = card(material, &[halves([WHITE, BLACK])]);
        set_uvs(&mut gltf, 1, |[x, y]| [1.0 - x, y]);
        let volume = baked(&gltf);
        [0.2, 0.8].map(|x| (voxel_at(&volume, [x, 0.5, 0.0]), emission_at(&volume, [x, 0.5, 0.0])))
    };
    assert_eq!(glow(1.0, json!({})), [(WHITE, None); 2]);
    assert_eq!(glow(1.0, json!({"extensions": {"KHR_materials_unlit": {}}})), [(WHITE, Some(255)); 2]);
    let mapped = json!({"emissiveFactor": [1, 0, 0], "emissiveTexture": {"index": 0, "texCoord": 1}});
    assert_eq!(glow(0.0, mapped), [(BLACK, Some(0)), (RED, Some(255))]);
    // White and 4 of red make 5 of red, of which four fifths are given.
    let strength = json!({"KHR_materials_emissive_strength": {"emissiveStrength": 4}});
    let strong = json!({"emissiveFactor": [1, 0, 0], "extensions": strength});
    assert_eq!(glow(1.0, strong), [([255, 124, 124, 255], Some(204)); 2]);
}

fn a_lamp_needs_no_light_near_or_far(backend: Backend) {
    let mut material = flat([0.0, 0.0, 0.0, 1.0], "OPAQUE");
    (material["emissiveFactor"], material["emissiveTexture"]) = (json!([1, 1, 1]), json!({"index": 0}));
    let (folder, rig) = (Folder::new(), loaded(&card(material, &[halves([RED, BLACK])])));
    rig.volume().save(folder.path("lamp.svx")).unwrap();
    let stored = Model::still(Volume::open(folder.path("lamp.svx")).unwrap()).unwrap();
    for (model, side) in [(&rig, 32), (&stored, 32), (&stored, 8)] {
        let pixels = row(backend, model, side, Shading::Lit);
        let [lamp, dark] = [1, 3].map(|quarter| pixels[quarter * side as usize / 4]);
        assert!(lamp[0] > 1.0 && lamp[1] < 0.01 && dark[0] < 0.1, "{side}: {lamp:?} {dark:?}");
    }
}

#[test]
fn small_pictures_that_state_too_many_texels_are_refused() {
    // Only the header of the second is read, so it need not be whole.
    let mut huge = halves([RED, BLUE]);
    huge[16..24].copy_from_slice(&[16_384_u32.to_be_bytes(); 2].concat());
    let checksum = crc32fast::hash(&huge[12..29]);
    huge[29..33].copy_from_slice(&checksum.to_be_bytes());
    let mut plain = Vec::new();
    let encoder = image::codecs::webp::WebPEncoder::new_lossless(&mut plain);
    encoder.encode(&[0; 512 * 512], 512, 512, image::ExtendedColorType::L8).unwrap();
    let mut material = textured([1.0; 4], "OPAQUE");
    material["emissiveTexture"] = json!({"index": 1});
    let refused = voxelize(&Folder::new().write("card.glb", card(material, &[plain, huge]).glb()), 8, false);
    assert_refused(refused, &["card.glb", "texels, the limit"]);
}
