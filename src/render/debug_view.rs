//! The views that explain the method, and their colours. `kernels/debug/` draws them.

use super::abi::{self, LEGEND_CLASSES, Vec3};
use super::device::{Buffer, Device};
use crate::Result;
use crate::cage::{HELD_TWICE, MISSED};
use crate::color::SrgbTables;
use crate::options::{Form, Value, choose};

/// From cold to hot.
const RAMP: [[u8; 3]; LEGEND_CLASSES as usize] = [
    [0x3b, 0x4c, 0xc0],
    [0x2e, 0x9b, 0xe6],
    [0x22, 0xcf, 0xb0],
    [0x8c, 0xe0, 0x4a],
    [0xf5, 0xd8, 0x36],
    [0xfa, 0x8e, 0x26],
    [0xe0, 0x3c, 0x28],
    [0xf4, 0xb6, 0xf0],
];

/// What a picture shows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum View {
    /// The model in its own colours.
    #[default]
    Model,
    /// The model under a wireframe of the faces by which rays first enter the cage.
    Cage,
    /// Matter in a colour for each tetrahedron.
    Tetrahedra,
    /// Matter coloured by its place at rest: sRGB red, green and blue run from 0 to 1 along the volume's axes.
    TextureCoordinates,
    /// How many segments each pixel's ray has in the A-buffer, hidden ones too.
    Depth,
    /// Matter coloured by the finest mip level that its pixel asks for.
    Detail,
    /// The model in grey, with the tetrahedra that the pose has turned inside out.
    Flipped,
    /// The volume at rest in grey, with the voxels that the cage misses and those that it holds twice.
    Coverage,
    /// Matter coloured by its owner: the piece of the mesh that it follows, and the mask that keeps it from others.
    Parts,
}

impl View {
    /// Every view.
    pub const ALL: &[Self] = &[
        Self::Model,
        Self::Cage,
        Self::Tetrahedra,
        Self::TextureCoordinates,
        Self::Depth,
        Self::Detail,
        Self::Flipped,
        Self::Coverage,
        Self::Parts,
    ];

    /// The word that the option `view` takes.
    pub fn name(self) -> &'static str {
        match self {
            Self::Model => "model",
            Self::Cage => "cage",
            Self::Tetrahedra => "tetrahedra",
            Self::TextureCoordinates => "texcoords",
            Self::Depth => "depth",
            Self::Detail => "lod",
            Self::Flipped => "flipped",
            Self::Coverage => "coverage",
            Self::Parts => "parts",
        }
    }

    /// The view with this [`View::name`].
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|view| view.name() == name)
    }

    /// What each of the view's fixed sRGB colours stands for.
    pub fn legend(self) -> Vec<(&'static str, [u8; 3])> {
        let ramp = |labels: [&'static str; RAMP.len()]| labels.into_iter().zip(RAMP).collect();
        match self {
            Self::Model | Self::Tetrahedra | Self::TextureCoordinates | Self::Parts => Vec::new(),
            Self::Cage => vec![("edges", [0x7d, 0xe3, 0xff])],
            Self::Depth => ramp(["1", "2", "3–4", "5–8", "9–16", "17–32", "33–64", "more"]),
            Self::Detail => ramp(["0", "1", "2", "3", "4", "5", "6", "more"]),
            Self::Coverage => vec![("missed", MISSED), ("held twice", HELD_TWICE)],
            Self::Flipped => vec![("in sight", [0xff, 0x30, 0x30]), ("hidden", [0xc8, 0x82, 0x3c])],
        }
    }

    fn code(self) -> u32 {
        match self {
            // The renderer draws another volume for the coverage.
            Self::Model | Self::Coverage => abi::VIEW_MODEL,
            Self::Cage => abi::VIEW_CAGE,
            Self::Tetrahedra => abi::VIEW_TETRAHEDRA,
            Self::TextureCoordinates => abi::VIEW_COORDINATES,
            Self::Depth => abi::VIEW_DEPTH,
            Self::Detail => abi::VIEW_DETAIL,
            Self::Flipped => abi::VIEW_FLIPPED,
            Self::Parts => abi::VIEW_PARTS,
        }
    }
}

impl Value for View {
    const FORM: Form = Form::Choice;

    fn choices() -> Vec<&'static str> {
        Self::ALL.iter().map(|view| view.name()).collect()
    }

    fn parse(text: &std::ffi::OsStr) -> Result<Self> {
        choose("view", &text.to_string_lossy(), &Self::choices()).map(|index| Self::ALL[index])
    }

    fn text(&self) -> Option<String> {
        Some(self.name().to_owned())
    }
}

/// Every view's legend on the device, in the order of [`View::ALL`].
pub(super) struct Legends {
    classes: Buffer<Vec3>,
}

impl Legends {
    pub fn new(device: &dyn Device) -> Result<Self> {
        let linear = |color: [u8; 3]| color.map(|byte| SrgbTables::get().linear[usize::from(byte)]);
        let mut classes = vec![[0.0; 3]; View::ALL.len() * RAMP.len()];
        for (view, row) in View::ALL.iter().zip(classes.chunks_mut(RAMP.len())) {
            row.iter_mut().zip(view.legend()).for_each(|(class, (_, color))| *class = linear(color));
        }
        Ok(Self { classes: Buffer::with(device, bytemuck::cast_slice(&classes))? })
    }

    pub fn params(&self, view: View) -> abi::DebugView {
        let classes = self.classes.at(view as usize * RAMP.len());
        abi::DebugView { classes, view: view.code(), ..bytemuck::Zeroable::zeroed() }
    }
}
