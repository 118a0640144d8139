//! Which axes of an NRRD array are space and which is colour, and where the voxels lie.

use glam::{DAffine3, DMat3, DVec3, UVec3};

use super::header::{Field, Header};
use crate::volume::{Variance, Vector};
use crate::{Error, Result};

/// Kinds that a spatial axis may have.
const SPATIAL_KINDS: &[&str] = &["domain", "space", "???", "none"];
/// Further kinds that the channel axis may have, beside those of vectors. The others are tensors and other colour
/// spaces.
const CHANNEL_KINDS: &[&str] = &["rgba-color", "rgb-color", "4-color", "3-color", "4-vector", "list", "scalar", "stub"];
/// The kinds of vectors. The first of each variance is the one that is written.
pub(super) const VECTOR_KINDS: &[(&str, Variance)] = &[
    ("vector", Variance::ContravariantRelative),
    ("3-vector", Variance::ContravariantRelative),
    ("covariant-vector", Variance::Covariant),
    ("3-gradient", Variance::Covariant),
    ("normal", Variance::CovariantNormalize),
    ("3-normal", Variance::CovariantNormalize),
    ("point", Variance::ContravariantAbsolute),
];

/// Whether a key is one by which 3D Slicer describes the volumes of a series: their moments, or their gradients.
pub(super) fn is_series_key(key: &str) -> bool {
    key.starts_with("MultiVolume.")
        || key.starts_with("DWMRI_")
        || (key.starts_with("axis ") && key.contains(" index "))
}

pub(super) struct Axes {
    pub size: UVec3,
    /// 1, 3 or 4, unless they are a series.
    pub channels: usize,
    /// The channels are moments, gradients or layers, each a volume of its own.
    pub is_series: bool,
    /// The size of a fifth axis, the slowest, along which all the others repeat; or 1.
    pub repeats: u32,
    /// The place of the channel axis among the axes, or 0 if there is none.
    pub channel_axis: usize,
    pub world_from_index: DAffine3,
    /// What the channels are, if they are those of a vector.
    pub vector: Option<Vector>,
}

impl Axes {
    pub fn new(header: &Header) -> Result<Self> {
        let field = header.require("dimension")?;
        let dimension = field.whole_number()?;
        if !(3..=5).contains(&dimension) {
            return Err(field.error("give a volume with 3 axes of space, and at most one each for colour and time"));
        }
        let mut axes = read_axes(header, dimension)?;
        let fifth = (dimension == 5).then(|| axes.remove(4));
        if fifth.as_ref().is_some_and(|axis| axis.size == 0 || !axis.is_time() && axis.kind != "list") {
            return Err(field.error("make the last of five axes that of time"));
        }
        let repeats = fifth.map_or(1, |axis| axis.size);
        let channel_axis = if dimension > 3 { find_channel_axis(&axes) } else { 0 };
        let extra = (dimension > 3).then(|| axes.remove(channel_axis));
        let is_series = extra.as_ref().is_some_and(|axis| axis.is_series(header));
        let variance = extra.as_ref().filter(|axis| axis.size == 3).and_then(Axis::variance);
        let vector = variance.map(|variance| Vector { variance, ..Vector::default() }.with_frame(frame(header)));
        let channels = match extra {
            Some(axis) if is_series => axis.size as usize,
            Some(axis) => count_channels(header, &axis)?,
            None => 1,
        };
        if axes.iter().any(|axis| !axis.may_be_spatial()) {
            let cause = "`kinds` and `space directions` leave fewer than 3 axes of space";
            return Err(Error::input(cause, "give a volume, not a picture or a series of pictures"));
        }
        let size = UVec3::from_array([0, 1, 2].map(|axis| axes[axis].size));
        Ok(Self { size, channels, is_series, repeats, channel_axis, world_from_index: place(header, &axes)?, vector })
    }
}

/// What the header says about one axis. As in the format, NaN is a number that is not given.
struct Axis {
    size: u32,
    kind: String,
    direction: Direction,
    spacing: f64,
    min: f64,
    max: f64,
    /// Whether `min` and `max` are the centres of the outer voxels, and not their far sides.
    node_centred: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Direction {
    Unstated,
    None,
    /// Along the last of four dimensions.
    Time,
    Step(DVec3),
}

impl Axis {
    fn may_be_spatial(&self) -> bool {
        match self.direction {
            Direction::Unstated => SPATIAL_KINDS.contains(&&self.kind[..]),
            Direction::None | Direction::Time => false,
            Direction::Step(_) => true,
        }
    }

    fn variance(&self) -> Option<Variance> {
        VECTOR_KINDS.iter().find(|(kind, _)| *kind == self.kind).map(|&(_, variance)| variance)
    }

    fn is_time(&self) -> bool {
        self.kind == "time" || self.direction == Direction::Time
    }

    /// A list of three or four is a colour, unless the header tells of a series.
    fn is_series(&self, header: &Header) -> bool {
        let is_of_series = |key: &String| is_series_key(key) || key.starts_with("Segment0_");
        let may_be_color = matches!(self.size, 3 | 4) && !header.pairs.keys().any(is_of_series);
        self.size > 1 && (self.is_time() || (self.kind == "list" && !may_be_color))
    }

    /// The distance between voxels in a file with no `space directions`.
    fn step(&self) -> f64 {
        let from_extent = (self.max - self.min) / (f64::from(self.size) - f64::from(self.node_centred));
        if !self.spacing.is_nan() {
            self.spacing
        } else if from_extent.is_finite() {
            from_extent
        } else {
            1.0
        }
    }

    /// The centre of the first voxel in a file with no `space origin`.
    fn start(&self) -> f64 {
        if self.min.is_nan() { 0.0 } else { self.min + if self.node_centred { 0.0 } else { 0.5 * self.step() } }
    }
}

fn read_axes(header: &Header, dimension: usize) -> Result<Vec<Axis>> {
    let numbers = |name| header.get(name).map_or(Ok(vec![f64::NAN; dimension]), |f| f.per_axis(dimension, "number"));
    let words =
        |name| header.get(name).map_or(Ok(vec!["???".to_owned(); dimension]), |f| f.per_axis(dimension, "word"));
    let sizes = header.require("sizes")?.per_axis(dimension, "whole number")?;
    let (spacings, mins, maxs) = (numbers("spacings")?, numbers("axis mins")?, numbers("axis maxs")?);
    let (kinds, centers) = (words("kinds")?, words("centers")?);
    let directions = read_directions(header, dimension)?;
    let axis = |n: usize| Axis {
        size: sizes[n],
        kind: kinds[n].to_lowercase(),
        direction: directions[n],
        spacing: spacings[n],
        min: mins[n],
        max: maxs[n],
        node_centred: centers[n].eq_ignore_ascii_case("node"),
    };
    Ok((0..dimension).map(axis).collect())
}

fn read_directions(header: &Header, dimension: usize) -> Result<Vec<Direction>> {
    let Some(field) = header.get("space directions") else { return Ok(vec![Direction::Unstated; dimension]) };
    let direction = |step: Option<DVec3>| match step {
        Some(DVec3::ZERO) if has_time(header) => Direction::Time,
        step => step.map_or(Direction::None, Direction::Step),
    };
    let steps = |all: &[Direction]| all.iter().filter(|direction| matches!(direction, Direction::Step(_))).count();
    let directions = vectors(header, field).map(|all| Vec::from_iter(all.into_iter().map(direction)));
    directions.filter(|all| all.len() == dimension && steps(all) <= 3).ok_or_else(|| {
        field.error(format!(
            "list {dimension} items: (x,y,z) with decimal points for each of the 3 axes of space, and none for colour"
        ))
    })
}

/// Whether the file's space has time as a fourth dimension.
pub(super) fn has_time(header: &Header) -> bool {
    let names_time = |field: &Field| ["time", "st"].iter().any(|end| field.value.to_lowercase().ends_with(end));
    header.get("space").is_some_and(names_time) || header.get("space dimension").is_some_and(|field| field.value == "4")
}

/// A list such as `none (1,0,0) (0, 1, 0)`, without any part for time. A vector of NaN is `none`.
fn vectors(header: &Header, field: &Field) -> Option<Vec<Option<DVec3>>> {
    let width = if has_time(header) { 4 } else { 3 };
    let text = field.value.to_lowercase().replace("none", &format!("({})", vec!["nan"; width].join(",")));
    let vector = |item: &str| {
        let parts = item.trim_start().strip_prefix('(')?.strip_suffix(')')?.split(',');
        let parts: Vec<f64> = parts.map(|part| part.trim().parse().ok()).collect::<Option<_>>()?;
        let vector = (parts.len() == width).then(|| DVec3::from_slice(&parts))?;
        Some((!vector.is_nan_mask().all()).then_some(vector))
    };
    text.split_inclusive(')').map(vector).collect()
}

/// The directions of a vector's components.
pub(super) fn frame(header: &Header) -> DMat3 {
    match header.get("measurement frame").and_then(|field| vectors(header, field)).as_deref() {
        Some(&[Some(x), Some(y), Some(z), ..]) => DMat3::from_cols(x, y, z),
        _ => DMat3::IDENTITY,
    }
}

/// The strongest sign decides. With none at all, the format's custom is the first axis.
fn find_channel_axis(axes: &[Axis]) -> usize {
    let only = |test: &dyn Fn(&Axis) -> bool| match (0..axes.len()).filter(|&n| test(&axes[n])).collect::<Vec<_>>()[..]
    {
        [axis] => Some(axis),
        _ => None,
    };
    only(&|axis| !axis.may_be_spatial())
        .or_else(|| only(&|axis| axis.spacing.is_nan()))
        .or_else(|| [0, 3].into_iter().find(|&axis| matches!(axes[axis].size, 3 | 4)))
        .or_else(|| only(&|axis| axis.size == 1))
        .unwrap_or(0)
}

fn count_channels(header: &Header, axis: &Axis) -> Result<usize> {
    let may_be_color = CHANNEL_KINDS.iter().chain(SPATIAL_KINDS).any(|&kind| kind == axis.kind);
    match axis.size {
        1 => Ok(1),
        _ if !may_be_color && axis.variance().is_none() => {
            Err(header.require("kinds")?.error("save one scalar, colour or vector volume by itself"))
        }
        3 | 4 => Ok(axis.size as usize),
        other if axis.variance().is_some() => {
            Err(header.require("sizes")?.error(format!("give a vector 3 components, not {other}")))
        }
        other => Err(header.require("sizes")?.error(format!("give a voxel 1 value, 3 (RGB) or 4 (RGBA), not {other}"))),
    }
}

/// Each spatial axis gives one column of the transform.
fn place(header: &Header, axes: &[Axis]) -> Result<DAffine3> {
    let [x, y, z] = [0, 1, 2].map(|n| match axes[n].direction {
        Direction::Step(step) => step,
        _ => DVec3::AXES[n] * axes[n].step(),
    });
    let stated = header.get("space origin").map(|field| match vectors(header, field).as_deref() {
        Some(&[origin]) => Ok(origin),
        _ => Err(field.error("give one point as (x,y,z), with decimal points")),
    });
    let origin = stated.transpose()?.flatten().unwrap_or(DVec3::from_array([0, 1, 2].map(|n| axes[n].start())));
    Ok(DAffine3::from_mat3_translation(DMat3::from_cols(x, y, z), origin))
}
