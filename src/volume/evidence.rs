//! What a scalar's or a label map's voxels tell that its header does not.

use glam::UVec3;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{Kind, MatterKind, Missing, NO_VALUE};
use crate::{Region, Result, Role, Style, Volume};

/// At most this many bricks are looked at.
const MAX_BRICKS: usize = 2048;
/// So few values are no measurement, however they lie.
const FEW_VALUES: usize = 32;
/// A value forms regions if this share of its voxels have an equal next neighbour, along each axis. A volume may
/// hold labels if this share of its values do: a scan's padding and clipped air are only two among thousands.
const FLAT_SHARE: f64 = 1.0 / 3.0;
/// A CT's air and its padding lie below this, in HU.
const AIR: f32 = -900.0;

/// For each axis, a value's voxels that have a next neighbour, and how many of those are equal.
type Neighbours = [[u32; 2]; 3];

impl Volume {
    /// Whether a channel's values may be labels, whatever their type, sign and scale.
    pub(crate) fn may_hold_labels(&self, channel: usize) -> Result<bool> {
        let (layout, bricks) = (self.layout(), self.nonzero_parts()?.varied);
        let regions = bricks.iter().step_by(bricks.len() / MAX_BRICKS + 1).filter_map(|key| key.region_in(layout));
        let mut by_value: FxHashMap<u32, Neighbours> = FxHashMap::default();
        for region in regions {
            let values = self.read_channel(region, channel)?;
            for (at, &value) in region.voxels().zip(&values) {
                let counts = by_value.entry(value.to_bits()).or_default();
                for (counts, next) in counts.iter_mut().zip(UVec3::AXES.map(|axis| at + axis)) {
                    if next.cmplt(region.end()).all() {
                        *counts = [counts[0] + 1, counts[1] + u32::from(values[region.offset(next)] == value)];
                    }
                }
            }
        }
        let is_flat =
            |counts: &&Neighbours| counts.iter().all(|&[all, equal]| f64::from(equal) >= FLAT_SHARE * f64::from(all));
        let flat = by_value.values().filter(is_flat).count();
        Ok(by_value.len() <= FEW_VALUES || flat as f64 >= FLAT_SHARE * by_value.len() as f64)
    }

    /// The value that surrounds the matter of the channel that is drawn: 0, unless that stands for something, as it
    /// does for water in a CT, or there is none. It may be [`NO_VALUE`].
    pub(crate) fn background(&self) -> Result<f32> {
        let (layout, Some(channel)) = (self.layout(), self.classifier.styled_channel()) else { return Ok(0.0) };
        let has_nan = self.ranges[channel].min == NO_VALUE;
        let range = self.value_range().filter(|_| has_nan).unwrap_or(self.ranges[channel]);
        let is_label = layout.channels()[channel].role == Role::Label;
        let has_empty_zero = range.min == 0.0 || (is_label && range.min < 0.0 && range.max >= 0.0);
        let is_zero = layout.meaning().kind != Kind::Plain || has_empty_zero || range.is_single();
        if is_zero && !has_nan {
            return Ok(0.0);
        }
        let mut border = self.border(0, channel)?;
        let [nans, zeros] = [NO_VALUE, 0.0].map(|wanted| border.iter().filter(|&&value| value == wanted).count());
        if 2 * nans >= border.len() || (is_zero && nans > zeros) {
            return Ok(NO_VALUE);
        } else if is_zero {
            return Ok(0.0);
        }
        let is_ct = matches!(self.appearance.style, Some(Style::Ct | Style::CtBone | Style::CtSkin | Style::CtLung));
        border.retain(|&value| !Missing::UNPADDED.includes(value) && (!is_ct || value < AIR));
        border.par_sort_unstable_by(f32::total_cmp);
        let shows_zero = self.classifier.amount(MatterKind::Medium, &vec![0.0; layout.channels().len()]) > 0.0;
        Ok(match border.chunk_by(|a, b| a == b).max_by_key(|run| run.len()) {
            Some(run) if is_ct || 2 * run.len() >= border.len() => run[0],
            _ if range.min < 0.0 && (is_ct || shows_zero) => range.min,
            _ => 0.0,
        })
    }

    /// A channel's values in [`Volume::border_rows`].
    pub(super) fn border(&self, level: u32, channel: usize) -> Result<Vec<f32>> {
        let rows = self.border_rows(level).into_iter().map(|row| self.read_channel(row, channel));
        Ok(rows.collect::<Result<Vec<_>>>()?.concat())
    }

    /// The rows on the faces of a level's box. Of a large one, some stand for all.
    pub(crate) fn border_rows(&self, level: u32) -> Vec<Region> {
        const MAX_ROWS: u32 = 64;
        let size = self.layout().size_at(level);
        let mut rows = Vec::new();
        for (face, across) in [(0, 2), (1, 2), (2, 1)] {
            let unit = |axis: usize| UVec3::AXES[axis];
            let row = UVec3::ONE + unit(3 - face - across) * (size - 1);
            for at in (0..size[across]).step_by(size[across].div_ceil(MAX_ROWS) as usize) {
                rows.extend(
                    [0, size[face] - 1].map(|side| Region::new(level, unit(face) * side + unit(across) * at, row)),
                );
            }
        }
        rows
    }
}
