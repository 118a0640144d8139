//! The `.svx` file keeps a volume exactly. Its modules test damage, other releases' files and `bake`.

mod bake;
mod damage;
mod releases;
mod spec;

use std::fs;
use std::path::Path;
use std::sync::Mutex;

use shellvox::glam::{DAffine3, DVec3, UVec3};
use shellvox::{
    Backend, BrickSource, Builtin, Channel, Layout, Model, Region, Renderer, Result, Role, Scene, ValueRange,
    ValueType, Volume,
};

use crate::support::files::Folder;

const TYPES: [ValueType; 5] = [ValueType::U8, ValueType::U16, ValueType::I16, ValueType::F16, ValueType::F32];

/// Sheared, stretched, mirrored and far from the origin.
fn oblique() -> DAffine3 {
    DAffine3::from_cols_array(&[0.1, 0.02, -0.03, 0.04, -0.7, 0.05, 0.3, 0.06, 1.9, 1e7 + 0.1, -2.5, 1.0 / 3.0])
}

/// A value that the type holds exactly, from anywhere in its range.
fn noise(at: UVec3, channel: usize, value_type: ValueType) -> f32 {
    let seed = (at.x + 101 * at.y + 10_007 * at.z + 1_000_003 * channel as u32).wrapping_mul(0x9e37_79b9);
    let bits = ((seed ^ seed >> 15).wrapping_mul(0x85eb_ca6b) >> 16) as u16;
    match value_type {
        ValueType::U8 => (bits as u8).into(),
        ValueType::U16 => bits.into(),
        ValueType::I16 => (bits as i16).into(),
        ValueType::F16 => half::f16::from_bits(bits & 0xbfff).to_f32(),
        _ => f32::from(bits as i16) / 30_001.0,
    }
}

/// Noise where `holds` says so, and zeros elsewhere.
fn noisy(size: [u32; 3], channels: Vec<Channel>, holds: impl Fn(UVec3) -> bool + Sync) -> Volume {
    let layout = Layout::new(size.into(), oblique(), channels.clone()).unwrap();
    let fill = |at, voxel: &mut [f32]| {
        for (index, value) in voxel.iter_mut().enumerate().filter(|_| holds(at)) {
            *value = noise(at, index, channels[index].value_type);
        }
    };
    Volume::from_fn(layout, fill).unwrap()
}

fn rgba() -> Vec<Channel> {
    Channel::colored(ValueType::U8, &[Role::Alpha])
}

/// Every value of every level.
fn levels(volume: &Volume) -> Result<Vec<Vec<f32>>> {
    let layout = volume.layout();
    (0..=layout.coarsest_level())
        .map(|level| volume.read(Region::new(level, UVec3::ZERO, layout.size_at(level))))
        .collect()
}

fn baked(volume: &Volume, path: &Path) -> Volume {
    volume.save(path).unwrap();
    Volume::open(path).unwrap()
}

fn bytes_of(volume: &Volume) -> Vec<u8> {
    let folder = Folder::new();
    volume.save(folder.path("model.svx")).unwrap();
    fs::read(folder.path("model.svx")).unwrap()
}

#[track_caller]
fn assert_same(file: &Volume, original: &Volume) {
    assert_eq!(file.layout(), original.layout());
    assert!(levels(file).unwrap() == levels(original).unwrap(), "{:?}", original.layout());
    let [recorded, counted] = [file, original].map(|volume| volume.census().unwrap());
    assert_eq!((recorded.voxels, recorded.centroid), (counted.voxels, counted.centroid));
}

/// Boxes of one value in a volume of zeros. Its ranges are exact, and it has only a finest level to read.
struct Boxes {
    layout: Layout,
    /// The first voxel of each, and the one past its last.
    boxes: Vec<[UVec3; 2]>,
}

impl Boxes {
    const VALUE: [f32; 4] = [10.0, 200.0, 30.0, 255.0];

    fn volume(size: [u32; 3], boxes: &[[[u32; 3]; 2]]) -> Volume {
        let layout = Layout::new(size.into(), oblique(), Channel::colored(ValueType::U8, &[Role::Coverage])).unwrap();
        Volume::from_source(Self { layout, boxes: boxes.iter().map(|ends| ends.map(UVec3::from)).collect() }).unwrap()
    }

    /// Whether any voxel of a region is in a box, and whether all are in one.
    fn any_and_all(&self, region: Region) -> [bool; 2] {
        let (low, high) =
            (region.min << region.level, ((region.min + region.size) << region.level).min(self.layout.size()));
        let any = self.boxes.iter().any(|&[min, end]| (low.cmplt(end) & high.cmpgt(min)).all());
        [any, self.boxes.iter().any(|&[min, end]| (low.cmpge(min) & high.cmple(end)).all())]
    }
}

impl BrickSource for Boxes {
    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn ranges(&self, region: Region, ranges: &mut [ValueRange]) -> Result<()> {
        let [any, all] = self.any_and_all(region).map(f32::from);
        ranges.copy_from_slice(&Self::VALUE.map(|value| ValueRange { min: all * value, max: any * value }));
        Ok(())
    }

    fn read(&self, region: Region, values: &mut [f32]) -> Result<()> {
        assert_eq!(region.level, 0, "mips are made from the finest level");
        for (at, voxel) in region.voxels().zip(values.chunks_mut(4)) {
            if self.any_and_all(Region::new(0, at, UVec3::ONE))[0] {
                voxel.copy_from_slice(&Self::VALUE);
            }
        }
        Ok(())
    }
}

#[test]
fn every_type_and_role_comes_back_exactly_at_every_level() {
    let folder = Folder::new();
    for value_type in TYPES {
        let scalar = vec![Channel::new("密度", Role::Scalar, value_type)];
        let layers = Channel::colored(value_type, &[Role::Coverage, Role::Density, Role::Scalar, Role::Label]);
        for channels in [scalar, layers, Channel::colored(value_type, &[Role::Alpha])] {
            let original = noisy([41, 19, 10], channels.clone(), |at| at.x < 14 || at.x + at.y > 45);
            let file = baked(&original, &folder.path("model.SVX"));
            assert_same(&file, &original);
            let last = UVec3::new(40, 18, 9);
            let expected: Vec<f32> = (0..channels.len()).map(|index| noise(last, index, value_type)).collect();
            assert_eq!(file.read(Region::new(0, last, UVec3::ONE)).unwrap(), expected);
        }
    }
}

#[test]
fn lopsided_sizes_come_back_exactly() {
    let folder = Folder::new();
    for size in [[1, 1, 1], [7, 2, 3], [8, 8, 8], [9, 1, 33], [3, 1100, 2], [2, 5, 257], [150, 131, 3]] {
        let original = noisy(size, rgba(), |at| at.element_sum() % 90 < 50);
        assert_same(&baked(&original, &folder.path("model.svx")), &original);
    }
}

#[test]
fn regions_that_straddle_bricks_and_pages_are_gathered_whole() {
    let folder = Folder::new();
    let file = baked(&noisy([70, 45, 41], rgba(), |_| true), &folder.path("model.svx"));
    for min in [[31, 31, 31], [7, 23, 31], [28, 3, 30], [61, 36, 0]] {
        let region = Region::new(0, min.into(), UVec3::splat(9));
        let expected = region.voxels().flat_map(|at| (0..4).map(move |index| noise(at, index, ValueType::U8)));
        assert_eq!(file.read(region).unwrap(), expected.collect::<Vec<_>>());
    }
}

#[test]
fn two_voxels_60000_apart_make_a_tiny_file() {
    let folder = Folder::new();
    let (path, far) = (folder.path("model.svx"), [60_003, 60_001, 60_002]);
    let file = baked(&Boxes::volume([65_536; 3], &[[[3, 1, 2], [4, 2, 3]], [far, far.map(|at| at + 1)]]), &path);
    assert!(fs::metadata(path).unwrap().len() < 8000);
    assert_eq!(file.census().unwrap().voxels, 2);
    for level in 0..=file.layout().coarsest_level() {
        assert_eq!(file.read(Region::new(level, UVec3::from(far) >> level, UVec3::ONE)).unwrap(), Boxes::VALUE);
    }
    assert_eq!(file.read(Region::new(0, UVec3::splat(30_000), UVec3::ONE)).unwrap(), [0.0; 4]);
}

#[test]
fn an_empty_volume_has_no_bricks() {
    let folder = Folder::new();
    let empty = noisy([300, 20, 9], rgba(), |_| false);
    let file = baked(&empty, &folder.path("model.svx"));
    assert_same(&file, &empty);
    let census = file.census().unwrap();
    assert_eq!((census.voxels, census.centroid, census.bricks), (0, None, Some(0)));
}

/// Descending into these would take years.
#[test]
fn a_constant_subtree_is_one_node_however_large() {
    let folder = Folder::new();
    let path = folder.path("model.svx");
    for (end, bricks) in [([65_536; 3], 0), ([32_768, 65_536, 65_536], 2)] {
        let file = baked(&Boxes::volume([65_536; 3], &[[[0; 3], end]]), &path);
        let (census, end) = (file.census().unwrap(), UVec3::from(end));
        assert!(census.bricks.unwrap() <= bricks && fs::metadata(&path).unwrap().len() < 2000);
        assert_eq!(census.voxels, end.as_u64vec3().element_product());
        assert_eq!(census.centroid, Some(oblique().transform_point3((end.as_dvec3() - DVec3::ONE) / 2.0)));
        for level in 0..=14 {
            assert_eq!(file.read(Region::new(level, (end - 1) >> level, UVec3::ONE)).unwrap(), Boxes::VALUE);
        }
    }
}

#[test]
fn a_solid_with_a_constant_inside_equals_its_copy_in_memory() {
    let folder = Folder::new();
    let solid = Boxes::volume([139, 75, 70], &[[[5, 0, 0], [139, 70, 67]]]);
    let (file, memory) = (baked(&solid, &folder.path("model.svx")), solid.to_memory().unwrap());
    assert_same(&file, &memory);
    assert_same(&file, &file.to_memory().unwrap());
    assert!(bytes_of(&memory) == bytes_of(&solid) && bytes_of(&file) == bytes_of(&solid));
}

#[test]
fn the_bytes_do_not_depend_on_the_number_of_threads() {
    let volume = noisy([5000, 20, 9], rgba(), |at| at.x % 100 < 30);
    let with =
        |threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| bytes_of(&volume));
    assert!(with(1) == with(7));
}

#[test]
fn progress_rises_to_one_over_several_batches() {
    let (folder, volume) = (Folder::new(), noisy([13_000, 3, 2], rgba(), |_| true));
    for name in ["model.svx", "model.nrrd"] {
        let shares = Mutex::new(Vec::new());
        volume.save_with_progress(folder.path(name), |share| shares.lock().unwrap().push(share)).unwrap();
        let shares = shares.into_inner().unwrap();
        assert!(shares.is_sorted() && shares.last() == Some(&1.0), "{shares:?}");
        assert!(name == "model.nrrd" || shares.iter().any(|share| (0.2..0.8).contains(share)), "{shares:?}");
    }
    assert_same(&Volume::open(folder.path("model.svx")).unwrap(), &volume);
}

#[test]
fn a_frame_from_the_file_equals_the_frame_from_memory() {
    let folder = Folder::new();
    for name in ["koi", "ring"] {
        let builtin = Builtin::named(name).unwrap().with_resolution(96).unwrap();
        let memory = builtin.volume().unwrap().to_memory().unwrap();
        let mut settings = builtin.settings();
        settings.size = [128, 72];
        let [from_file, from_memory] = [baked(&memory, &folder.path("model.svx")), memory].map(|volume| {
            let scene = Scene::single(Model::still(volume).unwrap());
            Renderer::new(Backend::Cpu, &scene).unwrap().render(&builtin.camera(), 0.0, &settings).unwrap()
        });
        assert!(from_memory.pixels().iter().filter(|pixel| pixel[3] > 0.5).count() > 200);
        assert!(from_file == from_memory);
    }
}
