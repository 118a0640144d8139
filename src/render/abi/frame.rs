//! The A-buffer, the picture, and the one argument of every kernel.

use super::declare::shared;
use super::{
    Bvh, CacheUpdate, Geometry, LayerSample, Lens, Lighting, Pool, Ptr, Rect, Resampling, SceneParams, Tracing,
    TransferTable, TransmittanceMap, Vec3, Vec4, VolumeParams,
};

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
    const VIEW_PARTS: u32 = 7;
    /// The most colours in a view's legend.
    const LEGEND_CLASSES: u32 = 8;
    /// Linear light is rounded to this many steps to look up its sRGB byte.
    const SRGB_STEPS: u32 = 1 << 14;
    /// A pass gathers the stored colour, the colour under the lights, or a light's shadow map.
    const GOAL_UNLIT: u32 = 0;
    const GOAL_LIT: u32 = 1;
    const GOAL_SHADOW: u32 = 2;
    /// Or the greatest value along each ray, or their sum, which is white at this optical depth.
    const GOAL_MIP: u32 = 3;
    const GOAL_XRAY: u32 = 4;
    const XRAY_DEPTH: u32 = 2;
    /// Or the map of ambient occlusion.
    const GOAL_OCCLUSION: u32 = 5;
    /// A medium goes on to the next level while a pixel grows from this share of a voxel's width to that. It has no
    /// outline to fatten, so it goes earlier than a surface, which about halves the bricks that a view needs.
    const FADE_START_PERCENT: u32 = 110;
    const FADE_END_PERCENT: u32 = 130;
    const TONE_NONE: u32 = 0;
    const TONE_SOFT: u32 = 1;
    const TONE_FILMIC: u32 = 2;
    /// It is prime, so that a stride through a list passes all of them.
    const SHARDS: u32 = 17;
    /// A team takes this many fragments at a time.
    const FRAGMENT_BATCH: u32 = 128;
    /// The table of extra rays is drawn like a picture of this width.
    const EXTRA_RAYS_A_ROW: u32 = 64;
    const MAX_EXTRA_RAYS: u32 = 1 << 24;
    /// A pixel gets its extra rays in pairs, on opposite sides of its centre.
    const MAX_RAY_PAIRS: u32 = 32;

    ---

    /// Some rows of the rectangle around a face, or around a whole tetrahedron.
    struct RasterJob aligned 16 {
        rect: Rect,
        /// Of a face.
        corners: [Vec3; 3],
        tet: u32,
        /// The side of the face on which the tetrahedron lies, or 0 for a whole one.
        side: i32,
        padding: u32,
    }

    /// Where a pixel's ray enters a chain of tetrahedra. The march keeps the chain's progress here too.
    struct Fragment aligned 16 {
        /// A distance along the ray.
        entry: f32,
        tet: u32,
        /// The pixel's next fragment, or `NONE`.
        next: u32,
        /// Where a scalar's last sample lies in its look's table, from 0 to 1.
        table_coord: f32,
    }

    /// The A-buffer: a linked list of fragments for each pixel of the window.
    struct ABuffer {
        heads: Ptr<u32>,
        fragments: Ptr<Fragment>,
        jobs: Ptr<RasterJob>,
        fragment_capacity: u32,
        job_capacity: u32,
    }

    /// One counter would make a GPU's threads queue, so each of several has a cache line, and every `SHARDS`th
    /// place of the two lists.
    struct Shard {
        /// Of `FRAGMENT_BATCH` fragments each.
        fragment_batches: u64,
        jobs: u64,
        padding: [u64; 14],
    }

    /// These count past the capacity of their lists, so that the host can grow them and run again.
    struct Counters {
        /// It comes first, as a march would keep any other address in two of its registers.
        requests: u32,
        /// Rays that met a missing brick and drew its ancestor.
        ancestor_rays: u32,
        victims: u32,
        inspected: u32,
        batches: u64,
        visible_instances: u32,
        /// To the end of a cache line.
        padding: [u32; 25],
        shards: [Shard; SHARDS as usize],
    }

    struct March aligned 16 {
        /// Of the one instance, unless the scene is `is_instanced`.
        single: VolumeParams,
        single_table: TransferTable,
        /// What a pass from a light fills.
        transmittance: TransmittanceMap,
        /// Premultiplied linear colour for each pixel of the picture, unless it is null.
        color: Ptr<Vec4>,
        /// The z of the surface for each pixel of the picture.
        depth: Ptr<f32>,
        /// `cut_count` planes for each instance, in its voxel space.
        cuts: Ptr<Vec4>,
        cut_count: u32,
        padding: u32,
        /// The pixel with which the colours, the depths and the sightings begin.
        first_pixel: u32,
        /// Multiplies the width of a pixel to give its footprint.
        footprint_scale: f32,
        /// Multiplies that for a medium.
        medium_coarsening: f32,
        /// A ray stops when it lets less light through than this.
        min_transmittance: f32,
        pipeline: u32,
        goal: u32,
        /// Whether the surface's kernel has filled `color` and `depth`.
        has_surface_kernel: u32,
        is_instanced: u32,
        has_cubic_media: u32,
        /// The level of every medium in the frame, or `NONE` if they may differ.
        medium_level: u32,
    }

    /// As the public `Segment`, with distances along the ray.
    struct SegmentRecord {
        instance: u32,
        tet: u32,
        distances: [f32; 2],
        voxels: [Vec3; 2],
    }

    /// What a pass finds out besides the picture, or in its place.
    struct DebugView {
        /// The linear colours of the view's legend.
        classes: Ptr<Vec3>,
        /// Unless it is null, the pass fills this, and no colours.
        sightings: Ptr<LayerSample>,
        segments: Ptr<SegmentRecord>,
        segment_capacity: u32,
        view: u32,
    }

    /// What kernel `resolve` works on.
    struct Film {
        /// The sum of each pixel's samples. It is null if there will be just one.
        sums: Ptr<Vec4>,
        /// How many there are, with the one in the picture.
        samples: u32,
        gain: f32,
        tone: u32,
        padding: u32,
    }

    /// Sums over a picture.
    struct RayTotals {
        contrast: u64,
        /// The pixels that show something, or lie beside one that does.
        covered: u32,
        rays: u32,
    }

    /// What the kernels of `kernels/raster/extra_rays.cuh` work on.
    struct Antialiasing {
        /// For each pixel, its rating, and later the span of its extra rays.
        pixels: Ptr<u32>,
        /// For each extra ray.
        colors: Ptr<Vec4>,
        totals: Ptr<RayTotals>,
        /// Of the table of rays.
        capacity: u32,
        /// Whether every pixel counts as covered.
        covers_all: u32,
        /// A covered pixel gets the first, and the second for each step of its contrast.
        min_pairs: u32,
        pairs_a_contrast: f32,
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
        antialiasing: Antialiasing,
        scene: SceneParams,
        lens: Lens,
        geometry: Geometry,
        abuffer: ABuffer,
        pool: Pool,
        update: CacheUpdate,
        counters: Ptr<Counters>,
        debug: DebugView,
        /// What a kernel with a thread for each pixel covers.
        pixels: Rect,
        resampling: Ptr<Resampling>,
        bvh: Bvh,
        /// Null unless the pass traces paths.
        tracing: Ptr<Tracing>,
        /// Counts how much of `pixels` has been taken.
        pixel_queue: Ptr<u64>,
    }
}
