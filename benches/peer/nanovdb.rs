//! Builds `nanovdb.cu`, and runs it on a volume.

use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use rayon::prelude::*;
use shellvox::glam::UVec3;
use shellvox::{Camera, Lens, Region, Settings, Volume};

use crate::Outcome;

pub struct NanoVdb {
    program: PathBuf,
    _folder: tempfile::TempDir,
}

/// One way of sampling, timed.
pub struct Timed {
    pub median_ms: f64,
    pub alpha: Vec<f32>,
}

impl NanoVdb {
    /// `include` is the folder that holds `nanovdb/`.
    pub fn build(include: &Path, on_gpu: bool) -> Outcome<Self> {
        let folder = tempfile::tempdir()?;
        let (source, program) = (folder.path().join("nanovdb.cu"), folder.path().join("nanovdb"));
        std::fs::write(&source, include_str!("nanovdb.cu"))?;
        let (compiler, flags): (&str, &[&str]) =
            if on_gpu { ("nvcc", &["-arch=native", "--use_fast_math", "-w"]) } else { ("c++", &["-pthread", "-xc++"]) };
        let mut command = Command::new(compiler);
        command
            .args(["-O3", "-std=c++17", "-DNDEBUG", "-I"])
            .arg(include)
            .args(flags)
            .arg(source)
            .arg("-o")
            .arg(&program);
        match command.status() {
            Ok(status) if status.success() => Ok(Self { program, _folder: folder }),
            _ => Err(format!("{compiler} could not build the peer; install it, and NanoVDB 32's headers").into()),
        }
    }

    /// With NanoVDB's own sampler, and with the tuned one. The volume's last channel is its opacity, from 0 to 255.
    pub fn time(&self, volume: &Volume, camera: &Camera, settings: &Settings, frames: u32) -> Outcome<[Timed; 2]> {
        let mut child = Command::new(&self.program).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let mut input = BufWriter::new(child.stdin.take().ok_or("the peer takes no input")?);
        input.write_all(bytemuck::cast_slice(&shot(volume, camera, settings, frames)?))?;
        let size = volume.layout().size();
        for z in (0..size.z).step_by(8) {
            let rows = (0..size.y.div_ceil(8)).into_par_iter().map(|y| voxels_of_row(volume, UVec3::new(0, 8 * y, z)));
            input.write_all(bytemuck::cast_slice(&rows.collect::<shellvox::Result<Vec<_>>>()?.concat()))?;
        }
        drop(input);
        let output = child.wait_with_output()?;
        let numbers: Vec<f32> = bytemuck::pod_collect_to_vec(&output.stdout);
        let pixels = settings.size[0] as usize * settings.size[1] as usize;
        if !output.status.success() || numbers.len() != 2 + 2 * pixels {
            return Err(format!("the peer failed ({})", output.status).into());
        }
        Ok([0, 1].map(|n| Timed { median_ms: numbers[n].into(), alpha: numbers[2 + n * pixels..][..pixels].to_vec() }))
    }
}

/// As the peer's `Voxel`, for a row of bricks.
fn voxels_of_row(volume: &Volume, first: UVec3) -> shellvox::Result<Vec<[u32; 4]>> {
    let layout = volume.layout();
    let width = volume.layout().channels().len();
    let region = Region::new(0, first, (layout.size() - first).min(UVec3::new(u32::MAX, 8, 8)));
    let values = volume.read(region)?;
    let voxels = region.voxels().zip(values.chunks(width).map(|voxel| voxel[width - 1] / 255.0));
    Ok(voxels.filter(|(_, opacity)| *opacity > 0.0).map(|(at, opacity)| at.extend(opacity.to_bits()).into()).collect())
}

/// As the peer's `Shot`. The volume's axes are the world's, and its voxels are cubes.
fn shot(volume: &Volume, camera: &Camera, settings: &Settings, frames: u32) -> Outcome<Vec<f32>> {
    let Lens::Perspective { fov_degrees } = camera.lens else { return Err("the peer needs a perspective lens".into()) };
    let [width, height] = settings.size.map(f64::from);
    let forward = (camera.target - camera.eye).normalize();
    let right = forward.cross(camera.up).normalize() * 2.0 * (0.5 * fov_degrees).to_radians().tan() / height;
    let down = forward.cross(right);
    let eye = volume.layout().world_from_index().inverse().transform_point3(camera.eye);
    let corner = forward - 0.5 * (right * (width - 1.0) + down * (height - 1.0));
    let vectors = [eye, corner, right, down].into_iter().flat_map(|vector| vector.as_vec3().to_array());
    Ok(vectors.chain([settings.opaque_at, width as f32, height as f32, frames as f32]).collect())
}
