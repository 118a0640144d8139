//! Finds the voxels of a source around a position.

use std::sync::Arc;

use glam::{DVec3, DVec4, I64Vec3, IVec3, USizeVec3, UVec3, Vec4Swizzles};
use rustc_hash::FxHashMap;

use super::source::{BLOCK_BITS, BLOCK_SIDE, Block, Source};
use crate::Result;
use crate::volume::Number;

/// One voxel, in the units of a [`Position`].
const UNIT: f64 = (1_u64 << 32) as f64;
/// A position within 1/512 of a voxel's centre is that centre, so the rounding in a mesh's file blurs nothing.
const SNAP: u32 = 1 << 23;
/// Likewise, one within 1/8192 of the middle between two voxels takes the later one as its nearest.
const TIE: u32 = 1 << 19;
const HALF: u32 = 1 << 31;

/// A source's index in fixed point. Whole steps give the same position wherever a row begins.
#[derive(Clone, Copy)]
pub struct Position(I64Vec3);

impl Position {
    pub fn new(index: DVec3) -> Self {
        Self((index * UNIT).as_i64vec3())
    }

    /// A sliver's steps may overflow, though their sum does not.
    #[inline]
    pub fn stepped(self, step: Self, count: i32) -> Self {
        Self(self.0.wrapping_add(step.0.wrapping_mul(I64Vec3::splat(count.into()))))
    }

    pub fn index(self) -> DVec3 {
        self.0.as_dvec3() / UNIT
    }
}

/// Reads a source for one thread, and keeps the blocks that it has used.
pub struct Reader<'a> {
    pub source: &'a Source,
    blocks: Vec<Arc<Block>>,
    slots: FxHashMap<IVec3, usize>,
    /// The last key, and its place in `blocks`.
    last: (IVec3, usize),
}

impl<'a> Reader<'a> {
    pub fn new(source: &'a Source) -> Self {
        Self { source, blocks: Vec::new(), slots: FxHashMap::default(), last: (IVec3::MAX, 0) }
    }

    /// `None` beyond the volume.
    #[inline(always)]
    pub fn taps(&mut self, position: Position) -> Result<Option<Taps<'_>>> {
        let fixed = position.0.wrapping_add(I64Vec3::splat(SNAP.into()));
        let voxel = (fixed >> 32_i32).as_ivec3();
        let fraction = fixed.as_uvec3();
        let to_nearest = UVec3::from(fraction.cmpge(UVec3::splat(HALF + SNAP - TIE)));
        let [first, last] = self.source.limits;
        let nearest = voxel.wrapping_add(to_nearest.as_ivec3());
        if (nearest.cmplt(first) | nearest.cmpgt(last)).any() {
            return Ok(None);
        }
        if self.last.0 != voxel >> BLOCK_BITS {
            self.enter(voxel >> BLOCK_BITS)?;
        }
        let block = &*self.blocks[self.last.1];
        let first = self.source.offset(block, voxel);
        Ok(Some(Taps {
            numbers: &block.numbers,
            first,
            nearest: first + to_nearest.dot(block.strides) as usize,
            strides: [block.strides.x as usize, block.strides.y as usize, block.strides.z as usize],
            fraction: snapped(fraction),
        }))
    }

    /// Blends voxel after voxel of a row while it stays in the last block, if that is smooth. Returns how many.
    ///
    /// It gives what [`Reader::taps`] and a filter would, with a third of the work. Most of a scan goes this way.
    #[inline]
    pub fn blend_within_block(&self, start: Position, step: Position, voxels: &mut [Number]) -> usize {
        const Y: usize = BLOCK_SIDE as usize + 1;
        const Z: usize = Y * Y;
        let Some(block) = self.blocks.get(self.last.1).filter(|block| block.is_smooth) else { return 0 };
        let origin = (self.last.0 << BLOCK_BITS).as_i64vec3() << 32_i32;
        let mut at = start.0.wrapping_sub(origin - i64::from(SNAP)).as_u64vec3();
        let numbers = &block.numbers[..Y * Z];
        let sample = self.source.method.filtered_sample;
        for (done, voxel) in voxels.iter_mut().enumerate() {
            if (at.x | at.y | at.z) >> (32 + BLOCK_BITS) != 0 {
                return done;
            }
            let cube = &numbers[(at >> 32_u32).as_usizevec3().dot(USizeVec3::new(1, Y, Z))..][..Z + Y + 2];
            let face = |first: usize| {
                let value = |offset: usize| f64::from_bits(cube[first + offset].0);
                DVec4::new(value(0), value(1), value(Y), value(Y + 1))
            };
            *voxel = sample.nearest(trilinear(face(0), face(Z), shares(snapped(at.as_uvec3()))));
            at = at.wrapping_add(step.0.as_u64vec3());
        }
        voxels.len()
    }

    fn enter(&mut self, key: IVec3) -> Result<()> {
        /// A squeezed pose may bring a whole source into one region.
        const MAX_BLOCKS: usize = 64;
        if let Some(&slot) = self.slots.get(&key) {
            self.last = (key, slot);
            return Ok(());
        }
        let block = self.source.block(key)?;
        if self.blocks.len() == MAX_BLOCKS {
            self.blocks.clear();
            self.slots.clear();
        }
        self.last = (key, self.blocks.len());
        self.slots.insert(key, self.blocks.len());
        self.blocks.push(block);
        Ok(())
    }
}

/// Takes the fractions of a position that [`SNAP`] has been added to.
#[inline(always)]
fn snapped(fraction: UVec3) -> UVec3 {
    UVec3::select(fraction.cmplt(UVec3::splat(2 * SNAP)), UVec3::splat(SNAP), fraction) - SNAP
}

#[inline(always)]
fn shares(fraction: UVec3) -> DVec3 {
    fraction.as_dvec3() * (1.0 / UNIT)
}

/// Blends two faces across z, in each of which x changes fastest. A share of 0 changes no bit.
#[inline(always)]
pub fn trilinear(near: DVec4, far: DVec4, shares: DVec3) -> f64 {
    let face = near + (far - near) * shares.z;
    let row = face.xy() + (face.zw() - face.xy()) * shares.y;
    row.x + (row.y - row.x) * shares.x
}

/// The voxels around a position.
pub struct Taps<'a> {
    pub numbers: &'a [Number],
    /// Where the voxel before the position begins in `numbers`, and where the nearest does.
    pub first: usize,
    pub nearest: usize,
    pub strides: [usize; 3],
    fraction: UVec3,
}

impl Taps<'_> {
    /// Whether every filter gives the nearest voxel.
    #[inline]
    pub fn is_exact(&self) -> bool {
        self.strides[0] == 0 || self.fraction == UVec3::ZERO
    }

    /// How far the position lies towards the next voxel along each axis, from 0 to 1.
    #[inline]
    pub fn shares(&self) -> DVec3 {
        shares(self.fraction)
    }

    /// Where each of the eight voxels begins, x changing fastest.
    #[inline]
    pub fn corners(&self) -> [usize; 8] {
        let [x, y, z] = self.strides;
        [0, x, y, x + y, z, x + z, y + z, x + y + z].map(|offset| self.first + offset)
    }
}
