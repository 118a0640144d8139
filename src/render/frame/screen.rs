//! The picture as bytes for a screen. `kernels/shade/present.cuh` makes them on the device.

use bytemuck::Zeroable;

use crate::Result;
use crate::color::SrgbTables;
use crate::render::abi::{self, Frame, SRGB_STEPS};
use crate::render::device::{Buffer, Device, Kernel};

pub(super) struct Screen {
    srgb: Buffer<u32>,
    bytes: Buffer<u32>,
}

impl Screen {
    pub fn new(device: &dyn Device) -> Result<Self> {
        let byte = |step: u32| u32::from(SrgbTables::get().byte(step as f32 / SRGB_STEPS as f32));
        let srgb: Vec<u32> = (0..=SRGB_STEPS).map(byte).collect();
        Ok(Self { srgb: Buffer::with(device, &srgb)?, bytes: Buffer::zeroed(device, 0)? })
    }

    pub fn bytes(&self) -> u64 {
        self.srgb.bytes() + self.bytes.bytes()
    }

    /// Fills `rgba` with the first pixels of `color`, perhaps in front of an opaque sRGB colour.
    #[expect(unsafe_code)]
    pub fn read(
        &mut self,
        device: &dyn Device,
        color: &Buffer<abi::Vec4>,
        behind: Option<[u8; 3]>,
        rgba: &mut [u8],
    ) -> Result<()> {
        let pixels = rgba.len() / 4;
        assert!(pixels <= color.len());
        self.bytes.reserve(device, pixels)?;
        let xyz = bytemuck::cast(behind.unwrap_or_default().map(|byte| SrgbTables::get().linear[usize::from(byte)]));
        let background = abi::Vec4 { xyz, w: f32::from(behind.is_some()) };
        let mut frame = Frame::zeroed();
        frame.march.color = color.at(0);
        frame.screen = abi::Screen { bytes: self.bytes.at(0), srgb: self.srgb.at(0), background };
        // SAFETY: the colours and the bytes have this many items, and the table has every step.
        unsafe { device.launch(Kernel::Present, &frame, pixels as u32) }?;
        self.bytes.read_into(rgba)
    }
}

const _: () = assert!(SRGB_STEPS as usize == SrgbTables::STEPS);
