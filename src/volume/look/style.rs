//! The built-in ways to show a scalar or a label, and which of them a volume gets unasked.

use super::Survey;
use super::transfer::{Response, Transfer, TransferFunction, Window};
use crate::volume::Kind;
use crate::{Result, Role, ValueType, Volume};

/// A value, an sRGB colour and an opacity.
type Points = &'static [(f64, u32, f32)];

const GREY: Points = &[(0.0, 0x595959, 0.0), (1.0, 0xf3f3f3, 1.0)];
const FOG: Points = &[(0.0, 0x8494b4, 0.0), (0.4, 0xd0d6e2, 0.4), (1.0, 0xfffbf2, 1.0)];
const SMOKE: Points = &[(0.0, 0x6c6a6e, 0.0), (1.0, 0x7c7672, 1.0)];
const SIGNED: Points = &[(-1.0, 0x2848c8, 1.0), (-0.1, 0xb4c8f0, 0.0), (0.1, 0xf4c4a8, 0.0), (1.0, 0xc82828, 1.0)];
/// The share of an MRI's window that shows nothing.
const MRI_CLEAR: f64 = 0.14;
const MRI: Points = &[
    (0.0, 0x301810, 0.0),
    (MRI_CLEAR, 0x6e3c28, 0.0),
    (0.3, 0xc08466, 0.2),
    (0.6, 0xecd0b4, 0.5),
    (1.0, 0xffffff, 0.8),
];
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
    /// Blue below the background, red above it, and nothing near it.
    Signed,
    /// Dark smoke that glows as a black body, by its channel `flame` or `temperature`, or else by its own values.
    Fire,
}

impl Style {
    /// All but [`Style::Custom`].
    pub const PRESETS: &[Self] = &[
        Self::Grey,
        Self::Fog,
        Self::Fire,
        Self::Ct,
        Self::CtBone,
        Self::CtSkin,
        Self::CtLung,
        Self::Mri,
        Self::Signed,
        Self::Labels,
    ];

    /// The word that the option `look` takes: a preset's name, or the path of a transfer function.
    pub fn name(&self) -> &str {
        match self {
            Self::Grey => "grey",
            Self::Fog => "fog",
            Self::Fire => "fire",
            Self::Ct => "ct",
            Self::CtBone => "ct-bone",
            Self::CtSkin => "ct-skin",
            Self::CtLung => "ct-lung",
            Self::Mri => "mri",
            Self::Signed => "signed",
            Self::Labels => "labels",
            Self::Custom(function) => function.name(),
        }
    }

    /// The preset with this [`Style::name`].
    pub fn named(name: &str) -> Option<Self> {
        Self::PRESETS.iter().find(|style| style.name() == name).cloned()
    }

    /// What suits the channel that was surveyed.
    pub(super) fn usual(volume: &Volume, survey: &Survey) -> Result<Self> {
        let (channel, meaning) = (&volume.layout().channels()[survey.channel], volume.layout().meaning());
        let is_scan = meaning.space.is_some();
        Ok(match meaning.kind {
            _ if channel.role == Role::Label => Self::Labels,
            Kind::Fog if volume.layout().heat_channel().is_some() => Self::Fire,
            Kind::Fog => Self::Fog,
            _ if survey.is_ct => Self::Ct,
            _ if (survey.range.min < 0.0 || !is_scan) && survey.deviations(volume)?.go_both_ways() => Self::Signed,
            _ if is_scan => Self::Mri,
            _ if channel.value_type == ValueType::F32 && survey.range.min == 0.0 => Self::Fog,
            _ => Self::Grey,
        })
    }

    /// The window that suits a volume; `None` if the style's own points give it.
    fn usual_window(&self, volume: &Volume, survey: &Survey) -> Result<Option<Window>> {
        let (min, max) = (f64::from(survey.range.min), f64::from(survey.range.max));
        let bulk_max = || survey.max_without_strays(volume).map(f64::from);
        Ok(Some(match self {
            Self::Grey => whole(min, bulk_max()?),
            // A simulation's densest voxels are no strays.
            Self::Fog if volume.layout().meaning().kind == Kind::Fog => Window::between(0.0, max.max(0.0)),
            Self::Fog => Window::between(0.0, bulk_max()?.max(0.0)),
            Self::Fire => Window::between(0.0, if max > 0.0 { max } else { 1.0 }),
            Self::Mri => survey.bright_window(volume, MRI_CLEAR)?.unwrap_or(whole(min, max)),
            Self::Signed => survey.deviations(volume)?.window(),
            _ => return Ok(None),
        }))
    }

    /// The style over a window, or else its usual one; `None` for labels.
    pub(super) fn transfer(
        &self,
        volume: &Volume,
        survey: &Survey,
        wanted: Option<Window>,
    ) -> Result<Option<Transfer>> {
        let side = volume.layout().size().max_element() as f32;
        // The greatest value has an optical depth of 64 across the volume, within bounds that keep a puff soft and a
        // wisp in sight.
        let cloudy = Response::Depth((64.0 / side).clamp(0.04, 0.3));
        let (points, response) = match self {
            Self::Labels => return Ok(None),
            Self::Custom(function) => {
                let (window, response) = (wanted.unwrap_or(function.window()), function.response(survey.voxel_mm));
                return Ok(Some(Transfer { function: function.clone(), window, response }));
            }
            // And here of 40.
            Self::Grey => (GREY, Response::Squared((1.0 - (-40.0 / side).exp()).min(0.9))),
            Self::Fog => (FOG, cloudy),
            Self::Fire => (SMOKE, cloudy),
            Self::Signed => (SIGNED, cloudy),
            Self::Mri => (MRI, Response::Opacity),
            Self::Ct => (CT, Response::Opacity),
            Self::CtBone => (CT_BONE, Response::Opacity),
            Self::CtSkin => (CT_SKIN, Response::Opacity),
            Self::CtLung => (CT_LUNG, Response::Opacity),
        };
        let point = |&(value, color, opacity): &(f64, u32, f32)| {
            let [_, r, g, b] = color.to_be_bytes().map(|byte| f32::from(byte) / 255.0);
            (value, [r, g, b, opacity])
        };
        let function = TransferFunction::new(self.name(), &points.iter().map(point).collect::<Vec<_>>())?;
        let window = if wanted.is_some() { wanted } else { self.usual_window(volume, survey)? };
        Ok(Some(Transfer { window: window.unwrap_or(function.window()), function, response }))
    }
}

/// A volume of one value has no background to hide, unless that value is 0.
fn whole(min: f64, max: f64) -> Window {
    Window::between(if min == max { min - min.abs() } else { min }, max)
}
