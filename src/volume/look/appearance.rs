//! The user's say in how a volume looks.

use std::sync::Arc;

use super::{Classifier, Opacity, Style, Window};
use crate::options::{Form, Value, joined, numbers, option, options, refused};
use crate::volume::VolumeBuilder;
use crate::{Error, Result, Role, ValueRange, Volume};

/// Air is −1,024 at the least, with its noise. A scanner pads a CT with a value far below.
const MIN_HOUNSFIELD: f32 = -1500.0;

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

    /// The least and the greatest of the values that the style shows; `None` if there is no style.
    pub fn value_range(&self) -> Option<ValueRange> {
        self.classifier.styled_channel().map(|index| self.ranges[index])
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
        if let Some(index) = classifier.styled_channel() {
            let style = appearance.style.get_or_insert_with(|| Style::usual(layout, index, self.ranges[index]));
            match style.transfer(self.source(), index, self.ranges[index], wanted.window)? {
                Some(transfer) => {
                    appearance.window = Some(transfer.window);
                    // A table of the user's own may be meant for labels. A preset says that they are none.
                    classifier.blends =
                        layout.channels()[index].role == Role::Scalar || !matches!(style, Style::Custom(_));
                    if Style::usual(layout, index, self.ranges[index]) == Style::Ct {
                        classifier.min_measured = MIN_HOUNSFIELD;
                    }
                    classifier.opacity = Opacity::Transfer { index, transfer: Some(Arc::new(transfer)) };
                }
                None if wanted.window.is_some() => {
                    return Err(Error::input("labels have no window", "leave out `window`, or give another `look`"));
                }
                None if layout.channels()[index].role == Role::Scalar => {
                    let mut builder = VolumeBuilder::new(layout.clone().with_labels());
                    builder.add_copy(self)?;
                    return builder.finish()?.with_exact(self.exact().cloned()).with_appearance(wanted);
                }
                None => {}
            }
        } else if wanted.style.is_some() || wanted.window.is_some() {
            return Err(Error::input("this volume has an opacity of its own", "leave out `look` and `window`"));
        }
        classifier.density = wanted.density;
        Ok(Self { classifier, appearance, ..self.clone() })
    }
}
