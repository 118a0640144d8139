//! Chooses a palette by median cut. No entry stands for both an opaque and a translucent colour.

use rustc_hash::FxHashMap;

pub const MAX_COLORS: usize = 255;

type Counted = ([u8; 4], u64);

/// Groups of colours, each with its mean first. Up to [`MAX_COLORS`] colours all get their own.
pub fn groups(histogram: FxHashMap<[u8; 4], u64>) -> Vec<([u8; 4], Vec<[u8; 4]>)> {
    let mut colors: Vec<Counted> = histogram.into_iter().collect();
    colors.sort_unstable();
    let (opaque, translucent): (Vec<_>, Vec<_>) = colors.into_iter().partition(|(color, _)| color[3] == u8::MAX);
    let mut boxes: Vec<_> = [opaque, translucent].into_iter().filter(|part| !part.is_empty()).map(measured).collect();
    while boxes.len() < MAX_COLORS {
        let worst = (0..boxes.len()).max_by(|&a, &b| boxes[a].error.total_cmp(&boxes[b].error));
        let Some(worst) = worst.filter(|&worst| boxes[worst].colors.len() > 1) else { break };
        let Group { colors, mean, part, .. } = boxes.swap_remove(worst);
        let (low, high): (Vec<_>, Vec<_>) =
            colors.into_iter().partition(|(color, _)| f64::from(color[part]) < mean[part]);
        boxes.extend([low, high].map(measured));
    }
    let group = |group: Group| (group.mean.map(|part| part.round() as u8), group.colors.iter().map(|c| c.0).collect());
    let mut groups: Vec<_> = boxes.into_iter().map(group).collect();
    groups.sort();
    groups
}

struct Group {
    colors: Vec<Counted>,
    mean: [f64; 4],
    /// The part of the colour that strays most from the mean, and the sum of its squared errors.
    part: usize,
    error: f64,
}

fn measured(colors: Vec<Counted>) -> Group {
    let sum =
        |term: &dyn Fn([u8; 4]) -> f64| colors.iter().map(|&(color, count)| term(color) * count as f64).sum::<f64>();
    let total = sum(&|_| 1.0);
    let mean: [f64; 4] = std::array::from_fn(|part| sum(&|color| color[part].into()) / total);
    let errors = (0..4).map(|part| (part, sum(&|color| (f64::from(color[part]) - mean[part]).powi(2))));
    let (part, error) = errors.max_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default();
    Group { colors, mean, part, error }
}
