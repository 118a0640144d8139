//! Binds a volume to a mesh.

use std::path::Path;
use std::sync::Arc;

use glam::{DAffine3, DMat4, DVec3};

use super::Model;
use crate::cage::{Cage, Deformer, Recipe, Tiling, align, align_option, rows_text};
use crate::formats::open_mapped;
use crate::options::{Form, Value, numbers, refused};
use crate::{Animation, CageKind, Error, Result, ShellOffsets, UvMapping, Volume};

/// The fit is poor when more than this share of the voxels' outline is far from the mesh.
const POOR_FIT: f64 = 0.02;
/// The cage leaks when it misses more than this share of it.
const LEAKY: f64 = 0.001;

/// How a volume is brought into its mesh's space.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Alignment {
    /// It stays if it agrees with the mesh or lies within it, and is otherwise turned by right angles, scaled and moved
    /// until it does. It is an error if no fit is clearly right. It is never mirrored.
    #[default]
    Auto,
    /// By this transform.
    Fixed(DAffine3),
}

impl Value for Alignment {
    const FORM: Form = Form::Numbers;

    fn choices() -> Vec<&'static str> {
        vec!["auto", "none"]
    }

    fn parse(text: &std::ffi::OsStr) -> Result<Self> {
        const LAST_ROW: [f64; 4] = [0.0, 0.0, 0.0, 1.0];
        match numbers(text).split_first_chunk::<12>() {
            _ if text == "auto" => Ok(Self::Auto),
            _ if text == "none" => Ok(Self::Fixed(DAffine3::IDENTITY)),
            Some((rows, rest)) if rest.is_empty() || rest == LAST_ROW => {
                let matrix = DMat4::from_cols_slice(&[&rows[..], &LAST_ROW].concat());
                Ok(Self::Fixed(DAffine3::from_mat4(matrix.transpose())))
            }
            _ => {
                Err(refused(text, "write auto, none, or a matrix's three rows as 12 numbers with commas between them"))
            }
        }
    }

    fn text(&self) -> Option<String> {
        match self {
            Self::Auto => Some("auto".to_owned()),
            Self::Fixed(transform) if *transform == DAffine3::IDENTITY => Some("none".to_owned()),
            Self::Fixed(transform) => rows_text(transform),
        }
    }
}

/// Choices for [`Model::bound`]. Start from the default and change fields.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Binding {
    /// What holds the voxels.
    pub cage: CageKind,
    /// How they come to the mesh.
    pub alignment: Alignment,
    /// Whether each voxel is kept with its own part of the mesh. By default it is.
    pub parts: bool,
    /// A shell of constant offsets, in place of one that is fitted to the voxels.
    pub shell: Option<ShellOffsets>,
}

impl Default for Binding {
    fn default() -> Self {
        Self { cage: CageKind::Auto, alignment: Alignment::Auto, parts: true, shell: None }
    }
}

impl Binding {
    fn recipe(&self, volume: &Volume, animation: &Animation) -> Result<Recipe> {
        let offsets = self.shell.map(ShellOffsets::check).transpose()?;
        if offsets.is_some() && self.cage == CageKind::Solid {
            return Err(Error::input("a solid cage has no offsets", "leave out `shell` or `cage`"));
        }
        let is_series = !volume.frames().is_empty();
        let kind = match offsets.map_or(self.cage, |_| CageKind::Shell) {
            CageKind::Shell if animation.cells().is_some() => {
                return Err(Error::input("tetrahedra and fields bring their own cage", "leave out `cage` and `shell`"));
            }
            // A shell is fitted to an outline, and each frame has another.
            CageKind::Auto if is_series => CageKind::Solid,
            kind => kind,
        };
        Ok(Recipe { kind, parts: self.parts && !is_series, offsets })
    }
}

impl Model {
    /// Fits a shell around the animation's rest mesh to the voxels, where they are. A poor fit gives a warning in the
    /// log.
    ///
    /// # Errors
    /// The volume could not be read, or every face of the mesh has collapsed.
    pub fn animated(volume: Volume, animation: Animation) -> Result<Self> {
        let cage = if animation.cells().is_some() { CageKind::Auto } else { CageKind::Shell };
        Self::bound(
            volume,
            animation,
            &Binding { cage, alignment: Alignment::Fixed(DAffine3::IDENTITY), ..Binding::default() },
        )
    }

    /// Brings the volume to the animation's rest mesh, and builds a cage around it. The log tells what was chosen.
    ///
    /// # Errors
    /// As for [`Model::animated`], a fixed transform cannot be inverted, no alignment is clearly right, or the shell's
    /// offsets are not valid.
    pub fn bound(volume: Volume, animation: Animation, binding: &Binding) -> Result<Self> {
        let recipe = binding.recipe(&volume, &animation)?;
        // One deformation serves all the frames of a volume.
        let is_held = animation.is_before_and_after() && !volume.frames().is_empty();
        let animation = if is_held { animation.held_at_end()? } else { animation };
        let mesh_from_volume = match binding.alignment {
            Alignment::Fixed(transform) => transform,
            Alignment::Auto => align(&volume, &animation)?.inspect(tell_of_alignment).unwrap_or_default(),
        };
        let unmoved = (mesh_from_volume != DAffine3::IDENTITY).then(|| volume.clone());
        let volume = if unmoved.is_some() { volume.moved(mesh_from_volume)? } else { volume };
        let (cage, reason) = Cage::new(&volume, &animation, recipe)?;
        if let Some(reason) = reason {
            log::info!("using a {}: {reason}", if cage.lattice().is_some() { "solid cage" } else { "shell" });
        }
        warn_of_faults(&cage, &volume);
        if cage.is_given()
            && animation.field().is_none()
            && let Some(outside) = cage.voxels_outside(&volume)?
        {
            log::warn!("{outside} lie outside the tetrahedra at rest, and are left out");
        }
        let bounds = animation.bounds().padded(DVec3::splat(cage.fit.typical_reach));
        let deformer = Deformer { animation: Arc::new(animation), cage: Arc::new(cage), recipe, tiling: None };
        Ok(Self { mesh_from_volume, unmoved, ..Self::in_place(volume, Some(deformer), bounds) })
    }

    /// Tiles a small volume over a mesh by its UVs, with the volume's up along the normals.
    ///
    /// `mesh` and `rest` are as for [`Animation::open_with_rest`]. With no `rest`, the frames may differ in their
    /// vertices and faces; the cage is then built for each, and no moment between two is blended.
    ///
    /// # Errors
    /// A file is broken or has no UVs, the volume is too large for a tile, or there are too many tiles.
    pub fn mapped(tile: &Volume, mesh: &Path, rest: Option<&Path>, mapping: &UvMapping) -> Result<Self> {
        tile.check_is_still("name one frame's file, or leave out `mapping`")?;
        let (animation, mapped, uvs) = open_mapped(mesh, rest)?;
        let (tiling, volume) = Tiling::new(tile, &mapped, uvs, mapping)?;
        let cage = tiling.cage(&animation, &mapped)?;
        let bounds = animation.bounds().padded(DVec3::splat(tiling.thickness));
        let deformer = Deformer {
            animation: Arc::new(animation),
            cage: Arc::new(cage),
            recipe: Recipe { kind: CageKind::Shell, parts: false, offsets: None },
            tiling: Some(tiling),
        };
        Ok(Self::in_place(volume, Some(deformer), bounds))
    }
}

fn tell_of_alignment(transform: &DAffine3) {
    let scale = transform.matrix3.x_axis.length();
    log::info!(
        "the volume was scaled by {scale:.4} and brought to the mesh; to pin that, give {}",
        align_option(transform)
    );
}

fn warn_of_faults(cage: &Cage, volume: &Volume) {
    if cage.levels.iter().all(|level| !level.shown(volume).any(|is_shown| is_shown)) {
        log::warn!("no visible voxel lies near the mesh, so the pictures are transparent");
    }
    if cage.fit.astray > POOR_FIT {
        log::warn!(
            "{:.0}% of the voxels' outline lies far from the rest mesh; \
             give `rest` the mesh in the pose, place and units that the voxels have",
            100.0 * cage.fit.astray
        );
    }
    if cage.fit.missed > LEAKY {
        let remedy = if cage.base_mesh.has_constant_offsets {
            "give `shell` greater offsets, or leave it out"
        } else {
            "use `cage: solid`, or close the mesh's holes and bring it nearer to the voxels"
        };
        log::warn!(
            "{:.1}% of the voxels' outline lies outside the shell and is not drawn; {remedy}",
            100.0 * cage.fit.missed
        );
    }
}
