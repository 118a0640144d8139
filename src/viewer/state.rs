//! What one user is looking at, and how each action changes it.

use std::f64::consts::FRAC_PI_2;
use std::sync::Arc;
use std::time::Instant;

use shellvox::glam::{DVec2, Vec2};
use shellvox::options::Form;
use shellvox::{Appearance, Camera, Filter, Ground, Part, Result, Settings};

use super::action::{Action, Command, Place};
use super::orbit::Orbit;
use super::playback::Playback;
use super::{Document, Start, shortcuts};

/// The most that one action drags, in heights of the picture, and the most that one magnifies.
const MAX_DRAG: f32 = 8.0;
const MAX_ZOOM: f32 = 16.0;
const MAX_DENSITY: f32 = 1e4;

/// A line for the user.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Notice {
    pub text: String,
    pub is_error: bool,
}

pub struct State {
    pub document: Arc<Document>,
    pub settings: Settings,
    pub background: [u8; 3],
    pub playback: Playback,
    /// The clip whose frames `playback` has.
    clip: Option<usize>,
    pub orbit: Orbit,
    /// The camera frames the model anew at each size, until the user moves it.
    is_home: bool,
    pub inspected: Option<Place>,
    pub notice: Option<Notice>,
    pub shows_help: bool,
    pub shows_panels: bool,
    pub wants_save: bool,
    /// A change of look takes time, so only the last of a batch is made.
    pub wanted_appearance: Option<Appearance>,
    /// Likewise for the parts to hide.
    pub wanted_hidden: Option<Vec<Part>>,
}

/// All that decides the picture.
#[derive(Clone, PartialEq)]
pub struct Snapshot {
    pub camera: Camera,
    pub time: f64,
    pub settings: Settings,
    pub appearance: Appearance,
    pub clip: Option<usize>,
    pub hidden: Vec<Part>,
}

impl State {
    /// Its picture has no pixels until the first [`Action::Resize`].
    pub fn new(document: Arc<Document>, start: &Start) -> Result<Self> {
        let mut playback = Playback::new(&document.scene());
        playback.seek(start.frame);
        if start.playing {
            playback.play(Instant::now());
        }
        let mut settings = start.settings.clone();
        let orbit = Orbit::new(&document.home(playback.time(), settings.size)?);
        settings.size = [0, 0];
        Ok(Self {
            clip: document.clip(),
            document,
            settings,
            background: start.background,
            playback,
            orbit,
            is_home: true,
            inspected: None,
            notice: None,
            shows_help: false,
            shows_panels: true,
            wants_save: false,
            wanted_appearance: None,
            wanted_hidden: None,
        })
    }

    /// Shows another document: from the same place if it is a new version of the model, or else from its own.
    pub fn replace(&mut self, document: Arc<Document>) -> Result<()> {
        let is_reload = Arc::ptr_eq(&document.source, &self.document.source);
        self.playback = self.playback.carried_to(&document.scene());
        let appearance = self.document.appearance();
        let was_changed = self.document.appearance() != *self.document.model().volume().appearance();
        self.wanted_appearance = (is_reload && was_changed).then_some(appearance);
        let has_other_parts = self.document.hidden() != self.document.model().hidden();
        self.wanted_hidden = (is_reload && has_other_parts).then(|| self.document.hidden());
        self.document = document;
        if is_reload { Ok(()) } else { self.go_home() }
    }

    pub fn has_pixels(&self) -> bool {
        !self.settings.size.contains(&0)
    }

    /// A scene's own camera, which leads until the user takes over.
    fn flown(&self) -> Option<Camera> {
        let time = self.playback.time();
        let size = self.settings.size;
        self.document.opened.camera_at(time, size).ok()?.filter(|_| self.is_home)?;
        self.document.home(time, size).ok()
    }

    /// Takes up the frames of a clip that some session has chosen.
    pub fn follow_clip(&mut self) {
        if std::mem::replace(&mut self.clip, self.document.clip()) != self.clip {
            self.playback = self.playback.carried_to(&self.document.scene());
        }
    }

    pub fn snapshot(&self) -> Snapshot {
        let camera = self.flown().unwrap_or_else(|| self.orbit.camera(self.document.scene().bounds()));
        Snapshot {
            camera,
            time: self.playback.time(),
            settings: self.settings.clone(),
            appearance: self.document.appearance(),
            clip: self.document.clip(),
            hidden: self.document.hidden(),
        }
    }

    pub fn pixel_at(&self, place: Place) -> [u32; 2] {
        let size = self.settings.size;
        [0, 1].map(|axis| ((place[axis] * size[axis] as f32) as u32).min(size[axis].saturating_sub(1)))
    }

    pub fn tell(&mut self, outcome: Result<String>) {
        let is_error = outcome.is_err();
        self.notice = Some(Notice { text: outcome.unwrap_or_else(|error| error.to_string()), is_error });
    }

    pub fn apply(&mut self, action: Action) -> Result<()> {
        let drag = |by: [f32; 2]| Vec2::from(by).clamp(Vec2::splat(-MAX_DRAG), Vec2::splat(MAX_DRAG)).as_dvec2();
        self.notice.take_if(|notice| !notice.is_error);
        match action {
            Action::Resize { size } => {
                self.settings.size = size;
                if self.is_home {
                    self.go_home()?;
                }
            }
            Action::Orbit { by } => self.moved().turn(drag(by)),
            Action::Pan { by } => self.moved().pan(drag(by)),
            Action::Zoom { at, by } if self.has_pixels() => self.zoom(at, by.clamp(MAX_ZOOM.recip(), MAX_ZOOM))?,
            Action::Zoom { .. } => {}
            Action::Inspect { at } => self.inspected = at,
            Action::Seek { frame } => {
                self.playback.seek(frame);
                self.settings.rest_pose = false;
            }
            Action::Rate { fps } => self.playback.set_rate(fps),
            Action::Set { name, value } => self.set(&name, &value)?,
            Action::Key { name } => {
                shortcuts::all().filter(|shortcut| shortcut.0 == name).try_for_each(|shortcut| self.run(shortcut.2))?;
            }
        }
        Ok(())
    }

    /// A client may send any name and any text. What no control would send is ignored.
    fn set(&mut self, name: &str, text: &str) -> Result<()> {
        let number = text.parse().ok().filter(|number: &f64| number.is_finite());
        match (name, number) {
            ("clip", _) => self.document.change(|model| model.with_clip(text))?,
            ("show" | "hide", _) => {
                let hidden = self.wanted_hidden.get_or_insert_with(|| self.document.hidden());
                hidden.retain(|part| part.key() != text);
                hidden.extend(self.document.parts().into_iter().filter(|part| name == "hide" && part.key() == text));
            }
            ("look", _) => {
                let style = self.document.styles().find(|style| style.name() == text).cloned();
                self.appearance_mut().style = style;
                self.appearance_mut().window = None;
            }
            ("window-level", Some(level)) => {
                self.appearance_mut().window.iter_mut().for_each(|window| window.level = level)
            }
            ("window-width", Some(width)) => {
                self.appearance_mut().window.iter_mut().for_each(|window| window.width = width.max(0.0))
            }
            ("density", Some(factor)) => {
                self.appearance_mut().density = (factor as f32).clamp(MAX_DENSITY.recip(), MAX_DENSITY)
            }
            _ => {
                let Some(option) = shortcuts::setting(name) else { return Ok(()) };
                let text = match option.info.range.zip(number).map(|([min, max], number)| number.clamp(min, max)) {
                    Some(number) if option.info.form == Form::Integer => number.round().to_string(),
                    Some(number) => number.to_string(),
                    None if option.info.choices.contains(&text) => text.to_owned(),
                    None => return Ok(()),
                };
                option.set(&mut self.settings, text)?;
            }
        }
        Ok(())
    }

    fn cycle(&mut self, name: &str) -> Result<()> {
        let Some(option) = shortcuts::setting(name) else { return Ok(()) };
        let choices = &option.info.choices;
        let now = option.get(&self.settings);
        let next = choices.iter().position(|&choice| now.as_deref() == Some(choice)).map_or(0, |index| index + 1);
        option.set(&mut self.settings, choices[next % choices.len()])
    }

    fn run(&mut self, command: Command) -> Result<()> {
        match command {
            Command::Play if self.playback.is_playing() => self.playback.pause(),
            Command::Play => {
                self.playback.play(Instant::now());
                self.settings.rest_pose = false;
            }
            Command::Step(count) => {
                self.playback.step(count);
                self.settings.rest_pose = false;
            }
            Command::Loop => self.playback.looping ^= true,
            Command::RestPose => {
                self.playback.pause();
                self.settings.rest_pose ^= true;
            }
            Command::Front => self.moved().look_from(0.0, 0.0),
            Command::Right => self.moved().look_from(FRAC_PI_2, 0.0),
            Command::Top => self.moved().look_from(0.0, FRAC_PI_2),
            Command::Orthographic => self.moved().orthographic ^= true,
            Command::Reset => self.go_home()?,
            Command::Cycle(name) => self.cycle(name)?,
            Command::Ground => {
                let up = self.document.home(self.playback.time(), Settings::default().size)?.up;
                self.settings.ground =
                    self.settings.ground.xor(Some(Ground::under(self.document.scene().bounds(), up)));
            }
            Command::Cubes => {
                self.settings.filter = Some(if self.shows_cubes() { Filter::Linear } else { Filter::Nearest })
            }
            Command::Panels => self.shows_panels ^= true,
            Command::Help => self.shows_help ^= true,
            Command::Dismiss => (self.shows_help, self.inspected, self.notice) = (false, None, None),
            Command::Save => self.wants_save = self.has_pixels(),
            Command::Copy => {}
        }
        Ok(())
    }

    pub fn shows_cubes(&self) -> bool {
        self.settings.filter.unwrap_or(Filter::usual(self.document.model().volume().layout())) == Filter::Nearest
    }

    fn appearance_mut(&mut self) -> &mut Appearance {
        self.wanted_appearance.get_or_insert_with(|| self.document.appearance())
    }

    fn moved(&mut self) -> &mut Orbit {
        self.orbit = self.flown().map_or(self.orbit, |camera| Orbit::new(&camera));
        self.is_home = false;
        &mut self.orbit
    }

    fn go_home(&mut self) -> Result<()> {
        if self.has_pixels() {
            self.orbit = Orbit::new(&self.document.home(self.playback.time(), self.settings.size)?);
        }
        self.is_home = true;
        Ok(())
    }

    /// Zooming in heads for the matter under the cursor, so the camera comes close to it and never passes it.
    fn zoom(&mut self, at: Place, factor: f32) -> Result<()> {
        let pixel = self.pixel_at(at);
        let size = DVec2::from(self.settings.size.map(f64::from));
        let offset = (DVec2::from(pixel.map(f64::from)) + 0.5 - 0.5 * size) / size.y;
        let (edge, bounds) = (self.document.model().volume().layout().voxel_edge(), self.document.scene().bounds());
        if factor > 1.0 {
            let Snapshot { camera, time, settings, .. } = self.snapshot();
            // An eye inside matter sees it at no distance, and could then never get out again.
            let distance = self.document.renderer().distance(&camera, time, &settings, pixel)?;
            distance.into_iter().for_each(|distance| self.orbit.focus(&camera, offset, distance.max(2.0 * edge)));
        }
        self.moved().zoom(offset, f64::from(factor), edge, bounds);
        Ok(())
    }
}
