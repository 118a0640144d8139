//! Unpacks meshopt buffer views and Draco meshes.

use draco_core::{DecodeLimits, DecoderBuffer, MeshDecoder};

use super::document::Meshopt;
use crate::Result;
use crate::formats::mesh::rig::broken;

/// meshopt cannot pack any stream by more than this.
const MAX_RATIO: usize = 1024;

/// The decoder takes a vertex's size as a type, whose arrays have no default beyond 32 items.
#[derive(Clone, Copy)]
#[repr(transparent)]
struct Vertex<const WORDS: usize>([u32; WORDS]);

impl<const WORDS: usize> Default for Vertex<WORDS> {
    fn default() -> Self {
        Self([0; WORDS])
    }
}

fn vertices<const WORDS: usize>(bytes: &[u8], count: usize) -> Option<Vec<u32>> {
    let vertices: Vec<Vertex<WORDS>> = meshopt::decode_vertex_buffer(bytes, count).ok()?;
    Some(vertices.iter().flat_map(|vertex| vertex.0).collect())
}

macro_rules! by_words {
    ($($words:literal)*) => { &[$(vertices::<$words>,)*] };
}

type VertexDecoder = fn(&[u8], usize) -> Option<Vec<u32>>;
const VERTEX_DECODERS: &[VertexDecoder] =
    by_words!(1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32);

pub fn meshopt(packed: &Meshopt, bytes: &[u8]) -> Result<Vec<u8>> {
    let (count, stride) = (packed.count, packed.byte_stride);
    let narrowed =
        |indices: Vec<u32>| indices.iter().flat_map(|at| at.to_le_bytes().into_iter().take(stride)).collect();
    let unpacked = match (&*packed.mode, stride) {
        _ if count.saturating_mul(stride) > MAX_RATIO * bytes.len() => None,
        ("TRIANGLES", 2 | 4) if count % 3 == 0 => meshopt::decode_index_buffer(bytes, count).ok().map(narrowed),
        ("INDICES", 2 | 4) => meshopt::decode_index_sequence(bytes, count).ok().map(narrowed),
        ("ATTRIBUTES", 4..) if stride % 4 == 0 => VERTEX_DECODERS
            .get(stride / 4 - 1)
            .and_then(|decode| unfiltered(decode(bytes, count)?, packed.filter.as_deref().unwrap_or("NONE"), stride)),
        _ => None,
    };
    unpacked.ok_or_else(|| broken(format!("its meshopt data, {count} elements of {stride} bytes, cannot be unpacked")))
}

fn unfiltered(mut words: Vec<u32>, filter: &str, stride: usize) -> Option<Vec<u8>> {
    match (filter, stride) {
        ("NONE", _) => {}
        ("OCTAHEDRAL", 4) => meshopt::decode_filter_oct::<i8>(bytemuck::cast_slice_mut(&mut words)),
        ("OCTAHEDRAL", 8) => meshopt::decode_filter_oct::<i16>(bytemuck::cast_slice_mut(&mut words)),
        ("COLOR", 4) => meshopt::decode_filter_color::<u8>(bytemuck::cast_slice_mut(&mut words)),
        ("COLOR", 8) => meshopt::decode_filter_color::<u16>(bytemuck::cast_slice_mut(&mut words)),
        ("QUATERNION", 8) => meshopt::decode_filter_quat(bytemuck::cast_slice_mut(&mut words)),
        ("EXPONENTIAL", _) => meshopt::decode_filter_exp::<1>(bytemuck::cast_slice_mut(&mut words)),
        _ => return None,
    }
    Some(bytemuck::cast_slice(&words).to_vec())
}

/// It may have `limit` vertices, and as many triangles.
pub fn draco(bytes: &[u8], limit: usize) -> Result<draco_core::Mesh> {
    let mut limits = DecodeLimits::default();
    (limits.max_points, limits.max_faces) = (limit as u64, limit as u64);
    let mut mesh = draco_core::Mesh::new();
    let decoded = MeshDecoder::new().decode(&mut DecoderBuffer::new(bytes).with_limits(limits), &mut mesh);
    decoded.map(|()| mesh).map_err(|error| broken(format!("its Draco data cannot be unpacked: {error}")))
}
