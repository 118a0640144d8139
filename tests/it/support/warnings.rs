//! Catches the library's warnings. It is the test binary's one logger.

use std::cell::RefCell;
use std::sync::Once;

use log::{LevelFilter, Log, Metadata, Record};

thread_local! {
    static CAUGHT: RefCell<String> = const { RefCell::new(String::new()) };
}

struct Catcher;

impl Log for Catcher {
    fn enabled(&self, _: &Metadata) -> bool {
        true
    }

    fn log(&self, record: &Record) {
        CAUGHT.with_borrow_mut(|caught| *caught += &format!("{}\n", record.args()));
    }

    fn flush(&self) {}
}

/// The result of `work`, and the warnings that it logs on this thread, one a line.
pub fn with_warnings<T>(work: impl FnOnce() -> T) -> (T, String) {
    static INSTALL: Once = Once::new();
    INSTALL.call_once(|| {
        log::set_logger(&Catcher).unwrap();
        log::set_max_level(LevelFilter::Warn);
    });
    CAUGHT.take();
    (work(), CAUGHT.take())
}
