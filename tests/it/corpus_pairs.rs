//! Real volumes with real animations.

use shellvox::{Appearance, Backend, Instance, Model, Pipeline, Renderer, Scene, Volume};

use crate::support::command::{expect_exit, shellvox};
use crate::support::files::Folder;
use crate::support::models::unsmoothed;
use crate::support::oracle;
use crate::support::pairs::{PAIRS, Pair};
use crate::support::pictures::{CAGED, assert_match, on_both_backends, renderer, unlit};

const SIZE: [u32; 2] = [512, 512];

on_both_backends!(
    corpus: each_pair_meets_its_silhouettes,
    each_vdb_meets_its_silhouettes,
    posed_frames_match_the_oracle,
    at_rest_each_cage_is_invisible,
    at_rest_the_parts_show_as_their_union,
    the_detailed_mannequin_baked_at_2048_follows_its_coarse_frames,
);

fn each_pair_meets_its_silhouettes(backend: Backend) {
    for pair in PAIRS.map(Pair::open) {
        pair.assert_silhouettes(backend, &pair.volume());
    }
}

fn each_vdb_meets_its_silhouettes(backend: Backend) {
    for (name, pair) in PAIRS.map(|name| (name, Pair::open(name))) {
        let mut appearance = Appearance::default();
        // Its fog rises from 0 over three voxels, which is all that a finger has.
        appearance.density = if name == "mannequin" { 30.0 } else { 1.0 };
        let volume = Volume::open(pair.folder.join("rest.vdb")).unwrap();
        pair.assert_silhouettes(backend, &volume.with_appearance(&appearance).unwrap());
    }
}

fn posed_frames_match_the_oracle(backend: Backend) {
    for (name, pair) in PAIRS.map(|name| (name, Pair::open(name))) {
        let model = pair.moving(&unsmoothed(&pair.volume()));
        let mut renderer = renderer(backend, &model);
        for mask in pair.masks().iter().filter(|mask| mask.frame.is_some()).step_by(3) {
            let expected =
                oracle::render(&model, &mask.camera, mask.time(&model), &unlit(SIZE, Pipeline::Walk, Some(0)));
            for pipeline in CAGED {
                let picture =
                    renderer.render(&mask.camera, mask.time(&model), &unlit(SIZE, pipeline, Some(0))).unwrap();
                assert_match(&picture, &expected, &format!("{name}, {}, {pipeline:?}", mask.name));
            }
        }
    }
}

fn at_rest_each_cage_is_invisible(backend: Backend) {
    for (name, mut pair) in PAIRS.map(|name| (name, Pair::open(name))) {
        pair.binding.parts = false;
        let mut renderer = renderer(backend, &pair.at_rest(&pair.volume()));
        for mask in pair.masks().iter().filter(|mask| mask.frame.is_none()) {
            for level in 0..=4 {
                let direct = renderer.render(&mask.camera, 0.0, &unlit(SIZE, Pipeline::Direct, Some(level))).unwrap();
                for pipeline in CAGED {
                    let picture = renderer.render(&mask.camera, 0.0, &unlit(SIZE, pipeline, Some(level))).unwrap();
                    assert_match(
                        &picture,
                        direct.pixels(),
                        &format!("{name}, {}, level {level}, {pipeline:?}", mask.name),
                    );
                }
            }
        }
    }
}

fn at_rest_the_parts_show_as_their_union(backend: Backend) {
    for (name, pair) in PAIRS.map(|name| (name, Pair::open(name))) {
        let model = pair.at_rest(&unsmoothed(&pair.volume()));
        let masked = model.cage_at(0.0, 0).unwrap().unwrap().volumes;
        let instances = (0..masked.len()).map(Instance::of).collect();
        let stills = masked.into_iter().map(|volume| Model::still(volume).unwrap()).collect();
        let mut union = Renderer::new(backend, &Scene::new(stills, instances).unwrap()).unwrap();
        let mut renderer = renderer(backend, &model);
        for mask in pair.masks().iter().filter(|mask| mask.frame.is_none()) {
            let settings = unlit(SIZE, Pipeline::Walk, Some(0));
            let [picture, expected] =
                [&mut renderer, &mut union].map(|renderer| renderer.render(&mask.camera, 0.0, &settings).unwrap());
            assert_match(&picture, expected.pixels(), &format!("{name}, {}", mask.name));
        }
    }
}

fn the_detailed_mannequin_baked_at_2048_follows_its_coarse_frames(backend: Backend) {
    let (pair, folder) = (Pair::open("mannequin"), Folder::new());
    let (detail, baked) = (pair.folder.join("detail_rest.obj"), folder.path("mannequin.svx"));
    expect_exit(shellvox().arg("bake").arg(detail).args(["--resolution", "2048", "-o"]).arg(&baked), 0);
    pair.assert_silhouettes(backend, &Volume::open(baked).unwrap());
}
