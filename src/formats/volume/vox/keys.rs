//! A node's keyframes.

use std::collections::BTreeMap;

/// Values by their frames. There is at least one.
pub struct Keys<T> {
    keys: Vec<(u32, T)>,
    loops: bool,
}

impl<T> Keys<T> {
    /// Of several at one frame, the first counts. `None` if there is none.
    pub fn new(keys: Vec<(u32, T)>, loops: bool) -> Option<Self> {
        let keys = Vec::from_iter(BTreeMap::from_iter(keys.into_iter().rev()));
        (!keys.is_empty()).then_some(Self { keys, loops })
    }

    /// The frame of the last, if there are several, or 0.
    pub fn last_frame(&self) -> u32 {
        self.keys[1..].last().map_or(0, |key| key.0)
    }

    /// The values before and after a frame, and its share of the way between them. The outer ones hold, unless they
    /// loop.
    pub fn around(&self, frame: u32) -> (&T, &T, f64) {
        let [first, last] = [0, self.keys.len() - 1].map(|at| i64::from(self.keys[at].0));
        let frame =
            if self.loops { first + (i64::from(frame) - first).rem_euclid(last + 1 - first) } else { frame.into() };
        let after = self.keys.partition_point(|key| i64::from(key.0) <= frame);
        let [from, to] = [after.saturating_sub(1), after.min(self.keys.len() - 1)].map(|at| &self.keys[at]);
        let share = if to.0 > from.0 { (frame - i64::from(from.0)) as f64 / f64::from(to.0 - from.0) } else { 0.0 };
        (&from.1, &to.1, share)
    }
}
