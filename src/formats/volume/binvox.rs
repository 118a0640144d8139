//! binvox: a text header, then runs of voxels, with y changing fastest and x slowest.

use std::io::Read;
use std::str::FromStr;

use glam::{DAffine3, DVec3, IVec3};

use super::cubes::Cubes;
use super::request::Request;
use crate::formats::io::input::Input;
use crate::formats::io::{open_file, quoted};
use crate::volume::{Meaning, Swatch};
use crate::{Error, Result, Volume};

const CLAY: [u8; 4] = [0xd8, 0xd2, 0xc6, 0xff];

struct Header {
    /// Along x, y and z.
    size: IVec3,
    corner: DVec3,
    /// The length of the longest side.
    scale: f64,
    length: usize,
}

pub(super) fn read(Request { path, .. }: Request) -> Result<Volume> {
    let mut bytes = Vec::new();
    open_file(path)?.0.read_to_end(&mut bytes).map_err(|error| Error::reading(path, &error))?;
    let Header { size, corner, scale, length } = header(&bytes)?;
    let edge = scale / f64::from(size.max_element());
    let place = DAffine3::from_translation(corner + 0.5 * edge) * DAffine3::from_scale(DVec3::splat(edge));
    let palette = vec![Swatch { label: 1, color: Some(CLAY), ..Swatch::default() }];
    let mut cubes = Cubes::new([IVec3::ZERO, size - 1], place, "value", Meaning { palette, ..Meaning::default() })?;

    let mut input = Input::of(&bytes);
    let size = size.as_i64vec3();
    input.seek(length as u64)?;
    let mut done = 0;
    while done < size.element_product() {
        let [value, count] = input.array()?;
        let end = done + i64::from(count);
        if end > size.element_product() {
            return Err(input.damaged("its runs hold more voxels than `dim` says"));
        }
        for n in (done..end).filter(|_| value != 0) {
            cubes.set(
                IVec3::new((n / size.y / size.z) as i32, (n % size.y) as i32, (n / size.y % size.z) as i32),
                value,
            );
        }
        done = end;
    }
    cubes.finish()
}

fn header(bytes: &[u8]) -> Result<Header> {
    if !bytes.starts_with(b"#binvox") {
        let cause = format!("the file starts with {}, not with \"#binvox\"", quoted(bytes));
        return Err(Error::input(cause, "check that it is a binvox file").at_line(1));
    }
    let mut size = None;
    let mut corner = DVec3::ZERO;
    let mut scale = None;
    let mut length = 0;
    for (line, text) in (1..).zip(bytes.split_inclusive(|&byte| byte == b'\n')) {
        length += text.len();
        let lossy = String::from_utf8_lossy(text);
        let words: Vec<&str> = lossy.split_whitespace().collect();
        let refuse = |remedy| Error::input(format!("cannot read {}", quoted(text.trim_ascii())), remedy).at_line(line);
        match words[..] {
            ["dim", ..] => {
                let sides = numbers(&words).filter(|sides: &[i32; 3]| sides.iter().all(|&side| side > 0));
                size = Some(sides.ok_or_else(|| refuse("give three positive whole numbers"))?);
            }
            ["translate", ..] => corner = numbers(&words).ok_or_else(|| refuse("give three numbers"))?.into(),
            ["scale", ..] => scale = Some(numbers::<f64, 1>(&words).ok_or_else(|| refuse("give one number"))?[0]),
            ["data"] => {
                let [x, z, y] = size.ok_or_else(|| refuse("put a `dim` line before it"))?;
                return Ok(Header { size: IVec3::new(x, y, z), corner, scale: scale.unwrap_or(1.0), length });
            }
            [first, ..] if !first.starts_with('#') => return Err(refuse("use `dim`, `translate`, `scale` and `data`")),
            _ => {}
        }
    }
    Err(Error::input("the header has no `data` line", "copy the file again if it is cut off"))
}

/// The numbers after a keyword.
fn numbers<T: FromStr, const N: usize>(words: &[&str]) -> Option<[T; N]> {
    words[1..].iter().map(|word| word.parse().ok()).collect::<Option<Vec<T>>>()?.try_into().ok()
}
