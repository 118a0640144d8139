//! Reads a tree: first its nodes and tiles, depth first, and then its leaves' values in the same order.

use glam::IVec3;
use rayon::prelude::*;

use super::values::{Element, Encoding, Mask, Packed};
use crate::Result;
use crate::formats::io::input::FileInput;
use crate::formats::volume::sparse::{Grid, LEAF_VOXELS, LEVELS, Leaf, child_origin};
use crate::volume::Number;

/// This many leaves are read, and then unpacked on all cores.
const BATCH: usize = 2048;

enum Values {
    Packed(Packed),
    Bits(Mask),
}

pub(super) fn read(input: &mut FileInput, encoding: &Encoding, grid: &mut Grid) -> Result<()> {
    let _buffers = input.u32()?;
    grid.background = encoding.read_one(input)?;
    let tiles = input.u32()?;
    let children = input.u32()?;
    let mut leaves = Vec::new();
    for _ in 0..tiles {
        grid.add_tile(2, upper_origin(input)?, encoding.read_one(input)?, input.u8()? != 0);
    }
    for _ in 0..children {
        let origin = upper_origin(input)?;
        read_node(input, encoding, grid, (2, origin), &mut leaves)?;
    }

    let background = grid.background;
    for origins in leaves.chunks(BATCH) {
        let read = |&origin: &IVec3| {
            let active = Mask::read(input, LEAF_VOXELS)?;
            let values = match encoding.value_type.element {
                Element::Mask => input.ivec3().map(|_origin| Values::Bits(Mask(active.0.clone())))?,
                Element::Bool => input.ivec3().and_then(|_origin| Mask::read(input, LEAF_VOXELS)).map(Values::Bits)?,
                _ => Values::Packed(encoding.read(input, &active, background)?),
            };
            Ok((origin, active, values))
        };
        let batch: Vec<_> = origins.iter().map(read).collect::<Result<_>>()?;
        let batch =
            batch.into_par_iter().map(|(origin, active, values)| leaf(encoding, grid, origin, &active, &values));
        batch.collect::<Result<Vec<_>>>()?.into_iter().flatten().for_each(|leaf| grid.add_leaf(leaf));
    }
    Ok(())
}

fn upper_origin(input: &mut FileInput) -> Result<IVec3> {
    let origin = input.ivec3()?;
    let is_aligned = origin >> LEVELS[2] << LEVELS[2] == origin;
    if is_aligned { Ok(origin) } else { Err(input.damaged(format_args!("a node begins at {origin}"))) }
}

/// Adds the node's tiles to the grid, and lists the leaves below it.
fn read_node(
    input: &mut FileInput,
    encoding: &Encoding,
    grid: &mut Grid,
    (level, origin): (usize, IVec3),
    leaves: &mut Vec<IVec3>,
) -> Result<()> {
    if level == 0 {
        leaves.push(origin);
        return input.skip(LEAF_VOXELS as u64 / 8);
    }
    let count = 1 << (3 * (LEVELS[level] - LEVELS[level - 1]));
    let width = grid.width;
    let (children, active) = (Mask::read(input, count)?, Mask::read(input, count)?);
    let numbers = encoding.unpack(&encoding.read(input, &active, grid.background)?, &active)?;
    for (n, value) in numbers.chunks_exact(width).enumerate() {
        let origin = child_origin(origin, level, n);
        if children.get(n) {
            read_node(input, encoding, grid, (level - 1, origin), leaves)?;
        } else {
            grid.add_tile(level - 1, origin, [0, 1, 2].map(|part| value[part % width]), active.get(n));
        }
    }
    Ok(())
}

fn leaf(encoding: &Encoding, grid: &Grid, origin: IVec3, active: &Mask, values: &Values) -> Result<Option<Leaf>> {
    let numbers = match values {
        Values::Packed(packed) => encoding.unpack(packed, active)?,
        Values::Bits(bits) => (0..LEAF_VOXELS).map(|n| Number::float(bits.get(n).into())).collect(),
    };
    Ok(grid.leaf(origin, &numbers, |n| active.get(n)))
}
