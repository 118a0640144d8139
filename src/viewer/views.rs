//! What each view shows, and when it would show nothing true.

use shellvox::{Model, Pipeline, Scene, Settings, View};

/// A view's title, and a sentence on what it shows.
pub fn describe(view: View) -> [&'static str; 2] {
    match view {
        View::Cage => ["Cage", "The faces by which rays first enter the shell."],
        View::Tetrahedra => ["Tetrahedra", "Each maps its part of the pose back to the voxels."],
        View::TextureCoordinates => ["Texture coordinates", "Red, green and blue give the place at rest."],
        View::Depth => ["A-buffer depth", "Segments along each pixel's ray."],
        View::Detail => ["Level of detail", "The mip level that each pixel asks for."],
        View::Flipped => ["Flipped tetrahedra", "Where the pose turns the shell inside out."],
        View::Coverage => ["Coverage", "The voxels at rest, and how the cage holds them."],
        View::Parts => ["Parts", "The piece or the limb of the mesh that each voxel follows."],
        _ => ["Model", "The voxels in their own colours."],
    }
}

/// Why a view is disabled, if it is.
pub fn why_disabled(view: View, scene: &Scene, settings: &Settings) -> Option<&'static str> {
    match view {
        View::Cage | View::Tetrahedra | View::Depth | View::Flipped | View::Parts => why_no_cage(scene, settings),
        View::Coverage => why_no_coverage(scene),
        _ => None,
    }
}

/// Why a pixel has no segments to list, if it has none.
pub fn why_no_segments(scene: &Scene, settings: &Settings) -> Option<&'static str> {
    let is_coverage = settings.view == View::Coverage;
    why_no_cage(scene, settings).or(is_coverage.then_some("Coverage draws the voxels without their cage"))
}

const NO_MESH: &str = "there is no mesh, and so no cage";

fn with_meshes(scene: &Scene) -> impl Iterator<Item = &Model> {
    scene.models().iter().filter(|model| model.animation().is_some())
}

fn why_no_cage(scene: &Scene, settings: &Settings) -> Option<&'static str> {
    match with_meshes(scene).next() {
        None => Some(NO_MESH),
        Some(_) => (settings.pipeline == Pipeline::Direct).then_some("--pipeline direct uses no cage"),
    }
}

fn why_no_coverage(scene: &Scene) -> Option<&'static str> {
    match with_meshes(scene).next() {
        None => Some(NO_MESH),
        Some(_) => with_meshes(scene).all(Model::is_mapped).then_some("a volume tiled by UVs has no coverage"),
    }
}
