//! Meshes as users bring them give a cage without cracks or NaN.

use shellvox::glam::{DMat3, DVec3, UVec3};
use shellvox::{Animation, Backend, CageKind, Camera, Lens, Mesh, Model, Picture, Pipeline, Volume};

use crate::support::models::{Matter, bend, colored_volume, grid_mesh, in_place, pear_mesh, pear_volume, posed};
use crate::support::pictures::{assert_match, renderer, unlit};
use crate::support::warnings::with_warnings;

fn camera() -> Camera {
    Camera::look_at(DVec3::new(3.1, 4.3, 5.9), DVec3::ZERO)
}

fn picture(model: &Model, pipeline: Pipeline) -> Picture {
    renderer(Backend::Cpu, model).render(&camera(), 0.0, &unlit([200, 150], pipeline, Some(0))).unwrap()
}

/// At rest, a crack or a missed voxel shows against `direct`.
fn assert_whole(volume: &Volume, mesh: &Mesh, what: &str) {
    let bent = Model::animated(volume.clone(), posed(mesh, bend(0.4))).unwrap().cage_at(0.0, 0).unwrap().unwrap();
    assert!(bent.rest.iter().chain(&bent.posed).all(|vertex| vertex.is_finite()), "{what}");
    let model = Model::animated(volume.clone(), Animation::still(mesh.clone())).unwrap();
    assert_match(&picture(&model, Pipeline::Walk), picture(&model, Pipeline::Direct).pixels(), what);
}

fn edited(mesh: &Mesh, edit: impl FnOnce(&mut Vec<DVec3>, &mut Vec<[u32; 3]>)) -> Mesh {
    let (mut positions, mut triangles) = (mesh.positions().to_vec(), mesh.triangles().to_vec());
    edit(&mut positions, &mut triangles);
    Mesh::new(positions, triangles).unwrap()
}

/// Halves every seventh triangle at the middle of a side, which its neighbour knows nothing of.
fn add_junctions(positions: &mut Vec<DVec3>, triangles: &mut Vec<[u32; 3]>, fill_with_slivers: bool) {
    for index in (45..500).step_by(7) {
        let ([a, b, c], middle) = (triangles[index], positions.len() as u32);
        positions.push(positions[a as usize].lerp(positions[b as usize], 0.4));
        triangles[index] = [a, middle, c];
        triangles.push([middle, b, c]);
        triangles.extend(fill_with_slivers.then_some([a, b, middle]));
    }
}

#[test]
fn winding_order_and_repeats_do_not_change_the_picture() {
    let (volume, clean) = (pear_volume(Matter::Rind), pear_mesh());
    let bent = |mesh: &Mesh| picture(&Model::animated(volume.clone(), posed(mesh, bend(0.4))).unwrap(), Pipeline::Walk);
    let expected = bent(&clean);
    let twins = [
        ("flipped faces", edited(&clean, |_, triangles| triangles.iter_mut().step_by(3).for_each(|t| t.reverse()))),
        ("inside out", edited(&clean, |_, triangles| triangles.iter_mut().for_each(|t| t.reverse()))),
        ("another order", edited(&clean, |_, triangles| triangles.reverse())),
        ("repeated faces", edited(&clean, |_, triangles| triangles.extend_from_within(100..200))),
        ("an unused vertex", edited(&clean, |positions, _| positions.push(DVec3::splat(1e4)))),
    ];
    for (what, twin) in twins {
        assert!(bent(&twin) == expected, "{what}");
    }
}

#[test]
fn awkward_meshes_give_a_whole_shell() {
    let (volume, clean) = (pear_volume(Matter::Rind), pear_mesh());
    let soup = clean.triangles().as_flattened().iter().map(|&vertex| clean.positions()[vertex as usize]).collect();
    let soup =
        Mesh::new(soup, (0..clean.triangles().len() as u32).map(|n| [3 * n, 3 * n + 1, 3 * n + 2]).collect()).unwrap();
    let fin = edited(&clean, |positions, triangles| {
        let ([a, b, _], tip) = (triangles[260], positions.len() as u32);
        positions.push(positions[a as usize] * 1.3);
        triangles.push([a, b, tip]);
    });
    assert_whole(&volume, &soup, "a soup");
    assert_whole(&volume, &fin, "a non-manifold edge");
    assert_whole(&volume, &edited(&clean, |p, t| add_junctions(p, t, false)), "T-junctions");
    assert_whole(&volume, &edited(&clean, |p, t| add_junctions(p, t, true)), "faces with no area");
}

#[test]
fn closed_junctions_leave_no_wall_inside_the_shell() {
    let mesh = edited(&pear_mesh(), |p, t| add_junctions(p, t, false));
    let cage =
        Model::animated(pear_volume(Matter::Rind), Animation::still(mesh)).unwrap().cage_at(0.0, 0).unwrap().unwrap();
    // A closed surface of genus 0 with V vertices has 2V − 4 triangles.
    assert_eq!(cage.tetrahedra.len(), 3 * (cage.rest.len() - 4));
}

#[test]
fn a_sheet_holds_its_voxels_up_to_its_open_border() {
    let height = |x: f64, z: f64| 0.2 * (1.5 * x).sin() + 0.1 * z;
    let volume = colored_volume(UVec3::new(90, 30, 70), DMat3::IDENTITY * 0.05, |p| {
        if p.x.abs() < 2.0 && p.z.abs() < 1.5 && (p.y - height(p.x, p.z)).abs() < 0.1 { 0.3 } else { 0.0 }
    });
    let sheet =
        grid_mesh([9, 5], |u, v| DVec3::new(4.0 * u - 2.0, height(4.0 * u - 2.0, 3.0 * v - 1.5), 3.0 * v - 1.5));
    assert_whole(&volume, &sheet, "one-sided");
    let two_sided =
        edited(&sheet, |_, triangles| triangles.extend(sheet.triangles().iter().map(|&[a, b, c]| [c, b, a])));
    assert_whole(&volume, &two_sided, "two-sided");
}

#[test]
fn vertices_that_move_apart_are_not_welded() {
    // Two squares that share an edge at rest, and then part.
    let positions: Vec<DVec3> = [-1.0, 0.0]
        .iter()
        .flat_map(|x| [(0.0, -1.0), (1.0, -1.0), (1.0, 1.0), (0.0, 1.0)].map(|(dx, y)| DVec3::new(x + dx, y, 0.0)))
        .collect();
    let parted =
        positions.iter().enumerate().map(|(index, &p)| p + DVec3::X * if index < 4 { -0.5 } else { 0.5 }).collect();
    let mesh = Mesh::new(positions.clone(), vec![[0, 1, 2], [0, 2, 3], [4, 5, 6], [4, 6, 7]]).unwrap();
    let volume = colored_volume(UVec3::new(40, 40, 2), DMat3::IDENTITY * 0.05, |_| 1.0);
    let model = Model::animated(volume, Animation::from_poses(mesh, vec![positions, parted]).unwrap()).unwrap();
    let camera = Camera::look_at(DVec3::Z * 5.0, DVec3::ZERO).with_lens(Lens::Orthographic { height: 1.0 });
    let mut renderer = renderer(Backend::Cpu, &model);
    let mut row_at = |time| {
        let picture = renderer.render(&camera, time, &unlit([5, 1], Pipeline::Walk, Some(0))).unwrap();
        picture.pixels().iter().map(|pixel| pixel[3]).collect::<Vec<_>>()
    };
    assert_eq!(row_at(0.0)[2], 1.0);
    assert_eq!(row_at(1.0), [0.0, 1.0, 0.0, 1.0, 0.0]);
}

#[test]
fn the_shell_is_as_thin_as_the_voxels_allow_and_follows_the_scale() {
    let model = Model::animated(pear_volume(Matter::Rind), posed(&pear_mesh(), |p| p * 3.0)).unwrap();
    let cage = model.cage_at(0.0, 0).unwrap().unwrap();
    let mean =
        |ends: &[DVec3]| ends.chunks(2).map(|post| post[0].distance(post[1])).sum::<f64>() * 2.0 / ends.len() as f64;
    // The rind is 0.3 thick and its bumps add up to 0.1. The filter adds a voxel or two of 0.06 on each side.
    assert!((0.35..0.65).contains(&mean(&cage.rest)), "{}", mean(&cage.rest));
    assert!((mean(&cage.posed) / mean(&cage.rest) - 3.0).abs() < 1e-9);
}

#[test]
fn the_shell_tilts_to_follow_a_slope() {
    // A haze lies 20 voxels up at one side of a sheet and 4 at the other, and each quad spans 4 of that fall.
    let height = |p: DVec3| 12.0 + p.x / 4.0;
    let volume = colored_volume(UVec3::splat(64), DMat3::IDENTITY, |p| {
        0.3 * f64::from((p.y - height(p)).abs() < 1.0 && p.x.abs().max(p.z.abs()) < 30.0)
    });
    let sheet = grid_mesh([4, 4], |u, v| DVec3::new(64.0 * u - 32.0, 0.0, 64.0 * v - 32.0));
    let model = Model::bound(volume, Animation::still(sheet), &in_place(CageKind::Shell)).unwrap();
    let cage = model.cage_at(0.0, 0).unwrap().unwrap();
    let tops = cage.rest.iter().filter(|end| end.y > 0.0 && end.x.abs().max(end.z.abs()) < 1.0);
    let room: Vec<f64> = tops.map(|&end| end.y - height(end)).collect();
    // Level faces would stand over 6 voxels above it: the rise of a quad, half its thickness and the filter.
    assert!(room.len() == 1 && (1.0..5.0).contains(&room[0]), "{room:?}");
    let [walk, direct] = [Pipeline::Walk, Pipeline::Direct].map(|pipeline| {
        let camera = Camera::look_at(DVec3::new(50.0, 80.0, 110.0), DVec3::ZERO);
        renderer(Backend::Cpu, &model).render(&camera, 0.0, &unlit([200, 150], pipeline, Some(0))).unwrap()
    });
    assert_match(&walk, direct.pixels(), "a slope");
}

#[test]
fn tetrahedra_that_hold_nothing_are_dropped() {
    let patch =
        colored_volume(UVec3::splat(70), DMat3::IDENTITY * 0.05, |p| f64::from(p.distance(DVec3::Y * 1.15) < 0.2));
    let cage = Model::animated(patch, Animation::still(pear_mesh())).unwrap().cage_at(0.0, 0).unwrap().unwrap();
    assert!((1..200).contains(&cage.tetrahedra.len()), "{} of 1,560 remain", cage.tetrahedra.len());
}

#[test]
fn a_rest_mesh_in_the_wrong_pose_gives_a_warning_that_names_the_option() {
    let fit =
        |mesh: Mesh| with_warnings(|| Model::animated(pear_volume(Matter::Solid), Animation::still(mesh)).unwrap()).1;
    assert_eq!(fit(pear_mesh()), "");
    let warning = fit(posed(&pear_mesh(), bend(0.8)).mesh_at(0.0).unwrap());
    assert!(warning.contains("`rest`"), "{warning}");
}
