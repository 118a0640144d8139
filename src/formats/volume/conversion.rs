//! Converts between a volume's channels and the numbers of a file's [`Content`].

use glam::{DAffine3, UVec3};

use super::content::Content;
use crate::volume::exact::{self, Mark};
use crate::volume::{Classifier, Kind, MatterKind, Number, Sample};
use crate::{Layout, Result, Role, ValueType};

pub(crate) struct Conversion {
    pub content: Content,
    layout: Layout,
    classifier: Classifier,
    /// Writes colours in the file's type.
    encoder: Classifier,
    /// The position of the scalar or label that is kept; `None` if the value is alpha.
    pub kept: Option<usize>,
    /// The positions of red, green and blue, if they need no conversion.
    same_color: Option<[usize; 3]>,
    background: Vec<Number>,
}

impl Conversion {
    /// For a volume with any channels.
    pub fn of_layout(layout: &Layout) -> Result<Self> {
        let classifier = Classifier::plain(layout);
        let channels = layout.channels();
        let meaning = (**layout.meaning()).clone();
        let without_halves = |index: usize| Sample::of(channels[index].value_type).value_type();
        let is_level_set = matches!(meaning.kind, Kind::LevelSet { .. });
        let kept = classifier.styled_channel().or(layout.find(Role::Scalar).filter(|_| is_level_set));
        let red = layout.find(Role::Red);
        let content = match kept {
            Some(index) => {
                let is_painted = red.is_some() && meaning.kind != Kind::Plain;
                Content { value: channels[index].clone(), color: is_painted.then_some(ValueType::F32), meaning }
            }
            None => {
                let opacity =
                    [Role::Alpha, Role::Density, Role::Coverage].into_iter().find_map(|role| layout.find(role));
                Content { meaning, ..Content::rgba(without_halves(red.or(opacity).unwrap_or_default())) }
            }
        };
        let same = |role| layout.find(role).filter(|&index| Some(without_halves(index)) == content.color);
        let same_color = same(Role::Red).zip(same(Role::Green)).zip(same(Role::Blue)).map(|((r, g), b)| [r, g, b]);
        let encoder = Classifier::plain(&content.layout(UVec3::ONE, DAffine3::IDENTITY)?);
        Ok(Self {
            background: content.background(),
            content,
            layout: layout.clone(),
            classifier,
            encoder,
            kept,
            same_color,
        })
    }

    /// For a volume whose `layout` is from [`Content::layout`]. Only this kind can import.
    pub fn of_content(content: &Content, layout: &Layout) -> Self {
        Self {
            content: content.clone(),
            layout: layout.clone(),
            classifier: Classifier::plain(layout),
            encoder: Classifier::plain(layout),
            kept: (content.value.role != Role::Alpha).then(|| content.width() - 1),
            same_color: Some([0, 1, 2]),
            background: content.background(),
        }
    }

    /// The linear colour in a voxel of the file.
    pub fn linear_color(&self, voxel: &[Number]) -> [f32; 3] {
        self.encoder.color(&[0, 1, 2].map(|part| self.content.sample_at(part).value(voxel[part]) as f32))
    }

    /// The file's numbers for some voxels, as far as their channels tell.
    pub fn numbers(&self, voxels: &[f32]) -> Vec<Number> {
        let count = self.layout.channels().len();
        let width = self.content.width();
        let sample = self.content.sample();
        if count == 1 && self.kept.is_some() && self.background == [Number::ZERO] {
            return sample.nearest_to_each(voxels);
        }
        let mut numbers = self.background.repeat(voxels.len() / count);
        let color_sample = self.content.sample_at(0);
        for (voxel, numbers) in voxels.chunks_exact(count).zip(numbers.chunks_exact_mut(width)) {
            if voxel.iter().all(|&value| value == 0.0) {
                continue;
            }
            let value = self.kept.map_or_else(|| self.alpha(voxel), |index| voxel[index]);
            numbers[width - 1] = sample.nearest(value.into());
            if width > 1 && (self.kept.is_some() || value != 0.0) {
                numbers[..3].copy_from_slice(&self.color(voxel).map(|part| color_sample.nearest(part.into())));
            }
        }
        numbers
    }

    fn color(&self, voxel: &[f32]) -> [f32; 3] {
        let mut color = [0.0; 3];
        match self.same_color {
            Some(parts) => color = parts.map(|index| voxel[index]),
            None => self.encoder.set_color(&mut color, self.classifier.color(voxel)),
        }
        color
    }

    /// A medium stays one: it is rounded neither to nothing nor to full, which means surface.
    fn alpha(&self, voxel: &[f32]) -> f32 {
        let (value_type, full) = (self.content.value.value_type, self.content.value.value_type.full());
        match self.classifier.amount(MatterKind::Medium, voxel) {
            _ if self.classifier.amount(MatterKind::Surface, voxel) >= 0.5 => full,
            0.0 => 0.0,
            density if value_type.is_float() => density.min(full.next_down()),
            density => value_type.nearest((density * full).clamp(1.0, full - 1.0)),
        }
    }

    /// The channels that show a file's numbers.
    pub fn import(&self, numbers: &[Number], voxels: &mut [f32]) {
        let (channels, width, parts) = (self.layout.channels(), self.content.width(), self.content.stored_parts());
        let samples = [0, 1, 2, 3].map(|part| self.content.sample_at(part));
        let is_level_set = matches!(self.content.meaning.kind, Kind::LevelSet { .. });
        for (voxel, numbers) in voxels.chunks_exact_mut(channels.len()).zip(numbers.chunks_exact(width)) {
            let is_empty = !is_level_set && numbers[parts.clone()] == self.background[parts.clone()];
            for part in 0..width {
                let value = if is_empty { 0.0 } else { samples[part].value(numbers[part]) as f32 };
                voxel[part] =
                    if width == 1 { self.content.shown(value) } else { channels[part].value_type.nearest(value) };
            }
        }
        self.content.finish(&self.layout, voxels);
    }

    /// Fills the voxels of an [`exact`] volume with those of a file's numbers that [`Conversion::import`] loses.
    pub fn import_exact(&self, numbers: &[Number], exact_voxels: &mut [f32]) {
        let (width, parts) = (self.content.width(), self.content.stored_parts());
        let count = numbers.len() / width;
        let mut shown = vec![0.0; count * self.layout.channels().len()];
        self.import(numbers, &mut shown);
        let restored = self.numbers(&shown);
        let pairs = numbers.chunks_exact(width).zip(restored.chunks_exact(width));
        for (exact_voxel, (original, restored)) in exact_voxels.chunks_exact_mut(exact_voxels.len() / count).zip(pairs)
        {
            if original[parts.clone()] != restored[parts.clone()] {
                exact::put(exact_voxel, Mark::Rounded, &original[parts.clone()]);
            }
        }
    }
}
