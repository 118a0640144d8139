//! The finest level of a volume in a temporary file, for a bake whose input arrives in another order than it
//! is needed. Each brick has a fixed place and zeros are left as holes, so nothing is kept in memory.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use super::{BRICK_SIDE, BRICK_VOXELS, Brick, BrickKey, BrickSource, BrickView, Layout, Region, ValueRange};
use crate::{Error, Result};

pub(super) struct Spool {
    layout: Layout,
    /// The file that is being baked. Errors name it, as the spool has no name.
    output: PathBuf,
    file: Mutex<File>,
}

impl Spool {
    /// An empty spool on the disk that will hold `output`.
    pub fn new(layout: Layout, output: &Path) -> Result<Self> {
        let folder = output.ancestors().skip(1).find(|folder| folder.exists()).unwrap_or(Path::new("."));
        let file = tempfile::tempfile_in(folder).map_err(|error| Error::writing(output, &error))?;
        Ok(Self { layout, output: output.to_owned(), file: Mutex::new(file) })
    }

    /// `layout` has the same size and types.
    pub fn with_layout(self, layout: Layout) -> Self {
        Self { layout, ..self }
    }

    pub fn store(&self, key: BrickKey, brick: &Brick) -> Result<()> {
        let channels = self.layout.channels();
        let mut values = vec![0.0; BRICK_VOXELS * channels.len()];
        let mut planes = Vec::new();
        brick.copy_to(&self.layout, key, key.region(), &mut values);
        for (index, channel) in channels.iter().enumerate() {
            channel.value_type.encode(values.iter().skip(index).step_by(channels.len()).copied(), &mut planes);
        }
        self.at(key, |file| file.write_all(&planes))
    }

    fn brick_bytes(&self) -> usize {
        BRICK_VOXELS * self.layout.channels().iter().map(|channel| channel.value_type.bytes()).sum::<usize>()
    }

    /// Does some work with the file at a brick's place.
    fn at<T>(&self, key: BrickKey, work: impl FnOnce(&mut File) -> io::Result<T>) -> Result<T> {
        let at = key.at.as_u64vec3();
        let bricks = self.layout.size().map(|side| side.div_ceil(BRICK_SIDE)).as_u64vec3();
        let place = (at.x + bricks.x * (at.y + bricks.y * at.z)) * self.brick_bytes() as u64;
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(place))
            .and_then(|_| work(&mut file))
            .map_err(|error| Error::writing(&self.output, &error))
    }
}

impl BrickSource for Spool {
    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn ranges(&self, _: Region, ranges: &mut [ValueRange]) -> Result<()> {
        ranges.fill(ValueRange::ANY);
        Ok(())
    }

    fn read(&self, region: Region, values: &mut [f32]) -> Result<()> {
        assert_eq!(region.level, 0, "a spooled volume is only written out, and writers read the finest level");
        let ranges = vec![ValueRange::ANY; self.layout.channels().len()];
        let bytes = self.brick_bytes();
        region.bricks().try_for_each(|key| {
            // The file ends with the last brick that holds something.
            let mut planes = Vec::with_capacity(bytes);
            self.at(key, |file| file.take(bytes as u64).read_to_end(&mut planes))?;
            planes.resize(bytes, 0);
            BrickView { ranges: &ranges, planes: &planes }.copy_to(&self.layout, key, region, values);
            Ok(())
        })
    }
}
