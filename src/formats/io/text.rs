//! Whole files, and bytes as text.

use std::borrow::Cow;
use std::io::Read;
use std::path::Path;

use super::open_file;
use crate::{Error, Result};

/// The largest file. It also keeps every count below 2³².
const MAX_BYTES: u64 = 4 << 30;

/// The whole of a file.
pub(in crate::formats) fn read_bytes(path: &Path) -> Result<Vec<u8>> {
    let (file, length) = open_file(path)?;
    if length > MAX_BYTES {
        let cause = format!("the file has {length} bytes, and the limit is {} GiB", MAX_BYTES >> 30);
        return Err(Error::input(cause, "export a coarser mesh").in_file(path));
    }
    let mut bytes = Vec::with_capacity(length as usize);
    file.take(length).read_to_end(&mut bytes).map_err(|error| Error::reading(path, &error))?;
    Ok(bytes)
}

/// UTF-8, or what a byte order mark says. A stray byte, such as a Latin-1 letter in a comment, becomes U+FFFD.
pub(in crate::formats) fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// The text of a file.
pub(crate) fn read_text(path: &Path) -> Result<String> {
    let text = decode(&read_bytes(path)?).into_owned();
    if text.bytes().take(2).any(|byte| byte == 0) {
        let cause = "it is no text, or it is UTF-16 with no byte order mark";
        return Err(Error::input(cause, "save it as UTF-8").in_file(path));
    }
    Ok(text)
}
