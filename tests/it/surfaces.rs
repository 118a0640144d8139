//! The shape and the normals of surfaces from near: binary voxels, and the contours of baked meshes.

use std::f64::consts::{PI, TAU};
use std::fmt::Write;

use shellvox::glam::{DQuat, DVec3, UVec3};
use shellvox::{Backend, Camera, Filter, Lens, Mesh, Model, Pipeline, Volume};

use crate::support::files::Folder;
use crate::support::gltf::Gltf;
use crate::support::models::{binary_volume, grid_mesh, unsmoothed};
use crate::support::pictures::{centres, on_both_backends, renderer, unlit};
use crate::support::voxels::voxelize;

const SIDE: u32 = 160;
const GREY: [f32; 3] = [200.0; 3];

/// For each pixel of a view down the z axis, the point and the normal that it shows.
fn seen(backend: Backend, volume: &Volume, height: f64) -> Vec<(DVec3, Option<(f64, DVec3)>)> {
    let camera = Camera::look_at(DVec3::Z * 200.0, DVec3::ZERO).with_lens(Lens::Orthographic { height });
    let mut settings = unlit([SIDE; 2], Pipeline::Walk, None);
    settings.layers = true;
    let picture = renderer(backend, &Model::still(volume.clone()).unwrap()).render(&camera, 0.0, &settings).unwrap();
    let colors = picture.to_rgba8();
    let shades = colors.chunks(4).filter(|pixel| pixel[3] > 0).map(|pixel| pixel[0]);
    assert!(shades.clone().max().unwrap() - shades.min().unwrap() <= 1, "a surface of one colour has several");
    let sightings = picture.layers().iter().map(|at| at.map(|at| (200.0 - f64::from(at.depth), at.normal.as_dvec3())));
    centres([SIDE; 2], height).zip(sightings).collect()
}

/// The mean error of the normals in degrees, and the mean and the deviation of the radius's, in voxels.
fn errors_of_ball(backend: Backend, volume: &Volume) -> [f64; 3] {
    let inner = seen(backend, volume, 64.0).into_iter().filter(|(at, _)| at.length() < 25.0);
    let hits: Vec<_> = inner.map(|(at, hit)| hit.map(|(z, normal)| (at.with_z(z), normal)).expect("a hole")).collect();
    let mean = |of: &dyn Fn(DVec3, DVec3) -> f64| {
        hits.iter().map(|&(at, normal)| of(at, normal)).sum::<f64>() / hits.len() as f64
    };
    let offset = mean(&|at, _| at.length() - 30.0);
    let deviation = mean(&|at, _| (at.length() - 30.0 - offset).powi(2)).sqrt();
    [mean(&|at, normal| normal.angle_between(at).to_degrees()), offset, deviation]
}

fn obj(mesh: &Mesh, normal: Option<&dyn Fn(DVec3) -> DVec3>) -> String {
    let mut text = String::new();
    for &at in mesh.positions() {
        writeln!(text, "v {} {} {}", at.x, at.y, at.z).unwrap();
        normal
            .map(|normal| normal(at))
            .inspect(|normal| writeln!(text, "vn {} {} {}", normal.x, normal.y, normal.z).unwrap());
    }
    for [a, b, c] in mesh.triangles().iter().map(|corners| corners.map(|corner| corner + 1)) {
        writeln!(text, "f {a}//{a} {b}//{b} {c}//{c}").unwrap();
    }
    text
}

fn ball(around: u32) -> Mesh {
    grid_mesh([around, around / 2], |u, v| {
        let ring = if v > 0.0 && v < 1.0 { (PI * v).sin() } else { 0.0 };
        30.0 * DVec3::new((PI * v).cos(), ring * (TAU * u.fract()).cos(), ring * (TAU * u.fract()).sin())
    })
}

fn turned_box(half: DVec3, turn: DQuat) -> Mesh {
    let corner =
        |n: u32| turn * (half * (DVec3::new(f64::from(n & 1), f64::from(n >> 1 & 1), f64::from(n >> 2)) * 2.0 - 1.0));
    let quads = [[0, 2, 3, 1], [4, 5, 7, 6], [0, 1, 5, 4], [2, 6, 7, 3], [0, 4, 6, 2], [1, 3, 7, 5]];
    Mesh::new((0..8).map(corner).collect(), quads.into_iter().flat_map(|[a, b, c, d]| [[a, b, c], [a, c, d]]).collect())
        .unwrap()
}

fn binary_voxels_are_smooth_whether_solid_or_hollow(backend: Backend) {
    let solid = binary_volume(UVec3::splat(64), |at| (at.length() < 30.0).then_some(GREY));
    // As a file of version 1 holds a baked ball.
    let is_crossed = |at: DVec3| (at.length() - 30.0).abs() <= 0.5 * at.normalize().abs().max_element();
    let hollow = binary_volume(UVec3::splat(64), |at| is_crossed(at).then_some(GREY));
    for (volume, half_thickness) in [(solid, 0.0), (hollow, 0.5)] {
        let [degrees, offset, deviation] = errors_of_ball(backend, &volume);
        let terraces = errors_of_ball(backend, &unsmoothed(&volume))[2];
        println!("{degrees}°, {offset}, {deviation} from {terraces}");
        assert!(degrees <= 2.5 && (offset - half_thickness).abs() < 0.15 && deviation < 0.7 * terraces);
    }
}

fn smoothing_loses_no_strand_and_closes_no_hole(backend: Backend) {
    let [strand, hole] = [DVec3::new(10.5, 0.0, 0.5), DVec3::new(-6.5, 0.5, 0.5)];
    let color = |at: DVec3| (at.z == 0.5 && at != hole && (at.x < 0.0 || at.x == strand.x)).then_some(GREY);
    let pixels = seen(backend, &binary_volume(UVec3::splat(32), color), 32.0);
    let is_hit =
        |place: DVec3| pixels.iter().find(|(at, _)| at.distance(place.with_z(0.0)) < 0.15).unwrap().1.is_some();
    assert_eq!([strand, hole, hole + DVec3::X].map(is_hit), [true, false, true]);
}

fn a_baked_mesh_keeps_its_place_within_the_voxels(backend: Backend) {
    let folder = Folder::new();
    let inside_out =
        Mesh::new(ball(96).positions().to_vec(), ball(96).triangles().iter().map(|&[a, b, c]| [a, c, b]).collect());
    for (mesh, is_solid) in [(ball(96), false), (ball(96), true), (inside_out.unwrap(), false)] {
        let live = voxelize(&folder.write("ball.obj", obj(&mesh, None)), 60, is_solid).unwrap();
        live.save(folder.path("ball.svx")).unwrap();
        let file = Volume::open(folder.path("ball.svx")).unwrap();
        let [degrees, offset, deviation] = errors_of_ball(backend, &file);
        assert!(degrees <= 1.0 && offset.abs() < 0.08 && deviation < 0.05, "{degrees}°, {offset}, {deviation}");
        assert!(seen(backend, &live, 64.0) == seen(backend, &file, 64.0));
    }
}

fn a_baked_mesh_keeps_its_creases(backend: Backend) {
    let folder = Folder::new();
    let turn = DQuat::from_scaled_axis(DVec3::new(0.5, 0.7, 0.2));
    let volume =
        voxelize(&folder.write("box.obj", obj(&turned_box(DVec3::splat(20.0), turn), None)), 64, false).unwrap();
    let mut near_edges = 0;
    for (at, (z, normal)) in seen(backend, &volume, 64.0).into_iter().filter_map(|(at, hit)| Some((at, hit?))) {
        let within = turn.inverse() * at.with_z(z);
        let face = DVec3::AXES[within.abs().max_position()];
        let from_edge = 20.0 - (within.abs() * (1.0 - face)).max_element();
        if from_edge > 1.75 * volume.layout().voxel_edge() {
            near_edges += usize::from(from_edge < 3.0);
            assert!(normal.angle_between(turn * (face * within.signum())).to_degrees() < 2.0, "{normal} at {within}");
        }
    }
    assert!(near_edges > 500);
}

/// A face that leans a little passes the borders of bricks at every depth.
fn nothing_stands_out_of_a_baked_mesh(backend: Backend) {
    let folder = Folder::new();
    let turn = DQuat::from_scaled_axis(DVec3::new(0.11, 0.07, 0.0));
    let slab = folder.write("slab.obj", obj(&turned_box(DVec3::new(45.0, 45.0, 6.0), turn), None));
    for (at, hit) in seen(backend, &voxelize(&slab, 96, false).unwrap(), 80.0) {
        let height = (turn.inverse() * at.with_z(hit.unwrap().0)).z;
        assert!((height - 6.0).abs() < 0.2, "{height} at {at}");
    }
}

fn a_plate_or_a_sheet_thinner_than_a_voxel_has_no_hole(backend: Backend) {
    let folder = Folder::new();
    for (thickness, tilt) in [(0.0, [0.3, 0.5]), (0.1, [0.6, 0.6]), (0.6, [0.0, 0.785]), (1.2, [0.1, 0.05])] {
        let turn = DQuat::from_scaled_axis(DVec3::new(tilt[0], tilt[1], 0.0));
        let plate = turned_box(DVec3::new(24.0, 24.0, 0.5 * thickness), turn);
        let volume = voxelize(&folder.write("plate.obj", obj(&plate, None)), 48, false).unwrap();
        for (at, hit) in seen(backend, &volume, 20.0) {
            let (z, normal) = hit.unwrap_or_else(|| panic!("{thickness} thick, it has a hole at {at}"));
            assert!((turn.inverse() * at.with_z(z)).z.abs() < 1.0 && normal.angle_between(turn * DVec3::Z) < 0.02);
        }
    }
}

on_both_backends!(
    binary_voxels_are_smooth_whether_solid_or_hollow,
    smoothing_loses_no_strand_and_closes_no_hole,
    a_baked_mesh_keeps_its_place_within_the_voxels,
    a_baked_mesh_keeps_its_creases,
    nothing_stands_out_of_a_baked_mesh,
    a_plate_or_a_sheet_thinner_than_a_voxel_has_no_hole,
);

/// A square in the plane z = 0, whose normals all lean one way.
#[test]
fn each_format_gives_its_own_normals() {
    let folder = Folder::new();
    let square = [[-9.0, -9.0], [9.0, -9.0], [9.0, 9.0], [-9.0, 9.0]].map(|[x, y]| DVec3::new(x, y, 0.0));
    let mesh = Mesh::new(square.to_vec(), vec![[0, 1, 2], [0, 2, 3]]).unwrap();
    let leaning = DVec3::new(0.6, 0.0, 0.8);
    let properties = ["x", "y", "z", "nx", "ny", "nz"].map(|name| format!("property float {name}\n")).concat();
    let vertices = square.map(|at| format!("{} {} 0 0.6 0 0.8\n", at.x, at.y)).concat();
    let ply = format!(
        "ply\nformat ascii 1.0\nelement vertex 4\n{properties}element face 1\n\
         property list uchar int vertex_indices\nend_header\n{vertices}4 0 1 2 3\n"
    );
    let gltf = |mirror: f64| {
        let mut gltf = Gltf::of(&mesh);
        gltf.primitive()["attributes"]["NORMAL"] = gltf.floats("VEC3", leaning.to_array().repeat(4)).into();
        gltf.json["nodes"][0]["scale"] = serde_json::json!([mirror, 1, 1]);
        gltf.text()
    };
    let source = |id: &str, numbers: &str| {
        format!(
            "<source id='{id}'><float_array id='{id}s'>{numbers}</float_array>\
             <technique_common><accessor source='#{id}s' stride='3'/></technique_common></source>"
        )
    };
    let collada = format!(
        "<COLLADA><library_geometries><geometry id='g'><mesh>{}{}<vertices id='v'><input semantic='POSITION' source='#p'/>\
         </vertices><polygons><input semantic='VERTEX' source='#v' offset='0'/><input semantic='NORMAL' source='#n' offset='1'/>\
         <p>0 0 1 0 2 0 3 0</p></polygons></mesh></geometry></library_geometries><library_visual_scenes><visual_scene id='s'>\
         <node><instance_geometry url='#g'/></node></visual_scene></library_visual_scenes>\
         <scene><instance_visual_scene url='#s'/></scene></COLLADA>",
        source("p", "-9 -9 0 9 -9 0 9 9 0 -9 9 0"),
        source("n", "0.6 0 0.8")
    );
    let fbx = "; FBX 7.4.0 project file\nFBXHeaderExtension: {\nFBXVersion: 7400\n}\nObjects: {\n\
        Geometry: 1, \"Geometry::\", \"Mesh\" {\nVertices: *12 {\na: -9,-9,0,9,-9,0,9,9,0,-9,9,0\n}\n\
        PolygonVertexIndex: *4 {\na: 0,1,2,-4\n}\nLayerElementNormal: 0 {\nMappingInformationType: \"AllSame\"\n\
        ReferenceInformationType: \"Direct\"\nNormals: *3 {\na: 0.6,0,0.8\n}\n}\n}\n\
        Model: 2, \"Model::square\", \"Mesh\" {\n}\n}\nConnections: {\nC: \"OO\",2,0\nC: \"OO\",1,2\n}\n";
    for (name, text, expected) in [
        ("a.obj", obj(&mesh, Some(&|_| leaning)), leaning),
        ("reversed.obj", obj(&mesh, Some(&|_| -2.0 * leaning)), leaning),
        ("stale.obj", obj(&mesh, Some(&|_| DVec3::Y)), DVec3::Z),
        ("nan.obj", obj(&mesh, Some(&|_| DVec3::NAN)), DVec3::Z),
        ("a.ply", ply, leaning),
        ("a.gltf", gltf(1.0), leaning),
        ("mirrored.gltf", gltf(-1.0), leaning.with_x(-0.6)),
        ("a.dae", collada, leaning),
        ("a.fbx", fbx.to_owned(), leaning),
    ] {
        let volume = voxelize(&folder.write(name, text), 18, false).unwrap();
        let normal = seen(Backend::Cpu, &volume, 8.0 * volume.layout().voxel_edge())[0].1.unwrap().1;
        assert!(normal.angle_between(expected).to_degrees() < 1.0, "{name}: {normal}");
    }
}

#[test]
fn cubes_are_the_stored_voxels_whatever_was_drawn_before() {
    let folder = Folder::new();
    let baked = voxelize(&folder.write("ball.obj", obj(&ball(32), None)), 20, false).unwrap();
    let values = crate::support::voxels::values(&baked);
    let fill = |at: UVec3, voxel: &mut [f32]| {
        let size = baked.layout().size();
        voxel.copy_from_slice(&values[4 * (at.x + size.x * (at.y + size.y * at.z)) as usize..][..4]);
    };
    let bare = Volume::from_fn(baked.layout().clone(), fill).unwrap();
    let camera = Camera::look_at(DVec3::new(60.0, 50.0, 110.0), DVec3::ZERO);
    let [baked, bare] = [&baked, &bare].map(|volume| {
        let mut renderer = renderer(Backend::Cpu, &Model::still(volume.clone()).unwrap());
        [Filter::Linear, Filter::Nearest, Filter::Linear].map(|filter| {
            let mut settings = unlit([120; 2], Pipeline::Walk, None);
            settings.filter = Some(filter);
            renderer.render(&camera, 0.0, &settings).unwrap()
        })
    });
    assert!(baked[1] == bare[1] && baked[0] == baked[2] && baked[0] != bare[0]);
}
