//! The flags that say how a volume's values look.

use std::path::Path;

use clap::Args;
use shellvox::{Appearance, Error, Result, Style, TransferFunction, Volume, Window};

#[derive(Args, Clone, Default, PartialEq)]
#[command(next_help_heading = "Look")]
pub struct LookFlags {
    /// For a scalar or a label: grey, fog, ct, ct-bone, ct-skin, ct-lung, mri, labels, or a transfer function's file
    /// [default: by the volume].
    #[arg(long, value_name = "NAME")]
    look: Option<String>,
    /// The values over which the look is stretched, such as 40,400.
    #[arg(long, value_name = "LEVEL,WIDTH", value_parser = window, allow_hyphen_values = true)]
    window: Option<Window>,
    /// Multiplies the optical depth of fog, scans and glass [default: 1].
    #[arg(long, value_name = "FACTOR")]
    density: Option<f32>,
}

impl LookFlags {
    /// The flags are checked before `open` spends any time.
    pub fn apply(&self, path: &Path, open: impl FnOnce() -> Result<Volume>) -> Result<Volume> {
        if *self == Self::default() {
            return open();
        }
        let mut appearance = Appearance::default();
        appearance.style = self.look.as_deref().map(style).transpose()?;
        (appearance.window, appearance.density) = (self.window, self.density.unwrap_or(appearance.density));
        open()?.with_appearance(&appearance).map_err(|error| error.in_file(path))
    }
}

fn style(name: &str) -> Result<Style> {
    match Style::named(name) {
        Some(preset) => Ok(preset),
        None if Path::new(name).exists() => TransferFunction::open(name).map(Style::Custom),
        None => {
            let presets: Vec<&str> = Style::PRESETS.iter().map(Style::name).collect();
            let remedy = format!("use one of {}, or a transfer function's file", presets.join(", "));
            Err(Error::input(format!("there is no look or file named {name:?}"), remedy))
        }
    }
}

fn window(text: &str) -> Result<Window, &'static str> {
    let parse = |(level, width): (&str, &str)| {
        Some(Window { level: level.trim().parse().ok()?, width: width.trim().parse().ok()? })
    };
    text.split_once(',')
        .and_then(parse)
        .ok_or("write the level and the width with a comma between them, such as 40,400")
}
