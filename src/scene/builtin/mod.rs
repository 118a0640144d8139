//! Models that the program generates.
