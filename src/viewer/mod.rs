//! The interactive viewer: one core, and two front ends that only show it and pass on input.
//!
//! A front end sends [`Action`]s to a [`session::Session`], which runs on a thread of its own and answers
//! with frames and a [`status::Status`]. `session.rs` is the place to start.

mod action;
pub mod bench;
mod command;
mod controls;
mod cuts;
mod document;
mod orbit;
mod pacing;
mod playback;
pub mod serve;
mod session;
mod shortcuts;
mod state;
mod status;
mod views;
pub mod window;

use action::Action;
pub use command::flag_words;
pub use document::{Document, Source, Start};
