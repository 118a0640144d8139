//! The flags that several commands share.

pub(super) mod binding;
pub(super) mod farm;
pub(super) mod frames;
pub(super) mod input;
pub(super) mod light;
pub(super) mod look;
pub(super) mod view;
