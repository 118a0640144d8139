//! Every control, for both front ends. They draw what this lays out, and send back its keys and names.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use shellvox::options::{Form, Options};
use shellvox::{Animation, Cut, Part, Settings, View};

use super::action::{Command, Side};
use super::state::State;
use super::views::describe;
use super::{cuts, shortcuts};

/// A model with more parts lists only the first.
const MAX_PARTS: usize = 512;

/// It does what its key does.
#[derive(Clone, Debug, Serialize)]
pub struct Button {
    pub label: &'static str,
    pub key: &'static str,
    /// With this, it is a tick box.
    pub is_on: Option<bool>,
}

impl Button {
    pub fn new(label: &'static str, command: Command) -> Self {
        let key = shortcuts::all().find(|shortcut| shortcut.2 == command).map_or("", |shortcut| shortcut.0);
        Self { label, key, is_on: None }
    }

    pub fn tick(label: &'static str, command: Command, is_on: bool) -> Self {
        Self { is_on: Some(is_on), ..Self::new(label, command) }
    }
}

/// One row of the side panel. One that has a name answers with [`Action::Set`](super::Action::Set).
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "is", rename_all = "snake_case")]
pub enum Control {
    Heading {
        text: &'static str,
    },
    /// Small print on the control above.
    Note {
        text: String,
    },
    Buttons {
        buttons: Vec<Button>,
    },
    List {
        name: &'static str,
        value: String,
        /// Each one's value and its title.
        choices: Vec<[String; 2]>,
        /// The values that cannot be chosen, and why.
        disabled: BTreeMap<&'static str, &'static str>,
        /// Whether all show at once.
        is_open: bool,
    },
    /// A value that is typed may lie beyond its range.
    Slider {
        name: &'static str,
        label: &'static str,
        value: f64,
        range: [f64; 2],
        is_logarithmic: bool,
    },
    /// A tick box for a part of the model. It sets `show` or `hide` to its key.
    Part {
        key: String,
        label: String,
        is_on: bool,
    },
    /// The place of the frame's times and figures.
    Figures,
}

/// The buttons below the side panel, which stay in sight while it scrolls.
pub fn toolbar() -> Vec<Button> {
    vec![
        Button::new("Copy command", Command::Copy),
        Button::new("Save", Command::Save),
        Button::new("Help", Command::Help),
    ]
}

/// The side panel, from the top.
pub fn panel(state: &State) -> Vec<Control> {
    let heading = |text| Control::Heading { text };
    let buttons = |row: &[(&'static str, Command)]| Control::Buttons {
        buttons: row.iter().map(|&(label, command)| Button::new(label, command)).collect(),
    };

    let mut panel: Vec<Control> = clips(state).into_iter().flat_map(|list| [heading("Clip"), list]).collect();
    panel.push(heading("View"));
    panel.extend(views(state));
    panel.push(heading("Look"));
    panel.extend(appearance(state));
    panel.extend(settings(state));
    panel.push(heading("Cuts"));
    panel.extend(cuts(state));
    panel.extend([
        heading("Camera"),
        buttons(&[
            ("Front", Command::LookFrom(Side::Front)),
            ("Right", Command::LookFrom(Side::Right)),
            ("Top", Command::LookFrom(Side::Top)),
            ("Reset", Command::Reset),
        ]),
        Control::Buttons {
            buttons: vec![Button::tick("Orthographic", Command::Orthographic, state.orbit.orthographic)],
        },
        heading("Frame"),
        Control::Figures,
    ]);
    panel.extend(parts(state));
    panel
}

/// The reasons for which some are disabled stand below the list, as a touch screen has no tooltips.
fn views(state: &State) -> Vec<Control> {
    let choices = View::ALL.iter().map(|&view| [view.name(), describe(view)[0]].map(str::to_owned)).collect();
    let disabled: BTreeMap<_, _> =
        View::ALL.iter().filter_map(|&view| Some((view.name(), state.why_disabled(view)?))).collect();
    let reasons: BTreeSet<&str> = disabled.values().copied().collect();
    let list =
        Control::List { name: "view", value: state.settings.view.name().into(), choices, disabled, is_open: true };
    let notes = reasons.into_iter().map(|reason| Control::Note { text: format!("Disabled: {reason}.") });
    std::iter::once(list).chain(notes).collect()
}

/// The first model's, if it has several. They come last, as there may be hundreds.
fn parts(state: &State) -> Vec<Control> {
    let (parts, hidden) = (state.document.parts(), state.document.hidden());
    let tick = |part: &Part| Control::Part { key: part.key(), label: part.name.clone(), is_on: !hidden.contains(part) };
    let ticks = [Control::Heading { text: "Parts" }].into_iter().chain(parts.iter().take(MAX_PARTS).map(tick));
    ticks.filter(|_| parts.len() > 1 || !hidden.is_empty()).collect()
}

fn drop_down<'a>(name: &'static str, value: &str, choices: impl Iterator<Item = &'a str>) -> Control {
    let choices = choices.map(|choice| [choice, choice].map(str::to_owned)).collect();
    Control::List { name, value: value.to_owned(), choices, disabled: BTreeMap::new(), is_open: false }
}

/// The first model's, if it has several.
fn clips(state: &State) -> Option<Control> {
    let clips = state.document.model().animation().map(Animation::clips).filter(|clips| clips.len() > 1)?;
    Some(drop_down("clip", &clips.get(state.document.clip()?)?.name, clips.iter().map(|clip| clip.name.as_str())))
}

/// Those that there are, and a list that adds one.
fn cuts(state: &State) -> Vec<Control> {
    let (all, bounds) = (&state.settings.cuts, state.document.opened.bounds());
    let controls = |(index, &[name, slider]): (usize, &[&'static str; 2])| {
        let (value, choices) = cuts::sides(all.get(index));
        let list = Control::List { name, value, choices, disabled: BTreeMap::new(), is_open: false };
        let at = |cut: &Cut| Control::Slider {
            name: slider,
            label: "At",
            value: cut.offset,
            range: cuts::range(cut, bounds),
            is_logarithmic: false,
        };
        [list].into_iter().chain(all.get(index).map(at))
    };
    cuts::NAMES.iter().enumerate().take(all.len() + 1).flat_map(controls).collect()
}

fn appearance(state: &State) -> Vec<Control> {
    let appearance = state.document.appearance();
    let slider =
        |name, label, value, range| Control::Slider { name, label, value, range, is_logarithmic: name == "density" };
    let mut controls = Vec::new();
    if let Some(style) = &appearance.style {
        controls.push(drop_down("look", style.name(), state.document.styles().map(|style| style.name())));
    }
    if let Some((window, range)) = appearance.window.zip(state.document.model().volume().value_range()) {
        let [min, max] = [range.min, range.max].map(f64::from);
        controls.push(slider("window-level", "Level", window.level, [min, max]));
        controls.push(slider("window-width", "Width", window.width, [0.0, 1.5 * (max - min)]));
    }
    controls.push(slider("density", "Density", appearance.density.into(), [0.01, 100.0]));
    controls
}

/// The settings that are declared with a control, and the two whose effect depends on the scene.
fn settings(state: &State) -> Vec<Control> {
    let mut controls = Vec::new();
    let mut ticks = Vec::new();
    for option in Settings::options() {
        let info = &option.info;
        let Some(label) = info.label else { continue };
        let value = option.get(&state.settings).unwrap_or_default();
        let has_tick = info.key.is_some() && matches!(info.form, Form::Switch | Form::Choice);
        ticks.extend(has_tick.then(|| Button::tick(label, Command::Cycle(info.name), value == info.choices[0])));
        match info.range {
            Some(range) => {
                let value = value.parse().unwrap_or(range[0]);
                controls.push(Control::Slider { name: info.name, label, value, range, is_logarithmic: false });
            }
            None if has_tick && info.choices.len() == 2 => {}
            None => {
                let choices =
                    info.choices.iter().map(|&choice| [choice.into(), format!("{label}: {choice}")]).collect();
                controls.push(Control::List {
                    name: info.name,
                    value,
                    choices,
                    disabled: BTreeMap::new(),
                    is_open: false,
                });
            }
        }
    }
    ticks.push(Button::tick("Cubes", Command::Cubes, state.shows_cubes()));
    ticks.push(Button::tick("Ground", Command::Ground, state.settings.ground.is_some()));
    controls.extend(ticks.chunks(2).map(|row| Control::Buttons { buttons: row.to_vec() }));
    controls
}
