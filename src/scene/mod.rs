//! What is drawn and from where.

mod builtin;
