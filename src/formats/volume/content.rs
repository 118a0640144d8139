//! What one voxel of another program's file holds: one value, perhaps after a colour.
//!
//! Writers leave a *note* in a place that other programs pass over. It holds what their format has no field for.

use std::ops::Range;
use std::path::Path;

use glam::{DAffine3, UVec3};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::volume::{Kind, Meaning, NO_VALUE, Number, Sample, Stored};
use crate::{Channel, Layout, Result, Role, ValueType};

/// The key under which a format keeps the note.
pub(super) const NOTE_KEY: &str = "shellvox";
/// Among a meaning's extras: the datatype, the slope and the intercept with which a NIfTI file stored its values.
pub(super) const SCALE_KEY: &str = "nii.scale";
/// Among them, in files that have no `stored`: a VDB grid's type had whole numbers only.
pub(super) const WHOLE_KEY: &str = "vdb.whole";
/// Among them, a key that ends so holds the rest of a file's header. No note repeats it: headers name
/// patients, and tools that remove such names do not look in a note.
const HEADER_SUFFIX: &str = ".header";
/// The most of it that is kept, so that a `.svx` header can hold it.
const MAX_HEADER_BYTES: usize = 8 << 20;
/// A level set's coverage falls from 1 to 0 over twice this many voxels, which takes in every corner of a cell.
const HALF_RAMP: f64 = 1.5;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Content {
    /// Its role is alpha, scalar or label.
    pub value: Channel,
    pub color: Option<ValueType>,
    pub meaning: Meaning,
}

/// A NIfTI file stores each value as a number that a slope and an intercept give it back from.
#[derive(Clone, Copy)]
pub(crate) struct Scale {
    pub sample: Sample,
    pub slope: f64,
    pub intercept: f64,
}

impl Scale {
    #[inline]
    pub fn value(self, stored: f64) -> f64 {
        stored * self.slope + self.intercept
    }

    #[inline]
    pub fn stored(self, value: f64) -> Number {
        self.sample.nearest((value - self.intercept) / self.slope)
    }
}

/// Files keep these names.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Note {
    pub name: String,
    role: String,
    value_type: String,
    pub meaning: Meaning,
    /// In a format with no transform, the one that takes its voxels' centres to their places, by columns.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub transform: Option<[f64; 12]>,
}

const ROLES: [(Role, &str); 3] = [(Role::Alpha, "alpha"), (Role::Scalar, "scalar"), (Role::Label, "label")];

impl Note {
    /// A broken note costs a warning, as the voxels are whole without it.
    pub fn parse(text: &[u8], path: &Path) -> Option<Self> {
        let warn = |error: &_| log::warn!("{}: its `{NOTE_KEY}` note is ignored: {error}", path.display());
        serde_json::from_slice(text).inspect_err(warn).ok()
    }

    pub fn text(&self) -> String {
        serde_json::to_string(self).expect("every key of a note is text")
    }

    pub fn role(&self) -> Option<Role> {
        ROLES.iter().find(|(_, name)| *name == self.role).map(|&(role, _)| role)
    }

    pub fn value_type(&self) -> Option<ValueType> {
        [ValueType::U8, ValueType::U16, ValueType::I16].into_iter().find(|whole| whole.name() == self.value_type)
    }
}

impl Content {
    pub fn scalar(name: &str, value_type: ValueType) -> Self {
        Self { value: Channel::new(name, Role::Scalar, value_type), color: None, meaning: Meaning::default() }
    }

    pub fn rgba(value_type: ValueType) -> Self {
        let value = Channel::new("alpha", Role::Alpha, value_type);
        Self { value, color: Some(value_type), meaning: Meaning::default() }
    }

    /// The numbers in one voxel of the file.
    pub fn width(&self) -> usize {
        if self.color.is_some() { 4 } else { 1 }
    }

    /// The type of the value, or of a colour and its alpha.
    pub fn sample(&self) -> Sample {
        self.meaning.stored.map_or(Sample::of(self.value.value_type), |stored| stored.sample)
    }

    /// The type of one of a voxel's numbers. The colour of a scalar is in floats.
    pub fn sample_at(&self, part: usize) -> Sample {
        if part < 3 && self.color.is_some() && self.value.role != Role::Alpha { Sample::F32 } else { self.sample() }
    }

    /// The numbers of a voxel that are of that type in a file. RGB and vectors have no alpha there.
    pub fn stored_parts(&self) -> Range<usize> {
        match self.value.role {
            Role::Alpha if self.meaning.stored.is_some_and(|stored| stored.components == 3) => 0..3,
            Role::Alpha => 0..4,
            _ => self.width() - 1..self.width(),
        }
    }

    /// Records the type and the count of the numbers in the file that is read.
    pub fn set_stored(&mut self, sample: Sample, components: usize) {
        let is_implied = sample == Sample::of(self.value.value_type) && components != 3;
        self.meaning.stored = (!is_implied).then_some(Stored { sample, components });
        self.meaning.vector.take_if(|_| components != 3);
    }

    /// What the value's channel holds for a number. Where 0 may be a measurement, NaN is kept apart from it.
    #[inline]
    pub fn shown(&self, value: f32) -> f32 {
        let is_measured = self.value.role == Role::Scalar && self.meaning.kind == Kind::Plain && self.color.is_none();
        let keeps_nan = is_measured && self.value.value_type == ValueType::F32;
        if value.is_nan() && keeps_nan { NO_VALUE } else { self.value.value_type.nearest(value) }
    }

    /// The numbers of a voxel that holds nothing.
    pub fn background(&self) -> Vec<Number> {
        let mut voxel = vec![Number::ZERO; self.width()];
        if let Kind::LevelSet { background } = self.meaning.kind {
            voxel[self.width() - 1] = self.sample().nearest(background.into());
        }
        for (number, text) in voxel[self.stored_parts()].iter_mut().zip(&self.meaning.background) {
            *number = self.sample().parse(text).unwrap_or(*number);
        }
        voxel
    }

    pub fn note(&self) -> Note {
        let role = ROLES.iter().find(|(role, _)| *role == self.value.role).map_or("", |(_, name)| name);
        let mut meaning = self.meaning.clone();
        // Readers find these out anew, as another program may have changed the numbers.
        (meaning.stored, meaning.padding) = (None, None);
        meaning.extras.retain(|key, _| !key.ends_with(HEADER_SUFFIX));
        Note {
            name: self.value.name.clone(),
            role: role.to_owned(),
            value_type: self.value.value_type.name().to_owned(),
            meaning,
            transform: None,
        }
    }

    /// Keeps the rest of the header of the file at `path`, for the writer of that format.
    pub fn keep_header(&mut self, format: &str, header: &impl Serialize, path: &Path) {
        let text = serde_json::to_string(header).expect("every key of a header is text or a number");
        if text.len() > MAX_HEADER_BYTES {
            log::warn!(
                "{}: its metadata is over {} MiB, and no export keeps it",
                path.display(),
                MAX_HEADER_BYTES >> 20
            );
        } else {
            self.meaning.extras.insert(format!("{format}{HEADER_SUFFIX}"), text);
        }
    }

    pub fn kept_header<T: DeserializeOwned>(&self, format: &str) -> Option<T> {
        serde_json::from_str(self.meaning.extras.get(&format!("{format}{HEADER_SUFFIX}"))?).ok()
    }

    /// Makes room for any value: it is stored as a float, whatever its file had.
    pub fn widen(&mut self) {
        let sample = if self.sample().is_wide() { Sample::F64 } else { Sample::F32 };
        self.value.value_type = ValueType::F32;
        self.set_stored(sample, 1);
        self.meaning.extras.retain(|key, _| key != SCALE_KEY && key != WHOLE_KEY);
    }

    /// Gives up a NIfTI file's slope and intercept if they cannot store a value.
    pub fn make_room_for(&mut self, value: f64) {
        let fits = |scale: Scale| {
            let stored = scale.value(scale.sample.value(scale.stored(value)));
            self.sample().nearest(stored) == self.sample().nearest(value)
        };
        if super::nifti::stored_scale(&self.meaning).is_some_and(|scale| !fits(scale)) {
            self.meaning.extras.remove(SCALE_KEY);
        }
    }

    /// Takes the name, the role and the meaning from a note, unless the file no longer has the colour that they need.
    pub fn adopt(&mut self, note: Note) {
        if let Some(role) = note.role().filter(|&role| role != Role::Alpha || self.color.is_some()) {
            self.value.name = note.name;
            self.value.role = role;
            self.meaning = note.meaning;
        }
    }

    /// The channels are the file's numbers in their order, and then a level set's coverage.
    pub fn layout(&self, size: UVec3, world_from_index: DAffine3) -> Result<Layout> {
        let mut channels = self.color.map(|value_type| Channel::colored(value_type, &[])).unwrap_or_default();
        channels.push(self.value.clone());
        if matches!(self.meaning.kind, Kind::LevelSet { .. }) {
            channels.push(Channel::new("coverage", Role::Coverage, ValueType::U8));
        }
        // The file's own name comes first.
        for channel in channels.iter_mut().filter(|channel| channel.role != self.value.role) {
            if channel.name == self.value.name {
                channel.name.push('_');
            }
        }
        Ok(Layout::new(size, world_from_index, channels)?.with_meaning(self.meaning.clone()))
    }

    /// Completes voxels that hold the file's numbers. Those with nothing in them become zeros, which take no memory.
    pub fn finish(&self, layout: &Layout, voxels: &mut [f32]) {
        let at = self.width() - 1;
        let voxels = voxels.chunks_exact_mut(layout.channels().len());
        match self.meaning.kind {
            Kind::LevelSet { background } => {
                let half = ((HALF_RAMP * layout.voxel_edge()) as f32).min(background);
                for voxel in voxels {
                    match voxel[at] {
                        distance if distance < background => voxel[at + 1] = coverage(distance, half),
                        _ => voxel.fill(0.0),
                    }
                }
            }
            _ if self.color.is_none() => {}
            _ if self.value.role == Role::Alpha => {
                let has_alpha = self.stored_parts().len() == 4;
                let is_vector = self.meaning.vector.is_some();
                let shows = |part: &f32| *part > 0.0 || (is_vector && *part < 0.0);
                for voxel in voxels {
                    match has_alpha {
                        true if voxel[at] > 0.0 => {}
                        false if voxel[..at].iter().any(shows) => voxel[at] = self.value.value_type.full(),
                        _ => voxel.fill(0.0),
                    }
                }
            }
            _ => voxels.filter(|voxel| voxel[at].is_nan() || voxel[at] == 0.0).for_each(|voxel| voxel.fill(0.0)),
        }
    }
}

/// A byte that is 128 or more exactly where the distance is negative.
fn coverage(distance: f32, half_ramp: f32) -> f32 {
    let byte = 127.5 * (1.0 - distance / half_ramp);
    if distance < 0.0 { byte.clamp(128.0, 255.0) } else { byte.clamp(0.0, 127.0) }
}
