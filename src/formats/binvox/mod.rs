//! binvox files.

use super::volumes::VolumeFormat;

pub(super) const FORMATS: &[VolumeFormat] = &[];
