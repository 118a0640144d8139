//! Carries what one user has chosen from a session to the next.

use std::time::Instant;

use shellvox::options::Options;
use shellvox::{Result, Settings};

use super::State;
use crate::viewer::action::{Bookmark, Command};
use crate::viewer::orbit::Orbit;

impl State {
    pub fn bookmark(&self) -> Bookmark {
        let kept = Settings::options()
            .iter()
            .filter(|option| option.info.label.is_some() || matches!(option.info.name, "view" | "cut"));
        Bookmark {
            orbit: (!self.is_home).then_some(self.orbit),
            frame: self.playback.frame(),
            rate: self.playback.rate(),
            is_playing: self.playback.is_playing(),
            looping: self.playback.looping,
            rest_pose: self.settings.rest_pose,
            has_ground: self.settings.ground.is_some(),
            shows_cubes: self.shows_cubes(),
            shows_panels: self.shows_panels,
            settings: kept.filter_map(|option| Some([option.info.name.into(), option.get(&self.settings)?])).collect(),
        }
    }

    /// A client may send any bookmark, so each part goes the way of its control.
    pub(super) fn resume(&mut self, bookmark: &Bookmark) -> Result<()> {
        if let Some(orbit) = bookmark.orbit.filter(Orbit::is_valid) {
            *self.moved() = orbit;
        }
        self.playback.seek(bookmark.frame);
        self.playback.set_rate(bookmark.rate);
        self.playback.looping = bookmark.looping;
        if bookmark.is_playing {
            self.playback.play(Instant::now());
        }
        self.settings.rest_pose = bookmark.rest_pose;
        self.shows_panels = bookmark.shows_panels;
        if bookmark.has_ground != self.settings.ground.is_some() {
            self.run(Command::Ground)?;
        }
        if bookmark.shows_cubes != self.shows_cubes() {
            self.run(Command::Cubes)?;
        }
        bookmark.settings.iter().try_for_each(|[name, value]| self.set(name, value))
    }
}
