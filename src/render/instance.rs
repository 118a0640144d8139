//! One copy of a model in a scene.

use glam::DAffine3;

use super::abi::{self, CLIP_BOX, CLIP_FIRST};
use super::view_space::{double_rows, greatest_stretch};
use crate::Animation;

/// One copy of a model, with its own place and its own time. Start from [`Instance::of`] and change fields.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Instance {
    /// Its model's position in the scene's list.
    pub model: usize,
    /// From the model's space to the world. It must not mirror. A medium keeps its look at any scale.
    pub transform: DAffine3,
    /// One of a rig's clips. The default is the one that the model plays.
    pub clip: Option<usize>,
    /// How many seconds into its clip it is when the scene's time is 0.
    pub offset: f64,
    /// How fast it plays. The default is 1.
    pub speed: f64,
    /// Whether it starts again at the end, as it does by default. A sequence blends from its last frame to its first.
    pub loops: bool,
}

impl Instance {
    /// A model where it is.
    pub fn of(model: usize) -> Self {
        Self { model, transform: DAffine3::IDENTITY, clip: None, offset: 0.0, speed: 1.0, loops: true }
    }

    /// The factor by which it is enlarged, on average.
    pub(crate) fn scale(&self) -> f64 {
        self.transform.matrix3.determinant().cbrt()
    }

    /// The seconds at which its clip starts and ends.
    pub(crate) fn span(&self, animation: &Animation) -> [f64; 2] {
        self.clip.map(|clip| &animation.clips()[clip]).map_or(animation.span(), |clip| [clip.start, clip.end])
    }

    /// The seconds after which it starts again.
    pub(crate) fn period(&self, animation: &Animation) -> f64 {
        let [start, end] = self.span(animation);
        end - start + if animation.rigged().is_some() { 0.0 } else { animation.fps().recip() }
    }

    pub(super) fn params(&self, animation: Option<&Animation>) -> abi::Instance {
        abi::Instance {
            world_from_model: double_rows(self.transform),
            offset: self.offset + animation.map_or(0.0, |animation| self.span(animation)[0]),
            speed: self.speed,
            model: self.model as u32,
            clip: animation
                .map_or(CLIP_BOX, |animation| CLIP_FIRST + self.clip.or(animation.clip()).unwrap_or(0) as u32),
            loops: u32::from(self.loops),
            scale: self.scale() as f32,
            stretch: greatest_stretch(self.transform.matrix3) as f32,
            padding: 0,
        }
    }
}
