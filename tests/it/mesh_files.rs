//! The geometry of PLY and STL files.

use shellvox::glam::Vec3;
use shellvox::{Mesh, Result};

use crate::support::command::shellvox;
use crate::support::files::{Folder, assert_refused};
use crate::support::mutation::for_each_mutant;
use crate::support::voxels::{voxel_at, voxelize};

const POSITIONS: [[f32; 3]; 4] = [[0.5, -1.0, 2.0], [1.25, 3.0, 2.5], [4.0, 0.0, 1.5], [1.0, 0.75, -7.0]];
const TRIANGLES: [[u32; 3]; 4] = [[0, 1, 2], [0, 3, 1], [1, 3, 2], [2, 3, 0]];

fn tetrahedron() -> Mesh {
    Mesh::new(POSITIONS.map(|at| Vec3::from(at).as_dvec3()).to_vec(), TRIANGLES.to_vec()).unwrap()
}

fn open(name: &str, bytes: impl AsRef<[u8]>) -> Result<Mesh> {
    Mesh::open(Folder::new().write(name, bytes))
}

/// Its 15 lines declare properties and elements that are of no use, and the axes out of order.
fn ply_header(format: &str) -> String {
    format!(
        "ply\nformat {format} 1.0\ncomment a test\nelement vertex 4\nproperty float z\nproperty short quality\n\
         property float32 x\nproperty double y\nelement nothing 99999999999999\nelement face 4\n\
         property list uchar int vertex_index\nproperty uint8 flags\nelement edge 1\nproperty list uchar char ends\n\
         end_header\n"
    )
}

fn text_ply() -> String {
    let vertices = POSITIONS.map(|[x, y, z]| format!("{z} -5 {x} {y}\n")).concat();
    ply_header("ascii") + &vertices + &TRIANGLES.map(|[a, b, c]| format!("3 {a} {b} {c} 7\n")).concat() + "2 0 1\n"
}

fn binary_ply(big: bool) -> Vec<u8> {
    let order = |bytes: &[u8]| if big { bytes.iter().rev().copied().collect() } else { bytes.to_vec() };
    let vertex = |[x, y, z]: [f32; 3]| {
        [&z.to_le_bytes()[..], &[9, 9], &x.to_le_bytes(), &f64::from(y).to_le_bytes()].map(order).concat()
    };
    let face = |corners: [u32; 3]| [vec![3], corners.map(|at| order(&at.to_le_bytes())).concat(), vec![7]].concat();
    let header = ply_header(if big { "binary_big_endian" } else { "binary_little_endian" });
    [header.into_bytes(), POSITIONS.map(vertex).concat(), TRIANGLES.map(face).concat(), vec![2, 0, 1]].concat()
}

fn text_stl() -> String {
    let vertex =
        |at: u32| POSITIONS[at as usize].iter().fold("  vertex".to_owned(), |line, x| format!("{line} {x:e}")) + "\n";
    let facet = |corners: [u32; 3]| {
        format!("facet normal 0 0 0\n outer loop\n{} endloop\nendfacet\n", corners.map(vertex).concat())
    };
    format!("solid\tpart\n{}endsolid part\n", TRIANGLES.map(facet).concat())
}

fn binary_stl(title: &[u8], attribute: u16) -> Vec<u8> {
    let mut bytes = [title, &[b' '; 80][title.len()..], &4_u32.to_le_bytes()].concat();
    for corners in TRIANGLES {
        let numbers = [f32::NAN; 3].into_iter().chain(corners.into_iter().flat_map(|at| POSITIONS[at as usize]));
        bytes.extend(numbers.flat_map(f32::to_le_bytes).chain(attribute.to_le_bytes()));
    }
    bytes
}

fn valid_files() -> [(&'static str, Vec<u8>); 5] {
    let [text, binary] = [("a.stl", text_stl().into()), ("a.STL", binary_stl(b"solid part", 0))];
    [("a.ply", text_ply().into()), ("a.PLY", binary_ply(false)), ("a.ply", binary_ply(true)), text, binary]
}

#[test]
fn every_encoding_gives_the_same_mesh() {
    for (name, bytes) in valid_files() {
        assert_eq!(open(name, bytes).unwrap(), tetrahedron());
    }
}

#[test]
fn untidy_text_gives_the_same_mesh() {
    let latin = text_ply().into_bytes();
    let latin = [&latin[..29], b"\xe9", &latin[29..]].concat();
    let signed = text_ply().replace("comment a test", "Created in Blender 2.4");
    let texts = [text_ply().replace('\n', " \r\n"), text_ply().replace('\n', "\r"), text_ply().to_uppercase(), signed];
    let utf_16 = |text: String| Vec::from_iter(format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes));
    assert_eq!(open("a.stl", utf_16(text_stl())).unwrap(), tetrahedron());
    for ply in texts.map(String::into_bytes).into_iter().chain([latin, utf_16(text_ply())]) {
        assert_eq!(open("a.ply", ply).unwrap(), tetrahedron());
    }
    let two_solids = text_stl().replacen("endfacet\n", "endfacet\nendsolid\nsolid b\n", 1);
    for stl in [two_solids, text_stl().to_uppercase().replace('\n', "\r\n"), format!("\u{feff}{}", text_stl().trim())] {
        assert_eq!(open("a.stl", stl).unwrap(), tetrahedron());
    }
}

#[test]
fn a_concave_ply_face_is_tiled() {
    let text = "ply\nformat ascii 1.0\nelement vertex 4\nproperty int x\nproperty int y\nproperty int z\nelement face 1\n\
                property list uchar int vertex_indices\nend_header\n0 0 0\n2 1 0\n4 0 0\n2 3 0\n4 0 1 2 3\n";
    let mesh = open("a.ply", text).unwrap();
    assert!(
        mesh.triangles().len() == 2
            && mesh.triangles().iter().all(|triangle| triangle.contains(&1) && triangle.contains(&3))
    );
}

#[test]
fn a_plys_strips_are_wound_alike() {
    let text = text_ply().replace("element face 4", "element tristrips 1");
    let text = text[..text.find("3 0 1 2").unwrap()].to_owned() + "8 0 1 2 3 -1 0 3 1 7\n2 0 1\n";
    assert_eq!(open("a.ply", text).unwrap().triangles(), [[0, 1, 2], [1, 3, 2], [0, 3, 1]]);
}

#[test]
fn a_broken_ply_is_refused_with_its_place() {
    for (from, to, parts) in [
        ("ply\n", "plx\n", ["line 1", "begin"]),
        ("double", "quad", ["line 8", "quad"]),
        ("float z", "float w", ["line 4", "x, y and z"]),
        ("2 -5 0.5", "2 0.5", ["line 16", "too few"]),
        ("2 -5 0.5", "nan -5 0.5", ["line 16", "NaN"]),
        ("3 0 3 1", "3 0 4 1", ["line 21", "vertex 4"]),
        ("3 0 3 1", "3 0 3 1 2", ["line 21", "too many"]),
        ("3 0 3 1", "2 0 3", ["line 21", "2 corners"]),
        ("edge 1", "edge 0", ["line 24", "goes on"]),
        ("edge 1", "edge 4000000000000", ["byte", "cut off"]),
    ] {
        assert_refused(open("a.ply", text_ply().replacen(from, to, 1)), &["a.ply", parts[0], parts[1]]);
    }
}

#[test]
fn a_broken_stl_is_refused_with_its_place() {
    assert_refused(open("a.stl", text_stl().replacen("5e-1", "inf", 1)), &["a.stl", "line 4", "inf"]);
    assert_refused(open("a.stl", text_stl().replacen("  vertex 5e-1 -1e0 2e0\n", "", 1)), &["line 6", "2 corners"]);
    let mut bytes = binary_stl(b"solid", 0);
    bytes[146..150].copy_from_slice(&f32::NAN.to_le_bytes());
    assert_refused(open("a.stl", &bytes), &["byte 146", "NaN"]);
    bytes[80..84].fill(255);
    assert_refused(open("a.stl", &bytes), &["byte 80", "4294967295 triangles"]);
}

#[test]
fn a_file_cut_anywhere_is_refused_or_has_lost_nothing() {
    for (name, bytes) in valid_files() {
        for length in 0..bytes.len() {
            match open(name, &bytes[..length]) {
                Ok(mesh) => assert_eq!(mesh, tetrahedron(), "{name} at {length}"),
                refused => assert_refused(refused, &[name]),
            }
        }
    }
}

#[test]
fn a_mutated_file_is_voxelized_or_refused() {
    let folder = Folder::new();
    for (name, valid) in valid_files() {
        for_each_mutant(&valid, 500, |mutant| match voxelize(&folder.write(name, mutant), 9, mutant.len() % 2 == 0) {
            Ok(volume) => assert!(volume.census().unwrap().voxels > 0),
            refused => assert_refused(refused, &[name]),
        });
    }
}

#[test]
fn a_binary_stl_has_the_colours_of_either_convention() {
    let magics = b"COLOR=\x10\x20\x30\xff";
    for (title, attribute, color) in [
        (&b""[..], 0x801f, [0, 0, 255, 255]),
        (b"", 0x001f, [231, 231, 231, 255]),
        (magics, 0x001f, [255, 0, 0, 255]),
        (magics, 0x801f, [16, 32, 48, 255]),
    ] {
        let volume = voxelize(&Folder::new().write("a.stl", binary_stl(title, attribute)), 30, true).unwrap();
        assert_eq!(voxel_at(&volume, [1.7, 0.7, -0.25]), color);
    }
}

#[test]
fn info_describes_ply_and_stl_files() {
    let folder = Folder::new();
    for (name, bytes) in valid_files() {
        let output = shellvox().args(["info", "--json"]).arg(folder.write(name, bytes)).output();
        let facts: serde_json::Value = serde_json::from_slice(&output.unwrap().stdout).unwrap();
        assert!(facts["vertices"] == 4 && facts["triangles"] == 4 && facts["bounds"]["min"][2] == -7.0, "{facts}");
    }
}
