//! The cage: tetrahedra around the voxels that follow a mesh. It is built once for each model.
//!
//! A *shell* is extruded from the mesh, a *solid* cage is a lattice that is bound to it, and a *given* one is the
//! user's own tetrahedra. From stage `setup` on, nothing tells them apart.

mod adjacency;
mod align;
mod base_mesh;
mod bvh;
mod check;
mod choose;
mod coarse;
mod coverage;
mod deformer;
mod depth;
mod extrude;
mod given;
mod inside;
mod locator;
mod mapped;
mod mirror;
mod parts;
mod pieces;
mod repair;
mod shell;
mod solid;
mod survey;

use std::sync::Arc;

use glam::DVec3;

pub(crate) use adjacency::Face;
pub(crate) use align::{align, align_option, rows_text};
use base_mesh::BaseMesh;
pub use check::Check;
pub use choose::CageKind;
pub(crate) use choose::Recipe;
pub(crate) use coverage::{HELD_TWICE, MISSED, coverage_volume};
pub(crate) use deformer::Deformer;
pub(crate) use depth::Depth;
pub(crate) use extrude::Thickness;
use extrude::{extrude, extrusions};
pub(crate) use mapped::Tiling;
pub use mapped::UvMapping;
pub(crate) use mirror::PROBES;
pub(crate) use parts::Parts;
pub use shell::ShellOffsets;
pub(crate) use solid::{Bindings, CUBE_TETS, Distant, Lattice};
pub(crate) use survey::matter_outline;

use crate::outline::Outline;
use crate::{ValueRange, Volume};

#[derive(Debug)]
pub(crate) struct Cage {
    pub base_mesh: BaseMesh,
    /// `None` if the volume is mapped by UVs, or the cage is given.
    pub parts: Option<Arc<Parts>>,
    /// A shell has one. A lattice has coarser ones for the mip levels whose voxels outgrow its cells.
    pub tet_meshes: Vec<TetMesh>,
    /// One for each mip level from `first_level` on. The first serves the finer levels too.
    pub levels: Vec<Level>,
    first_level: u32,
    pub fit: Fit,
    pub shape: Shape,
}

/// How a cage's vertices follow its mesh.
#[derive(Debug)]
pub(crate) enum Shape {
    /// Extruded around the voxels. For each level, it has the thickness at each vertex of the mesh.
    Shell {
        thickness: Vec<Vec<Thickness>>,
    },
    /// Extruded to carry a volume that is mapped by UVs. It has one level, and each tetrahedron's corners in voxel
    /// space.
    Mapped {
        thickness: Vec<Thickness>,
        corners: Vec<[DVec3; 4]>,
    },
    Solid(Lattice),
    /// They are the animation's own. The base mesh is only their boundary.
    Given {
        /// Of those that show, through the animation.
        outline: Outline,
    },
}

/// Tetrahedra and how they join.
#[derive(Debug)]
pub(crate) struct TetMesh {
    /// Each one's vertices rise. In a shell, vertex 2v is the inner end of base vertex v, and 2v + 1 the outer.
    pub tets: Vec<[u32; 4]>,
    pub neighbours: Vec<[Option<Face>; 4]>,
    /// One for each, unless all have the default.
    pub owners: Vec<TetOwner>,
}

/// The part of the mesh that a tetrahedron goes with.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct TetOwner {
    pub piece: u32,
    /// It reads the volume through this.
    pub mask: u32,
}

impl TetMesh {
    fn new(tets: Vec<[u32; 4]>, mut owners: Vec<TetOwner>) -> Self {
        if owners.iter().all(|&owner| owner == TetOwner::default()) {
            owners = Vec::new();
        }
        Self { neighbours: adjacency::neighbours(&tets), tets, owners }
    }

    pub fn mask(&self, tet: usize) -> u32 {
        self.owners.get(tet).map_or(0, |owner| owner.mask)
    }
}

/// The cage at one mip level.
#[derive(Debug)]
pub(crate) struct Level {
    pub tet_mesh: usize,
    /// The vertices at rest, in world space.
    pub rest: Arc<[DVec3]>,
    /// For each tetrahedron, whether it holds matter, or may under some look.
    pub occupied: Vec<bool>,
    /// For a scalar, unless this is a shell, the values that reach each run of six tetrahedra.
    pub ranges: Option<Vec<ValueRange>>,
}

impl Level {
    /// For each tetrahedron, whether it holds matter that shows under the volume's look.
    pub fn shown(&self, volume: &Volume) -> impl Iterator<Item = bool> {
        let shows =
            |tet: usize| self.ranges.as_ref().is_none_or(|ranges| volume.classifier().shows_any(ranges[tet / 6]));
        self.occupied.iter().enumerate().map(move |(tet, &occupied)| occupied && shows(tet))
    }
}

/// How well the rest mesh suits the voxels, as shares of the points on their outline.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Fit {
    /// Far from the mesh, and not enclosed by a solid cage's mesh either.
    pub astray: f64,
    /// Outside the cage.
    pub missed: f64,
    /// Most lie within this distance of the mesh's box, in world units.
    pub typical_reach: f64,
    /// How far they stand out of the mesh's convex outline.
    pub overhang: f64,
}

/// The tetrahedra that are drawn at one moment, at rest and posed.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PosedCage {
    /// The vertices at rest, in world space. They lie around the voxels, unless those are mapped by UVs.
    pub rest: Vec<DVec3>,
    /// The same vertices, following the mesh.
    pub posed: Vec<DVec3>,
    /// The number and the four vertices of each tetrahedron that holds matter.
    pub tetrahedra: Vec<(u32, [u32; 4])>,
    /// The volume through each mask that keeps parts apart. With no two in conflict, it is just the volume.
    pub volumes: Vec<Volume>,
    /// By its number, which of those a tetrahedron reads.
    pub masks: Vec<u32>,
}

impl Cage {
    /// The position in `levels` of the thinnest cage that holds a mip level.
    pub fn level_for(&self, mip_level: u32) -> usize {
        (mip_level.saturating_sub(self.first_level) as usize).min(self.levels.len() - 1)
    }

    /// Whether it also holds all that its voxels show under another look. Only a scalar's can, and no shell.
    pub fn serves(&self, restyled: &Volume) -> bool {
        let classifier = restyled.classifier();
        let lacks_zeros = self.lattice().is_some_and(|lattice| !lattice.holds_zeros);
        self.levels[0].ranges.is_some()
            && classifier.scalar_channel().is_some()
            && !(lacks_zeros && classifier.shows_any(ValueRange::default()))
    }

    /// The volume through each mask.
    pub fn volumes(&self, volume: &Volume) -> Vec<Volume> {
        self.parts.as_ref().map_or_else(|| vec![volume.clone()], |parts| parts.volumes(volume))
    }

    /// The volume less the parts that are hidden.
    pub fn visible(&self, volume: &Volume) -> Volume {
        self.parts.as_ref().map_or_else(|| volume.clone(), |parts| parts.visible(volume))
    }

    /// Its parts, unless one mask shows everything.
    pub fn masked_parts(&self) -> Option<&Arc<Parts>> {
        self.parts.as_ref().filter(|parts| !parts.is_plain())
    }

    pub fn lattice(&self) -> Option<&Lattice> {
        if let Shape::Solid(lattice) = &self.shape { Some(lattice) } else { None }
    }

    pub fn is_mapped(&self) -> bool {
        matches!(self.shape, Shape::Mapped { .. })
    }

    pub fn is_given(&self) -> bool {
        matches!(self.shape, Shape::Given { .. })
    }

    /// Whether it holds the inside of its mesh too.
    pub fn is_solid(&self) -> bool {
        matches!(self.shape, Shape::Solid(_) | Shape::Given { .. })
    }

    /// The farthest that the finest cage reaches out from the mesh at rest, or more.
    pub fn reach(&self) -> f64 {
        let ends = self.levels[0].rest.iter().enumerate().map(|(end, at)| at.distance(self.base_mesh.rest[end / 2]));
        match &self.shape {
            Shape::Solid(lattice) => lattice.reach,
            Shape::Given { .. } => 0.0,
            Shape::Shell { .. } | Shape::Mapped { .. } => ends.fold(0.0, f64::max),
        }
    }

    /// Those vertices of the mesh's file that the cage follows.
    pub fn points(&self, pose: Vec<DVec3>) -> Vec<DVec3> {
        if self.is_given() { pose } else { self.base_mesh.select(&pose) }
    }

    /// The measure of the mesh's scale, from some such points.
    pub fn edge_length_sum(&self, points: &[DVec3]) -> f64 {
        match self.is_given() {
            true => self.base_mesh.edge_length_sum(&self.base_mesh.select(points)),
            false => self.base_mesh.edge_length_sum(points),
        }
    }

    /// The vertices of one of `levels`. `pose` has a position for every vertex of the mesh's file.
    pub fn vertices(&self, pose: &[DVec3], level: usize) -> Vec<DVec3> {
        let positions = self.base_mesh.select(pose);
        match &self.shape {
            Shape::Shell { thickness } => extrude(&extrusions(&self.base_mesh, &positions), &thickness[level]),
            Shape::Mapped { thickness, .. } => extrude(&extrusions(&self.base_mesh, &positions), thickness),
            Shape::Solid(lattice) => lattice.bindings[self.levels[level].tet_mesh]
                .apply(&lattice.gradients.posed(&self.base_mesh, &positions)),
            Shape::Given { .. } => pose.to_vec(),
        }
    }

    pub fn posed(&self, volume: &Volume, pose: &[DVec3], mip_level: u32) -> PosedCage {
        let index = self.level_for(mip_level);
        let level = &self.levels[index];
        let tets = (0..).zip(self.tet_meshes[level.tet_mesh].tets.iter().copied());
        PosedCage {
            volumes: self.volumes(volume),
            masks: (0..level.occupied.len()).map(|tet| self.tet_meshes[level.tet_mesh].mask(tet)).collect(),
            rest: level.rest.to_vec(),
            posed: self.vertices(pose, index),
            tetrahedra: tets.zip(level.shown(volume)).filter_map(|(tet, is_shown)| is_shown.then_some(tet)).collect(),
        }
    }
}
