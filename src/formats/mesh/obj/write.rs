//! Writes a mesh as `v` and `f` lines, in its own order.

use std::io::{self, Write};
use std::path::Path;

use crate::formats::io::write_atomically;
use crate::{Error, Mesh, Result};

/// Rounding moves a coordinate by less than the mesh's diagonal divided by ten to this power.
const DIGITS: f64 = 8.0;

pub(in crate::formats) fn write(mesh: &Mesh, path: &Path) -> Result<()> {
    write_atomically(path, |file| write_lines(mesh, file).map_err(|error| Error::writing(path, &error)))
}

fn write_lines(mesh: &Mesh, file: &mut impl Write) -> io::Result<()> {
    let decimals = (DIGITS - mesh.bounds().diagonal().log10().floor()).clamp(0.0, 330.0) as usize;
    for position in mesh.positions() {
        let [x, y, z] = position.to_array().map(|coordinate| rounded(coordinate, decimals));
        writeln!(file, "v {x} {y} {z}")?;
    }
    mesh.triangles().iter().try_for_each(|[a, b, c]| writeln!(file, "f {} {} {}", a + 1, b + 1, c + 1))
}

/// A value that prints with at most `decimals` decimals, and never as -0.
fn rounded(value: f64, decimals: usize) -> f64 {
    format!("{value:.decimals$}").parse().unwrap_or(value) + 0.0
}
