//! Collada's animation channels, each a curve through some of the numbers of one element.

use glam::{DAffine3, DQuat, DVec3, DVec4};

use super::xml::{Element, Ids, Source, matrix};
use crate::Result;
use crate::mesh::rig::{Interpolation, Target, Track};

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
    /// For each number of each key, the time and the value of its handle, in and out.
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
    let start = *ids.get(steps.next()?)?;
    let element = steps.try_fold(start, |above, sid| above.children().find(|child| child.get("sid") == Some(sid)))?;
    Some((element, first))
}

impl Curve {
    pub fn read<'a>(channel: Element<'a>, first: usize, ids: &Ids<'a>) -> Result<Self> {
        let sampler = channel.link("source", ids)?;
        let times: Vec<f64> = sampler.source_for("INPUT", ids)?.items;
        let values: Source<f64> = sampler.source_for("OUTPUT", ids)?;
        if times.is_empty() || !times.is_sorted() || values.get(times.len() - 1).is_none() {
            return Err(sampler.fault("needs rising times, and a value for each"));
        }
        let kinds = sampler.input("INTERPOLATION").map(|input| input.source(ids)).transpose()?;
        let [into, out] = ["IN_TANGENT", "OUT_TANGENT"].map(|name| sampler.input(name).map(|input| input.source(ids)));
        let handles = into.transpose()?.zip(out.transpose()?).map(<[_; 2]>::from);
        let fits = |side: &Source<f64>| side.stride == 2 * values.stride && side.get(times.len() - 1).is_some();
        let handles = handles.filter(|sides| sides.iter().all(fits));
        Ok(Self { first, times, values, kinds: kinds.map_or(Vec::new(), |kinds| kinds.items), handles })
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
            *number = match &self.handles {
                _ if end <= start || self.is(from, "STEP") => low,
                Some([into, out]) if self.is(from, "BEZIER") => {
                    let out = &out.items[2 * (from * width + index)..];
                    let into = &into.items[2 * (to * width + index)..];
                    let halve = |(low, high): (f64, f64), _| match low.midpoint(high) {
                        middle if bezier([start, out[0], into[0], end], middle) < time => (middle, high),
                        middle => (low, middle),
                    };
                    bezier([low, out[1], into[1], high], (0..48).fold((0.0, 1.0), halve).1)
                }
                _ => low + (high - low) * (time - start) / (end - start),
            };
        }
    }

    /// The moments between which a straight line will do.
    fn moments(&self, is_angle: bool) -> impl Iterator<Item = f64> {
        let between = self.times.windows(2).enumerate().flat_map(move |(key, ends)| {
            let [low, high] = [key + 1, key + 2].map(|end| self.values.items[end * self.values.stride - 1]);
            let turns = if is_angle { ((high - low).abs() / WIDE_TURN).min(1e3) as usize + 1 } else { 1 };
            let pieces = turns.max(if self.is(key, "BEZIER") { PIECES } else { 1 });
            (1..pieces).map(move |piece| ends[0] + (ends[1] - ends[0]) * piece as f64 / pieces as f64)
        });
        self.times.iter().copied().chain(between)
    }
}

fn bezier([a, b, c, d]: [f64; 4], s: f64) -> f64 {
    let r = 1.0 - s;
    r * r * (r * a + 3.0 * s * b) + s * s * (3.0 * r * c + s * d)
}

/// What a transform element does, from its numbers; `None` if it has too few, or is no transform that we know.
pub fn transform(kind: &str, numbers: &[f64]) -> Option<DAffine3> {
    let vector = DVec3::from(*numbers.first_chunk()?);
    match kind {
        "matrix" => matrix(numbers),
        "translate" => Some(DAffine3::from_translation(vector)),
        "scale" => Some(DAffine3::from_scale(vector)),
        "rotate" => Some(DAffine3::from_axis_angle(vector.normalize_or(DVec3::X), numbers.get(3)?.to_radians())),
        _ => None,
    }
}

/// The same as a translation, a rotation and a scale.
pub fn parts(kind: &str, numbers: &[f64]) -> [DVec4; 3] {
    let (scale, rotation, translation) = match (kind, numbers) {
        ("scale", &[x, y, z, ..]) => (DVec3::new(x, y, z), DQuat::IDENTITY, DVec3::ZERO),
        _ => transform(kind, numbers).unwrap_or_default().to_scale_rotation_translation(),
    };
    [translation.extend(0.0), DVec4::from(rotation).normalize_or(DVec4::W), scale.extend(0.0)]
}

/// The times of the keys that some curves need, and an element's numbers at each. A step takes two keys.
fn sampled(curves: &[Curve], resting: &[f64], is_angle: bool) -> (Vec<f64>, Vec<Vec<f64>>) {
    let mut moments: Vec<f64> = curves.iter().flat_map(|curve| curve.moments(is_angle)).collect();
    moments.sort_by(f64::total_cmp);
    moments.dedup();
    let at = |time: f64, just_before: bool| {
        let mut numbers = resting.to_vec();
        curves.iter().for_each(|curve| curve.apply(time, just_before, &mut numbers));
        (time, numbers)
    };
    let mut keys: Vec<_> = moments.into_iter().flat_map(|time| [at(time, true), at(time, false)]).collect();
    keys.dedup();
    keys.into_iter().unzip()
}

/// The tracks of a node that stands for one transform element.
pub fn node_tracks(element: Element, curves: &[Curve], node: u32) -> Result<Vec<(Target, Track)>> {
    let (times, keys) = sampled(curves, &element.items()?, element.name() == "rotate");
    let keys: Vec<[DVec4; 3]> = keys.iter().map(|numbers| parts(element.name(), numbers)).collect();
    let track = |(part, target): (usize, Target)| {
        Ok((target, Track::new(times.clone(), keys.iter().map(|key| key[part]).collect(), Interpolation::Linear)?))
    };
    [Target::Translation(node), Target::Rotation(node), Target::Scale(node)]
        .into_iter()
        .enumerate()
        .map(track)
        .collect()
}

/// The tracks of the morph targets from `first` on, which rest at these weights.
pub fn morph_tracks(curves: &[Curve], resting: &[f64], first: u32) -> Result<Vec<(Target, Track)>> {
    let (times, keys) = sampled(curves, resting, false);
    let track = |morph: usize| {
        let values = keys.iter().map(|weights| DVec4::X * weights[morph]).collect();
        Ok((Target::Morph(first + morph as u32), Track::new(times.clone(), values, Interpolation::Linear)?))
    };
    (0..resting.len()).map(track).collect()
}
