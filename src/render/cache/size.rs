//! Bounds the slots that a volume takes.

use super::encode::{may_show, slots_for};
use crate::volume::{BRICK_SIDE, BrickKey, MatterKind, children_where};
use crate::{Result, Volume};

/// A volume that shows at most this many bricks is loaded whole, if it fits.
const SMALL_VOLUME: usize = 8192;

/// Each count is `None` if the volume is large.
pub(super) struct Size {
    /// For what shows now.
    pub shown: Option<u64>,
    /// For whatever another look may show.
    pub under_any_look: Option<u64>,
}

impl Size {
    pub fn of(volume: &Volume) -> Result<Self> {
        let shown = if volume.frames().is_empty() { shown_slots(volume)? } else { None };
        let layout = volume.layout();
        if volume.classifier().scalar_channel().is_none() {
            return Ok(Self { shown, under_any_look: shown });
        }
        // A brick's range takes in two voxels of the one before it, and one of the next.
        let bricks = |level| ((layout.size_at(level) + 1) / BRICK_SIDE + 1).as_u64vec3().element_product();
        let all: u64 = (0..=layout.coarsest_level()).map(bricks).sum();
        Ok(Self { shown, under_any_look: Some(all * slots_for(volume, MatterKind::Medium, true) as u64) })
    }
}

fn shown_slots(volume: &Volume) -> Result<Option<u64>> {
    let (mut bricks, mut slots) = (0, 0);
    for kind in MatterKind::BOTH {
        let mut keys = vec![BrickKey::root(volume.layout())];
        for level in (0..=volume.layout().coarsest_level()).rev() {
            bricks += keys.len();
            slots += keys.len() * slots_for(volume, kind, true);
            if bricks > SMALL_VOLUME {
                return Ok(None);
            } else if level > 0 {
                keys = children_where(&keys, |key| may_show(volume, kind, key))?;
            }
        }
    }
    Ok(Some(slots as u64))
}
