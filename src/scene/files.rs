//! Opens a model from the files and the choices that a command line or a scene file names.

use std::path::{Path, PathBuf};

use glam::DAffine3;

use crate::formats::is_rig;
use crate::{
    Alignment, Animation, Appearance, Binding, Builtin, CageKind, Error, Mesh, Model, OpenOptions, Result, Skinning,
    UvMapping, Volume, Voxelization, Wave,
};

/// A rig that animates its own voxels is simplified to this many triangles.
const OWN_TRIANGLES: usize = 4000;
/// Waves with no mesh get one of this many.
const WAVE_TRIANGLES: usize = 1000;

/// What [`Model::load`] opens. Start from the default and change fields.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ModelFiles {
    /// A voxel file, `builtin:NAME`, or a glTF, FBX or Collada file, which is voxelized and is its own mesh too.
    pub volume: PathBuf,
    /// What [`Animation::open`] takes, or `builtin:NAME`.
    pub mesh: Option<PathBuf>,
    /// The mesh in the pose that the voxels have.
    pub rest: Option<PathBuf>,
    /// Voxels along a built-in model or a rig.
    pub resolution: Option<u32>,
    /// How the voxel file is read.
    pub options: OpenOptions,
    /// The default is the volume's own.
    pub appearance: Option<Appearance>,
    /// Frames a second.
    pub fps: Option<f64>,
    /// A rig's clip, by its name or its number.
    pub clip: Option<String>,
    /// The default is what a rig's file says.
    pub skinning: Option<Skinning>,
    /// They move the mesh's rest pose, or else a mesh that is made from the voxels.
    pub waves: Vec<Wave>,
    /// Whether the mesh is [`Animation::smoothed`].
    pub smooth: bool,
    /// About how many triangles the mesh is to have. A built-in ring is made so; another is only ever subdivided.
    pub triangles: Option<usize>,
    /// The default is the shell for a built-in mesh, and else [`CageKind::Auto`].
    pub cage: Option<CageKind>,
    /// By default a volume stays where it is if it was made with its mesh, and else it is [`Alignment::Auto`].
    pub alignment: Option<Alignment>,
    /// Tiles the volume over the mesh.
    pub mapping: Option<UvMapping>,
}

fn builtin_name(path: &Path) -> Option<&str> {
    path.to_str()?.strip_prefix("builtin:")
}

impl ModelFiles {
    /// The built-in model that the volume is, if any.
    ///
    /// # Errors
    /// There is none of that name, or the other fields do not suit it.
    pub fn builtin(&self) -> Result<Option<Builtin>> {
        let Some(name) = builtin_name(&self.volume) else { return Ok(None) };
        if self.options.grid.is_some() {
            return Err(Error::input("a built-in model has no grids", "leave out --grid"));
        }
        self.resolution.into_iter().try_fold(Builtin::named(name)?, Builtin::with_resolution).map(Some)
    }

    /// The voxels alone, with their appearance.
    ///
    /// # Errors
    /// See [`Volume::open`], [`Volume::from_mesh_file`] and [`Volume::with_appearance`].
    pub fn open_volume(&self) -> Result<Volume> {
        let volume = match (self.builtin()?, self.resolution) {
            (Some(builtin), _) => builtin.volume(),
            (None, resolution) if is_rig(&self.volume) => {
                let usual = Voxelization::default();
                Volume::from_mesh_file(
                    &self.volume,
                    &Voxelization { resolution: resolution.unwrap_or(usual.resolution), ..usual },
                )
            }
            (None, None) => Volume::open_with(&self.volume, &self.options),
            (None, Some(_)) => {
                Err(Error::input("a voxel file has its own resolution", "leave out --resolution").in_file(&self.volume))
            }
        }?;
        let Some(mut appearance) = self.appearance.clone() else { return Ok(volume) };
        appearance.style = appearance.style.or_else(|| volume.appearance().style.clone());
        volume.with_appearance(&appearance).map_err(|error| error.in_file(&self.volume))
    }

    fn open_animation(&self, volume: &Volume) -> Result<Option<Animation>> {
        let mesh = self.mesh.as_deref();
        let animation = match (mesh.and_then(builtin_name), mesh, &self.rest) {
            (Some(_), _, Some(_)) | (_, None, Some(_)) => {
                return Err(Error::input("only a mesh from a file takes a rest pose", "leave out --rest"));
            }
            // The volume was baked from that model, so it takes the model's mesh at its own size.
            (Some(name), ..) => Some(
                Builtin::named(name)?
                    .with_resolution(volume.layout().size().max_element())?
                    .animation_of(self.triangles)?,
            ),
            (None, Some(mesh), Some(rest)) => Some(Animation::open_with_rest(mesh, rest)?),
            (None, Some(mesh), None) if !self.waves.is_empty() => Some(Animation::still(Mesh::open(mesh)?)),
            (None, Some(mesh), None) => Some(Animation::open(mesh)?),
            (None, None, None) if is_rig(&self.volume) => {
                Some(Animation::open(&self.volume)?.simplified(OWN_TRIANGLES)?)
            }
            (None, None, None) => self.builtin()?.map(|builtin| builtin.animation_of(self.triangles)).transpose()?,
        };
        match animation {
            _ if self.waves.is_empty() => Ok(animation),
            Some(animation) => Animation::procedural(animation.rest(), &self.waves).map(Some),
            None => Animation::procedural(&volume.coarse_mesh(WAVE_TRIANGLES)?, &self.waves).map(Some),
        }
    }

    /// With its rate, its clip and its skinning, and perhaps smoothed.
    fn tuned(&self, animation: Animation) -> Result<Animation> {
        let in_file = |error: Error| error.in_file(self.mesh.as_ref().unwrap_or(&self.volume));
        let animation = self.fps.into_iter().try_fold(animation, Animation::with_fps)?;
        let animation = self.clip.as_deref().into_iter().try_fold(animation, Animation::with_clip).map_err(in_file)?;
        let animation = self.skinning.into_iter().try_fold(animation, Animation::with_skinning).map_err(in_file)?;
        match self.triangles.map(|wanted| wanted as f64 / animation.rest().triangles().len() as f64) {
            Some(factor) if factor.sqrt() >= 1.5 => animation.subdivided(factor.sqrt().round() as usize),
            _ if self.smooth => animation.smoothed(),
            _ => Ok(animation),
        }
    }
}

impl Model {
    /// Opens a model as the command line does.
    ///
    /// # Errors
    /// A file cannot be read, or the choices do not suit the files.
    pub fn load(files: &ModelFiles) -> Result<Self> {
        Ok(Self { file: Some((files.volume.clone(), files.options.clone())), ..Self::of_files(files)? })
    }

    fn of_files(files: &ModelFiles) -> Result<Self> {
        if (files.smooth || files.triangles.is_some()) && files.mapping.is_some() {
            return Err(Error::input(
                "a mesh that is mapped by UVs cannot be made finer",
                "leave out --smooth or --sweep, and subdivide it",
            ));
        }
        let volume = files.open_volume()?;
        if let Some((mapping, mesh)) = files.mapping.as_ref().zip(files.mesh.as_ref()) {
            return Self::mapped(&volume, mesh, files.rest.as_deref(), mapping)?.playing(|own| files.tuned(own));
        }
        let Some(animation) = files.open_animation(&volume)? else {
            if files.clip.is_some() || files.skinning.is_some() {
                return Err(Error::input("only a rig has clips and skinning", "give one as --mesh"));
            }
            return Self::still(volume);
        };
        let builtin = builtin_name(files.mesh.as_ref().unwrap_or(&files.volume)).map(Builtin::named).transpose()?;
        let in_place = (builtin.is_some() || files.mesh.is_none()).then_some(Alignment::Fixed(DAffine3::IDENTITY));
        let binding = Binding {
            cage: files.cage.or(builtin.map(|builtin| builtin.cage())).unwrap_or_default(),
            alignment: files.alignment.or(in_place).unwrap_or_default(),
        };
        Self::bound(volume, files.tuned(animation)?, &binding)
    }
}
