//! The command line that saves the picture on the screen. Its numbers are exact.

use shellvox::options::{Form, OptionInfo, Options};
use shellvox::{Alignment, CameraOptions, ModelFiles, Part};

use super::state::{Snapshot, State};

/// The words that give an option a value on the command line.
pub fn flag_words((option, text): (&OptionInfo, String)) -> Vec<String> {
    let flag = format!("--{}", option.name);
    if option.is_bare_switch() {
        vec![flag]
    } else if option.form == Form::OptionalNumbers || (option.form != Form::Numbers && text.starts_with('-')) {
        vec![format!("{flag}={text}")]
    } else {
        vec![flag, text]
    }
}

pub fn render_command(state: &State) -> String {
    let Snapshot { camera, settings, appearance, clip, hidden, .. } = state.snapshot();
    let model = state.document.model();
    let is_scene = state.document.source.is_scene();
    let clips = model.animation().map(|animation| animation.clips()).filter(|clips| clips.len() > 1);
    let files = ModelFiles {
        clip: clips.zip(clip).map(|(clips, clip)| clips[clip].name.clone()),
        hide: (!hidden.is_empty()).then(|| hidden.iter().map(Part::key).collect::<Vec<_>>().join(",")),
        // It is pinned, as another look could move it.
        alignment: (model.animation().is_some() && !is_scene).then(|| Alignment::Fixed(model.mesh_from_volume())),
        ..ModelFiles::default()
    };
    let changes = [
        files.changes_from(&ModelFiles::default()),
        appearance.changes_from(&Default::default()),
        CameraOptions::from(camera).changes_from(&CameraOptions::default()),
        settings.changes_from(&state.document.scene().settings()),
    ];

    let mut words = state.document.source.arguments();
    if model.animation().is_some() || model.frames().len() > 1 || is_scene {
        words.extend(["--frames".to_owned(), state.playback.scene_frame().to_string()]);
    }
    words.extend(changes.into_iter().flatten().flat_map(flag_words));
    let [r, g, b] = state.background;
    let words: Vec<String> = words.iter().map(|word| quoted(word)).collect();
    format!("shellvox render {} --background {r:02x}{g:02x}{b:02x} -o view.png", words.join(" "))
}

/// One word for a POSIX shell. Only a NUL cannot be quoted, and no path holds one.
fn quoted(word: &str) -> String {
    // shlex would quote a list of numbers for its commas.
    let is_plain =
        !word.is_empty() && word.chars().all(|letter| letter.is_ascii_alphanumeric() || "-.,=".contains(letter));
    if is_plain { word.to_owned() } else { shlex::try_quote(word).unwrap_or_default().into_owned() }
}
