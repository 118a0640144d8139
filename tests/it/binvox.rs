//! binvox files.
