//! Writes a volume of any size in bounded memory.
//!
//! The tree is cut into jobs of 128³ voxels, in depth-first order. All cores bake one batch of jobs while
//! the batch before it is written and the levels above it are joined. Only the list of jobs grows with the
//! model, by some bytes for each.

use std::fs::File;
use std::io::{self, BufWriter, Seek, Write};
use std::path::Path;

use rayon::prelude::*;

use super::bake::{self, Subtree};
use super::block::Block;
use super::coding::Coding;
use super::file::{MAX_HEADER_BYTES, PREAMBLE_BYTES, preamble};
use super::{header, top};
use crate::formats::io::write_atomically;
use crate::volume::BrickKey;
use crate::{Error, Layout, Result, Volume};

/// A job is the subtree of a node of this level.
const JOB_LEVEL: u32 = 4;
/// The jobs of one batch hold this many bytes of voxels if they are full, or the batch has only one.
const BATCH_BYTES: usize = 256 << 20;

pub(in crate::formats) fn write(volume: &Volume, path: &Path, progress: &(dyn Fn(f64) + Sync)) -> Result<()> {
    let volume = &volume.joined()?;
    write_atomically(path, |file| {
        let steps = plan(volume, top(volume.layout()))?;
        let mut writer = Writer { volume, path, file, open: Vec::new() };
        writer.put(&[0; PREAMBLE_BYTES])?;
        let mut baked = Vec::new();
        let mut done = 0;
        for batch in batches(&steps, volume.layout()) {
            let (written, next) = rayon::join(|| writer.take(baked), || bake_batch(volume, batch));
            done += written?;
            progress(done as f64 / steps.len() as f64);
            baked = next?;
        }
        writer.take(baked)?;
        writer.finish()
    })?;
    progress(1.0);
    Ok(())
}

/// How a node's subtree comes about.
#[derive(Clone, Copy)]
enum Step {
    /// It is one value, which takes no work.
    Constant(BrickKey),
    Job(BrickKey),
    /// From the eight subtrees before it.
    Join(BrickKey),
}

/// The steps that make the subtree at `key`, children first.
fn plan(volume: &Volume, key: BrickKey) -> Result<Vec<Step>> {
    if bake::constant(volume, key)?.is_some() {
        return Ok(vec![Step::Constant(key)]);
    }
    if key.level <= JOB_LEVEL {
        return Ok(vec![Step::Job(key)]);
    }
    let below: Vec<_> = key.children().into_par_iter().map(|child| plan(volume, child)).collect::<Result<_>>()?;
    Ok(below.into_iter().flatten().chain([Step::Join(key)]).collect())
}

fn batches<'a>(steps: &'a [Step], layout: &Layout) -> impl Iterator<Item = &'a [Step]> {
    let voxel_bytes: usize = layout.channels().iter().map(|channel| channel.value_type.bytes()).sum();
    let job_voxels = BrickKey { level: JOB_LEVEL, ..top(layout) }.region_at(0).count();
    let most = (BATCH_BYTES / (job_voxels * voxel_bytes)).max(1);
    let mut jobs = 0_usize;
    steps.split_inclusive(move |step| {
        let is_job = matches!(step, Step::Job(_));
        jobs += usize::from(is_job);
        is_job && jobs.is_multiple_of(most)
    })
}

/// A step, after the work that needs no other step.
enum Baked {
    Whole(Box<Subtree>),
    Join(BrickKey),
}

fn bake_batch(volume: &Volume, steps: &[Step]) -> Result<Vec<Baked>> {
    let bake = |&step: &Step| match step {
        Step::Constant(key) | Step::Job(key) => Ok(Baked::Whole(Box::new(bake::subtree(volume, key)?))),
        Step::Join(key) => Ok(Baked::Join(key)),
    };
    steps.par_iter().with_max_len(1).map(bake).collect()
}

struct Writer<'a, 'file> {
    volume: &'a Volume,
    path: &'a Path,
    file: &'a mut BufWriter<&'file File>,
    /// The subtrees that are written and wait for their parents: at most eight for each level.
    open: Vec<Subtree>,
}

impl Writer<'_, '_> {
    /// Writes the next steps, and counts them.
    fn take(&mut self, steps: Vec<Baked>) -> Result<usize> {
        let count = steps.len();
        for step in steps {
            let mut tree = match step {
                Baked::Whole(tree) => *tree,
                Baked::Join(key) => bake::join(self.volume, key, self.open.split_off(self.open.len() - 8)),
            };
            self.put(&std::mem::take(&mut tree.unwritten))?;
            self.open.push(tree);
        }
        Ok(count)
    }

    /// Writes the header after the last page, and the preamble in the room that was left for it.
    fn finish(mut self) -> Result<()> {
        let tree = &self.open[0];
        let start = PREAMBLE_BYTES as u64;
        let index = tree.page.expect("the top always has a page");
        let header = header::encode(self.volume.layout(), Block { offset: start + index.offset, ..index }, tree.totals);
        if header.len() > MAX_HEADER_BYTES as usize {
            return Err(Error::input("the channels' names take over 16 MiB", "shorten them").in_file(self.path));
        }
        let block = Block::of(&header, start + tree.length);
        self.put(&header)?;
        self.file.rewind().map_err(|error| self.failed(&error))?;
        self.put(&preamble(Coding::suiting(self.volume.layout()), block.offset + u64::from(block.length), block))
    }

    fn put(&mut self, bytes: &[u8]) -> Result<()> {
        self.file.write_all(bytes).map_err(|error| self.failed(&error))
    }

    /// Names the first byte that did not fit.
    fn failed(&self, error: &io::Error) -> Error {
        let error = Error::writing(self.path, error);
        match self.file.get_ref().metadata() {
            Ok(written) => error.at_offset(written.len()),
            Err(_) => error,
        }
    }
}
