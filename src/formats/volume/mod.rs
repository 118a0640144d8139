//! Voxel files, and the transfer functions that go with them.

mod array;
mod binvox;
mod content;
mod conversion;
mod cubes;
mod dense;
mod export;
mod field;
mod grids;
mod imported;
mod nifti;
mod nrrd;
mod nvdb;
mod request;
mod series;
mod sparse;
mod svx;
mod table;
mod transfer;
mod vdb;
mod vox;

pub use self::array::VoxelArray;
pub(crate) use self::content::Content;
pub(crate) use self::conversion::Conversion;
pub(crate) use self::export::Export;
pub use self::grids::Grids;
pub(crate) use self::sparse::is_color_name;
pub use self::table::OpenOptions;
