//! The viewer's model, as the flags of the command line name it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use shellvox::options::Options;
use shellvox::{Appearance, CameraOptions, DeviceOptions, Error, ModelFiles, Result, Volume};

use crate::cli::flags::input::{
    Input, builtin_name, has_extension, is_mesh, is_mesh_frame, is_rig, is_scene, with_flags,
};
use crate::cli::flags::options::Flags;
use crate::viewer::{Document, Source, flag_words};

#[derive(Clone, Default)]
pub struct Files {
    pub volume: PathBuf,
    pub model: Flags<ModelFiles>,
    pub camera: Flags<CameraOptions>,
    pub device: Flags<DeviceOptions>,
}

/// The absolute path of a file; `None` for a built-in model. Links are followed, if it exists.
fn on_disk(path: &Path) -> Option<PathBuf> {
    let real = || path.canonicalize().or_else(|_| std::path::absolute(path)).ok();
    builtin_name(path).is_none().then(real).flatten()
}

impl Files {
    fn meshes(&self) -> impl Iterator<Item = PathBuf> {
        ["mesh", "rest", "field"].into_iter().filter_map(|name| on_disk(self.model.given.get(name)?.as_ref()))
    }
}

impl Source for Files {
    fn open(self: Arc<Self>) -> Result<Document> {
        let open = || {
            let scene = Input::open(&self.model.files(&self.volume)?)?.scene;
            Document::new(self.clone(), scene, self.device.options()?, self.camera.options()?)
        };
        open().map_err(with_flags)
    }

    fn is_scene(&self) -> bool {
        is_scene(&self.volume)
    }

    fn title(&self) -> String {
        let name = self.volume.file_name().unwrap_or(self.volume.as_os_str());
        builtin_name(&self.volume).map_or_else(|| name.display().to_string(), str::to_owned)
    }

    fn arguments(&self) -> Vec<String> {
        let absolute = |path: &Path| match std::path::absolute(path) {
            Ok(absolute) if builtin_name(path).is_none() => absolute.display().to_string(),
            _ => path.display().to_string(),
        };
        // The viewer may change these, and gives them itself.
        let is_live =
            |name: &str| matches!(name, "clip" | "align" | "hide" | "only") || Appearance::option(name).is_some();
        let model =
            self.model.iter().map(|(option, text)| (&option.info, text)).filter(|(option, _)| !is_live(option.name));
        // Each back end rounds in its own way.
        let device = self
            .device
            .iter()
            .map(|(option, text)| (&option.info, text))
            .filter(|(option, _)| option.name == "backend");
        let flags = model.chain(device).flat_map(|(option, text)| {
            flag_words((
                option,
                if option.names_file(text) { absolute(text.as_ref()) } else { text.display().to_string() },
            ))
        });
        std::iter::once(absolute(&self.volume)).chain(flags).collect()
    }

    /// A new volume comes without the old mesh, which would not fit it. Several frames stand for their folder.
    fn with_files(&self, files: &[PathBuf]) -> Result<Arc<dyn Source>> {
        // A rig that comes alone stands for itself, unless it can move a voxel file that is open.
        let takes_mesh = builtin_name(&self.volume).is_none() && !is_rig(&self.volume) && !is_scene(&self.volume);
        let is_mesh = |file: &&PathBuf| is_mesh(file) && (takes_mesh || files.len() > 1 || !is_rig(file));
        let (meshes, volumes): (Vec<&PathBuf>, Vec<&PathBuf>) = files.iter().partition(is_mesh);
        let mut next = self.clone();
        // These suit any model.
        next.camera.given.retain(|&name, _| matches!(name, "up" | "fov"));
        match volumes[..] {
            [] => {}
            [volume] => (next.volume, next.model) = (volume.clone(), Flags::default()),
            _ => return Err(Error::input(format!("{} volumes were dropped", volumes.len()), "drop one at a time")),
        }
        if let [first, others @ ..] = &meshes[..] {
            let mesh = first.parent().filter(|_| !others.is_empty()).unwrap_or(first);
            next.model
                .given
                .retain(|&name, _| !matches!(name, "rest" | "field" | "displacement" | "clip" | "hide" | "only"));
            next.model.given.insert("mesh", mesh.into());
        }
        Ok(Arc::new(next))
    }

    fn folders(&self) -> Vec<PathBuf> {
        let folder = |path: PathBuf| if path.is_dir() { Some(path) } else { path.parent().map(Path::to_owned) };
        on_disk(&self.volume).into_iter().chain(self.meshes()).filter_map(folder).collect()
    }

    /// A header's data shares its name up to the first dot, and the frames of a sequence share its folder.
    fn uses(&self, file: &Path) -> bool {
        let is_data = |volume: PathBuf| {
            let is_beside = (volume.parent(), volume.file_prefix()) == (file.parent(), file.file_prefix());
            let is_frame = [Some(&*volume), volume.parent().filter(|_| volume.extension() == file.extension())]
                .contains(&file.parent());
            volume == file
                || (is_beside && has_extension(&volume, &["nhdr", "hdr", "gltf"]))
                || (is_frame && Volume::is_sequence(&volume))
        };
        let is_frame = |mesh: PathBuf| {
            let is_beside = [Some(&*mesh), mesh.parent().filter(|_| !mesh.is_dir())].contains(&file.parent());
            mesh == file
                || (is_beside && if is_rig(&mesh) { has_extension(file, &["bin"]) } else { is_mesh_frame(file) })
        };
        on_disk(&self.volume).is_some_and(is_data) || self.meshes().any(is_frame)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn after_dropping(dropped: &[&str]) -> Result<String> {
        let mut files = Files { volume: "/a/fox.svx".into(), ..Files::default() };
        files.model.given.extend([("mesh", "/a/run".into()), ("rest", "/a/rest.obj".into())]);
        Ok(files.with_files(&dropped.iter().map(PathBuf::from).collect::<Vec<_>>())?.arguments().join(" "))
    }

    #[test]
    fn dropped_files_take_the_place_of_their_kind() {
        for (dropped, arguments) in [
            (&["/b/cat.nrrd"][..], "/b/cat.nrrd"),
            (&["/b/walk.OBJ"], "/a/fox.svx --mesh /b/walk.OBJ"),
            (&["/b/Fox.glb"], "/a/fox.svx --mesh /b/Fox.glb"),
            (&["/b/pond.toml"], "/b/pond.toml"),
            (&["/b/w.1.obj", "/c/cat.nrrd", "/b/w.2.obj"], "/c/cat.nrrd --mesh /b"),
        ] {
            assert_eq!(after_dropping(dropped).unwrap(), arguments);
        }
        assert!(after_dropping(&["/b/cat.nrrd", "/b/dog.nrrd"]).is_err());
    }
}
