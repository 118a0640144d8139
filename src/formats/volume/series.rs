//! Opens all that changes with time or glows: a sequence of files, the volumes of one, and the heat beside smoke.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use glam::IVec3;

use super::request::Request;
use super::sparse::Extras;
use super::table::{Moments, VOLUMES, read_moments};
use crate::volume::Frames;
use crate::{Error, Layout, OpenOptions, Result, Volume};

impl Volume {
    /// As [`Volume::open_with`], with all that a picture can show.
    ///
    /// `path` may also be a folder or a pattern such as `smoke.####.vdb`. That, a file with several volumes, and an
    /// animated `.vox` have [`Volume::frames`], each of which is checked now and read again when it is needed. Their
    /// own voxels hold whatever any frame does. Smoke gets its file's `flame` or `temperature` as a second channel.
    ///
    /// # Errors
    /// As [`Volume::open_with`], or the frames differ in kind.
    pub fn open_all(path: impl AsRef<Path>, options: &OpenOptions) -> Result<Self> {
        Self::open_frames(path.as_ref(), options, true)
    }

    /// Whether a name is a pattern of voxel files, or a folder that holds a sequence of them.
    pub fn is_sequence(path: &Path) -> bool {
        VOLUMES.is_pattern(path) && (!path.is_dir() || VOLUMES.search(path).is_ok_and(|frames| frames.len() > 1))
    }

    /// Without its heat, smoke stays on its own grid.
    pub(crate) fn open_frames(path: &Path, options: &OpenOptions, with_heat: bool) -> Result<Self> {
        let grid = options.grid.clone();
        let (numbers, files): (Vec<i64>, Vec<PathBuf>) = match VOLUMES.is_pattern(path) && !Self::needs_importer(path) {
            true => VOLUMES.frames(path)?.into_iter().unzip(),
            false => (vec![0], vec![path.to_owned()]),
        };
        if let [file] = &files[..] {
            let volume = match read_moments(
                Request { path: file, output: None, grid: grid.as_deref() },
                Extras { with_heat, ..Extras::default() },
            )? {
                Moments::One(volumes) => Self::stacked(volumes),
                Moments::Several(frames) => Self::of_frames(frames),
            };
            return volume.map_err(|error| error.in_file(file));
        }
        let files: Arc<[PathBuf]> = files.into();
        let paths = files.clone();
        let indices = |layout: &Layout| {
            let first = IVec3::from(layout.meaning().first_index);
            [first, first.saturating_add_unsigned(layout.size() - 1)]
        };
        let read = move |index: usize, layout: Option<&Layout>| match read_moments(
            Request { path: &paths[index], output: None, grid: grid.as_deref() },
            Extras { with_heat, is_quiet: true, indices: layout.map(indices) },
        )? {
            Moments::One(volumes) => Ok(volumes),
            Moments::Several(_) => {
                Err(Error::input("a frame has frames of its own", "open that file alone").in_file(&paths[index]))
            }
        };
        Self::of_frames(Frames { numbers: numbers.into(), files, read: Arc::new(read) })
            .map_err(|error| error.in_file(path))
    }
}
