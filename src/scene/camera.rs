//! Cameras.

use glam::{DMat3, DVec3};

use crate::outline::Outline;
use crate::render::Viewpoint;
use crate::{Bounds, Error, Result};

/// A picture is this many times as wide as what it frames.
const MARGIN: f64 = 1.04;

/// How a camera projects.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Lens {
    /// Rays spread from the eye.
    Perspective {
        /// The vertical field of view.
        fov_degrees: f64,
    },
    /// Rays are parallel, and start in the eye's plane.
    Orthographic {
        /// The height of the view in world units.
        height: f64,
    },
}

impl Default for Lens {
    fn default() -> Self {
        Self::Perspective { fov_degrees: 30.0 }
    }
}

/// A right-handed camera in world space. Rays pass through pixel centres, and row 0 is the top.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Camera {
    /// Where the camera is.
    pub eye: DVec3,
    /// What it looks at.
    pub target: DVec3,
    /// The direction that is up in the picture, as far as it lies across the line of sight.
    pub up: DVec3,
    /// How it projects.
    pub lens: Lens,
}

impl Camera {
    /// A camera with +Y up and a 30° lens.
    pub fn look_at(eye: DVec3, target: DVec3) -> Self {
        Self { eye, target, up: DVec3::Y, lens: Lens::default() }
    }

    /// The same camera with another lens.
    #[must_use]
    pub fn with_lens(self, lens: Lens) -> Self {
        Self { lens, ..self }
    }

    /// The same camera with another direction up.
    #[must_use]
    pub fn with_up(self, up: DVec3) -> Self {
        Self { up, ..self }
    }

    /// The same camera, moved along its line of sight until all of `bounds` just fits a picture of `size`.
    ///
    /// # Errors
    /// The camera or its lens is not valid.
    pub fn framing(self, bounds: Bounds, size: [u32; 2]) -> Result<Self> {
        self.holding(&bounds.into(), size)
    }

    /// The same for an outline.
    pub(super) fn holding(self, outline: &Outline, size: [u32; 2]) -> Result<Self> {
        let Viewpoint { axes, pixel_growth, .. } = self.viewpoint(size)?;
        let diagonal = outline.bounds().diagonal();
        let distance_for = |&point: &DVec3| {
            let at = axes.transpose() * (point - self.target);
            let pixel = 2.0 * MARGIN * (at.x.abs() / f64::from(size[0])).max(at.y.abs() / f64::from(size[1]));
            (if pixel_growth > 0.0 { pixel / pixel_growth } else { diagonal }) - at.z
        };
        let distance = outline.points().iter().map(distance_for).fold(0.0, f64::max);
        Ok(if distance > 0.0 { Self { eye: self.target - axes.z_axis * distance, ..self } } else { self })
    }

    /// The same camera, moved across its line of sight until an outline is in the middle of the picture that holds it.
    pub(super) fn centring(self, outline: &Outline, size: [u32; 2]) -> Result<Self> {
        // Each move changes the distance, and so the perspective, by less than the one before.
        const ROUNDS: usize = 4;
        (0..ROUNDS).try_fold(self.holding(outline, size)?, |camera, _| {
            let Viewpoint { axes, pixel_size, pixel_growth, .. } = camera.viewpoint(size)?;
            let pixel_at = |depth: f64| pixel_size + depth * pixel_growth;
            let in_view = outline.points().iter().map(|&point| axes.transpose() * (point - camera.eye));
            let seen = Bounds::around(in_view.map(|at| (at / pixel_at(at.z)).with_z(0.0)));
            let shift = axes * seen.centre() * pixel_at(camera.eye.distance(camera.target));
            let shift = if shift.is_finite() { shift } else { DVec3::ZERO };
            Self { eye: camera.eye + shift, target: camera.target + shift, ..camera }.holding(outline, size)
        })
    }

    pub(crate) fn viewpoint(&self, [_, height]: [u32; 2]) -> Result<Viewpoint> {
        let Self { eye, target, up, lens } = *self;
        let forward = (target - eye).try_normalize().ok_or_else(|| {
            Error::input(
                format!("the camera at {eye} looks at {target}"),
                "give `eye` and `target` two distinct, finite points",
            )
        })?;
        let across = forward.cross(up.normalize_or_zero());
        let right = across.try_normalize().filter(|_| across.length() > 1e-9).ok_or_else(|| {
            Error::input(format!("up is {up}, which does not lie across the line of sight"), "give another `up`")
        })?;
        let (pixel_size, pixel_growth) = match lens {
            Lens::Perspective { fov_degrees } if fov_degrees > 0.0 && fov_degrees < 180.0 => {
                (0.0, 2.0 * (0.5 * fov_degrees).to_radians().tan() / f64::from(height))
            }
            Lens::Orthographic { height: span } if span > 0.0 && span.is_finite() => (span / f64::from(height), 0.0),
            _ => {
                let remedy = "give `fov` between 0 and 180 degrees, or `ortho` a positive height";
                return Err(Error::input(format!("the lens is {lens:?}"), remedy));
            }
        };
        Ok(Viewpoint { eye, axes: DMat3::from_cols(right, forward.cross(right), forward), pixel_size, pixel_growth })
    }
}
