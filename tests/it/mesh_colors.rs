//! The colours that voxels take from materials, textures and vertices.

use shellvox::{Result, Volume};

use crate::support::files::{Folder, assert_refused};
use crate::support::mutation::for_each_mutant;
use crate::support::textures::{BLACK, BLUE, CLEAR, GREEN, RED, WHITE, emission_at, halves, png};
use crate::support::voxels::{voxel_at, voxelize, voxels, whole};
use crate::support::warnings::with_warnings;

const GREY: [u8; 4] = [231, 231, 231, 255];
/// The top left, top right, bottom left and bottom right of [`quarters`].
const QUARTERS: [[u8; 4]; 4] = [RED, GREEN, BLUE, WHITE];

/// A rectangle of 4 by 2 in the plane z = 0, with u along x and v along y.
const PANEL: &str = "mtllib my paints.mtl\nv 0 0 0\nv 4 0 0\nv 4 2 0\nv 0 2 0\nvt 1 1\nvt 0 1\nvt 0 0\nvt 1 0\n\
                     usemtl Material #1\nf 1/3 2/-1 3/1 4/2\n";

fn quarters() -> Vec<u8> {
    png(16, 10, |x, y| QUARTERS[(x / 8 + y / 5 * 2) as usize])
}

/// A grey JPEG of one block, whose only coefficient lifts it from 128 to 192.
fn jpeg() -> Vec<u8> {
    let segment = |marker: u8, body: &[u8]| [&[0xff, marker, 0, body.len() as u8 + 2], body].concat();
    let one_code = |table: u8, symbol: u8| segment(0xc4, &[&[table, 1][..], &[0; 15], &[symbol]].concat());
    let steps = segment(0xdb, &[&[0][..], &[16; 64]].concat());
    let (frame, scan) = (segment(0xc0, &[8, 0, 8, 0, 8, 1, 1, 0x11, 0]), segment(0xda, &[1, 1, 0, 0, 63, 0]));
    [vec![0xff, 0xd8], steps, frame, one_code(0, 6), one_code(0x10, 0), scan, vec![0b0100_0000, 0xff, 0xd9]].concat()
}

/// [`PANEL`] with a material of these lines, and a texture in `maps/wood grain.png`.
fn panel(material: &str, texture: &[u8]) -> Result<Volume> {
    let folder = Folder::new();
    folder.write("my paints.mtl", format!("newmtl Material #2\nKd 1 0 1\nnewmtl Material #1\n{material}\n"));
    folder.write("maps/wood grain.png", texture);
    voxelize(&folder.write("panel.obj", PANEL), 32, false)
}

fn quarter_colors(volume: &Volume) -> [[u8; 4]; 4] {
    [[1.0, 1.5, 0.0], [3.0, 1.5, 0.0], [1.0, 0.5, 0.0], [3.0, 0.5, 0.0]].map(|point| voxel_at(volume, point))
}

#[test]
fn a_texture_has_v_up_and_replaces_kd() {
    let (volume, warnings) = with_warnings(|| panel("Kd 0 0 0\nmap_Kd .\\maps\\Wood Grain.PNG", &quarters()).unwrap());
    assert_eq!((quarter_colors(&volume), &*warnings), (QUARTERS, ""));
    assert_eq!(voxel_at(&volume, [0.0; 3]), BLUE);
}

#[test]
fn the_options_of_a_map_move_repeat_clamp_and_scale_it() {
    for (options, expected) in [
        ("-o 0.5", [GREEN, RED, WHITE, BLUE]),
        ("-bm 0.2 -s 1 -1 1 -blendu on -o -3 0 0", [BLUE, WHITE, RED, GREEN]),
        ("-clamp on -o 0.5 0", [GREEN, GREEN, WHITE, WHITE]),
        ("-mm 1 -1", QUARTERS.map(|[red, green, blue, _]| [!red, !green, !blue, 255])),
    ] {
        let volume = panel(&format!("map_Kd {options} maps/wood grain.png"), &quarters()).unwrap();
        assert_eq!(quarter_colors(&volume), expected, "{options}");
    }
}

#[test]
fn texels_finer_than_a_voxel_are_averaged_in_linear_light() {
    let stripes = png(512, 256, |x, _| if x % 4 == 0 { WHITE } else { [0, 0, 0, 255] });
    let volume = panel("map_Kd maps/wood grain.png", &stripes).unwrap();
    assert!(voxels(&volume, whole(&volume, 0)).iter().all(|voxel| voxel[0].abs_diff(137) <= 1));
}

#[test]
fn a_jpeg_is_known_by_its_content() {
    assert_eq!(quarter_colors(&panel("map_Kd maps/wood grain.png", &jpeg()).unwrap()), [[192, 192, 192, 255]; 4]);
}

#[test]
fn a_tga_or_a_bmp_is_read_the_right_way_up() {
    for (name, format) in [("a.TGA", image::ImageFormat::Tga), ("a.bmp", image::ImageFormat::Bmp)] {
        let (folder, mut bytes) = (Folder::new(), std::io::Cursor::new(Vec::new()));
        let picture = image::RgbaImage::from_fn(16, 10, |x, y| QUARTERS[(x / 8 + y / 5 * 2) as usize].into());
        picture.write_to(&mut bytes, format).unwrap();
        folder.write(name, bytes.into_inner());
        folder.write("my paints.mtl", format!("newmtl Material #1\nmap_Kd {name}\n"));
        assert_eq!(quarter_colors(&voxelize(&folder.write("a.obj", PANEL), 32, false).unwrap()), QUARTERS, "{name}");
    }
}

#[test]
fn d_tr_and_map_d_make_glass_and_cut_outs() {
    let glass = [255, 0, 0, 102];
    for (lines, colors, expected) in [
        ("d 0.4", [WHITE; 2], [glass; 2]),
        ("Tr 0,6", [WHITE; 2], [glass; 2]),
        ("d 1\nTr 1", [WHITE; 2], [RED; 2]),
        ("map_Kd MAP", [BLUE, CLEAR], [BLUE, BLACK]),
        ("map_Kd MAP\nmap_d MAP", [BLUE, CLEAR], [BLUE, CLEAR]),
        ("map_d MAP", [WHITE, [102, 102, 102, 255]], [RED, glass]),
        ("d 0.4\nmap_d -imfchan b MAP", [GREEN, BLUE], [CLEAR, glass]),
    ] {
        let volume = panel(&format!("Kd 1 0 0\n{}", lines.replace("MAP", "maps/wood grain.png")), &halves(colors));
        assert_eq!(quarter_colors(&volume.unwrap())[..2], expected, "{lines}");
    }
}

#[test]
fn ke_and_its_map_give_light() {
    for (lines, expected) in [
        ("Ke 0 0 0", [(BLACK, None); 2]),
        ("Ke 0 0 9", [(BLUE, Some(255)); 2]),
        ("Ke 1 0 0\nmap_Ke maps/wood grain.png", [(RED, Some(255)), (BLACK, Some(0))]),
        ("map_Ke maps/wood grain.png", [(WHITE, Some(255)), (BLACK, Some(0))]),
    ] {
        let volume = panel(&format!("Kd 0\n{lines}"), &halves([WHITE, BLACK])).unwrap();
        let found = [1.0, 3.0].map(|x| (voxel_at(&volume, [x, 1.0, 0.0]), emission_at(&volume, [x, 1.0, 0.0])));
        assert_eq!(found, expected, "{lines}");
    }
}

#[test]
fn keywords_may_be_in_capitals_and_what_is_not_read_is_named() {
    let folder = Folder::new();
    folder.write("my paints.mtl", "NEWMTL MATERIAL #1\nMAP_KD -O 0,5 A.PNG\nDISP A.PNG\n");
    folder.write("a.png", quarters());
    let path = folder.write("a.obj", PANEL.to_uppercase() + "surf 0 1 0 1 1 2 3 4\n");
    let (volume, warnings) = with_warnings(|| voxelize(&path, 32, false).unwrap());
    assert_eq!(quarter_colors(&volume), [GREEN, RED, WHITE, BLUE]);
    assert!(warnings.contains("displacement") && warnings.contains("free-form"), "{warnings}");
}

#[test]
fn kd_is_linear_and_may_be_one_grey() {
    assert_eq!(voxel_at(&panel("Kd 0.5 0 1", b"").unwrap(), [1.0; 3]), [188, 0, 255, 255]);
    assert_eq!(voxel_at(&panel("Kd 0,5", b"").unwrap(), [1.0; 3]), [188, 188, 188, 255]);
}

#[test]
fn a_texture_from_another_machine_is_found_beside_the_library() {
    for name in ["C:\\Users\\a b\\skin.png", "/no such folder/skin.png", "\"skin.png\""] {
        let folder = Folder::new();
        folder.write("my paints.mtl", format!("newmtl Material #1\nmap_Kd {name}\n"));
        folder.write("Textures/skin.png", quarters());
        assert_eq!(quarter_colors(&voxelize(&folder.write("a.OBJ", PANEL), 32, false).unwrap()), QUARTERS, "{name}");
    }
}

#[cfg(unix)]
#[test]
fn a_texture_named_in_latin_1_is_refused_and_not_left_out() {
    let folder = Folder::new();
    folder.write("my paints.mtl", b"newmtl Material #1\nmap_Kd b\xe9ton.png\n");
    folder.write("béton.png", quarters());
    assert_refused(voxelize(&folder.write("a.obj", PANEL), 32, false), &["my paints.mtl", "ton.png", "UTF-8"]);
}

#[test]
fn a_name_that_looks_like_a_network_share_is_not_followed() {
    let elsewhere = Folder::new();
    let local = elsewhere.write("skin.png", quarters());
    let color =
        |prefix: &str| voxel_at(&panel(&format!("map_Kd {prefix}{}", local.display()), b"").unwrap(), [1.0, 1.5, 0.0]);
    assert_eq!([color(""), color("/")], [RED, GREY]);
}

#[test]
fn a_missing_library_or_texture_is_a_warning() {
    let (volume, warnings) = with_warnings(|| voxelize(&Folder::new().write("a.obj", PANEL), 8, false).unwrap());
    assert!(warnings.contains("my paints.mtl") && warnings.lines().count() == 1, "{warnings}");
    assert_eq!(voxel_at(&volume, [1.0; 3]), GREY);
    for name in ["gone.png", "maps/wood grain.png"] {
        let (volume, warnings) = with_warnings(|| panel(&format!("Kd 0 1 0\nmap_Kd {name}"), b"DDS ").unwrap());
        assert!(warnings.contains(name), "{warnings}");
        assert_eq!(voxel_at(&volume, [1.0; 3]), GREEN);
    }
}

#[test]
fn a_broken_library_texture_or_uv_index_is_refused() {
    assert_refused(panel("Kd 0.5 0.2", b""), &["my paints.mtl", "line 4", "Kd"]);
    assert_refused(panel("map_Kd -s a.png", b""), &["my paints.mtl", "line 4", "no number"]);
    for cut in [&quarters()[..60], &jpeg()[..90]] {
        assert_refused(panel("map_Kd maps/wood grain.png", cut), &["wood grain.png", "broken"]);
    }
    let folder = Folder::new();
    folder.write("my paints.mtl", "newmtl Material #1\nmap_Kd a.png\n");
    folder.write("a.png", quarters());
    assert_refused(
        voxelize(&folder.write("a.obj", PANEL.replace("4/2", "4/5")), 8, false),
        &["a.obj", "line 11", "4/5"],
    );
}

#[test]
fn vertex_colours_blend_in_linear_light_whether_they_run_to_1_or_255() {
    for full in ["1", "255"] {
        let text = "v 0 0 0 F 0 0\nv 4 0 0 0 0 F\nv 4 2 0 0 0 F\nv 0 2 0 F 0 0\nf 1 2 3 4\n".replace('F', full);
        let volume = voxelize(&Folder::new().write("a.obj", text), 5, false).unwrap();
        assert_eq!([0.1, 2.0].map(|x| voxel_at(&volume, [x, 1.0, 0.0])), [[243, 0, 89, 255], [188, 0, 188, 255]]);
    }
}

#[test]
fn a_ply_takes_its_texture_by_vertex_or_by_corner_and_else_its_colours() {
    let ply = |vertex: &str, face: &str, rows: [&str; 5]| {
        format!(
            "ply\nformat ascii 1.0\ncomment TextureFile  a b.png \nelement vertex 4\nproperty float x\nproperty float y\n\
             property float z\n{vertex}element face 1\nproperty list uchar int vertex_indices\n{face}end_header\n\
             0 0 0 {}\n4 0 0 {}\n4 2 0 {}\n0 2 0 {}\n4 1 2 3 0 {}\n",
            rows[0], rows[1], rows[2], rows[3], rows[4]
        )
    };
    let (folder, rgb) = (Folder::new(), "property uchar red\nproperty uchar green\nproperty uchar blue\n");
    let colors = |text: &str| quarter_colors(&voxelize(&folder.write("a.ply", text), 32, false).unwrap());
    let by_vertex = ply("property float s\nproperty float t\n", rgb, ["0 0", "1 0", "1 1", "0 1", "0 0 255"]);
    let by_corner =
        ply(rgb, "property list uchar float texcoord\n", ["9 80 7", "9 80 7", "9 80 7", "9 80 7", "8 1 0 1 1 0 1 0 0"]);
    assert_eq!([colors(&by_vertex), colors(&by_corner)], [[BLUE; 4], [[9, 80, 7, 255]; 4]]);
    let by_material = ply("", "property int material_index\n", ["", "", "", "", "1"]);
    let by_material = by_material.replace("end_header", &format!("element material 2\n{rgb}end_header"));
    assert_eq!(colors(&(by_material + "255 0 0\n0 255 0\n")), [GREEN; 4]);
    folder.write("a b.png", quarters());
    assert_eq!([colors(&by_vertex), colors(&by_corner)], [QUARTERS; 2]);
}

#[test]
fn a_mutated_obj_library_or_texture_is_voxelized_or_refused() {
    let library = b"newmtl Material #1\nKd 0.1 0.2 0.3\nmap_Kd -s 2 3 1 -clamp off -mm 0 1 a.png\n";
    let files =
        [("a.obj", PANEL.into()), ("my paints.mtl", library.to_vec()), ("a.png", jpeg()), ("a.png", quarters())];
    for (name, valid) in &files {
        let folder = Folder::new();
        files.iter().for_each(|(name, bytes)| drop(folder.write(name, bytes)));
        for_each_mutant(valid, 400, |mutant| {
            folder.write(name, mutant);
            match voxelize(&folder.path("a.obj"), 9, mutant.len() % 2 == 0) {
                Ok(volume) => assert!(volume.census().unwrap().voxels > 0),
                refused => assert_refused(refused, &[name]),
            }
        });
    }
}
