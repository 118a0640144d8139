//! The values of options, to and from text. A value's text gives that value again, exactly.

use std::ffi::OsStr;
use std::path::PathBuf;

use glam::DVec3;

use crate::{Error, Result};

/// What kind of value an option takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Form {
    /// `on` or `off`.
    Switch,
    /// One of its choices.
    Choice,
    /// A whole number of 0 or more.
    Integer,
    /// One or more numbers, which may begin with a minus sign.
    Numbers,
    /// The same, or nothing at all.
    OptionalNumbers,
    /// A name.
    Text,
    /// A path, or one of its choices. Setting it may read the file.
    Path,
    /// Lists of numbers, end to end. On the command line, each has a flag of its own.
    NumberLists,
}

impl Form {
    pub(super) fn value_name(self) -> &'static str {
        match self {
            Self::Integer | Self::Numbers | Self::OptionalNumbers | Self::NumberLists => "N",
            Self::Switch | Self::Choice | Self::Text => "NAME",
            Self::Path => "FILE",
        }
    }
}

pub(crate) trait Value: Sized + 'static {
    const FORM: Form;

    fn choices() -> Vec<&'static str> {
        Vec::new()
    }

    fn parse(text: &OsStr) -> Result<Self>;

    fn text(&self) -> Option<String>;

    /// Whether each of its numbers is. NaN is not.
    fn is_within(&self, _range: [f64; 2]) -> bool {
        true
    }
}

/// The error for a text that spells no value.
pub(crate) fn refused(text: &OsStr, remedy: &str) -> Error {
    Error::input(format!("{text:?} is not understood"), remedy)
}

/// Finite numbers with commas between them. It is empty if the text is anything else.
pub(crate) fn numbers(text: &OsStr) -> Vec<f64> {
    let number = |part: &str| part.trim().parse().ok().filter(|number: &f64| number.is_finite());
    text.to_string_lossy().split(',').map(number).collect::<Option<_>>().unwrap_or_default()
}

/// The text of some numbers. Adding 0 drops the sign of a zero.
pub(crate) fn joined(numbers: impl IntoIterator<Item = f64>) -> Option<String> {
    Some(numbers.into_iter().map(|number| (number + 0.0).to_string()).collect::<Vec<_>>().join(","))
}

/// The known word of which this one may be a misspelling.
pub(crate) fn nearest<'a>(word: &str, known: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let distance = |other: &&str| strsim::damerau_levenshtein(word, other);
    known.min_by_key(distance).filter(|other| distance(other) <= 1 + word.len() / 4)
}

/// The position of a word among those of its kind.
pub(crate) fn choose(kind: &str, word: &str, known: &[&str]) -> Result<usize> {
    known.iter().position(|&other| other == word).ok_or_else(|| {
        let remedy = nearest(word, known.iter().copied()).map(|other| format!("write `{other}`"));
        Error::input(format!("unknown {kind} `{word}`"), remedy.unwrap_or(format!("write one of {}", known.join(", "))))
    })
}

macro_rules! number {
    ($($type:ty: $form:ident, $remedy:literal;)*) => {$(
        impl Value for $type {
            const FORM: Form = Form::$form;

            fn parse(text: &OsStr) -> Result<Self> {
                text.to_string_lossy().trim().parse().map_err(|_| refused(text, $remedy))
            }

            fn text(&self) -> Option<String> {
                Some(self.to_string())
            }

            fn is_within(&self, [min, max]: [f64; 2]) -> bool {
                (min as Self..=max as Self).contains(self)
            }
        }
    )*};
}

number! {
    f32: Numbers, "write a number";
    f64: Numbers, "write a number";
    u32: Integer, "write a whole number of 0 or more";
    usize: Integer, "write a whole number of 0 or more";
}

impl Value for bool {
    const FORM: Form = Form::Switch;

    fn choices() -> Vec<&'static str> {
        vec!["on", "off"]
    }

    fn parse(text: &OsStr) -> Result<Self> {
        choose("choice", &text.to_string_lossy(), &Self::choices()).map(|index| index == 0)
    }

    fn text(&self) -> Option<String> {
        Some(if *self { "on" } else { "off" }.to_owned())
    }
}

impl Value for String {
    const FORM: Form = Form::Text;

    fn parse(text: &OsStr) -> Result<Self> {
        Ok(text.to_string_lossy().into_owned())
    }

    fn text(&self) -> Option<String> {
        Some(self.clone())
    }
}

impl Value for PathBuf {
    const FORM: Form = Form::Path;

    fn parse(text: &OsStr) -> Result<Self> {
        Ok(text.into())
    }

    fn text(&self) -> Option<String> {
        Some(self.display().to_string())
    }
}

/// A picture's size.
impl Value for [u32; 2] {
    const FORM: Form = Form::Text;

    fn parse(text: &OsStr) -> Result<Self> {
        let sides = |(width, height): (&str, &str)| Some([width.parse().ok()?, height.parse().ok()?]);
        let size = text.to_string_lossy().split_once(['x', 'X']).and_then(sides);
        size.ok_or_else(|| refused(text, "write the width and the height in pixels, such as 1920x1080"))
    }

    fn text(&self) -> Option<String> {
        Some(format!("{}x{}", self[0], self[1]))
    }

    fn is_within(&self, range: [f64; 2]) -> bool {
        self.iter().all(|side| side.is_within(range))
    }
}

/// One number stands for both.
impl Value for [f64; 2] {
    const FORM: Form = Form::Numbers;

    fn parse(text: &OsStr) -> Result<Self> {
        match numbers(text)[..] {
            [both] => Ok([both; 2]),
            [first, second] => Ok([first, second]),
            _ => Err(refused(text, "write one number, or two with a comma between them")),
        }
    }

    fn text(&self) -> Option<String> {
        joined(*self)
    }
}

impl Value for DVec3 {
    const FORM: Form = Form::Numbers;

    fn parse(text: &OsStr) -> Result<Self> {
        let parts = <[f64; 3]>::try_from(numbers(text));
        parts
            .map(Self::from)
            .map_err(|_| refused(text, "write three numbers with commas between them, such as 1.5,0,-2"))
    }

    fn text(&self) -> Option<String> {
        joined(self.to_array())
    }
}

impl<V: Value> Value for Option<V> {
    const FORM: Form = V::FORM;

    fn choices() -> Vec<&'static str> {
        V::choices()
    }

    fn parse(text: &OsStr) -> Result<Self> {
        V::parse(text).map(Some)
    }

    fn text(&self) -> Option<String> {
        self.as_ref()?.text()
    }

    fn is_within(&self, range: [f64; 2]) -> bool {
        self.as_ref().is_none_or(|value| value.is_within(range))
    }
}
