//! `.svx`: an octree with all its mips, read a page at a time. `docs/svx.md` is the specification.
//!
//! Every file that a release has written must open in all later ones. Add to the format only in the
//! ways that the specification leaves open, and never change the meaning of a byte.

mod arithmetic;
mod bake;
mod block;
mod bricks;
mod channels;
mod coding;
mod file;
mod header;
mod page;
mod predictive;
mod source;
mod write;

pub(super) use self::source::read;
pub(super) use self::write::write;
use crate::volume::BrickKey;
use crate::{Error, Layout};

/// A page belongs to a node, its *owner*, and holds the 4³ nodes that lie this many levels below it.
const PAGE_DEPTH: u32 = 2;
/// The nodes in a page.
const SLOTS: usize = 64;

/// The owner of the page that holds the root. Like its one child, it lies above the volume's own levels.
fn top(layout: &Layout) -> BrickKey {
    BrickKey::root(layout).parent().parent()
}

/// A node's place in its page.
fn slot(key: BrickKey) -> usize {
    8 * key.parent().octant() + key.octant()
}

/// The file's bytes are not what any writer has written.
fn damaged(what: impl std::fmt::Display, offset: u64) -> Error {
    Error::input(format!("the file is damaged: {what}"), "copy it again, or bake it again").at_offset(offset)
}
