//! What the name of a frame's file says: its frame number, and whether a pattern or a glob matches it.

use crate::FramePattern;

/// A file name without its extension, split around its frame number.
#[derive(Clone, Copy)]
pub(super) struct Numbered<'a> {
    pub prefix: &'a str,
    /// Digits, perhaps after a minus sign.
    pub number: &'a str,
    pub suffix: &'a str,
}

impl<'a> Numbered<'a> {
    /// Splits around the last run of digits. A hyphen is a sign in `-1` and `run_-1`, but not in `run-1`.
    pub fn split(stem: &'a str) -> Option<Self> {
        let end = stem.rfind(|letter: char| letter.is_ascii_digit())? + 1;
        let before = stem[..end].trim_end_matches(|letter: char| letter.is_ascii_digit());
        let before_sign = before.strip_suffix('-').filter(|rest| rest.is_empty() || rest.ends_with(['.', '_', '-']));
        let prefix = before_sign.unwrap_or(before);
        Some(Self { prefix, number: &stem[prefix.len()..end], suffix: &stem[end..] })
    }

    /// Splits around the placeholder of a pattern, whatever the padding.
    pub fn matching(stem: &'a str, pattern: &'a FramePattern, extensions: &[&str]) -> Option<Self> {
        let prefix = &pattern.prefix;
        let suffix = without_extension(&pattern.suffix, extensions);
        let number = stem.strip_prefix(prefix)?.strip_suffix(suffix)?;
        let digits = number.strip_prefix('-').unwrap_or(number);
        let is_number = !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit());
        is_number.then_some(Self { prefix, number, suffix })
    }

    /// Whether the number is written as a padding of `width` writes it, with no further zeros.
    pub fn is_padded_to(&self, width: usize) -> bool {
        self.number.parse::<i64>().is_ok_and(|frame| format!("{frame:0width$}") == self.number)
    }
}

/// A name without one of these extensions, in any letter case.
pub(super) fn without_extension<'a>(name: &'a str, extensions: &[&str]) -> &'a str {
    let stem = |extension: &&str| {
        let (stem, end) = name.split_at_checked(name.len().checked_sub(extension.len())?)?;
        stem.strip_suffix('.').filter(|_| end.eq_ignore_ascii_case(extension))
    };
    extensions.iter().find_map(stem).unwrap_or(name)
}

/// Whether `name` matches a glob in which `*` is any text and `?` is one character.
pub(super) fn matches_glob(glob: &str, name: &str) -> bool {
    // A bracket is part of a name, and two stars are one.
    let mut letters: Vec<char> = glob.replace('[', "[[]").chars().collect();
    letters.dedup_by(|a, b| [*a, *b] == ['*'; 2]);
    glob::Pattern::new(&String::from_iter(letters)).is_ok_and(|pattern| pattern.matches(name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_stars_and_question_marks_are_wild() {
        for (glob, name) in [("a**b?.obj", "a 狐b1.obj"), ("take[1]_*", "take[1]_07.obj"), ("[!*", "[!")] {
            assert!(matches_glob(glob, name), "{glob}");
        }
        assert!(!matches_glob("take[1]_*", "take1_07.obj") && !matches_glob("a?", "a"));
    }
}
