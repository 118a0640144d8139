//! File names with a place for a frame number.

use std::ops::Range;
use std::path::{Path, PathBuf};

/// A path whose file name has a placeholder for the frame: `#`, `####`, `%d`, `%04d`, `$F`, `$F4` or `${F4}`.
///
/// The padding is a minimum. Folder names are taken as they are, and so is every placeholder but the last.
///
/// ```
/// # use std::path::Path;
/// let pattern = shellvox::FramePattern::parse(Path::new("out/fox.####.png")).unwrap();
/// assert_eq!(pattern.path(7.0), Path::new("out/fox.0007.png"));
/// assert_eq!(pattern.path(1.25), Path::new("out/fox.0001.25.png"));
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FramePattern {
    folder: PathBuf,
    pub(in crate::formats) prefix: String,
    /// The least number of characters before the decimal point.
    pub(in crate::formats) width: u8,
    pub(in crate::formats) suffix: String,
}

impl FramePattern {
    /// The pattern in `path`, or `None` if its file name is a plain one.
    pub fn parse(path: &Path) -> Option<Self> {
        let name = path.file_name()?.to_str()?;
        let (place, width) = name.rmatch_indices(['#', '%', '$']).find_map(|(at, _)| placeholder(name, at))?;
        let (prefix, suffix) = (name[..place.start].to_owned(), name[place.end..].to_owned());
        Some(Self { folder: path.parent()?.to_owned(), prefix, width, suffix })
    }

    /// The path of a frame. A fraction keeps up to six decimals. As in `printf`, a minus sign counts
    /// towards the padding: frame -1 of `####` is `-001`.
    pub fn path(&self, frame: f64) -> PathBuf {
        let decimal = format!("{:.6}", frame.abs());
        let (whole, fraction) = decimal.split_once('.').unwrap_or((&decimal, ""));
        let fraction = fraction.trim_end_matches('0');
        let point = if fraction.is_empty() { "" } else { "." };
        let sign = if frame < 0.0 && (whole, fraction) != ("0", "") { "-" } else { "" };
        let width = usize::from(self.width).saturating_sub(sign.len());
        self.folder.join(format!("{}{sign}{whole:0>width$}{point}{fraction}{}", self.prefix, self.suffix))
    }
}

/// The extent and the padding of the placeholder that starts at byte `at`, or of the run of `#` that ends there.
fn placeholder(name: &str, at: usize) -> Option<(Range<usize>, u8)> {
    if name[at..].starts_with('#') {
        let start = name[..at].trim_end_matches('#').len();
        return Some((start..at + 1, u8::try_from(at + 1 - start).ok()?));
    }
    [("%", "d"), ("${F", "}"), ("$F", "")].into_iter().find_map(|(opening, closing)| {
        let inside = name[at..].strip_prefix(opening)?;
        let digits = &inside[..inside.bytes().take_while(u8::is_ascii_digit).count()];
        let after = inside[digits.len()..].strip_prefix(closing)?;
        // `$FPS` and `$Fox` are other words.
        if digits.is_empty() && closing.is_empty() && after.starts_with(char::is_alphabetic) {
            return None;
        }
        Some((at..name.len() - after.len(), if digits.is_empty() { 1 } else { digits.parse().ok()? }))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn named(pattern: &str, frame: f64) -> Option<PathBuf> {
        FramePattern::parse(Path::new(pattern)).map(|pattern| pattern.path(frame))
    }

    #[test]
    fn every_spelling_pads_to_at_least_its_width() {
        for (pattern, name) in [
            ("a#.png", "a12.png"),
            ("a%d.png", "a12.png"),
            ("a$F.png", "a12.png"),
            ("a####.png", "a0012.png"),
            ("a%04d.png", "a0012.png"),
            ("a$F4.png", "a0012.png"),
            ("a${F3}b.png", "a012b.png"),
            ("shot#1/take#2 狐.###.png", "shot#1/take#2 狐.012.png"),
        ] {
            assert_eq!(named(pattern, 12.0), Some(name.into()));
        }
    }

    #[test]
    fn plain_names_are_not_patterns() {
        for name in ["a.png", "####/a.png", "100%.png", "$Fox.png", "a%99999d.png", ""] {
            assert_eq!(named(name, 1.0), None, "{name}");
        }
    }

    #[test]
    fn fractions_and_signs_keep_frames_apart() {
        for (frame, name) in [
            (1.25, "0001.25"),
            (0.1 + 0.2, "0000.3"),
            (1.999_999_999, "0002"),
            (100.0, "0100"),
            (-1.0, "-001"),
            (-0.5, "-000.5"),
            (-1e-12, "0000"),
        ] {
            assert_eq!(named("####", frame), Some(name.into()));
        }
    }
}
