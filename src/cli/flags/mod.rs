//! The flags that several commands share. Those of the library's options are made from their declarations.

pub(super) mod farm;
pub(super) mod frames;
pub(super) mod input;
pub(super) mod options;
