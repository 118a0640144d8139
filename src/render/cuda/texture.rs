//! The brick pool's 3D array, with a texture to filter it and a surface to write it.

use std::sync::Arc;

use cudarc::driver::sys::{self, CUaddress_mode, CUarray_format, CUdevice_attribute, CUfilter_mode, CUresourcetype};
use cudarc::driver::{CudaStream, DriverError};

use super::allocation_error;
use crate::Result;
use crate::render::abi::{POOL_SIDE, POOL_TEXELS};
use crate::render::device::Texels;

struct Array {
    stream: Arc<CudaStream>,
    array: sys::CUarray,
    texture: sys::CUtexObject,
    surface: sys::CUsurfObject,
}

// SAFETY: the handles belong to the context, which `drop` binds to its thread.
unsafe impl Send for Array {}

/// An array of 2ⁿ × 2ⁿ slots a layer, with as many whole layers as `slots` fills.
pub(super) fn allocate(stream: &Arc<CudaStream>, slots: u32) -> Result<Texels> {
    let context = stream.context();
    let most_layers =
        context.attribute(CUdevice_attribute::CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_DEPTH)? as u32 / POOL_SIDE;
    let most_layers = most_layers.min(1024);
    let side_bits = (0..).find(|bits| slots >> (2 * bits) <= most_layers).unwrap_or(0);
    let layers = slots >> (2 * side_bits);
    let slots = layers << (2 * side_bits);

    let mut array = Array { stream: stream.clone(), array: std::ptr::null_mut(), texture: 0, surface: 0 };
    let bytes = slots as usize * POOL_TEXELS as usize * size_of::<u32>();
    array
        .create(POOL_SIDE << side_bits, POOL_SIDE * layers)
        .map_err(|error| allocation_error(context, bytes, error))?;
    Ok(Texels { slots, texels: array.texture, surface: array.surface, side_bits, _owner: Box::new(array) })
}

impl Array {
    fn create(&mut self, side: u32, depth: u32) -> Result<(), DriverError> {
        self.stream.context().bind_to_thread()?;
        let shape = sys::CUDA_ARRAY3D_DESCRIPTOR {
            Width: side as usize,
            Height: side as usize,
            Depth: depth as usize,
            Format: CUarray_format::CU_AD_FORMAT_UNSIGNED_INT8,
            NumChannels: 4,
            Flags: sys::CUDA_ARRAY3D_SURFACE_LDST,
        };
        // SAFETY: the descriptors are C structs for which zero is valid, and every pointer outlives its call.
        unsafe {
            sys::cuArray3DCreate_v2(&mut self.array, &shape).result()?;
            let mut resource: sys::CUDA_RESOURCE_DESC = std::mem::zeroed();
            resource.resType = CUresourcetype::CU_RESOURCE_TYPE_ARRAY;
            resource.res.array.hArray = self.array;
            let sampling = sys::CUDA_TEXTURE_DESC {
                addressMode: [CUaddress_mode::CU_TR_ADDRESS_MODE_CLAMP; 3],
                filterMode: CUfilter_mode::CU_TR_FILTER_MODE_LINEAR,
                flags: sys::CU_TRSF_SRGB,
                ..std::mem::zeroed()
            };
            sys::cuTexObjectCreate(&mut self.texture, &resource, &sampling, std::ptr::null()).result()?;
            sys::cuSurfObjectCreate(&mut self.surface, &resource).result()
        }
    }
}

impl Drop for Array {
    fn drop(&mut self) {
        let context = self.stream.context();
        context.record_err(self.stream.synchronize());
        // SAFETY: no kernel is running, and each handle is destroyed once, if it was created.
        unsafe {
            if self.surface != 0 {
                context.record_err(sys::cuSurfObjectDestroy(self.surface).result());
            }
            if self.texture != 0 {
                context.record_err(sys::cuTexObjectDestroy(self.texture).result());
            }
            if !self.array.is_null() {
                context.record_err(sys::cuArrayDestroy(self.array).result());
            }
        }
    }
}
