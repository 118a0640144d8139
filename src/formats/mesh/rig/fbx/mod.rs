//! FBX, through ufbx. It turns each take into plain keys, with pivots, pre-rotations and Euler curves resolved.

mod camera;
mod material;
mod math;
mod mesh;
mod shapes;
mod takes;
mod visibility;

use std::path::Path;

use glam::{DAffine3, DVec3};
use ufbx::{AllocatorOpts, CoordinateAxis, LoadOpts, Scene};

use self::material::Materials;
use self::math::{quaternion, vector};
use self::shapes::Channels;
use self::visibility::Visibilities;
use super::budget::{Budget, MAX_DEPTH, total};
use super::builder::Builder;
use super::part::{Placement, part_name};
use super::switches::Switches;
use super::{all_hidden, broken};
use crate::formats::io::text::read_bytes;
use crate::mesh::rig::Node;
use crate::{Error, Result};

/// ufbx may take this many bytes, and this many more for each of the file's.
const MEMORY: [usize; 2] = [256 << 20, 256];

pub(super) fn read(path: &Path, builder: &mut Builder) -> Result<()> {
    let bytes = read_bytes(path)?;
    builder.budget = Budget::for_bytes(bytes.len());
    let options = LoadOpts {
        temp_allocator: allocator(bytes.len()),
        result_allocator: allocator(bytes.len()),
        file_format: ufbx::FileFormat::Fbx,
        index_error_handling: ufbx::IndexErrorHandling::AbortLoading,
        geometry_transform_handling: ufbx::GeometryTransformHandling::HelperNodes,
        inherit_mode_handling: ufbx::InheritModeHandling::HelperNodes,
        node_depth_limit: MAX_DEPTH as u32,
        ignore_embedded: !builder.wants_paint,
        ..Default::default()
    };
    let scene = ufbx::load_memory(&bytes, options).map_err(failed)?;
    builder.rig.up = up(scene.settings.axes.up);
    builder.set_nodes(scene.nodes.iter().map(|node| node_of(node)).collect())?;
    camera::add_all(&scene, &mut builder.rig);
    name_unread(&scene, builder);
    let (channels, switches) = add_meshes(&scene, path, builder)?;
    if builder.wants_clips() {
        builder.expect_clips(scene.anim_stacks.len())?;
        for stack in &scene.anim_stacks {
            let tracks = takes::tracks(&scene, stack, bytes.len(), (&channels, &switches), builder)?;
            builder.add_clip(&stack.element.name, Some([stack.time_begin, stack.time_end]), tracks);
        }
    }
    Ok(())
}

/// For a file of so many bytes.
fn allocator(bytes: usize) -> AllocatorOpts {
    AllocatorOpts { memory_limit: MEMORY[0] + MEMORY[1] * bytes, ..Default::default() }
}

fn failed(error: ufbx::Error) -> Error {
    match error.type_ {
        ufbx::ErrorType::MemoryLimit => {
            let cause = format!("it unpacks to more than {} MiB and {} times its size", MEMORY[0] >> 20, MEMORY[1]);
            Error::input(cause, "export a part of it")
        }
        _ => broken(format!("it is no whole FBX file: {}", error.description)),
    }
}

fn name_unread(scene: &Scene, builder: &mut Builder) {
    if !scene.nurbs_surfaces.is_empty() {
        builder.skip("its NURBS surfaces are left out; export them as polygons");
    }
    if scene.constraints.iter().any(|constraint| constraint.active) {
        builder.skip_motion("its constraints are not read; bake the animation when you export it");
    }
}

/// Those that ever show.
fn add_meshes<'a>(scene: &'a Scene, path: &Path, builder: &mut Builder) -> Result<(Channels<'a>, Switches)> {
    let visibilities = Visibilities::new(scene);
    let meshes = scene.nodes.iter().filter_map(|node| Some((&**node, node.mesh.as_deref()?)));
    let (shown, hidden): (Vec<_>, Vec<_>) = meshes.partition(|(node, mesh)| visibilities.ever_shows(node, mesh));
    if shown.is_empty() && !hidden.is_empty() {
        return Err(all_hidden());
    }
    builder.budget.check(total(shown.iter().map(|(_, mesh)| mesh::size(mesh))))?;

    let mut materials = Materials::new(path);
    let (mut channels, mut switches) = (Channels::default(), Switches::default());
    for (node, mesh) in shown {
        let mut part = mesh::part(node, mesh, &mut materials, builder)?;
        let skin = mesh::skin(mesh, &mut part.points, builder);
        channels.add(mesh, &mut part.points, builder);
        let follows = switches.add(node.element.typed_id, visibilities.deciding(node), skin.is_some(), builder)?;
        let named = owner(node);
        let name = &part_name([&named.element.name, &mesh.element.name], named.element.typed_id as usize);
        builder.add_part(&part, Placement { name, node: Some(follows), skin: skin.as_ref() })?;
    }
    Ok((channels, switches))
}

/// The file's own node, as ufbx may give its mesh to a helper below it.
fn owner(node: &ufbx::Node) -> &ufbx::Node {
    node.parent.as_deref().filter(|_| node.is_geometry_transform_helper).unwrap_or(node)
}

fn up(axis: CoordinateAxis) -> Option<DVec3> {
    [DVec3::X, DVec3::NEG_X, DVec3::Y, DVec3::NEG_Y, DVec3::Z, DVec3::NEG_Z].get(axis as usize).copied()
}

fn node_of(node: &ufbx::Node) -> Node {
    let local = &node.local_transform;
    let parent = node.parent.as_ref().map(|parent| parent.element.typed_id);
    let (translation, rotation, scale) = (vector(local.translation), quaternion(local.rotation), vector(local.scale));
    Node { parent, fixed: DAffine3::IDENTITY, translation, rotation, scale }
}
