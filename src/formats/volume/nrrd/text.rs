//! Turns the two text encodings of NRRD into bytes: `ascii` into little-endian numbers, and `hex` into what it spells.

use std::collections::VecDeque;
use std::io::{self, BufRead, Read, Seek};

use crate::Error;
use crate::formats::io::quoted;
use crate::volume::Sample;

/// No number needs more characters than this, not even the largest double printed without an exponent.
const MAX_WORD: usize = 512;

pub(super) struct TextSamples<R> {
    text: R,
    /// The type that decimal numbers must fit; `None` for hex.
    decimal: Option<Sample>,
    word: Vec<u8>,
    /// Commas have been seen to part values, so none is a decimal one.
    has_lists: bool,
    /// Bytes of the last word that are not yet handed out.
    ready: VecDeque<u8>,
}

impl<R: BufRead + Seek> TextSamples<R> {
    pub fn decimal(text: R, sample: Sample) -> Self {
        Self { decimal: Some(sample), ..Self::hex(text) }
    }

    pub fn hex(text: R) -> Self {
        Self { text, decimal: None, word: Vec::new(), has_lists: false, ready: VecDeque::new() }
    }

    /// Reads two hex digits, or a decimal number, or a few with commas between them. At the end, the word is empty.
    fn next_word(&mut self) -> io::Result<()> {
        self.word.clear();
        let most = if self.decimal.is_some() { 2 * MAX_WORD } else { 2 };
        for byte in self.text.by_ref().bytes() {
            match byte? {
                b' ' | b'\t'..=b'\r' | b',' if self.word.is_empty() || self.decimal.is_none() => {}
                b' ' | b'\t'..=b'\r' => break,
                b',' if self.word.len() >= MAX_WORD => break,
                other => self.word.push(other),
            }
            if self.word.len() == most {
                break;
            }
        }
        Ok(())
    }

    /// Puts the bytes of the word in `ready`; `None` if it is not a value of the type.
    fn convert(&mut self) -> Option<()> {
        let word = str::from_utf8(&self.word).ok().filter(|word| word.len() < 2 * MAX_WORD)?;
        let Some(sample) = self.decimal else {
            self.ready.push_back(u8::from_str_radix(word, 16).ok().filter(|_| word.len() == 2)?);
            return Some(());
        };
        let commas = word.matches(',').count();
        self.has_lists |=
            commas > 1 || (commas == 1 && (word.ends_with(',') || word.contains('.') || !sample.is_float()));
        let numbers: Option<Vec<_>> = match self.has_lists {
            true => word.split(',').filter(|part| !part.is_empty()).map(|part| sample.parse(part)).collect(),
            false => sample.parse(&word.replace(',', ".")).map(|number| vec![number]),
        };
        let numbers = numbers?;
        self.word.clear();
        sample.encode(&numbers, &mut self.word);
        self.ready.extend(&self.word);
        Some(())
    }
}

impl<R: BufRead + Seek> Read for TextSamples<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.ready.len() < buffer.len() {
            self.next_word()?;
            if self.word.is_empty() {
                break;
            }
            if self.convert().is_none() {
                let cause = format!("{} is not a value of the header's type and encoding", quoted(&self.word));
                let error = Error::input(cause, "mend the value, or check `type` and `encoding`");
                return Err(io::Error::other(error.at_offset(self.text.stream_position()? - 1)));
            }
        }
        self.ready.read(buffer)
    }
}
