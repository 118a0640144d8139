//! 3D arrays of bytes, with textures to filter them and a surface to write them.

use std::sync::Arc;

use cudarc::driver::sys::{self, CUaddress_mode, CUarray_format, CUdevice_attribute, CUfilter_mode, CUresourcetype};
use cudarc::driver::{CudaStream, DriverError};

use super::allocation_error;
use crate::Result;
use crate::render::abi::POOL_SIDE;
use crate::render::device::{Texels, Texture};

struct Array {
    stream: Arc<CudaStream>,
    array: sys::CUarray,
    textures: Vec<sys::CUtexObject>,
    surface: sys::CUsurfObject,
}

// SAFETY: the handles belong to the context, which `drop` binds to its thread.
unsafe impl Send for Array {}

/// An array of 2ⁿ × 2ⁿ slots a layer, with as many whole layers as `slots` fills.
pub(super) fn allocate_pool(stream: &Arc<CudaStream>, slots: u32) -> Result<Texels> {
    let context = stream.context();
    let max_layers =
        context.attribute(CUdevice_attribute::CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_DEPTH)? as u32 / POOL_SIDE;
    let max_layers = max_layers.min(1024);
    let side_bits = (0..).find(|bits| slots >> (2 * bits) <= max_layers).unwrap_or(0);
    let layers = slots >> (2 * side_bits);
    let slots = layers << (2 * side_bits);

    let size = [POOL_SIDE << side_bits, POOL_SIDE << side_bits, POOL_SIDE * layers];
    let array = Array::new(stream, size, 4, &[0, sys::CU_TRSF_SRGB])?;
    Ok(Texels { slots, side_bits, srgb: array.textures[1], bytes: array.into_texture() })
}

pub(super) fn allocate_bytes(stream: &Arc<CudaStream>, size: [u32; 3]) -> Result<Texture> {
    Array::new(stream, size, 1, &[0]).map(Array::into_texture)
}

impl Array {
    /// It has a texture for each of `flags`.
    fn new(stream: &Arc<CudaStream>, size: [u32; 3], channels: u32, flags: &[u32]) -> Result<Self> {
        let mut array = Self { stream: stream.clone(), array: std::ptr::null_mut(), textures: Vec::new(), surface: 0 };
        let size = size.map(|side| side as usize);
        let bytes = size.iter().product::<usize>() * channels as usize;
        array.create(size, channels, flags).map_err(|error| allocation_error(stream.context(), bytes, error))?;
        Ok(array)
    }

    fn create(&mut self, [width, height, depth]: [usize; 3], channels: u32, flags: &[u32]) -> Result<(), DriverError> {
        self.stream.context().bind_to_thread()?;
        let shape = sys::CUDA_ARRAY3D_DESCRIPTOR {
            Width: width,
            Height: height,
            Depth: depth,
            Format: CUarray_format::CU_AD_FORMAT_UNSIGNED_INT8,
            NumChannels: channels,
            Flags: sys::CUDA_ARRAY3D_SURFACE_LDST,
        };
        // SAFETY: the descriptors are C structs for which zero is valid, and every pointer outlives its call.
        unsafe {
            sys::cuArray3DCreate_v2(&mut self.array, &shape).result()?;
            let mut resource: sys::CUDA_RESOURCE_DESC = std::mem::zeroed();
            resource.resType = CUresourcetype::CU_RESOURCE_TYPE_ARRAY;
            resource.res.array.hArray = self.array;
            for &flags in flags {
                let sampling = sys::CUDA_TEXTURE_DESC {
                    addressMode: [CUaddress_mode::CU_TR_ADDRESS_MODE_CLAMP; 3],
                    filterMode: CUfilter_mode::CU_TR_FILTER_MODE_LINEAR,
                    flags,
                    ..std::mem::zeroed()
                };
                let mut texture = 0;
                sys::cuTexObjectCreate(&mut texture, &resource, &sampling, std::ptr::null()).result()?;
                self.textures.push(texture);
            }
            sys::cuSurfObjectCreate(&mut self.surface, &resource).result()
        }
    }

    fn into_texture(self) -> Texture {
        Texture { texture: self.textures[0], surface: self.surface, _owner: Box::new(self) }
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
            for &texture in &self.textures {
                context.record_err(sys::cuTexObjectDestroy(texture).result());
            }
            if !self.array.is_null() {
                context.record_err(sys::cuArrayDestroy(self.array).result());
            }
        }
    }
}
