//! Folders and patterns of OBJ, PLY and STL files.

use shellvox::glam::{DVec3, dvec3};
use shellvox::{Animation, FramePattern, Mesh};

use crate::support::blocks::{block, block_mesh};
use crate::support::files::{Folder, assert_refused};
use crate::support::models::{assert_posed, capsule, wedge};
use crate::support::warnings::with_warnings;

/// Indices of two digits, so that a cut can leave a valid one.
const FACES: &str = "f 1 2 3\nf 2 4 3 5\nf 6 7 8\nf 9 10 11 12\n";

/// Twelve vertices, which all depend on `moment`.
fn pose(moment: i64) -> Vec<DVec3> {
    let vertex =
        |n: i32| dvec3(n.into(), (n * n % 7).into(), f64::from(n % 5) + 0.125) + dvec3(0.5, -2.0, 1.0) * moment as f64;
    (0..12).map(vertex).collect()
}

fn vertices(moment: i64) -> String {
    pose(moment).iter().map(|DVec3 { x, y, z }| format!("v {x} {y} {z}\n")).collect()
}

fn fixed_width_vertices(moment: i64) -> String {
    pose(moment).iter().map(|DVec3 { x, y, z }| format!("v {x:.6} {y:.6} {z:.6}\n")).collect()
}

fn folder_of(frames: &[(&str, i64)]) -> Folder {
    let folder = Folder::new();
    for &(name, moment) in frames {
        folder.write(name, vertices(moment) + FACES);
    }
    folder
}

/// Asserts the frames' numbers, and that each has the pose of that moment.
#[track_caller]
fn assert_frames(animation: &Animation, frames: &[i64]) {
    assert_eq!(animation.frames(), frames);
    for &frame in frames {
        assert_eq!(animation.mesh_at(frame as f64 / animation.fps()).unwrap().positions(), pose(frame));
    }
}

#[test]
fn frames_keep_their_numbers_in_numeric_order_and_gaps_are_reported() {
    let folder = folder_of(&[("m_10.obj", 10), ("m_2.OBJ", 2), ("m_1.obj", 1), ("m_9.Obj", 9)]);
    for mesh in ["", "m_#.obj", "m_%d.OBJ", "m_$F.obj", "m_*.obj", "*", "?_*.obj"] {
        let (animation, warnings) = with_warnings(|| Animation::open(folder.path(mesh)).unwrap());
        assert_frames(&animation, &[1, 2, 9, 10]);
        assert_eq!(animation.rest().positions(), pose(1));
        assert!(warnings.contains("missing: 3-8;"), "{warnings}");
    }
    assert_frames(&Animation::open(folder.path("m_?.obj")).unwrap(), &[1, 2, 9]);
}

#[test]
fn the_last_run_of_digits_is_the_frame_and_other_files_do_not_count() {
    for (names, frames) in [
        (["0.obj", "1.obj"], [0, 1]),
        (["hero_v2.1001.obj", "hero_v2.1002.obj"], [1001, 1002]),
        (["run-7 final.obj", "run-8 final.obj"], [7, 8]),
        (["run.-001.obj", "run.0000.obj"], [-1, 0]),
    ] {
        let folder = folder_of(&[(names[0], frames[0]), (names[1], frames[1]), ("rest.obj", 5)]);
        for other in ["0.mtl", "1.mtl", "._0.obj"] {
            folder.write(other, [0, 5, 22, 7]);
        }
        let (animation, warnings) = with_warnings(|| Animation::open(folder.path("")).unwrap());
        assert_frames(&animation, &frames);
        assert_eq!(warnings, "");
    }
}

#[test]
fn padding_is_a_minimum() {
    let folder = folder_of(&[("a.9999.obj", 9999), ("a.10000.obj", 10_000), ("a.7.obj", 7)]);
    for mesh in ["a.####.obj", "a.%04d.obj", "a.$F4.obj"] {
        let (animation, warnings) = with_warnings(|| Animation::open(folder.path(mesh)).unwrap());
        assert_frames(&animation, &[9999, 10_000]);
        assert!(warnings.contains("a.7.obj"), "{warnings}");
    }
}

#[test]
fn a_pattern_reads_the_names_that_it_writes() {
    let folder = Folder::new();
    let pattern = FramePattern::parse(&folder.path("a###b.obj")).unwrap();
    for frame in -2..2 {
        std::fs::write(pattern.path(frame as f64), vertices(frame) + FACES).unwrap();
    }
    assert_frames(&Animation::open(folder.path("a###b.obj")).unwrap(), &[-2, -1, 0, 1]);
}

#[test]
fn one_file_is_a_still_whatever_its_name() {
    let folder = folder_of(&[("take#3.obj", 0), ("take4.obj", 4), ("only/rest.obj", 0)]);
    for mesh in ["take#3.obj", "only"] {
        assert_frames(&Animation::open(folder.path(mesh)).unwrap(), &[0]);
    }
}

#[test]
fn an_ambiguous_folder_lists_its_choices() {
    let folder = folder_of(&[("run_01.obj", 1), ("run_02.obj", 2), ("walk.1.obj", 1), ("walk.2.obj", 2)]);
    for mesh in ["", "*.obj"] {
        assert_refused(Animation::open(folder.path(mesh)), &["2 sequences", "run_##.obj", "walk.#.obj"]);
    }
    let folder = folder_of(&[("cat.obj", 1), ("dog.obj", 2)]);
    assert_refused(Animation::open(folder.path("")), &["cat.obj, dog.obj"]);
    let folder = folder_of(&[("m1.obj", 1), ("m01.obj", 5)]);
    assert_refused(Animation::open(folder.path("")), &["m01.obj and m1.obj", "frame 1"]);
    assert_frames(&Animation::open(folder.path("m#.obj")).unwrap(), &[1]);
}

#[test]
fn a_pattern_that_matches_nothing_shows_the_nearest_names() {
    let folder = folder_of(&[("aardvark.obj", 0), ("fox_1.obj", 1), ("fox_2.obj", 2)]);
    for mesh in ["fox.#.obj", "fox_####.obj", "fix_*.obj"] {
        assert_refused(Animation::open(folder.path(mesh)), &[mesh, "nearest names: fox_1.obj, fox_2.obj"]);
    }
    assert_refused(Animation::open(folder.path("absent/#.obj")), &["absent", "check the path"]);
    assert_refused(Animation::open(folder.path("absent")), &["absent", "check the path"]);
}

#[test]
fn other_formats_are_told_what_is_supported() {
    let folder = folder_of(&[("m1.obj", 1)]);
    for name in ["a.abc", "a.USD", "a_#.off"] {
        assert_refused(Animation::open(folder.write(name, "")), &[name, "a folder of .obj, .ply, .stl or .vtu files"]);
        assert_refused(Animation::open_with_rest(folder.path(""), folder.path(name)), &[name, ".obj"]);
    }
}

#[test]
fn later_frames_give_only_their_positions() {
    let folder = folder_of(&[("m1.obj", 1)]);
    folder.write("m2.obj", vertices(2));
    folder.write("m3.obj", vertices(3) + "o b\nf 12 9 10 11\nusemtl c\nf 2 4 3\nf 2 3 5\ng a\nf 6 7 8\nf 3 1 2");
    folder.write("m4.obj", vertices(4).replace('\n', "\nvn 0 1 0\nvt 0 0\ng part\n") + "f 3/2/1 2/9/4 1/1/1\n");
    let animation = Animation::open(folder.path("")).unwrap();
    assert_frames(&animation, &[1, 2, 3, 4]);
    assert_eq!(animation.mesh_at(4.0 / 24.0).unwrap().triangles(), animation.rest().triangles());
}

#[test]
fn faces_come_from_the_rest_file_or_else_the_first_frame() {
    let folder = folder_of(&[("m1.obj", 1), ("m2.obj", 2)]);
    for (faces, triangles) in [("f 1 2 12\n", 1), ("", 6)] {
        let animation =
            Animation::open_with_rest(folder.path(""), folder.write("rest.obj", vertices(9) + faces)).unwrap();
        assert_frames(&animation, &[1, 2]);
        assert_eq!((animation.rest().positions(), animation.rest().triangles().len()), (&pose(9)[..], triangles));
    }
    folder.write("m1.obj", vertices(1));
    assert_refused(Animation::open_with_rest(folder.path(""), folder.path("rest.obj")), &["m1.obj", "no faces"]);
}

#[test]
fn a_broken_frame_is_named_when_the_sequence_opens() {
    let folder = folder_of(&[("m1.obj", 1), ("m3.obj", 3)]);
    let one_short = vertices(2).split_once('\n').unwrap().1.to_owned();
    for (text, parts) in [
        (one_short + FACES, ["has 11 vertices", "m1.obj has 12"]),
        (String::new(), ["has 0 vertices", "has 12"]),
        (vertices(2).replacen("v 3 ", "v NaN ", 1), ["line 3", "NaN"]),
        (vertices(2) + "f 1 2 13\n", ["line 13", "vertex 13"]),
    ] {
        folder.write("m2.obj", text);
        assert_refused(Animation::open(folder.path("")), &["m2.obj: ", parts[0], parts[1]]);
    }
}

/// As the text of a file with this extension.
fn mesh_text(mesh: &Mesh, extension: &str) -> String {
    let point = |at: &DVec3| format!("{} {} {}\n", at.x, at.y, at.z);
    let (points, triangles) = (mesh.positions().iter().map(point), mesh.triangles().iter());
    match extension {
        "obj" => {
            let faces = triangles.map(|[a, b, c]| format!("f {} {} {}\n", a + 1, b + 1, c + 1));
            points.map(|point| format!("v {point}")).chain(faces).collect()
        }
        "ply" => {
            let header = format!(
                "ply\nformat ascii 1.0\nelement vertex {}\nproperty float x\nproperty float y\nproperty float z\n\
                 element face {}\nproperty list uchar int vertex_indices\nend_header\n",
                points.len(),
                triangles.len()
            );
            header + &String::from_iter(points.chain(triangles.map(|[a, b, c]| format!("3 {a} {b} {c}\n"))))
        }
        _ => {
            let vertex = |corner: u32| format!("vertex {}", point(&mesh.positions()[corner as usize]));
            let facets = triangles.map(|corners| format!("outer loop\n{}endloop\n", corners.map(vertex).concat()));
            format!("solid\n{}endsolid\n", String::from_iter(facets))
        }
    }
}

fn two_frames(meshes: [&Mesh; 2], extension: &str) -> Folder {
    let folder = Folder::new();
    for (frame, mesh) in meshes.into_iter().enumerate() {
        folder.write(&format!("m_{frame}.{extension}"), mesh_text(mesh, extension));
    }
    folder
}

#[test]
fn ply_and_stl_frames_are_found_and_blended_as_obj_frames_are() {
    let tripled =
        Mesh::new(wedge().positions().iter().map(|at| at * 3.0).collect(), wedge().triangles().to_vec()).unwrap();
    for extension in ["ply", "STL"] {
        let folder = two_frames([&wedge(), &tripled], extension);
        folder.write("rest.obj", mesh_text(&wedge(), "obj"));
        for mesh in ["", "m_*", &format!("m_#.{extension}")] {
            let animation = Animation::open(folder.path(mesh)).unwrap();
            assert_eq!(animation.rest().bounds(), wedge().bounds());
            assert_posed(&animation.mesh_at(0.5 / 24.0).unwrap(), animation.rest(), |at| at * 2.0);
        }
    }
}

#[test]
fn the_corners_of_an_stl_that_meet_at_rest_may_part() {
    let blocks = |gap| block_mesh(&[block([0, 0, 0], [2, 3, 4]), block([2 + gap, 0, 0], [5 + gap, 3, 4])]);
    let folder = two_frames([&blocks(0), &blocks(2)], "stl");
    let posed = Animation::open(folder.path("")).unwrap().mesh_at(1.0).unwrap();
    assert!([2.0, 4.0].iter().all(|&x| posed.positions().iter().filter(|at| at.x == x).count() >= 12));
}

#[test]
fn a_frame_with_its_vertices_in_another_order_is_refused() {
    let renumbered = |mesh: &Mesh, place: &dyn Fn(u32) -> u32| {
        let mut positions = mesh.positions().to_vec();
        (0..).zip(mesh.positions()).for_each(|(vertex, &at)| positions[place(vertex) as usize] = at);
        Mesh::new(positions, mesh.triangles().iter().map(|corners| corners.map(place)).collect()).unwrap()
    };
    let (tube, cube) = (capsule(DVec3::ZERO, 1.0, 0.3, [6, 8]), block_mesh(&[block([0; 3], [2; 3])]));
    let swapped = renumbered(&tube, &|vertex| if [20, 45].contains(&vertex) { 65 - vertex } else { vertex });
    let reversed = Mesh::new(cube.positions().to_vec(), cube.triangles().iter().rev().copied().collect()).unwrap();
    let shifted = renumbered(&cube, &|vertex| (vertex + 1) % 8);
    for (frames, extension) in [
        ([&tube, &swapped], "obj"),
        ([&tube, &swapped], "ply"),
        ([&cube, &shifted], "obj"),
        ([&cube, &reversed], "stl"),
    ] {
        let folder = two_frames(frames, extension);
        assert_refused(Animation::open(folder.path("")), &[&format!("m_1.{extension}: "), "another order", "m_0"]);
    }
}

#[test]
fn a_frame_cut_anywhere_within_a_line_is_refused() {
    for (name, other) in [("m2.obj", "m1.obj"), ("m1.obj", "m2.obj")] {
        for text in [vertices(2) + FACES, fixed_width_vertices(2) + FACES] {
            let folder = folder_of(&[(other, 1)]);
            for length in (1..text.len() - 1).filter(|&length| !text[length - 1..=length].contains('\n')) {
                folder.write(name, &text[..length]);
                let line = format!("{name}: line {}: ", text[..length].lines().count());
                assert_refused(Animation::open(folder.path("")), &[&line]);
            }
        }
    }
}

#[test]
fn frames_that_only_lack_their_final_line_break_are_read() {
    let folder = folder_of(&[("m1.obj", 1)]);
    folder.write("m2.obj", (vertices(2) + FACES).trim_end());
    folder.write("m3.obj", fixed_width_vertices(3).trim_end());
    folder.write("m4.obj", vertices(4) + "# end");
    assert_frames(&Animation::open(folder.path("")).unwrap(), &[1, 2, 3, 4]);
    folder.write("m1.obj", (vertices(1) + FACES).trim_end());
    folder.write("m5.obj", vertices(5).trim_end());
    assert_frames(&Animation::open(folder.path("")).unwrap(), &[1, 2, 3, 4, 5]);
}

#[test]
fn two_thousand_frames_are_read_on_demand_and_not_kept() {
    let folder = Folder::new();
    for frame in 1..=2000 {
        folder.write(&format!("m{frame}.obj"), vertices(frame) + FACES);
    }
    let animation = Animation::open(folder.path("")).unwrap();
    assert_frames(&animation, &(1..=2000).collect::<Vec<_>>());
    folder.write("m1200.obj", vertices(-5));
    assert_eq!(animation.mesh_at(50.0).unwrap().positions(), pose(-5));
    std::fs::remove_file(folder.path("m1200.obj")).unwrap();
    assert_refused(animation.mesh_at(50.0), &["m1200.obj"]);
}
