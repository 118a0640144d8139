//! A volume that changes with time.
//!
//! Its own voxels are the *envelope* of its frames: wherever any frame has something, so has that. Looks, cages and
//! cameras are made for the envelope, once. A frame is read when it is needed, onto the same grid.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use rayon::prelude::*;

use super::gather::{common_layout, gather, gather_exact, is_empty};
use super::{BRICK_VOXELS, Kind, Meaning};
use crate::{Error, Layout, Result, Role, ValueRange, Volume};

/// The frames that are read at once take about this much memory at most.
const MAX_BYTES_AT_ONCE: usize = 4 << 30;

type Step = Arc<dyn Fn(&Volume) -> Result<Volume> + Send + Sync>;
/// By a frame's position: the volume that is drawn, and perhaps its heat. A reader that is free to choose their box
/// takes that of the layout, which saves a copy.
type ReadFrame = Arc<dyn Fn(usize, Option<&Layout>) -> Result<Vec<Volume>> + Send + Sync>;

/// Frames, as their files have them.
#[derive(Clone)]
pub(crate) struct Frames {
    /// They rise.
    pub numbers: Arc<[i64]>,
    /// Each one's own file; or none, if one file has them all, and so no numbers of their own.
    pub files: Arc<[PathBuf]>,
    pub read: ReadFrame,
}

impl Frames {
    pub fn of_one_file(count: u64, read: impl Fn(usize) -> Result<Volume> + Send + Sync + 'static) -> Self {
        let read: ReadFrame = Arc::new(move |index, _| Ok(vec![read(index)?]));
        Self { numbers: (0..count as i64).collect(), files: Arc::default(), read }
    }
}

#[derive(Clone)]
pub(super) struct Series {
    frames: Frames,
    /// The grid that they are read onto, and what is then done to each.
    layout: Layout,
    steps: Vec<Step>,
    /// Of all frames.
    pub labels: Vec<i64>,
    frames_at_once: usize,
}

impl Volume {
    /// One volume with the channels of all these, and the exact numbers of the first.
    pub(crate) fn stacked(mut volumes: Vec<Self>) -> Result<Self> {
        if volumes.len() == 1 {
            return Ok(volumes.remove(0));
        }
        let layout = common_layout(&volumes)?;
        Ok(gather(layout.clone(), &volumes)?.with_exact(gather_exact(&layout, &volumes[0])?))
    }

    /// Reads every frame once, so that a broken one is found before any is drawn.
    pub(crate) fn of_frames(frames: Frames) -> Result<Self> {
        let mut envelope = Envelope::default();
        let mut next = 0;
        while next < frames.numbers.len() {
            let batch = next..(next + envelope.frames_at_once()).min(frames.numbers.len());
            next = batch.end;
            let read: Vec<Result<Vec<Self>>> =
                batch.clone().into_par_iter().map(|index| (frames.read)(index, None)).collect();
            envelope.add(batch.zip(read).map(|(index, volumes)| (frames.files.get(index), volumes)))?;
        }
        let frames_at_once = envelope.frames_at_once();
        let Envelope { volume, labels, range, .. } = envelope;
        let mut volume = volume.expect("a series has a frame");
        volume.survey = volume.survey.map(|survey| Arc::new(survey.widened(range.unwrap_or_default())));
        let (layout, labels) = (volume.layout().clone(), labels.into_iter().collect());
        volume.series = Some(Arc::new(Series { frames, layout, steps: Vec::new(), labels, frames_at_once }));
        Ok(volume.with_exact(None))
    }

    /// The numbers of its frames, rising; none unless it changes with time.
    pub fn frames(&self) -> &[i64] {
        self.series.as_ref().map_or(&[], |series| &series.frames.numbers)
    }

    /// One of its [`Volume::frames`] by its position, on its grid and with its look; or itself, if it has none.
    ///
    /// # Errors
    /// The frame can no longer be read.
    ///
    /// # Panics
    /// It has frames, but not that many.
    pub fn frame(&self, index: usize) -> Result<Self> {
        self.read_frame(index, true)
    }

    /// Only exports need it `with_exact` numbers.
    pub(crate) fn read_frame(&self, index: usize, with_exact: bool) -> Result<Self> {
        let Some(Series { frames, layout, steps, .. }) = self.series.as_deref() else { return Ok(self.clone()) };
        let volumes = (frames.read)(index, Some(layout))?;
        let own = volumes[0].layout();
        let is_in_place = (own.size(), own.channels()) == (layout.size(), layout.channels())
            && own.world_from_index().abs_diff_eq(layout.world_from_index(), 1e-9 * layout.voxel_edge());
        let frame = if is_in_place && volumes.len() == 1 {
            volumes[0].clone()
        } else {
            // A frame keeps its own palette and header.
            let Meaning { first_index, stored, space, stated_space, kind, ref unit, .. } = **layout.meaning();
            let kind = if matches!(own.meaning().kind, Kind::LevelSet { .. }) { own.meaning().kind } else { kind };
            let meaning = Meaning {
                first_index,
                stored,
                space,
                stated_space,
                kind,
                unit: unit.clone(),
                ..(**own.meaning()).clone()
            };
            let layout = layout.clone().with_meaning(meaning);
            let exact = with_exact.then(|| gather_exact(&layout, &volumes[0])).transpose()?.flatten();
            gather(layout, &volumes)?.with_exact(exact)
        };
        Ok(steps.iter().try_fold(frame, |frame, step| step(&frame))?.with_look_of(self))
    }

    /// Gives it the frames of another, each after a step.
    pub(super) fn with_frames_of(
        self,
        other: &Self,
        step: impl Fn(&Self) -> Result<Self> + Send + Sync + 'static,
    ) -> Self {
        let mut series = other.series.as_deref().cloned();
        if let Some(series) = &mut series {
            series.steps.push(Arc::new(step));
        }
        Self { series: series.map(Arc::new), ..self }
    }

    /// Refuses to let it stand for its frames.
    pub(crate) fn check_is_still(&self, remedy: &str) -> Result<()> {
        match self.frames().len() {
            0 => Ok(()),
            count => Err(Error::input(format!("the volume has {count} frames"), remedy)),
        }
    }

    /// The file of a frame, unless they share one.
    pub(crate) fn file_of_frame(&self, index: usize) -> Option<&PathBuf> {
        self.series.as_ref()?.frames.files.get(index)
    }

    /// How many of its frames may be held at once.
    pub(crate) fn frames_at_once(&self) -> usize {
        self.series.as_ref().map_or(1, |series| series.frames_at_once)
    }

    /// The numbers under which its frames play beside a mesh's. They begin with those, unless their own overlap them.
    pub(crate) fn frames_beside(&self, mesh: &[i64]) -> Vec<i64> {
        let shift = match (self.frames(), mesh) {
            ([first, .., last], [start, .., end]) if self.file_of_frame(0).is_none() || last < start || end < first => {
                start - first
            }
            _ => 0,
        };
        self.frames().iter().map(|number| number + shift).collect()
    }

    /// The position of the one among those that is nearest to a frame number, if it has any.
    pub(crate) fn frame_near(&self, mesh: &[i64], frame: f64) -> Option<usize> {
        let numbers = self.frames_beside(mesh);
        let earlier = numbers.array_windows().take_while(|&&[a, b]| frame > 0.5 * (a + b) as f64);
        (!numbers.is_empty()).then(|| earlier.count())
    }
}

/// What a frame holds, in the words of a message.
fn kind_of(volume: &Volume) -> String {
    let layout = volume.layout();
    let has_color = layout.find(Role::Red).is_some();
    let kind = match layout.meaning().kind {
        _ if layout.meaning().vector.is_some() => return "vectors".to_owned(),
        Kind::Plain if has_color => return "colours".to_owned(),
        Kind::Plain => "scalars",
        Kind::Fog => "fog",
        Kind::LevelSet { .. } => "a level set",
        Kind::Blocks => "voxel art",
    };
    format!("{kind}{}", if has_color { " with a colour" } else { "" })
}

/// What the frames so far have.
#[derive(Default)]
struct Envelope {
    volume: Option<Volume>,
    /// Of the first that is not empty.
    kind: Option<String>,
    labels: BTreeSet<i64>,
    range: Option<ValueRange>,
    /// Of the largest.
    bytes: Option<usize>,
}

impl Envelope {
    fn frames_at_once(&self) -> usize {
        self.bytes.map_or(1, |bytes| (MAX_BYTES_AT_ONCE / bytes.max(1)).clamp(1, rayon::current_num_threads().max(2)))
    }

    /// Each frame comes with its own file, if it has one.
    fn add<'a>(&mut self, frames: impl Iterator<Item = (Option<&'a PathBuf>, Result<Vec<Volume>>)>) -> Result<()> {
        let mut members = Vec::from_iter(self.volume.take());
        for (file, volumes) in frames {
            let volumes = volumes?;
            self.take_note(&volumes).map_err(|error| file.into_iter().fold(error, Error::in_file))?;
            members.extend(volumes);
        }
        self.volume = Some(gather(common_layout(&members)?, &members)?);
        Ok(())
    }

    fn take_note(&mut self, volumes: &[Volume]) -> Result<()> {
        let (main, kind) = (&volumes[0], kind_of(&volumes[0]));
        if let Some(first) = self.kind.as_ref().filter(|first| **first != kind && !is_empty(main)) {
            let cause = format!("the frame holds {kind}, but the first holds {first}");
            return Err(Error::input(cause, "write every frame alike, or choose one `grid`"));
        }
        self.kind = self.kind.take().or((!is_empty(main)).then_some(kind));
        self.labels.extend(main.labels()?);
        self.range = self.range.into_iter().chain(main.value_range()).reduce(ValueRange::union);
        // A brick takes up to four bytes a value, and about twice that again once it is ready for the device.
        let values = volumes.iter().map(|volume| volume.layout().channels().len()).sum::<usize>() * BRICK_VOXELS;
        self.bytes = self.bytes.max(Some(main.nonzero_parts()?.varied.len() * values * 16));
        Ok(())
    }
}
