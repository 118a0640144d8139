//! The brick cache.

use super::declare::shared;
use super::{Ptr, ValueRange, Vec4};

shared! {
    /// Texels along a pool brick: 8 voxels, after the last voxel of the brick before.
    const POOL_SIDE: u32 = 9;
    const POOL_TEXELS: u32 = POOL_SIDE * POOL_SIDE * POOL_SIDE;
    /// A node is one word. This one has no matter at its level or below.
    const NODE_EMPTY: u32 = 0x8000_0000;
    /// A node that is not in the pool. Any word below `NODE_EMPTY` is a slot and an exponent.
    const NODE_MISSING: u32 = 0xc000_0000;
    /// The low bits of a node name its slot. The rest are e, and its texels are scaled by 2⁻ᵉ.
    const NODE_SLOT_BITS: u32 = 24;
    /// The e of a brick whose texels are all clear.
    const BLANK_EXPONENT: u32 = 33;
    /// In an upload, a child that is the brick itself: the region is the same at every finer level.
    const NODE_SELF: u32 = 0xa000_0000;
    /// The most requests that one pass makes. Later passes ask for the rest.
    const MAX_REQUESTS: u32 = 1 << 16;
    /// Slots are sorted into this many classes of age, four for each doubling.
    const AGE_CLASSES: u32 = 128;
    /// In a volume that emits, a solid texel's alpha is short of 255 by its emission, in this many steps.
    const EMISSION_STEPS: u32 = 7;
    /// A scalar's texel has its value in two bytes, as this many steps through its brick's range, and then its
    /// coverage.
    const SCALAR_STEPS: u32 = 0xff00;
    /// The byte of a gradient's part that is 0.
    const GRADIENT_ZERO: u32 = 128;

    ---

    /// A scalar's look; see `kernels/octree/transfer.cuh`.
    struct TransferTable {
        /// Null if the model has no scalar. There are two more than bins.
        integrals: Ptr<Vec4>,
        first_value: f32,
        coords_a_value: f32,
        half_bins: f32,
        /// A gradient counts as steep by its ratio to the way from `clear_coord`, or to `relief` if that is less.
        clear_coord: f32,
        relief: f32,
        padding: u32,
    }

    /// What a medium's samples need of their brick besides its texels.
    struct BrickInfo aligned 16 {
        /// Of a scalar: its values, and those of a voxel all round. Of colours: from 0 to their greatest opacity.
        range: ValueRange,
        /// Multiplies a scalar's filtered gradient to give values a voxel.
        gradient_scale: f32,
        /// The slot of its gradients, or of a surface's materials, or `NONE`.
        gradients: u32,
    }

    /// The node pool and the brick pool. Slot s holds a brick, its cell mask and its eight children.
    /// Or it is a *companion*, and holds the gradients or the colours of another slot's brick.
    struct Pool {
        /// `nodes[8 * s + octant]`.
        nodes: Ptr<u32>,
        /// `masks[8 * s + octant]`: a bit for each cell of that octant in which a ray can meet matter.
        masks: Ptr<u64>,
        /// `ranges[8 * s + octant]`: bounds a scalar's values in that child and below it.
        ranges: Ptr<ValueRange>,
        bricks: Ptr<BrickInfo>,
        /// For each slot, that of the colours of a scalar or a shape brick, or of the materials of a medium's colours,
        /// or `NONE`.
        color_slots: Ptr<u32>,
        /// One for each two octrees.
        transfer_tables: Ptr<TransferTable>,
        /// Premultiplied sRGB texels. On CUDA this is a texture object; on the CPU, the address of the bricks.
        texels: u64,
        /// On CUDA, a texture object that does not decode them, and the surface object over them.
        bytes: u64,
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
        /// Rays stamp no slot below this.
        first_stamped: u32,
    }

    /// A brick on its way into the pool.
    struct Upload {
        masks: [u64; 8],
        children: [u32; 8],
        child_ranges: [ValueRange; 8],
        texels: [u32; POOL_TEXELS as usize],
        /// The texels are scaled by 2⁻ᵉ.
        exponent: u32,
        range: ValueRange,
        gradient_scale: f32,
        padding: u32,
    }

    /// Where an upload goes. The slots of its companions may be `NONE`.
    struct Placement {
        upload: Ptr<Upload>,
        slot: u32,
        gradients: u32,
        colors: u32,
        is_companion: u32,
    }

    /// A new word for one node.
    struct Patch {
        node: u32,
        word: u32,
    }

    /// What stage `cache` works on.
    struct CacheUpdate {
        placements: Ptr<Placement>,
        patches: Ptr<Patch>,
        /// How many evictable slots there are in each class of age.
        ages: Ptr<u32>,
        victims: Ptr<u32>,
        /// The number of victims to choose.
        wanted: u32,
        /// Slots that this pass or a later one used are not evictable.
        spare_from: u32,
    }
}
