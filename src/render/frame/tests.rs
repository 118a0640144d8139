//! A frame on a device that fails once.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering::SeqCst};

use super::{Engine, Purpose};
use crate::render::abi::{Frame, Upload};
use crate::render::device::{Buffer, Cpu, Device, Kernel, Memory, Texels, Texture};
use crate::render::{DeviceInfo, Shot};
use crate::{Builtin, Error, Model, Result, Scene, Settings, Shading};

/// It counts down with each allocation and each upload, and fails the one that finds 0.
struct Faulty(Cpu, Arc<AtomicI64>);

impl Faulty {
    fn count(&self) -> Result<()> {
        if self.1.fetch_sub(1, SeqCst) == 0 { Err(Error::resource("a hiccup", "try again")) } else { Ok(()) }
    }
}

#[expect(unsafe_code)]
impl Device for Faulty {
    fn info(&self) -> &DeviceInfo {
        self.0.info()
    }

    fn default_cache(&self) -> u64 {
        self.0.default_cache()
    }

    fn teams(&self) -> u32 {
        self.0.teams()
    }

    fn allocate(&self, bytes: usize) -> Result<Box<dyn Memory>> {
        self.count().and_then(|()| self.0.allocate(bytes))
    }

    fn allocate_texels(&self, slots: u32) -> Result<Texels> {
        self.0.allocate_texels(slots)
    }

    fn allocate_texture(&self, size: [u32; 3]) -> Result<Texture> {
        self.0.allocate_texture(size)
    }

    fn send(&mut self, uploads: &[&Upload], target: &mut Buffer<Upload>) -> Result<()> {
        self.count().and_then(|()| self.0.send(uploads, target))
    }

    unsafe fn launch(&self, kernel: Kernel, frame: &Frame, items: u32) -> Result<()> {
        // SAFETY: the caller's promise is passed on.
        unsafe { self.0.launch(kernel, frame, items) }
    }

    fn mark(&mut self, mark: usize) -> Result<()> {
        self.0.mark(mark)
    }

    fn elapsed_ms(&self, from: usize, to: usize) -> Result<f64> {
        self.0.elapsed_ms(from, to)
    }
}

#[test]
fn bricks_that_a_failed_frame_asked_for_are_asked_for_again() {
    let koi = Builtin::named("koi").unwrap().with_resolution(256).unwrap();
    let scene = Scene::single(Model::still(koi.volume().unwrap()).unwrap());
    let settings = &Settings { size: [160, 90], shading: Shading::Unlit, ..Settings::default() };
    let viewpoint = koi.camera().viewpoint(settings.size).unwrap();
    let shot = Shot::new(viewpoint, 0.0, settings);
    // The cache is too small for the view, so it also evicts.
    let engine = |countdown: &Arc<AtomicI64>| {
        Engine::on(Box::new(Faulty(Cpu::new(), countdown.clone())), Some(1 << 20), &scene.describe()).unwrap()
    };
    let picture = |engine: &mut Engine| engine.draw(&shot, Purpose::Saved).and_then(|_| engine.picture());
    let expected = picture(&mut engine(&Arc::new(AtomicI64::new(-1)))).unwrap();

    let mut failures = 0;
    for calls in 0..16 {
        let countdown = Arc::new(AtomicI64::new(-1));
        let mut engine = engine(&countdown);
        countdown.store(calls, SeqCst);
        failures += u32::from(engine.draw(&shot, Purpose::Interactive).and_then(|_| picture(&mut engine)).is_err());
        countdown.store(-1, SeqCst);
        assert!(picture(&mut engine).unwrap() == expected, "after {calls} calls");
    }
    assert!(failures > 12, "only {failures} frames failed");
}
