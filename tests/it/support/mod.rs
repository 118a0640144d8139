//! What several test modules share.

pub mod blocks;
pub mod cells;
pub mod command;
pub mod corpus;
pub mod files;
pub mod gltf;
pub mod models;
pub mod mutation;
pub mod oracle;
pub mod pairs;
pub mod pictures;
pub mod textures;
pub mod tracing;
pub mod vdb;
pub mod vox;
pub mod voxels;
pub mod warnings;
