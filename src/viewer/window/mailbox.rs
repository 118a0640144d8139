//! Carries frames from a session's thread to the window's.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use shellvox::{Picture, Result};

use crate::viewer::session::{Frame, Sink};
use crate::viewer::status::Status;

type Messages = (Option<Status>, Option<Frame>);

/// The newest status and frame. Clones share them.
#[derive(Clone)]
pub struct Mailbox {
    letters: Arc<Mutex<Messages>>,
    /// Returns false if nobody is left to wake.
    wake: Arc<dyn Fn() -> bool + Send + Sync>,
}

impl Mailbox {
    pub fn new(wake: impl Fn() -> bool + Send + Sync + 'static) -> Self {
        Self { letters: Arc::default(), wake: Arc::new(wake) }
    }

    fn letters(&self) -> MutexGuard<'_, Messages> {
        self.letters.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn take(&self) -> Messages {
        std::mem::take(&mut self.letters())
    }
}

impl Sink for Mailbox {
    /// The next frame is drawn while the last is painted.
    const FRAMES_AHEAD: u32 = 1;

    fn show(&mut self, status: Status, frame: Option<Frame>) -> bool {
        let mut letters = self.letters();
        *letters = (Some(status), frame.or(letters.1.take()));
        drop(letters);
        (self.wake)()
    }

    /// Writes to the working folder, under the first free name.
    fn save(&mut self, picture: &Picture) -> Result<String> {
        let mut names = (1..u32::MAX).map(|number| PathBuf::from(format!("shellvox-{number:04}.png")));
        let name = names.find(|name| !name.exists()).unwrap_or_default();
        picture.save(&name)?;
        Ok(format!("Saved {}", std::path::absolute(&name).unwrap_or(name).display()))
    }
}
