//! Volumes that change with time, and fire.

use shellvox::glam::{DAffine3, DVec3, IVec3, UVec3};
use shellvox::{
    Backend, Camera, DeviceOptions, Instance, Lens, Model, ModelFiles, OpenOptions, Pipeline, Region, Renderer, Scene,
    Shading, Style, Volume,
};

use crate::support::blocks::{block, block_mesh};
use crate::support::command::{expect_exit, shellvox};
use crate::support::files::{Folder, assert_refused};
use crate::support::models::{posed, solid};
use crate::support::pictures::{assert_match, from_above, on_both_backends, renderer, unlit};
use crate::support::vdb::{self, Grid};
use crate::support::vox::{self, chunk, dictionary, words};
use crate::support::voxels::{occupied, values};

on_both_backends!(
    each_frame_is_drawn_as_its_own_file_is,
    a_quick_frame_catches_up_in_flat_memory,
    fire_glows_by_its_heat
);

const FRAMES: i32 = 6;

/// A ball whose middle has the value `peak`.
fn ball(name: &'static str, centre: IVec3, peak: f32) -> Grid {
    let voxels = Region::new(0, UVec3::ZERO, UVec3::splat(17)).voxels().map(|at| at.as_ivec3() - 8);
    let voxels = voxels.map(|at| ((at + centre).into(), vec![peak * (1.0 - at.as_vec3().length() / 8.0)]));
    Grid { name, place: DAffine3::IDENTITY, ..Grid::fog(voxels.filter(|(_, value)| value[0] > 0.0)) }
}

/// Frames from 11 on. The ball leaves its first box far behind.
fn puffs() -> Folder {
    let folder = Folder::new();
    for frame in 0..FRAMES {
        let grids = [ball("density", IVec3::new(9 * frame - 20, frame, 0), 2.0), ball("age", IVec3::X * frame, 1.0)];
        folder.write(&format!("puff/smoke.{:04}.vdb", 11 + frame), vdb::file(224, true, &grids));
    }
    folder
}

fn open(folder: &Folder, name: &str) -> Volume {
    Volume::open_all(folder.path(name), &OpenOptions::default()).unwrap()
}

fn camera() -> Camera {
    Camera::look_at(DVec3::new(3.0, 9.0, 100.0), DVec3::ZERO).with_lens(Lens::Orthographic { height: 50.0 })
}

fn each_frame_is_drawn_as_its_own_file_is(backend: Backend) {
    let folder = puffs();
    let series = open(&folder, "puff/smoke.####.vdb");
    assert_eq!(series.frames(), [11, 12, 13, 14, 15, 16]);
    let shift = DVec3::new(0.0, 7.0, 0.0);
    let moving = solid(&series, posed(&block_mesh(&[block([-25, -6, -6], [-15, 6, 6])]), |point| point + shift));
    let settings = unlit([120, 75], Pipeline::Walk, Some(0));
    for (model, shift) in [(Model::still(series.clone()).unwrap(), DVec3::ZERO), (moving, shift)] {
        let mut playing = renderer(backend, &model);
        for index in [0, 1, 2, 5, 3] {
            let alone = series.frame(index).unwrap();
            let file = Volume::open(folder.path(&format!("puff/smoke.00{}.vdb", 11 + index))).unwrap();
            assert!(occupied(&alone, DAffine3::IDENTITY) == occupied(&file, DAffine3::IDENTITY));
            let mut moved = camera();
            (moved.eye, moved.target) = (moved.eye - shift, moved.target - shift);
            let expected = renderer(backend, &Model::still(alone).unwrap()).render(&moved, 0.0, &settings).unwrap();
            let time = *model.frames().iter().nth_back(5 - index).unwrap() as f64 / 24.0;
            assert_match(&playing.render(&camera(), time, &settings).unwrap(), expected.pixels(), &format!("{index}"));
        }
    }
}

fn a_quick_frame_catches_up_in_flat_memory(backend: Backend) {
    let folder = puffs();
    let scene = Scene::new(vec![Model::still(open(&folder, "puff")).unwrap()], vec![Instance::of(0)]).unwrap();
    assert_eq!(scene.frames().len(), FRAMES as usize);
    let mut options = DeviceOptions::from(backend);
    options.cache_bytes = Some(1 << 20);
    let [mut quick, mut saved] = [options, backend.into()].map(|options| Renderer::new(options, &scene).unwrap());
    let settings = unlit([120, 75], Pipeline::Walk, Some(0));
    let mut used = Vec::new();
    for frame in 0..3 * FRAMES {
        let time = f64::from(frame) / 24.0;
        let draws = (0..10_000).map(|_| quick.draw(&camera(), time, &settings).unwrap());
        let stats = { draws }.find(|stats| stats.late_volumes == 0 && stats.ancestor_rays == 0).unwrap();
        used.push(stats.cache_bytes_used);
        assert_match(&quick.picture().unwrap(), saved.render(&camera(), time, &settings).unwrap().pixels(), "quick");
    }
    assert_eq!(used[FRAMES as usize..2 * FRAMES as usize], used[2 * FRAMES as usize..]);

    let mut late = Instance::of(0);
    late.offset = 0.1;
    assert_refused(Scene::new(scene.models().to_vec(), vec![Instance::of(0), late]), &["changes with time"]);
}

#[test]
fn the_volumes_of_one_file_are_frames_wherever_their_axis_is() {
    let (folder, size) = (Folder::new(), [3, 4, 9]);
    let value = |[x, y, z]: [usize; 3], frame: usize| (1 + x + 3 * y + 12 * z + 1000 * frame) as u16;
    let expected = |frame| Vec::from_iter((0..108).map(|n| f32::from(value([n % 3, n / 3 % 4, n / 12], frame))));
    for axis in 0..4 {
        let (mut sizes, mut kinds) = (size.to_vec(), vec!["domain"; 3]);
        sizes.insert(axis, 5);
        kinds.insert(axis, "time");
        let number = |n: usize| {
            let mut at = Vec::from_iter((0..4).map(|axis| n / sizes[..axis].iter().product::<usize>() % sizes[axis]));
            let frame = at.remove(axis);
            value([at[0], at[1], at[2]], frame)
        };
        let (sizes_text, kinds) = (format!("{sizes:?}").replace(['[', ']', ','], ""), kinds.join(" "));
        let header = format!(
            "NRRD0004\ntype: ushort\ndimension: 4\nsizes: {sizes_text}\nkinds: {kinds}\nendian: big\nencoding: raw\n\n"
        );
        folder.write("a.nrrd", Vec::from_iter(header.bytes().chain((0..540).flat_map(|n| number(n).to_be_bytes()))));
        let series = open(&folder, "a.nrrd");
        assert_eq!(series.frames(), [0, 1, 2, 3, 4]);
        assert!((0..5).all(|frame| values(&series.frame(frame).unwrap()) == expected(frame)), "{axis}");
        assert_refused(series.save(folder.path("b.nrrd")), &["5 frames"]);
    }
    let export =
        |output| expect_exit(shellvox().current_dir(folder.path("")).args(["export", "a.nrrd", "-o", output]), 0);
    export("b.#.nii");
    export("first.nii");
    for (name, frame) in [("b.0.nii", 0), ("b.4.nii", 4), ("first.nii", 0)] {
        assert_eq!(values(&Volume::open(folder.path(name)).unwrap()), expected(frame), "{name}");
    }
}

#[test]
fn a_vox_plays_its_keyframes_and_its_models() {
    let frames = |keys: &[&[(&str, &str)]]| {
        [words(&[keys.len() as i32]), keys.iter().flat_map(|key| dictionary(key)).collect()].concat()
    };
    let slide = frames(&[&[("_f", "0"), ("_t", "0 0 0")], &[("_f", "4"), ("_t", "8 0 0")]]);
    let models = [words(&[2, 0]), dictionary(&[("_f", "0")]), words(&[1]), dictionary(&[("_f", "3")])].concat();
    let cubes = [vox::model([1; 3], &[[0, 0, 0, 5]]), vox::model([1; 3], &[[0, 0, 0, 9]])].concat();
    let graph = [
        chunk("nTRN", &[words(&[0]), dictionary(&[]), words(&[1, -1, 0]), slide].concat()),
        chunk("nSHP", &[words(&[1]), dictionary(&[]), models].concat()),
    ];
    let folder = Folder::new();
    folder.write("keys.vox", vox::file(200, &[cubes.clone(), graph.concat()]));
    folder.write("old.vox", vox::file(150, &[chunk("PACK", &words(&[2])), cubes]));
    for (name, expected) in
        [("keys.vox", &[(0, 5.0), (2, 5.0), (4, 5.0), (6, 9.0), (8, 9.0)][..]), ("old.vox", &[(0, 5.0), (0, 9.0)])]
    {
        let series = open(&folder, name);
        let cells = |frame| occupied(&series.frame(frame).unwrap(), DAffine3::from_translation(DVec3::splat(0.5)));
        let found = (0..series.frames().len()).flat_map(cells).map(|(at, index)| (at[0], index[0]));
        assert_eq!(Vec::from_iter(found), expected, "{name}");
    }
}

#[test]
fn an_export_poses_every_grid_of_every_frame() {
    let folder = puffs();
    let mesh = block_mesh(&[block([-30, -10, -10], [30, 10, 10])]);
    mesh.save(folder.path("rest.obj")).unwrap();
    posed(&mesh, |point| point + DVec3::Y * 7.0).mesh_at(0.0).unwrap().save(folder.path("up.obj")).unwrap();
    for output in ["a.##.vdb", "a.##.nrrd"] {
        let words = "export puff --mesh up.obj --rest rest.obj --align none --frames 12,16 -o".split(' ');
        expect_exit(shellvox().current_dir(folder.path("")).args(words).arg(output), 0);
    }
    for (name, grid) in [("12.vdb", Some("density")), ("16.vdb", Some("age")), ("16.nrrd", None)] {
        let mut options = OpenOptions::default();
        options.grid = grid.map(str::to_owned);
        let source = Volume::open_with(folder.path(&format!("puff/smoke.00{}.vdb", &name[..2])), &options).unwrap();
        let moved = Volume::open_with(folder.path(&format!("a.{name}")), &options).unwrap();
        assert!(
            occupied(&moved, DAffine3::from_translation(DVec3::Y * 7.0)) == occupied(&source, DAffine3::IDENTITY),
            "{name}"
        );
    }
    let [first, last] = ["a.12.nrrd", "a.16.nrrd"].map(|name| Volume::open(folder.path(name)).unwrap());
    assert_eq!(first.layout().world_from_index(), last.layout().world_from_index());
}

#[test]
fn a_frame_may_be_empty_but_not_of_another_kind() {
    let folder = puffs();
    folder.write("puff/smoke.0010.vdb", vdb::file(224, true, &[Grid::fog([])]));
    assert_eq!(open(&folder, "puff").frame(0).unwrap().census().unwrap().voxels, 0);
    folder.write("puff/smoke.0017.vdb", vdb::file(224, true, &[vdb::ball(6.0)]));
    let mut files = ModelFiles::default();
    files.volume = folder.path("puff/smoke.*.vdb");
    assert_refused(Model::load(&files), &["smoke.0017.vdb", "level set", "fog"]);
}

fn fire_glows_by_its_heat(backend: Backend) {
    let folder = Folder::new();
    let smoke = Grid::fog(
        [ball("", IVec3::ZERO, 1.0), ball("", IVec3::X * 40, 1.0)]
            .into_iter()
            .flat_map(|ball| ball.cells)
            .map(|((_, at), (value, _))| (at, value)),
    );
    let smoke = Grid { place: DAffine3::IDENTITY, ..smoke };
    for (name, peak) in [("temperature", 3000.0), ("Flame", 1.0)] {
        // One flame is in smoke, one is in the clear, and one puff is cold.
        let mut heat = ball(name, IVec3::ZERO, peak);
        heat.cells.extend(ball(name, IVec3::X * 20, peak).cells);
        folder.write("fire.vdb", vdb::file(224, true, &[heat, smoke.clone()]));
        Volume::convert(folder.path("fire.vdb"), folder.path("fire.svx"), |_| ()).unwrap();
        for file in ["fire.vdb", "fire.svx"] {
            let fire = open(&folder, file);
            assert_eq!(fire.appearance().style, Some(Style::Fire));
            let mut settings = unlit([55, 15], Pipeline::Walk, Some(0));
            settings.shading = Shading::Lit;
            let picture = from_above(backend, &fire, &settings, 1.0);
            let [smoky, clear, cold] = [7, 27, 47].map(|x| picture.pixels()[7 * 55 + x]);
            for [red, green, blue, alpha] in [smoky, clear] {
                assert!(
                    alpha > 0.3 && red > 0.4 * alpha && red > 2.0 * green && green > blue,
                    "{name}: {smoky:?} {clear:?}"
                );
            }
            assert!(cold[3] > 0.3 && cold[0] < 0.3 * cold[3] && cold[0] < 1.3 * cold[2], "{name}: {cold:?}");
        }
    }
}
