//! What a file says about its voxels besides their values. It chooses the default look, and writers put it back.

use std::collections::BTreeMap;

use glam::{DAffine3, DMat3, DVec3};
use serde::{Deserialize, Serialize};

use super::Sample;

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

    pub fn name(self) -> &'static str {
        ["RAS", "LAS", "LPS"][self as usize]
    }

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
    /// A segment's layer in a segmentation that has several, and its value there.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub layer: Option<(u32, i32)>,
    /// Unless this is empty, the label stands for the voxels where the segments of these labels overlap.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub members: Vec<i32>,
}

impl Swatch {
    /// The first of these properties that is a finite number.
    pub fn number(&self, keys: &[&str]) -> Option<f32> {
        keys.iter().filter_map(|&key| self.properties.get(key)?.parse::<f32>().ok()).find(|number| number.is_finite())
    }
}

/// How a file held a voxel.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Stored {
    pub sample: Sample,
    /// 1 for a value, 3 for RGB or a vector, and 4 for RGBA.
    pub components: usize,
}

/// What a deformation does to a vector, in OpenVDB's terms.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Variance {
    /// Nothing, as for a colour.
    #[default]
    Invariant,
    /// As for a gradient.
    Covariant,
    /// As for a normal.
    CovariantNormalize,
    /// As for a velocity.
    ContravariantRelative,
    /// As for a position.
    ContravariantAbsolute,
}

/// The red, green and blue of a volume are the components of a vector.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Vector {
    pub name: String,
    pub variance: Variance,
    /// Each component lies on the voxel's lower face across its own axis.
    pub is_staggered: bool,
    /// The directions of the components in the world, by columns, unless they are its axes.
    pub frame: Option<[f64; 9]>,
}

impl Vector {
    pub fn world_from_components(&self) -> DMat3 {
        self.frame.as_ref().map_or(DMat3::IDENTITY, DMat3::from_cols_array)
    }

    pub fn with_frame(self, world_from_components: DMat3) -> Self {
        let is_other = world_from_components != DMat3::IDENTITY && world_from_components.determinant().is_normal();
        Self { frame: is_other.then(|| (world_from_components + DMat3::ZERO).to_cols_array()), ..self }
    }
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
    /// `None` if the channels' own types say it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stored: Option<Stored>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub vector: Option<Vector>,
    /// The file's numbers for a voxel whose channels are all 0, as text, unless they are 0 too.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub background: Vec<String>,
    /// A scalar's values from the first to the second are a scanner's padding.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub padding: Option<[f32; 2]>,
    /// Facts that only one format's writer needs. A key begins with that format's extension and a dot.
    pub extras: BTreeMap<String, String>,
}

impl Meaning {
    /// The space that a writer states.
    pub fn file_space(&self) -> Option<Space> {
        self.space.or(self.stated_space)
    }

    /// The unit of length in millimetres, if it is a known one. A scan that states none is in millimetres.
    pub fn millimetres(&self) -> Option<f64> {
        let stated = self.unit.as_deref().or(self.space.map(|_| "mm"))?.to_lowercase();
        match stated.trim_end_matches('s') {
            "m" | "meter" | "metre" => Some(1e3),
            "cm" | "centimeter" | "centimetre" => Some(10.0),
            "mm" | "millimeter" | "millimetre" => Some(1.0),
            "um" | "µm" | "μm" | "micron" | "micrometer" | "micrometre" => Some(1e-3),
            "nm" | "nanometer" | "nanometre" => Some(1e-6),
            _ => None,
        }
    }

    /// Takes this volume's world to that of another, as far as both state their spaces and units.
    pub fn to(&self, other: &Self) -> DAffine3 {
        let turn = self.file_space().zip(other.file_space()).map_or(DAffine3::IDENTITY, |(from, to)| from.to(to));
        let scale = self.millimetres().zip(other.millimetres()).map_or(1.0, |(from, to)| from / to);
        DAffine3::from_scale(DVec3::splat(scale)) * turn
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
