//! What several test modules share.

pub mod corpus;
pub mod files;
pub mod mutation;
pub mod warnings;
