//! Readers and writers. A file's extension, in any letter case, chooses its format.
//!
//! A reader gives the file's content or an error that names the file. It never panics, and it
//! allocates only for bytes that the file really has.

mod io;
mod mesh;
mod picture;
mod volume;

pub use self::io::guard::InputGuard;
pub(crate) use self::io::has_extension;
pub use self::io::pattern::FramePattern;
pub(crate) use self::io::text::read_text;
pub(crate) use self::mesh::{is_rig, open_mapped, vertex_colors};
pub(crate) use self::picture::environment::read_environment;
pub(crate) use self::volume::{Content, Conversion, Export, is_color_name};
pub use self::volume::{Grids, OpenOptions, VoxelArray};
