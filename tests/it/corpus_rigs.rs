//! Real rigs against independently computed poses, and the pairs driven by them.

use shellvox::glam::{DAffine3, DVec3};
use shellvox::{Animation, Backend, Binding, Bounds, Model, ModelFiles, Pipeline, Volume};

use crate::support::corpus::{assert_near, corpus, files, json, vector};
use crate::support::files::Folder;
use crate::support::pairs::{PAIRS, Pair};
use crate::support::pictures::{on_both_backends, renderer, unlit};

on_both_backends!(corpus: each_pair_follows_its_source_rig, a_rig_alone_meets_its_silhouettes);

#[test]
#[ignore = "needs the corpus: set SHELLVOX_CORPUS"]
fn every_rig_has_its_posed_bounds() {
    let rigs = files(&[".glb", ".gltf", ".fbx", ".dae"]);
    let (mut worst, mut count) = (0.0_f64, 0);
    for (path, facts) in rigs.iter().filter(|(_, facts)| facts["samples"].is_array()) {
        let rig = Animation::open(path).unwrap();
        assert_eq!(facts["triangles"], rig.rest().triangles().len(), "{}", path.display());
        for (clip, known) in rig.clips().iter().zip(facts["animations"].as_array().into_iter().flatten()) {
            assert!(known["name"].as_str().is_none_or(|name| name == clip.name));
            assert!((known["end_s"].as_f64().unwrap() - clip.end).abs() < 1e-4, "{}: {clip:?}", path.display());
        }
        for sample in facts["samples"].as_array().unwrap() {
            let played = sample["animation"]
                .as_u64()
                .map_or(rig.clone(), |clip| rig.clone().with_clip(&clip.to_string()).unwrap());
            let mesh = played.mesh_at(sample["time_s"].as_f64().unwrap()).unwrap();
            let mut bounds = mesh.bounds();
            if sample["only_node"].is_string() {
                // That node is the one that the clip moves.
                let others = [0.3, 0.9, 1.4].map(|time| played.mesh_at(time).unwrap());
                let moves = |&at: &usize| {
                    others.iter().any(|other| other.positions()[at].distance(rig.rest().positions()[at]) > 1e-3)
                };
                bounds = Bounds::around((0..mesh.positions().len()).filter(moves).map(|at| mesh.positions()[at]));
            }
            let diagonal = vector(&sample["bbox_min"]).distance(vector(&sample["bbox_max"]));
            for (found, key) in [(bounds.min, "bbox_min"), (bounds.max, "bbox_max")] {
                assert_near(found, &sample[key], 0.005 * diagonal, path);
                worst = worst.max((found - vector(&sample[key])).abs().max_element() / diagonal);
            }
            count += 1;
        }
    }
    println!("{count} poses, at worst {:.3}% of the diagonal off", 100.0 * worst);
    assert!(count > 60);
}

/// `world_from_masks` takes the masks' cameras into the rig's space.
fn assert_follows(backend: Backend, pair: &Pair, model: &Model, world_from_masks: DAffine3) {
    let (truth, mut renderer) = (json(&pair.folder.join("truth.json")), renderer(backend, model));
    pair.assert_pictures(|mask, size| {
        let (mut settings, mut camera) = (unlit(size, Pipeline::Walk, None), mask.camera);
        [camera.eye, camera.target, camera.up] =
            [camera.eye, camera.target, camera.up].map(|at| world_from_masks.transform_point3(at));
        settings.rest_pose = mask.frame.is_none();
        let time = truth["frames"][mask.frame.unwrap_or(0)]["source_time_s"].as_f64().unwrap();
        renderer.render(&camera, time, &settings).unwrap()
    });
}

fn source_of(pair: &Pair) -> ModelFiles {
    let (source, mut files) = (&json(&pair.folder.join("truth.json"))["source"], ModelFiles::default());
    files.volume = pair.folder.join(source["file"].as_str().unwrap());
    files.clip = Some(source["animation_index"].to_string());
    files
}

fn each_pair_follows_its_source_rig(backend: Backend) {
    for pair in PAIRS.map(Pair::open) {
        let mut files = source_of(&pair);
        files.mesh = Some(std::mem::replace(&mut files.volume, pair.folder.join("rest.nrrd")));
        let model = Model::load(&files).unwrap();
        assert_eq!(model.mesh_from_volume(), DAffine3::IDENTITY);
        assert_follows(backend, &pair, &model, DAffine3::IDENTITY);
    }
    let fox = Pair::open("fox");
    for (name, turn, up) in [("fox_run.fbx", 0.0_f64, DVec3::Y), ("fox_run.dae", 90.0, DVec3::Z)] {
        let rig = Animation::open(corpus().join("pairs/fox").join(name)).unwrap();
        let model = Model::bound(fox.volume(), rig, &Binding::default()).unwrap();
        assert_eq!(model.up(), up);
        assert_follows(backend, &fox, &model, DAffine3::from_rotation_x(turn.to_radians()));
    }
}

fn a_rig_alone_meets_its_silhouettes(backend: Backend) {
    for pair in PAIRS.map(Pair::open) {
        assert_follows(backend, &pair, &Model::load(&source_of(&pair)).unwrap(), DAffine3::IDENTITY);
    }
}

#[test]
#[ignore = "needs the corpus: set SHELLVOX_CORPUS"]
fn the_masks_of_the_mage_take_few_more_bricks() {
    let mut files = ModelFiles::default();
    files.volume = corpus().join("rigs/parts/Mage.glb");
    files.resolution = Some(1024);
    let model = Model::load(&files).unwrap();
    let bricks = |volume: &Volume| {
        let folder = Folder::new();
        volume.save(folder.path("mage.svx")).unwrap();
        Volume::open(folder.path("mage.svx")).unwrap().census().unwrap().bricks.unwrap()
    };
    let masked: u64 = model.cage_at(0.0, 0).unwrap().unwrap().volumes.iter().map(bricks).sum();
    let plain = bricks(model.volume());
    assert!(plain < masked && 2 * masked <= 3 * plain, "{masked} bricks for {plain}");
}
