//! What is drawn and from where: models, cameras, built-in scenes, and the renderer that takes them.

mod binding;
mod builtin;
mod camera;
mod model;
mod poser;
mod renderer;

pub use binding::{Alignment, Binding};
pub use builtin::Builtin;
pub use camera::{Camera, Lens};
pub use model::Model;
pub use poser::{Poser, PoserOptions};
pub use renderer::Renderer;

use crate::Bounds;

/// Everything that a renderer draws.
#[derive(Clone, Debug)]
pub struct Scene {
    model: Model,
}

impl Scene {
    /// A scene of one model.
    pub fn single(model: Model) -> Self {
        Self { model }
    }

    /// A box that frames the scene through its whole animation.
    pub fn bounds(&self) -> Bounds {
        self.model.bounds()
    }
}
