//! Solid cages, alignment, coarse meshes and posed exports of real characters.

use std::collections::BTreeMap;

use shellvox::glam::{DAffine3, DQuat, DVec3};
use shellvox::{Animation, Backend, Binding, CageKind, Model, Pipeline, Poser, PoserOptions, Volume};

use crate::posed_files::Stage;
use crate::support::corpus::corpus;
use crate::support::models::{bend, closed_volume, in_place};
use crate::support::pairs::{PAIRS, Pair};
use crate::support::pictures::{on_both_backends, renderer, unlit};
use crate::support::voxels::{axis_turns, turned, values};
use crate::support::warnings::with_warnings;

on_both_backends!(
    corpus: a_solid_cage_holds_each_pair_and_meets_its_silhouettes,
    each_pair_is_aligned_from_every_turn,
    posed_exports_meet_the_silhouettes,
);

fn bound_by(binding: &Binding) -> [Pair; 3] {
    PAIRS.map(Pair::open).map(|mut pair| {
        pair.binding = binding.clone();
        pair
    })
}

fn a_solid_cage_holds_each_pair_and_meets_its_silhouettes(backend: Backend) {
    for mut pair in bound_by(&in_place(CageKind::Solid)) {
        let found = pair.moving(&pair.volume()).check().unwrap();
        assert_eq!((found.cage, found.covered, found.wrong_part, found.is_sampled), (CageKind::Solid, 1.0, 0.0, false));
        pair.assert_silhouettes(backend, &pair.volume());
        pair.binding.parts = false;
        let found = pair.moving(&pair.volume()).check().unwrap();
        assert_eq!((found.covered, found.covered_twice), (1.0, 0.0));
    }
}

/// The CPU takes every eighth turn, as the pictures are slow there.
fn each_pair_is_aligned_from_every_turn(backend: Backend) {
    for (first, pair) in bound_by(&Binding::default()).iter().enumerate() {
        let volume = pair.volume();
        let (model, warnings) = with_warnings(|| pair.moving(&volume));
        assert_eq!((model.mesh_from_volume(), &*warnings), (DAffine3::IDENTITY, ""));
        let (skip, step) = if backend == Backend::Cpu { (3 * first + 1, 8) } else { (0, 1) };
        for turn in axis_turns().into_iter().skip(skip).step_by(step) {
            pair.assert_silhouettes(backend, &turned(&volume, turn).0);
        }
    }
}

fn posed_exports_meet_the_silhouettes(backend: Backend) {
    for pair in bound_by(&in_place(CageKind::Solid)) {
        let (model, mut options) = (pair.moving(&pair.volume()), PoserOptions::default());
        options.device = backend.into();
        let mut poser = Poser::new(&model, &options).unwrap();
        assert!(values(&poser.pose(None).unwrap()) == values(model.volume()));
        let mut last = None;
        pair.assert_pictures(|mask, size| {
            if last.as_ref().is_none_or(|(frame, _)| *frame != mask.frame) {
                let posed = poser.pose(mask.frame.map(|_| mask.time(&model))).unwrap();
                last = Some((mask.frame, renderer(backend, &Model::still(posed).unwrap())));
            }
            last.as_mut().unwrap().1.render(&mask.camera, 0.0, &unlit(size, Pipeline::Direct, None)).unwrap()
        });
    }
}

#[test]
#[ignore = "needs the corpus: set SHELLVOX_CORPUS"]
fn the_coarse_mesh_of_each_pair_covers_what_can_be_seen() {
    for volume in PAIRS.map(|name| Pair::open(name).volume()) {
        let mesh = volume.coarse_mesh(2000).unwrap();
        assert!((1990..=2000).contains(&mesh.triangles().len()) && closed_volume(&mesh) > 0.0);
        let found = Model::animated(volume, Animation::still(mesh)).unwrap().check().unwrap();
        assert!(found.covered_visible >= 0.999, "{found:?}");
    }
}

#[test]
#[ignore = "needs the corpus: set SHELLVOX_CORPUS"]
fn the_abdomen_and_its_labels_stay_in_register_and_its_organs_keep_their_volumes() {
    let [ct, labels] =
        ["ct", "labels"].map(|name| Volume::open(corpus().join(format!("scans/abdomen_{name}.nii.gz"))).unwrap());
    let mesh = ct.coarse_mesh(1000).unwrap();
    let (middle, turn) = (mesh.bounds().centre(), DQuat::from_scaled_axis(DVec3::new(0.13, 0.27, 0.4)));
    let stage = Stage::new(&mesh, &[&|p| middle + turn * (p - middle), &|p| middle + bend(0.002)(p - middle)]);
    let stage = stage.with("ct.nii", &ct).with("labels.nii", &labels);
    stage.export("ct.nii labels.nii -o {name}.#.nii", 0);

    // Each organ's voxels, and their mean in the CT.
    let organs = |ct: &Volume, labels: &Volume| {
        let mut sums = BTreeMap::<u32, [f64; 2]>::new();
        for (value, label) in values(ct).into_iter().zip(values(labels)).filter(|&(_, label)| label > 0.0) {
            let [count, sum] = sums.entry(label as u32).or_default();
            (*count, *sum) = (*count + 1.0, *sum + f64::from(value));
        }
        sums.into_values().map(|[count, sum]| [count, sum / count]).collect::<Vec<_>>()
    };
    let [turned, bent] = [1, 2]
        .map(|frame| organs(&stage.open(&format!("ct.{frame}.nii")), &stage.open(&format!("labels.{frame}.nii"))));
    for (([count, mean], [turned, _]), [_, bent]) in organs(&ct, &labels).into_iter().zip(turned).zip(bent) {
        // A skin of one voxel holds more than this.
        let skin = if count < 1000.0 { count.powf(2.0 / 3.0) } else { 0.0 };
        assert!((turned - count).abs() <= skin.max(0.02 * count), "{count} voxels became {turned}");
        assert!(count < 5000.0 || (bent - mean).abs() < 10.0 + 0.1 * mean.abs(), "{mean} HU became {bent}");
    }
}
