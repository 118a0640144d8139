//! The paper's shell, which is equally thick everywhere.

use std::ffi::OsStr;

use crate::cage::extrude::Thickness;
use crate::options::{Form, Value, joined, numbers, refused};
use crate::{Error, Result};

const REMEDY: &str = "give the distances inwards and outwards, such as 0.5,2; neither may be negative, nor both 0";

/// How far a shell reaches from its mesh along the normals, in the mesh's units, in every pose and at every mip level.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ShellOffsets {
    /// Against the normals.
    pub inner: f64,
    /// Along them.
    pub outer: f64,
}

impl ShellOffsets {
    pub(crate) fn check(self) -> Result<Self> {
        let Self { inner, outer } = self;
        let is_sound = inner >= 0.0 && outer >= 0.0 && (inner + outer).is_normal();
        is_sound.then_some(self).ok_or_else(|| Error::input(format!("the shell is {inner},{outer}"), REMEDY))
    }
}

impl From<ShellOffsets> for Thickness {
    fn from(ShellOffsets { inner, outer }: ShellOffsets) -> Self {
        Self { inner, outer, rim: 0.0 }
    }
}

impl Value for ShellOffsets {
    const FORM: Form = Form::Numbers;

    fn parse(text: &OsStr) -> Result<Self> {
        match numbers(text)[..] {
            [inner, outer] => Self { inner, outer }.check(),
            _ => Err(refused(text, REMEDY)),
        }
    }

    fn text(&self) -> Option<String> {
        joined([self.inner, self.outer])
    }
}
