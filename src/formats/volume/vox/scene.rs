//! Follows the scene graph to the place of every visible model.

use glam::IVec3;

use super::chunks::{Dictionary, Document, Node};
use super::keys::Keys;
use crate::formats::io::input::damaged;
use crate::formats::io::quoted;
use crate::{Error, Result};

/// The most nodes that are visited, a shared one counting each time. This also ends a cycle.
const MAX_VISITS: u32 = 1 << 20;
const MAX_VOXELS: u64 = 1 << 31;
/// No translation, summed along the graph, may be longer.
const FARTHEST: i32 = 1 << 28;

/// One of the 48 ways to turn and mirror a cube, and a translation.
#[derive(Clone, Copy)]
struct Placement {
    rows: [IVec3; 3],
    translation: IVec3,
}

impl Placement {
    const IDENTITY: Self = Self { rows: IVec3::AXES, translation: IVec3::ZERO };

    fn parse(frame: &Dictionary) -> Result<Self> {
        let mut placement = Self::IDENTITY;
        if let Some(text) = frame.get("_r") {
            let rows = text.trim().parse().ok().and_then(rotation);
            placement.rows = rows.ok_or_else(|| damaged(format_args!("{} is no rotation", quoted(text))))?;
        }
        if let Some(text) = frame.get("_t") {
            let parts: Option<Vec<i32>> = text.split_whitespace().map(|part| part.parse().ok()).collect();
            let parts = parts.and_then(|parts| <[i32; 3]>::try_from(parts).ok());
            let within = parts.filter(|parts| parts.iter().all(|part| (-FARTHEST..FARTHEST).contains(part)));
            placement.translation =
                within.ok_or_else(|| damaged(format_args!("{} is no translation", quoted(text))))?.into();
        }
        Ok(placement)
    }

    /// It moves evenly from key to key, and turns at each.
    fn at(frames: &Keys<Dictionary>, frame: u32) -> Result<Self> {
        let (from, to, share) = frames.around(frame);
        let (from, to) = (Self::parse(from)?, Self::parse(to)?);
        Ok(Self {
            translation: from.translation.as_dvec3().lerp(to.translation.as_dvec3(), share).round().as_ivec3(),
            ..from
        })
    }

    fn turn(&self, vector: IVec3) -> IVec3 {
        self.rows.map(|row| row.dot(vector)).into()
    }

    /// `inner`, and then this.
    fn after(&self, inner: &Self) -> Result<Self> {
        let rows = self.rows.map(|row| row.x * inner.rows[0] + row.y * inner.rows[1] + row.z * inner.rows[2]);
        let translation = self.turn(inner.translation) + self.translation;
        let is_near = translation.abs().max_element() <= FARTHEST;
        is_near
            .then_some(Self { rows, translation })
            .ok_or_else(|| damaged(format_args!("a model lies at {translation}")))
    }
}

/// Two bits each give the column of the first and the second row's entry, and three more give the rows' signs.
fn rotation(byte: u8) -> Option<[IVec3; 3]> {
    let (first, second) = (usize::from(byte & 3), usize::from(byte >> 2 & 3));
    let columns = (first < 3 && second < 3 && first != second).then(|| [first, second, 3 - first - second])?;
    Some([0, 1, 2].map(|row| IVec3::AXES[columns[row]] * if byte >> (4 + row) & 1 == 1 { -1 } else { 1 }))
}

pub struct Instance {
    model: usize,
    placement: Placement,
}

impl Instance {
    /// Each voxel's cell and palette index. A model turns about half its size, rounded down.
    pub fn cells(&self, document: &Document) -> impl Iterator<Item = (IVec3, u8)> {
        let model = &document.models[self.model];
        model.voxels.iter().filter(|voxel| voxel[3] != 0).map(|&[x, y, z, index]| {
            let twice_the_centre = 2 * (IVec3::new(x.into(), y.into(), z.into()) - model.size / 2) + 1;
            ((self.placement.turn(twice_the_centre) >> 1) + self.placement.translation, index)
        })
    }
}

/// What shows at a frame, and the last keyframe of that. They are in the order of the graph, so that a later model
/// covers an earlier one. In a file with no graph, each model is a frame.
pub fn instances(document: &Document, frame: u32) -> Result<(Vec<Instance>, u32)> {
    if document.nodes.is_empty() {
        let shown = Instance { model: frame as usize, placement: Placement::IDENTITY };
        let count = document.models.len() as u32;
        return Ok((Vec::from_iter((count > 0).then_some(shown)), count.saturating_sub(1)));
    }
    let mut last_frame = 0;
    let mut instances = Vec::new();
    let mut waiting = vec![(0, Placement::IDENTITY)];
    let mut visits = 0;
    let mut voxels = 0;
    while let Some((number, placement)) = waiting.pop() {
        match document.nodes.get(&number).ok_or_else(|| damaged(format_args!("its scene has no node {number}")))? {
            Some(Node::Transform { child, layer, frames }) if !document.hidden_layers.contains(layer) => {
                last_frame = frames.iter().map(Keys::last_frame).fold(last_frame, u32::max);
                let own = frames.as_ref().map_or(Ok(Placement::IDENTITY), |frames| Placement::at(frames, frame))?;
                waiting.push((*child, placement.after(&own)?));
            }
            Some(Node::Group { children }) => waiting.extend(children.iter().rev().map(|&child| (child, placement))),
            Some(Node::Shape { models: Some(models) }) => {
                last_frame = last_frame.max(models.last_frame());
                let model = *models.around(frame).0;
                let shape = document.models.get(model as usize);
                voxels += shape.ok_or_else(|| damaged(format_args!("it has no model {model}")))?.voxels.len() as u64;
                instances.push(Instance { model: model as usize, placement });
            }
            _ => {}
        }
        visits += 1;
        if visits + waiting.len() > MAX_VISITS as usize || voxels > MAX_VOXELS {
            let cause =
                format!("its scene has a cycle, or is past the limit of {MAX_VISITS} nodes or {MAX_VOXELS} voxels");
            return Err(Error::input(cause, "hide or remove some objects, and save it again"));
        }
    }
    Ok((instances, last_frame))
}
