//! The one error type. Every error states a cause and a remedy, and names its file if it has one.

use std::fmt;
use std::io;
use std::path::Path;

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Whose fault an [`Error`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// Bad usage or bad input. The command line exits with 2.
    Input,
    /// A device, memory or disk failure. The command line exits with 3.
    Resource,
}

/// A failure, worded for the person who has to mend it.
#[derive(Clone, Debug)]
pub struct Error {
    kind: ErrorKind,
    file: Option<String>,
    place: Option<String>,
    cause: String,
    remedy: String,
}

impl Error {
    /// Bad usage or bad input. Both parts are clauses without a full stop.
    pub fn input(cause: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { kind: ErrorKind::Input, file: None, place: None, cause: cause.into(), remedy: remedy.into() }
    }

    /// A device, memory or disk failure. Both parts are clauses without a full stop.
    pub fn resource(cause: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { kind: ErrorKind::Resource, ..Self::input(cause, remedy) }
    }

    /// Names the file at fault, unless the error names one already. An empty path is none.
    #[must_use]
    pub fn in_file(mut self, path: impl AsRef<Path>) -> Self {
        self.file = self.file.or_else(|| Some(path.as_ref().display().to_string()).filter(|file| !file.is_empty()));
        self
    }

    /// Whose fault this is.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The file at fault, if it names one.
    pub fn file(&self) -> Option<&Path> {
        self.file.as_deref().map(Path::new)
    }

    /// Rewords the remedy. A front end puts its own names for the [options](crate::options) there.
    #[must_use]
    pub fn map_remedy(self, reword: impl FnOnce(&str) -> String) -> Self {
        Self { remedy: reword(&self.remedy), ..self }
    }

    /// Names the line at fault, counted from 1.
    pub(crate) fn at_line(mut self, line: usize) -> Self {
        self.place = Some(format!("line {line}"));
        self
    }

    /// Names the byte at fault, counted from 0.
    pub(crate) fn at_offset(mut self, offset: u64) -> Self {
        self.place = Some(format!("byte {offset}"));
        self
    }

    /// Puts the line of a scene file before all that the error says, which may name another file.
    pub(crate) fn named_in(self, path: &Path, line: usize) -> Self {
        let parts = [self.file, self.place, Some(self.cause)].into_iter().flatten().collect::<Vec<_>>();
        Self { file: None, place: None, cause: parts.join(": "), ..self }.in_file(path).at_line(line)
    }

    /// A file could not be opened or read.
    pub(crate) fn reading(path: &Path, error: &io::Error) -> Self {
        let cause = format!("cannot be read: {error}");
        match error.kind() {
            io::ErrorKind::NotFound | io::ErrorKind::NotADirectory => Self::input(cause, "check the path"),
            io::ErrorKind::IsADirectory => Self::input(cause, "name a file instead"),
            io::ErrorKind::PermissionDenied => Self::input(cause, "check its permissions"),
            _ => Self::resource(cause, "check the disk or network share that holds it"),
        }
        .in_file(path)
    }

    /// A file could not be created or written.
    pub(crate) fn writing(path: &Path, error: &io::Error) -> Self {
        let cause = format!("cannot be written: {error}");
        match error.kind() {
            io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded | io::ErrorKind::FileTooLarge => {
                Self::resource(cause, "free some space, or write to another disk")
            }
            _ => Self::resource(cause, "choose a path in a folder that you may write to"),
        }
        .in_file(path)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for part in [&self.file, &self.place].into_iter().flatten() {
            write!(f, "{part}: ")?;
        }
        write!(f, "{}; {}", self.cause, self.remedy)
    }
}

impl std::error::Error for Error {}
