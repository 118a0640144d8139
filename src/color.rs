//! Colour: the sRGB transfer curve, exact and as tables, and luminance.

use std::sync::LazyLock;

use glam::Vec3;

/// How much linear red, green and blue each add to luminance (Rec. 709).
pub(crate) const LUMINANCE: Vec3 = Vec3::new(0.2126, 0.7152, 0.0722);

/// Linear light from an sRGB-encoded value, both from 0 to 1.
pub(crate) fn linear_from_srgb(encoded: f32) -> f32 {
    if encoded <= 0.04045 { encoded / 12.92 } else { ((encoded + 0.055) / 1.055).powf(2.4) }
}

/// An sRGB-encoded value from linear light, both from 0 to 1.
pub(crate) fn srgb_from_linear(linear: f32) -> f32 {
    if linear <= 0.003_130_8 { linear * 12.92 } else { 1.055 * linear.powf(1.0 / 2.4) - 0.055 }
}

/// Tables for 8-bit sRGB. Every byte survives a round trip.
pub(crate) struct SrgbTables {
    pub linear: [f32; 256],
    bytes: [u8; Self::STEPS + 1],
}

impl SrgbTables {
    /// The darkest bytes lie 1/3294 apart in linear light, so this many steps keep them distinct.
    pub const STEPS: usize = 1 << 14;

    pub fn get() -> &'static Self {
        static TABLES: LazyLock<SrgbTables> = LazyLock::new(|| SrgbTables {
            linear: std::array::from_fn(|byte| linear_from_srgb(byte as f32 / 255.0)),
            bytes: std::array::from_fn(|step| {
                (srgb_from_linear(step as f32 / SrgbTables::STEPS as f32) * 255.0).round() as u8
            }),
        });
        &TABLES
    }

    /// The sRGB byte of linear light that is premultiplied by an alpha byte.
    pub fn product(&self, linear: f32, alpha: u8) -> u8 {
        self.byte(linear * f32::from(alpha) * (1.0 / 255.0))
    }

    /// [`SrgbTables::product`] for every alpha, and then every sRGB byte.
    pub fn products() -> &'static [[u8; 256]; 256] {
        static PRODUCTS: LazyLock<[[u8; 256]; 256]> = LazyLock::new(|| {
            let tables = SrgbTables::get();
            std::array::from_fn(|alpha| tables.linear.map(|linear| tables.product(linear, alpha as u8)))
        });
        &PRODUCTS
    }

    /// The nearest sRGB byte. Values outside 0 to 1 are clamped, and NaN gives 0.
    pub fn byte(&self, linear: f32) -> u8 {
        self.bytes[((linear * Self::STEPS as f32 + 0.5) as usize).min(Self::STEPS)]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_byte_survives_a_round_trip() {
        let tables = SrgbTables::get();
        for byte in 0..=255 {
            assert_eq!(tables.byte(tables.linear[usize::from(byte)]), byte);
        }
    }
}
