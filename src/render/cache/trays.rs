//! Bricks that wait in trays for their slots, and the trays that are empty.

use super::brick::Brick;
use super::directory::{Arrival, Request};
use crate::Result;
use crate::render::abi::{NODE_MISSING, NODE_SELF};
use crate::render::device::{Device, Tray};

/// When trays run out, at least so many more are allocated.
pub(super) const FIRST_TRAYS: usize = 64;

/// A node, and its brick if it has any matter.
pub(super) type Loaded = (Request, Result<Option<Brick>>);

/// A tray, with the nodes whose bricks it holds. A node may also be empty, or have failed to load.
pub(super) struct Delivery {
    pub tray: Tray,
    pub nodes: Vec<(Request, Result<Option<Arrival>>)>,
    /// The uploads that it holds.
    pub slots: usize,
}

impl Delivery {
    pub fn new(tray: Tray) -> Self {
        Self { tray, nodes: Vec::with_capacity(Tray::UPLOADS), slots: 0 }
    }

    /// Copies a node's brick to the tray, which must have room for it.
    pub fn add(&mut self, (request, brick): Loaded) {
        let arrival = brick.map(|brick| brick.map(|brick| self.pack(&brick)));
        self.nodes.push((request, arrival));
    }

    fn pack(&mut self, brick: &Brick) -> Arrival {
        let main = &brick.main;
        let mut put = |upload| {
            self.slots += 1;
            self.tray.put(self.slots - 1, upload)
        };
        let is_uniform = main.children[0] == NODE_SELF && brick.uploads().count() == 1;
        Arrival {
            main: put(main),
            companions: brick.companions.each_ref().map(|upload| upload.as_deref().map(&mut put)),
            exponent: main.exponent,
            missing: (0..8).map(|octant| u8::from(main.children[octant] == NODE_MISSING) << octant).sum(),
            uniform: is_uniform.then_some([main.texels[0], main.exponent, main.range.min.to_bits()]),
        }
    }
}

#[derive(Default)]
pub(super) struct Trays {
    empty: Vec<Tray>,
    /// A kernel may still be reading these.
    spent: Vec<Tray>,
    allocated: usize,
}

impl Trays {
    /// Sees that there are so many in all. Pinning memory stalls a GPU's frame for milliseconds, so it must be rare.
    pub fn reserve(&mut self, device: &dyn Device, total: usize) -> Result<()> {
        if self.allocated < total {
            self.empty.extend(device.allocate_trays(total - self.allocated)?);
            self.allocated = total;
        }
        Ok(())
    }

    pub fn take(&mut self, device: &dyn Device, count: usize) -> Result<Vec<Tray>> {
        if self.empty.len() < count {
            self.reserve(device, self.allocated + (count - self.empty.len()).max(FIRST_TRAYS))?;
        }
        Ok(self.empty.split_off(self.empty.len() - count))
    }

    pub fn give_back(&mut self, tray: Tray) {
        self.spent.push(tray);
    }

    /// The host must have waited for the device since the last was given back.
    pub fn reclaim(&mut self) {
        self.empty.append(&mut self.spent);
    }
}
