//! What a file says about its voxels besides their values. It chooses the default look, and writers put it back.

use std::collections::BTreeMap;

use glam::{DAffine3, DVec3};
use serde::{Deserialize, Serialize};

/// The kind of thing that a volume holds. The names are part of the `.svx` format.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Kind {
    /// The channels' roles say all that is known.
    #[default]
    Plain,
    /// The first scalar is the density of a cloud, and 0 is empty.
    Fog,
    /// The first scalar is a signed distance in world units, negative inside, and the coverage follows from it.
    /// A voxel whose coverage and distance are both 0 lies outside, at the distance `background`.
    LevelSet { background: f32 },
    /// Voxel art: each voxel is a cube, and its label is an index into the palette. Glass has some alpha there.
    Blocks,
}

/// The anatomical directions in which a scan's x, y and z grow.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub(crate) enum Space {
    Ras,
    Las,
    Lps,
}

impl Space {
    pub const ALL: [Self; 3] = [Self::Ras, Self::Las, Self::Lps];

    /// Takes this space's coordinates to those of another.
    pub fn to(self, other: Self) -> DAffine3 {
        let to_ras = |space: Self| match space {
            Self::Ras => DVec3::ONE,
            Self::Las => DVec3::new(-1.0, 1.0, 1.0),
            Self::Lps => DVec3::new(-1.0, -1.0, 1.0),
        };
        DAffine3::from_scale(to_ras(self) * to_ras(other))
    }
}

/// What one label or palette index stands for.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Swatch {
    pub label: i32,
    pub name: String,
    /// sRGB and straight alpha, as the file gives them.
    pub color: Option<[u8; 4]>,
    /// The share of the colour that shines by itself, from 0 to 1.
    pub emission: f32,
    /// The file's own material settings.
    pub properties: BTreeMap<String, String>,
}

/// See the module.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Meaning {
    pub kind: Kind,
    /// In order of label.
    pub palette: Vec<Swatch>,
    pub space: Option<Space>,
    /// The space that a colour volume's file states. Programs label every volume so, and it does not make one a scan.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stated_space: Option<Space>,
    /// The unit of length, as the file spells it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unit: Option<String>,
    /// +Z is up, not +Y. A `space` implies it.
    pub z_up: bool,
    /// The index that the file gave to voxel (0, 0, 0).
    pub first_index: [i32; 3],
    /// Facts that only one format's writer needs. A key begins with that format's extension and a dot.
    pub extras: BTreeMap<String, String>,
}

impl Meaning {
    /// The space that a writer states.
    pub fn file_space(&self) -> Option<Space> {
        self.space.or(self.stated_space)
    }

    #[inline]
    pub fn swatch(&self, label: i32) -> Option<&Swatch> {
        // Most palettes count from 1 with no gap.
        let guess = self.palette.get(label.wrapping_sub(1) as usize).filter(|swatch| swatch.label == label);
        guess.or_else(|| {
            self.palette.binary_search_by_key(&label, |swatch| swatch.label).ok().map(|at| &self.palette[at])
        })
    }
}
