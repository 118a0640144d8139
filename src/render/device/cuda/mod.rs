//! The CUDA back end. It loads the driver at run time and the kernels from the embedded PTX.
#![allow(unsafe_code)]

mod memory;
mod texture;

use std::sync::Arc;

use cudarc::driver::sys::{self, CUdevice_attribute, CUevent_flags, CUresult};
use cudarc::driver::{
    CudaContext, CudaEvent, CudaFunction, CudaStream, DeviceRepr, DriverError, LaunchConfig, PushKernelArg, result,
};
use cudarc::nvrtc::Ptx;

use self::memory::{DeviceMemory, Transfers};
use super::{Device, DeviceInfo, Kernel, Memory, Sharing, Texels, Texture, Tray};
use crate::render::abi::{BLOCK_COLUMNS, Frame, GROUP_THREADS};
use crate::{ByteSize, Error, Result};

const PTX: &str = include_str!("../../../../kernels/shellvox.ptx");
/// The PTX comes from CUDA 12.1, as the driver numbers it.
const OLDEST_DRIVER: i32 = 12_010;
const WARP: u32 = 32;
/// A GPU that drives a display kills a kernel after about two seconds, and freezes the screen until then. This leaves
/// room for a frame that is 40 times as heavy as the last.
const LAUNCH_MS: f64 = 50.0;

// SAFETY: `Frame` is plain data, and the header asserts that the kernels lay it out alike.
unsafe impl DeviceRepr for Frame {}

pub(crate) struct Cuda {
    info: DeviceInfo,
    stream: Arc<CudaStream>,
    transfers: Arc<Transfers>,
    /// Each with the threads of its blocks.
    kernels: Vec<(CudaFunction, u32)>,
    multiprocessors: u32,
    marks: Vec<CudaEvent>,
}

impl From<DriverError> for Error {
    fn from(error: DriverError) -> Self {
        let text = error.error_string().map_or("unknown error".into(), |text| text.to_string_lossy());
        Self::resource(
            format!("CUDA failed: {text} ({:?})", error.0),
            "check the GPU with nvidia-smi, or use `backend: cpu`",
        )
    }
}

/// Words a failed allocation with the sizes involved.
fn allocation_error(context: &CudaContext, bytes: usize, error: DriverError) -> Error {
    match context.mem_get_info() {
        Ok((free, _)) if error.0 == CUresult::CUDA_ERROR_OUT_OF_MEMORY => Error::resource(
            format!("{} of GPU memory is needed, and {} is free", ByteSize(bytes as u64), ByteSize(free as u64)),
            "lower `cache` or `size`, or stop other programs on the GPU",
        ),
        _ => error.into(),
    }
}

impl Cuda {
    pub fn new(ordinal: usize) -> Result<Self> {
        let driver = driver_version()?;
        let count = match CudaContext::device_count() {
            Err(DriverError(CUresult::CUDA_ERROR_NO_DEVICE)) => 0,
            count => count? as usize,
        };
        if ordinal >= count {
            return Err(Error::resource(
                format!("CUDA device {ordinal} does not exist, as the driver sees {count}"),
                "check `device` and CUDA_VISIBLE_DEVICES",
            ));
        }
        let context = CudaContext::new(ordinal)?;
        let (name, capability) = (context.name()?, context.compute_capability()?);
        if capability < (6, 1) {
            let cause = format!("{name} has compute capability {}.{}", capability.0, capability.1);
            return Err(Error::resource(cause, "use a GPU of 6.1 or later"));
        }
        // SAFETY: one stream orders all the work.
        unsafe { context.disable_event_tracking() };
        let module = context.load_module(Ptx::from_src(PTX))?;
        let load = |symbol: &&str| {
            let function = module.load_function(symbol)?;
            let threads = function.max_threads_per_block()? as u32;
            Ok((function, threads))
        };
        let stream = context.new_stream()?;
        Ok(Self {
            info: DeviceInfo { backend: "cuda", name, driver },
            transfers: Transfers::new(&stream),
            stream,
            kernels: Kernel::SYMBOLS.iter().map(load).collect::<Result<_>>()?,
            multiprocessors: context.attribute(CUdevice_attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)? as u32,
            marks: Vec::new(),
        })
    }
}

/// The driver's version, if there is a driver and it can load the PTX.
fn driver_version() -> Result<String> {
    // SAFETY: this loads NVIDIA's own library. cudarc panics on any other call if it is absent.
    if !unsafe { sys::is_culib_present() } {
        return Err(Error::resource("no NVIDIA driver was found", "install one to render on a GPU"));
    }
    let mut version = 0;
    // SAFETY: the pointer is valid for the call.
    unsafe { sys::cuDriverGetVersion(&mut version) }.result()?;
    let cuda = format!("CUDA {}.{}", version / 1000, version % 1000 / 10);
    if version < OLDEST_DRIVER {
        return Err(Error::resource(format!("the NVIDIA driver only supports {cuda}"), "install driver 530 or later"));
    }
    let module = std::fs::read_to_string("/proc/driver/nvidia/version").unwrap_or_default();
    let release = module.split_whitespace().find(|word| word.contains('.') && word.starts_with(char::is_numeric));
    Ok(release.map_or(cuda.clone(), |release| format!("{release} ({cuda})")))
}

impl Device for Cuda {
    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn default_cache(&self) -> u64 {
        let free = self.stream.context().mem_get_info().map_or(u64::MAX, |(free, _)| free as u64);
        (free / 2).min(2 << 30)
    }

    fn teams(&self) -> u32 {
        self.multiprocessors * 128
    }

    fn launch_ms(&self) -> Option<f64> {
        Some(LAUNCH_MS)
    }

    fn allocate(&self, bytes: usize) -> Result<Box<dyn Memory>> {
        Ok(Box::new(DeviceMemory::new(&self.transfers, bytes)?))
    }

    fn allocate_texels(&self, slots: u32) -> Result<Texels> {
        texture::allocate_pool(&self.stream, slots)
    }

    fn allocate_texture(&self, size: [u32; 3]) -> Result<Texture> {
        texture::allocate_bytes(&self.stream, size)
    }

    fn allocate_trays(&self, count: usize) -> Result<Vec<Tray>> {
        memory::allocate_trays(&self.stream, count)
    }

    unsafe fn launch(&self, kernel: Kernel, frame: &Frame, items: u32) -> Result<()> {
        let (function, threads) = &self.kernels[kernel as usize];
        let grid_dim = match kernel.sharing() {
            Sharing::Item => (items.div_ceil(*threads), 1, 1),
            Sharing::Group => (items.div_ceil(threads / GROUP_THREADS), 1, 1),
            Sharing::Team | Sharing::Queue => (items.div_ceil(threads / WARP), 1, 1),
            Sharing::Pixel => {
                (frame.pixels.width.div_ceil(BLOCK_COLUMNS), frame.pixels.height.div_ceil(threads / BLOCK_COLUMNS), 1)
            }
        };
        if items > 0 {
            let config = LaunchConfig { grid_dim, block_dim: (*threads, 1, 1), shared_mem_bytes: 0 };
            let mut launch = self.stream.launch_builder(function);
            // SAFETY: every kernel takes these two arguments, and the caller keeps the frame's buffers alive.
            unsafe { launch.arg(frame).arg(&items).launch(config) }?;
        }
        Ok(())
    }

    fn mark(&mut self, mark: usize) -> Result<()> {
        while self.marks.len() <= mark {
            self.marks.push(self.stream.context().new_event(Some(CUevent_flags::CU_EVENT_DEFAULT))?);
        }
        Ok(self.marks[mark].record(&self.stream)?)
    }

    fn elapsed_ms(&self, from: usize, to: usize) -> Result<f64> {
        let [from, to] = [from, to].map(|mark| self.marks[mark].cu_event());
        // SAFETY: both events are alive. The safe call would wait for each once more, at twice the cost of this one.
        Ok(unsafe { result::event::elapsed(from, to) }?.into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_ptx_was_made_from_todays_kernels() {
        let stamp = concat!("// Sources: ", env!("SHELLVOX_KERNEL_DIGEST"));
        assert!(PTX.lines().any(|line| line == stamp), "the PTX is stale: run tools/update-ptx.sh");
        for symbol in Kernel::SYMBOLS {
            assert!(PTX.contains(&format!(".entry {symbol}(")), "{symbol} is not in the PTX");
        }
    }
}
