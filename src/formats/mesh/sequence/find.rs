//! Turns a folder, a pattern, a glob or one file's name into the files of exactly one sequence.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use super::name::{Numbered, matches_glob, without_extension};
use crate::formats::io::{folder_of, has_extension, kind_of};
use crate::{Error, FramePattern, Result};

/// The largest frame number, which an `f64` still holds exactly.
const MAX_FRAME: u64 = 999_999_999_999_999;

/// A frame's number and its file.
pub(super) type Frame = (i64, PathBuf);

/// A file or folder that is not hidden.
struct Entry {
    name: String,
    path: PathBuf,
}

impl Entry {
    /// The name of an OBJ file without its extension.
    fn stem(&self) -> Option<&str> {
        has_extension(&self.path, "obj").then(|| without_extension(&self.name))
    }
}

type Member<'a> = (Numbered<'a>, &'a Entry);

/// At least one frame, in rising order. A name that exists is never taken for a pattern.
pub(super) fn frames(mesh: &Path) -> Result<Vec<Frame>> {
    let frames = search(mesh).map_err(|error| error.in_file(mesh))?;
    warn_of_gaps(mesh, &frames);
    Ok(frames)
}

fn search(mesh: &Path) -> Result<Vec<Frame>> {
    let name = mesh.file_name().unwrap_or_default().to_string_lossy();
    let is_glob = name.contains(['*', '?']) && !mesh.exists();
    let open_ended = is_glob && mesh.extension().is_none_or(|end| end.to_string_lossy().contains(['*', '?']));
    if mesh.is_dir() {
        let entries = list(mesh)?;
        only_sequence(entries.iter())?.ok_or_else(|| no_match("the folder holds no OBJ file", "", &entries))
    } else if !has_extension(mesh, "obj") && !open_ended {
        Err(unsupported(mesh))
    } else if is_glob {
        by_glob(&name, &list(folder_of(mesh))?)
    } else if let Some(pattern) = FramePattern::parse(mesh).filter(|_| !mesh.exists()) {
        by_pattern(&pattern, &name, &list(folder_of(mesh))?)
    } else {
        Ok(vec![(0, mesh.to_owned())])
    }
}

fn unsupported(mesh: &Path) -> Error {
    match fs::metadata(mesh) {
        Err(error) if mesh.extension().is_none() => Error::reading(mesh, &error),
        _ => Error::input(
            format!("cannot read an animation from {}", kind_of(mesh)),
            "export it as OBJ, and give a folder of .obj files, a pattern such as run_####.obj, or one .obj file",
        ),
    }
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

fn by_glob(glob: &str, entries: &[Entry]) -> Result<Vec<Frame>> {
    let matches = |entry: &&Entry| {
        matches_glob(glob, &entry.name) || entry.stem().is_some_and(|stem| matches_glob(without_extension(glob), stem))
    };
    only_sequence(entries.iter().filter(matches))?
        .ok_or_else(|| no_match("no OBJ file matches the pattern", glob, entries))
}

fn by_pattern(pattern: &FramePattern, name: &str, entries: &[Entry]) -> Result<Vec<Frame>> {
    let width = usize::from(pattern.width);
    let members = entries.iter().filter_map(|entry| Some((Numbered::matching(entry.stem()?, pattern)?, entry)));
    let (members, short): (Vec<Member>, Vec<Member>) = members.partition(|(name, _)| name.number.len() >= width);
    if members.is_empty() {
        return Err(no_match("no file matches the pattern", name, entries));
    }
    if !short.is_empty() {
        log::warn!(
            "{name} leaves out files with fewer digits: {}",
            some_of(short.iter().map(|(_, entry)| &entry.name))
        );
    }
    // Beside both run_1.obj and run_0001.obj, the padding chooses.
    in_order(&members).or_else(|error| {
        let exact: Vec<Member> = members.iter().copied().filter(|(name, _)| name.is_padded_to(width)).collect();
        if exact.is_empty() { Err(error) } else { in_order(&exact) }
    })
}

/// The one sequence among some files, or else their one unnumbered OBJ as a still. `None` if there is no OBJ.
fn only_sequence<'a>(entries: impl Iterator<Item = &'a Entry>) -> Result<Option<Vec<Frame>>> {
    let mut sequences = BTreeMap::<_, Vec<Member>>::new();
    let mut stills = Vec::new();
    for (stem, entry) in entries.filter_map(|entry| Some((entry.stem()?, entry))) {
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
            format!("the OBJ files have no frame numbers: {}", some_of(stills.iter().map(|entry| &entry.name))),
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
    let (Numbered { prefix, suffix, .. }, first) = members[0];
    let width = members.iter().map(|(name, _)| name.number.len()).min().unwrap_or(1);
    match members.len() {
        1 => first.name.clone(),
        count => format!("{prefix}{}{suffix}.obj ({count} frames)", "#".repeat(width)),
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

fn no_match(cause: &str, wanted: &str, entries: &[Entry]) -> Error {
    let mut nearest: Vec<&Entry> = entries.iter().collect();
    nearest.sort_by_cached_key(|entry| (entry.stem().is_none(), strsim::levenshtein(wanted, &entry.name)));
    let names: Vec<&str> = nearest.iter().take(4).map(|entry| &entry.name[..]).collect();
    match names[..] {
        [] => Error::input(format!("{cause}: the folder is empty"), "check the path"),
        _ => Error::input(cause, format!("check it against the nearest names: {}", names.join(", "))),
    }
}

fn warn_of_gaps(mesh: &Path, frames: &[Frame]) {
    let between = frames.windows(2).map(|pair| (pair[0].0 + 1, pair[1].0 - 1)).filter(|(first, last)| first <= last);
    let gaps =
        some_of(between.map(|(first, last)| if first == last { first.to_string() } else { format!("{first}-{last}") }));
    if !gaps.is_empty() {
        log::warn!("{}: frames are missing: {gaps}; the frames on either side are blended there", mesh.display());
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
