//! Opens a model from the files and the choices that a command line or a scene file names.

use std::path::{Path, PathBuf};

use glam::DAffine3;

use crate::formats::is_rig;
use crate::options::{OptionSpec, option, options};
use crate::{
    Alignment, Animation, Appearance, Binding, Builtin, CageKind, Error, Mesh, Model, OpenOptions, Part, Result,
    ShellOffsets, Skinning, UvMapping, Volume, Voxelization, Wave,
};

/// A rig that animates its own voxels is simplified to this many triangles.
const OWN_TRIANGLES: usize = 8000;
/// Waves with no mesh get one of this many.
const WAVE_TRIANGLES: usize = 1000;

options! {
    /// What [`Model::load`] opens. Start from the default and change fields.
    #[derive(Clone, Debug)]
    pub struct ModelFiles in "Model" {
        /// A voxel file, `builtin:NAME`, or a glTF, FBX or Collada file, which is voxelized and is its own mesh too.
        /// A pattern or a folder of voxel files changes with time.
        volume: PathBuf = PathBuf::new();
        /// The coarse mesh: a folder of OBJ, PLY or STL frames, a pattern such as 'run.####.obj', one such file, a
        /// glTF, FBX or Collada file, or builtin:NAME. Tetrahedra in .vtu, .vtk or .pvd files are the cage as they are.
        mesh: Option<PathBuf> = None => option("mesh").value_name("MESH");
        /// The array of vectors that moves the points of VTK files.
        displacement: Option<String> = None => option("displacement").value_name("ARRAY");
        /// A displacement field as ITK and ANTs write it, in place of a mesh. Frame 0 is at rest, and 1 has all of it.
        field: Option<PathBuf> = None => option("field");
        /// The mesh in the pose that the voxels have.
        rest: Option<PathBuf> = None => option("rest").by_default("a rig's bind pose, or the first frame");
        /// Voxels along the longest side of a built-in model, a rig or a mesh that is baked, up to 65536.
        resolution: Option<u32> = None => option("resolution").by_default("1024 if it is built in, and else 256");
        /// How the voxel file is read.
        options: OpenOptions = OpenOptions::default() => OptionSpec::nested();
        /// Whether smoke comes with the heat that its file has. An export has no use for that.
        with_heat: bool = true;
        /// `None` is the volume's own.
        appearance: Option<Appearance> = None => OptionSpec::nested_in_option();
        /// Frames a second.
        fps: Option<f64> = None => option("fps").by_default("24");
        /// A rig's clip, by its name or its number from 0. Several, with commas between them, play together.
        clip: Option<String> = None => option("clip").by_default("the first that moves");
        /// How a rig's joints are blended: as matrices, or as dual quaternions.
        skinning: Option<Skinning> = None => option("skinning").group("Cage").by_default("as its file says");
        /// They move the mesh's rest pose, or else a mesh that is made from the voxels.
        waves: Vec<Wave> = Vec::new();
        /// Subdivide the mesh along curved patches, so that it bends with no creases.
        smooth: bool = false => option("smooth").group("Cage");
        /// About how many triangles the mesh is to have. A built-in ring is made so; another is only ever subdivided.
        triangles: Option<usize> = None;
        /// What holds the voxels. auto takes the shell when it covers all that can be seen.
        ///
        /// A built-in mesh has a default of its own.
        cage: Option<CageKind> = None => option("cage").group("Cage").by_default("auto");
        /// A shell that reaches these distances in and out of the mesh everywhere, in its units, as in the paper.
        shell: Option<ShellOffsets> = None
            => option("shell").value_name("INNER,OUTER").group("Cage").by_default("fitted to the voxels");
        /// Keep each voxel with its own piece or limb of the mesh. Without this, matter that touches is stretched.
        ///
        /// It is off for a built-in mesh.
        parts: Option<bool> = None => option("parts").group("Cage").by_default("on");
        /// Leave out these meshes of a rig, or these labels, by name or number.
        hide: Option<String> = None => option("hide").value_name("A,B");
        /// Leave out all but these.
        only: Option<String> = None => option("only").value_name("A,B");
        /// How the volume comes to the mesh, perhaps by the three rows of a matrix as 12 numbers.
        ///
        /// By default, a volume that was made with its mesh stays where it is.
        alignment: Option<Alignment> = None => option("align").value_name("HOW").group("Cage").by_default("auto");
        /// Whether the voxels lie in the space around the mesh, or a small volume is tiled over its UVs.
        mapping: Option<UvMapping> = None
            => option("mapping").group("Cage").into_iter().chain(OptionSpec::nested_in_option());
    }
}

pub(super) fn builtin_name(path: &Path) -> Option<&str> {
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
            return Err(Error::input("a built-in model has no grids", "leave out `grid`"));
        }
        self.resolution.into_iter().try_fold(Builtin::named(name)?, Builtin::with_resolution).map(Some)
    }

    /// The voxels alone, with their appearance.
    ///
    /// # Errors
    /// See [`Volume::open_all`], [`Volume::from_mesh_file`] and [`Volume::with_appearance`].
    pub fn open_volume(&self) -> Result<Volume> {
        self.styled(self.read_volume()?)
    }

    fn read_volume(&self) -> Result<Volume> {
        match (self.builtin()?, self.resolution) {
            (Some(builtin), _) => builtin.volume(),
            (None, resolution) if is_rig(&self.volume) => {
                let default = Voxelization::default();
                Volume::from_mesh_file(
                    &self.volume,
                    &Voxelization { resolution: resolution.unwrap_or(default.resolution), ..default },
                )
            }
            (None, None) => Volume::open_frames(&self.volume, &self.options, self.with_heat),
            (None, Some(_)) => {
                Err(Error::input("a voxel file has its own resolution", "leave out `resolution`").in_file(&self.volume))
            }
        }
    }

    fn styled(&self, volume: Volume) -> Result<Volume> {
        let Some(mut appearance) = self.appearance.clone() else { return Ok(volume) };
        appearance.style = appearance.style.or_else(|| volume.appearance().style.clone());
        volume.with_appearance(&appearance).map_err(|error| error.in_file(&self.volume))
    }

    /// A model less the parts that `hide` and `only` leave out.
    ///
    /// # Errors
    /// See [`Model::find_parts`] and [`Model::with_hidden`].
    pub fn hiding(&self, model: Model) -> Result<Model> {
        if self.hide.is_none() && self.only.is_none() {
            return Ok(model);
        }
        let find = |names: &Option<String>| names.as_deref().map(|names| model.find_parts(names)).transpose();
        let found = find(&self.hide).and_then(|hidden| Ok((hidden.unwrap_or_default(), find(&self.only)?)));
        let (mut hidden, only) = found.map_err(|error| error.in_file(&self.volume))?;
        for shown in only.iter() {
            // To name some labels says nothing of a rig's meshes, nor the other way round.
            let is_meant = |part: &Part| shown.iter().any(|other| other.label.is_some() == part.label.is_some());
            hidden.extend(model.parts()?.into_iter().filter(|part| is_meant(part) && !shown.contains(part)));
        }
        model.with_hidden(&hidden).map_err(|error| error.in_file(&self.volume))
    }

    /// Refuses choices that exclude each other.
    fn check(&self) -> Result<()> {
        if (self.smooth || self.triangles.is_some()) && self.mapping.is_some() {
            return Err(Error::input(
                "a mesh that is mapped by UVs cannot be made finer",
                "leave out `smooth`, and subdivide it yourself",
            ));
        }
        if self.mesh.is_none() && (self.mapping.is_some() || self.rest.is_some()) {
            return Err(Error::input(
                "only a mesh has a rest pose or UVs",
                "give `mesh`, or leave out `rest` and `mapping`",
            ));
        }
        if self.field.is_some() && self.mesh.is_some() {
            return Err(Error::input("a field takes the place of a mesh", "leave out `field` or `mesh`"));
        }
        if self.displacement.is_some()
            && (self.mesh.as_deref().is_none_or(|mesh| builtin_name(mesh).is_some()) || self.mapping.is_some())
        {
            return Err(Error::input("only a VTK file has arrays", "give one as `mesh`, or leave out `displacement`"));
        }
        if self.shell.is_some() && self.mapping.is_some() {
            return Err(Error::input("a volume that is mapped by UVs has a thickness of its own", "leave out `shell`"));
        }
        Ok(())
    }

    fn open_animation(&self, volume: &Volume) -> Result<Option<Animation>> {
        let mesh = self.mesh.as_deref();
        let animation = match (mesh.and_then(builtin_name), mesh, &self.rest) {
            (_, None, None) if let Some(field) = &self.field => Some(Animation::open_field(field, volume)?),
            (None, Some(mesh), rest) if let Some(array) = &self.displacement => {
                Some(Animation::open_displaced(mesh, rest.as_deref(), array)?)
            }
            (Some(_), _, Some(_)) | (_, None, Some(_)) => {
                return Err(Error::input("only a mesh from a file takes a rest pose", "leave out `rest`"));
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
        let is_reshaped = self.smooth || self.triangles.is_some() || !self.waves.is_empty();
        match animation {
            Some(animation) if animation.cells().is_some() && is_reshaped => {
                Err(Error::input("tetrahedra and fields are used as they are", "leave out `smooth` and any waves"))
            }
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
    /// Opens a voxel file and a mesh sequence whose first frame is the pose that the voxels have.
    ///
    /// It aligns them and chooses a cage, as the command line does. [`Model::load`] takes other choices.
    ///
    /// # Errors
    /// See [`Volume::open`], [`Animation::open`] and [`Model::bound`].
    pub fn open(volume: impl AsRef<Path>, mesh: impl AsRef<Path>) -> Result<Self> {
        let mesh = Some(mesh.as_ref().to_owned());
        Self::load(&ModelFiles { volume: volume.as_ref().to_owned(), mesh, ..ModelFiles::default() })
    }

    /// Opens a model as the command line does.
    ///
    /// # Errors
    /// A file cannot be read, or the choices do not suit the files.
    pub fn load(files: &ModelFiles) -> Result<Self> {
        files.check()?;
        Self::assemble(files.read_volume()?, None, files)
    }

    /// As [`Model::load`], with voxels that are at hand, and perhaps an animation in place of `mesh`. `files.volume` is
    /// the file that the voxels were opened from, or empty.
    ///
    /// # Errors
    /// As for [`Model::load`], or there are two meshes.
    pub fn assemble(volume: Volume, animation: Option<Animation>, files: &ModelFiles) -> Result<Self> {
        files.check()?;
        if animation.is_some() && (files.mesh.is_some() || files.field.is_some() || files.smooth) {
            return Err(Error::input("the vertices are used as they are", "leave out `mesh`, `field` and `smooth`"));
        }
        let file = (!files.volume.as_os_str().is_empty()).then(|| (files.volume.clone(), files.options.clone()));
        files.hiding(Self { file, ..Self::of_parts(files.styled(volume)?, animation, files)? })
    }

    fn of_parts(volume: Volume, given: Option<Animation>, files: &ModelFiles) -> Result<Self> {
        if let Some((mapping, mesh)) = files.mapping.as_ref().zip(files.mesh.as_ref()) {
            return Self::mapped(&volume, mesh, files.rest.as_deref(), mapping)?
                .playing(|animation| files.tuned(animation));
        }
        let is_given = given.is_some();
        let Some(animation) = given.map_or_else(|| files.open_animation(&volume), |given| Ok(Some(given)))? else {
            if files.clip.is_some() || files.skinning.is_some() {
                return Err(Error::input("only a rig has clips and skinning", "give one as `mesh`"));
            }
            if files.shell.is_some() {
                return Err(Error::input("only a mesh has a shell", "give `mesh`, or leave out `shell`"));
            }
            return files.fps.into_iter().try_fold(Self::unmirrored(volume)?, Self::with_fps);
        };
        let builtin = builtin_name(files.mesh.as_ref().unwrap_or(&files.volume)).filter(|_| !is_given);
        let builtin = builtin.map(Builtin::named).transpose()?;
        let volume = match files.mesh.as_deref().filter(|mesh| is_rig(mesh)) {
            Some(rig) => volume.with_surface_of(rig, animation.rest())?,
            None => volume,
        };
        let is_of_mesh =
            volume.rig_surface().is_some_and(|surface| surface.mesh.positions() == animation.rest().positions());
        let in_place = (builtin.is_some() || (files.mesh.is_none() && !is_given) || is_of_mesh)
            .then_some(Alignment::Fixed(DAffine3::IDENTITY));
        let binding = Binding {
            cage: files
                .cage
                .or(builtin
                    .filter(|_| files.shell.is_none() && files.field.is_none() && volume.frames().is_empty())
                    .map(|builtin| builtin.cage()))
                .unwrap_or_default(),
            alignment: files.alignment.or(in_place).unwrap_or_default(),
            parts: files.parts.unwrap_or(builtin.is_none()),
            shell: files.shell,
        };
        Self::bound(volume, files.tuned(animation)?, &binding)
    }
}
