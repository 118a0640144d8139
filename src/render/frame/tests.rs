//! A frame on a device that fails once, or that has no time for a long kernel.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, AtomicU32, Ordering::SeqCst};

use super::{Engine, Purpose};
use crate::render::abi::Frame;
use crate::render::device::{Cpu, Device, Kernel, Memory, Sharing, Texels, Texture, Tray};
use crate::render::{DeviceInfo, Shot};
use crate::{Builtin, Error, Model, Result, Scene, Settings, Shading};

/// What a test asks of its device, and learns from it.
#[derive(Default)]
struct Probe {
    /// Each allocation, and each search for bricks to evict, lowers it, and fails if it finds 1.
    countdown: AtomicI64,
    launch_ms: Option<f64>,
    /// Of any launch of the march.
    most_rows: AtomicU32,
}

struct Probed(Cpu, Arc<Probe>);

impl Probed {
    fn count(&self) -> Result<()> {
        let fails = self.1.countdown.fetch_sub(1, SeqCst) == 1;
        if fails { Err(Error::resource("a hiccup", "try again")) } else { Ok(()) }
    }
}

#[expect(unsafe_code)]
impl Device for Probed {
    fn info(&self) -> &DeviceInfo {
        self.0.info()
    }

    fn default_cache(&self) -> u64 {
        self.0.default_cache()
    }

    fn teams(&self) -> u32 {
        self.0.teams()
    }

    fn launch_ms(&self) -> Option<f64> {
        self.1.launch_ms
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

    fn allocate_trays(&self, count: usize) -> Result<Vec<Tray>> {
        self.count().and_then(|()| self.0.allocate_trays(count))
    }

    unsafe fn launch(&self, kernel: Kernel, frame: &Frame, items: u32) -> Result<()> {
        if kernel.sharing() == Sharing::Pixel && kernel != Kernel::RasterBox {
            self.1.most_rows.fetch_max(frame.pixels.height, SeqCst);
        }
        if kernel == Kernel::CountAges {
            self.count()?;
        }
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
    let engine = |probe: &Arc<Probe>| {
        Engine::on(Box::new(Probed(Cpu::new(), probe.clone())), Some(1 << 20), &scene.describe()).unwrap()
    };
    let picture = |engine: &mut Engine| engine.draw(&shot, Purpose::Saved).and_then(|_| engine.picture());
    let expected = picture(&mut engine(&Arc::default())).unwrap();

    let mut failures = 0;
    for calls in 0..16 {
        let probe = Arc::default();
        let mut engine = engine(&probe);
        probe.countdown.store(calls + 1, SeqCst);
        failures += u32::from(engine.draw(&shot, Purpose::Interactive).and_then(|_| picture(&mut engine)).is_err());
        probe.countdown.store(0, SeqCst);
        assert!(picture(&mut engine).unwrap() == expected, "after {calls} calls");
    }
    assert!(failures > 12, "only {failures} frames failed");
}

#[test]
fn a_frame_that_is_too_heavy_for_one_launch_is_drawn_in_bands_and_looks_the_same() {
    let koi = Builtin::named("koi").unwrap().with_resolution(128).unwrap();
    let scene = Scene::single(Model::still(koi.volume().unwrap()).unwrap());
    let settings = &Settings { size: [120, 70], ..Settings::default() };
    let shot = Shot::new(koi.camera().viewpoint(settings.size).unwrap(), 0.0, settings);
    let [whole, banded] = [None, Some(1e-9)].map(|launch_ms| {
        let probe = Arc::new(Probe { launch_ms, ..Probe::default() });
        let mut engine = Engine::on(Box::new(Probed(Cpu::new(), probe.clone())), None, &scene.describe()).unwrap();
        // Another moment, so that the shadows are drawn again.
        engine.draw(&Shot { time: 1.0, ..shot }, Purpose::Saved).unwrap();
        probe.most_rows.store(0, SeqCst);
        engine.draw(&shot, Purpose::Saved).unwrap();
        (engine.picture().unwrap(), probe.most_rows.load(SeqCst))
    });
    assert!(whole.0 == banded.0);
    assert!(whole.1 >= 70 && banded.1 == 8, "{} and {} rows", whole.1, banded.1);
}
