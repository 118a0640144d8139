//! Builds OpenVDB files in ways that the product's own writer does not.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;

use shellvox::glam::{DAffine3, DMat4};

use super::voxels::oblique;

pub const RAW: u32 = 0;
pub const ZIP: u32 = 1;
pub const MASK: u32 = 2;
pub const BLOSC: u32 = 4;

#[derive(Clone)]
pub struct Grid {
    pub name: &'static str,
    pub tree: &'static str,
    pub class: &'static str,
    pub vector_type: &'static str,
    pub map: &'static str,
    pub compression: u32,
    pub is_half: bool,
    pub background: f32,
    pub place: DAffine3,
    /// Voxels and tiles by the power of their side and their first voxel: the value, and whether it is active.
    pub cells: BTreeMap<(u32, [i32; 3]), (Vec<f32>, bool)>,
}

impl Grid {
    pub fn fog(voxels: impl IntoIterator<Item = ([i32; 3], Vec<f32>)>) -> Self {
        Self {
            name: "density",
            tree: "Tree_float_5_4_3",
            class: "fog volume",
            vector_type: "invariant",
            map: "AffineMap",
            compression: ZIP | MASK,
            is_half: false,
            background: 0.0,
            place: oblique(),
            cells: voxels.into_iter().map(|(at, value)| ((0, at), (value, true))).collect(),
        }
    }

    fn width(&self) -> usize {
        if self.tree.contains("vec3") { 3 } else { 1 }
    }

    fn body(&self) -> Vec<u8> {
        let above = |&(bits, at): &(u32, [i32; 3])| {
            [3, 7, 12].into_iter().filter(move |&b| b > bits).map(move |b| (b, at.map(|x| x >> b << b)))
        };
        let nodes: BTreeSet<_> = self.cells.keys().flat_map(above).collect();
        let tiles: Vec<_> = self.cells.iter().filter(|((bits, _), _)| *bits == 12).collect();
        let uppers: Vec<_> = nodes.iter().filter(|(bits, _)| *bits == 12).collect();
        let mut bytes = [words(&[self.compression, 2]), texts(&["class", "string", self.class])].concat();
        bytes.extend(texts(&["vector_type", "string", self.vector_type, self.map]));
        bytes.extend(DMat4::from(self.place).to_cols_array().iter().flat_map(|number| number.to_le_bytes()));
        bytes.extend(
            [
                words(&[1]),
                floats(&vec![self.background; self.width()]),
                words(&[tiles.len() as u32, uppers.len() as u32]),
            ]
            .concat(),
        );
        for ((_, at), (value, is_active)) in tiles {
            bytes.extend([words(&at.map(|x| x as u32)), floats(value), vec![u8::from(*is_active)]].concat());
        }
        let mut leaves = Vec::new();
        for &(_, at) in uppers {
            bytes.extend(words(&at.map(|x| x as u32)));
            self.node(&nodes, &[12, 7, 3, 0], at, &mut bytes, &mut leaves);
        }
        [bytes, leaves].concat()
    }

    fn node(
        &self,
        nodes: &BTreeSet<(u32, [i32; 3])>,
        bits: &[u32],
        at: [i32; 3],
        topology: &mut Vec<u8>,
        leaves: &mut Vec<u8>,
    ) {
        let side = 1 << (bits[0] - bits[1]);
        let key = |n: i32| {
            (
                bits[1],
                [(0, n / side / side), (1, n / side % side), (2, n % side)].map(|(axis, x)| at[axis] + (x << bits[1])),
            )
        };
        let keys: Vec<_> = (0..side * side * side).map(key).collect();
        let background = (vec![self.background; self.width()], false);
        let cells: Vec<_> = keys.iter().map(|key| self.cells.get(key).unwrap_or(&background)).collect();
        let active = mask(cells.iter().map(|cell| cell.1));
        let values = [active.clone(), self.values(&cells)].concat();
        if bits[1] == 0 {
            topology.extend(active);
            return leaves.extend(values);
        }
        topology.extend([mask(keys.iter().map(|key| nodes.contains(key))), values].concat());
        keys.iter()
            .filter(|key| nodes.contains(key))
            .for_each(|key| self.node(nodes, &bits[1..], key.1, topology, leaves));
    }

    fn values(&self, cells: &[&(Vec<f32>, bool)]) -> Vec<u8> {
        let odd = cells.iter().find(|(value, is_active)| !is_active && value[0] != self.background);
        let head = match odd {
            _ if self.compression & MASK == 0 => vec![6],
            None => vec![0],
            Some((value, _)) => [vec![4], floats(value), mask(cells.iter().map(|cell| cell.0 != *value))].concat(),
        };
        let numbers: Vec<f32> =
            cells.iter().filter(|cell| cell.1 || head[0] == 6).flat_map(|cell| cell.0.clone()).collect();
        let halves = numbers.iter().flat_map(|&number| half::f16::from_f32(number).to_le_bytes());
        let raw = if self.is_half { halves.collect() } else { floats(&numbers) };
        let packed = match self.compression & !MASK {
            _ if self.is_half && raw.is_empty() => return head,
            RAW => return [head, raw].concat(),
            _ if raw.len() < 48 => return [head, (-(raw.len() as i64)).to_le_bytes().into(), raw].concat(),
            ZIP => zlib(&raw),
            _ => blosc(&raw),
        };
        [head, (packed.len() as i64).to_le_bytes().into(), packed].concat()
    }
}

pub fn words(numbers: &[u32]) -> Vec<u8> {
    numbers.iter().flat_map(|number| number.to_le_bytes()).collect()
}

pub fn floats(numbers: &[f32]) -> Vec<u8> {
    numbers.iter().flat_map(|number| number.to_le_bytes()).collect()
}

fn texts(texts: &[&str]) -> Vec<u8> {
    texts.iter().flat_map(|text| [&words(&[text.len() as u32]), text.as_bytes()].concat()).collect()
}

fn mask(bits: impl Iterator<Item = bool>) -> Vec<u8> {
    bits.collect::<Vec<_>>().chunks(8).map(|eight| (0..8).map(|n| u8::from(eight[n]) << n).sum()).collect()
}

pub fn zlib(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// Blocks of 1,024 bytes, shuffled by 4. A whole one is split into four streams.
pub fn blosc(bytes: &[u8]) -> Vec<u8> {
    let stream = |bytes: &[u8]| {
        let packed =
            Some(lz4_flex::block::compress(bytes)).filter(|packed| packed.len() < bytes.len()).unwrap_or(bytes.into());
        [words(&[packed.len() as u32]), packed].concat()
    };
    let block = |block: &[u8]| -> Vec<u8> {
        let (values, rest) = block.as_chunks::<4>();
        let shuffled: Vec<u8> =
            (0..4).flat_map(|byte| values.iter().map(move |value| value[byte])).chain(rest.to_vec()).collect();
        shuffled.chunks(if block.len() == 1024 { 256 } else { 1024 }).flat_map(stream).collect()
    };
    let blocks: Vec<_> = bytes.chunks(1024).map(block).collect();
    let starts =
        blocks.iter().scan(16 + 4 * blocks.len(), |at, block| Some(std::mem::replace(at, *at + block.len()) as u32));
    let body = [words(&starts.collect::<Vec<_>>()), blocks.concat()].concat();
    [vec![2, 1, 0x21, 4], words(&[bytes.len() as u32, 1024, 16 + body.len() as u32]), body].concat()
}

/// Without offsets, it is a stream.
pub fn file(version: u32, has_offsets: bool, grids: &[Grid]) -> Vec<u8> {
    let mut bytes = [
        words(&[0x5644_4220, 0, version, 10, 0]),
        vec![has_offsets.into()],
        vec![b'0'; 36],
        words(&[0, grids.len() as u32]),
    ]
    .concat();
    for grid in grids {
        bytes.extend(texts(&[
            grid.name,
            &format!("{}{}", grid.tree, if grid.is_half { "_HalfFloat" } else { "" }),
            "",
        ]));
        let (start, body) = (bytes.len() as u64 + 24, grid.body());
        bytes.extend(
            [start, start, start + body.len() as u64]
                .iter()
                .flat_map(|&at| (at * u64::from(has_offsets)).to_le_bytes()),
        );
        bytes.extend(body);
    }
    bytes
}

/// A lopsided cloud across index 0. Half floats hold its values exactly.
pub fn cloud() -> BTreeMap<[i32; 3], Vec<f32>> {
    let all = (-9..6).flat_map(|x| (-3..10).flat_map(move |y| (-12..2).map(move |z| [x, y, z])));
    all.filter(|[x, y, z]| x + 2 * y + z < 9)
        .map(|[x, y, z]| ([x, y, z], vec![(1 + i32::rem_euclid(x * 7 + y * 3 + z * z, 31)) as f32 / 32.0]))
        .collect()
}

/// A level set with a band of three voxels, and inactive voxels within it. Its centre is at index (2, -3, 1).
pub fn ball(radius: f32) -> Grid {
    let reach = radius as i32 + 6;
    let all =
        (-reach..=reach).flat_map(|x| (-reach..=reach).flat_map(move |y| (-reach..=reach).map(move |z| [x, y, z])));
    let cell = |[x, y, z]: [i32; 3]| {
        let distance = ((x * x + y * y + z * z) as f32).sqrt() - radius;
        (distance < 3.0).then(|| ((0, [x + 2, y - 3, z + 1]), (vec![distance.max(-3.0)], distance > -3.0)))
    };
    let (cells, place) = (all.filter_map(cell).collect(), DAffine3::IDENTITY);
    Grid { name: "surface", class: "level set", background: 3.0, cells, place, ..Grid::fog([]) }
}
