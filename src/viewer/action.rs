//! What a user can do, and the keys that do it.

use serde::{Deserialize, Serialize};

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
    View {
        name: String,
    },
    /// One of the first model's clips.
    Clip {
        name: String,
    },
    /// One of the stage's styles, with its usual window.
    Style {
        name: String,
    },
    Window {
        level: f64,
        width: f64,
    },
    Density {
        factor: f32,
    },
    /// A key by its name in [`SHORTCUTS`]. Buttons and switches send these too.
    Key {
        name: String,
    },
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
    Front,
    Right,
    Top,
    Orthographic,
    Reset,
    NextView,
    Lighting,
    Shadows,
    Ground,
    Cubes,
    Panels,
    Help,
    Dismiss,
    Save,
}

/// Keys have the names that browsers give them, with letters in upper case.
pub const SHORTCUTS: &[(&str, Command)] = &[
    ("Space", Command::Play),
    ("ArrowLeft", Command::Step(-1)),
    ("ArrowRight", Command::Step(1)),
    ("Home", Command::Step(isize::MIN)),
    ("End", Command::Step(isize::MAX)),
    ("O", Command::Loop),
    ("R", Command::RestPose),
    ("1", Command::Front),
    ("3", Command::Right),
    ("7", Command::Top),
    ("5", Command::Orthographic),
    ("Enter", Command::Reset),
    ("V", Command::NextView),
    ("L", Command::Lighting),
    ("S", Command::Shadows),
    ("G", Command::Ground),
    ("N", Command::Cubes),
    ("P", Command::Panels),
    ("H", Command::Help),
    ("Escape", Command::Dismiss),
    ("F12", Command::Save),
];

/// The controls that both front ends have.
pub const HELP: &[[&str; 2]] = &[
    ["Drag", "Orbit"],
    ["Shift + drag, middle drag", "Pan"],
    ["Wheel, two fingers, pinch", "Zoom toward the cursor"],
    ["Click", "List the pixel's segments"],
    ["1, 3, 7", "Front, right, top"],
    ["5", "Orthographic"],
    ["Enter", "Reset the camera"],
    ["Space", "Play or pause"],
    ["Left, Right", "Step one frame"],
    ["Home, End", "First and last frame"],
    ["O", "Loop"],
    ["R", "Rest pose"],
    ["V", "Next view"],
    ["L, S, G", "Lighting, shadows, ground"],
    ["N", "Cubes or smooth shapes"],
    ["P", "Panels"],
    ["C", "Copy a render command"],
    ["F12", "Save a picture"],
    ["Esc", "Close a list or a message"],
    ["H", "This help"],
];
