//! Displacement fields. `peers.rs` compares their exports with SimpleITK's.

use std::path::PathBuf;

use shellvox::glam::{DMat3, DVec3, UVec3};
use shellvox::{Animation, Backend, Camera, Lens, Measure, Model, Pipeline, Poser, PoserOptions, Region, Volume};

use crate::support::files::{Folder, assert_refused};
use crate::support::models::{phantom, scan_of};
use crate::support::pictures::{on_both_backends, psnr, renderer, unlit};
use crate::support::voxels::{values, whole};

on_both_backends!(a_picture_through_a_field_is_that_of_its_export);

/// Its nodes lie 2 apart, over the phantom's box.
fn write(folder: &Folder, fields: &str, width: usize, vector: impl Fn(DVec3) -> DVec3) -> PathBuf {
    let header = format!(
        "NRRD0004\ntype: double\ndimension: 4\nsizes: {width} 33 33 33\nkinds: vector domain domain domain\nspace: LPS\n\
         space directions: none (2,0,0) (0,2,0) (0,0,2)\nendian: little\nencoding: raw\n{fields}\n"
    );
    let nodes = Region::new(0, UVec3::ZERO, UVec3::splat(33)).voxels();
    let parts = nodes.flat_map(|at| vector(2.0 * at.as_dvec3()).to_array().into_iter().take(width));
    folder.write("field.nrrd", Vec::from_iter(header.bytes().chain(parts.flat_map(f64::to_le_bytes))))
}

/// A wide wave, and a narrow bump.
fn wavy(at: DVec3) -> DVec3 {
    DVec3::new(
        3.0 * (at.y / 9.0).sin(),
        2.0 * (at.z / 11.0).cos(),
        2.0 * (-at.distance_squared(DVec3::splat(40.0)) / 30.0).exp(),
    )
}

fn through(volume: Volume, vector: impl Fn(DVec3) -> DVec3) -> Model {
    let animation = Animation::open_field(write(&Folder::new(), "", 3, vector), &volume).unwrap();
    Model::animated(volume, animation).unwrap()
}

#[test]
fn the_lattice_follows_the_field_to_a_quarter_of_a_voxel_and_is_fine_only_where_it_must_be() {
    let trilinear = |at: DVec3| {
        let (low, share) = ((at / 2.0).floor(), (at / 2.0).fract());
        let corners = Region::new(0, UVec3::ZERO, UVec3::splat(2)).voxels().map(|corner| corner.as_dvec3());
        corners
            .map(|corner| wavy(2.0 * (low + corner)) * (1.0 - (corner - share).abs()).element_product())
            .sum::<DVec3>()
    };
    let model = through(phantom(), wavy);
    let animation = model.animation().unwrap();
    let (rest, posed, cells) = (animation.rest(), animation.mesh_at(1.0).unwrap(), animation.cells().unwrap());
    let mut worst = 0.0_f64;
    for (n, cell) in cells.iter().enumerate() {
        let weights = [0.754, 0.569, 0.819, 0.671].map(|step: f64| (step * n as f64).fract() + 0.01);
        let blend = |points: &[DVec3]| {
            cell.iter().zip(weights).map(|(&at, weight)| points[at as usize] * weight).sum::<DVec3>()
                / weights.iter().sum::<f64>()
        };
        let point = blend(posed.positions());
        worst = worst
            .max((point + trilinear(point.clamp(DVec3::ZERO, DVec3::splat(64.0)))).distance(blend(rest.positions())));
    }
    assert!(worst < 0.25 && cells.len() < 30_000, "{worst} with {}", cells.len());
    let on_a_face = |corners: &[u32; 3]| {
        let bounds = shellvox::Bounds::around(corners.map(|corner| posed.positions()[corner as usize]));
        bounds.max.min_element() == -1.0 || bounds.min.max_element() == 65.0
    };
    assert!(rest.triangles().iter().all(on_a_face), "it has a crack");
}

fn a_picture_through_a_field_is_that_of_its_export(backend: Backend) {
    // An export filters twice, which only a scan with soft edges survives.
    let ball = |at: DVec3, centre: DVec3, radius: f64| (0.5 + (radius - at.distance(centre)) / 6.0).clamp(0.0, 1.0);
    let soft = |at| 1040.0 * ball(at, DVec3::splat(31.5), 24.0) + 860.0 * ball(at, DVec3::new(40.0, 30.0, 28.0), 8.0);
    let model = through(scan_of(|at| soft(at) - 1000.0), wavy);
    let camera = Camera::look_at(DVec3::new(32.0, 32.0, 200.0), DVec3::splat(32.0))
        .with_lens(Lens::Orthographic { height: 64.0 });
    let draw = |model: &Model, time| {
        renderer(backend, model).render(&camera, time, &unlit([64; 2], Pipeline::Walk, Some(0))).unwrap()
    };
    let mut poser = Poser::new(&model, &PoserOptions::default()).unwrap();
    for time in [0.0, 0.5 / 24.0, 1.0 / 24.0] {
        let exported = draw(&Model::still(poser.pose(Some(time)).unwrap()).unwrap(), 0.0);
        let [found, at_rest] = [time, 0.0].map(|time| psnr(draw(&model, time).pixels(), exported.pixels()));
        assert!(found > 30.0 && (time == 0.0 || at_rest < found - 6.0), "{time}: {found} dB, and {at_rest} at rest");
    }
}

#[test]
fn a_linear_field_is_exact_at_every_share_and_comes_back_as_it_was() {
    let slope = DMat3::from_cols_array(&[0.1, 0.02, 0.0, 0.0, -0.1, 0.05, 0.03, 0.0, 0.2]);
    let vector = |at: DVec3| slope * (at - 32.0);
    let (model, folder) = (through(scan_of(|at| 300.0 * at.z - 2000.0), vector), Folder::new());
    let mut options = PoserOptions::default();
    (options.like, options.interpolation) =
        (Some(model.volume().layout().clone()), Some(shellvox::Interpolation::Linear));
    let mut poser = Poser::new(&model, &options).unwrap();
    for share in [0.5, 1.0] {
        let time = Some(share / 24.0);
        let posed = poser.pose(time).unwrap();
        let [field, jacobian] = [Measure::Field, Measure::Jacobian].map(|measure| {
            poser.save_measure(measure, time, folder.path("a.nrrd"), |_| ()).unwrap();
            values(&Volume::open(folder.path("a.nrrd")).unwrap())
        });
        // A point that ends at x rests at x + u(x), and has come a share of the way from there.
        let rest_from_posed = (DMat3::IDENTITY + slope) * (DMat3::IDENTITY + slope * (1.0 - share)).inverse();
        for (n, (at, value)) in whole(&posed, 0).voxels().zip(values(&posed)).enumerate() {
            if at.min_element() > 10 && at.max_element() < 54 {
                let rest = rest_from_posed * (at.as_dvec3() - 32.0) + 32.0;
                let found = DVec3::from([0, 1, 2].map(|part| f64::from(field[4 * n + part])));
                assert!((f64::from(value) + 2000.0 - 300.0 * rest.z).abs() < 1.2, "{at}: {value}");
                assert!(found.abs_diff_eq(rest - at.as_dvec3(), 1e-3), "{at}: {found}");
                assert!((f64::from(jacobian[n]) * rest_from_posed.determinant() - 1.0).abs() < 1e-4, "{at}");
            }
        }
    }
}

#[test]
fn what_is_no_displacement_field_is_refused_with_its_cause() {
    let (folder, scan) = (Folder::new(), phantom());
    type Vector = fn(DVec3) -> DVec3;
    let cases: [(&str, usize, Vector, &str); 5] = [
        ("", 2, wavy, "3 components, not 2"),
        ("", 1, wavy, "1 components"),
        ("displacement field type:=modeling\n", 3, wavy, "other way"),
        ("", 3, |at| at + wavy(at), "positions"),
        ("", 3, |at| 1.0 / at, "finite"),
    ];
    for (fields, width, vector, cause) in cases {
        assert_refused(Animation::open_field(write(&folder, fields, width, vector), &scan), &["field.nrrd", cause]);
    }
}
