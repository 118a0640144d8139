//! Writes a small copy of the koi as ordinary files: `cargo run --release --example save_koi -- data/koi`.

use std::path::PathBuf;

use shellvox::{Builtin, Result};

const FRAMES: u32 = 12;

fn main() -> Result<()> {
    let folder = PathBuf::from(std::env::args_os().nth(1).unwrap_or("out/koi".into()));
    let koi = Builtin::named("koi")?.with_resolution(384)?;
    koi.volume()?.save(folder.join("koi.nrrd"))?;

    let swim = koi.animation()?;
    swim.rest().save(folder.join("rest.obj"))?;
    let cycle = swim.frames().len() as f64 / swim.fps();
    (0..FRAMES).try_for_each(|frame| {
        let mesh = swim.mesh_at(cycle * f64::from(frame) / f64::from(FRAMES))?;
        mesh.save(folder.join(format!("swim.{:02}.obj", frame + 1)))
    })
}
