//! Planes that hide part of a scene.

use std::ffi::OsStr;

use glam::{DAffine3, DVec3, DVec4};

use crate::options::{Form, Value, joined, numbers, refused};
use crate::{Error, Result};

/// Hides the points p at which `normal`·p > `offset`. They are those of the rest pose, in world space, so a cut bends
/// with the model.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cut {
    /// It points to the side that is hidden, and may have any length but 0.
    pub normal: DVec3,
    /// See above.
    pub offset: f64,
}

impl Cut {
    /// The most in one picture, which are enough for a box.
    pub const MAX_COUNT: usize = 6;

    pub(crate) fn check(cuts: &[Self]) -> Result<()> {
        if cuts.len() > Self::MAX_COUNT {
            Err(Error::input(format!("there are {} cuts", cuts.len()), format!("give at most {}", Self::MAX_COUNT)))
        } else if cuts.iter().any(|cut| cut.normal.try_normalize().is_none() || !cut.offset.is_finite()) {
            Err(Error::input("a cut has no direction or no place", "give it a normal other than 0,0,0, and an offset"))
        } else {
            Ok(())
        }
    }

    /// Its plane in another space: a unit normal, and the height of the origin above it.
    pub(super) fn plane_in(self, world_from_other: DAffine3) -> DVec4 {
        let normal = world_from_other.matrix3.transpose() * self.normal;
        normal.extend(self.normal.dot(world_from_other.translation) - self.offset) / normal.length()
    }
}

impl Value for Vec<Cut> {
    const FORM: Form = Form::NumberLists;

    fn choices() -> Vec<&'static str> {
        vec!["none"]
    }

    fn parse(text: &OsStr) -> Result<Self> {
        let cuts: Self = match numbers(text).as_chunks() {
            _ if text == "none" => Vec::new(),
            (planes @ [_, ..], []) => {
                planes.iter().map(|&[x, y, z, offset]| Cut { normal: DVec3::new(x, y, z), offset }).collect()
            }
            _ => {
                return Err(refused(
                    text,
                    "write a normal and an offset as four numbers with commas, such as 1,0,0,20",
                ));
            }
        };
        Cut::check(&cuts).map(|()| cuts)
    }

    fn text(&self) -> Option<String> {
        match self.is_empty() {
            true => Some("none".to_owned()),
            false => joined(self.iter().flat_map(|cut| cut.normal.extend(cut.offset).to_array())),
        }
    }
}
