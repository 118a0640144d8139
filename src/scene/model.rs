//! A volume, and the mesh that deforms it.

use std::path::Path;
use std::sync::Arc;

use crate::cage::{Cage, matter_bounds};
use crate::render::Deformer;
use crate::{Animation, Appearance, Bounds, PosedCage, Result, Volume};

/// The fit is poor when more than this share of the voxels' outline is far from the mesh.
const POOR_FIT: f64 = 0.02;
/// The cage leaks when it misses more than this share of it.
const LEAKY: f64 = 0.005;

/// Voxels that never change, and optionally an animated mesh that deforms them. Clones share both.
#[derive(Clone, Debug)]
pub struct Model {
    volume: Volume,
    deformer: Option<Deformer>,
    bounds: Bounds,
}

impl Model {
    /// Opens a voxel file and a mesh sequence whose first frame is the pose that the voxels have.
    ///
    /// For another rest pose, give [`Animation::open_with_rest`] to [`Model::animated`].
    ///
    /// # Errors
    /// See [`Volume::open`], [`Animation::open`] and [`Model::animated`].
    pub fn open(volume: impl AsRef<Path>, mesh: impl AsRef<Path>) -> Result<Self> {
        Self::animated(Volume::open(volume)?, Animation::open(mesh)?)
    }

    /// A volume that is shown as it is.
    ///
    /// # Errors
    /// The volume could not be read.
    pub fn still(volume: Volume) -> Result<Self> {
        let bounds = matter_bounds(&volume)?;
        if bounds.is_empty() {
            log::warn!("the volume has no visible voxel, so its pictures are transparent");
        }
        Ok(Self { volume, deformer: None, bounds })
    }

    /// Fits a shell around the animation's rest mesh to the voxels. A poor fit gives a warning in the log.
    ///
    /// # Errors
    /// The volume could not be read, or every face of the mesh has collapsed.
    pub fn animated(volume: Volume, animation: Animation) -> Result<Self> {
        let cage = Cage::new(&volume, &animation)?;
        if cage.shells.iter().all(|shell| !shell.occupied.contains(&true)) {
            log::warn!("no visible voxel lies near the mesh, so the pictures are transparent");
        }
        if cage.fit.astray > POOR_FIT {
            log::warn!(
                "{:.0}% of the voxels' outline lies far from the rest mesh; \
                 give --rest the mesh in the pose, place and units that the voxels have",
                100.0 * cage.fit.astray
            );
        } else if cage.fit.missed > LEAKY {
            log::warn!(
                "{:.1}% of the voxels' outline lies outside the shell and is not drawn; \
                 close the mesh's holes, or bring it nearer to the voxels",
                100.0 * cage.fit.missed
            );
        }
        let bounds = animation.bounds().padded(glam::DVec3::splat(cage.fit.typical_reach));
        Ok(Self { volume, deformer: Some(Deformer { animation: Arc::new(animation), cage: Arc::new(cage) }), bounds })
    }

    /// The model with [`Volume::with_appearance`]. Its shell is fitted to what now shows, and its bounds stay.
    ///
    /// # Errors
    /// As for that function.
    pub fn with_appearance(&self, appearance: &Appearance) -> Result<Self> {
        let volume = self.volume.with_appearance(appearance)?;
        let refit = |Deformer { animation, .. }: &Deformer| {
            Cage::new(&volume, animation).map(|cage| Deformer { animation: animation.clone(), cage: Arc::new(cage) })
        };
        Ok(Self { deformer: self.deformer.as_ref().map(refit).transpose()?, volume, bounds: self.bounds })
    }

    /// The voxels.
    pub fn volume(&self) -> &Volume {
        &self.volume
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
        let pose =
            |Deformer { animation, cage }: &Deformer| Ok(cage.posed(animation.mesh_at(time)?.positions(), level));
        self.deformer.as_ref().map(pose).transpose()
    }

    pub(super) fn deformer(&self) -> Option<&Deformer> {
        self.deformer.as_ref()
    }
}
