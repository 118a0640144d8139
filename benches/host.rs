//! Times the host's work before the first frame: loading, baking and building cages.

use std::path::Path;

use criterion::Criterion;
use shellvox::{Animation, Binding, Builtin, CageKind, Model, Result, Volume, Voxelization};

/// Times a job that must succeed.
fn time<T>(criterion: &mut Criterion, name: &str, job: impl Fn() -> Result<T>) {
    criterion.bench_function(name, |bencher| bencher.iter(|| job().unwrap_or_else(|error| panic!("{name}: {error}"))));
}

fn main() -> std::result::Result<(), Box<dyn std::error::Error>> {
    let criterion = &mut Criterion::default().sample_size(10).configure_from_args();
    let data = Path::new(env!("CARGO_MANIFEST_DIR")).join("data/koi");
    let folder = tempfile::tempdir()?;
    let koi = Builtin::named("koi")?.with_resolution(512)?;
    let volume = koi.volume()?.to_memory()?;
    let animation = koi.animation()?;

    for extension in ["svx", "vdb", "nrrd"] {
        let path = folder.path().join("koi").with_extension(extension);
        volume.save(&path)?;
        time(criterion, &format!("load/{extension}"), || Volume::open(&path)?.to_memory());
    }
    time(criterion, "load/obj sequence", || Animation::open(data.join("swim.##.obj")));

    time(criterion, "bake/volume", || volume.save(folder.path().join("baked.svx")));
    for (name, solid) in [("bake/surface", false), ("bake/solid", true)] {
        let mut voxelization = Voxelization::default();
        voxelization.resolution = 512;
        voxelization.solid = solid;
        let baked = folder.path().join("mesh.svx");
        time(criterion, name, || Volume::from_mesh_file(data.join("rest.obj"), &voxelization)?.save(&baked));
    }

    for (name, cage) in [("cage/shell", CageKind::Shell), ("cage/solid", CageKind::Solid)] {
        let mut binding = Binding::default();
        binding.cage = cage;
        time(criterion, name, || Model::bound(volume.clone(), animation.clone(), &binding));
    }
    time(criterion, "cage/coarse mesh", || volume.coarse_mesh(2000));
    criterion.final_summary();
    Ok(())
}
