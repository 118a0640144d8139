//! A volume, and the mesh that deforms it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use glam::{DAffine3, DVec3};

use super::visibility::Visibility;
use crate::cage::{Cage, Deformer, Recipe, coverage_volume, matter_outline};
use crate::mesh::check_fps;
use crate::outline::Outline;
use crate::volume::{Projection, Space};
use crate::{Animation, Appearance, Bounds, CageKind, Check, Error, Grids, OpenOptions, PosedCage, Result, Volume};

/// Voxels, and optionally an animated mesh that deforms them. Clones share both.
#[derive(Clone, Debug)]
pub struct Model {
    pub(super) volume: Volume,
    pub(super) deformer: Option<Deformer>,
    pub(super) bounds: Bounds,
    /// Of all that shows, through its whole animation.
    pub(super) outline: Outline,
    pub(super) mesh_from_volume: DAffine3,
    /// The voxels in their own space, if they were brought to the mesh.
    pub(super) unmoved: Option<Volume>,
    /// The voxel file that it was loaded from.
    pub(super) file: Option<(PathBuf, OpenOptions)>,
    pub(super) visibility: Visibility,
    /// That of its volume's frames, unless a mesh has one.
    pub(super) fps: f64,
}

impl Model {
    /// A volume that is shown as it is.
    ///
    /// # Errors
    /// The volume could not be read.
    pub fn still(volume: Volume) -> Result<Self> {
        let outline = matter_outline(&volume)?;
        let bounds = outline.bounds();
        if bounds.is_empty() {
            log::warn!("the volume has no visible voxel, so its pictures are transparent");
        }
        Ok(Self { outline, ..Self::in_place(volume, None, bounds) })
    }

    /// The same, but a scan in LAS is brought into RAS. Its own axes are left-handed, and would show a mirror image.
    pub(super) fn unmirrored(volume: Volume) -> Result<Self> {
        if volume.layout().meaning().space != Some(Space::Las) {
            return Self::still(volume);
        }
        let mesh_from_volume = Space::Las.to(Space::Ras);
        Ok(Self { mesh_from_volume, unmoved: Some(volume.clone()), ..Self::still(volume.moved(mesh_from_volume)?)? })
    }

    pub(super) fn in_place(volume: Volume, deformer: Option<Deformer>, bounds: Bounds) -> Self {
        let mesh_from_volume = DAffine3::IDENTITY;
        Self {
            outline: deformer.as_ref().map(Deformer::outline).unwrap_or_default(),
            volume,
            deformer,
            bounds,
            mesh_from_volume,
            unmoved: None,
            file: None,
            visibility: Visibility::default(),
            fps: 24.0,
        }
    }

    /// The model with [`Volume::with_appearance`]. Its bounds stay, and so does a scalar's solid cage. Any other cage
    /// is fitted to what now shows.
    ///
    /// # Errors
    /// As for that function.
    pub fn with_appearance(&self, appearance: &Appearance) -> Result<Self> {
        let volume = self.volume.with_appearance(appearance)?;
        let mut deformer = self.deformer.clone();
        if let Some(deformer) =
            deformer.as_mut().filter(|deformer| deformer.tiling.is_none() && !deformer.cage.serves(&volume))
        {
            deformer.cage = Arc::new(Cage::new(&volume, &deformer.animation, deformer.recipe)?.0);
        }
        Ok(Self { visibility: self.visibility.restyled(&self.volume, &volume), volume, deformer, ..self.clone() })
    }

    /// The model with its frames at another rate.
    ///
    /// # Errors
    /// As for [`Animation::with_fps`].
    pub fn with_fps(self, fps: f64) -> Result<Self> {
        Self { fps: check_fps(fps)?, ..self }.playing(|animation| animation.with_fps(fps))
    }

    /// The model playing another clip of its rig, with the same cage.
    ///
    /// # Errors
    /// As for [`Animation::with_clip`].
    pub fn with_clip(self, name: &str) -> Result<Self> {
        self.playing(|animation| animation.with_clip(name))
    }

    /// `change` keeps the animation's vertices and faces.
    pub(super) fn playing(mut self, change: impl FnOnce(Animation) -> Result<Animation>) -> Result<Self> {
        if let Some(deformer) = &mut self.deformer {
            deformer.animation = Arc::new(change((*deformer.animation).clone())?);
            self.bounds = deformer.animation.bounds().padded(DVec3::splat(deformer.cage.fit.typical_reach));
            self.outline = deformer.outline();
        }
        Ok(self)
    }

    /// Its bounds and its outline through one of its clips, or else through the one that it plays.
    pub(super) fn extent_in(&self, clip: Option<usize>) -> Result<(Bounds, Outline)> {
        let playing = |model: Self, clip| model.playing(|animation| animation.with_clip_at(clip));
        clip.into_iter().try_fold(self.clone(), playing).map(|model| (model.bounds, model.outline))
    }

    /// Which way is up: by a rig's file if that says, and else by the volume's format.
    pub fn up(&self) -> DVec3 {
        let rigged = self.animation().and_then(Animation::rigged).filter(|rigged| rigged.rig.waves.is_empty());
        rigged.map_or(self.volume.layout().up(), |rigged| rigged.rig.up.unwrap_or(DVec3::Y))
    }

    /// What brought the volume from its own space into the mesh's.
    pub fn mesh_from_volume(&self) -> DAffine3 {
        self.mesh_from_volume
    }

    /// Counts the voxels that the cage misses, holds twice or gives to the wrong part, and the tetrahedra that the
    /// frames turn inside out.
    ///
    /// # Errors
    /// The model has no mesh or is mapped by UVs, or the volume or a frame could not be read.
    pub fn check(&self) -> Result<Check> {
        let deformer =
            self.deformer.as_ref().ok_or_else(|| Error::input("there is no cage to check", "give `mesh`"))?;
        if deformer.cage.is_mapped() {
            return Err(Error::input(
                "a volume that is mapped by UVs has no place to be missed",
                "leave out `mapping`",
            ));
        }
        deformer.cage.check(&self.volume, &deformer.animation)
    }

    /// Whether it is tiled over its mesh by UVs, as by [`Model::mapped`].
    pub fn is_mapped(&self) -> bool {
        self.deformer.as_ref().is_some_and(|deformer| deformer.cage.is_mapped())
    }

    /// What [`View::Coverage`](crate::View::Coverage) shows; `None` if no cage could miss a voxel.
    pub(super) fn coverage(&self) -> Result<Option<Volume>> {
        let caged = self.deformer.as_ref().filter(|deformer| !deformer.cage.is_mapped());
        caged.map(|deformer| coverage_volume(&self.volume, deformer.cage.clone())).transpose()
    }

    /// As a picture of its inside needs it: with a cage that holds all its voxels, and perhaps the look of a
    /// projection.
    pub(super) fn opened(&self, projection: Option<Projection>) -> Result<Self> {
        let volume = projection.map_or(Ok(self.volume.clone()), |projection| self.volume.projected(projection))?;
        let mut deformer = self.deformer.clone();
        if let Some(Deformer { animation, cage, recipe, tiling: None }) = &mut deformer
            && !(cage.is_solid() && (projection.is_none() || cage.serves(&volume)))
        {
            let kind = if recipe.offsets.is_some() { CageKind::Shell } else { CageKind::Solid };
            *cage = Arc::new(Cage::new(&volume, animation, Recipe { kind, ..*recipe })?.0);
        }
        Ok(Self { volume, deformer, ..self.clone() })
    }

    /// If its cage reads through masks, the voxels that any of them shows.
    pub(super) fn unmasked(&self) -> Option<Volume> {
        Some(self.deformer.as_ref()?.cage.masked_parts()?.visible(&self.volume))
    }

    /// The voxels, in the mesh's space.
    pub fn volume(&self) -> &Volume {
        &self.volume
    }

    /// The voxels in their own space, with the model's look.
    ///
    /// # Errors
    /// They could not be read.
    pub fn own_volume(&self) -> Result<Volume> {
        self.unmoved.as_ref().map_or(Ok(self.volume.clone()), |volume| volume.with_appearance(self.volume.appearance()))
    }

    /// What a file named like `output` gets of the voxels, in their own space: all grids of their file, or just them.
    ///
    /// # Errors
    /// As for [`Grids::open`].
    pub fn grids(&self, output: impl AsRef<Path>) -> Result<Grids> {
        match &self.file {
            // Smoke that has taken up its heat is read again, as grids of their own.
            Some((path, options))
                if !self.volume.frames().is_empty() && self.volume.layout().heat_channel().is_none() =>
            {
                let keeps_all = Grids::are_all_kept(path, options, output.as_ref()) && !self.visibility.hides_labels();
                Ok(Grids { keeps_all, ..Grids::single(self.own_volume()?, path) })
            }
            Some((path, options)) if Grids::are_all_kept(path, options, output.as_ref()) => {
                let grids = Grids::open(path, options, output)?;
                if grids.volumes().len() > 1 {
                    log::info!("{}: all its {} grids are exported", path.display(), grids.volumes().len());
                }
                grids.map_main(|main| match self.visibility.hides_labels() {
                    true => self.own_volume(),
                    false => main.with_appearance(self.volume.appearance()),
                })
            }
            file => {
                Ok(Grids::single(self.own_volume()?, file.as_ref().map_or(Path::new("the volume"), |file| &file.0)))
            }
        }
    }

    /// The mesh, if there is one.
    pub fn animation(&self) -> Option<&Animation> {
        self.deformer.as_ref().map(|deformer| &*deformer.animation)
    }

    /// A box that frames the model through its whole animation.
    pub fn bounds(&self) -> Bounds {
        self.bounds
    }

    /// The cage at a time, as thick as a frame needs whose coarsest mip level is `level`; `None` without a mesh.
    ///
    /// # Errors
    /// A frame's file can no longer be read.
    pub fn cage_at(&self, time: f64, level: u32) -> Result<Option<PosedCage>> {
        let pose = |whole: &Deformer| {
            let Deformer { animation, cage, .. } = whole.of_frame(whole.remeshed_at(time).unwrap_or_default())?;
            Ok(cage.posed(&self.volume, animation.mesh_at(time)?.positions(), level))
        };
        self.deformer.as_ref().map(pose).transpose()
    }

    pub(super) fn deformer(&self) -> Option<&Deformer> {
        self.deformer.as_ref()
    }
}
