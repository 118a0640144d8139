//! The command line that saves the picture on the screen. Its numbers are exact.

use shellvox::glam::{DAffine3, DVec3};
use shellvox::{Lens, Pipeline, Settings, Shading};

use super::state::{Shot, State};

pub fn render_command(state: &State) -> String {
    let Shot { camera, settings, appearance, clip, .. } = state.shot();
    let (model, is_single) = (state.stage.model(), !state.stage.source.is_scene());
    let animation = model.animation();
    let (usual, [width, height], [r, g, b]) = (Settings::default(), settings.size, state.background);
    let point = |point: DVec3| format!("{},{},{}", point.x + 0.0, point.y + 0.0, point.z + 0.0);
    let flags = [
        ("--frames", (animation.is_some() || !is_single).then(|| state.playback.frame().to_string())),
        ("--align", animation.filter(|_| is_single).map(|_| alignment(model.mesh_from_volume()))),
        (
            "--clip",
            animation
                .zip(clip)
                .filter(|(own, _)| own.clips().len() > 1)
                .map(|(own, clip)| quoted(&own.clips()[clip].name)),
        ),
        ("--size", Some(format!("{width}x{height}"))),
        ("--eye", Some(point(camera.eye))),
        ("--target", Some(point(camera.target))),
        ("--up", Some(point(camera.up))),
        match camera.lens {
            Lens::Perspective { fov_degrees } => ("--fov", Some(fov_degrees.to_string())),
            Lens::Orthographic { height } => ("--ortho", Some(height.to_string())),
            _ => ("", None),
        },
        ("--background", Some(format!("{r:02x}{g:02x}{b:02x}"))),
        ("--view", (settings.view != usual.view).then(|| settings.view.name().to_owned())),
        ("--shading", (settings.shading == Shading::Unlit).then(|| "unlit".to_owned())),
        ("--pipeline", (settings.pipeline == Pipeline::Full).then(|| "full".to_owned())),
        ("--pipeline", (settings.pipeline == Pipeline::Direct).then(|| "direct".to_owned())),
        ("--step", (settings.step != usual.step || appearance.style.is_some()).then(|| settings.step.to_string())),
        ("--filter", settings.filter.map(|_| if state.shows_cubes() { "nearest" } else { "linear" }.to_owned())),
        ("--look", appearance.style.as_ref().map(|style| quoted(style.name()))),
        ("--window", appearance.window.map(|window| format!("{},{}", window.level, window.width))),
        ("--density", (appearance.density != 1.0).then(|| appearance.density.to_string())),
        ("--samples", (settings.samples > 1).then(|| settings.samples.to_string())),
        ("--shadows", (!settings.shadows).then(|| "off".to_owned())),
        ("--occlusion", (!settings.occlusion).then(|| "off".to_owned())),
        ("--exposure", (settings.exposure != 0.0).then(|| settings.exposure.to_string())),
        ("--tone", (settings.tone != usual.tone).then(|| format!("{:?}", settings.tone).to_lowercase())),
        ("--level", settings.level.map(|level| level.to_string())),
    ];
    let mut words = vec!["shellvox".to_owned(), "render".to_owned()];
    words.extend(state.stage.source.arguments().iter().map(|word| quoted(word)));
    words.extend(flags.into_iter().filter_map(|(flag, value)| Some(format!("{flag} {}", value?))));
    words.extend(settings.rest_pose.then(|| "--rest-pose".to_owned()));
    words.extend(settings.ground.map(|ground| format!("--ground={},{}", point(ground.up), ground.height)));
    words.join(" ") + " -o view.png"
}

/// It is pinned, as another look could move it.
fn alignment(transform: DAffine3) -> String {
    let rows = (0..3).flat_map(|row| transform.matrix3.row(row).extend(transform.translation[row]).to_array());
    let numbers: Vec<String> = rows.map(|number| (number + 0.0).to_string()).collect();
    if transform == DAffine3::IDENTITY { "none".to_owned() } else { numbers.join(",") }
}

/// One word for a POSIX shell. Only a NUL cannot be quoted, and no path holds one.
fn quoted(word: &str) -> String {
    shlex::try_quote(word).unwrap_or_default().into_owned()
}
