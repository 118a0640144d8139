//! Voxels as one dense array in memory, which is how other programs give and take them.

use std::fmt;
use std::io::{Cursor, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use glam::{DAffine3, DMat3, UVec3};

use super::content::Content;
use super::dense::{Array, Dense, Encoding, color_type, read_voxels};
use super::export::Export;
use super::request::Request;
use crate::options::choose;
use crate::volume::{Sample, Space};
use crate::{Appearance, ByteSize, Error, Layout, Result, Volume};

const MAX_BYTES: u64 = 16 << 30;
/// What messages call it.
const NAME: &str = "the array";
const SAMPLES: [(Sample, &str); 10] = [
    (Sample::I8, "int8"),
    (Sample::U8, "uint8"),
    (Sample::I16, "int16"),
    (Sample::U16, "uint16"),
    (Sample::I32, "int32"),
    (Sample::U32, "uint32"),
    (Sample::I64, "int64"),
    (Sample::U64, "uint64"),
    (Sample::F32, "float32"),
    (Sample::F64, "float64"),
];

/// Every voxel of a box, as little-endian numbers of one type. A voxel's components change fastest, then x, y and z.
/// Clones share the numbers.
#[derive(Clone)]
pub struct VoxelArray {
    array: Array,
    layout: Layout,
    content: Content,
    /// That of the volume that it was made from. Without one, the values decide whether they are labels.
    appearance: Option<Appearance>,
    bytes: Bytes,
}

#[derive(Clone)]
struct Bytes(Arc<Vec<u8>>);

impl AsRef<[u8]> for Bytes {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl VoxelArray {
    /// Scalars, or colours of 3 or 4 components, which are read as those of a NIfTI file are.
    ///
    /// `number_type` is NumPy's name for it, from `int8` to `float64`. A scan's `space` is `RAS`, `LAS` or `LPS`.
    ///
    /// # Errors
    /// One of those is not known, the bytes do not fill the box, or as for [`Layout::new`].
    pub fn new(
        (size, components): (UVec3, usize),
        (number_type, bytes): (&str, Vec<u8>),
        (world_from_index, space): (DAffine3, Option<&str>),
    ) -> Result<Self> {
        let sample = SAMPLES[choose("type", number_type, &SAMPLES.map(|(_, name)| name))?].0;
        let mut content = match components {
            1 => Content::scalar("value", sample.value_type()),
            3 | 4 => Content::rgba(color_type(sample)),
            _ => return Err(Error::input(format!("a voxel has {components} numbers"), "give 1, or 3 or 4 for colour")),
        };
        content.set_stored(sample, components);
        let space = space.map(|name| choose("space", name, &Space::ALL.map(Space::name))).transpose()?;
        content.meaning.space = space.map(|index| Space::ALL[index]);
        let layout = content.layout(size, world_from_index)?;
        let array = Array { size, sample, big_endian: false, channels: components, channel_axis: 0, first_only: false };
        if array.bytes() != bytes.len() as u64 {
            let cause = format!("the voxels take {} bytes, and the array has {}", array.bytes(), bytes.len());
            return Err(Error::input(cause, "check its size and its type"));
        }
        Ok(Self { array, layout, content, appearance: None, bytes: Bytes(bytes.into()) })
    }

    /// Single numbers of a content's own type, on a grid that it has laid out.
    pub(crate) fn of_scalars(content: Content, layout: Layout, bytes: Vec<u8>) -> Self {
        let (size, sample) = (layout.size(), content.sample());
        let array = Array { size, sample, big_endian: false, channels: 1, channel_axis: 0, first_only: false };
        Self { array, layout, content, appearance: Some(Appearance::default()), bytes: Bytes(bytes.into()) }
    }

    pub(crate) fn with_appearance(self, appearance: &Appearance) -> Self {
        Self { appearance: Some(appearance.clone()), ..self }
    }

    /// Its size and its place.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// The numbers in a voxel.
    pub fn components(&self) -> usize {
        self.array.channels
    }

    /// NumPy's name for the type of the numbers.
    pub fn number_type(&self) -> &'static str {
        SAMPLES.iter().find(|(sample, _)| *sample == self.array.sample).expect("every sample has a name").1
    }

    /// The numbers.
    pub fn bytes(&self) -> &[u8] {
        self.bytes.as_ref()
    }

    /// The same voxels in bricks, with mips and a look.
    ///
    /// # Errors
    /// A colour is out of its range.
    pub fn to_volume(&self) -> Result<Volume> {
        self.read(Request { path: Path::new(NAME), output: None, grid: None })
    }

    pub(super) fn read(&self, request: Request) -> Result<Volume> {
        let bytes = self.bytes.clone();
        let dense = Dense {
            array: self.array,
            volumes: 1,
            world_from_index: self.layout.world_from_index(),
            content: self.content.clone(),
            is_certain: self.appearance.is_some(),
            scale: None,
            open: Arc::new(move || Ok(Box::new(Cursor::new(bytes.clone())) as Box<dyn Read>)),
            file: PathBuf::from(request.path),
            read: read_voxels,
            displacement_frame: Ok(DMat3::IDENTITY),
        };
        self.appearance.iter().try_fold(dense.volume(request)?, |volume, look| volume.with_appearance(look))
    }
}

impl Volume {
    /// The finest level, in the numbers that a `.nrrd` file of it would have. `progress` is as for
    /// [`Volume::save_with_progress`].
    ///
    /// # Errors
    /// It has several frames, would take more than 16 GiB, or could not be read.
    pub fn to_array(&self, progress: impl Fn(f64) + Sync) -> Result<VoxelArray> {
        self.check_is_still("take one of them")?;
        let export = Export::new(self, Path::new(NAME))?;
        let encoding = Encoding::new(&export);
        let array = encoding.array();
        if array.bytes() > MAX_BYTES {
            let cause =
                format!("the array takes {}, and the limit is {}", ByteSize(array.bytes()), ByteSize(MAX_BYTES));
            return Err(Error::input(cause, "save the volume to a file, or resample it onto a smaller grid"));
        }
        let mut bytes = Vec::with_capacity(array.bytes() as usize);
        encoding.write(&mut bytes, Path::new(NAME), &progress)?;
        let (layout, content) = (self.layout().clone(), export.content().clone());
        Ok(VoxelArray {
            array,
            layout,
            content,
            appearance: Some(self.appearance().clone()),
            bytes: Bytes(bytes.into()),
        })
    }
}

impl fmt::Debug for VoxelArray {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("VoxelArray").field("layout", &self.layout).finish_non_exhaustive()
    }
}
