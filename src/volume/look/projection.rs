//! The looks under which a renderer finds the greatest value along each ray, or the sum of the values.

use std::sync::Arc;

use glam::{UVec3, Vec3};

use super::transfer::{Response, Transfer};
use super::{Appearance, MatterKind, Opacity, Style, TransferFunction, Window};
use crate::{BrickSource, Channel, Layout, Region, Result, Role, ValueRange, ValueType, Volume};

/// The sums are estimated at the finest level that has at most this many voxels a side.
const SUMMED_SIDE: u32 = 48;
/// The grey of [`Volume::greatest_sum`].
const BRIGHTEST: f32 = 0.9;
/// The optical depth across the whole volume of a look that must stop no ray.
const FAINT: f32 = 0.01;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Projection {
    Maximum,
    /// White stands for this optical depth.
    Sum {
        white: f32,
    },
}

impl Volume {
    /// It as a scalar whose extinction is in proportion to the value above its window's low end.
    pub(crate) fn projected(&self, projection: Projection) -> Result<Self> {
        let is_lit = projection == Projection::Maximum;
        let as_scalar = move |volume: &Self| Self::from_source(Opacities::of(volume, is_lit)?);
        let (volume, window) = match self.appearance.window.filter(|_| self.classifier.scalar_channel().is_some()) {
            Some(window) if self.appearance.style == Some(Style::Signed) => {
                (self.clone(), Window::between(window.level, window.low() + window.width))
            }
            Some(window) => (self.clone(), window),
            None => (as_scalar(self)?.with_frames_of(self, as_scalar), Window::between(0.0, 1.0)),
        };
        let grey = Appearance { style: Some(Style::Grey), window: Some(window), density: 1.0 };
        let mut volume = volume.with_appearance(&grey)?;
        let depth = match projection {
            Projection::Maximum => FAINT / volume.layout().size().max_element() as f32,
            Projection::Sum { white } => BRIGHTEST * white * self.appearance.density / volume.greatest_sum(window)?,
        };
        let function = TransferFunction::new("", &[(0.0, [1.0, 1.0, 1.0, 0.0]), (1.0, [1.0; 4])])?;
        let transfer = Some(Arc::new(Transfer { function, window, response: Response::Depth(depth) }));
        let index = volume.classifier.styled_channel().expect("it is a scalar");
        volume.classifier.opacity = Opacity::Transfer { index, transfer };
        Ok(volume)
    }

    /// Of the values as shares of a window, in its shortest voxel edges. It is the middle one of its three axes', as
    /// that along a limb would leave the usual views dark.
    fn greatest_sum(&self, window: Window) -> Result<f32> {
        let layout = self.layout();
        let is_small = |&level: &u32| layout.size_at(level).max_element() <= SUMMED_SIDE;
        let region = layout.whole((0..layout.coarsest_level()).find(is_small).unwrap_or(layout.coarsest_level()));
        let values = self.read_channel(region, self.classifier.styled_channel().unwrap_or_default())?;
        let share = |value: f32| {
            if self.classifier.missing.includes(value) { 0.0 } else { window.place(value).clamp(0.0, 1.0) as f32 }
        };
        let along = |axis: usize| {
            let mut sums = vec![0.0; region.count()];
            let across = UVec3::ONE - UVec3::AXES[axis];
            region.voxels().zip(&values).for_each(|(at, &value)| sums[region.offset(at * across)] += share(value));
            let step = layout.world_from_index_at(region.level).matrix3.col(axis).length() / layout.voxel_edge();
            sums.into_iter().fold(0.0, f32::max) * step as f32
        };
        let mut sums = [0, 1, 2].map(along);
        sums.sort_by(f32::total_cmp);
        Ok(sums[1].max(1e-6))
    }
}

/// The opacity of another volume's voxels, as a scalar.
struct Opacities {
    volume: Volume,
    layout: Layout,
    /// Whether each is multiplied by its colour's brightest part.
    is_lit: bool,
}

impl Opacities {
    fn of(volume: &Volume, is_lit: bool) -> Result<Self> {
        let channels = vec![Channel::new("opacity", Role::Scalar, ValueType::F32)];
        let layout = Layout::new(volume.layout().size(), volume.layout().world_from_index(), channels)?;
        Ok(Self { volume: volume.clone(), layout, is_lit })
    }
}

impl BrickSource for Opacities {
    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn ranges(&self, region: Region, ranges: &mut [ValueRange]) -> Result<()> {
        ranges[0].max = self.volume.with_ranges(region, |found| self.volume.classifier.may_show(found))?.into();
        Ok(())
    }

    fn read(&self, region: Region, values: &mut [f32]) -> Result<()> {
        let (stored, classifier) = (self.volume.read(region)?, &self.volume.classifier);
        for (value, voxel) in values.iter_mut().zip(stored.chunks_exact(self.volume.layout().channels().len())) {
            let opacity: f32 = MatterKind::BOTH.iter().map(|&kind| classifier.amount(kind, voxel)).sum();
            let brightness = || crate::color::srgb_from_linear(Vec3::from(classifier.color(voxel)).max_element());
            *value = opacity.min(1.0) * if self.is_lit && opacity > 0.0 { brightness() } else { 1.0 };
        }
        Ok(())
    }
}
