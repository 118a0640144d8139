//! Every key, for both front ends, and the settings that a control may change.

use shellvox::Settings;
use shellvox::options::{OptionSpec, Options};

use super::action::{Command, Side};

/// The front end acts on it, as only that can reach the clipboard.
pub const COPY_KEY: &str = "C";
pub const DISMISS_KEY: &str = "Escape";
/// A field that is being edited keeps these. Any other shortcut ends the editing, and has its usual effect.
pub const FIELD_KEYS: &[&str] = &["1", "3", "5", "7", "ArrowLeft", "ArrowRight", "Home", "End", "Enter", DISMISS_KEY];

/// A key, its line in the help, and what it does. Keys have the names that browsers give them, in upper case.
const SHORTCUTS: &[(&str, &str, Command)] = &[
    ("1", "From the front", Command::LookFrom(Side::Front)),
    ("3", "From the right", Command::LookFrom(Side::Right)),
    ("7", "From the top", Command::LookFrom(Side::Top)),
    ("5", "Orthographic", Command::Orthographic),
    ("Enter", "Reset the camera", Command::Reset),
    ("Space", "Play or pause", Command::Play),
    ("ArrowLeft", "One frame back", Command::Step(-1)),
    ("ArrowRight", "One frame on", Command::Step(1)),
    ("Home", "First frame", Command::Step(isize::MIN)),
    ("End", "Last frame", Command::Step(isize::MAX)),
    ("O", "Loop", Command::Loop),
    ("R", "Rest pose", Command::RestPose),
    ("V", "Next view", Command::NextView),
    ("G", "Ground", Command::Ground),
    ("N", "Cubes or smooth shapes", Command::Cubes),
    ("P", "Panels", Command::Panels),
    (COPY_KEY, "Copy a render command", Command::Copy),
    ("F12", "Save a picture", Command::Save),
    (DISMISS_KEY, "Close a list or a message", Command::Dismiss),
    ("H", "This help", Command::Help),
];

const GESTURES: &[[&str; 2]] = &[
    ["Drag", "Orbit"],
    ["Shift + drag, middle drag", "Pan"],
    ["Wheel, two fingers, pinch", "Zoom toward the cursor"],
    ["Click", "List the pixel's segments"],
];

/// The keys of the settings that have one, and then those above.
pub fn all() -> impl Iterator<Item = (&'static str, &'static str, Command)> {
    let settings = Settings::options().iter().map(|option| &option.info);
    let settings = settings.filter_map(|info| Some((info.key?, info.label?, Command::Cycle(info.name))));
    settings.chain(SHORTCUTS.iter().copied())
}

/// Each input, and what it does.
pub fn help() -> Vec<[&'static str; 2]> {
    let keys = all().map(|(key, effect, _)| [key.trim_start_matches("Arrow"), effect]);
    GESTURES.iter().copied().chain(keys).collect()
}

/// The setting of this name, if a control may change it. A client can reach no other.
pub fn setting(name: &str) -> Option<&'static OptionSpec<Settings>> {
    Settings::option(name).filter(|option| option.info.label.is_some())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_two_commands_share_a_key() {
        let keys: std::collections::HashSet<&str> = all().map(|shortcut| shortcut.0).collect();
        assert_eq!(keys.len(), all().count());
    }
}
