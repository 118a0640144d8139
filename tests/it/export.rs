//! What survives when a volume is written in another program's format.

use std::collections::{BTreeMap, BTreeSet};

use shellvox::glam::{DAffine3, DQuat, DVec3, UVec3};
use shellvox::{Backend, Camera, Channel, Layout, Model, Picture, Pipeline, Role, ValueType, Volume};

use crate::support::command::{expect_exit, shellvox};
use crate::support::files::Folder;
use crate::support::models::phantom;
use crate::support::pictures::{covered, cube_colors, renderer, unlit};
use crate::support::voxels::{oblique, occupied, values};
use crate::support::warnings::with_warnings;
use crate::support::{vdb, vox};

const EXACT: [&str; 5] = ["a.vdb", "a.nrrd", "a.nii", "a.nii.gz", "a.svx"];
const SEGMENTS: &str = "NRRD0004\ntype: uchar\ndimension: 3\nspace: RAS\nsizes: 3 2 1\nencoding: text\n\
    Segment0_ID:=a\nSegment0_Name:=left \"lobe\" \\\\ ö\nSegment0_Color:=1 0.2 0\nSegment0_LabelValue:=7\n\n7 0 3 3 7 7";

fn patterned(channels: Vec<Channel>, scale: f32) -> Volume {
    let layout = Layout::new(UVec3::new(21, 10, 13), oblique(), channels).unwrap();
    let volume = Volume::from_fn(layout, |at, voxel| {
        for (part, value) in (0..).zip(voxel).filter(|_| at.x + at.y > 5 && at.z != 4) {
            *value = scale * (1 + (at.dot(UVec3::new(3, 17, 41)) + 50 * part) % 255) as f32;
        }
    });
    volume.unwrap()
}

/// One of each kind that the readers give.
pub fn volumes() -> Vec<(&'static str, Volume)> {
    let folder = Folder::new();
    let open = |name: &str, bytes: Vec<u8>| Volume::open(folder.write(name, bytes)).unwrap();
    let scalar = |name, value_type, scale| (name, patterned(vec![Channel::new(name, Role::Scalar, value_type)], scale));
    let colors = |value_type, scale| patterned(Channel::colored(value_type, &[Role::Alpha]), scale);
    let tints = vdb::cloud().into_iter().map(|(at, density)| (at, vec![density[0], 0.5, 1.0 - density[0]]));
    let painted =
        [vdb::Grid::fog(vdb::cloud()), vdb::Grid { name: "Cd", tree: "Tree_vec3s_5_4_3", ..vdb::Grid::fog(tints) }];
    let materials = [
        vox::material(2, &[("_type", "_glass"), ("_trans", "0.3")]),
        vox::material(9, &[("_type", "_emit"), ("_emit", "1")]),
    ];
    let art = [
        vox::model([3, 2, 2], &[[0, 0, 0, 1], [1, 0, 0, 2], [2, 1, 0, 9], [2, 1, 1, 255]]),
        vox::palette(),
        materials.concat(),
    ];
    vec![
        scalar("bytes", ValueType::U8, 1.0),
        scalar("counts", ValueType::U16, 257.0),
        scalar("signed", ValueType::I16, -128.0),
        scalar("heat", ValueType::F32, 0.123),
        ("labels", patterned(vec![Channel::new("parts", Role::Label, ValueType::U16)], 9.0)),
        ("colors", colors(ValueType::U8, 1.0)),
        ("float colors", colors(ValueType::F32, 1.0 / 256.0)),
        ("fog", open("fog.vdb", vdb::file(224, true, &painted))),
        ("level set", open("ball.vdb", vdb::file(224, true, &[vdb::ball(7.3)]))),
        ("art", open("art.vox", vox::file(150, &art))),
        ("segments", open("a.seg.nrrd", SEGMENTS.into())),
    ]
}

fn saved(volume: &Volume, name: &str) -> Volume {
    let folder = Folder::new();
    let paths = [name, &format!("again/{name}")].map(|name| folder.path(name));
    let (_, warnings) = with_warnings(|| paths.iter().for_each(|path| volume.save(path).unwrap()));
    assert!(std::fs::read(&paths[0]).unwrap() == std::fs::read(&paths[1]).unwrap(), "{name}");
    assert!(warnings.is_empty() || name.ends_with(".vox"), "{warnings}");
    Volume::open(&paths[0]).unwrap()
}

fn picture(volume: &Volume, like: &Volume) -> Picture {
    let bounds = Model::still(like.clone()).unwrap().bounds();
    let camera = Camera::look_at(bounds.centre() + DVec3::new(1.0, 2.0, 3.0), bounds.centre()).framing(bounds, [64; 2]);
    let mut settings = unlit([64; 2], Pipeline::Walk, Some(0));
    settings.shading = shellvox::Shading::Lit;
    renderer(Backend::Cpu, &Model::still(volume.clone()).unwrap()).render(&camera.unwrap(), 0.0, &settings).unwrap()
}

#[test]
fn names_types_places_values_and_looks_survive() {
    for (kind, volume) in volumes() {
        let (place, original) = (volume.layout().world_from_index(), picture(&volume, &volume));
        assert!(covered(&original) > 0.03, "{kind}");
        for (name, copy) in EXACT.map(|name| (name, saved(&volume, name))) {
            assert_eq!(copy.layout().channels(), volume.layout().channels(), "{kind} as {name}");
            assert!(occupied(&copy, place) == occupied(&volume, place), "{kind} as {name}");
            assert_eq!(copy.layout().up(), volume.layout().up(), "{kind} as {name}");
            let psnr = picture(&copy, &volume).psnr(&original);
            assert!(psnr > 45.0, "{kind} as {name}: {psnr} dB");
        }
    }
}

#[test]
fn half_floats_stay_half_in_a_vdb() {
    let volume = patterned(vec![Channel::new("heat", Role::Scalar, ValueType::F16)], 0.25);
    let copy = saved(&volume, "a.vdb");
    assert_eq!((copy.layout().channels(), values(&copy)), (volume.layout().channels(), values(&volume)));
}

#[test]
fn a_label_keeps_its_name_and_color_through_every_format() {
    let folder = Folder::new();
    let first = Volume::open(folder.write("a.seg.nrrd", SEGMENTS)).unwrap();
    let last = ["a.vdb", "a.nii", "a.svx", "a.vox", "a.nrrd"].iter().fold(first, |volume, name| saved(&volume, name));
    last.save(folder.path("last.nrrd")).unwrap();
    let text = String::from_utf8_lossy(&std::fs::read(folder.path("last.nrrd")).unwrap()).into_owned();
    assert!(text.contains("_Name:=left \"lobe\" \\\\ ö\n") && text.contains("_Color:=1 0.2 0\n"), "{text}");
    assert_eq!(values(&last), [7.0, 0.0, 3.0, 3.0, 7.0, 7.0]);
}

#[test]
fn a_scan_keeps_its_left_and_its_front_in_nifti() {
    let [lps, ras] = [phantom(), saved(&phantom(), "a.nii")];
    let corner = |volume: &Volume| volume.layout().world_from_index().transform_point3(DVec3::new(1.0, 2.0, 3.0));
    assert_eq!([corner(&lps), corner(&ras)], [DVec3::new(1.0, 2.0, 3.0), DVec3::new(-1.0, -2.0, 3.0)]);
    assert_eq!([lps.layout().front(), ras.layout().front()], [-DVec3::Y, DVec3::Y]);
}

#[test]
fn voxel_art_comes_back_whole_from_a_vox() {
    let (_, art) = volumes().into_iter().find(|(kind, _)| *kind == "art").unwrap();
    let copy = saved(&art, "a.vox");
    assert_eq!((copy.layout(), values(&copy)), (art.layout(), values(&art)));
}

/// A place in which the third index points up, as in a `.vox`.
const STANDING: DAffine3 = DAffine3::from_cols(DVec3::X, DVec3::NEG_Z, DVec3::Y, DVec3::ZERO);

#[test]
fn a_long_volume_is_split_into_models_that_another_reader_puts_in_place() {
    let place = DAffine3::from_scale_rotation_translation(DVec3::splat(0.3), DQuat::from_rotation_x(0.2), DVec3::ONE);
    let place = place * STANDING;
    let layout = Layout::new(UVec3::new(600, 3, 261), place, vec![Channel::new("parts", Role::Label, ValueType::U8)]);
    let volume =
        Volume::from_fn(layout.unwrap(), |at, voxel| voxel[0] = (at.dot(UVec3::new(1, 5, 7)) % 1021) as f32 % 256.0)
            .unwrap();
    let folder = Folder::new();
    volume.save(folder.path("a.vox")).unwrap();
    assert!(occupied(&Volume::open(folder.path("a.vox")).unwrap(), place) == occupied(&volume, place));

    let file = dot_vox::load_bytes(&std::fs::read(folder.path("a.vox")).unwrap()).unwrap();
    let mut cells = BTreeMap::new();
    for node in &file.scenes {
        let dot_vox::SceneNode::Transform { frames, child, .. } = node else { continue };
        let dot_vox::SceneNode::Shape { models, .. } = &file.scenes[*child as usize] else { continue };
        let (model, at) = (&file.models[models[0].model_id as usize], frames[0].position().unwrap());
        let size = [model.size.x, model.size.y, model.size.z].map(|side| side as i32);
        assert!(size.iter().all(|&side| side <= 256));
        for voxel in &model.voxels {
            let cell = [(0, at.x, voxel.x), (1, at.y, voxel.y), (2, at.z, voxel.z)]
                .map(|(n, at, local)| at + i32::from(local) - size[n] / 2);
            cells.insert(cell, vec![f32::from(voxel.i) + 1.0]);
        }
    }
    assert!(file.models.len() == 6 && cells == occupied(&volume, place));
}

#[test]
fn a_vox_keeps_up_to_255_colors_exactly_and_comes_near_more() {
    // 16 of 4,096 colours share an entry, so it spans four levels, 17 apart, along one axis.
    for (side, most_error) in [(6, 0), (16, 26)] {
        let color = |at: UVec3| (at * (255 / (side - 1))).to_array().map(|part| part as u8);
        let layout = Layout::new(UVec3::splat(side), STANDING, Channel::colored(ValueType::U8, &[Role::Alpha]));
        let volume = Volume::from_fn(layout.unwrap(), |at, voxel| {
            voxel.copy_from_slice(&[&color(at).map(f32::from)[..], &[255.0]].concat())
        });
        let volume = volume.unwrap();
        let folder = Folder::new();
        volume.save(folder.path("a.vox")).unwrap();
        // Without our note, the file shows as it does in MagicaVoxel.
        let mut bytes = std::fs::read(folder.path("a.vox")).unwrap();
        let note = bytes.windows(4).rposition(|tag| tag == b"SVXN").unwrap();
        bytes[note] = b'Z';
        let drawn = cube_colors(&Volume::open(folder.write("bare.vox", bytes)).unwrap());
        let pairs = crate::support::voxels::whole(&volume, 0).voxels().map(color).zip(&drawn);
        let error = pairs.flat_map(|(wanted, drawn)| [0, 1, 2].map(|part| wanted[part].abs_diff(drawn[part]))).max();
        assert!(error.unwrap() <= most_error, "{error:?}");
        assert_eq!(drawn.iter().collect::<BTreeSet<_>>().len(), side.pow(3).min(255) as usize);
    }
}

#[test]
fn export_converts_and_only_a_vox_takes_a_look() {
    let folder = Folder::new();
    phantom().save(folder.path("scan.nrrd")).unwrap();
    let export = |flags: &[&str], code| {
        expect_exit(shellvox().current_dir(folder.path("")).args(["export", "scan.nrrd"]).args(flags), code)
    };
    assert_eq!(export(&["-o", "out/scan.vdb"], 0).0, "out/scan.vdb\n");
    assert_eq!(values(&Volume::open(folder.path("out/scan.vdb")).unwrap()), values(&phantom()));
    export(&["-o", "bone.vox", "--look", "ct-bone"], 0);
    let bone = Volume::open(folder.path("bone.vox")).unwrap().census().unwrap();
    assert_eq!(bone.centroid, Some(DVec3::new(40.0, 30.0, 28.0)));
    assert!(export(&["-o", "bone.nii", "--look", "ct-bone"], 2).1.contains("--look"));
    assert!(export(&["-o", "scan.nvdb"], 2).1.contains(".vdb"));
}

#[test]
fn a_long_vox_fits_magicavoxels_world_and_comes_back_in_place() {
    let channels = vec![Channel::new("parts", Role::Label, ValueType::U8)];
    let layout = Layout::new(UVec3::new(1500, 2, 2), DAffine3::IDENTITY, channels).unwrap();
    let (volume, folder) = (Volume::from_fn(layout, |_, voxel| voxel[0] = 1.0).unwrap(), Folder::new());
    assert!(occupied(&saved(&volume, "a.vox"), DAffine3::IDENTITY) == occupied(&volume, DAffine3::IDENTITY));

    // MagicaVoxel passes over the note.
    volume.save(folder.path("a.vox")).unwrap();
    let mut bytes = std::fs::read(folder.path("a.vox")).unwrap();
    let note = bytes.windows(4).position(|tag| tag == b"SVXN").unwrap();
    bytes[note] = b'Z';
    let cells = Volume::open(folder.write("b.vox", bytes)).unwrap();
    assert_eq!((cells.layout().world_from_index().translation.x, cells.layout().size().x), (-749.5, 1500));
}

#[test]
fn ras_and_lps_scans_meet_in_a_scene() {
    let folder = Folder::new();
    for name in ["lps.nrrd", "ras.nii"] {
        phantom().save(folder.path(name)).unwrap();
    }
    let scene = |text: &str| shellvox::Scene::open(folder.write("s.toml", text)).unwrap().bounds();
    let first = "[[model]]\nvolume = 'ras.nii'\n";
    assert_eq!(scene(&format!("{first}[[model]]\nvolume = 'lps.nrrd'\n")), scene(first));
}
