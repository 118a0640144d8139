//! Verifies the pictures that a benchmark times.

use shellvox::{Camera, Picture, Pipeline, Renderer, Result, Scene, Settings};

/// Two pictures match at this many decibels.
const MATCH_DB: f64 = 45.0;

/// What one timed picture was found to be.
#[derive(Clone, Copy)]
pub struct Check {
    is_blank: bool,
    /// Against the `full` pipeline's; `None` if no cage was drawn.
    psnr_db: Option<f64>,
}

/// Why a benchmark's times mean nothing.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    Missing,
    Blank,
    Mismatch,
}

impl Check {
    pub fn new(
        renderer: &mut Renderer,
        scene: &Scene,
        (camera, time): (&Camera, f64),
        settings: &Settings,
        picture: &Picture,
    ) -> Result<Self> {
        let is_blank = !picture.pixels().iter().any(|pixel| pixel[3] > 0.0);
        if settings.pipeline == Pipeline::Direct || scene.models().iter().all(|model| model.animation().is_none()) {
            return Ok(Self { is_blank, psnr_db: None });
        }
        let mut full = settings.clone();
        full.pipeline = Pipeline::Full;
        Ok(Self { is_blank, psnr_db: Some(picture.psnr(&renderer.render(camera, time, &full)?)) })
    }
}

/// The fewest decibels of any check. NaN is the worst.
pub fn worst_db(checks: &[Check]) -> Option<f64> {
    checks.iter().filter_map(|check| check.psnr_db).reduce(|a, b| if a.is_nan() || a < b { a } else { b })
}

impl Fault {
    pub fn of(checks: &[Check]) -> Option<Self> {
        if checks.is_empty() {
            Some(Self::Missing)
        } else if checks.iter().any(|check| check.is_blank) {
            Some(Self::Blank)
        } else {
            worst_db(checks).filter(|db| db.is_nan() || *db < MATCH_DB).map(|_| Self::Mismatch)
        }
    }

    /// What is wrong with the pictures, and what to do.
    pub fn cause_and_remedy(self) -> (&'static str, &'static str) {
        match self {
            Self::Missing => ("never became sharp", "raise --cache"),
            Self::Blank => ("are blank", "aim the camera at the model, and choose a look that shows it"),
            Self::Mismatch => {
                ("do not match `full`", "raise --cache if pixels came from an ancestor, and otherwise report a bug")
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_pictures_that_exist_show_something_and_match_pass() {
        let check = |is_blank, psnr_db| Check { is_blank, psnr_db };
        let good = check(false, Some(60.0));
        assert_eq!(Fault::of(&[good, check(false, None)]), None);
        assert_eq!(Fault::of(&[]), Some(Fault::Missing));
        assert_eq!(Fault::of(&[good, check(true, Some(f64::INFINITY))]), Some(Fault::Blank));
        assert_eq!(Fault::of(&[check(false, Some(44.0)), good]), Some(Fault::Mismatch));
        assert_eq!(Fault::of(&[check(false, Some(f64::NAN)), good]), Some(Fault::Mismatch));
    }
}
