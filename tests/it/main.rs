//! The one integration-test binary.

mod corpus_files;
mod nrrd;
mod obj;
mod sequence;
mod support;
