//! Everything that both Rust and the kernels read, declared once.
//!
//! `build.rs` includes this file and turns it into `abi.cuh`, with every size and offset asserted.
//! Lengths are in the scene's shortest rest voxel edge. *View space* has x right, y down and z forward, with its origin
//! on the camera's axis near the model. *Voxel space* has voxel (i, j, k) fill the unit cube from
//! (i, j, k); its coordinates are the texture coordinates.

pub use super::declare::Ptr;
use super::declare::shared;

shared! {
    /// No tetrahedron, or the end of a list.
    const NONE: u32 = 0xffff_ffff;
    /// Texels along a pool brick: 8 voxels, after the last voxel of the brick before.
    const POOL_SIDE: u32 = 9;
    const POOL_TEXELS: u32 = POOL_SIDE * POOL_SIDE * POOL_SIDE;
    /// Pixels are shared out in square tiles. A CUDA block has a thread for each pixel of one.
    const TILE_SIDE: u32 = 8;
    const BLOCK_THREADS: u32 = TILE_SIDE * TILE_SIDE;

    /// A node is one word. This one has no matter at its level or below.
    const NODE_EMPTY: u32 = 0x8000_0000;
    /// A node that is not in the pool. Any word below `NODE_EMPTY` is a slot and an exponent.
    const NODE_MISSING: u32 = 0xc000_0000;
    /// The low bits of a node name its slot. The rest are e, and its texels are scaled by 2⁻ᵉ.
    const NODE_SLOT_BITS: u32 = 24;

    /// In an upload, a child that is the brick itself: the region is the same at every finer level.
    const NODE_SELF: u32 = 0xa000_0000;
    /// The most requests that one pass makes. Later passes ask for the rest.
    const MAX_REQUESTS: u32 = 1 << 16;
    /// Slots are sorted into this many classes of age, four for each doubling.
    const AGE_CLASSES: u32 = 128;

    /// In a volume that emits, a solid texel's alpha is short of 255 by its emission, in this many steps.
    const EMISSION_STEPS: u32 = 7;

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
    /// The most colours in a view's legend.
    const DIAGRAM_CLASSES: u32 = 8;
    /// Linear light is rounded to this many steps to look up its sRGB byte.
    const SRGB_STEPS: u32 = 1 << 14;

    /// A posed volume is resampled in blocks.
    const BLOCK_SIDE: u32 = 16;
    const BLOCK_VOXELS: u32 = BLOCK_SIDE * BLOCK_SIDE * BLOCK_SIDE;
    const VALUES_SCALAR: u32 = 0;
    const VALUES_LABEL: u32 = 1;
    const VALUES_ALPHA: u32 = 2;
    const VALUES_DISTANCE: u32 = 3;

    /// The instances in view share the geometry's buffers in batches, each with room for this many of each item.
    const BATCH_TETS: u32 = 32;
    const BATCH_VERTICES: u32 = 16;
    const BATCH_CONTROLS: u32 = 8;

    /// A model's first two clips hold its volume's box and its rest pose. Its own follow.
    const CLIP_BOX: u32 = 0;
    const CLIP_REST: u32 = 1;
    const CLIP_FIRST: u32 = 2;

    const CAGE_SHELL: u32 = 0;
    const CAGE_SOLID: u32 = 1;
    /// The points that are posed are the cage's own vertices.
    const CAGE_PLAIN: u32 = 2;

    const KEYS_STEP: u32 = 0;
    const KEYS_LINEAR: u32 = 1;
    const KEYS_CUBIC: u32 = 2;

    /// The edge to a fan corner's next vertex lies on an open border.
    const BORDER_NEXT: u32 = 1;
    /// So does the edge from its previous vertex.
    const BORDER_PREVIOUS: u32 = 2;

    struct Vec3 {
        x: f32,
        y: f32,
        z: f32,
    }

    /// A vector and a scalar in one 16-byte load.
    struct Vec4 aligned 16 {
        xyz: Vec3,
        w: f32,
    }

    struct Double3 {
        x: f64,
        y: f64,
        z: f64,
    }

    struct Double4 {
        xyz: Double3,
        w: f64,
    }

    /// A rectangle of pixels.
    struct Rect {
        x: u32,
        y: u32,
        width: u32,
        height: u32,
    }

    /// The lens. A pixel is `pixel_size + z * pixel_growth` wide at depth z.
    struct Lens {
        width: u32,
        height: u32,
        /// The pixels to draw in this pass.
        window: Rect,
        pixel_size: f32,
        /// 0 for an orthographic lens.
        pixel_growth: f32,
        /// From a perspective eye to the origin: a whole number of the longest step.
        eye_distance: f32,
        near_z: f32,
    }

    /// As `mesh::rig::Track`.
    struct Track {
        times: Ptr<f64>,
        values: Ptr<Double4>,
        count: u32,
        interpolation: u32,
    }

    struct RigNode {
        fixed: [Double4; 3],
        parent: u32,
        padding: u32,
    }

    struct RigJoint {
        /// From positions about the rig's centre.
        joint_from_rest: [Double4; 3],
        node: u32,
        padding: u32,
    }

    /// As `Wave`, about the rig's centre and in radians.
    struct RigWave {
        frequency: f64,
        pivot: Vec3,
        axis: Vec3,
        travel: Vec3,
        mirror: Vec3,
        amplitude: f32,
        phase: f32,
    }

    struct Rig {
        nodes: Ptr<RigNode>,
        joints: Ptr<RigJoint>,
        waves: Ptr<RigWave>,
        centre: Double3,
        node_count: u32,
        joint_count: u32,
        morph_count: u32,
        wave_count: u32,
    }

    /// Joint n and morph target n of one instance, at the frame's time.
    struct Control aligned 16 {
        rows: [Vec4; 3],
        /// The same map as a scale and then a dual quaternion.
        real: Vec4,
        dual: Vec4,
        scale: Vec3,
        morph: f32,
    }

    struct Grip {
        joint: u32,
        weight: f32,
    }

    struct Shift {
        morph: u32,
        by: Vec3,
    }

    /// What stage `pose` moves: the vertices of a welded mesh, or of a plain cage. All but `poses` are a rig's.
    struct Points {
        /// One after another. Each is stored about its own centre, so it keeps its precision far from the origin.
        poses: Ptr<Vec3>,
        /// Point p has `grips[grip_starts[p]..grip_starts[p + 1]]`, and likewise for shifts.
        grip_starts: Ptr<u32>,
        grips: Ptr<Grip>,
        shift_starts: Ptr<u32>,
        shifts: Ptr<Shift>,
        duals: Ptr<f32>,
        /// One for each wave.
        sways: Ptr<f32>,
        count: u32,
        padding: u32,
    }

    /// One moment of a clip: a blend of two stored poses, and a ball around the model, in its own space.
    struct PoseKey {
        time: f64,
        centre: Double3,
        radius: f32,
        /// The model's size as a multiple of its size at rest.
        scale: f32,
        poses: [u32; 2],
        /// The share of the second.
        weight: f32,
        padding: u32,
    }

    struct Clip {
        keys: Ptr<PoseKey>,
        /// Three for each node, and then one for each morph target.
        tracks: Ptr<Track>,
        start: f64,
        /// Where an instance that does not loop stays.
        end: f64,
        /// 0 if it never repeats.
        period: f64,
        key_count: u32,
        is_rigged: u32,
    }

    /// One triangle around a vertex.
    struct FanCorner {
        next: u32,
        previous: u32,
        borders: u32,
    }

    /// How far a vertex is extruded, in multiples of the summed lengths of its fan's edges.
    struct Offsets {
        inner: f32,
        outer: f32,
        /// Outwards along the surface, at an open border.
        rim: f32,
        /// A triangle lower than this counts less towards the normal, as rounding decides its own.
        sliver: f32,
    }

    struct Shell {
        /// Vertex v has `fans[fan_starts[v]..fan_starts[v + 1]]`.
        fan_starts: Ptr<u32>,
        fans: Ptr<FanCorner>,
        offsets: Ptr<Offsets>,
        /// The mesh's vertices at rest, in voxel space.
        rest: Ptr<Vec3>,
    }

    /// What never changes about a tetrahedron. Face i lies opposite vertex i.
    struct TetLinks aligned 16 {
        /// Rising, so that two neighbours see a shared edge or face in the same order.
        vertices: [u32; 4],
        /// 4 × the neighbour + its face, or `NONE`.
        neighbours: [u32; 4],
    }

    struct TetCorner aligned 16 {
        position: Vec3,
        /// The tetrahedron in which a ray goes on behind the opposite face, or `NONE`.
        beyond: u32,
    }

    /// A posed tetrahedron: one 128-byte cache line.
    struct Tet aligned 16 {
        corners: [TetCorner; 4],
        /// Rows of the map to voxel space, from positions relative to corner 0.
        voxel_from_view: [Vec4; 3],
        /// The size of that map's determinant; 0 in a flat tetrahedron, which has no map.
        compression: f32,
        /// 1 or -1 by the sign of the posed volume; 0 if the tetrahedron is dropped.
        orientation: i32,
        instance: u32,
        padding: u32,
    }

    /// The deformation around a cage vertex, up to scale. Normals blend these, so no tetrahedron's border shows.
    struct VertexFrame {
        voxel_from_view: [Vec4; 3],
    }

    /// An edge of a fan in the tangent plane at rest, over its squared length.
    struct Spoke {
        along: f32,
        across: f32,
    }

    /// A posed skin vertex's two tangents and its normal, each as long as its girth.
    struct Joint {
        axes: [Vec4; 3],
        frame: VertexFrame,
    }

    /// One skin vertex's part in a lattice vertex.
    struct Influence {
        vertex: u32,
        weight: f32,
        /// Along the joint's axes.
        offset: Vec3,
    }

    /// How a solid cage follows the skin.
    struct Lattice {
        /// Two for each fan corner.
        spokes: Ptr<Spoke>,
        /// For each skin vertex, the three axes of its joint at rest, in voxel space.
        rest_axes: Ptr<Vec3>,
        /// Vertex v has `influences[starts[v]..starts[v + 1]]`.
        starts: Ptr<u32>,
        influences: Ptr<Influence>,
    }

    /// A model's cage at one mip level.
    struct Level {
        points: Points,
        shell: Shell,
        lattice: Lattice,
        links: Ptr<TetLinks>,
        /// For each tetrahedron, a word in which `bit` is set if it holds matter.
        masks: Ptr<u32>,
        /// The vertices at rest, in voxel space.
        rest: Ptr<Vec3>,
        /// Unless it is null, four for each tetrahedron that take their place.
        corners: Ptr<Vec3>,
        tet_count: u32,
        vertex_count: u32,
        bit: u32,
        kind: u32,
        batches: u32,
        padding: u32,
    }

    /// What a ray must know of the voxels in one instance.
    struct Matter aligned 16 {
        /// The least and the greatest pixel footprint to filter for, in voxels.
        footprints: [f32; 2],
        /// The number of its surface's octree. Its medium's is the next.
        tree: u32,
        /// How many of its voxel edges make a unit of view space.
        density: f32,
        /// The power of two by which its step is longer than the frame's.
        step_shift: i32,
        /// Whether voxels are cubes.
        nearest: u32,
        /// Whether solid texels hold emission.
        emits: u32,
        /// The sign of the determinant of a tetrahedron's map, unless it is flipped.
        handedness: f32,
        /// The size of the volume in voxels.
        size: Vec3,
        has_medium: u32,
    }

    struct Model aligned 16 {
        /// For an instance whose voxel edge is the unit, at all the footprints that its mips allow.
        matter: Matter,
        rig: Rig,
        clips: Ptr<Clip>,
        /// One for each mip level, of its cage and of its volume's box.
        levels: Ptr<Level>,
        boxes: Ptr<Level>,
        /// In its own space: its shortest voxel edge, and the most voxels that one unit spans.
        edge: f32,
        voxels_a_unit: f32,
    }

    struct Instance {
        world_from_model: [Double4; 3],
        /// Its clip's clock reads `offset + speed × time`.
        offset: f64,
        speed: f64,
        model: u32,
        clip: u32,
        loops: u32,
        /// The mean and the greatest factor by which it is enlarged.
        scale: f32,
        stretch: f32,
        padding: u32,
    }

    /// An instance that is in view, in one frame.
    struct Body aligned 16 {
        matter: Matter,
        /// Rows of the map from positions about its key's centre.
        view_from_pose: [Vec4; 3],
        key: PoseKey,
        model: Ptr<Model>,
        clip: Ptr<Clip>,
        level: Ptr<Level>,
        first_batch: u32,
        padding: [u32; 3],
    }

    /// What kernel `place` works on.
    struct Crowd {
        view_from_world: [Double4; 3],
        time: f64,
        models: Ptr<Model>,
        instances: Ptr<Instance>,
        /// The world length of a unit of view space.
        unit: f32,
        /// Multiplies a pixel's width at an instance's far side to bound its footprints.
        footprint_scale: f32,
        /// An instance with a later clip shows this one.
        last_clip: u32,
        /// The footprint of the one level that is drawn, or 0.
        only_footprint: f32,
        /// A `Filter` for all: 0 or 1, or else `NONE`.
        nearest: u32,
        padding: u32,
    }

    /// The posed geometry of all the bodies.
    struct Geometry {
        /// One for each instance. Those out of view are stale.
        bodies: Ptr<Body>,
        /// The instance of each batch.
        batches: Ptr<u32>,
        controls: Ptr<Control>,
        points: Ptr<Vec3>,
        joints: Ptr<Joint>,
        vertices: Ptr<Vec3>,
        frames: Ptr<VertexFrame>,
        tets: Ptr<Tet>,
        batch_capacity: u32,
        padding: u32,
    }

    /// Some rows of one tetrahedron's screen rectangle.
    struct RasterJob {
        tet: u32,
        /// Bit i is set if entering by face i makes a fragment.
        faces: u32,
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

    /// The node pool and the brick pool. Slot s holds a brick, its cell mask and its eight children.
    struct Pool {
        /// `nodes[8 * s + octant]`.
        nodes: Ptr<u32>,
        /// `masks[8 * s + octant]`: a bit for each cell of that octant in which a ray can meet matter.
        masks: Ptr<u64>,
        /// Premultiplied sRGB texels. On CUDA this is a texture object; on the CPU, the address of the bricks.
        texels: u64,
        /// The surface object over the same texels, on CUDA.
        surface: u64,
        /// Linear light for each sRGB byte, on the CPU.
        linear: Ptr<f32>,
        /// The level of each octree's root. The roots are the first nodes.
        root_levels: Ptr<u32>,
        /// Each octree's shortcuts begin this much later than the last one's, and at least 2¹⁴.
        tree_stride: u32,
        /// The texture is 2ⁿ slots wide and high.
        side_bits: u32,
        /// For each slot, the last pass that used it; 0 if none has.
        stamps: Ptr<u32>,
        /// For each node, the last pass that asked for it.
        asked: Ptr<u32>,
        /// The missing nodes that this pass wants, each once.
        requests: Ptr<u32>,
        /// Answers that rays have found by descending: a tag in the high word, and a node in the low.
        shortcuts: Ptr<u64>,
        /// For each slot, where its shortcut is; `NONE` once it has been freed.
        shortcut_indices: Ptr<u32>,
        /// One less than the number of shortcuts, which is a power of two.
        shortcut_mask: u32,
        /// The number of this pass.
        now: u32,
        /// Slots below this are never evicted.
        pinned: u32,
        padding: u32,
    }

    /// A brick on its way into the pool.
    struct Upload {
        masks: [u64; 8],
        children: [u32; 8],
        texels: [u32; POOL_TEXELS as usize],
        /// The texels are scaled by 2⁻ᵉ.
        exponent: u32,
    }

    /// A new word for one node.
    struct Patch {
        node: u32,
        word: u32,
    }

    /// What stage `cache` works on.
    struct Transfer {
        uploads: Ptr<Upload>,
        /// For each upload, its slot, or `NONE` to leave it out.
        slots: Ptr<u32>,
        patches: Ptr<Patch>,
        /// How many evictable slots there are in each class of age.
        ages: Ptr<u32>,
        victims: Ptr<u32>,
        /// The number of victims to choose.
        wanted: u32,
        /// Slots that this pass or a later one used are not evictable.
        spare_from: u32,
    }

    struct March aligned 16 {
        /// Of the one instance, unless the scene is `crowded`.
        lone: Matter,
        /// Premultiplied linear colour for each pixel of the picture.
        color: Ptr<Vec4>,
        /// The distance to the surface for each pixel of the window.
        depth: Ptr<f32>,
        /// Multiplies the width of a pixel to give its footprint.
        footprint_scale: f32,
        /// The step through a medium at rest, at level 0.
        step: f32,
        /// 1 / `step`.
        rate: f32,
        /// A ray stops when it lets less light through than this.
        min_transmittance: f32,
        pipeline: u32,
        lit: u32,
        /// Whether the surface pass has filled `color` and `depth`.
        behind_surface: u32,
        crowded: u32,
    }

    /// What kernel `explain` draws.
    struct Diagram {
        /// The linear colours of the view's legend.
        classes: Ptr<Vec3>,
        view: u32,
        padding: u32,
    }

    /// What kernel `present` works on.
    struct Screen {
        /// sRGB and alpha for each pixel of the picture.
        bytes: Ptr<u32>,
        /// The byte for each step of linear light.
        srgb: Ptr<u32>,
        background: Vec3,
        padding: u32,
    }

    /// A sparse grid of blocks.
    struct Pages {
        /// For each block, x changing fastest, its number or `NONE`.
        table: Ptr<u32>,
        /// In voxels.
        size: [u32; 3],
        padding: u32,
    }

    /// What kernels `claim` and `resample` work on.
    struct Resample {
        source: Pages,
        target: Pages,
        /// The numbers of the source's blocks.
        voxels: Ptr<f32>,
        /// The first voxel of each block of the target.
        blocks: Ptr<u32>,
        /// Four vertices each.
        tets: Ptr<u32>,
        /// The vertices in the target's indices, and the way from each back to rest.
        posed: Ptr<Vec3>,
        shifts: Ptr<Vec3>,
        /// For each voxel of this batch of the target's blocks, the best claim and then its numbers.
        claims: Ptr<u64>,
        output: Ptr<f32>,
        first_block: u32,
        block_count: u32,
        /// The source's index of the target's first voxel.
        first: [i32; 3],
        /// The numbers in a voxel: a value, perhaps after a colour.
        width: u32,
        kind: u32,
        /// The alpha of a surface.
        full: f32,
        /// The value in a block that the source lacks, and beyond the source.
        empty: f32,
        outside: f32,
        preserves_mass: u32,
        padding: u32,
    }

    /// The one argument of every kernel.
    struct Frame aligned 16 {
        march: March,
        crowd: Crowd,
        lens: Lens,
        geometry: Geometry,
        abuffer: ABuffer,
        pool: Pool,
        transfer: Transfer,
        counters: Ptr<Counters>,
        diagram: Diagram,
        screen: Screen,
        resample: Resample,
        padding: u64,
    }
}
