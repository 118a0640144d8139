//! What one user is looking at, and how each action changes it.

mod bookmark;
mod camera;

use std::sync::Arc;
use std::time::Instant;

use shellvox::glam::Vec2;
use shellvox::options::{Form, Options};
use shellvox::{Animation, Appearance, Bounds, Camera, Filter, Ground, Part, Result, Settings, View};

use super::action::{Action, Command, Place};
use super::orbit::Orbit;
use super::playback::Playback;
use super::{Document, Start, cuts, shortcuts, views};

/// The most that one action drags, in heights of the picture, and the most that one magnifies.
const MAX_DRAG: f32 = 8.0;
const MAX_ZOOM: f32 = 16.0;
const MAX_DENSITY: f32 = 1e4;
/// The samples of a picture at rest, unless a flag gives their number.
const CPU_SAMPLES: u32 = 4;
const GPU_SAMPLES: u32 = 16;
const TRACED_SAMPLES: u32 = 256;

/// A line for the user.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Notice {
    pub text: String,
    pub is_error: bool,
}

pub struct State {
    pub document: Arc<Document>,
    pub settings: Settings,
    usual_samples: u32,
    pub background: [u8; 3],
    pub playback: Playback,
    /// The clip whose frames `playback` has, and its bounds.
    clip: Option<usize>,
    bounds: Bounds,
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
        let mut playback = Playback::new(&document.opened);
        playback.seek(start.frame * playback.steps_a_frame());
        if start.playing {
            playback.play(Instant::now());
        }
        let mut settings = start.settings.clone();
        let orbit = Orbit::new(&document.home(playback.time(), settings.size)?);
        settings.size = [0, 0];
        let usual_samples = if document.renderer().device().backend == "cpu" { CPU_SAMPLES } else { GPU_SAMPLES };
        let mut state = Self {
            usual_samples,
            clip: None,
            bounds: document.opened.bounds(),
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
        };
        // Another session may have chosen another clip than the one that `start` was made for.
        state.fit_to_clip();
        state.leave_disabled_view();
        Ok(state)
    }

    /// Shows another document: from the same place if it is a new version of the model, or else from its own.
    pub fn replace(&mut self, document: Arc<Document>) -> Result<()> {
        let is_reload = Arc::ptr_eq(&document.source, &self.document.source);
        let adopted = if is_reload { document.adopt_changes(&self.document) } else { Ok(()) };
        adopted.unwrap_or_else(|error| self.tell(Err(error)));
        self.document = document;
        self.fit_to_clip();
        self.leave_disabled_view();
        if is_reload { Ok(()) } else { self.go_home() }
    }

    pub fn has_pixels(&self) -> bool {
        !self.settings.size.contains(&0)
    }

    /// Takes up a clip that some session has chosen. A camera that the user has moved stays.
    pub fn follow_clip(&mut self) -> Result<()> {
        if self.clip == self.document.clip() {
            return Ok(());
        }
        self.fit_to_clip();
        if self.is_home { self.go_home() } else { Ok(()) }
    }

    /// Gives the timeline the clip's frames. The ground goes under it too, unless it was given a height.
    fn fit_to_clip(&mut self) {
        let scene = self.document.scene();
        self.clip = scene.models()[0].animation().and_then(Animation::clip);
        self.playback = self.playback.carried_to(&scene);
        let old_bounds = std::mem::replace(&mut self.bounds, scene.bounds());
        if let Some(ground) = &mut self.settings.ground
            && *ground == Ground::under(old_bounds, ground.up)
        {
            *ground = Ground::under(self.bounds, ground.up);
        }
    }

    /// How many the picture has once it is finished.
    pub fn samples(&self) -> u32 {
        match self.settings.samples {
            Settings::AUTO_SAMPLES if self.settings.is_traced() => TRACED_SAMPLES,
            Settings::AUTO_SAMPLES => self.settings.even_samples().max(self.usual_samples),
            given => given,
        }
    }

    pub fn snapshot(&self) -> Snapshot {
        let mut settings = self.settings.clone();
        settings.samples = self.samples();
        Snapshot {
            camera: self.camera(),
            time: self.playback.time(),
            settings,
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
        // The first size comes before the user has seen anything.
        self.notice.take_if(|notice| !notice.is_error && !matches!(action, Action::Resize { .. }));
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
            Action::Resume { bookmark } => self.resume(&bookmark)?,
            Action::Key { name } => {
                shortcuts::all().filter(|shortcut| shortcut.0 == name).try_for_each(|shortcut| self.run(shortcut.2))?;
            }
        }
        Ok(())
    }

    pub fn why_disabled(&self, view: View) -> Option<&'static str> {
        views::why_disabled(view, &self.document.opened, &self.settings)
    }

    fn show_view(&mut self, view: View) {
        match self.why_disabled(view) {
            Some(reason) => self.tell(Ok(format!("{} is disabled: {reason}", views::describe(view)[0]))),
            None => self.settings.view = view,
        }
    }

    /// A flag or the last model may have left a view that this one lacks.
    fn leave_disabled_view(&mut self) {
        let view = std::mem::take(&mut self.settings.view);
        self.show_view(view);
    }

    /// The place whose segments are listed. A list that would mislead is closed, with the reason.
    pub fn place_to_inspect(&mut self) -> Option<Place> {
        if let Some(reason) = views::why_no_segments(&self.document.opened, &self.settings)
            && self.inspected.take().is_some()
        {
            self.tell(Ok(format!("No segments to list: {reason}")));
        }
        self.inspected.filter(|_| self.has_pixels())
    }

    /// A client may send any name and any text. What no control would send is ignored.
    fn set(&mut self, name: &str, text: &str) -> Result<()> {
        let number = text.parse().ok().filter(|number: &f64| number.is_finite());
        match (name, number) {
            ("clip", _) => {
                self.document.change(|model| model.with_clip(text))?;
                self.follow_clip()?;
            }
            ("view", _) => View::named(text).into_iter().for_each(|view| self.show_view(view)),
            ("show" | "hide", _) => {
                let hidden = self.wanted_hidden.get_or_insert_with(|| self.document.hidden());
                hidden.retain(|part| part.key() != text);
                hidden.extend(self.document.parts().into_iter().filter(|part| name == "hide" && part.key() == text));
            }
            ("cut", _) => self.settings.set(name, text).unwrap_or_default(),
            _ if name.starts_with("cut-") => {
                let camera = self.camera();
                cuts::set(&mut self.settings.cuts, name, text, &camera);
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
        let is_first = option.get(&self.settings).as_deref() == Some(choices[0]);
        option.set(&mut self.settings, choices[usize::from(is_first)])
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
            Command::LookFrom(side) => self.look_from(side),
            Command::Orthographic => self.moved().orthographic ^= true,
            Command::Reset => self.go_home()?,
            Command::Cycle(name) => self.cycle(name)?,
            Command::NextView => {
                let mut later = View::ALL.iter().copied().skip_while(|&view| view != self.settings.view).skip(1);
                self.settings.view = later.find(|&view| self.why_disabled(view).is_none()).unwrap_or_default();
            }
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
            Command::Copy => self.tell(Ok("Copied the render command".to_owned())),
        }
        Ok(())
    }

    pub fn shows_cubes(&self) -> bool {
        self.settings.filter.unwrap_or(Filter::usual(self.document.model().volume().layout())) == Filter::Nearest
    }

    fn appearance_mut(&mut self) -> &mut Appearance {
        self.wanted_appearance.get_or_insert_with(|| self.document.appearance())
    }
}
