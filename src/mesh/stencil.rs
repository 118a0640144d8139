//! Takes the vertices of a coarse mesh to those of a fine one.

use glam::DVec3;
use rayon::prelude::*;

/// For each fine vertex, the weights of some coarse ones.
pub(crate) struct Stencil(pub Vec<Vec<(u32, f64)>>);

impl Stencil {
    pub fn apply(&self, coarse: &[DVec3]) -> Vec<DVec3> {
        let sum = |taps: &Vec<(u32, f64)>| {
            let base = coarse[taps[0].0 as usize];
            base + taps.iter().map(|&(vertex, weight)| (coarse[vertex as usize] - base) * weight).sum::<DVec3>()
        };
        self.0.par_iter().with_min_len(1024).map(sum).collect()
    }
}
