//! The options that users set by name.
//!
//! Each is declared once, as a field of [`Settings`](crate::Settings), [`ModelFiles`](crate::ModelFiles) or their like,
//! with its default, its range and its help. The command line's flags, the scene file's keys, the viewer's controls and
//! its copied command are made from those declarations. A value is written as on the command line:
//!
//! ```
//! use shellvox::{Settings, options::Options};
//!
//! let mut settings = Settings::default();
//! settings.set("size", "640x360")?;
//! assert_eq!(settings.size, [640, 360]);
//! # Ok::<(), shellvox::Error>(())
//! ```
//!
//! An error's remedy names an option in backticks, perhaps with a value: `` `cache` `` or `` `cage: solid` ``.

mod declare;
mod value;

use std::ffi::OsStr;
use std::fmt;
use std::sync::Arc;

pub(crate) use self::declare::{Field, choices, option, options};
pub use self::value::Form;
pub(crate) use self::value::{Value, choose, joined, nearest, numbers, refused};
use crate::{Error, Result};

/// A struct whose fields users set by name.
pub trait Options: Default + 'static {
    /// In the order in which they must be set.
    fn options() -> &'static [OptionSpec<Self>];

    /// The option of this name, if there is one.
    fn option(name: &str) -> Option<&'static OptionSpec<Self>> {
        Self::options().iter().find(|option| option.info.name == name)
    }

    /// Gives an option the value that a text spells.
    ///
    /// # Errors
    /// There is no such option, the text is no value of it, or it names a file that cannot be read. Nothing has
    /// changed then.
    fn set(&mut self, name: &str, text: impl AsRef<OsStr>) -> Result<()> {
        let names: Vec<&str> = Self::options().iter().map(|option| option.info.name).collect();
        Self::options()[choose("option", name, &names)?].set(self, text)
    }

    /// The options in which it differs from `base`, each with the text that sets it.
    fn changes_from(&self, base: &Self) -> Vec<(&'static OptionInfo, String)> {
        let changed = Self::options().iter().filter(|option| option.get(self) != option.get(base));
        changed.filter_map(|option| Some((&option.info, option.get(self)?))).collect()
    }
}

/// What a front end needs to offer an option.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct OptionInfo {
    /// In lower case, with hyphens between its words.
    pub name: &'static str,
    /// What it does, in a sentence or two.
    pub help: String,
    /// The heading under which it is listed.
    pub group: &'static str,
    /// What stands for its value in a synopsis, such as `WxH`.
    pub value_name: &'static str,
    /// What kind of value it takes.
    pub form: Form,
    /// The words that it takes in place of a number or a path.
    pub choices: Vec<&'static str>,
    /// The least and the greatest that each of its numbers may be.
    pub range: Option<[f64; 2]>,
    /// Its default as a value, or in words if that depends on the scene.
    pub default: Option<String>,
    /// The label of its control in the viewer, if it has one.
    pub label: Option<&'static str>,
    /// The key that switches between its first two choices in the viewer.
    pub key: Option<&'static str>,
}

impl OptionInfo {
    /// Whether it is off by default, so that its name alone turns it on.
    pub fn is_bare_switch(&self) -> bool {
        self.form == Form::Switch && self.default.as_deref() == Some("off")
    }

    /// Whether a value is the path of a file, which then depends on the working folder.
    pub fn names_file(&self, text: &OsStr) -> bool {
        let is_word = |text: &str| self.choices.contains(&text) || text.starts_with("builtin:");
        self.form == Form::Path && !text.to_str().is_some_and(is_word)
    }
}

type Getter<T> = Arc<dyn Fn(&T) -> Option<String> + Send + Sync>;
type Setter<T> = Arc<dyn Fn(&mut T, &OsStr) -> Result<()> + Send + Sync>;

/// One option of a `T`.
pub struct OptionSpec<T> {
    /// Its name, help and range.
    pub info: OptionInfo,
    get: Getter<T>,
    set: Setter<T>,
}

impl<T> OptionSpec<T> {
    /// Its value as text; `None` if it has none that a text could set.
    pub fn get(&self, options: &T) -> Option<String> {
        (self.get)(options)
    }

    /// As [`Options::set`].
    ///
    /// # Errors
    /// As for that function.
    pub fn set(&self, options: &mut T, text: impl AsRef<OsStr>) -> Result<()> {
        (self.set)(options, text.as_ref())
    }
}

impl<T> fmt::Debug for OptionSpec<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.info.fmt(f)
    }
}

/// Fails unless each number of a field's value is within its range.
pub(crate) fn check_range(field: &str, value: &impl Value, [min, max]: [f64; 2]) -> Result<()> {
    if value.is_within([min, max]) {
        return Ok(());
    }
    Err(Error::input(
        format!("{field} is {}", value.text().unwrap_or_default()),
        format!("keep it from {min} to {max}"),
    ))
}
