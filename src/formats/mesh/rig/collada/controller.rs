//! Collada's controllers: skins and morphs.

use super::geometry::positions;
use super::xml::{Element, Ids, Source, matrix};
use crate::Result;
use crate::formats::io::quoted;
use crate::formats::mesh::rig::builder::Builder;
use crate::formats::mesh::rig::part::{Part, Skin};

/// The morph targets of one `<morph>`.
pub struct Morphs {
    pub first: u32,
    /// At rest.
    pub weights: Vec<f64>,
}

/// It gives the points their offsets. It also returns the source of the weights, which channels name.
pub fn morphs<'a>(
    morph: Element<'a>,
    ids: &Ids<'a>,
    part: &mut Part,
    builder: &mut Builder,
) -> Result<(Element<'a>, Morphs)> {
    let targets = morph.child("targets")?;
    let first = builder.rig.morphs.len() as u32;
    let names: Vec<String> = targets.source_for("MORPH_TARGET", ids)?.items;
    let input = targets.input("MORPH_WEIGHT").ok_or_else(|| targets.fault("has no MORPH_WEIGHT input"))?;
    let mut weights: Vec<f64> = input.source(ids)?.items;
    weights.resize(names.len(), 0.0);
    builder.budget.check(names.len() * part.points.len())?;
    let base = f64::from(morph.get("method") != Some("RELATIVE"));
    for (name, &weight) in names.iter().zip(&weights) {
        let positions = ids.find(name, &["geometry"]).map(|target| positions(target, ids)).transpose()?;
        let positions = positions.filter(|positions| positions.len() == part.points.len());
        let positions =
            positions.ok_or_else(|| targets.fault(format!("names {}, which does not fit", quoted(name))))?;
        let number = builder.add_morph(weight);
        for (point, at) in part.points.iter_mut().zip(positions) {
            point.morph_deltas.push((number, at - point.rest * base));
        }
    }
    Ok((input.source_element(ids)?, Morphs { first, weights }))
}

/// It gives the points their weights. `find` gives the node of a joint's name.
pub fn skin<'a>(skin: Element<'a>, find: impl Fn(&str) -> Option<u32>, ids: &Ids<'a>, part: &mut Part) -> Result<Skin> {
    let shape = skin.all("bind_shape_matrix").next().map(Element::items).transpose()?;
    let bind_from_mesh = shape.and_then(|rows| matrix(&rows)).unwrap_or_default();
    let (list, weighted) = (skin.child("joints")?, skin.child("vertex_weights")?);
    let names: Vec<String> = list.source_for("JOINT", ids)?.items;
    let inverses: Source<f64> = list.source_for("INV_BIND_MATRIX", ids)?;
    let joint = |(index, name): (usize, &String)| {
        let found = find(name).zip(inverses.items.get(16 * index..).and_then(matrix));
        let found = found.map(|(node, joint_from_bind)| (node, joint_from_bind * bind_from_mesh));
        found.ok_or_else(|| list.fault(format!("names {}, which has no node or no matrix", quoted(name))))
    };
    let joints = names.iter().enumerate().map(joint).collect::<Result<_>>()?;

    let weights: Vec<f64> = weighted.source_for("WEIGHT", ids)?.items;
    let [joint, weight] = ["JOINT", "WEIGHT"].map(|name| weighted.input(name).map_or(0, Element::offset));
    let counts: Vec<u32> = weighted.child("vcount")?.items()?;
    let indices: Vec<i64> = weighted.child("v")?.items()?;
    let mut pairs = indices.chunks_exact(weighted.index_width());
    for (point, count) in part.points.iter_mut().zip(counts) {
        for _ in 0..count {
            let pair = pairs.next().and_then(|pair| Some((pair[joint], *weights.get(pair[weight] as usize)?)));
            let (joint, weight) = pair.ok_or_else(|| weighted.fault("has too few weights"))?;
            // Joint −1 is the bind shape itself.
            point.joint_weights.extend(u32::try_from(joint).ok().map(|joint| (joint, weight)));
        }
    }
    Ok(Skin { joints, bind_from_mesh })
}
