//! Boxes of voxels, and the bricks and nodes that they lie in.

use glam::{IVec3, UVec3};

/// Voxels along one side of a brick.
pub(crate) const BRICK_SIDE: u32 = 8;
/// Voxels in a brick.
pub(crate) const BRICK_VOXELS: usize = (BRICK_SIDE * BRICK_SIDE * BRICK_SIDE) as usize;

/// A box of voxels at one mip level.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Region {
    /// The mip level; 0 is the finest.
    pub level: u32,
    /// The index of the first voxel, at that level.
    pub min: UVec3,
    /// The number of voxels along each axis.
    pub size: UVec3,
}

impl Region {
    /// `size` voxels of a level, from `min` on.
    pub fn new(level: u32, min: UVec3, size: UVec3) -> Self {
        Self { level, min, size }
    }

    /// The index of every voxel, x changing fastest and z slowest.
    pub fn voxels(&self) -> impl Iterator<Item = UVec3> + use<> {
        let min = self.min;
        let end = self.end();
        (min.z..end.z)
            .flat_map(move |z| (min.y..end.y).flat_map(move |y| (min.x..end.x).map(move |x| UVec3::new(x, y, z))))
    }

    /// The number of voxels.
    pub fn count(&self) -> usize {
        self.size.as_usizevec3().element_product()
    }

    /// One past the last voxel.
    pub(crate) fn end(&self) -> UVec3 {
        self.min + self.size
    }

    /// The position of a voxel in the order of [`Region::voxels`].
    pub(crate) fn offset(&self, voxel: UVec3) -> usize {
        let (local, size) = ((voxel - self.min).as_usizevec3(), self.size.as_usizevec3());
        local.x + size.x * (local.y + size.y * local.z)
    }

    /// The first voxel of every row along x.
    pub(crate) fn rows(&self) -> impl Iterator<Item = UVec3> + use<> {
        Self { size: self.size.with_x(1), ..*self }.voxels()
    }

    /// The part of this region that lies in the box of `size` voxels from `min` on.
    pub(crate) fn clipped(&self, min: IVec3, size: UVec3) -> Option<Self> {
        let (low, high) = (self.min.as_ivec3().max(min), self.end().as_ivec3().min(min + size.as_ivec3()));
        low.cmplt(high).all().then(|| Self::new(self.level, low.as_uvec3(), (high - low).as_uvec3()))
    }

    /// The bricks that the region touches.
    pub(crate) fn bricks(&self) -> impl Iterator<Item = BrickKey> + use<> {
        self.ancestors(0)
    }

    /// The nodes that lie over the region, `above` levels coarser than it.
    #[inline]
    pub(crate) fn ancestors(&self, above: u32) -> impl Iterator<Item = BrickKey> + use<> {
        let level = self.level + above;
        let shift = BRICK_SIDE.ilog2() + above;
        let (first, last) = (self.min >> shift, (self.end() - 1) >> shift);
        // There are few, so nested iterators would spend their time starting.
        let next = move |&UVec3 { x, y, z }: &UVec3| match (x < last.x, y < last.y) {
            (true, _) => Some(UVec3::new(x + 1, y, z)),
            (_, true) => Some(UVec3::new(first.x, y + 1, z)),
            _ => (z < last.z).then(|| first.with_z(z + 1)),
        };
        std::iter::successors(Some(first), next).map(move |at| BrickKey { level, at })
    }
}

/// Names a node of the octree, and the brick that it holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct BrickKey {
    pub level: u32,
    /// The position in bricks of that level.
    pub at: UVec3,
}

impl BrickKey {
    /// The brick's voxels, including any beyond the edge of the volume.
    pub fn region(self) -> Region {
        Region::new(self.level, self.at * BRICK_SIDE, UVec3::splat(BRICK_SIDE))
    }

    /// The voxels of this or a finer level that lie under the node, including any beyond the edge of the volume.
    pub fn region_at(self, level: u32) -> Region {
        let side = BRICK_SIDE << (self.level - level);
        Region::new(level, self.at * side, UVec3::splat(side))
    }

    /// The node's position among the children of its parent.
    pub fn octant(self) -> usize {
        (self.at & 1).dot(UVec3::new(1, 2, 4)) as usize
    }

    pub fn parent(self) -> Self {
        Self { level: self.level + 1, at: self.at / 2 }
    }

    /// The eight bricks of the next finer level, x changing fastest.
    pub fn children(self) -> [Self; 8] {
        std::array::from_fn(|octant| Self { level: self.level - 1, at: self.at * 2 + corner(octant) })
    }
}

/// A corner of the unit cube: bit 0 is x, bit 1 is y and bit 2 is z.
pub(crate) fn corner(index: usize) -> UVec3 {
    UVec3::new(index as u32 & 1, (index as u32 >> 1) & 1, (index as u32 >> 2) & 1)
}
