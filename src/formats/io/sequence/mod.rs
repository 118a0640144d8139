//! Turns a folder, a pattern, a glob or one file's name into the files of exactly one sequence.

mod name;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use self::name::{Numbered, matches_glob, without_extension};
use super::{folder_of, has_extension, kind_of};
use crate::{Error, FramePattern, Result};

/// The largest frame number, which an `f64` still holds exactly.
const MAX_FRAME: u64 = 999_999_999_999_999;
const WILD: [char; 2] = ['*', '?'];

/// A frame's number and its file.
pub type Frame = (i64, PathBuf);

/// The files that may be the frames of one kind of sequence.
pub struct Sequences {
    /// Where a folder has sequences of several, the first is taken.
    pub extensions: &'static [&'static str],
    /// For messages: what one frame holds, its formats, what is read from them all, and the ways to give that.
    pub frame: &'static str,
    pub formats: &'static str,
    pub whole: &'static str,
    pub remedy: &'static str,
    /// What shows where frames are missing.
    pub in_gaps: &'static str,
}

/// A file or folder that is not hidden.
struct Entry {
    name: String,
    path: PathBuf,
}

impl Entry {
    /// The name without its extension, if that is one of these.
    fn stem(&self, extensions: &[&str]) -> Option<&str> {
        extensions
            .iter()
            .any(|extension| has_extension(&self.path, extension))
            .then(|| without_extension(&self.name, extensions))
    }
}

type Member<'a> = (Numbered<'a>, &'a Entry);

impl Sequences {
    /// Whether a name stands for other files than itself: a folder, or a pattern with one of these extensions.
    pub fn is_pattern(&self, path: &Path) -> bool {
        let is_wild = || is_glob(path) || FramePattern::parse(path).is_some();
        path.is_dir() || (!path.exists() && is_wild() && !self.extensions_of(path).is_empty())
    }

    /// At least one frame, in rising order. A name that exists is never taken for a pattern.
    pub fn frames(&self, path: &Path) -> Result<Vec<Frame>> {
        let frames = self.search(path).map_err(|error| error.in_file(path))?;
        warn_of_gaps(path, &frames, self.in_gaps);
        Ok(frames)
    }

    /// Those that a name may stand for.
    fn extensions_of(&self, path: &Path) -> Vec<&'static str> {
        let is_open_ended = is_glob(path) && path.extension().is_none_or(|end| end.to_string_lossy().contains(WILD));
        self.extensions.iter().copied().filter(|extension| is_open_ended || has_extension(path, extension)).collect()
    }

    /// As [`Sequences::frames`], with no warning of gaps.
    pub fn search(&self, path: &Path) -> Result<Vec<Frame>> {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let extensions = self.extensions_of(path);
        let pattern = FramePattern::parse(path).filter(|_| !path.exists());
        if !self.is_pattern(path) {
            return if extensions.is_empty() { Err(self.unsupported(path)) } else { Ok(vec![(0, path.to_owned())]) };
        }
        let entries = list(if path.is_dir() { path } else { folder_of(path) })?;
        let (found, cause) = match pattern {
            _ if path.is_dir() => {
                (first_sequence(entries.iter(), self.extensions)?, format!("the folder holds no {} file", self.formats))
            }
            Some(pattern) if !is_glob(path) => {
                (by_pattern(&pattern, &name, &extensions, &entries)?, "no file matches the pattern".to_owned())
            }
            _ => (by_glob(&name, &extensions, &entries)?, format!("no {} matches the pattern", self.frame)),
        };
        found.ok_or_else(|| self.no_match(&cause, if path.is_dir() { "" } else { &name }, &entries))
    }

    fn unsupported(&self, path: &Path) -> Error {
        match fs::metadata(path) {
            Err(error) if path.extension().is_none() => Error::reading(path, &error),
            _ => Error::input(format!("cannot read {} from {}", self.whole, kind_of(path)), self.remedy),
        }
    }

    fn no_match(&self, cause: &str, wanted: &str, entries: &[Entry]) -> Error {
        let mut nearest: Vec<&Entry> = entries.iter().collect();
        let distance =
            |entry: &&Entry| (entry.stem(self.extensions).is_none(), strsim::levenshtein(wanted, &entry.name));
        nearest.sort_by_cached_key(distance);
        let names: Vec<&str> = nearest.iter().take(4).map(|entry| &entry.name[..]).collect();
        match names[..] {
            [] => Error::input(format!("{cause}: the folder is empty"), "check the path"),
            _ => Error::input(cause, format!("check it against the nearest names: {}", names.join(", "))),
        }
    }
}

fn is_glob(path: &Path) -> bool {
    path.file_name().unwrap_or_default().to_string_lossy().contains(WILD) && !path.exists()
}

/// Sorted by name. Hidden files are left out, as macOS puts a `._` twin beside each file on other systems' disks.
fn list(folder: &Path) -> Result<Vec<Entry>> {
    let failed = |error| Error::reading(folder, &error);
    let mut entries = Vec::new();
    for entry in fs::read_dir(folder).map_err(failed)? {
        let entry = entry.map_err(failed)?;
        entries.push(Entry { name: entry.file_name().to_string_lossy().into_owned(), path: entry.path() });
    }
    entries.retain(|entry| !entry.name.starts_with('.'));
    entries.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(entries)
}

fn by_glob(glob: &str, extensions: &[&str], entries: &[Entry]) -> Result<Option<Vec<Frame>>> {
    let matches = |entry: &&Entry| {
        matches_glob(glob, &entry.name)
            || entry.stem(extensions).is_some_and(|stem| matches_glob(without_extension(glob, extensions), stem))
    };
    first_sequence(entries.iter().filter(matches), extensions)
}

fn by_pattern(
    pattern: &FramePattern,
    name: &str,
    extensions: &[&str],
    entries: &[Entry],
) -> Result<Option<Vec<Frame>>> {
    let width = usize::from(pattern.width);
    let members = entries
        .iter()
        .filter_map(|entry| Some((Numbered::matching(entry.stem(extensions)?, pattern, extensions)?, entry)));
    let (members, short): (Vec<Member>, Vec<Member>) = members.partition(|(name, _)| name.number.len() >= width);
    if members.is_empty() {
        return Ok(None);
    }
    if !short.is_empty() {
        log::warn!(
            "{name} leaves out files with fewer digits: {}",
            some_of(short.iter().map(|(_, entry)| &entry.name))
        );
    }
    // Beside both run_1.obj and run_0001.obj, the padding chooses.
    in_order(&members)
        .or_else(|error| {
            let exact: Vec<Member> = members.iter().copied().filter(|(name, _)| name.is_padded_to(width)).collect();
            if exact.is_empty() { Err(error) } else { in_order(&exact) }
        })
        .map(Some)
}

/// That of the first extension that has several frames, or else a still.
fn first_sequence<'a>(
    entries: impl Iterator<Item = &'a Entry> + Clone,
    extensions: &[&str],
) -> Result<Option<Vec<Frame>>> {
    let found = extensions.iter().filter_map(|extension| only_sequence(entries.clone(), extension).transpose());
    found.min_by_key(|frames| !frames.as_ref().is_ok_and(|frames| frames.len() > 1)).transpose()
}

/// The one sequence among the files of an extension, if there are any, or else their one unnumbered file as a still.
fn only_sequence<'a>(entries: impl Iterator<Item = &'a Entry>, extension: &str) -> Result<Option<Vec<Frame>>> {
    let mut sequences = BTreeMap::<_, Vec<Member>>::new();
    let mut stills = Vec::new();
    for (stem, entry) in entries.filter_map(|entry| Some((entry.stem(&[extension])?, entry))) {
        match Numbered::split(stem) {
            Some(name) => sequences.entry((name.prefix, name.suffix)).or_default().push((name, entry)),
            None => stills.push(entry),
        }
    }
    match (&sequences.into_values().collect::<Vec<_>>()[..], &stills[..]) {
        ([], []) => Ok(None),
        ([], [still]) => Ok(Some(vec![(0, still.path.clone())])),
        ([members], _) => in_order(members).map(Some),
        ([], _) => Err(Error::input(
            format!(
                "the .{extension} files have no frame numbers: {}",
                some_of(stills.iter().map(|entry| &entry.name))
            ),
            "name one of them, or number them",
        )),
        (several, _) => Err(Error::input(
            format!("there are {} sequences: {}", several.len(), some_of(several.iter().map(|one| describe(one)))),
            "give the pattern of one of them",
        )),
    }
}

/// A pattern that selects a sequence, and its length.
fn describe(members: &[Member]) -> String {
    let (Numbered { prefix, number, suffix }, first) = members[0];
    let width = members.iter().map(|(name, _)| name.number.len()).min().unwrap_or(1);
    let extension = &first.name[prefix.len() + number.len() + suffix.len()..];
    match members.len() {
        1 => first.name.clone(),
        count => format!("{prefix}{}{suffix}{extension} ({count} frames)", "#".repeat(width)),
    }
}

fn in_order(members: &[Member]) -> Result<Vec<Frame>> {
    let mut frames = BTreeMap::new();
    for (name, entry) in members {
        let Some(frame) = name.number.parse::<i64>().ok().filter(|frame| frame.unsigned_abs() <= MAX_FRAME) else {
            let cause = format!("the frame number of {} is above {MAX_FRAME}", entry.name);
            return Err(Error::input(cause, "number the files from 1"));
        };
        if let Some(twin) = frames.insert(frame, entry) {
            let cause = format!("{} and {} are both frame {frame}", twin.name, entry.name);
            return Err(Error::input(cause, "remove one, or give a pattern with the padding that you mean"));
        }
    }
    Ok(frames.into_iter().map(|(frame, entry)| (frame, entry.path.clone())).collect())
}

fn warn_of_gaps(path: &Path, frames: &[Frame], in_gaps: &str) {
    let between = frames.windows(2).map(|pair| (pair[0].0 + 1, pair[1].0 - 1)).filter(|(first, last)| first <= last);
    let gaps =
        some_of(between.map(|(first, last)| if first == last { first.to_string() } else { format!("{first}-{last}") }));
    if !gaps.is_empty() {
        log::warn!("{}: frames are missing: {gaps}; {in_gaps}", path.display());
    }
}

/// The first few items of a list, and how many more it has.
fn some_of(mut items: impl Iterator<Item = impl ToString>) -> String {
    let shown = items.by_ref().take(12).map(|item| item.to_string()).collect::<Vec<_>>().join(", ");
    match items.count() {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}
