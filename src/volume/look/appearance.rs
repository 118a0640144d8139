//! The user's say in how a volume looks.

use std::sync::Arc;

use super::{Classifier, Fire, Opacity, Style, Survey, Window};
use crate::options::{Form, Value, joined, numbers, option, options, refused};
use crate::volume::{Missing, VolumeBuilder};
use crate::{Error, Result, Role, ValueRange, Volume};

options! {
    /// Choices for [`Volume::with_appearance`]. Start from the default, which leaves all to the volume.
    #[derive(Clone, Debug, PartialEq)]
    pub struct Appearance in "Look" {
        /// For a scalar or a label with no opacity of its own: a preset, or a transfer function's file.
        style: Option<Style> = None => option("look").value_name("NAME").by_default("by the volume");
        /// The values over which the look's transfer function is stretched, such as 40,400.
        window: Option<Window> = None => option("window").value_name("LEVEL,WIDTH");
        /// Multiplies the optical depth of fog, scans and glass.
        density: f32 = 1.0, in 1e-6..=1e6 => option("density").value_name("FACTOR");
    }
}

impl Value for Window {
    const FORM: Form = Form::Numbers;

    fn parse(text: &std::ffi::OsStr) -> Result<Self> {
        match numbers(text)[..] {
            [level, width] => Ok(Self { level, width }),
            _ => Err(refused(text, "write the level and the width with a comma between them, such as 40,400")),
        }
    }

    fn text(&self) -> Option<String> {
        joined([self.level, self.width])
    }
}

impl Appearance {
    fn check(&self) -> Result<()> {
        match self.window {
            Some(Window { level, width }) if !(width >= 0.0 && (level.abs() + width).is_finite()) => {
                Err(Error::input(format!("the window is {level},{width}"), "give a level, and a width of 0 or more"))
            }
            _ => self.check_ranges(),
        }
    }
}

impl Volume {
    /// How the volume looks, with the style and the window that are in use, if it has them.
    pub fn appearance(&self) -> &Appearance {
        &self.appearance
    }

    /// The least and the greatest of the values that the style shows, without NaN, infinities and padding; `None` if
    /// there is no style.
    pub fn value_range(&self) -> Option<ValueRange> {
        let of_all = || self.classifier.styled_channel().map(|index| self.ranges[index]);
        self.survey.as_ref().map(|survey| survey.range).or_else(of_all)
    }

    /// The same voxels with another look. Only [`Style::Labels`] on a scalar copies them, as its mips must not blend.
    ///
    /// # Errors
    /// A number is out of range, the volume cannot have that style or a window, or it could not be read.
    pub fn with_appearance(&self, wanted: &Appearance) -> Result<Self> {
        wanted.check()?;
        let layout = self.layout();
        let mut classifier = Classifier::plain(layout);
        let mut appearance = wanted.clone();
        let mut survey = self.survey.clone();
        if let Some(index) = classifier.styled_channel() {
            let survey = match &mut survey {
                Some(survey) => survey,
                none => none.insert(Arc::new(Survey::new(self, index)?)),
            };
            let style = wanted.style.clone().map_or_else(|| Style::usual(self, survey), Ok)?;
            let style = appearance.style.insert(style);
            match style.transfer(self, survey, wanted.window)? {
                Some(transfer) => {
                    appearance.window = Some(transfer.window);
                    // A table of the user's own may be meant for labels. A preset says that they are none.
                    classifier.blends =
                        layout.channels()[index].role == Role::Scalar || !matches!(style, Style::Custom(_));
                    classifier.missing = survey.missing;
                    if *style == Style::Fire {
                        let heat = layout.heat_channel().unwrap_or(index);
                        let thickest = (transfer.window.low() + transfer.window.width) as f32;
                        let hottest = self.measured_range(heat, survey.missing)?.max;
                        classifier.fire = Some(Fire::new(heat, (heat != index).then_some(index), hottest, thickest));
                    }
                    classifier.opacity = Opacity::Transfer { index, transfer: Some(Arc::new(transfer)) };
                }
                None if wanted.window.is_some() => {
                    return Err(Error::input("labels have no window", "leave out `window`, or give another `look`"));
                }
                None if layout.channels()[index].role == Role::Scalar => {
                    return self.as_labels()?.with_frames_of(self, Self::as_labels).with_appearance(wanted);
                }
                None => {}
            }
        } else if wanted.style.is_some() || wanted.window.is_some() {
            return Err(Error::input("this volume has an opacity of its own", "leave out `look` and `window`"));
        }
        classifier.density = wanted.density;
        Ok(Self { classifier, appearance, survey, ..self.clone() })
    }

    fn as_labels(&self) -> Result<Self> {
        let mut builder = VolumeBuilder::new(self.layout().clone().with_labels());
        builder.add_mapped(self, |value| if Missing::UNPADDED.includes(value) { 0.0 } else { value })?;
        Ok(builder.finish()?.with_exact(self.exact().cloned()))
    }

    /// A frame with the look of its series. It keeps its own palette.
    pub(in crate::volume) fn with_look_of(self, series: &Self) -> Self {
        let classifier = Classifier { meaning: self.classifier.meaning.clone(), ..series.classifier.clone() };
        let (appearance, survey) = (series.appearance.clone(), series.survey.clone());
        Self { classifier, appearance, survey, is_smoothed: series.is_smoothed, ..self }
    }
}
