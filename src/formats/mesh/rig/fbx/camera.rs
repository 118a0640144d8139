//! FBX's cameras, which look down their node's +X.

use glam::{DMat3, DVec3};
use ufbx::{ApertureMode, Camera, ProjectionMode, Scene};

use super::math::affine;
use crate::formats::mesh::rig::part::part_name;
use crate::mesh::rig::{Rig, RigCamera, RigLens};

pub fn add_all(scene: &Scene, rig: &mut Rig) {
    rig.lenses = scene.cameras.iter().map(|camera| lens(camera)).collect();
    for node in &scene.nodes {
        let Some(camera) = &node.camera else { continue };
        let named = &super::owner(node).element;
        rig.cameras.push(RigCamera {
            names: [
                part_name([&named.name, &camera.element.name], named.typed_id as usize),
                camera.element.name.to_string(),
            ],
            node: node.element.typed_id,
            node_from_camera: DMat3::from_cols(DVec3::Z, DVec3::Y, DVec3::NEG_X),
            lens: camera.element.typed_id,
        });
    }
}

fn lens(camera: &Camera) -> RigLens {
    // Blender turns metres into centimetres by a scale on each node.
    let scale = camera.element.instances.iter().next().map_or(1.0, |node| affine(&node.node_to_world).y_axis.length());
    match camera.projection_mode {
        ProjectionMode::Orthographic => RigLens { is_orthographic: true, extent: scale * camera.orthographic_size.y },
        ProjectionMode::Perspective => {
            RigLens { is_orthographic: false, extent: 2.0 * camera.field_of_view_tan.y.atan() }
        }
    }
}

/// The extent of a lens at each key of a property, if that is the one that zooms it.
pub fn zoom(camera: &Camera, property: &str, keys: &[(f64, f64)]) -> Option<Vec<(f64, f64)>> {
    let half_tangent: fn(f64) -> f64 = |degrees| (0.5 * degrees).to_radians().tan();
    let RigLens { is_orthographic, extent } = lens(camera);
    // The height of what it sees is in proportion to this.
    let height: fn(f64) -> f64 = match (property, camera.aperture_mode) {
        ("OrthoZoom", _) if is_orthographic => |zoom| zoom,
        _ if is_orthographic => return None,
        ("FocalLength", ApertureMode::FocalLength) => f64::recip,
        ("FieldOfViewY", ApertureMode::HorizontalAndVertical) => half_tangent,
        ("FieldOfView", ApertureMode::Horizontal | ApertureMode::Vertical) => half_tangent,
        _ => return None,
    };
    let resting = height(camera.element.props.find_prop(property)?.value_vec4.x);
    let scaled = |by: f64| if is_orthographic { extent * by } else { 2.0 * (camera.field_of_view_tan.y * by).atan() };
    let extents: Vec<_> = keys.iter().map(|&(time, value)| (time, scaled(height(value) / resting))).collect();
    extents.iter().all(|(_, extent)| extent.is_finite()).then_some(extents)
}
