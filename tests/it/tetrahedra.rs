//! The user's own cells as the cage.

use shellvox::glam::{DAffine3, DMat3, DQuat, DVec3, UVec3};
use shellvox::{
    Animation, Backend, Binding, Bounds, Camera, CameraOptions, Channel, Layout, Model, Role, Scene, ValueType, Volume,
};

use crate::support::cells::{Cells, HEXAHEDRON};
use crate::support::command::{expect_exit, shellvox};
use crate::support::files::{Folder, assert_refused};
use crate::support::models::{Matter, bend, closed_volume, pear_volume, phantom};
use crate::support::mutation::for_each_mutant;
use crate::support::oracle;
use crate::support::pictures::{CAGED, assert_match, on_both_backends, renderer, unlit};
use crate::support::voxels::{oblique, values, whole};
use crate::support::warnings::with_warnings;

on_both_backends!(a_bent_block_of_cells_matches_the_oracle);

fn cube(min: f64, max: f64) -> Bounds {
    Bounds { min: DVec3::splat(min), max: DVec3::splat(max) }
}

fn open(cells: &Cells) -> Animation {
    Animation::open(Folder::new().write("a.vtu", cells.vtu(cells))).unwrap()
}

fn a_bent_block_of_cells_matches_the_oracle(backend: Backend) {
    let (block, folder) = (Cells::block(cube(-2.2, 2.4), 7), Folder::new());
    let path = folder.write("a.vtu", block.vtu(&block.moved(bend(0.3))));
    let animation = Animation::open_displaced(path, None, "u").unwrap();
    let camera = Camera::look_at(DVec3::new(2.0, 3.0, 6.0), DVec3::ZERO);
    for matter in [Matter::Jelly, Matter::Scan] {
        let model = Model::bound(pear_volume(matter), animation.clone(), &Binding::default()).unwrap();
        for pipeline in CAGED {
            let (settings, time) = (unlit([96, 72], pipeline, Some(0)), 0.7 / 24.0);
            let picture = renderer(backend, &model).render(&camera, time, &settings).unwrap();
            assert_match(&picture, &oracle::render(&model, &camera, time, &settings), &format!("{pipeline:?}"));
        }
    }
}

#[test]
fn an_affine_motion_puts_each_voxel_in_its_place_and_gives_its_determinant() {
    let folder = Folder::new();
    let layout =
        Layout::new(UVec3::splat(20), oblique(), vec![Channel::new("x", Role::Scalar, ValueType::F32)]).unwrap();
    let block = Cells::block(cube(-0.5, 19.5), 4).moved(|index| oblique().transform_point3(index));
    let centre = oblique().transform_point3(DVec3::splat(9.5));
    let matrix = DMat3::from_quat(DQuat::from_rotation_y(0.4))
        * DMat3::from_cols_array(&[1.2, 0.1, 0., 0., 0.9, 0.2, 0., 0., 1.3]);
    let motion = DAffine3::from_mat3_translation(matrix, centre - matrix * centre + 0.3);
    folder.write("a.vtu", block.vtu(&block.moved(|point| motion.transform_point3(point))));
    for axis in 0..3 {
        let ramp = Volume::from_fn(layout.clone(), |at, voxel| voxel[0] = 100.5 + at[axis] as f32).unwrap();
        ramp.save(folder.path("ramp.nrrd")).unwrap();
        let words = "export ramp.nrrd --mesh a.vtu --displacement u --fill 0 -o posed.nrrd --write-jacobian j.nrrd";
        expect_exit(shellvox().current_dir(folder.path("")).args(words.split(' ')).arg("--interpolation=linear"), 0);
        let [posed, jacobian] = ["posed.nrrd", "j.nrrd"].map(|name| Volume::open(folder.path(name)).unwrap());
        let rest_from_posed = (motion * oblique()).inverse() * posed.layout().world_from_index();
        let mut inner = 0;
        for ((at, value), ratio) in whole(&posed, 0).voxels().zip(values(&posed)).zip(values(&jacobian)) {
            let rest = rest_from_posed.transform_point3(at.as_dvec3());
            if rest.min_element() > 0.0 && rest.max_element() < 19.0 {
                assert!((f64::from(value) - 100.5 - rest[axis]).abs() < 0.01, "{at}: {value} at {rest}");
                assert!((f64::from(ratio) - matrix.determinant()).abs() < 1e-4, "{at}: {ratio}");
                inner += 1;
            } else if rest.min_element() < -0.51 || rest.max_element() > 19.51 {
                assert_eq!([value, ratio], [0.0; 2], "{at}");
            }
        }
        assert!(inner > 9000, "{inner}");
    }
}

#[test]
fn cells_of_every_kind_are_split_with_no_crack() {
    let mut mixed = Cells::block(cube(0.0, 6.0), 3);
    for (index, (_, corners)) in std::mem::take(&mut mixed.cells).into_iter().enumerate() {
        let pick = |order: &[usize]| Vec::from_iter(order.iter().map(|&corner| corners[corner]));
        match index % 9 {
            // A whole column, as only wedges fit the triangles of others.
            1 | 4 => mixed.cells.extend([[0, 1, 2, 4, 5, 6], [0, 2, 3, 4, 6, 7]].map(|order| (13, pick(&order)))),
            2 | 6 => {
                let apex = mixed.points.len() as u32;
                mixed.points.push(corners.iter().map(|&corner| mixed.points[corner as usize]).sum::<DVec3>() / 8.0);
                let faces = [[0, 1, 2, 3], [7, 6, 5, 4], [0, 4, 5, 1], [1, 5, 6, 2], [2, 6, 7, 3], [3, 7, 4, 0]];
                mixed.cells.extend(faces.map(|face| (14, [pick(&face), vec![apex]].concat())));
            }
            3 => mixed.cells.push((HEXAHEDRON, pick(&[1, 5, 6, 2, 0, 4, 7, 3]))),
            // A triangle on the boundary fills no space.
            _ => mixed.cells.extend([(HEXAHEDRON, corners.clone()), (5, pick(&[0, 1, 2]))]),
        }
    }
    // Numbers in no order choose other diagonals.
    let count = mixed.points.len() as u32;
    mixed.cells.iter_mut().flat_map(|cell| &mut cell.1).for_each(|point| *point = *point * 13 % count);
    let points = mixed.points.clone();
    (0..count).for_each(|point| mixed.points[(point * 13 % count) as usize] = points[point as usize]);
    let boundary = open(&mixed).rest().clone();
    assert_eq!(boundary.triangles().len(), 6 * 9 * 2);
    assert!((closed_volume(&boundary) - 216.0).abs() < 1e-9);

    let corners = [DVec3::ZERO, DVec3::X, DVec3::Y, DVec3::Z];
    let middles =
        [[0, 1], [1, 2], [2, 0], [0, 3], [1, 3], [2, 3]].map(|[a, b]: [usize; 2]| corners[a].midpoint(corners[b]));
    let quadratic = open(&Cells { points: [&corners[..], &middles].concat(), cells: vec![(24, (0..10).collect())] });
    assert_eq!((quadratic.cells().unwrap().len(), quadratic.rest().triangles().len()), (8, 16));
}

#[test]
fn a_sequence_a_collection_and_an_array_give_the_same_poses() {
    let (folder, block) = (Folder::new(), Cells::block(cube(0.0, 6.0), 2));
    let frames = [0.0, 1.0, 3.0].map(|shift| block.moved(|point| point + shift));
    for (n, frame) in frames.iter().enumerate() {
        folder.write(&format!("moved/a_{n}.vtk"), frame.legacy("a"));
        folder.write(&format!("still/{n}.vtu"), block.vtu(frame));
    }
    let entries = [2, 0, 1].map(|n| format!(r#"<DataSet timestep="0.{n}" file="still/{n}.vtu"/>"#)).concat();
    folder.write("a.pvd", format!(r#"<VTKFile type="Collection"><Collection>{entries}</Collection></VTKFile>"#));
    for name in ["moved", "moved/a_#.vtk", "still/*.vtu", "a.pvd"] {
        let animation = Animation::open(folder.path(name)).unwrap();
        assert_eq!(animation.frames(), [0, 1, 2], "{name}");
        let last = animation.mesh_at(2.0 / 24.0).unwrap();
        assert!(last.positions().iter().zip(&frames[2].points).all(|(a, b)| a.distance(*b) < 1e-9), "{name}");
    }
}

#[test]
fn voxels_outside_the_cells_are_counted() {
    let layout =
        Layout::new(UVec3::splat(10), DAffine3::IDENTITY, vec![Channel::new("x", Role::Scalar, ValueType::U8)]);
    let volume = Volume::from_fn(layout.unwrap(), |at, voxel| voxel[0] = 1.0 + at.x as f32).unwrap();
    let warnings = |max: f64| {
        with_warnings(|| Model::animated(volume.clone(), open(&Cells::block(cube(-0.5, max), 3))).unwrap()).1
    };
    assert!(warnings(8.5).contains("271 voxels (27.1%) lie outside"), "{}", warnings(8.5));
    assert_eq!(warnings(9.5), "");
}

#[test]
fn cells_that_state_another_space_meet_their_scan() {
    let folder = Folder::new();
    let in_ras = Cells::block(cube(-0.5, 63.5), 2).moved(|point| point * DVec3::new(-1.0, -1.0, 1.0));
    let animation = Animation::open(folder.write("a.vtk", in_ras.legacy("3D Slicer output. SPACE=RAS"))).unwrap();
    let model = Model::bound(phantom(), animation, &Binding::default()).unwrap();
    assert_eq!(model.check().unwrap().covered, 1.0);
    assert!(CameraOptions::default().camera(&Scene::single(model), 0.0, [8, 8]).unwrap().target.x < 0.0);
}

#[test]
fn broken_cells_are_refused_with_their_cause() {
    let (folder, block) = (Folder::new(), Cells::block(cube(0.0, 6.0), 2));
    let mut stray = block.clone();
    stray.cells[3].1[2] = 27;
    assert_refused(Animation::open(folder.write("stray.vtu", stray.vtu(&stray))), &["stray.vtu", "27"]);
    let flat = Cells { cells: vec![(5, vec![0, 1, 3])], ..block.clone() };
    assert_refused(Animation::open(folder.write("flat.vtk", flat.legacy("a"))), &["flat.vtk", "fills space"]);

    let first = folder.write("run/1.vtu", block.vtu(&block));
    assert_refused(Animation::open_displaced(first, None, "v"), &["1.vtu", "\"u\""]);
    let mut other = block.clone();
    other.cells.swap(0, 1);
    folder.write("run/2.vtu", other.vtu(&other));
    assert_refused(Animation::open(folder.path("run")), &["2.vtu", "other cells"]);

    for (name, text) in [("a.vtu", block.vtu(&block)), ("a.vtk", block.legacy("a"))] {
        for_each_mutant(text.as_bytes(), 200, |bytes| {
            let path = folder.write(name, bytes);
            assert!(Animation::open(&path).err().is_none_or(|error| error.file() == Some(&path)));
        });
    }
}

#[test]
fn one_deformation_is_drawn_at_its_end_unless_frames_are_asked_for() {
    let (folder, block) = (Folder::new(), Cells::block(cube(-0.5, 63.5), 2));
    phantom().save(folder.path("ct.nrrd")).unwrap();
    folder.write("a.vtu", block.vtu(&block.moved(|point| point * DVec3::new(1.0, 1.0, 0.5))));
    for output in ["one.png", "all.#.png"] {
        let words = "render ct.nrrd --mesh a.vtu --displacement u --size 24x16 --backend cpu -o";
        expect_exit(shellvox().current_dir(folder.path("")).args(words.split(' ')).arg(output), 0);
    }
    let [one, rest, end] = ["one.png", "all.0.png", "all.1.png"].map(|name| std::fs::read(folder.path(name)).unwrap());
    assert!(one == end && one != rest);
}
