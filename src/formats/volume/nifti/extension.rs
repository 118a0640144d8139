//! Header extensions. They follow four bytes, of which the first says that there are some. Each begins with its length
//! and a code, and fills a multiple of 16 bytes.

use crate::formats::volume::content::{NOTE_KEY, Note};

const CODE_COMMENT: u32 = 6;

/// A code, and the bytes after it.
pub(super) type Extension = (u32, Vec<u8>);

/// All up to the first that is cut off.
pub(super) fn parse(bytes: &[u8], is_big_endian: bool) -> Vec<Extension> {
    let word = if is_big_endian { u32::from_be_bytes } else { u32::from_le_bytes };
    let mut rest = bytes.get(4..).filter(|_| bytes[0] != 0).unwrap_or_default();
    let next = || {
        let (extension, later) = rest.split_at_checked(word(*rest.first_chunk()?) as usize)?;
        let (code, content) = extension.get(4..)?.split_first_chunk()?;
        rest = later;
        Some((word(*code), content.to_vec()))
    };
    std::iter::from_fn(next).collect()
}

pub(super) fn encode(extensions: impl Iterator<Item = Extension>) -> Vec<u8> {
    let mut bytes = vec![1, 0, 0, 0];
    for (code, content) in extensions {
        let length = (8 + content.len()).next_multiple_of(16);
        let end = bytes.len() + length;
        bytes.extend([length as u32, code].map(u32::to_le_bytes).as_flattened());
        bytes.extend(content);
        bytes.resize(end, 0);
    }
    bytes
}

pub(super) fn of_note(note: &Note) -> Extension {
    (CODE_COMMENT, format!("{NOTE_KEY} {}", note.text()).into_bytes())
}

/// The text of the note, if this extension holds it.
pub(super) fn note_in((_, content): &Extension) -> Option<&[u8]> {
    content.strip_prefix(NOTE_KEY.as_bytes())?.split(|&byte| byte == 0).next()
}
