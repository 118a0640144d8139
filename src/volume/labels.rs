//! Lists the labels of a label map, and leaves some out.

use std::collections::BTreeSet;

use rayon::prelude::*;

use super::{BrickKey, Kind, VolumeBuilder, children_where};
use crate::{Result, Role, Volume};

/// A level with more bricks than this is not searched. A coarser one may lack a label that is very small.
const MAX_BRICKS: usize = 1 << 20;

impl Volume {
    /// The position of the labels that are drawn. Voxel art has only colours.
    fn label_channel(&self) -> Option<usize> {
        let layout = self.layout();
        let is_label = |&channel: &usize| layout.channels()[channel].role == Role::Label;
        self.classifier.styled_channel().filter(is_label).filter(|_| layout.meaning().kind != Kind::Blocks)
    }

    /// The labels other than 0 that some voxel has, rising. An overlap counts as its segments.
    pub(crate) fn labels(&self) -> Result<Vec<i64>> {
        let (layout, Some(channel)) = (self.layout(), self.label_channel()) else { return Ok(Vec::new()) };
        if let Some(series) = self.series.as_ref().filter(|series| !series.labels.is_empty()) {
            return Ok(series.labels.clone());
        }
        let is_filled = |key: BrickKey| key.region_in(layout).map_or(Ok(false), |region| self.may_be_nonzero(region));
        let mut keys = vec![BrickKey::root(layout)];
        for _ in 0..layout.coarsest_level() {
            match children_where(&keys, is_filled)? {
                children if children.len() > MAX_BRICKS => break,
                children => keys = children,
            }
        }
        let add_brick = |mut labels: BTreeSet<i64>, region| {
            let values = self.only_voxel(region)?.map_or_else(|| self.read(region), Ok)?;
            let mut found: Vec<f32> = values.into_iter().skip(channel).step_by(layout.channels().len()).collect();
            found.dedup();
            labels.extend(found.into_iter().map(|label| label as i64));
            Ok(labels)
        };
        let sets = keys.into_par_iter().filter_map(|key| key.region_in(layout)).try_fold(BTreeSet::new, add_brick);
        let labels: Result<BTreeSet<i64>> = sets.try_reduce(BTreeSet::new, |a, b| Ok(&a | &b));
        let members = labels?.into_iter().filter(|&label| label != 0).flat_map(|label| layout.meaning().members(label));
        Ok(BTreeSet::from_iter(members).into_iter().collect())
    }

    /// A copy in memory, with mips of its own, in which some labels are 0. They rise. An overlap keeps its other
    /// segments.
    pub(crate) fn without_labels(&self, labels: &[i64]) -> Result<Self> {
        let Some(channel) = self.label_channel().filter(|_| !labels.is_empty()) else { return Ok(self.clone()) };
        if self.series.is_some() {
            // The greatest label of a voxel may hide others, so the envelope keeps them all.
            let labels = labels.to_vec();
            return Ok(self.clone().with_frames_of(self, move |frame| frame.without_labels(&labels)));
        }
        let width = self.layout().channels().len();
        let (meaning, replacements) = self.layout().meaning().without(labels);
        // `voxel` is that of `shown`, or its exact numbers.
        let replace = |voxel: &mut [f32], shown: &[f32]| match replacements.get(&(shown[channel] as i64)) {
            Some(0) => voxel.fill(0.0),
            Some(&label) if voxel == shown => voxel[channel] = label as f32,
            _ => {}
        };
        let copy = |volume: &Self| {
            let mut builder = VolumeBuilder::new(volume.layout().clone().with_meaning(meaning.clone()));
            let parts = volume.nonzero_parts()?;
            let mut keys = parts.varied;
            for (key, mut voxel) in parts.uniform {
                match key.region_in(self.layout()).map(|region| self.only_voxel(region)).transpose()?.flatten() {
                    Some(shown) => {
                        replace(&mut voxel, &shown);
                        builder.add_uniform(key, &voxel);
                    }
                    None => keys.extend(key.region_at(0).bricks()),
                }
            }
            builder.add_bricks(keys.into_par_iter(), |region, values| {
                volume.source.read(region, values)?;
                let voxels = values.chunks_exact_mut(volume.layout().channels().len());
                voxels.zip(self.read(region)?.chunks_exact(width)).for_each(|(voxel, shown)| replace(voxel, shown));
                Ok(())
            })?;
            builder.finish()
        };
        copy(self)?.with_exact(self.exact().map(copy).transpose()?).with_appearance(&self.appearance)
    }
}
