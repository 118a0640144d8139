//! Writes OpenEXR: premultiplied linear colour and albedo as halves, and the layers as floats, in one part of scan lines.

use std::path::Path;

use exr::prelude::{AnyChannel, AnyChannels, Encoding, FlatSamples, Image, Layer, LayerAttributes, WritableImage, f16};

use crate::formats::io::write_atomically;
use crate::{Error, Picture, Result, Sighting};

/// The depth of a pixel that shows nothing. Filters in compositors turn infinity into NaN.
const FAR: f32 = 1e10;

pub(super) fn write(picture: &Picture, path: &Path) -> Result<()> {
    let color = |(part, name): (usize, &str)| {
        let halves = picture.pixels().iter().map(|pixel| f16::from_f32(pixel[part].min(f16::MAX.into())));
        AnyChannel::new(name, FlatSamples::F16(halves.collect()))
    };
    let layer = |name: &str, nothing: f32, value: &dyn Fn(Sighting) -> f32| {
        AnyChannel::new(
            name,
            FlatSamples::F32(picture.layers().iter().map(|sighting| sighting.map_or(nothing, value)).collect()),
        )
    };
    let mut channels: Vec<_> = ["R", "G", "B", "A"].into_iter().enumerate().map(color).collect();
    if !picture.layers().is_empty() {
        channels.push(layer("Z", FAR, &|sighting| sighting.depth));
        for (axis, name) in ["X", "Y", "Z"].into_iter().enumerate() {
            channels.push(layer(&format!("N.{name}"), 0.0, &|sighting| sighting.normal[axis]));
            channels.push(layer(&format!("Pref.{name}"), 0.0, &|sighting| sighting.rest[axis]));
        }
    }
    for (part, name) in ["R", "G", "B"].into_iter().enumerate().filter(|_| !picture.albedo().is_empty()) {
        let halves = picture.albedo().iter().map(|pixel| f16::from_f32(pixel[part]));
        channels.push(AnyChannel::new(&*format!("albedo.{name}"), FlatSamples::F16(halves.collect())));
    }
    let [width, height] = picture.size().map(|side| side as usize);
    // Lines in order, so that the bytes do not depend on the threads.
    let layer = Layer::new(
        (width, height),
        LayerAttributes::default(),
        Encoding::SMALL_LOSSLESS,
        AnyChannels::sort(channels.into()),
    );
    write_atomically(path, |file| {
        Image::from_layer(layer).write().non_parallel().to_buffered(file).map_err(|error| match error {
            exr::error::Error::Io(error) => Error::writing(path, &error),
            other => Error::writing(path, &std::io::Error::other(other)),
        })
    })
}
