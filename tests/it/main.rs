//! The one integration-test binary.

mod align;
mod appearance;
mod binvox;
mod cage;
mod cli;
mod coarse;
mod corpus_cages;
mod corpus_files;
mod corpus_meshes;
mod corpus_pairs;
mod corpus_volumes;
mod cubes;
mod export;
mod looks;
mod mapped;
mod mesh_colors;
mod mesh_files;
mod nifti;
mod nrrd;
mod nvdb;
mod obj;
mod peers;
mod posed;
mod rules;
mod sequence;
mod solid;
mod streaming;
mod support;
mod svx;
mod vdb;
#[cfg(all(feature = "viewer", target_os = "linux"))]
mod viewer;
mod views;
mod vox;
mod voxelize;
