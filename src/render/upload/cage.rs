//! A model's cages on the device, one for each mip level. Their batches are yet to be counted.

use bytemuck::Zeroable;
use glam::{DAffine3, DVec3};

use super::bvh;
use super::motion::{Motion, about};
use crate::cage::{Bindings, Cage, Distant, Face, Lattice, Level, PROBES, Shape, TetMesh, Thickness};
use crate::mesh::Rigged;
use crate::render::abi::{
    self, BORDER_NEXT, BORDER_PREVIOUS, CAGE_PLAIN, CAGE_SHELL, CAGE_SOLID, FanCorner, MIRROR_PROBES, NONE, Offsets,
    Slope, TetCorners, TetLinks, TetOwner,
};
use crate::render::device::arena::Arena;
use crate::render::view_space::{narrow, voxel_from_world};
use crate::volume::corner;
use crate::{Layout, Result};

const _: () = assert!(PROBES == MIRROR_PROBES as usize);

pub(super) fn levels(
    arena: &mut Arena,
    cage: &Cage,
    layout: &Layout,
    motion: &Motion,
    has_bvh: bool,
) -> Result<Vec<abi::Level>> {
    let to_voxels = voxel_from_world(layout);
    let points = motion.base_points(arena)?;
    let in_voxels = |&position: &DVec3| narrow(to_voxels.transform_point3(position));
    let shell = abi::Shell {
        fan_starts: arena.starts(cage.base_mesh.fans.iter().map(Vec::len))?,
        fans: arena.with(fans(cage))?,
        probes: arena
            .with(cage.base_mesh.mirror_probes.sets.iter().flatten().map(|&vertices| TetCorners { vertices }))?,
        rest: arena.with(cage.base_mesh.rest.iter().map(in_voxels))?,
        has_constant_offsets: u32::from(cage.base_mesh.has_constant_offsets),
        ..Zeroable::zeroed()
    };
    let gradients = cage.lattice().map(|lattice| gradients(arena, lattice, to_voxels)).transpose()?;
    let mut levels = Vec::new();
    for (index, tet_mesh) in cage.tet_meshes.iter().enumerate() {
        let members: Vec<&Level> = cage.levels.iter().filter(|level| level.tet_mesh == index).collect();
        let occupancy =
            |tet: usize| members.iter().rev().fold(0, |bits, level| bits << 1 | u32::from(level.occupied[tet]));
        let mut shared = abi::Level {
            points,
            links: arena.with(links(tet_mesh))?,
            occupancy: arena.with((0..tet_mesh.tets.len()).map(occupancy))?,
            owners: arena.with(owners(tet_mesh))?,
            tet_count: tet_mesh.tets.len() as u32,
            kind: if cage.is_given() { CAGE_PLAIN } else { CAGE_SHELL },
            ..Zeroable::zeroed()
        };
        if let Some(finest) = members.first().filter(|_| has_bvh) {
            shared.leaves = arena.with(bvh::cage_leaves(tet_mesh, &finest.rest, |tet| finest.occupied[tet]))?;
        }
        if let Some((lattice, gradients)) = cage.lattice().zip(gradients) {
            shared.kind = CAGE_SOLID;
            shared.lattice = bound(arena, &lattice.bindings[index], gradients, to_voxels)?;
        } else if let Shape::Mapped { corners, .. } = &cage.shape {
            shared.corners = arena.with(corners.as_flattened().iter().copied().map(narrow))?;
        }
        for (bit, level) in members.iter().enumerate() {
            let ranges = level.ranges.iter().flatten().map(|range| abi::ValueRange { min: range.min, max: range.max });
            levels.push(abi::Level {
                shell: abi::Shell { offsets: arena.with(offsets(cage, levels.len()))?, ..shell },
                rest: arena.with(level.rest.iter().map(in_voxels))?,
                ranges: arena.with(ranges)?,
                vertex_count: level.rest.len() as u32,
                bit: 1 << bit,
                ..shared
            });
        }
    }
    Ok((0..=layout.coarsest_level()).map(|level| levels[cage.level_for(level)]).collect())
}

/// A cage whose vertices are the points themselves. `rest` has them in voxel space.
fn plain(
    arena: &mut Arena,
    tet_mesh: &TetMesh,
    rest: impl Iterator<Item = DVec3>,
    points: abi::Points,
) -> Result<abi::Level> {
    let rest: Vec<DVec3> = rest.collect();
    Ok(abi::Level {
        points,
        leaves: arena.with(bvh::cage_leaves(tet_mesh, &rest, |_| true))?,
        links: arena.with(links(tet_mesh))?,
        occupancy: arena.with(vec![1; tet_mesh.tets.len()])?,
        owners: arena.with(owners(tet_mesh))?,
        rest: arena.with(rest.into_iter().map(narrow))?,
        tet_count: tet_mesh.tets.len() as u32,
        vertex_count: points.count,
        bit: 1,
        kind: CAGE_PLAIN,
        ..Zeroable::zeroed()
    })
}

/// The volume's box with room for each level's filter, stored about `centre`.
pub(super) fn boxes(arena: &mut Arena, layout: &Layout, centre: DVec3) -> Result<Vec<abi::Level>> {
    let tet_mesh = TetMesh::of_box();
    let world_from_voxel = voxel_from_world(layout).inverse();
    let level = |level: u32| {
        let side = f64::from(1 << level);
        let size = (layout.size().as_dvec3() / side).ceil() * side + side;
        let rest = (0..8).map(|index| corner(index).as_dvec3() * size - 0.5 * side);
        let placed: Vec<DVec3> = rest.clone().map(|at| world_from_voxel.transform_point3(at)).collect();
        let points = abi::Points { poses: arena.with(about(&placed, centre))?, count: 8, ..Zeroable::zeroed() };
        plain(arena, &tet_mesh, rest, points)
    };
    (0..=layout.coarsest_level()).map(level).collect()
}

/// Puts the distant lattices in the place of their levels.
pub(super) fn coarsen(
    arena: &mut Arena,
    levels: &mut [abi::Level],
    (cage, distant): (&Cage, &Distant),
    layout: &Layout,
    motion: &Motion,
) -> Result<()> {
    for lattice in &distant.lattices {
        let follow = |base_mesh: &[DVec3]| distant.follow(cage, lattice, base_mesh);
        let rigged = |rigged: &Rigged| {
            let bound = follow(motion.bind_pose()).into_iter().zip(&lattice.bindings.0);
            let taps = |vertex: u32, share: f64| {
                rigged
                    .taps(cage.base_mesh.sources[vertex as usize])
                    .into_iter()
                    .map(move |(point, weight)| (point, share * weight))
            };
            bound
                .map(|(at, parts)| {
                    rigged.rig.blend(at, parts.iter().flat_map(|influence| taps(influence.vertex, influence.weight)))
                })
                .collect()
        };
        let points = motion.points(arena, follow, rigged)?;
        let rest = lattice.rest.iter().map(|&at| voxel_from_world(layout).transform_point3(at));
        levels[lattice.level as usize] = plain(arena, &lattice.tet_mesh, rest, points)?;
    }
    Ok(())
}

fn fans(cage: &Cage) -> impl Iterator<Item = FanCorner> {
    cage.base_mesh.fans.iter().flatten().map(|corner| FanCorner {
        next: corner.next,
        previous: corner.previous,
        borders: u32::from(corner.borders[0]) * BORDER_NEXT + u32::from(corner.borders[1]) * BORDER_PREVIOUS,
    })
}

fn offsets(cage: &Cage, level: usize) -> impl Iterator<Item = Offsets> {
    cage.base_mesh.slivers.iter().enumerate().map(move |(vertex, &sliver)| {
        let Thickness { inner, outer, rim } = match &cage.shape {
            Shape::Shell { thickness } => thickness[level][vertex],
            Shape::Mapped { thickness, .. } => thickness[vertex],
            Shape::Solid(_) | Shape::Given { .. } => Thickness::default(),
        };
        let first_probe = cage.base_mesh.mirror_probes.of_vertex[vertex].map_or(NONE, |set| set * MIRROR_PROBES);
        Offsets { inner: inner as f32, outer: outer as f32, rim: rim as f32, sliver: sliver as f32, first_probe }
    })
}

fn links(tet_mesh: &TetMesh) -> impl Iterator<Item = TetLinks> {
    let link = |face: Option<Face>| face.map_or(NONE, |face| 4 * face.tet + face.index);
    let tets = tet_mesh.tets.iter().zip(&tet_mesh.neighbours);
    tets.map(move |(&vertices, neighbours)| TetLinks { vertices, neighbours: neighbours.map(link) })
}

fn owners(tet_mesh: &TetMesh) -> impl Iterator<Item = TetOwner> {
    tet_mesh.owners.iter().map(|owner| TetOwner { piece: owner.piece, mask: owner.mask })
}

/// The part of a lattice that all its meshes of tetrahedra share.
fn gradients(arena: &mut Arena, lattice: &Lattice, to_voxels: DAffine3) -> Result<abi::Lattice> {
    let stencils = &lattice.gradients.0;
    let slope_to_voxels = to_voxels.matrix3.inverse().transpose();
    let slopes = stencils.iter().flat_map(|stencil| &stencil.slopes);
    Ok(abi::Lattice {
        slope_starts: arena.starts(stencils.iter().map(|stencil| stencil.slopes.len()))?,
        slopes: arena.with(slopes.map(|&(vertex, slope)| Slope { vertex, slope: narrow(slope_to_voxels * slope) }))?,
        normal_slopes: arena.with(stencils.iter().map(|stencil| narrow(slope_to_voxels * stencil.normal_slope)))?,
        ..Zeroable::zeroed()
    })
}

fn bound(arena: &mut Arena, bindings: &Bindings, gradients: abi::Lattice, to_voxels: DAffine3) -> Result<abi::Lattice> {
    let influences = bindings.0.iter().flatten();
    let influences = influences.map(|influence| abi::Influence {
        vertex: influence.vertex,
        weight: influence.weight as f32,
        offset: narrow(to_voxels.matrix3 * influence.offset),
    });
    Ok(abi::Lattice {
        starts: arena.starts(bindings.0.iter().map(Vec::len))?,
        influences: arena.with(influences)?,
        ..gradients
    })
}
