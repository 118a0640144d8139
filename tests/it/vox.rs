//! MagicaVoxel files.
