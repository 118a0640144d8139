//! A volume's voxels as the [`Content`] of another program's file.

use std::path::Path;

use glam::{DAffine3, UVec3};

use super::content::Content;
use crate::volume::{Kind, Layer, Look};
use crate::{Layout, Region, Result, Role, ValueType, Volume};

pub(crate) struct Export<'a> {
    pub volume: &'a Volume,
    pub content: Content,
    look: Look,
    /// Writes colours in the file's type.
    encoder: Look,
    /// The position of the scalar or label that is kept; `None` if the value is alpha.
    kept: Option<usize>,
    /// The positions of red, green and blue, if they need no conversion.
    same_color: Option<[usize; 3]>,
}

impl<'a> Export<'a> {
    /// Warns of the channels that the file at `path` has no place for.
    pub fn new(volume: &'a Volume, path: &Path) -> Result<Self> {
        let (layout, look) = (volume.layout(), Look::plain(volume.layout()));
        let (channels, meaning) = (layout.channels(), (**layout.meaning()).clone());
        let is_level_set = matches!(meaning.kind, Kind::LevelSet { .. });
        let kept = look.styled_channel().or(layout.find(Role::Scalar).filter(|_| is_level_set));
        let red = layout.find(Role::Red);
        let content = match kept {
            Some(index) => {
                let is_painted = red.is_some() && meaning.kind != Kind::Plain;
                Content { value: channels[index].clone(), color: is_painted.then_some(ValueType::F32), meaning }
            }
            None => {
                let opacity =
                    [Role::Alpha, Role::Density, Role::Coverage].into_iter().find_map(|role| layout.find(role));
                let value_type = without_halves(channels[red.or(opacity).unwrap_or_default()].value_type);
                Content { meaning, ..Content::rgba(value_type) }
            }
        };
        let is_lost = |index: usize| match channels[index].role {
            Role::Scalar | Role::Label => Some(index) != kept,
            Role::Red | Role::Green | Role::Blue => content.color.is_none(),
            _ => false,
        };
        for channel in (0..channels.len()).filter(|&index| is_lost(index)).map(|index| &channels[index]) {
            log::warn!(
                "{}: the channel {:?} is left out, as the format has no place for it",
                path.display(),
                channel.name
            );
        }
        let same =
            |role| layout.find(role).filter(|&at| Some(without_halves(channels[at].value_type)) == content.color);
        let same_color = same(Role::Red).zip(same(Role::Green)).zip(same(Role::Blue)).map(|((r, g), b)| [r, g, b]);
        let encoder = Look::plain(&content.layout(UVec3::ONE, DAffine3::IDENTITY)?);
        Ok(Self { volume, content, look, encoder, kept, same_color })
    }

    pub fn layout(&self) -> &'a Layout {
        self.volume.layout()
    }

    /// The file's numbers for each voxel of a region.
    pub fn read(&self, region: Region) -> Result<Vec<f32>> {
        self.volume.read(region).map(|voxels| self.convert(voxels))
    }

    /// The file's numbers for a voxel that holds nothing.
    pub fn background(&self) -> Vec<f32> {
        self.convert(vec![0.0; self.layout().channels().len()])
    }

    /// The linear colour in a voxel of the file.
    pub fn linear_color(&self, voxel: &[f32]) -> [f32; 3] {
        self.encoder.color(voxel)
    }

    pub fn convert(&self, voxels: Vec<f32>) -> Vec<f32> {
        let (count, width) = (self.layout().channels().len(), self.content.width());
        if count == 1 && self.kept.is_some() {
            return voxels;
        }
        let mut converted = vec![0.0; voxels.len() / count * width];
        for (voxel, numbers) in voxels.chunks_exact(count).zip(converted.chunks_exact_mut(width)) {
            let is_empty = voxel.iter().all(|&value| value == 0.0);
            numbers[width - 1] = match (self.kept, self.content.meaning.kind) {
                (_, Kind::LevelSet { background }) if is_empty => background,
                (Some(index), _) => voxel[index],
                (None, _) => self.alpha(voxel),
            };
            match self.same_color {
                _ if width == 1 || is_empty || (self.kept.is_none() && numbers[3] == 0.0) => {}
                Some(parts) => numbers[..3].copy_from_slice(&parts.map(|index| voxel[index])),
                None => self.encoder.set_color(numbers, self.look.color(voxel)),
            }
        }
        converted
    }

    /// A medium stays one: it is rounded neither to nothing nor to full, which means surface.
    fn alpha(&self, voxel: &[f32]) -> f32 {
        let (value_type, full) = (self.content.value.value_type, self.content.value.value_type.full());
        match self.look.amount(Layer::Medium, voxel) {
            _ if self.look.amount(Layer::Surface, voxel) >= 0.5 => full,
            0.0 => 0.0,
            density if value_type.is_float() => density.min(full.next_down()),
            density => value_type.nearest((density * full).clamp(1.0, full - 1.0)),
        }
    }
}

pub(super) fn without_halves(value_type: ValueType) -> ValueType {
    if value_type == ValueType::F16 { ValueType::F32 } else { value_type }
}
