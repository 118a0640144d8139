//! The samples of a picture, its exposure and its tone. `kernels/shade/present.cuh` combines them.

use bytemuck::Zeroable;

use crate::Result;
use crate::render::abi::{self, Frame, TONE_FILMIC, TONE_NONE, TONE_SOFT, Vec4};
use crate::render::device::{Buffer, Device, Kernel};
use crate::render::{Shot, Tone};

pub(super) struct Film {
    sums: Buffer<Vec4>,
}

impl Film {
    pub fn new(device: &dyn Device) -> Result<Self> {
        Ok(Self { sums: Buffer::zeroed(device, 0)? })
    }

    pub fn bytes(&self) -> u64 {
        self.sums.bytes()
    }

    /// Turns the sample in `color` into the picture so far. There will be `samples` in all.
    #[expect(unsafe_code)]
    pub fn resolve(&mut self, device: &dyn Device, color: &mut Buffer<Vec4>, shot: &Shot, samples: u32) -> Result<()> {
        let pixels: u32 = shot.settings.size.iter().product();
        assert!(pixels as usize <= color.len());
        let gain = shot.settings.exposure.exp2();
        let tone = match shot.settings.tone {
            Tone::None if samples == 1 && gain == 1.0 => return Ok(()),
            Tone::None => TONE_NONE,
            Tone::Soft => TONE_SOFT,
            Tone::Filmic => TONE_FILMIC,
        };
        let mut frame = Frame::zeroed();
        frame.march.color = color.at(0);
        frame.film = abi::Film { samples: shot.sample + 1, gain, tone, ..frame.film };
        if samples > 1 {
            self.sums.reserve(device, pixels as usize)?;
            frame.film.sums = self.sums.at(0);
        }
        // SAFETY: the colours, and the sums unless they are null, have this many items.
        unsafe { device.launch(Kernel::Resolve, &frame, pixels) }
    }
}
