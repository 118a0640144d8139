//! The flags that say how a volume's values look.

use clap::Args;
use shellvox::{Appearance, Result, Style, Window};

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
    /// Whether the flags change no more than what the values stand for.
    pub fn is_only_a_meaning(&self) -> bool {
        self.look.as_deref().is_none_or(|name| name == "labels") && self.window.is_none() && self.density.is_none()
    }

    /// `None` if no flag was given.
    pub fn appearance(&self) -> Result<Option<Appearance>> {
        let mut appearance = Appearance::default();
        appearance.style = self.look.as_deref().map(Style::open).transpose()?;
        (appearance.window, appearance.density) = (self.window, self.density.unwrap_or(appearance.density));
        Ok((*self != Self::default()).then_some(appearance))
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
