//! Transfer functions from files: a plain table, or a preset of 3D Slicer or ParaView.

mod blend;
mod curve;
mod presets;
mod table;

use std::path::Path;

use crate::formats::io::text::read_text;
use crate::formats::io::{has_extension, open_file};
use crate::options::{Form, Value};
use crate::{Error, Result, Style, TransferFunction};

const MAX_BYTES: u64 = 4 << 20;

impl Style {
    /// The preset of this name, or else the transfer function in this file.
    ///
    /// # Errors
    /// There is neither, or the file is broken.
    pub fn open(name: impl AsRef<Path>) -> Result<Self> {
        let name = name.as_ref();
        match name.to_str().and_then(Self::named) {
            Some(preset) => Ok(preset),
            None if name.exists() => TransferFunction::open(name).map(Self::Custom),
            None => {
                let remedy = format!("use one of {}, or a transfer function's file", Self::choices().join(", "));
                Err(Error::input(format!("there is no look or file named {name:?}"), remedy))
            }
        }
    }
}

impl Value for Style {
    const FORM: Form = Form::Path;

    fn choices() -> Vec<&'static str> {
        Self::PRESETS.iter().map(Self::name).collect()
    }

    fn parse(text: &std::ffi::OsStr) -> Result<Self> {
        Self::open(text)
    }

    fn text(&self) -> Option<String> {
        Some(self.name().to_owned())
    }
}

impl TransferFunction {
    /// Reads a `.vp` or `.vp.json` file of 3D Slicer, or a `.json` preset of ParaView, with the colours and opacities
    /// that those give. Any other file is a table with a line for each point, as in [`TransferFunction::new`]. The
    /// function's name is the file's absolute path.
    ///
    /// # Errors
    /// The file is broken, or cannot be read.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let read = || {
            let (_, length) = open_file(path)?;
            if length > MAX_BYTES {
                let cause = format!("it has {length} bytes, and the limit for a transfer function is {MAX_BYTES}");
                return Err(Error::input(cause, "check that it is one"));
            }
            let text = read_text(path)?.replace("\r\n", "\n").replace('\r', "\n");
            let name = std::path::absolute(path).unwrap_or(path.to_owned()).display().to_string();
            if has_extension(path, "vp") {
                presets::from_vp(&text)?.into_function(name)
            } else if has_extension(path, "json") {
                presets::from_json(&text)?.into_function(name)
            } else {
                Self::new(name, &table::points(&text)?)
            }
        };
        read().map_err(|error| error.in_file(path))
    }
}
