//! One user's loop: take every waiting action, draw one frame, hand it over.
//!
//! A frame is only drawn when the front end has room for it, so none is ever stale, and a front end that stalls
//! costs nothing. With nothing to draw, the thread sleeps until the next event.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender, sync_channel};
use std::thread::JoinHandle;
use std::time::Instant;

use shellvox::{Error, Picture, Result, Shading};

use super::pacing::{Pacing, Quality};
use super::state::{Snapshot, State};
use super::status::{Inspection, Meter, Status};
use super::{Action, Document, Start};

/// The most events that wait for a session.
const BACKLOG: usize = 1024;

pub enum Event {
    Act(Action),
    /// The front end has taken a frame, and has room for another.
    Shown,
    /// Some session has changed the document.
    Changed,
    /// Another model, or why there is none.
    Opened(Result<Arc<Document>>),
    Tell(String),
}

/// An opaque picture in sRGB, with four bytes a pixel.
pub struct Frame {
    pub size: [u32; 2],
    pub rgba: Arc<Vec<u8>>,
    pub is_final: bool,
}

/// A front end, as its session sees it.
pub trait Sink: Send + 'static {
    /// How many frames may be on their way to the screen.
    const FRAMES_AHEAD: u32;

    /// Returns false if the front end has gone.
    fn show(&mut self, status: Status, frame: Option<Frame>) -> bool;

    /// Gives the user a picture to keep, and returns a line that says so.
    fn save(&mut self, picture: &Picture) -> Result<String>;
}

pub struct Session<S> {
    state: State,
    sink: S,
    pacing: Pacing,
    meter: Meter,
    /// What the last frame showed.
    snapshot: Snapshot,
    inspection: Option<Inspection>,
    actions: u64,
    frames_ahead: u32,
    /// The bytes of the last frames. They serve again, as fresh memory costs more than a GPU takes to draw.
    buffers: [Arc<Vec<u8>>; 2],
}

impl<S: Sink> Session<S> {
    /// Starts a session on its own thread. It ends when the sender is dropped or the sink has gone.
    pub fn spawn(document: Arc<Document>, start: &Start, sink: S) -> Result<(SyncSender<Event>, JoinHandle<()>)> {
        let state = State::new(document, start)?;
        let snapshot = state.snapshot();
        let pacing = Pacing::new(Instant::now(), state.samples());
        let meter = Meter::default();
        let buffers = Default::default();
        let session =
            Self { state, sink, pacing, meter, snapshot, inspection: None, actions: 0, frames_ahead: 0, buffers };
        let (sender, events) = sync_channel(BACKLOG);
        let thread = std::thread::Builder::new().name("session".to_owned()).spawn(move || session.run(&events));
        let no_thread = |error| Error::resource(format!("cannot start a thread: {error}"), "close other programs");
        Ok((sender, thread.map_err(no_thread)?))
    }

    fn run(mut self, events: &Receiver<Event>) {
        let mut has_news = true;
        loop {
            let frame = self.draw_if_due().unwrap_or_else(|error| {
                has_news = true;
                self.fail(error);
                None
            });
            if has_news || frame.is_some() {
                self.frames_ahead += u32::from(frame.is_some());
                let (inspection, sharp) = (self.inspection.clone(), self.pacing.is_sharp());
                if !self.sink.show(Status::new(&self.state, &self.meter, inspection, self.actions, sharp), frame) {
                    return;
                }
            }
            let first = match self.next_frame() {
                Some((due, _)) => events.recv_timeout(due.saturating_duration_since(Instant::now())),
                None => events.recv().map_err(RecvTimeoutError::from),
            };
            if matches!(first, Err(RecvTimeoutError::Disconnected)) {
                return;
            }
            has_news = false;
            for event in first.into_iter().chain(events.try_iter().take(BACKLOG)) {
                has_news |= !matches!(event, Event::Shown);
                self.handle(event).unwrap_or_else(|error| self.fail(error));
            }
            if has_news {
                self.catch_up().unwrap_or_else(|error| self.fail(error));
            }
        }
    }

    fn handle(&mut self, event: Event) -> Result<()> {
        match event {
            Event::Act(action) => {
                self.actions += 1;
                self.state.apply(action)?;
            }
            Event::Shown => self.frames_ahead = self.frames_ahead.saturating_sub(1),
            Event::Changed => {}
            Event::Opened(Ok(document)) => {
                self.state.notice = None;
                self.pacing = Pacing::new(Instant::now(), self.state.samples());
                self.state.replace(document)?;
            }
            Event::Opened(Err(error)) => self.state.tell(Err(error)),
            Event::Tell(text) => self.state.tell(Ok(text)),
        }
        Ok(())
    }

    /// The last picture stays, under the error.
    fn fail(&mut self, error: Error) {
        self.state.playback.pause();
        self.snapshot = self.state.snapshot();
        self.pacing.stop();
        self.state.tell(Err(error));
    }

    /// Does what a batch of actions has asked for, short of drawing.
    fn catch_up(&mut self) -> Result<()> {
        if let Some(appearance) = self.state.wanted_appearance.take() {
            self.state.document.restyle(&appearance).unwrap_or_else(|error| self.state.tell(Err(error)));
        }
        if let Some(hidden) = self.state.wanted_hidden.take() {
            self.state
                .document
                .change(|model| model.with_hidden(&hidden))
                .unwrap_or_else(|error| self.state.tell(Err(error)));
        }
        self.state.follow_clip()?;
        if self.state.snapshot() != self.snapshot || self.state.playback.is_playing() {
            self.pacing.change(Instant::now(), self.state.samples());
        }
        if std::mem::take(&mut self.state.wants_save) {
            let Snapshot { camera, time, settings, .. } = self.state.snapshot();
            let picture = self.state.document.renderer().render(&camera, time, &settings)?;
            let outcome = self.sink.save(&picture.over(self.state.background));
            self.state.tell(outcome);
        }
        self.inspect()
    }

    fn inspect(&mut self) -> Result<()> {
        self.inspection = None;
        if let Some(place) = self.state.place_to_inspect() {
            let (Snapshot { camera, time, settings, .. }, pixel) = (self.state.snapshot(), self.state.pixel_at(place));
            let segments = self.state.document.renderer().segments(&camera, time, &settings, pixel)?;
            let edge = self.state.document.model().volume().layout().voxel_edge();
            self.inspection = Some(Inspection::new(pixel, settings.size, edge, &segments));
        }
        Ok(())
    }

    fn next_frame(&self) -> Option<(Instant, Quality)> {
        let may_draw = self.frames_ahead < S::FRAMES_AHEAD && self.state.has_pixels();
        self.pacing.next(self.state.settings.size).filter(|_| may_draw)
    }

    fn draw_if_due(&mut self) -> Result<Option<Frame>> {
        let Some((_, quality)) = self.next_frame().filter(|&(due, _)| due <= Instant::now()) else { return Ok(None) };
        if self.state.playback.is_playing() {
            self.state.playback.advance(Instant::now());
            self.inspect()?;
        }
        // The renderer is taken first, so that no other session makes the snapshot untrue.
        let mut renderer = self.state.document.renderer();
        self.snapshot = self.state.snapshot();
        let Snapshot { camera, time, mut settings, .. } = self.snapshot.clone();
        let is_final = quality == Quality::Refined(settings.samples);
        if settings.shading == Shading::Traced && !matches!(quality, Quality::Refined(_)) {
            settings.shading = Shading::Lit;
        }
        let stats = match quality {
            Quality::Moving(divisor) => {
                settings.size = settings.size.map(|side| side.div_ceil(divisor));
                renderer.draw(&camera, time, &settings)
            }
            Quality::Loading => renderer.draw(&camera, time, &settings),
            Quality::Refined(samples) => {
                settings.samples = samples;
                renderer.refine(&camera, time, &settings)
            }
        }?;
        self.buffers.swap(0, 1);
        renderer.read_rgba8(self.state.background, Arc::make_mut(&mut self.buffers[0]))?;
        let rgba = self.buffers[0].clone();
        let now = Instant::now();
        self.pacing.record(now, quality, settings.size, &stats);
        self.meter.record(now, settings.size, stats);
        if self.state.playback.is_playing() {
            self.pacing.change(now, self.state.samples());
        }
        Ok(Some(Frame { size: settings.size, rgba, is_final }))
    }
}
