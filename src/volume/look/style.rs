//! The built-in ways to show a scalar or a label, and which of them a volume gets unasked.

use super::transfer::{Response, Transfer, TransferFunction, Window};
use crate::volume::Kind;
use crate::{BrickSource, Layout, Result, Role, ValueRange, ValueType};

/// A value, an sRGB colour and an opacity.
type Points = &'static [(f64, u32, f32)];

const GREY: Points = &[(0.0, 0x595959, 0.0), (1.0, 0xf3f3f3, 1.0)];
const FOG: Points = &[(0.0, 0x8494b4, 0.0), (0.4, 0xd0d6e2, 0.4), (1.0, 0xfffbf2, 1.0)];
const MRI: Points =
    &[(0.0, 0x301810, 0.0), (0.14, 0x6e3c28, 0.0), (0.3, 0xc08466, 0.2), (0.6, 0xecd0b4, 0.5), (1.0, 0xffffff, 0.8)];
/// In Hounsfield units: air is −1,000, fat −100, water 0, muscle 50, and bone from about 250 up.
const CT: Points = &[
    (-500.0, 0xc88c6e, 0.0),
    (-200.0, 0xd8a080, 0.002),
    (100.0, 0xb4483c, 0.004),
    (180.0, 0xcc6a48, 0.03),
    (320.0, 0xf0dcb8, 0.55),
    (1000.0, 0xffffff, 0.9),
];
const CT_BONE: Points = &[(160.0, 0xb89468, 0.0), (320.0, 0xeadcbc, 0.6), (1000.0, 0xffffff, 0.9)];
const CT_SKIN: Points =
    &[(-600.0, 0xc08c70, 0.0), (-300.0, 0xdcaa8c, 0.7), (100.0, 0xc87864, 0.8), (400.0, 0xfff4e0, 0.9)];
const CT_LUNG: Points =
    &[(-950.0, 0x5a78c8, 0.0), (-800.0, 0x8cb4e6, 0.03), (-600.0, 0xf0b4b4, 0.08), (-450.0, 0xffdcdc, 0.0)];

/// An MRI's window is found at the finest mip level with at most this many voxels.
const SURVEYED_VOXELS: usize = 1 << 19;

/// How a volume's scalar or label turns into matter.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Style {
    /// A grey medium that thickens from the least value to the greatest.
    Grey,
    /// A cloud: the value is a density, blue-grey where it is thin and white where it is thick.
    Fog,
    /// Bone within faint soft tissue, by Hounsfield units.
    Ct,
    /// Bone alone.
    CtBone,
    /// The body's surface.
    CtSkin,
    /// The lungs.
    CtLung,
    /// Tissue, in a window that is found from the scan's own values.
    Mri,
    /// A surface around every label but 0, in the file's own colours or in distinct ones.
    Labels,
    /// The user's own.
    Custom(TransferFunction),
}

impl Style {
    /// All but [`Style::Custom`].
    pub const PRESETS: &[Self] =
        &[Self::Grey, Self::Fog, Self::Ct, Self::CtBone, Self::CtSkin, Self::CtLung, Self::Mri, Self::Labels];

    /// The word that the option `look` takes: a preset's name, or the path of a transfer function.
    pub fn name(&self) -> &str {
        match self {
            Self::Grey => "grey",
            Self::Fog => "fog",
            Self::Ct => "ct",
            Self::CtBone => "ct-bone",
            Self::CtSkin => "ct-skin",
            Self::CtLung => "ct-lung",
            Self::Mri => "mri",
            Self::Labels => "labels",
            Self::Custom(function) => function.name(),
        }
    }

    /// The preset with this [`Style::name`].
    pub fn named(name: &str) -> Option<Self> {
        Self::PRESETS.iter().find(|style| style.name() == name).cloned()
    }

    /// What suits the channel at `index`, whose values span `range`.
    pub(super) fn usual(layout: &Layout, index: usize, range: ValueRange) -> Self {
        let channel = &layout.channels()[index];
        let is_scan = layout.meaning().space.is_some();
        // Scanners pad a CT with values below that of air.
        let spans_air_and_tissue = (-4000.0..=-900.0).contains(&range.min) && range.max >= 100.0;
        match layout.meaning().kind {
            _ if channel.role == Role::Label => Self::Labels,
            Kind::Fog => Self::Fog,
            _ if is_scan && spans_air_and_tissue => Self::Ct,
            _ if is_scan => Self::Mri,
            _ if channel.value_type == ValueType::F32 && range.min == 0.0 => Self::Fog,
            _ => Self::Grey,
        }
    }

    /// The style over a window, or else its usual one; `None` for labels.
    pub(super) fn transfer(
        &self,
        source: &dyn BrickSource,
        index: usize,
        range: ValueRange,
        wanted: Option<Window>,
    ) -> Result<Option<Transfer>> {
        let side = source.layout().size().max_element() as f32;
        let (min, max) = (f64::from(range.min), f64::from(range.max));
        let (points, window, response) = match self {
            Self::Labels => return Ok(None),
            Self::Custom(function) => {
                let window = wanted.unwrap_or(function.window());
                return Ok(Some(Transfer { function: function.clone(), window, response: Response::Opacity }));
            }
            // The greatest value has an optical depth of 40 across the volume.
            Self::Grey => (GREY, Some(whole(min, max)), Response::Squared((1.0 - (-40.0 / side).exp()).min(0.9))),
            // And here of 64, within bounds that keep a puff soft and a wisp in sight.
            Self::Fog => {
                (FOG, Some(Window::between(0.0, max.max(0.0))), Response::Depth((64.0 / side).clamp(0.04, 0.3)))
            }
            Self::Mri if wanted.is_some() => (MRI, None, Response::Opacity),
            Self::Mri => (MRI, Some(without_outliers(source, index)?.unwrap_or(whole(min, max))), Response::Opacity),
            Self::Ct => (CT, None, Response::Opacity),
            Self::CtBone => (CT_BONE, None, Response::Opacity),
            Self::CtSkin => (CT_SKIN, None, Response::Opacity),
            Self::CtLung => (CT_LUNG, None, Response::Opacity),
        };
        let point = |&(value, color, opacity): &(f64, u32, f32)| {
            let [_, r, g, b] = color.to_be_bytes().map(|byte| f32::from(byte) / 255.0);
            (value, [r, g, b, opacity])
        };
        let function = TransferFunction::new(self.name(), &points.iter().map(point).collect::<Vec<_>>())?;
        Ok(Some(Transfer { window: wanted.or(window).unwrap_or(function.window()), function, response }))
    }
}

/// A volume of one value has no background to hide, unless that value is 0.
fn whole(min: f64, max: f64) -> Window {
    Window::between(if min == max { min - min.abs() } else { min }, max)
}

/// From the background to the value that only one in 200 of the brighter voxels exceeds.
fn without_outliers(source: &dyn BrickSource, index: usize) -> Result<Option<Window>> {
    let layout = source.layout();
    let mut levels = (0..=layout.coarsest_level()).map(|level| layout.whole(level));
    let Some(region) = levels.find(|region| region.count() <= SURVEYED_VOXELS) else { return Ok(None) };
    let count = layout.channels().len();
    let mut values = Vec::new();
    for brick in region.bricks().filter_map(|key| key.region_in(layout)) {
        let mut voxels = vec![0.0; brick.count() * count];
        source.read(brick, &mut voxels)?;
        values.extend(voxels.into_iter().skip(index).step_by(count));
    }
    values.sort_unstable_by(f32::total_cmp);
    // A scan that is cropped to the body has no background, and its darkest tissue should still show.
    let low = values[values.len() / 100].min(0.0);
    let brighter = &values[values.partition_point(|&value| value <= low)..];
    Ok(brighter.iter().nth_back(brighter.len() / 200).map(|&high| Window::between(low.into(), high.into())))
}
