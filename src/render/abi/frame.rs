//! The A-buffer, the picture, and the one argument of every kernel.

use super::{Crowd, Geometry, Lens, Lighting, Matter, Pool, Ptr, Rect, Resample, Transfer, Vec3, Vec4};
use crate::render::declare::shared;

shared! {
    const PIPELINE_WALK: u32 = 0;
    const PIPELINE_FULL: u32 = 1;
    const PIPELINE_DIRECT: u32 = 2;
    const VIEW_MODEL: u32 = 0;
    const VIEW_CAGE: u32 = 1;
    const VIEW_TETRAHEDRA: u32 = 2;
    const VIEW_COORDINATES: u32 = 3;
    const VIEW_DEPTH: u32 = 4;
    const VIEW_DETAIL: u32 = 5;
    const VIEW_FLIPPED: u32 = 6;
    /// Finds only the distance to what a pixel shows, and writes no colour.
    const VIEW_PROBE: u32 = 7;
    /// The same, with its normal and its place at rest.
    const VIEW_LAYERS: u32 = 8;
    /// The most colours in a view's legend.
    const DIAGRAM_CLASSES: u32 = 8;
    /// Linear light is rounded to this many steps to look up its sRGB byte.
    const SRGB_STEPS: u32 = 1 << 14;
    /// A pass gathers the stored colour, the colour under the lights, or a light's shadow map.
    const GOAL_UNLIT: u32 = 0;
    const GOAL_LIT: u32 = 1;
    const GOAL_SHADOW: u32 = 2;
    const TONE_NONE: u32 = 0;
    const TONE_SOFT: u32 = 1;
    const TONE_FILMIC: u32 = 2;

    ---

    /// Some rows of one tetrahedron's screen rectangle.
    struct RasterJob {
        tet: u32,
        /// Bit i is set if entering by face i makes a fragment.
        faces: u32,
        /// Unless it is 0, only the pixels within the hull of these corners need a test.
        hull: u32,
        rect: Rect,
    }

    /// Where a pixel's ray crosses a tetrahedron, as distances along the ray.
    struct Fragment {
        entry: f32,
        exit: f32,
        tet: u32,
        /// The tetrahedron that the walk visits next, or `NONE`.
        beyond: u32,
        /// The pixel's next fragment, or `NONE`.
        next: u32,
    }

    /// The texture coordinates at a fragment's two ends.
    struct Ends {
        entry: Vec3,
        exit: Vec3,
    }

    /// The A-buffer: a linked list of fragments for each pixel of the window.
    struct ABuffer {
        heads: Ptr<u32>,
        fragments: Ptr<Fragment>,
        /// Beside each fragment in the `full` pipeline, and beside each inspected one.
        ends: Ptr<Ends>,
        jobs: Ptr<RasterJob>,
        fragment_capacity: u32,
        job_capacity: u32,
    }

    /// These count past the capacity of their lists, so that the host can grow them and run again.
    struct Counters {
        fragments: u64,
        jobs: u64,
        batches: u64,
        bodies: u32,
        padding: u32,
        inspected: u32,
        requests: u32,
        /// Rays that met a missing brick and drew its ancestor.
        ancestor_rays: u32,
        victims: u32,
    }

    /// Where a ray meets a surface.
    struct Hit aligned 16 {
        /// In voxel space. Of a cube, its centre.
        position: Vec3,
        footprint: f32,
        tet: u32,
        level: i32,
        /// The face of a cube: 2 × its axis, and 1 more if the ray runs against that.
        face: u32,
        /// Whether the ray met a node that is missing.
        missed: u32,
    }

    struct March aligned 16 {
        /// Of the one instance, unless the scene is `crowded`.
        lone: Matter,
        /// Premultiplied linear colour for each pixel of the picture.
        color: Ptr<Vec4>,
        /// The distance to the surface for each pixel of the picture.
        depth: Ptr<f32>,
        /// For each pixel of the window that shows a surface.
        hits: Ptr<Hit>,
        /// Multiplies the width of a pixel to give its footprint.
        footprint_scale: f32,
        /// The step through a medium at rest, at level 0.
        step: f32,
        /// 1 / `step`.
        rate: f32,
        /// A ray stops when it lets less light through than this.
        min_transmittance: f32,
        pipeline: u32,
        goal: u32,
        /// Whether the surface pass has filled `color` and `depth`.
        behind_surface: u32,
        crowded: u32,
        padding: u64,
    }

    /// What a pixel shows. Its depth along the camera's axis is `FAR` if there is nothing.
    struct Sighting {
        voxel: Vec3,
        depth: f32,
        normal: Vec3,
        instance: u32,
    }

    /// What kernel `explain` draws.
    struct Diagram {
        /// The linear colours of the view's legend.
        classes: Ptr<Vec3>,
        sightings: Ptr<Sighting>,
        view: u32,
        padding: u32,
    }

    /// What kernel `develop` works on.
    struct Film {
        /// The sum of each pixel's samples. It is null if there will be just one.
        sums: Ptr<Vec4>,
        /// How many there are, with the one in the picture.
        samples: u32,
        gain: f32,
        tone: u32,
        padding: u32,
    }

    /// What kernel `present` works on.
    struct Screen aligned 16 {
        /// sRGB and alpha for each pixel of the picture.
        bytes: Ptr<u32>,
        /// The byte for each step of linear light.
        srgb: Ptr<u32>,
        background: Vec4,
    }

    /// The one argument of every kernel.
    struct Frame aligned 16 {
        march: March,
        lighting: Lighting,
        screen: Screen,
        film: Film,
        crowd: Crowd,
        lens: Lens,
        geometry: Geometry,
        abuffer: ABuffer,
        pool: Pool,
        transfer: Transfer,
        counters: Ptr<Counters>,
        diagram: Diagram,
        resample: Resample,
    }
}
