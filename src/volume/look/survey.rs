//! What a look needs to know of a scalar's values: their range, their background, and whether they are a CT's.

use std::sync::OnceLock;

use rayon::prelude::*;

use super::Window;
use crate::volume::{Kind, MIN_HOUNSFIELD, Missing};
use crate::{Result, Role, ValueRange, Volume};

/// The values are taken from the finest mip level with at most this many voxels.
const SURVEYED_VOXELS: usize = 1 << 19;
/// One in so many of the values that stand out may lie beyond each end of a window.
const OUTLIERS: usize = 200;
/// The greatest value is a stray one if it lies this many times as far out as the others.
const STRAY: f32 = 20.0;
/// A value stands out from a background at this many times the distance between its quartiles.
const NOISE: f32 = 6.0;

#[derive(Clone)]
pub(crate) struct Survey {
    pub channel: usize,
    pub missing: Missing,
    /// Without the missing values.
    pub range: ValueRange,
    pub is_ct: bool,
    /// The shortest edge of a voxel in its own file, in millimetres, or in the file's unit if that is not known.
    pub voxel_mm: f64,
    /// Not every look needs it, and it reads voxels.
    histogram: OnceLock<Histogram>,
}

impl Survey {
    pub fn new(volume: &Volume, channel: usize) -> Result<Self> {
        let (layout, meaning) = (volume.layout(), volume.layout().meaning());
        let missing = Missing::of(meaning);
        let mut survey = Self {
            channel,
            missing,
            range: volume.measured_range(channel, missing)?,
            is_ct: false,
            voxel_mm: layout.voxel_edge() * meaning.millimetres().unwrap_or(1.0),
            histogram: OnceLock::new(),
        };
        let is_plain = meaning.kind == Kind::Plain && layout.channels()[channel].role == Role::Scalar;
        survey.is_ct = is_plain && survey.has_hounsfield_units(volume)?;
        if survey.is_ct {
            survey.missing = missing.in_ct();
            survey.range = volume.measured_range(channel, survey.missing)?;
            survey.histogram.take();
        }
        Ok(survey)
    }

    /// With the values of other voxels in its range too.
    pub fn widened(&self, range: ValueRange) -> Self {
        Self { range: self.range.union(range), ..self.clone() }
    }

    /// A CT has bone or contrast, and air. In a scan, its least value is enough to tell that, and so is fat within
    /// padding.
    fn has_hounsfield_units(&self, volume: &Volume) -> Result<bool> {
        let ValueRange { min, max } = self.range;
        let is_padded = self.missing.padding.min < MIN_HOUNSFIELD;
        let is_scan = volume.layout().meaning().space.is_some();
        if max < 100.0 || min > if is_padded && is_scan { -50.0 } else { -900.0 } {
            return Ok(false);
        } else if is_scan && (is_padded || min >= MIN_HOUNSFIELD) {
            return Ok(true);
        }
        let values = &self.histogram(volume)?.values;
        let count = |low: f32, high: f32| values.partition_point(|&v| v < high) - values.partition_point(|&v| v < low);
        let air = count(-1100.0, -850.0);
        Ok(50 * air >= values.len() && air > 3 * (count(-1500.0, -1250.0) + count(-650.0, -400.0)))
    }

    fn histogram(&self, volume: &Volume) -> Result<&Histogram> {
        match self.histogram.get() {
            Some(histogram) => Ok(histogram),
            None => Histogram::new(volume, self.channel, self.missing).map(|new| self.histogram.get_or_init(|| new)),
        }
    }

    /// From the background to the value that few of the brighter voxels exceed. `clear_share` of it shows nothing.
    pub fn bright_window(&self, volume: &Volume, clear_share: f64) -> Result<Option<Window>> {
        let histogram = self.histogram(volume)?;
        let Some(darkest) = histogram.values.get(histogram.values.len() / 100) else { return Ok(None) };
        let above = |low: f32| histogram.high_above(low).map(|high| Window::between(low.into(), high.into()));
        // A scan that is cropped to the body has no background, and its darkest tissue should still show.
        let Some(window) = above(darkest.min(0.0)) else { return Ok(None) };
        let shows = |value: f32| f64::from(value) > window.low() + clear_share * window.width;
        let without_it = histogram
            .background
            .filter(|background| shows(background.value))
            .and_then(|background| above(background.value).filter(|window| window.width > f64::from(background.noise)));
        Ok(without_it.or(Some(window)))
    }

    /// The greatest value, or that of the bulk if a few lie far beyond it.
    pub fn max_without_strays(&self, volume: &Volume) -> Result<f32> {
        let ValueRange { min, max } = self.range;
        let histogram = self.histogram(volume)?;
        // A mip thins a lone voxel out by this much.
        let stray = STRAY * 8_f32.powi(histogram.level as i32);
        Ok(histogram.high_above(min).filter(|high| max - min > stray * (high - min)).unwrap_or(max))
    }

    /// How far the values reach to each side of the background, or else of 0.
    pub(super) fn deviations(&self, volume: &Volume) -> Result<Deviations> {
        let histogram = self.histogram(volume)?;
        let Background { value: middle, noise } = histogram.background.unwrap_or(Background { value: 0.0, noise: 0.0 });
        let others: Vec<f32> = histogram.values.iter().copied().filter(|&value| value != middle).collect();
        let [low, high] = [others.get(others.len() / OUTLIERS), others.iter().nth_back(others.len() / OUTLIERS)];
        // A small thing in a noisy background is itself among the outliers.
        let reach = |bulk: Option<&f32>, end: f32, sign: f32| match bulk.map_or(0.0, |bulk| sign * (bulk - middle)) {
            reach if reach > noise || noise == 0.0 => reach.max(0.0),
            _ => (sign * (end - middle)).max(0.0),
        };
        let (below, above) = (reach(low, self.range.min, -1.0), reach(high, self.range.max, 1.0));
        Ok(Deviations { middle, below, above, noise })
    }
}

pub(super) struct Deviations {
    middle: f32,
    below: f32,
    above: f32,
    noise: f32,
}

impl Deviations {
    /// Whether so much lies below the background that a look which rises with the value would show that as a box.
    pub fn go_both_ways(&self) -> bool {
        self.below > self.noise && self.below > 0.2 * self.above
    }

    pub fn window(&self) -> Window {
        let (middle, reach) = (f64::from(self.middle), f64::from(self.below.max(self.above)));
        Window { level: middle, width: 2.0 * if reach > 0.0 { reach } else { middle.abs().max(1.0) } }
    }
}

/// The median on the faces of the volume's box.
#[derive(Clone, Copy)]
struct Background {
    value: f32,
    /// What lies further from it stands out. Where the faces cut through the matter, nothing does.
    noise: f32,
}

#[derive(Clone)]
struct Histogram {
    level: u32,
    /// Those that are not missing, rising.
    values: Vec<f32>,
    /// `None` if most of the faces are missing.
    background: Option<Background>,
}

impl Histogram {
    fn new(volume: &Volume, channel: usize, missing: Missing) -> Result<Self> {
        let layout = volume.layout();
        let is_small = |&level: &u32| layout.whole(level).count() <= SURVEYED_VOXELS;
        let level = (0..layout.coarsest_level()).find(is_small).unwrap_or(layout.coarsest_level());
        let sorted = |mut values: Vec<f32>| {
            values.retain(|&value| !missing.includes(value));
            values.par_sort_unstable_by(f32::total_cmp);
            values
        };
        let bricks = layout.whole(level).bricks().filter_map(|key| key.region_in(layout));
        let values = bricks.map(|brick| volume.read_channel(brick, channel)).collect::<Result<Vec<_>>>()?.concat();
        let border = volume.border(level, channel)?;
        let (all, border) = (border.len(), sorted(border));
        let quartile = |n: usize| border[n * border.len() / 4];
        let background = (2 * border.len() > all)
            .then(|| Background { value: quartile(2), noise: NOISE * (quartile(3) - quartile(1)) });
        Ok(Self { level, values: sorted(values), background })
    }

    /// The value that few of those above `low` exceed.
    fn high_above(&self, low: f32) -> Option<f32> {
        let brighter = &self.values[self.values.partition_point(|&value| value <= low)..];
        brighter.iter().nth_back(brighter.len() / OUTLIERS).copied()
    }
}
