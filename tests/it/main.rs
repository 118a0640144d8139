//! The one integration-test binary.

mod cage;
mod cli;
mod corpus_files;
mod corpus_pairs;
mod looks;
mod nrrd;
mod obj;
mod rules;
mod sequence;
mod support;
mod svx;
