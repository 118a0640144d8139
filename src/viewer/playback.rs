//! The timeline.

use std::time::{Duration, Instant};

use shellvox::Scene;

/// Frames are shown to this precision, so that a short number on a command line names the same moment.
const FRAME_PARTS: f64 = 1000.0;
/// One deformation is scrubbed in per cent, and plays in this many seconds.
const PER_CENT: i64 = 100;
const DEFORMING_SECONDS: f64 = 2.0;
const RATES: [f64; 2] = [0.1, 1000.0];

#[derive(Clone, Debug)]
pub struct Playback {
    /// The numbers of the mesh's frames, rising. There is at least one.
    frames: Vec<i64>,
    /// The rate at which the renderer turns seconds into frames.
    fps: f64,
    /// For how many frames a loop holds the last one.
    hold: f64,
    /// How many of its own frames make one of the scene's.
    steps_a_frame: f64,
    position: f64,
    /// While it plays, the moment at which it stood at `position`.
    since: Option<Instant>,
    rate: f64,
    pub looping: bool,
}

impl Playback {
    pub fn new(scene: &Scene) -> Self {
        // A clip's two ends are one moment of its loop. Any other last frame lasts as long as the rest, as in a film.
        let animation = scene.models()[0].animation();
        if animation.is_some() && scene.main_frame() == Some(1) {
            let steps = PER_CENT as f64;
            let shares = Self::of((0..=PER_CENT).collect(), steps * scene.fps());
            return Self { steps_a_frame: steps, rate: steps / DEFORMING_SECONDS, hold: 0.25 * steps, ..shares };
        }
        let is_clip =
            animation.is_some_and(|animation| animation.clip().is_some() && animation.frames() == scene.frames());
        Self { hold: if is_clip { 0.0 } else { 1.0 }, ..Self::of(scene.frames().to_vec(), scene.fps()) }
    }

    fn of(frames: Vec<i64>, fps: f64) -> Self {
        Self {
            position: frames[0] as f64,
            frames,
            fps,
            hold: 0.0,
            steps_a_frame: 1.0,
            since: None,
            rate: fps,
            looping: true,
        }
    }

    /// The same place and manner of playing in another scene.
    pub fn carried_to(&self, scene: &Scene) -> Self {
        let mut next = Self { looping: self.looping, ..Self::new(scene) };
        if next.fps == self.fps {
            next.rate = self.rate;
        }
        next.seek(self.position);
        next.since = self.since.filter(|_| next.frames.len() > 1);
        next
    }

    pub fn steps_a_frame(&self) -> f64 {
        self.steps_a_frame
    }

    pub fn range(&self) -> [f64; 2] {
        [self.frames[0] as f64, self.frames[self.frames.len() - 1] as f64]
    }

    pub fn frame(&self) -> f64 {
        (self.position.min(self.range()[1]) * FRAME_PARTS).round() / FRAME_PARTS
    }

    /// The number for the timeline, which counts whole frames while it plays.
    pub fn shown_frame(&self) -> f64 {
        if self.is_playing() { self.frame().floor() } else { self.frame() }
    }

    /// The number that `--frames` takes.
    pub fn scene_frame(&self) -> f64 {
        self.frame() / self.steps_a_frame
    }

    pub fn time(&self) -> f64 {
        self.scene_frame() / (self.fps / self.steps_a_frame)
    }

    pub fn rate(&self) -> f64 {
        self.rate
    }

    pub fn set_rate(&mut self, rate: f64) {
        self.rate = rate.clamp(RATES[0], RATES[1]);
    }

    pub fn is_playing(&self) -> bool {
        self.since.is_some()
    }

    /// Stops on the frame that the timeline shows.
    pub fn pause(&mut self) {
        self.seek(self.shown_frame());
    }

    pub fn play(&mut self, now: Instant) {
        let [first, last] = self.range();
        if self.position >= last {
            self.position = first;
        }
        self.since = (first < last).then_some(now);
    }

    /// Pauses at a frame, or at the nearest end.
    pub fn seek(&mut self, frame: f64) {
        let [first, last] = self.range();
        self.position = frame.clamp(first, last);
        self.since = None;
    }

    /// Pauses some of the mesh's own frames later, or earlier.
    pub fn step(&mut self, count: isize) {
        let is_behind =
            |&number: &i64| if count > 0 { number as f64 <= self.frame() } else { (number as f64) < self.frame() };
        let index = self.frames.partition_point(is_behind).saturating_add_signed(count - isize::from(count > 0));
        self.seek(self.frames[index.min(self.frames.len() - 1)] as f64);
    }

    pub fn advance(&mut self, now: Instant) {
        let elapsed = self.since.as_mut().map_or(Duration::ZERO, |since| now - std::mem::replace(since, now));
        let [first, last] = self.range();
        self.position += elapsed.as_secs_f64() * self.rate;
        if self.position > last && self.looping {
            self.position = first + (self.position - first) % (last - first + self.hold);
        } else if self.position > last {
            self.seek(last);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn gapped() -> Playback {
        Playback { frames: vec![1001, 1002, 1005, 1011], position: 1001.0, rate: 10.0, ..Playback::of(vec![0], 24.0) }
    }

    #[test]
    fn steps_land_on_the_frames_that_exist() {
        let cases = [(1001.0, 1, 1002.0), (1002.0, 1, 1005.0), (1003.5, 1, 1005.0), (1003.5, -1, 1002.0)];
        let ends =
            [(1001.0, -1, 1001.0), (1011.0, 1, 1011.0), (1005.0, isize::MIN, 1001.0), (1002.0, isize::MAX, 1011.0)];
        for (from, count, to) in cases.into_iter().chain(ends) {
            let mut playback = gapped();
            playback.seek(from);
            playback.step(count);
            assert_eq!(playback.frame(), to, "{from} by {count}");
        }
    }

    #[test]
    fn playing_follows_the_clock_and_loops_or_stops() {
        let start = Instant::now();
        for (looping, end) in [(true, 1003.5), (false, 1011.0)] {
            let mut playback = Playback { looping, ..gapped() };
            playback.play(start);
            playback.advance(start + Duration::from_millis(250));
            assert_eq!(playback.frame(), 1003.5);
            playback.advance(start + Duration::from_millis(1250));
            assert_eq!((playback.frame(), playback.is_playing()), (end, looping));
        }
    }

    #[test]
    fn a_loop_gives_the_last_frame_of_a_sequence_its_time() {
        let (start, mut playback) = (Instant::now(), Playback { hold: 1.0, ..gapped() });
        playback.play(start);
        for (ms, frame) in [(1050, 1011.0), (1150, 1001.5)] {
            playback.advance(start + Duration::from_millis(ms));
            assert_eq!(playback.frame(), frame);
        }
    }

    #[test]
    fn one_frame_does_not_play() {
        let mut playback = Playback::of(vec![0], 24.0);
        playback.play(Instant::now());
        assert!(!playback.is_playing());
    }
}
