//! Splits OBJ, MTL, PLY or STL text into statements, and their words into numbers. It knows no keyword.
//!
//! Only ASCII has a meaning, so it works on bytes.

use std::borrow::Cow;

use crate::formats::io::quoted;
use crate::{Error, Result};

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// A line that is neither blank nor a comment, joined with the lines that continue it.
pub(in crate::formats) struct Statement<'a> {
    /// Where it starts, counted from 1.
    pub line: usize,
    /// Whether the file ends within it, before any line break or comment.
    pub unterminated: bool,
    /// It starts with the keyword and keeps its comment, as a material's name may hold a `#`.
    text: Cow<'a, [u8]>,
}

impl Statement<'_> {
    pub fn keyword(&self) -> &[u8] {
        let end = self.text.iter().position(|&byte| is_blank(byte) || byte == b'#');
        &self.text[..end.unwrap_or(self.text.len())]
    }

    /// Whether its keyword is this one, in any letter case.
    pub fn is(&self, keyword: &str) -> bool {
        self.keyword().eq_ignore_ascii_case(keyword.as_bytes())
    }

    /// The words after the keyword and before any comment.
    pub fn arguments(&self) -> impl Iterator<Item = &[u8]> + Clone {
        self.words().skip(1)
    }

    /// The keyword and the arguments.
    pub fn words(&self) -> impl Iterator<Item = &[u8]> + Clone {
        without_comment(&self.text).split(|&byte| is_blank(byte)).filter(|word| !word.is_empty())
    }

    /// All that follows the first `words` words: a name, which may hold spaces. Only a `#` between blanks ends it.
    pub fn name_after(&self, words: usize) -> &[u8] {
        let word_length = |text: &[u8]| text.iter().take_while(|&&byte| !is_blank(byte)).count();
        let name = (0..words).fold(&self.text[..], |text, _| trim(&text[word_length(text)..]));
        let comment = name.windows(3).position(|three| is_blank(three[0]) && three[1] == b'#' && is_blank(three[2]));
        trim(&name[..comment.unwrap_or(name.len())])
    }

    /// One of the arguments as a number, which may be NaN or infinite.
    pub fn number(&self, word: &[u8]) -> Result<f64> {
        parse_float(word).or_else(|| self.with_decimal_comma(word)).ok_or_else(|| {
            let cause = format!("{} is not a number", quoted(word));
            if word.contains(&b',') {
                Error::input(cause, "write decimal points instead of commas, and part numbers with spaces only")
            } else {
                Error::input(cause, "mend the line, or export the file again if it is cut off")
            }
        })
    }

    /// Beside a decimal point, the comma of `1,250` could as well mark thousands.
    #[cold]
    fn with_decimal_comma(&self, word: &[u8]) -> Option<f64> {
        let has_point = |other: &[u8]| other.contains(&b'.') && parse_float(other).is_some();
        if word.ends_with(b",") || self.arguments().any(has_point) {
            return None;
        }
        str::from_utf8(word).ok()?.replace(',', ".").parse().ok()
    }
}

/// The statements of a text whose lines end in LF, CRLF or CR.
pub(in crate::formats) struct Statements<'a> {
    rest: &'a [u8],
    lines_read: usize,
}

impl<'a> Statements<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        Self { rest: text, lines_read: 0 }
    }

    /// The next line without its outer blanks, and whether a line break ends it.
    fn next_line(&mut self) -> Option<(&'a [u8], bool)> {
        if self.rest.is_empty() {
            return None;
        }
        let (line, after) = self.rest.split_at(memchr::memchr2(b'\n', b'\r', self.rest).unwrap_or(self.rest.len()));
        self.rest = after.strip_prefix(b"\r\n").or(after.get(1..)).unwrap_or_default();
        self.lines_read += 1;
        // Files that were joined together have a mark at the start of each.
        Some((trim(line.strip_prefix(BYTE_ORDER_MARK).unwrap_or(line)), !after.is_empty()))
    }
}

impl<'a> Iterator for Statements<'a> {
    type Item = Statement<'a>;

    fn next(&mut self) -> Option<Statement<'a>> {
        let is_statement = |(line, _): &(&[u8], bool)| line.first().is_some_and(|&first| first != b'#');
        let (mut last, mut broken) = std::iter::from_fn(|| self.next_line()).find(is_statement)?;
        let line = self.lines_read;
        let mut text = Cow::Borrowed(last);
        // A comment may end in a Windows folder, which continues nothing.
        while last.ends_with(b"\\") && without_comment(last) == last {
            let Some(next) = self.next_line() else { break };
            (last, broken) = next;
            let joined = text.to_mut();
            joined.pop();
            joined.push(b' ');
            joined.extend_from_slice(last);
        }
        Some(Statement { line, unterminated: !broken && without_comment(last) == last, text })
    }
}

/// White space, and the Ctrl-Z with which DOS ends a file.
fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | 0x0b | 0x0c | 0x1a)
}

fn trim(line: &[u8]) -> &[u8] {
    let start = line.iter().position(|&byte| !is_blank(byte)).unwrap_or(0);
    &line[start..line.iter().rposition(|&byte| !is_blank(byte)).map_or(0, |last| last + 1)]
}

/// Old Windows programs print NaN and infinity as `1.#QNAN` and `1.#INF`, which must not pass for 1.
fn without_comment(text: &[u8]) -> &[u8] {
    let in_number = |at: usize| {
        matches!(text[..at], [.., b'1', b'.' | b',']) && text.get(at + 1).is_some_and(u8::is_ascii_uppercase)
    };
    &text[..memchr::memchr_iter(b'#', text).find(|&at| !in_number(at)).unwrap_or(text.len())]
}

fn parse_float(word: &[u8]) -> Option<f64> {
    str::from_utf8(word).ok()?.parse().ok()
}
