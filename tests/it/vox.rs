//! MagicaVoxel files as people have them.

use std::collections::BTreeMap;

use shellvox::glam::{DAffine3, DMat3, DVec3};
use shellvox::{Result, Volume};

use crate::support::files::{Folder, assert_refused};
use crate::support::mutation::assert_mutants_are_read_or_blamed;
use crate::support::pictures::cube_colors;
use crate::support::vox::{chunk, color, dictionary, file, material, model, palette, words};
use crate::support::voxels::occupied;
use crate::support::warnings::with_warnings;

const SIZE: [i32; 3] = [3, 4, 7];
const LOPSIDED: [[u8; 4]; 4] = [[0, 0, 0, 1], [2, 0, 1, 2], [1, 3, 2, 255], [2, 1, 6, 9]];

fn open(chunks: &[Vec<u8>]) -> Result<Volume> {
    Volume::open(Folder::new().write("my art.VOX", file(200, chunks)))
}

fn cells(volume: &Volume) -> BTreeMap<[i32; 3], Vec<f32>> {
    occupied(volume, DAffine3::from_translation(DVec3::splat(0.5)))
}

fn transform(number: i32, layer: i32, attributes: &[(&str, &str)], frame: &[(&str, &str)]) -> Vec<u8> {
    chunk(
        "nTRN",
        &[words(&[number]), dictionary(attributes), words(&[number + 1, -1, layer, 1]), dictionary(frame)].concat(),
    )
}

fn group(number: i32, children: &[i32]) -> Vec<u8> {
    chunk("nGRP", &words(&[&[number, 0, children.len() as i32], children].concat()))
}

fn shape(number: i32, model: i32) -> Vec<u8> {
    chunk("nSHP", &words(&[number, 0, 1, model, 0]))
}

#[test]
fn every_index_is_drawn_in_its_own_color_with_and_without_a_palette() {
    let all: Vec<[u8; 4]> = (1..=255).map(|index| [(index - 1) % 17, (index - 1) / 17, 0, index]).collect();
    let colored = open(&[chunk("what", b"ever"), model([17, 15, 1], &all), palette(), chunk("rOBJ", &[0; 4])]).unwrap();
    assert_eq!(cube_colors(&colored), (1..=255).map(color).collect::<Vec<_>>());

    let usual = cube_colors(&open(&[model([17, 15, 1], &all)]).unwrap());
    assert_eq!([usual[0], usual[1], usual[254]], [[0xff; 3], [0xff, 0xff, 0xcc], [0x11; 3]]);
    let reference = dot_vox::DEFAULT_PALETTE.iter().map(|entry| [entry.r, entry.g, entry.b]);
    assert_eq!(usual, reference.skip_while(|&entry| entry == [0; 3]).take(255).collect::<Vec<_>>());
}

/// The byte and the matrix of each of the 48 orientations.
fn orientations() -> Vec<(String, DMat3)> {
    let orders = [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]];
    let orientation = |(columns, signs): ([usize; 3], usize)| {
        let rows = [0, 1, 2].map(|row| DVec3::AXES[columns[row]] * if signs >> row & 1 == 1 { -1.0 } else { 1.0 });
        (
            (columns[0] | columns[1] << 2 | signs << 4).to_string(),
            DMat3::from_cols(rows[0], rows[1], rows[2]).transpose(),
        )
    };
    orders.into_iter().flat_map(|order| (0..8).map(move |signs| (order, signs))).map(orientation).collect()
}

#[test]
fn nested_transforms_turn_a_model_about_half_its_size_rounded_down() {
    let all = orientations();
    for ((outer_byte, outer), (inner_byte, inner)) in all.iter().zip(all.iter().cycle().skip(5).step_by(7)) {
        let volume = open(&[
            model(SIZE, &LOPSIDED),
            transform(0, -1, &[], &[("_r", outer_byte), ("_t", "100 -20 3")]),
            group(1, &[2]),
            transform(2, 0, &[], &[("_r", inner_byte), ("_t", "-7 5 11")]),
            shape(3, 0),
        ]);
        let expected = LOPSIDED.map(|[x, y, z, index]| {
            let centre = DVec3::new(x.into(), y.into(), z.into()) + 0.5 - DVec3::new(1.0, 2.0, 3.0);
            let place = *outer * (*inner * centre + DVec3::new(-7.0, 5.0, 11.0)) + DVec3::new(100.0, -20.0, 3.0);
            (place.floor().as_ivec3().into(), vec![f32::from(index)])
        });
        assert_eq!(cells(&volume.unwrap()), expected.into(), "{outer_byte} over {inner_byte}");
    }
}

fn scene(far: &str) -> Vec<Vec<u8>> {
    let object = |number, layer, hidden, place| {
        [transform(number, layer, &[("_hidden", hidden)], &[("_t", place)]), shape(number + 1, 0)]
    };
    let layer =
        |number, hidden| chunk("LAYR", &[words(&[number]), dictionary(&[("_hidden", hidden)]), words(&[-1])].concat());
    let head = [model([1; 3], &[[0, 0, 0, 4]]), transform(0, -1, &[], &[]), group(1, &[2, 4, 6, 8])];
    let objects =
        [object(2, 0, "0", "0 0 0"), object(4, 1, "0", "2 0 0"), object(6, 0, "1", "4 0 0"), object(8, 0, "0", far)];
    [
        &head[..],
        &objects.concat(),
        &[layer(0, "0"), layer(1, "1"), material(4, &[("_type", "_glass"), ("_trans", "0.5")])],
    ]
    .concat()
}

#[test]
fn hidden_objects_and_layers_are_left_out() {
    assert_eq!(cells(&open(&scene("0 -9 1")).unwrap()).into_keys().collect::<Vec<_>>(), [[0, -9, 1], [0, 0, 0]]);
}

#[test]
fn a_scene_may_be_empty_or_wide_up_to_the_limit() {
    assert_eq!(open(&[model(SIZE, &[])]).unwrap().census().unwrap().voxels, 0);
    assert_eq!(open(&scene("60000 -60000 60000")).unwrap().census().unwrap().voxels, 2);
    assert_refused(open(&scene("100000 0 0")), &["my art.VOX", "100001", "65536"]);
}

#[test]
fn the_first_frame_of_an_old_animation_is_read() {
    let frames = [chunk("PACK", &words(&[2])), model(SIZE, &LOPSIDED), model(SIZE, &LOPSIDED[..1])];
    let (volume, warnings) = with_warnings(|| open(&frames).unwrap());
    assert!(volume.census().unwrap().voxels == 4 && warnings.contains("2 frames"), "{warnings}");
}

#[test]
fn broken_files_are_refused() {
    let short = [chunk("SIZE", &words(&SIZE)), chunk("XYZI", &words(&[9, 0x0100_0000])), palette()].concat();
    let with_root = |frame: &[(&str, &str)], node| vec![model(SIZE, &LOPSIDED), transform(0, -1, &[], frame), node];
    for (chunks, cause) in [
        (vec![short], "byte "),
        (vec![model([1; 3], &LOPSIDED)], "outside its model"),
        (with_root(&[("_r", "0")], shape(1, 0)), "no rotation"),
        (with_root(&[("_t", "1 2")], shape(1, 0)), "no translation"),
        (with_root(&[], shape(1, 7)), "no model 7"),
        (with_root(&[], group(1, &[5])), "no node 5"),
        (with_root(&[], group(1, &[0, 0])), "cycle"),
    ] {
        assert_refused(open(&chunks), &["my art.VOX", cause]);
    }
    assert_refused(Volume::open(Folder::new().write("a.vox", "ply\nformat")), &["a.vox", "MagicaVoxel"]);
    assert_mutants_are_read_or_blamed("mutant.vox", &file(150, &scene("1 2 3")), 1500);
}
