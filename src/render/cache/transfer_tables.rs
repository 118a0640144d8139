//! The looks of scalars on the device, as the tables that `kernels/octree/transfer.cuh` reads.

use bytemuck::Zeroable;
use glam::DVec4;

use crate::render::abi::{PEAK_PARTS, Ptr, TransferTable, Vec4};
use crate::render::device::Device;
use crate::render::device::arena::{Allocations, Arena};
use crate::{Result, ValueRange, Volume, Window};

/// A table has this many bins across the look's window, and runs on through all the volume's values,
const WINDOW_BINS: f64 = 4096.0;
/// unless that takes more bins than this, which then grow wider,
const MAX_BINS: f64 = (1 << 18) as f64;
/// or leads further than this many windows to either side. Values beyond count as the last.
const MAX_WINDOWS: f64 = 128.0;

pub(super) struct TransferTables {
    /// That of the first model.
    pub first: TransferTable,
    all: Ptr<TransferTable>,
    /// See [`Tracing::peaks`](crate::render::abi::Tracing::peaks).
    pub peaks: Ptr<Ptr<f32>>,
    allocations: Allocations,
}

impl TransferTables {
    pub fn new(device: &dyn Device, volumes: &[Volume]) -> Result<Self> {
        let mut arena = Arena::new(device);
        let tables = volumes.iter().map(|volume| upload(&mut arena, volume)).collect::<Result<Vec<_>>>()?;
        let (tables, peaks): (Vec<_>, Vec<_>) = tables.into_iter().unzip();
        Ok(Self {
            first: tables[0],
            all: arena.with(tables)?,
            peaks: arena.with(peaks)?,
            allocations: arena.allocations,
        })
    }

    pub fn address(&self) -> Ptr<TransferTable> {
        self.all
    }

    pub fn bytes(&self) -> u64 {
        self.allocations.bytes
    }
}

/// Bins of equal width. The window's low end is the middle of one, as a background often has just that value.
struct Bins {
    first: f64,
    width: f64,
    /// It is even.
    count: usize,
}

impl Bins {
    fn new(window: Window, range: ValueRange) -> Self {
        let reach = if window.width > 0.0 { MAX_WINDOWS * window.width } else { f64::INFINITY };
        let [min, max] =
            [range.min, range.max].map(|end| f64::from(end).clamp(window.level - reach, window.level + reach));
        // Bins that floats cannot tell apart would be no use.
        let finest = (1e-6 * min.abs().max(max.abs())).max(1e-30);
        let width = (window.width / WINDOW_BINS).max((max - min) / MAX_BINS).max(finest);
        let first = window.low() + (((min - window.low()) / width).floor() - 0.5) * width;
        Self { first, width, count: (((max - first) / width) as usize + 1).next_multiple_of(2) }
    }
}

/// The greatest extinction in each run of 2ᵏ parts of a table, for every k. It takes the differences that kernels take.
fn peaks(integrals: &[Vec4]) -> Vec<f32> {
    let (parts, bins) = (PEAK_PARTS as usize, integrals.len() - 2);
    let peak = |part: usize| {
        // A value may round into the bin on either side.
        let entries = (part * bins / parts).saturating_sub(1)..=((part + 1) * bins / parts + 2).min(bins + 1);
        integrals[entries].windows(2).map(|pair| pair[1].w - pair[0].w).fold(0.0, f32::max)
    };
    let mut peaks: Vec<f32> = (0..parts).map(peak).collect();
    for level in 0..parts.ilog2() as usize {
        for part in 0..parts {
            let [first, second] = [part, (part + (1 << level)).min(parts - 1)].map(|part| peaks[level * parts + part]);
            peaks.push(first.max(second));
        }
    }
    peaks
}

fn upload(arena: &mut Arena, volume: &Volume) -> Result<(TransferTable, Ptr<f32>)> {
    let classifier = volume.classifier();
    let (Some(_), Some(window), Some(range)) =
        (classifier.scalar_channel(), volume.appearance().window, volume.value_range())
    else {
        return Ok(Zeroable::zeroed());
    };
    // Flames add to the density of their smoke.
    let of_fire = ValueRange { min: 0.0, max: (window.low() + window.width) as f32 };
    let bins = Bins::new(window, if classifier.fire().is_some() { range.union(of_fire) } else { range });
    let integrals = (0..bins.count + 2).scan(DVec4::ZERO, |sum, bin| {
        let middle = window.low() + ((bins.first - window.low()) / bins.width + bin as f64 + 0.5).round() * bins.width;
        let before = std::mem::replace(sum, *sum + classifier.extinction(middle as f32).as_dvec4());
        Some(bytemuck::cast::<_, Vec4>(before.as_vec4().to_array()))
    });
    let span = bins.width * bins.count as f64;
    let integrals: Vec<Vec4> = integrals.collect();
    let peaks = arena.with(peaks(&integrals))?;
    let table = TransferTable {
        integrals: arena.with(integrals)?,
        first_value: bins.first as f32,
        coords_a_value: span.recip() as f32,
        half_bins: (bins.count / 2) as f32,
        clear_coord: ((window.low() - bins.first) / span) as f32,
        relief: (classifier.relief() / span).max(1e-6) as f32,
        padding: 0,
    };
    Ok((table, peaks))
}
