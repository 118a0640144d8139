//! Lays a volume out as a tree. Its leaves are read twice, for their masks and for their values, so none is kept.

use glam::{IVec3, UVec3};
use rayon::prelude::*;

use super::field::{Field, Part};
use super::pack::{Cell, active_mask, mask};
use crate::formats::volume::export::Export;
use crate::formats::volume::sparse::{LEAF_VOXELS, LEVELS, child_origin};
use crate::formats::volume::vdb::values::Value;
use crate::volume::exact::Mark;
use crate::volume::{Kind, Number, Sample};
use crate::{Error, Region, Result, Role};

/// This many leaves are packed at a time.
const BATCH: usize = 4096;

enum Node {
    Tile(Cell),
    Leaf {
        active: Vec<u8>,
        checksum: u32,
    },
    /// Children other than the background, each with its number.
    Branch(Vec<(usize, Node)>),
}

pub struct Tree<'a> {
    pub export: &'a Export,
    pub field: Field,
    /// The grid's index of the volume's first voxel.
    first: IVec3,
    /// The numbers of a voxel that holds nothing, as the export and as the grid has them.
    empty: Vec<Number>,
    background: Value,
    pub topology: Vec<u8>,
    leaves: Vec<IVec3>,
    pub active_voxels: u64,
    /// The first and the last active voxel.
    pub bounds: [IVec3; 2],
    pub checksum: u32,
}

impl<'a> Tree<'a> {
    pub fn new(export: &'a Export, field: Field) -> Result<Self> {
        let first = IVec3::from(export.content().meaning.first_index);
        let size = export.layout().size().as_ivec3();
        if first.as_i64vec3().abs().max_element() > 1 << 30 {
            return Err(Error::input(format!("the volume begins at index {first}"), "move it nearer to index 0"));
        }
        let empty = export.content().background();
        let background = [Number::ZERO; 3];
        let topology = Vec::new();
        let leaves = Vec::new();
        let bounds = [IVec3::MAX, IVec3::MIN];
        let mut tree =
            Self { export, field, first, empty, background, topology, leaves, active_voxels: 0, bounds, checksum: 0 };
        tree.background = tree.value(&tree.empty)?;

        let (low, high) = (first >> LEVELS[2], (first + size - 1) >> LEVELS[2]);
        let uppers = Region::new(0, UVec3::ZERO, (high + 1 - low).as_uvec3()).voxels();
        let mut origins: Vec<IVec3> = uppers.map(|at| (low + at.as_ivec3()) << LEVELS[2]).collect();
        origins.sort_by_key(IVec3::to_array);
        let nodes =
            origins.into_iter().map(|origin| Ok((origin, tree.node(2, origin)?))).collect::<Result<Vec<_>>>()?;
        tree.put_root(nodes);
        tree.checksum ^= crc32fast::hash(&tree.topology);
        Ok(tree)
    }

    /// What the grid holds for a voxel as [`Export::read`] gives it.
    fn value(&self, voxel: &[Number]) -> Result<Value> {
        let content = self.export.content();
        let last = voxel[voxel.len() - 1];
        let from = content.sample();
        let to = self.field.element.sample();
        let cast = |number: Number| if from == to { number } else { to.nearest(from.value(number)) };
        Ok(match self.field.part {
            Part::Color => self.export.conversion.linear_color(voxel).map(|part| Number::float(part.into())),
            Part::Vector => [voxel[0], voxel[1], voxel[2]].map(cast),
            Part::Value if content.value.role == Role::Alpha => {
                [Number::float((from.value(last) as f32 / content.value.value_type.full()).into()); 3]
            }
            Part::Value if from == Sample::U64 && i64::try_from(last.0).is_err() => {
                return Err(Error::input(format!("no grid can hold the value {}", last.0), "write a .nrrd or a .nii"));
            }
            Part::Value => [if from == Sample::U64 { last } else { cast(last) }; 3],
        })
    }

    fn cell(&self, voxel: &[Number], mark: Option<Mark>) -> Result<Cell> {
        let content = self.export.content();
        let last = voxel.len() - 1;
        let value = content.sample().value(voxel[last]) as f32;
        let parts = if self.field.part == Part::Vector { 0..3 } else { last..last + 1 };
        Ok(match content.meaning.kind {
            _ if mark == Some(Mark::Active) => Cell::Active(self.value(voxel)?),
            Kind::LevelSet { background } if value >= background => Cell::Background,
            Kind::LevelSet { background } if value <= -background && self.field.part == Part::Value => Cell::Inside,
            _ if voxel[parts.clone()] == self.empty[parts] => Cell::Background,
            _ => Cell::Active(self.value(voxel)?),
        })
    }

    /// The volume's part of a node of `LEVELS[level]`.
    fn region(&self, level: usize, origin: IVec3) -> Option<Region> {
        self.export.layout().whole(0).clipped(origin - self.first, UVec3::splat(1 << LEVELS[level]))
    }

    fn node(&self, level: usize, origin: IVec3) -> Result<Node> {
        let Some(region) = self.region(level, origin) else { return Ok(Node::Tile(Cell::Background)) };
        // Ranges take in all finer levels, so a few coarse bricks answer for a large node.
        let up = (LEVELS[level] - LEVELS[0]).min(self.export.layout().coarsest_level());
        let coarse = Region::new(up, region.min >> up, ((region.end() - 1) >> up) + 1 - (region.min >> up));
        let only = self.export.only_voxel(coarse)?.map(|(voxel, mark)| self.cell(&voxel, mark)).transpose()?;
        let is_whole = region.size == UVec3::splat(1 << LEVELS[level]);
        if let Some(cell) = only.filter(|&cell| is_whole || cell == Cell::Background) {
            return Ok(Node::Tile(cell));
        }
        if level == 0 {
            let cells = self.cells(origin)?;
            let numbers = cells.iter().filter_map(Cell::value).flatten().flat_map(|number| number.0.to_le_bytes());
            return Ok(match cells.iter().all(|&cell| cell == cells[0]) {
                true => Node::Tile(cells[0]),
                false => {
                    Node::Leaf { active: active_mask(&cells), checksum: crc32fast::hash(&numbers.collect::<Vec<_>>()) }
                }
            });
        }
        let child = |n: usize| match self.node(level - 1, child_origin(origin, level, n)) {
            Ok(Node::Tile(Cell::Background)) => None,
            node => Some(node.map(|node| (n, node))),
        };
        let children: Vec<_> = (0..child_count(level)).into_par_iter().filter_map(child).collect::<Result<_>>()?;
        Ok(match children.first() {
            None => Node::Tile(Cell::Background),
            Some(&(_, Node::Tile(cell)))
                if children.iter().filter(|c| c.1.cell() == cell).count() == child_count(level) =>
            {
                Node::Tile(cell)
            }
            _ => Node::Branch(children),
        })
    }

    /// The voxels of a leaf.
    fn cells(&self, origin: IVec3) -> Result<Vec<Cell>> {
        let mut cells = vec![Cell::Background; LEAF_VOXELS];
        let Some(region) = self.region(0, origin) else { return Ok(cells) };
        let (numbers, marks) = (self.export.read(region)?, self.export.marks(region)?);
        for (index, (at, voxel)) in region.voxels().zip(numbers.chunks_exact(self.empty.len())).enumerate() {
            let mark = marks.as_ref().and_then(|marks| marks[index]);
            cells[((at.as_ivec3() + self.first) & 7).dot(IVec3::new(64, 8, 1)) as usize] = self.cell(voxel, mark)?;
        }
        Ok(cells)
    }

    fn put_root(&mut self, mut nodes: Vec<(IVec3, Node)>) {
        nodes.retain(|(_, node)| !matches!(node, Node::Tile(Cell::Background)));
        let (tiles, children): (Vec<_>, Vec<_>) =
            nodes.into_iter().partition(|(_, node)| matches!(node, Node::Tile(_)));
        let sample = self.field.element.sample();
        let inside = self.background.map(|part| sample.nearest(-sample.value(part)));
        self.topology.extend(1_u32.to_le_bytes());
        self.field.put(self.background, &mut self.topology);
        self.topology.extend([tiles.len() as u32, children.len() as u32].map(u32::to_le_bytes).as_flattened());
        for (origin, node) in tiles.iter().chain(&children) {
            self.topology.extend(origin.to_array().map(i32::to_le_bytes).as_flattened());
            if let Node::Tile(cell) = node {
                self.field.put(cell.value().unwrap_or(inside), &mut self.topology);
                self.topology.push(u8::from(cell.value().is_some()));
            }
            self.put_node(2, *origin, node);
        }
    }

    fn put_node(&mut self, level: usize, origin: IVec3, node: &Node) {
        match node {
            Node::Tile(Cell::Active(_)) => self.count(origin, 1 << LEVELS[level]),
            Node::Tile(_) => {}
            Node::Leaf { active, checksum } => {
                let voxels = (0..LEAF_VOXELS).filter(|n| active[n / 8] >> (n % 8) & 1 == 1);
                voxels.for_each(|n| self.count(child_origin(origin, 0, n), 1));
                self.checksum = self.checksum.rotate_left(5) ^ checksum;
                self.topology.extend(active);
                self.leaves.push(origin);
            }
            Node::Branch(children) => {
                let mut cells = vec![Cell::Background; child_count(level)];
                let mut is_child = vec![false; child_count(level)];
                for (n, child) in children {
                    cells[*n] = child.cell();
                    is_child[*n] = !matches!(child, Node::Tile(_));
                }
                self.topology.extend([mask(&is_child, |&is_child| is_child), self.field.pack(&cells)].concat());
                children.iter().for_each(|(n, child)| self.put_node(level - 1, child_origin(origin, level, *n), child));
            }
        }
    }

    fn count(&mut self, origin: IVec3, side: i32) {
        self.active_voxels += (side as u64).pow(3);
        self.bounds = [self.bounds[0].min(origin), self.bounds[1].max(origin + (side - 1))];
    }

    /// Gives `write` the leaves' bytes in pieces, each with the share that is then done.
    pub fn write_leaves(&self, mut write: impl FnMut(&[u8], f64) -> Result<()>) -> Result<()> {
        let batches = self.leaves.len().div_ceil(BATCH);
        for (done, origins) in (1..).zip(self.leaves.chunks(BATCH)) {
            let leaves = origins
                .par_iter()
                .map(|&origin| Ok(self.field.pack_leaf(origin, &self.cells(origin)?, self.background)));
            write(&leaves.collect::<Result<Vec<_>>>()?.concat(), f64::from(done) / batches as f64)?;
        }
        Ok(())
    }
}

fn child_count(level: usize) -> usize {
    1 << (3 * (LEVELS[level] - LEVELS[level - 1]))
}

impl Node {
    /// What its parent's table holds in its place.
    fn cell(&self) -> Cell {
        if let Self::Tile(cell) = self { *cell } else { Cell::Background }
    }
}
