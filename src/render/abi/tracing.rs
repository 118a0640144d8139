//! Rays from anywhere: the BVH, and what the path tracer reads.

use super::declare::shared;
use super::{MAX_LIGHTS, Ptr, Vec3, Vec4};

shared! {
    /// A look's table is cut into this many equal parts to bound its extinction.
    const PEAK_PARTS: u32 = 1024;
    /// A material's byte counts its index of refraction from 1, in this many steps a unit.
    const REFRACTION_STEPS: u32 = 128;

    ---

    /// A box in view space. A tree of n leaves is a heap: node 1 is the root, the children of node i are 2i and 2i + 1,
    /// and the nodes from n on are the leaves.
    struct BvhNode aligned 16 {
        low: Vec3,
        /// In a leaf, a tetrahedron or the start of an instance's tree. Else `NONE`.
        item: u32,
        high: Vec3,
        /// It is 0 if the box is empty. In an instance's leaf, it is the number of its cage's.
        leaves: u32,
    }

    /// A tree over the instances, and after it one over each posed cage, with two nodes for each tetrahedron. All that
    /// exists twice: first with boxes around whole tetrahedra, to find those in which a ray *starts*, and then around
    /// their open faces, to find its *entries*.
    struct Bvh {
        /// It is null in a pass that rasterizes.
        nodes: Ptr<BvhNode>,
        /// For each node, how often a child has been refitted. They are even between passes.
        arrivals: Ptr<u32>,
        /// The instance of each leaf of the first tree.
        leaves: Ptr<u32>,
        instances: u32,
        /// The node with which the trees of entries begin.
        entries: u32,
    }

    /// A latitude-longitude picture of the light from all around.
    struct EnvironmentParams aligned 16 {
        /// A turn to the space in which its top is +y, its middle +x, and +z lies to the right of that.
        map_from_view: [Vec4; 3],
        /// Null if there is none.
        texels: Ptr<Vec3>,
        /// It is sampled by a grid of cells. These are the running shares of the rows, from 0 to 1,
        rows: Ptr<f32>,
        /// and for each row, those of its cells.
        columns: Ptr<f32>,
        size: [u32; 2],
        cells: [u32; 2],
        strength: f32,
        /// The luminance of a sun that is as strong as the part that is sampled.
        power: f32,
    }

    /// What kernel `trace` works on.
    struct Tracing aligned 16 {
        environment: EnvironmentParams,
        /// For each sun, the square of the distance from its middle to its rim, on the unit sphere.
        sun_sizes: [f32; MAX_LIGHTS as usize],
        /// For each two octrees, null or a scalar's `peaks[k * PEAK_PARTS + i]`: the greatest extinction in the 2ᵏ parts
        /// of its look's table from part i on.
        peaks: Ptr<Ptr<f32>>,
        /// For each pixel, whether a pass has found every brick of its path.
        finished: Ptr<u32>,
        /// A bit for each light that casts no shadows.
        shadowless: u32,
        shows_environment: u32,
        bounces: u32,
        anisotropy: f32,
        sample: u32,
        seed: u32,
        /// The lens's radius over its distance from the plane that is sharp, and the depth of that.
        blur: f32,
        focus_z: f32,
    }
}
