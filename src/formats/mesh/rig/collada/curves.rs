//! Collada's animation channels, each a curve through some of the numbers of one element.

use glam::{DVec2, DVec4};

use super::transform::{is_sheared, parts};
use super::xml::{Element, Ids, Source};
use crate::Result;
use crate::formats::mesh::rig::builder::Builder;
use crate::mesh::rig::{Interpolation, Target, Track, Tracks};

/// A curved stretch becomes this many straight ones,
const PIECES: usize = 16;
/// and so does one that turns more than this many degrees, as a slerp takes the short way.
const WIDE_TURN: f64 = 90.0;

pub struct Curve {
    /// The first of the element's numbers that it sets.
    first: usize,
    times: Vec<f64>,
    values: Source<f64>,
    kinds: Vec<String>,
    /// For each number of each key, its tangent, in and out: a time and a value, or a value alone.
    handles: Option<[Source<f64>; 2]>,
}

/// The element that a `<channel>` changes, and the first of its numbers.
pub fn target<'a>(channel: Element<'a>, ids: &Ids<'a>) -> Option<(Element<'a>, usize)> {
    let path = channel.get("target")?;
    let (path, places) = path.split_at(path.find('(').unwrap_or(path.len()));
    let members = [(".X", 0), (".Y", 1), (".Z", 2), (".ANGLE", 3), ("", 0)];
    let (path, member) = members.into_iter().find_map(|(name, place)| Some((path.strip_suffix(name)?, place)))?;
    let places: Vec<u16> = places.split(['(', ')']).filter_map(|place| place.parse().ok()).collect();
    // Exporters name a matrix's number by its column, and then its row.
    let first = places.iter().rev().fold(0, |high, &low| 4 * high % (1 << 20) + usize::from(low)) + member;
    let mut steps = path.split('/');
    let id = steps.next()?;
    let step = |above: Element<'a>, sid| above.children().find(|child| child.get("sid") == Some(sid));
    let starts = ["node", "source", "controller"].into_iter().filter_map(|kind| ids.find(id, &[kind]));
    // A node itself has no numbers.
    let element = starts.filter_map(|start| steps.clone().try_fold(start, step)).find(|it| it.name() != "node")?;
    Some((element, first))
}

/// Whether some curve goes on beyond its keys, by version 1.5's attributes or by Maya's extras.
pub fn any_extrapolates(root: Element) -> bool {
    let stated = root.below("sampler").flat_map(|sampler| ["pre_behavior", "post_behavior"].map(|it| sampler.get(it)));
    let extras = root.below("pre_infinity").chain(root.below("post_infinity")).map(Element::text);
    stated.flatten().chain(extras).any(|behavior| !matches!(behavior, "CONSTANT" | "UNDEFINED"))
}

impl Curve {
    pub fn read<'a>(channel: Element<'a>, first: usize, ids: &Ids<'a>, builder: &mut Builder) -> Result<Self> {
        let sampler = channel.link("source", &["sampler"], ids)?;
        let times: Vec<f64> = sampler.source_for("INPUT", ids)?.items;
        let values: Source<f64> = sampler.source_for("OUTPUT", ids)?;
        if times.is_empty() || !times.is_sorted() || values.get(times.len() - 1).is_none() {
            return Err(sampler.fault("needs rising times, and a value for each"));
        }
        let kinds = sampler.input("INTERPOLATION").map(|input| input.source(ids)).transpose()?;
        let [into, out] = ["IN_TANGENT", "OUT_TANGENT"].map(|name| sampler.input(name).map(|input| input.source(ids)));
        let handles = into.transpose()?.zip(out.transpose()?).map(<[_; 2]>::from);
        let fits =
            |side: &Source<f64>| [1, 2].contains(&(side.stride / values.stride)) && side.get(times.len() - 1).is_some();
        let handles = handles.filter(|sides| sides.iter().all(fits));
        builder.budget.spend(values.items.len() / 4)?;
        let kinds: Vec<String> = kinds.map_or(Vec::new(), |kinds| kinds.items);
        if kinds.iter().any(|kind| kind == "BSPLINE" || kind == "CARDINAL") {
            builder.skip_motion("its B-spline and cardinal keys count as linear; export them sampled");
        }
        Ok(Self { first, times, values, kinds, handles })
    }

    fn is_curved(&self, key: usize) -> bool {
        self.is(key, "BEZIER") || self.is(key, "HERMITE")
    }

    /// The times and the values of the two inner points of the Bézier curve that one number follows from a key on.
    fn controls(&self, key: usize, index: usize) -> Option<[DVec2; 2]> {
        let [into, out] = self.handles.as_ref().filter(|_| self.is_curved(key))?;
        let third = (self.times[key + 1] - self.times[key]) / 3.0;
        let control = |tangents: &Source<f64>, at: usize, side: f64| {
            let point = DVec2::new(self.times[at], self.values.get(at)?[index]);
            let tangent = tangents.get(at)?.chunks(tangents.stride / self.values.stride).nth(index)?;
            Some(match (tangent, self.is(key, "HERMITE")) {
                (&[time, value], false) => DVec2::new(time, value),
                (&[time, value], true) => point + DVec2::new(time, value) * (side / 3.0),
                (_, false) => DVec2::new(point.x + side * third, tangent[0]),
                (_, true) => point + DVec2::new(third, tangent[0] / 3.0) * side,
            })
        };
        Some([control(out, key, 1.0)?, control(into, key + 1, -1.0)?])
    }

    fn is(&self, key: usize, kind: &str) -> bool {
        self.kinds.get(key).is_some_and(|found| found == kind)
    }

    /// Sets its numbers at a time, or just before it.
    fn apply(&self, time: f64, just_before: bool, numbers: &mut [f64]) {
        let after = self.times.partition_point(|&key| key < time || (key == time && !just_before));
        let from = after.saturating_sub(1);
        let to = after.min(self.times.len() - 1);
        let width = self.values.stride;
        let (start, end) = (self.times[from], self.times[to]);
        for (index, number) in numbers.iter_mut().skip(self.first).take(width).enumerate() {
            let [low, high] = [from, to].map(|key| self.values.items[key * width + index]);
            *number = if end <= start || self.is(from, "STEP") {
                low
            } else if let Some([out, into]) = self.controls(from, index) {
                let halve = |(low, high): (f64, f64), _| match low.midpoint(high) {
                    middle if bezier([start, out.x, into.x, end], middle) < time => (middle, high),
                    middle => (low, middle),
                };
                bezier([low, out.y, into.y, high], (0..48).fold((0.0, 1.0), halve).1)
            } else {
                low + (high - low) * (time - start) / (end - start)
            };
        }
    }

    /// The moments between which a straight line will do.
    fn moments(&self, is_angle: bool) -> impl Iterator<Item = f64> {
        let between = self.times.windows(2).enumerate().flat_map(move |(key, ends)| {
            let [low, high] = [key + 1, key + 2].map(|end| self.values.items[end * self.values.stride - 1]);
            let turns = if is_angle { ((high - low).abs() / WIDE_TURN).min(1e3) as usize + 1 } else { 1 };
            let pieces = turns.max(if self.is_curved(key) { PIECES } else { 1 });
            (1..pieces).map(move |piece| ends[0] + (ends[1] - ends[0]) * piece as f64 / pieces as f64)
        });
        self.times.iter().copied().chain(between)
    }
}

fn bezier([a, b, c, d]: [f64; 4], s: f64) -> f64 {
    let r = 1.0 - s;
    r * r * (r * a + 3.0 * s * b) + s * s * (3.0 * r * c + s * d)
}

/// The times of the keys that some curves need, and an element's numbers at each. A step takes two keys.
fn sampled(curves: &[Curve], resting: &[f64], is_angle: bool, builder: &Builder) -> Result<(Vec<f64>, Vec<Vec<f64>>)> {
    builder.budget.check(curves.iter().flat_map(|curve| curve.moments(is_angle)).count())?;
    let mut moments: Vec<f64> = curves.iter().flat_map(|curve| curve.moments(is_angle)).collect();
    moments.sort_by(f64::total_cmp);
    moments.dedup();
    builder.budget.check(moments.len() * curves.len().max(resting.len() / 4))?;
    let at = |time: f64, just_before: bool| {
        let mut numbers = resting.to_vec();
        curves.iter().for_each(|curve| curve.apply(time, just_before, &mut numbers));
        (time, numbers)
    };
    let mut keys: Vec<_> = moments.into_iter().flat_map(|time| [at(time, true), at(time, false)]).collect();
    keys.dedup();
    Ok(keys.into_iter().unzip())
}

/// The tracks of the nodes that stand for one transform element.
pub fn node_tracks(element: Element, curves: &[Curve], nodes: &[u32], builder: &mut Builder) -> Result<Tracks> {
    let kind = element.name();
    let (times, keys) = sampled(curves, &element.items()?, kind == "rotate", builder)?;
    builder.budget.spend(3 * times.len() * nodes.len())?;
    if keys.iter().any(|numbers| is_sheared(kind, numbers)) {
        builder.skip_motion("the shear in its keys is not read; export that motion as OBJ frames");
    }
    let keys: Vec<[DVec4; 3]> = keys.iter().map(|numbers| parts(kind, numbers)).collect();
    let track = |(part, target): (usize, Target)| {
        Ok((target, Track::new(times.clone(), keys.iter().map(|key| key[part]).collect(), Interpolation::Linear)?))
    };
    let targets = |&node: &u32| [Target::Translation(node), Target::Rotation(node), Target::Scale(node)];
    nodes.iter().flat_map(|node| targets(node).into_iter().enumerate()).map(track).collect()
}

/// The tracks of the morph targets from `first` on, which rest at these weights.
pub fn morph_tracks(curves: &[Curve], resting: &[f64], first: u32, builder: &mut Builder) -> Result<Tracks> {
    let (times, keys) = sampled(curves, resting, false, builder)?;
    builder.budget.spend(times.len() * resting.len())?;
    let track = |morph: usize| {
        let values = keys.iter().map(|weights| DVec4::X * weights[morph]).collect();
        Ok((Target::Morph(first + morph as u32), Track::new(times.clone(), values, Interpolation::Linear)?))
    };
    (0..resting.len()).map(track).collect()
}
