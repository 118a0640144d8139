//! Where the camera is: at home, where it frames the scene, until the user moves it.

use std::f64::consts::FRAC_PI_2;

use shellvox::glam::DVec2;
use shellvox::{Camera, Result};

use super::{Snapshot, State};
use crate::viewer::action::{Place, Side};
use crate::viewer::orbit::Orbit;

impl State {
    pub(super) fn camera(&self) -> Camera {
        self.flown().unwrap_or_else(|| self.orbit.camera(self.document.scene().bounds()))
    }

    /// A scene's own camera, which leads until the user takes over.
    fn flown(&self) -> Option<Camera> {
        let leads = self.is_home && self.document.has_leading_camera();
        leads.then(|| self.document.home(self.playback.time(), self.settings.size).ok()).flatten()
    }

    pub(super) fn moved(&mut self) -> &mut Orbit {
        self.orbit = self.flown().map_or(self.orbit, |camera| Orbit::new(&camera));
        self.is_home = false;
        &mut self.orbit
    }

    pub(super) fn go_home(&mut self) -> Result<()> {
        if self.has_pixels() {
            self.orbit = Orbit::new(&self.document.home(self.playback.time(), self.settings.size)?);
        }
        self.is_home = true;
        Ok(())
    }

    /// The volume's format names its sides. From the top, the front is at the bottom of the picture.
    pub(super) fn look_from(&mut self, side: Side) {
        let layout = self.document.model().volume().layout();
        let (front, right) = (layout.front(), layout.right());
        let orbit = self.moved();
        let front = orbit.yaw_of(front).unwrap_or(0.0);
        match side {
            Side::Front => orbit.look_from(front, 0.0),
            Side::Right => orbit.look_from(orbit.yaw_of(right).unwrap_or(front + FRAC_PI_2), 0.0),
            Side::Top => orbit.look_from(front, FRAC_PI_2),
        }
    }

    /// Zooming in heads for the matter under the cursor, so the camera comes close to it and never passes it.
    pub(super) fn zoom(&mut self, at: Place, factor: f32) -> Result<()> {
        let pixel = self.pixel_at(at);
        let size = DVec2::from(self.settings.size.map(f64::from));
        let offset = (DVec2::from(pixel.map(f64::from)) + 0.5 - 0.5 * size) / size.y;
        let (edge, bounds) = (self.document.model().volume().layout().voxel_edge(), self.document.scene().bounds());
        if factor > 1.0 {
            let Snapshot { camera, time, settings, .. } = self.snapshot();
            // An eye inside matter sees it at no distance, and could then never get out again.
            let distance = self.document.renderer().distance(&camera, time, &settings, pixel)?;
            distance.into_iter().for_each(|distance| self.moved().focus(&camera, offset, distance.max(2.0 * edge)));
        }
        self.moved().zoom(offset, f64::from(factor), edge, bounds);
        Ok(())
    }
}
