//! Voxels of a scalar that hold no measurement: NaN, infinities and a scanner's padding. They are empty space, which no
//! filter, mip or window takes for a value.

use super::{BrickKey, Meaning, ValueRange, Volume, children_where};
use crate::Result;

/// What a scalar's channel holds for NaN.
pub(crate) const NO_VALUE: f32 = f32::MIN;
/// Beyond this lie the infinities, as a channel holds them, and the fill values of simulations.
const MAX_MEASURED: f32 = 1e30;
/// Air is −1,024 at the least, with its noise. A scanner pads a CT with a value far below.
pub(crate) const MIN_HOUNSFIELD: f32 = -1500.0;
/// At most this many bricks are read to find a range. Past that, a mip level's values stand for the finer ones.
const MAX_BRICKS: usize = 1 << 15;

/// The values that stand for none.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Missing {
    /// Beside those beyond any measurement.
    pub padding: ValueRange,
}

impl Missing {
    pub const UNPADDED: Self = Self { padding: ValueRange::NONE };

    pub fn of(meaning: &Meaning) -> Self {
        meaning.padding.map_or(Self::UNPADDED, |[min, max]| Self { padding: ValueRange { min, max } })
    }

    /// With all that lies below air, unless the padding is elsewhere. Resampling leaves values between the two.
    pub fn in_ct(self) -> Self {
        let is_elsewhere = (MIN_HOUNSFIELD..=self.padding.max).contains(&self.padding.min);
        let below_air = ValueRange { min: f32::MIN, max: MIN_HOUNSFIELD.next_down() };
        if is_elsewhere { self } else { Self { padding: self.padding.union(below_air) } }
    }

    #[inline]
    pub fn includes(self, value: f32) -> bool {
        (value.abs() >= MAX_MEASURED) | ((value >= self.padding.min) & (value <= self.padding.max))
    }

    /// Whether every value of a range is missing.
    pub fn covers(self, range: ValueRange) -> bool {
        range.max <= -MAX_MEASURED
            || range.min >= MAX_MEASURED
            || (range.min >= self.padding.min && range.max <= self.padding.max)
    }

    /// The mean of the values that are measured, if at least half are. So a mip neither grows nor shrinks.
    #[inline(always)]
    pub fn mean(self, values: impl Iterator<Item = f32>) -> f32 {
        let (mut sum, mut measured, mut all, mut missing) = (0.0, 0, 0, NO_VALUE);
        for value in values {
            match self.includes(value) {
                true => missing = value,
                false => (sum, measured) = (sum + f64::from(value), measured + 1),
            }
            all += 1;
        }
        if 2 * measured >= all { (sum / f64::from(measured)) as f32 } else { missing }
    }
}

impl Volume {
    /// The least and the greatest of a channel's values that are not missing; zeros if all are. It reads only the
    /// bricks whose range ends in a missing value.
    pub(super) fn measured_range(&self, channel: usize, missing: Missing) -> Result<ValueRange> {
        let layout = self.layout();
        let range_of = |key: BrickKey| match key.region_in(layout) {
            Some(region) => self.with_ranges(region, |ranges| ranges[channel]),
            None => Ok(ValueRange::NONE),
        };
        let is_mixed = |range: ValueRange| {
            range.min <= range.max
                && !missing.covers(range)
                && [range.min, range.max].iter().any(|&end| missing.includes(end))
        };
        let mut found = ValueRange::NONE;
        let mut take = |values: &mut dyn Iterator<Item = f32>| {
            found =
                values.filter(|&value| !missing.includes(value)).map(ValueRange::only).fold(found, ValueRange::union);
        };
        let whole = self.ranges[channel];
        take(&mut [whole.min, whole.max].into_iter());
        let mut mixed = Vec::from_iter(is_mixed(whole).then(|| BrickKey::root(layout)));
        while mixed.first().is_some_and(|key| key.level > 0) {
            for child in mixed.iter().flat_map(|key| key.children()) {
                range_of(child).map(|range| take(&mut [range.min, range.max].into_iter()))?;
            }
            match children_where(&mixed, |key| range_of(key).map(is_mixed))? {
                children if children.len() > MAX_BRICKS => break,
                children => mixed = children,
            }
        }
        for region in mixed.iter().filter_map(|key| key.region_in(layout)) {
            take(&mut self.read_channel(region, channel)?.into_iter());
        }
        Ok(if found.min <= found.max { found } else { ValueRange::default() })
    }
}
