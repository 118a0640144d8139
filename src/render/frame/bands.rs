//! Cuts a heavy march into bands of rows, so that no launch outlasts a display's watchdog.
//!
//! Pixels do not depend on each other, so the cuts never change a picture.

use crate::render::abi::Rect;

/// Nothing is known of a scene's first march. So few rays all but run at once, and take as long as one.
const FIRST_PIXELS: f64 = 65_536.0;
/// A band may hold this many times the pixels of those of the last march.
const MAX_GROWTH: f64 = 8.0;
/// A band's height is a multiple of this, which keeps the device's tiles whole.
const ROWS: u32 = 8;

/// The size of the bands of one kind of march, by the times of those before.
#[derive(Clone, Copy)]
pub(super) struct Bands {
    pixels: f64,
    /// What the slowest band of this march leaves for the next.
    next_pixels: f64,
}

impl Default for Bands {
    fn default() -> Self {
        Self { pixels: 0.0, next_pixels: FIRST_PIXELS }
    }
}

impl Bands {
    /// Bands grow only here, as an empty sky says nothing of the model below it.
    pub fn begin_march(&mut self) {
        self.pixels = self.next_pixels;
        self.next_pixels = (MAX_GROWTH * self.pixels).min(u32::MAX.into());
    }

    /// Takes the next band off the top of a window.
    pub fn cut(&self, window: &mut Rect) -> Rect {
        let rows = (self.pixels / f64::from(window.width)) as u32;
        let height = if rows < window.height { (rows - rows % ROWS).max(ROWS) } else { rows }.min(window.height);
        let band = Rect { height, ..*window };
        window.y += height;
        window.height -= height;
        band
    }

    /// `share` is a band's time over the time that it should take at most.
    pub fn record(&mut self, band: Rect, share: f64) {
        let fitting = (f64::from(band.width) * f64::from(band.height) / share).max(1.0);
        self.pixels = self.pixels.min(fitting);
        self.next_pixels = self.next_pixels.min(fitting);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The share of each band of one march, where a row from 400 to 600 has `row_share` and the others cost nothing.
    fn march(bands: &mut Bands, row_share: f64) -> Vec<f64> {
        let mut window = Rect { x: 0, y: 0, width: 1920, height: 1080 };
        let mut shares = Vec::new();
        bands.begin_march();
        while window.height > 0 {
            let band = bands.cut(&mut window);
            let share =
                (band.y..band.y + band.height).filter(|row| (400..600).contains(row)).count() as f64 * row_share;
            bands.record(band, share);
            shares.push(share);
        }
        shares
    }

    #[test]
    fn a_light_frame_soon_takes_one_launch_and_a_heavy_one_keeps_to_its_time() {
        let mut bands = Bands::default();
        let counts = [(); 3].map(|()| march(&mut bands, 1e-4).len());
        assert!(counts[0] > 30 && counts[2] == 1, "{counts:?}");

        let mut bands = Bands::default();
        for _ in 0..4 {
            let shares = march(&mut bands, 1.0 / 40.0);
            assert!(shares.iter().all(|&share| share <= 1.0 + 1e-9) && shares.len() < 40, "{shares:?}");
        }
    }
}
