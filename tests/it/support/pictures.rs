//! Renders on either back end, and compares pictures.

use std::path::Path;

use shellvox::glam::{DVec3, DVec4, Vec4};
use shellvox::{Backend, Camera, Lens, Model, Picture, Pipeline, Renderer, Scene, Settings, Shading, Volume};

/// Turns functions of a back end into two tests each: `name::cpu`, and `name::cuda`, which is ignored.
/// With `corpus:` before the names, both need the corpus.
macro_rules! on_both_backends {
    (corpus: $($name:ident),* $(,)?) => {$(
        mod $name {
            #[test]
            #[ignore = "needs the corpus: set SHELLVOX_CORPUS"]
            fn cpu() {
                super::$name(shellvox::Backend::Cpu);
            }

            #[test]
            #[ignore = "needs an NVIDIA GPU, and the corpus: set SHELLVOX_CORPUS"]
            fn cuda() {
                super::$name(shellvox::Backend::Cuda);
            }
        }
    )*};
    ($($name:ident),* $(,)?) => {$(
        mod $name {
            #[test]
            fn cpu() {
                super::$name(shellvox::Backend::Cpu);
            }

            #[test]
            #[ignore = "needs an NVIDIA GPU"]
            fn cuda() {
                super::$name(shellvox::Backend::Cuda);
            }
        }
    )*};
}
pub(crate) use on_both_backends;

/// The pipelines that draw a cage.
pub const CAGED: [Pipeline; 3] = [Pipeline::Walk, Pipeline::Full, Pipeline::Rays];

pub fn renderer(backend: Backend, model: &Model) -> Renderer {
    Renderer::new(backend, &Scene::single(model.clone())).unwrap()
}

pub fn unlit(size: [u32; 2], pipeline: Pipeline, level: Option<u32>) -> Settings {
    let mut settings = Settings::default();
    settings.samples = 1;
    (settings.size, settings.shading, settings.pipeline, settings.level) = (size, Shading::Unlit, pipeline, level);
    settings
}

/// The share of pixels with some opacity.
pub fn covered(picture: &Picture) -> f64 {
    picture.pixels().iter().filter(|pixel| pixel[3] > 0.0).count() as f64 / picture.pixels().len() as f64
}

/// Whether `inside` changes within `radius` pixels of a pixel.
pub fn near_outline(size: [u32; 2], pixel: usize, radius: i32, inside: impl Fn(usize) -> bool) -> bool {
    let (width, height) = (size[0] as i32, size[1] as i32);
    let (x, y) = (pixel as i32 % width, pixel as i32 / width);
    let offsets = (-radius..=radius).flat_map(|dy| (-radius..=radius).map(move |dx| (dx, dy)));
    offsets
        .filter(|(dx, dy)| dx * dx + dy * dy <= radius * radius)
        .filter(|(dx, dy)| (0..width).contains(&(x + dx)) && (0..height).contains(&(y + dy)))
        .any(|(dx, dy)| inside(((y + dy) * width + x + dx) as usize) != inside(pixel))
}

/// Two pictures match at 45 dB over the pixels that either covers, outline included, with at most 0.05% of
/// those off by more than 8/255 away from an outline.
#[track_caller]
pub fn assert_match(picture: &Picture, reference: &[[f32; 4]], what: &str) {
    let pixels = picture.pixels();
    assert_eq!(pixels.len(), reference.len());
    let either: Vec<usize> = (0..pixels.len()).filter(|&at| pixels[at][3] != 0.0 || reference[at][3] != 0.0).collect();
    assert!(either.len() >= 200, "{what}: only {} pixels are covered", either.len());
    let errors = |at: usize| (0..4).map(move |part| f64::from(pixels[at][part] - reference[at][part]).abs());
    let squares: f64 = either.iter().flat_map(|&at| errors(at)).map(|error| error * error).sum();
    let psnr = 10.0 * (4.0 * either.len() as f64 / squares).log10();
    let off = either.iter().filter(|&&at| errors(at).any(|error| error > 8.0 / 255.0));
    let off = off.filter(|&&at| !near_outline(picture.size(), at, 1, |other| reference[other][3] >= 0.5)).count();
    println!("{what}: {psnr:.1} dB, {off} of {} pixels off", either.len());
    assert!(psnr >= 45.0 && off * 2000 <= either.len(), "{what}: {psnr:.1} dB, {off} of {} pixels off", either.len());
}

/// The size and the RGBA or grey bytes of each picture in a PNG or an animated PNG.
pub fn read_png(path: &Path) -> ([u32; 2], Vec<Vec<u8>>) {
    let file = std::io::BufReader::new(std::fs::File::open(path).unwrap());
    let mut reader = png::Decoder::new(file).read_info().unwrap();
    let count = reader.info().animation_control.map_or(1, |control| control.num_frames);
    let frames = (0..count).map(|_| {
        let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
        reader.next_frame(&mut bytes).unwrap();
        bytes
    });
    let frames = frames.collect();
    ([reader.info().width, reader.info().height], frames)
}

/// The drawn colour of every voxel that is not empty, x changing fastest. The voxels must be unit cubes along the axes.
pub fn cube_colors(volume: &Volume) -> Vec<[u8; 3]> {
    let (layout, values) = (volume.layout(), super::voxels::values(volume));
    let (size, mut renderer) = (layout.size(), renderer(Backend::Cpu, &Model::still(volume.clone()).unwrap()));
    let slice = |z: u32| {
        // An eye within a slice sees that slice's voxels, where it has any.
        let eye =
            layout.world_from_index().transform_point3((0.5 * (size.as_dvec3() - 1.0)).with_z(f64::from(z) + 0.25));
        let camera = Camera::look_at(eye, eye - DVec3::Z).with_lens(Lens::Orthographic { height: size.y.into() });
        let bytes =
            renderer.render(&camera, 0.0, &unlit([size.x, size.y], Pipeline::Walk, Some(0))).unwrap().to_rgba8();
        bytes.rchunks(4 * size.x as usize).flat_map(|row| row.chunks(4).map(|p| [p[0], p[1], p[2]])).collect::<Vec<_>>()
    };
    (0..size.z).flat_map(slice).zip(values).filter(|(_, index)| *index != 0.0).map(|(color, _)| color).collect()
}

/// Looks down the z axis at the middle of a volume with unit voxels along the axes.
pub fn from_above(backend: Backend, volume: &Volume, settings: &Settings, voxels_a_pixel: f64) -> Picture {
    let target = volume.layout().world_from_index().transform_point3(0.5 * (volume.layout().size().as_dvec3() - 1.0));
    let lens = Lens::Orthographic { height: voxels_a_pixel * f64::from(settings.size[1]) };
    let camera = Camera::look_at(target + DVec3::Z * 100.0, target).with_lens(lens);
    renderer(backend, &Model::still(volume.clone()).unwrap()).render(&camera, 0.0, settings).unwrap()
}

/// Where the pixels' rays cross z = 0, in an orthographic view down the z axis that is `height` units high.
pub fn centres([columns, rows]: [u32; 2], height: f64) -> impl Iterator<Item = DVec3> {
    let along =
        move |index: u32, count: u32| (f64::from(index) + 0.5 - 0.5 * f64::from(count)) * height / f64::from(rows);
    (0..columns * rows).map(move |at| DVec3::new(along(at % columns, columns), -along(at / columns, rows), 0.0))
}

/// Over the pixels that either covers.
pub fn psnr(pixels: &[[f32; 4]], reference: &[[f32; 4]]) -> f64 {
    let either: Vec<_> = pixels.iter().zip(reference).filter(|(a, b)| a[3] > 0.0 || b[3] > 0.0).collect();
    let squares = either.iter().flat_map(|(a, b)| (0..4).map(|part| f64::from(a[part] - b[part]).powi(2)));
    10.0 * (4.0 * either.len() as f64 / squares.sum::<f64>()).log10()
}

/// The mean of each square of `factor` pixels a side.
pub fn scaled_down(picture: &Picture, factor: u32) -> Vec<[f32; 4]> {
    let [width, height] = picture.size().map(|side| (side / factor) as usize);
    let mut means = vec![[0.0; 4]; width * height];
    for (at, pixel) in picture.pixels().iter().enumerate() {
        let [x, y] = [at % (width * factor as usize), at / (width * factor as usize)].map(|at| at / factor as usize);
        (0..4).for_each(|part| means[y * width + x][part] += pixel[part] / factor.pow(2) as f32);
    }
    means
}

/// The sum of the pixels.
pub fn total(pixels: &[[f32; 4]]) -> DVec4 {
    pixels.iter().map(|&pixel| Vec4::from(pixel).as_dvec4()).sum()
}
