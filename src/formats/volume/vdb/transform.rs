//! The maps from a grid's indices to the world. A whole index is a voxel's centre.

use glam::{DAffine3, DMat3, DMat4, DVec3};

use crate::formats::io::input::{FileInput, put_counted};
use crate::formats::io::quoted;
use crate::{Error, Result};

/// A scale is followed by four vectors that derive from it.
const DERIVED_BYTES: u64 = 4 * 24;

pub(super) fn read(input: &mut FileInput, grid: &str) -> Result<DAffine3> {
    let scale = |input: &mut FileInput| {
        let scale = input.dvec3()?;
        input.skip(DERIVED_BYTES).map(|()| DAffine3::from_scale(scale))
    };
    let name = input.text()?;
    Ok(match &name[..] {
        "ScaleMap" | "UniformScaleMap" => scale(input)?,
        "TranslationMap" => DAffine3::from_translation(input.dvec3()?),
        "ScaleTranslateMap" | "UniformScaleTranslateMap" => DAffine3::from_translation(input.dvec3()?) * scale(input)?,
        // The matrix takes row vectors, so each of its rows is one of our columns.
        "AffineMap" | "UnitaryMap" => {
            let numbers: Vec<f64> = (0..16).map(|_| input.f64()).collect::<Result<_>>()?;
            DAffine3::from_mat4(DMat4::from_cols_slice(&numbers))
        }
        _ => {
            let cause = format!("the grid {} has a {}, and only affine maps are read", quoted(grid), quoted(&name));
            return Err(Error::input(cause, "resample it to a regular grid").at_offset(input.position()));
        }
    })
}

/// The simplest map that fits, as some programs take no other.
pub(super) fn write(place: DAffine3, out: &mut Vec<u8>) {
    let scale = place.matrix3 * DVec3::ONE;
    let numbers = if place.matrix3 == DMat3::from_diagonal(scale) && scale.min_element() > 0.0 {
        put_counted(out, if scale == DVec3::splat(scale.x) { "UniformScaleTranslateMap" } else { "ScaleTranslateMap" });
        let inverse = scale.recip();
        [place.translation, scale, scale, inverse, inverse * inverse, 0.5 * inverse].map(<[f64; 3]>::from).concat()
    } else {
        put_counted(out, "AffineMap");
        DMat4::from(place).to_cols_array().to_vec()
    };
    out.extend(numbers.iter().flat_map(|number| number.to_le_bytes()));
}
