//! Reads a latitude-longitude picture of the light from all around: OpenEXR, or Radiance's HDR.

use std::fmt::Display;
use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use exr::block::reader::Reader as ExrReader;
use exr::prelude::{ReadChannels, ReadLayers};
use glam::{UVec2, Vec3};
use image::ImageDecoder;
use image::codecs::hdr::HdrDecoder;

use crate::formats::io::{Formats, choose, open_file};
use crate::render::Environment;
use crate::{Error, Result};

type Reader = fn(BufReader<File>) -> Result<(UVec2, Vec<Vec3>)>;

const READERS: Formats<Reader> = &[("exr", read_exr), ("hdr", read_hdr)];
const MAX_SIZE: [usize; 2] = [16_384, 8192];

/// Negative light is none. A sun that has overflowed a half float is as bright as one can be.
pub(crate) fn read_environment(path: &Path) -> Result<Environment> {
    let read = choose(READERS, path, "take an environment from")?;
    let (size, mut texels) = read(BufReader::new(open_file(path)?.0)).map_err(|error| error.in_file(path))?;
    if let Some(index) = texels.iter().position(|texel| texel.is_nan()) {
        let cause =
            format!("the pixel in column {} and row {} is not a number", index as u32 % size.x, index as u32 / size.x);
        return Err(Error::input(cause, "paint over it, or use another picture").in_file(path));
    }
    let usable = |part: f32| if part == f32::INFINITY { half::f16::MAX.into() } else { part.clamp(0.0, 1e12) };
    texels.iter_mut().for_each(|texel| *texel = texel.map(usable));
    Ok(Environment::new(size, texels))
}

fn broken(error: impl Display) -> Error {
    Error::input(format!("the picture cannot be read: {error}"), "download it again, or save it anew as .exr or .hdr")
}

fn checked(width: usize, height: usize) -> Result<UVec2> {
    if (1..=MAX_SIZE[0]).contains(&width) && (1..=MAX_SIZE[1]).contains(&height) {
        return Ok(UVec2::new(width as u32, height as u32));
    }
    let remedy = format!("give it from 1 × 1 to {} × {}", MAX_SIZE[0], MAX_SIZE[1]);
    Err(Error::input(format!("the picture has {width} × {height} pixels"), remedy))
}

fn read_hdr(file: BufReader<File>) -> Result<(UVec2, Vec<Vec3>)> {
    // Many writers begin with another program's name than Radiance's.
    let decoder = HdrDecoder::new_nonstrict(file).map_err(broken)?;
    let (width, height) = decoder.dimensions();
    let size = checked(width as usize, height as usize)?;
    let mut texels = vec![Vec3::ZERO; size.element_product() as usize];
    decoder.read_image(bytemuck::cast_slice_mut(&mut texels)).map_err(broken)?;
    Ok((size, texels))
}

/// The colours of its first part: the plain ones, or else those of its first layer that has any, or else its grey.
fn read_exr(file: BufReader<File>) -> Result<(UVec2, Vec<Vec3>)> {
    let chunks = ExrReader::read_from_buffered(file, false).map_err(broken)?;
    let header = chunks.headers().first().ok_or_else(|| broken("it has no part"))?;
    let size = checked(header.layer_size.x(), header.layer_size.y())?;
    let flat = exr::prelude::read().no_deep_data().largest_resolution_level().all_channels().first_valid_layer();
    let image = flat.all_attributes().pedantic().from_chunks(chunks).map_err(broken)?;
    let channels = &image.layer_data.channel_data.list;
    let named = |name: &str| channels.iter().find(|channel| channel.name.eq(name)).map(|channel| &channel.sample_data);
    let colors_of =
        |layer: &str| Some([named(&format!("{layer}R"))?, named(&format!("{layer}G"))?, named(&format!("{layer}B"))?]);
    let of_layer = || channels.iter().find_map(|channel| colors_of(channel.name.to_string().strip_suffix('R')?));
    let parts = colors_of("").or_else(of_layer).or_else(|| named("Y").map(|grey| [grey; 3]));
    let parts = parts.ok_or_else(|| Error::input("the picture has no colours", "save it with R, G and B channels"))?;
    let count = size.element_product() as usize;
    if parts.iter().any(|part| part.len() != count) {
        return Err(broken("its channels differ in size"));
    }
    Ok((size, (0..count).map(|at| Vec3::from(parts.map(|part| part.value_by_flat_index(at).to_f32()))).collect()))
}
