//! One OBJ file, read and written.

use std::collections::HashMap;

use shellvox::glam::{DQuat, DVec3, dvec3};
use shellvox::{ErrorKind, Mesh, Result};

use crate::support::files::{Folder, assert_refused};
use crate::support::mutation::for_each_mutant;

const VERTICES: &str = "v 0.001 0 -2\nv 3.5 0.25 1\nv 1 4 0.5\nv -1 1.5 7\n";
const FACES: &str = "f 1 3 2\nf 1 2 4\nf 2 3 4\nf 3 1 4\n";

fn tetrahedron() -> Mesh {
    let positions = vec![dvec3(0.001, 0.0, -2.0), dvec3(3.5, 0.25, 1.0), dvec3(1.0, 4.0, 0.5), dvec3(-1.0, 1.5, 7.0)];
    Mesh::new(positions, vec![[0, 2, 1], [0, 1, 3], [1, 2, 3], [2, 0, 3]]).unwrap()
}

fn open(bytes: impl AsRef<[u8]>) -> Result<Mesh> {
    Mesh::open(Folder::new().write("my model.OBJ", bytes))
}

#[test]
fn every_ordinary_spelling_gives_the_clean_mesh() {
    let clean = format!("{VERTICES}{FACES}");
    for text in [
        clean.clone(),
        format!("\u{feff}{clean}"),
        format!("{clean}\x1a"),
        clean.trim_end().to_owned(),
        clean.replace('\n', "\r\n"),
        clean.replace('\n', "\r"),
        clean.replace('\n', " \n\n\t"),
        clean.replace(' ', "\t "),
        clean.replace('\n', " # v 9 9 9\n"),
        clean.replace('\n', "#tight\n# C:\\models\\\n"),
        clean.replace('\n', " # C:\\models\\\n"),
        clean.replace(' ', " \\\r\n"),
        clean.replace('.', ","),
        clean.replace("0.001", "1e-3").replace("3.5", "+.35E+01"),
        VERTICES.replace('\n', " 0.2 0.4 1\n") + FACES,
        VERTICES.replace('\n', " 1.0\n") + FACES,
        format!("{FACES}{VERTICES}"),
        format!("mtllib absent.mtl\n{VERTICES}l 1 2 3\np 4\nvp 0.5\ns off\n{FACES}"),
        format!("{VERTICES}vt 0 0\nvn 0 1 0\no a\nf 1/1 3/1 2/1\ng b\nusemtl Material #2\nf 1//1 2//1 4//1\n")
            + "o c\nf 2/1/1 3/1/1 4/1/1\nf 3// 1// 4//\n",
        "v 0.001 0 -2\nv 3.5 0.25 1\nv 1 4 0.5\nf -3 -1 -2\nv -1 1.5 7\nf -4 -3 -1\nf 2 -2 4\nf -2 -4 -1\n".to_owned(),
    ] {
        assert_eq!(open(&text).expect(&text), tetrahedron(), "{text}");
    }
}

#[test]
fn latin_1_and_marked_utf_16_give_the_clean_mesh() {
    let clean = format!("{VERTICES}{FACES}");
    assert_eq!(open([b"# caf\xe9\no t\xeate\n", clean.as_bytes()].concat()).unwrap(), tetrahedron());
    for order in [u16::to_le_bytes, u16::to_be_bytes] {
        let open = |text: &str| open(text.encode_utf16().flat_map(order).collect::<Vec<u8>>());
        assert_eq!(open(&format!("\u{feff}{clean}")).unwrap(), tetrahedron());
        assert_refused(open(&clean), &["byte order mark", "UTF-8"]);
    }
}

#[test]
fn unused_and_repeated_vertices_keep_their_places() {
    let mesh = open(format!("v 9 9 9\n{VERTICES}v 1 4 0.5\nf 6 2 3\nf 2 2 3\n")).unwrap();
    assert_eq!(mesh.positions().len(), 6);
    assert_eq!(mesh.triangles(), [[5, 1, 2], [1, 1, 2]]);
}

#[test]
fn a_broken_line_is_named_with_its_cause() {
    for (line, cause) in [
        ("v 1 2", "only 2 of 3"),
        ("v 1 nan 3", "\"nan\""),
        ("v 1 2 -inf", "\"-inf\""),
        ("v 1 2 1e999", "\"1e999\""),
        ("v 1 2 -1.#IND00", "\"-1.#IND00\""),
        ("v 1 2 3v 4 5 6", "\"3v\" is not a number"),
        ("v 1,250 0.5 3", "comma"),
        ("v 1, 2, 3", "comma"),
        ("v1 2 3", "not an OBJ keyword"),
        ("v\u{a0}1 2 3", "not an OBJ keyword"),
        ("\0\0\0\0", "zero bytes"),
        ("f 1 2", "only 2 of at least 3"),
        ("f 1 2 5", "vertex 5, but the file has 4"),
        ("f 1 2 -5", "vertex -5"),
        ("f 0 1 2", "counts from 1"),
        ("f 1 2 4294967299", "not a vertex index"),
        ("f 1 2 3/1f 1 2 4", "not a vertex index"),
        (&format!("f{}", " 1".repeat(16_385)), "limit is 16384"),
    ] {
        let text = format!("{VERTICES}g a \\\n b\n{line}\n{FACES}").replace('\n', "\r\n");
        assert_refused(open(text), &["my model.OBJ: line 7: ", cause]);
    }
}

#[test]
fn a_file_that_shows_a_cut_in_its_last_line_is_refused() {
    for last in ["f 1 2", "f 1/1/1 2/2/2 3/3", "f 1//1 2//2 3//", "f 1 2 1", "f 1 2 3 \\", "vn 0 1", "v 1 2 3e", "usem"]
    {
        assert_refused(open(format!("{VERTICES}{FACES}{last}")), &["line 9", "cut off"]);
    }
}

#[test]
fn what_is_not_an_obj_mesh_is_named() {
    let folder = Folder::new();
    assert_refused(open(""), &["my model.OBJ", "no faces"]);
    assert_refused(open(VERTICES), &["my model.OBJ", "no faces"]);
    assert_refused(Mesh::open(folder.path("absent.obj")), &["absent.obj", "check the path"]);
    assert_refused(Mesh::open(folder.write("a.usd", "")), &["a.usd", "a .usd file", ".obj"]);
    assert_refused(tetrahedron().save(folder.path("a.stl")), &["a.stl", ".obj"]);
}

/// One face on an oblique plane, with six decimals, and that plane's normal.
fn oblique_face(outline: &[[i32; 2]]) -> (Mesh, DVec3) {
    let turn = DQuat::from_axis_angle(dvec3(1.0, -2.0, 0.7).normalize(), 2.2);
    let points = outline.iter().map(|&[x, y]| turn * dvec3(x.into(), y.into(), 0.0) + dvec3(40.0, -7.0, 3.0));
    let vertices: String = points.map(|DVec3 { x, y, z }| format!("v {x:.6} {y:.6} {z:.6}\n")).collect();
    let corners: String = (1..=outline.len()).map(|corner| format!(" {corner}")).collect();
    (open(format!("{vertices}f{corners}\n")).unwrap(), turn * DVec3::Z)
}

/// The edges that no other triangle runs along the other way must be exactly those of the face.
fn assert_keeps_every_edge(mesh: &Mesh) {
    let count = mesh.positions().len() as u32;
    assert_eq!(mesh.triangles().len() as u32, count - 2);
    let edges = mesh.triangles().iter().flat_map(|&[a, b, c]| [(a, b), (b, c), (c, a)]);
    let mut balance = HashMap::new();
    for (from, to) in edges.chain((0..count).map(|corner| ((corner + 1) % count, corner))) {
        *balance.entry((from.min(to), from.max(to))).or_insert(0) += if from < to { 1 } else { -1 };
    }
    assert!(balance.values().all(|&sum| sum == 0), "{:?}", mesh.triangles());
}

#[test]
fn a_concave_face_is_tiled_from_any_corner_in_either_direction() {
    let dart = vec![[0, 0], [5, 1], [1, 1], [1, 4]];
    let comb = vec![[0, 0], [2, 0], [4, 0], [7, 0], [7, 5], [6, 1], [4, 1], [4, 3], [3, 3], [3, 1], [0, 1]];
    let straight_sides = vec![[0, 0], [1, 0], [2, 0], [6, 0], [4, 1], [2, 2], [0, 3], [0, 1]];
    let keyhole = vec![[0, 0], [9, 0], [9, 7], [0, 7], [0, 0], [2, 1], [2, 4], [5, 4], [5, 1], [2, 1]];
    for mut outline in [dart, comb, straight_sides, keyhole] {
        for facing in [1.0, -1.0] {
            for _ in 0..outline.len() {
                let (mesh, normal) = oblique_face(&outline);
                assert_keeps_every_edge(&mesh);
                for triangle in mesh.triangles() {
                    let [a, b, c] = triangle.map(|corner| mesh.positions()[corner as usize]);
                    // Twice the area of a triangle on the lattice is a whole number.
                    assert!(facing * (b - a).cross(c - a).dot(normal) > 0.99, "{triangle:?} of {outline:?}");
                }
                outline.rotate_left(1);
            }
            outline.reverse();
        }
    }
}

#[test]
fn flat_and_self_crossing_faces_keep_their_edges() {
    let scribble: Vec<[i32; 2]> = (0..500).map(|n| [n * n % 101, n * 37 % 89]).collect();
    for outline in [&[[0, 0], [1, 0], [2, 0], [5, 0]][..], &[[1, 1]; 5], &[[0, 0], [2, 2], [2, 0], [0, 2]], &scribble] {
        assert_keeps_every_edge(&oblique_face(outline).0);
    }
}

#[test]
fn a_saved_mesh_is_short_and_keeps_its_shape_at_any_scale() {
    let folder = Folder::new();
    let path = folder.path("new/saved.obj");
    let moved = |change: &dyn Fn(DVec3) -> DVec3| {
        let mesh = tetrahedron();
        Mesh::new(mesh.positions().iter().map(|&point| change(point)).collect(), mesh.triangles().to_vec()).unwrap()
    };
    moved(&|point| point - 1e-13).save(&path).unwrap();
    assert_eq!(std::fs::read_to_string(&path).unwrap(), format!("{VERTICES}{FACES}"));
    for mesh in [moved(&|point| point / 3e9), moved(&|point| point / 3.0 + 1e6)] {
        mesh.save(&path).unwrap();
        let read = Mesh::open(&path).unwrap();
        let near = |(a, b): (&DVec3, &DVec3)| a.abs_diff_eq(*b, 1e-8 * mesh.bounds().diagonal());
        assert!(read.positions().iter().zip(mesh.positions()).all(near));
    }
}

#[test]
fn a_mutated_obj_is_read_or_blamed() {
    let valid = format!("# a\n{VERTICES}v 2 2 \\\n 2 1 0 0\nvt 0 1\n{FACES}f 1/1 2/1 -1/1 3/1 4/1\n");
    open(&valid).unwrap();
    let folder = Folder::new();
    for_each_mutant(valid.as_bytes(), 1000, |bytes| {
        if let Err(error) = Mesh::open(folder.write("mutant.obj", bytes)) {
            assert!(error.kind() == ErrorKind::Input && error.to_string().contains("mutant.obj"), "{error}");
        }
    });
}
