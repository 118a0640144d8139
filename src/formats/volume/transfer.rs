//! Transfer functions from files: a plain table, 3D Slicer's `.vp`, or a preset that ParaView has exported.

use std::io::Read;
use std::path::Path;

use serde::Deserialize;

use crate::formats::io::text::decode;
use crate::formats::io::{has_extension, open_file, quoted};
use crate::options::{Form, Value};
use crate::{Error, Result, Style, TransferFunction};

const MAX_BYTES: u64 = 4 << 20;

type Point = (f64, [f32; 4]);

impl Style {
    /// The preset of this name, or else the transfer function in this file.
    ///
    /// # Errors
    /// There is neither, or the file is broken.
    pub fn open(name: impl AsRef<Path>) -> Result<Self> {
        let name = name.as_ref();
        match name.to_str().and_then(Self::named) {
            Some(preset) => Ok(preset),
            None if name.exists() => TransferFunction::open(name).map(Self::Custom),
            None => {
                let remedy = format!("use one of {}, or a transfer function's file", Self::choices().join(", "));
                Err(Error::input(format!("there is no look or file named {name:?}"), remedy))
            }
        }
    }
}

impl Value for Style {
    const FORM: Form = Form::Path;

    fn choices() -> Vec<&'static str> {
        Self::PRESETS.iter().map(Self::name).collect()
    }

    fn parse(text: &std::ffi::OsStr) -> Result<Self> {
        Self::open(text)
    }

    fn text(&self) -> Option<String> {
        Some(self.name().to_owned())
    }
}

impl TransferFunction {
    /// Reads a `.vp` file of 3D Slicer or a `.json` preset of ParaView. Any other file is a table with a line for
    /// each point, as in [`TransferFunction::new`]. The function's name is the file's absolute path.
    ///
    /// # Errors
    /// The file is broken, or cannot be read.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let read = || {
            let (mut file, length) = open_file(path)?;
            if length > MAX_BYTES {
                let cause = format!("it has {length} bytes, and the limit for a transfer function is {MAX_BYTES}");
                return Err(Error::input(cause, "check that it is one"));
            }
            let mut bytes = Vec::new();
            file.read_to_end(&mut bytes).map_err(|error| Error::reading(path, &error))?;
            let text = decode(&bytes);
            let parse = [("vp", slicer as fn(&str) -> _), ("json", paraview)];
            let parse = parse.iter().find(|(extension, _)| has_extension(path, extension)).map_or(table as _, |p| p.1);
            let name = std::path::absolute(path).unwrap_or(path.to_owned());
            Self::new(name.display().to_string(), &parse(&text)?)
        };
        read().map_err(|error| error.in_file(path))
    }
}

fn numbers(line: &str) -> Option<Vec<f64>> {
    line.split([' ', '\t', ',']).filter(|word| !word.is_empty()).map(|word| word.parse().ok()).collect()
}

fn table(text: &str) -> Result<Vec<Point>> {
    let lines = (1..).zip(text.lines().map(|line| line.split('#').next().unwrap_or_default().trim()));
    let point = |(number, line): (usize, &str)| match numbers(line).as_deref() {
        Some(&[value, r, g, b, opacity]) => Ok((value, [r, g, b, opacity].map(|part| part as f32))),
        _ => Err(Error::input(format!("cannot read {}", quoted(line)), "write `value red green blue opacity`")
            .at_line(number)),
    };
    lines.filter(|(_, line)| !line.is_empty()).map(point).collect()
}

/// The seventh line holds the opacities and the ninth the colours, each after the count of its numbers.
fn slicer(text: &str) -> Result<Vec<Point>> {
    let list = |line: usize, width: usize| {
        let numbers = text.lines().nth(line - 1).and_then(numbers).unwrap_or_default();
        match numbers.split_first() {
            Some((&count, list)) if count == list.len() as f64 && list.len() % width == 0 => Ok(list.to_vec()),
            _ => Err(Error::input("this is no list of points", "save the volume property again").at_line(line)),
        }
    };
    merge(list(9, 4)?.as_chunks().0, list(7, 2)?.as_chunks().0)
}

fn paraview(text: &str) -> Result<Vec<Point>> {
    #[derive(Deserialize)]
    struct Preset {
        #[serde(rename = "RGBPoints")]
        colors: Vec<f64>,
        /// A value, an opacity, and two numbers that shape the curve.
        #[serde(rename = "Points")]
        opacities: Vec<f64>,
    }
    let remedy = "export one preset from ParaView, with its opacities";
    let presets: Vec<Preset> = serde_json::from_str(text).map_err(|error| Error::input(error.to_string(), remedy))?;
    let preset = presets.first().filter(|preset| preset.colors.len() % 4 == 0 && preset.opacities.len() % 4 == 0);
    let preset = preset.ok_or_else(|| Error::input("it holds no whole preset", remedy))?;
    let opacities: Vec<[f64; 2]> = preset.opacities.chunks(4).map(|point| [point[0], point[1]]).collect();
    merge(preset.colors.as_chunks().0, &opacities)
}

/// One list of points from two, each of which has its value first.
fn merge(colors: &[[f64; 4]], opacities: &[[f64; 2]]) -> Result<Vec<Point>> {
    let rise = colors.is_sorted_by_key(|point| point[0]) && opacities.is_sorted_by_key(|point| point[0]);
    if colors.is_empty() || opacities.is_empty() || !rise {
        return Err(Error::input("its colours or opacities are missing or out of order", "save it again"));
    }
    let point =
        |[value, r, g, b]: [f64; 4], [_, opacity]: [f64; 2]| (value, [r, g, b, opacity].map(|part| part as f32));
    let mut points: Vec<Point> = opacities.iter().map(|&opacity| point(between(colors, opacity[0]), opacity)).collect();
    // A second point at the value of a step in opacity would undo it.
    let is_new = |color: &&[f64; 4]| opacities.binary_search_by(|opacity| opacity[0].total_cmp(&color[0])).is_err();
    points.extend(colors.iter().filter(is_new).map(|&color| point(color, between(opacities, color[0]))));
    points.sort_by(|a, b| a.0.total_cmp(&b.0));
    Ok(points)
}

fn between<const N: usize>(points: &[[f64; N]], value: f64) -> [f64; N] {
    let after = points.partition_point(|point| point[0] < value);
    let (from, to) = (points[after.saturating_sub(1)], points[after.min(points.len() - 1)]);
    let share = if to[0] > from[0] { (value - from[0]) / (to[0] - from[0]) } else { 0.0 };
    std::array::from_fn(|part| if part == 0 { value } else { from[part] + share * (to[part] - from[part]) })
}
