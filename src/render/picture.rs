//! A rendered picture.

use rayon::prelude::*;

use glam::Vec3;

use crate::color::SrgbTables;

/// What the ray through a pixel's centre meets: a surface, or the place where a medium has taken a quarter of the
/// light.
///
/// A thinner medium with no surface behind it gives its mean, weighted by opacity.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Sighting {
    /// From the eye along the camera's axis, in world units.
    pub depth: f32,
    /// In world space, on the side of the camera.
    pub normal: Vec3,
    /// Where that matter is in the rest pose, in its model's space.
    pub rest: Vec3,
    /// The instance's position in the scene's list.
    pub instance: u32,
}

/// Premultiplied RGBA in linear light, row by row from the top.
#[derive(Clone, Debug, PartialEq)]
pub struct Picture {
    pub(super) size: [u32; 2],
    pub(super) pixels: Vec<[f32; 4]>,
    pub(super) layers: Vec<Option<Sighting>>,
    pub(super) albedo: Vec<[f32; 3]>,
}

/// A picture as most files hold it: four bytes a pixel, sRGB with straight alpha.
#[derive(Clone, Debug, PartialEq)]
pub struct Bitmap {
    pub(crate) size: [u32; 2],
    pub(crate) rgba: Vec<u8>,
}

impl From<&Picture> for Bitmap {
    fn from(picture: &Picture) -> Self {
        Self { size: picture.size, rgba: picture.to_rgba8() }
    }
}

impl Picture {
    /// Width and height.
    pub fn size(&self) -> [u32; 2] {
        self.size
    }

    /// The pixels.
    pub fn pixels(&self) -> &[[f32; 4]] {
        &self.pixels
    }

    /// What each pixel shows, if anything. It is empty unless [`Settings::layers`](crate::Settings::layers) was set.
    pub fn layers(&self) -> &[Option<Sighting>] {
        &self.layers
    }

    /// The stored colours, premultiplied and linear, as a denoiser wants them. They are blurred as the picture is.
    ///
    /// It is empty unless the picture has layers, and shows the model in colours: lit, unlit or traced.
    pub fn albedo(&self) -> &[[f32; 3]] {
        &self.albedo
    }

    /// The picture in front of an opaque sRGB colour.
    #[must_use]
    pub fn over(mut self, background: [u8; 3]) -> Self {
        let [r, g, b] = background.map(|byte| SrgbTables::get().linear[usize::from(byte)]);
        self.pixels.par_iter_mut().for_each(|pixel| {
            let clear = 1.0 - pixel[3];
            *pixel = [pixel[0] + clear * r, pixel[1] + clear * g, pixel[2] + clear * b, 1.0];
        });
        self
    }

    /// Four bytes a pixel, as in a PNG: sRGB with straight alpha.
    pub fn to_rgba8(&self) -> Vec<u8> {
        let srgb = SrgbTables::get();
        let encode = |&[r, g, b, a]: &[f32; 4]| match (a * 255.0 + 0.5) as u8 {
            0 => [0; 4],
            alpha => [srgb.byte(r / a), srgb.byte(g / a), srgb.byte(b / a), alpha],
        };
        self.pixels.par_iter().map(encode).collect::<Vec<_>>().into_flattened()
    }

    /// The peak signal-to-noise ratio against another picture in decibels, over the pixels that either covers.
    ///
    /// It is infinite for equal pictures, and 0 for pictures of different sizes.
    pub fn psnr(&self, other: &Self) -> f64 {
        if self.size != other.size {
            return 0.0;
        }
        let covered = self.pixels.iter().zip(&other.pixels).filter(|(a, b)| a[3] != 0.0 || b[3] != 0.0);
        let errors = covered.flat_map(|(a, b)| a.iter().zip(b).map(|(a, b)| f64::from(a - b).powi(2)));
        let (count, sum) = errors.fold((0.0, 0.0), |(count, sum), error| (count + 1.0, sum + error));
        if sum == 0.0 { f64::INFINITY } else { 10.0 * (count / sum).log10() }
    }
}
