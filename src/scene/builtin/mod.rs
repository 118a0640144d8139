//! Models that the program generates.

mod koi;
