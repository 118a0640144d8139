//! Transfer functions: a colour and an opacity for each value of a scalar.

use std::sync::Arc;

use crate::color::linear_from_srgb;
use crate::{Error, Result, ValueRange};

/// A range of values, as radiologists give it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Window {
    /// Its middle.
    pub level: f64,
    /// Its length.
    pub width: f64,
}

impl Window {
    pub(crate) fn between(low: f64, high: f64) -> Self {
        Self { level: 0.5 * (low + high), width: high - low }
    }

    pub(crate) fn low(self) -> f64 {
        self.level - 0.5 * self.width
    }

    /// From 0 at its low end to 1 at its high end, and beyond. A window of no width is a step.
    #[inline]
    pub(super) fn place(self, value: f32) -> f64 {
        let above = f64::from(value) - self.low();
        if above == 0.0 { 0.0 } else { above / self.width }
    }
}

/// One corner of a transfer function.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Point {
    /// Within the window.
    place: f64,
    /// Linear red, green and blue, and the amount of matter.
    rgba: [f32; 4],
}

/// A colour and an opacity for each value. Both run straight between points, and hold beyond the outer ones.
#[derive(Clone, Debug, PartialEq)]
pub struct TransferFunction {
    name: String,
    /// From the first point to the last.
    window: Window,
    points: Arc<[Point]>,
    /// The length that an opacity is for, in millimetres, unless it is that of a voxel.
    unit_mm: Option<f64>,
    gradient_opacity: Option<GradientOpacity>,
}

/// Multiplies a scalar's optical depth by how steep it is, as VTK does. A point is a change of the value over the mean
/// spacing of the voxels, and the factor there. They rise, and there is at least one.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct GradientOpacity(pub Arc<[[f32; 2]]>);

impl GradientOpacity {
    pub fn at(&self, gradient: f32) -> f32 {
        let after = self.0.partition_point(|point| point[0] < gradient);
        let [from, to] = [after.saturating_sub(1), after.min(self.0.len() - 1)].map(|at| self.0[at]);
        if to[0] > from[0] { from[1] + (to[1] - from[1]) * (gradient - from[0]) / (to[0] - from[0]) } else { to[1] }
    }
}

impl TransferFunction {
    /// Each point is a value, then sRGB red, green and blue, and the opacity of one voxel, all four from 0 to 1.
    ///
    /// # Errors
    /// There are fewer than two points, the values fall or are all equal, or a number is out of range.
    pub fn new(name: impl Into<String>, points: &[(f64, [f32; 4])]) -> Result<Self> {
        let span = points.first().zip(points.last()).map(|(first, last)| Window::between(first.0, last.0));
        let rises = points.is_sorted_by(|a, b| a.0 <= b.0);
        let Some(window) = span.filter(|span| rises && span.width > 0.0 && span.width.is_finite()) else {
            let cause = "the transfer function's values do not rise from its first point to its last";
            return Err(Error::input(cause, "give at least two points, in rising order"));
        };
        if let Some((value, rgba)) = points.iter().find(|(_, rgba)| !rgba.iter().all(|part| (0.0..=1.0).contains(part)))
        {
            let cause = format!("the colour and opacity at {value} are {rgba:?}");
            return Err(Error::input(cause, "give each as a number from 0 to 1"));
        }
        let point = |&(value, [r, g, b, opacity]): &(f64, [f32; 4])| {
            let [r, g, b] = [r, g, b].map(linear_from_srgb);
            Point { place: (value - points[0].0) / window.width, rgba: [r, g, b, opacity] }
        };
        let points = points.iter().map(point).collect();
        Ok(Self { name: name.into(), window, points, unit_mm: None, gradient_opacity: None })
    }

    pub(crate) fn with_unit_mm(self, unit_mm: f64) -> Self {
        Self { unit_mm: Some(unit_mm), ..self }
    }

    pub(crate) fn with_gradient_opacity(self, gradient_opacity: Option<GradientOpacity>) -> Self {
        Self { gradient_opacity, ..self }
    }

    pub(super) fn gradient_opacity(&self) -> Option<&GradientOpacity> {
        self.gradient_opacity.as_ref()
    }

    pub(super) fn response(&self, voxel_mm: f64) -> Response {
        self.unit_mm.map_or(Response::Opacity, |unit_mm| Response::OpacityOver((voxel_mm / unit_mm) as f32))
    }

    pub(super) fn name(&self) -> &str {
        &self.name
    }

    pub(super) fn window(&self) -> Window {
        self.window
    }

    #[inline]
    fn at(&self, place: f64) -> [f32; 4] {
        let after = self.points.partition_point(|point| point.place < place);
        match (after.checked_sub(1).map(|before| self.points[before]), self.points.get(after)) {
            (Some(from), Some(to)) => {
                let share = ((place - from.place) / (to.place - from.place)) as f32;
                std::array::from_fn(|part| from.rgba[part] + share * (to.rgba[part] - from.rgba[part]))
            }
            _ => self.points[after.saturating_sub(1)].rgba,
        }
    }
}

/// How a function's amount of matter becomes the opacity of one voxel.
#[derive(Clone, Copy, Debug)]
pub(super) enum Response {
    Opacity,
    /// The amount is the opacity of some length, and a voxel is this many of those.
    OpacityOver(f32),
    /// The square of the amount, times this.
    Squared(f32),
    /// The amount times this is the optical depth.
    Depth(f32),
}

/// A transfer function, stretched over a window.
#[derive(Clone, Debug)]
pub(super) struct Transfer {
    pub function: TransferFunction,
    pub window: Window,
    pub response: Response,
}

impl Transfer {
    #[inline]
    pub fn color(&self, value: f32) -> [f32; 3] {
        let [r, g, b, _] = self.function.at(self.window.place(value));
        [r, g, b]
    }

    #[inline]
    pub fn opacity(&self, value: f32) -> f32 {
        let amount = self.function.at(self.window.place(value))[3];
        match self.response {
            Response::OpacityOver(lengths) => -(lengths * (-amount).ln_1p()).exp_m1(),
            Response::Squared(peak) => peak * amount * amount,
            Response::Depth(peak) if amount > 0.0 => -(-peak * amount).exp_m1(),
            _ => amount,
        }
    }

    /// The change of value that makes an edge between two materials. A density has no such edges, so it is the window.
    pub fn relief(&self) -> f64 {
        if matches!(self.response, Response::Opacity | Response::OpacityOver(_)) {
            self.window.width / 8.0
        } else {
            self.window.width
        }
    }

    /// Whether any value in a range has some opacity. This is what lets rays skip space.
    pub fn shows_any(&self, range: ValueRange) -> bool {
        let [low, high] = [range.min, range.max].map(|value| self.window.place(value));
        let points = &self.function.points;
        let mut between =
            points[points.partition_point(|point| point.place < low)..].iter().take_while(|point| point.place < high);
        [low, high].iter().any(|&end| self.function.at(end)[3] > 0.0) || between.any(|point| point.rgba[3] > 0.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_shows_exactly_if_one_of_its_values_does() {
        let points =
            [(0.0, 0.0), (10.0, 0.0), (10.0, 0.5), (12.0, 0.0), (20.0, 0.0), (23.0, 0.2), (25.0, 0.0), (32.0, 0.0)];
        let function =
            TransferFunction::new("", &points.map(|(value, alpha)| (value, [1.0, 1.0, 1.0, alpha]))).unwrap();
        let transfer = Transfer { window: function.window(), function, response: Response::Opacity };
        for (min, max) in (-2..35).flat_map(|min| (min..35).map(move |max| (min, max))) {
            let any = (2 * min..=2 * max).any(|halves| transfer.opacity(0.5 * halves as f32) > 0.0);
            assert_eq!(transfer.shows_any(ValueRange { min: min as f32, max: max as f32 }), any, "{min} to {max}");
        }
    }
}
