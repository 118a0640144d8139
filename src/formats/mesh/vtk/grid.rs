//! An unstructured grid, as either of VTK's formats holds it.

use glam::DVec3;

use crate::formats::io::input::damaged;
use crate::formats::io::quoted;
use crate::volume::{Sample, Space};
use crate::{Error, Result};

/// No array may have more numbers: the corners of the most cells, if all are quadratic hexahedra.
pub(super) const MAX_NUMBERS: usize = 1 << 28;

#[derive(Default)]
pub(super) struct Grid {
    pub points: Vec<DVec3>,
    pub cells: Cells,
    /// The arrays with a value for each point: a name, and the components of a value.
    pub arrays: Vec<(String, usize)>,
    /// The values of the one that was asked for.
    pub vectors: Option<Vec<DVec3>>,
    /// As 3D Slicer states it.
    pub space: Option<Space>,
}

#[derive(Default, PartialEq)]
pub(super) struct Cells {
    /// The points of all, end to end.
    pub connectivity: Vec<u32>,
    /// Where each one's points end.
    pub ends: Vec<u32>,
    pub types: Vec<u32>,
}

impl Grid {
    /// Fails unless each cell names points that there are, and each point has one vector.
    pub fn checked(self) -> Result<Self> {
        let Cells { connectivity, ends, types } = &self.cells;
        let count = self.points.len();
        if types.len() != ends.len() || !ends.is_sorted() || ends.last() > Some(&(connectivity.len() as u32)) {
            return Err(damaged("its cells' types, offsets and points do not agree"));
        } else if self.vectors.as_ref().is_some_and(|vectors| vectors.len() != count) {
            return Err(damaged(format_args!("an array does not have a value for each of its {count} points")));
        }
        match connectivity.iter().position(|&point| point as usize >= count) {
            Some(at) => {
                let (cell, point) = (ends.partition_point(|&end| end as usize <= at), connectivity[at].cast_signed());
                let cause = format!("cell {cell} uses point {point}, but there are {count} points");
                Err(Error::input(cause, "count points from 0, and write the file again"))
            }
            None => Ok(self),
        }
    }

    /// Adds another piece. Both are checked.
    pub fn with(mut self, piece: Self) -> Result<Self> {
        let (points, corners) = (self.points.len(), self.cells.connectivity.len());
        check_count((corners + piece.cells.connectivity.len()).max(points + piece.points.len()))?;
        if points == 0 {
            return Ok(piece);
        }
        self.cells.connectivity.extend(piece.cells.connectivity.iter().map(|point| point + points as u32));
        self.cells.ends.extend(piece.cells.ends.iter().map(|end| end + corners as u32));
        self.cells.types.extend(piece.cells.types);
        self.vectors = self.vectors.zip(piece.vectors).map(|(ours, theirs)| [ours, theirs].concat());
        self.points.extend(piece.points);
        Ok(self)
    }

    /// The values of the array that was asked for.
    pub fn take_vectors(&mut self, name: &str) -> Result<Vec<DVec3>> {
        self.vectors.take().ok_or_else(|| {
            let cause = match self.arrays.iter().find(|(other, _)| other == name) {
                Some((_, components)) => format!("the array {} has {components} components, not 3", quoted(name)),
                None => format!("its points have no array {}", quoted(name)),
            };
            match &self.vector_names().map(quoted).collect::<Vec<_>>()[..] {
                [] => Error::input(cause, "write a displacement for each point, or leave out `displacement`"),
                names => Error::input(cause, format!("give `displacement` one of {}", names.join(", "))),
            }
        })
    }

    pub fn vector_names(&self) -> impl Iterator<Item = &str> {
        self.arrays.iter().filter(|(_, components)| *components == 3).map(|(name, _)| name.as_str())
    }
}

pub(super) fn check_count(numbers: usize) -> Result<usize> {
    match numbers <= MAX_NUMBERS {
        true => Ok(numbers),
        false => {
            Err(Error::input(format!("an array is past the limit of {MAX_NUMBERS} numbers"), "use a coarser mesh"))
        }
    }
}

/// Numbers of one type, end to end.
pub(super) fn from_bytes(sample: Sample, mut bytes: Vec<u8>, is_big_endian: bool) -> Vec<f64> {
    if is_big_endian {
        bytes.chunks_exact_mut(sample.bytes()).for_each(<[u8]>::reverse);
    }
    bytes.truncate(bytes.len() - bytes.len() % sample.bytes());
    sample.decode(&bytes).into_iter().map(|number| sample.value(number)).collect()
}

pub(super) fn from_word(word: &[u8]) -> Result<f64> {
    let number = str::from_utf8(word).ok().and_then(|word| word.replace(',', ".").parse().ok());
    number.ok_or_else(|| damaged(format_args!("{} is no number", quoted(word))))
}

pub(super) fn to_vectors(numbers: &[f64]) -> Vec<DVec3> {
    numbers.as_chunks().0.iter().copied().map(DVec3::from_array).collect()
}

/// A negative one becomes one beyond any range.
pub(super) fn to_indices(numbers: Vec<f64>) -> Vec<u32> {
    numbers.into_iter().map(|number| (number as i32).cast_unsigned()).collect()
}
