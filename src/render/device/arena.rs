//! Makes device buffers that only kernels look at, and keeps them alive.

use bytemuck::{Pod, Zeroable};

use super::{Buffer, Device};
use crate::Result;
use crate::render::abi::Ptr;

#[derive(Default)]
pub(crate) struct Allocations {
    buffers: Vec<Box<dyn Send>>,
    pub bytes: u64,
}

pub(crate) struct Arena<'a> {
    pub device: &'a dyn Device,
    pub allocations: Allocations,
}

impl<'a> Arena<'a> {
    pub fn new(device: &'a dyn Device) -> Self {
        Self { device, allocations: Allocations::default() }
    }

    /// No items give a null address.
    pub fn with<T: Pod + Send>(&mut self, items: impl IntoIterator<Item = T>) -> Result<Ptr<T>> {
        let items: Vec<T> = items.into_iter().collect();
        if items.is_empty() {
            return Ok(Ptr::zeroed());
        }
        let buffer = Buffer::with(self.device, &items)?;
        let address = buffer.at(0);
        self.allocations.bytes += buffer.bytes();
        self.allocations.buffers.push(Box::new(buffer));
        Ok(address)
    }

    /// Where each of some lists begins, one after another, and where the last ends.
    pub fn starts(&mut self, lengths: impl Iterator<Item = usize>) -> Result<Ptr<u32>> {
        self.with(std::iter::once(0).chain(lengths).scan(0, |end, length| {
            *end += length as u32;
            Some(*end)
        }))
    }
}

impl<T> Ptr<T> {
    pub(crate) fn add(self, items: usize) -> Self {
        Self(self.0 + (items * size_of::<T>()) as u64, self.1)
    }
}
