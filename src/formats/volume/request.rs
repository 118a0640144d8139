//! What a reader is asked for.

use std::path::Path;

#[derive(Clone, Copy)]
pub(super) struct Request<'a> {
    pub path: &'a Path,
    /// The file that the volume is only going to be saved to, if that is so.
    pub output: Option<&'a Path>,
    /// The grid that the user named.
    pub grid: Option<&'a str>,
}
