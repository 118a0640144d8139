//! NRRD: a text header and a dense array, in one file or several. Coordinates stay in the file's own space.

mod axes;
mod data;
mod header;
mod text;
mod write;

use std::path::Path;
use std::sync::atomic::{AtomicU32, Ordering};

use axes::Axes;
use data::Data;
use header::Header;

use super::slab::{Array, Sample};
use super::volumes::{Request, VolumeFormat};
use crate::volume::VolumeBuilder;
use crate::{Channel, Error, Layout, Result, Role, ValueType, Volume};

pub(super) const FORMATS: &[VolumeFormat] = &[
    VolumeFormat { extension: "nrrd", read, write: Some(write::write), has_grids: false },
    VolumeFormat { extension: "nhdr", read, write: None, has_grids: false },
];

/// Every spelling of each type. The first is the one that is written.
const TYPES: &[(Sample, &[&str])] = &[
    (Sample::I8, &["int8", "int8_t", "signed char"]),
    (Sample::U8, &["uint8", "uint8_t", "uchar", "unsigned char"]),
    (Sample::I16, &["int16", "int16_t", "short", "short int", "signed short", "signed short int"]),
    (Sample::U16, &["uint16", "uint16_t", "ushort", "unsigned short", "unsigned short int"]),
    (Sample::I32, &["int32", "int32_t", "int", "signed int"]),
    (Sample::U32, &["uint32", "uint32_t", "uint", "unsigned int"]),
    (
        Sample::I64,
        &["int64", "int64_t", "longlong", "long long", "long long int", "signed long long", "signed long long int"],
    ),
    (Sample::U64, &["uint64", "uint64_t", "ulonglong", "unsigned long long", "unsigned long long int"]),
    (Sample::F32, &["float"]),
    (Sample::F64, &["double"]),
];

fn read(Request { path, output, .. }: Request) -> Result<Volume> {
    let header = Header::read(path)?;
    let sample = header.require("type")?.one_of(TYPES)?;
    let axes = Axes::new(&header)?;
    let channels = match axes.channels {
        1 => vec![Channel::new("value", Role::Scalar, sample.value_type())],
        _ => Channel::colored(color_type(sample), &[Role::Alpha]),
    };
    let layout = Layout::new(axes.size, axes.world_from_index, channels)?;
    let data = Data::new(path, &header, &axes, sample)?;
    let builder = VolumeBuilder::destined_for(layout, output)?;
    match axes.channels {
        1 => data.array.read(builder, || data.open(), |_| Ok(())),
        _ => read_colors(path, &data, builder),
    }
}

/// Nobody fills the range of a 32- or 64-bit integer with colour: such files hold bytes in NumPy's default type.
fn color_type(sample: Sample) -> ValueType {
    match sample {
        Sample::U16 | Sample::I16 | Sample::F32 | Sample::F64 => sample.value_type(),
        _ => ValueType::U8,
    }
}

fn read_colors(path: &Path, data: &Data, builder: VolumeBuilder) -> Result<Volume> {
    let value_type = builder.layout().channels()[0].value_type;
    // The bits of floats that are not negative rise with their values.
    let greatest = AtomicU32::new(0);
    let finish = |values: &mut [f32]| {
        finish_colors(&data.array, value_type, values)?;
        let most = values.iter().fold(0.0, |most, &value| if value > most { value } else { most });
        greatest.fetch_max(f32::to_bits(most), Ordering::Relaxed);
        Ok(())
    };
    let volume = data.array.read(builder, || data.open(), finish)?;
    let (greatest, full) = (f32::from_bits(greatest.into_inner()), value_type.full());
    if greatest > 2.0 * full || (full > 255.0 && greatest > 0.0 && greatest <= 255.0) {
        let path = path.display();
        log::warn!(
            "{path}: its values reach {greatest}, but colours of its type run to {full}; rescale them, or use uint8"
        );
    }
    Ok(volume)
}

/// Gives RGB voxels an alpha, and clears invisible ones so that they take no memory.
fn finish_colors(array: &Array, value_type: ValueType, values: &mut [f32]) -> Result<()> {
    let narrowed = value_type == ValueType::U8 && array.sample != Sample::U8;
    if narrowed && let Some(value) = values.iter().find(|value| !(0.0..=255.0).contains(*value)) {
        let cause = format!("a colour holds {value}, and colours of this type are read from 0 to 255");
        return Err(Error::input(cause, "save the volume as uint8, uint16 or float"));
    }
    for voxel in values.as_chunks_mut::<4>().0 {
        if array.channels == 3 && voxel.iter().any(|&part| part > 0.0) {
            voxel[3] = value_type.full();
        }
        *voxel = if voxel[3] > 0.0 { *voxel } else { [0.0; 4] };
    }
    Ok(())
}
