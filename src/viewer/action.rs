//! What a user can do.

use serde::{Deserialize, Serialize};

use super::orbit::Orbit;

/// A place in the picture, from (0, 0) at its top left to (1, 1) at its bottom right.
pub type Place = [f32; 2];

/// The page sends these as JSON, so any number may arrive in them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "do", rename_all = "snake_case")]
pub enum Action {
    /// The picture now has this many pixels. With a side of 0, nothing is drawn.
    Resize {
        size: [u32; 2],
    },
    /// A drag, in heights of the picture.
    Orbit {
        by: [f32; 2],
    },
    /// Likewise.
    Pan {
        by: [f32; 2],
    },
    /// Magnifies by a factor.
    Zoom {
        at: Place,
        by: f32,
    },
    /// Lists the segments of a pixel, or closes the list.
    Inspect {
        at: Option<Place>,
    },
    Seek {
        frame: f64,
    },
    /// Frames a second.
    Rate {
        fps: f64,
    },
    /// Gives a list or a slider of the side panel a value.
    Set {
        name: String,
        value: String,
    },
    /// A key by its name in `shortcuts.rs`. Buttons and tick boxes send these too.
    Key {
        name: String,
    },
    /// Goes on where an earlier session left off.
    Resume {
        bookmark: Box<Bookmark>,
    },
}

/// What a session has of its own. The page keeps it through a reload, which starts a new session.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bookmark {
    /// `None` at home.
    pub orbit: Option<Orbit>,
    pub frame: f64,
    pub rate: f64,
    pub is_playing: bool,
    pub looping: bool,
    pub rest_pose: bool,
    pub has_ground: bool,
    pub shows_cubes: bool,
    pub shows_panels: bool,
    /// The name and the value of the view, and of each setting that has a control.
    pub settings: Vec<[String; 2]>,
}

impl Action {
    pub fn key(name: &str) -> Self {
        Self::Key { name: name.to_owned() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Command {
    Play,
    Step(isize),
    Loop,
    RestPose,
    LookFrom(Side),
    Orthographic,
    Reset,
    /// Gives a setting its next choice.
    Cycle(&'static str),
    NextView,
    Ground,
    Cubes,
    Panels,
    Help,
    Dismiss,
    Save,
    Copy,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Side {
    Front,
    Right,
    Top,
}
