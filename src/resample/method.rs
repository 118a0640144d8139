//! Decides how each volume of an export is resampled, from what it holds and what was asked for.

use crate::formats::{Content, Export, is_color_name};
use crate::options::choices;
use crate::volume::{Kind, Number, Sample, Variance};
use crate::{Error, Result, Role};

/// How a volume is sampled between its voxels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Interpolation {
    /// The nearest voxel's value, so no new one appears.
    Nearest,
    /// A blend of the 8 voxels around.
    Linear,
    /// A Catmull-Rom spline through the 64 voxels around, kept within their range. It blurs less. Colours and
    /// opacities stay linear.
    Cubic,
}

choices!(Interpolation { Nearest = "nearest", Linear = "linear", Cubic = "cubic" });

/// What the numbers of a voxel are, as far as blending them goes.
#[derive(Clone, Copy, PartialEq)]
pub enum Blend {
    /// A scalar or a label, perhaps with a colour.
    Value,
    Distance {
        background: f64,
    },
    /// A colour, and an opacity that means surface where it is full.
    Alpha {
        full: f64,
    },
    /// A solid's colour, which is black where there is none.
    Rgb,
    /// The colour of another grid. It spreads as far as that one's blended values do.
    Paint,
    Vector,
}

/// What the user has asked of one volume.
#[derive(Clone, Copy, Default)]
pub(crate) struct Request {
    pub interpolation: Option<Interpolation>,
    pub preserves_mass: bool,
    pub fill: Option<f64>,
}

pub(crate) struct Method {
    pub interpolation: Interpolation,
    pub(super) blend: Blend,
    pub preserves_mass: bool,
    /// What the result holds.
    pub content: Content,
    /// The type of the source's values, and the one that a blend of them is rounded to.
    pub(super) sample: Sample,
    pub(super) filtered_sample: Sample,
    /// The values from the first to the second are a scanner's padding.
    pub(super) padding: [f64; 2],
    /// The source's voxel around its matter.
    pub(super) background: Vec<Number>,
    /// What new voxels get, in the result's numbers and in the source's.
    pub(super) outside: Vec<Number>,
    pub(super) outside_in_source: Vec<Number>,
}

impl Method {
    /// Whether a volume holds labels, or may. The header decides if it can, and else the voxels do.
    pub fn may_be_labels(export: &Export) -> Result<bool> {
        let content = export.content();
        let volume = &export.volume;
        match (content.value.role, content.meaning.kind, volume.classifier().styled_channel()) {
            (Role::Label, ..) => Ok(true),
            (Role::Scalar, Kind::Fog, _) => Ok(!content.sample().is_float()),
            (Role::Scalar, Kind::Plain, Some(channel)) => volume.may_hold_labels(channel),
            _ => Ok(false),
        }
    }

    pub fn has_mass(export: &Export) -> bool {
        export.content().value.role != Role::Label
            && matches!(blend_of(export.content()), Blend::Value | Blend::Alpha { .. })
    }

    /// Whether it is one number a voxel, which `fill` can stand for.
    pub fn takes_fill(export: &Export) -> bool {
        export.content().width() == 1 && blend_of(export.content()) == Blend::Value
    }

    /// `request.interpolation` defaults to linear.
    pub fn new(export: &Export, request: Request) -> Result<Self> {
        let mut content = export.content().clone();
        let sample = export.content().sample();
        let background = background(export)?;
        let blend = blend_of(&content);
        if request.preserves_mass && blend == Blend::Value {
            content.widen();
        }
        let last = background.len() - 1;
        let result = content.sample();
        let (mut outside, mut outside_in_source) = (background.clone(), background.clone());
        if result != sample {
            outside[last] = result.nearest(sample.value(background[last]));
        }
        if let Some(fill) = request.fill {
            (outside[last], outside_in_source[last]) = (result.nearest(fill), sample.nearest(fill));
            if !result.is_float() && result.value(outside[last]) != fill {
                let cause = format!("its values are of the type {}, which cannot hold {fill}", result.name());
                return Err(Error::input(cause, "give `fill` a value of that type"));
            }
        }
        content.make_room_for(result.value(outside[last]));
        let padding = export.volume.classifier().missing().padding;
        let is_long = matches!(sample, Sample::I64 | Sample::U64);
        Ok(Self {
            interpolation: request.interpolation.unwrap_or(Interpolation::Linear),
            blend,
            preserves_mass: request.preserves_mass,
            content,
            sample,
            filtered_sample: if is_long { sample } else { result },
            padding: [padding.min, padding.max].map(f64::from),
            background,
            outside,
            outside_in_source,
        })
    }

    #[inline]
    pub(super) fn is_padding(&self, value: f64) -> bool {
        (value >= self.padding[0]) & (value <= self.padding[1])
    }

    /// Whether a block of the source is single numbers that a linear blend takes as they are, with no overflow.
    pub(super) fn blends_plainly(&self, numbers: &[Number]) -> bool {
        let is_usable = |value: f64| (value.abs() < 0.25 * f64::MAX) & !self.is_padding(value);
        self.interpolation == Interpolation::Linear
            && self.outside.len() == 1
            && !matches!(self.sample, Sample::I64 | Sample::U64)
            && numbers.iter().fold(true, |all, number| all & is_usable(f64::from_bits(number.0)))
    }

    /// How much a voxel of the source counts where a pose overlaps itself.
    pub(super) fn matter(&self, voxel: &[Number]) -> u32 {
        let is_inside = matches!(self.blend, Blend::Distance { .. }) && self.sample.value(voxel[voxel.len() - 1]) < 0.0;
        u32::from(*voxel != self.background) + u32::from(is_inside)
    }
}

fn blend_of(content: &Content) -> Blend {
    match (&content.meaning.vector, content.meaning.kind, content.value.role) {
        (Some(vector), ..) if vector.variance == Variance::Invariant && is_color_name(&vector.name) => Blend::Paint,
        (Some(_), ..) => Blend::Vector,
        (_, Kind::LevelSet { background }, _) => Blend::Distance { background: background.into() },
        (.., Role::Alpha) if content.stored_parts().len() == 3 => Blend::Rgb,
        (.., Role::Alpha) => Blend::Alpha { full: content.value.value_type.full().into() },
        _ => Blend::Value,
    }
}

/// [`Volume::background`](crate::Volume::background) in the file's own numbers, where it may be NaN or a large id.
fn background(export: &Export) -> Result<Vec<Number>> {
    let content = export.content();
    let volume = &export.volume;
    if content.meaning.kind != Kind::Plain || content.width() > 1 || !content.meaning.background.is_empty() {
        return Ok(content.background());
    }
    let sample = content.sample();
    let shown = volume.background()?;
    let mut alike = Vec::new();
    for row in volume.border_rows(0).into_iter().filter(|_| volume.exact().is_some()) {
        let is_shown_so = |number: &Number| content.shown(sample.value(*number) as f32) == shown;
        alike.extend(export.read(row)?.into_iter().filter(is_shown_so));
    }
    alike.sort_unstable_by_key(|number| number.0);
    let commonest = alike.chunk_by(|a, b| a == b).max_by_key(|run| run.len());
    Ok(vec![commonest.map_or(sample.nearest(shown.into()), |run| run[0])])
}
