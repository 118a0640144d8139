//! NanoVDB files.
