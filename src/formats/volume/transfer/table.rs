//! A table of points, as people type it and as spreadsheets save it.

use crate::formats::io::quoted;
use crate::{Error, Result};

/// The names that a heading may give the columns after the value's.
const HEADINGS: [&[&str]; 4] = [&["r", "red"], &["g", "green"], &["b", "blue"], &["a", "alpha", "opacity"]];

/// Each is a value, and then red, green, blue and the opacity.
pub(super) fn points(text: &str) -> Result<Vec<(f64, [f32; 4])>> {
    let mut points = Vec::new();
    let mut columns = [0, 1, 2, 3, 4];
    for (number, line) in (1..).zip(text.lines()) {
        let fields = split(without_comment(line));
        let numbers: Vec<f64> = fields.iter().filter_map(|field| parse(field, &fields)).collect();
        match <[f64; 5]>::try_from(&numbers[..]) {
            Ok(row) if fields.len() == 5 => {
                let [value, rgba @ ..] = columns.map(|column| row[column]);
                points.push((value, rgba.map(|part| part as f32)));
            }
            _ if fields.is_empty() => {}
            // A title or a heading.
            _ if points.is_empty() && 2 * numbers.len() <= fields.len() && parse(fields[0], &fields).is_none() => {
                columns = order(&fields).unwrap_or(columns);
            }
            _ => {
                let remedy = "write `value red green blue opacity`, with one kind of decimal mark";
                return Err(Error::input(format!("cannot read {}", quoted(line.trim())), remedy).at_line(number));
            }
        }
    }
    Ok(points)
}

/// A spreadsheet's `#VALUE!` or `#N/A` in a row's first field begins no comment.
fn without_comment(line: &str) -> &str {
    let fields = split(line);
    let is_error = |field: &str| {
        field
            .strip_prefix('#')
            .is_some_and(|name| name.starts_with(char::is_uppercase) && !name.contains(char::is_lowercase))
    };
    let is_row = fields.len() == 5 && fields.iter().all(|field| is_error(field) || parse(field, &fields).is_some());
    if is_row { line } else { line.split('#').next().unwrap_or_default() }
}

/// Commas part the fields only where semicolons, tabs or spaces do not, and never within quotes.
fn split(line: &str) -> Vec<&str> {
    let by = |marks: &[char]| {
        let mut is_quoted = false;
        let fields = line.split(|letter: char| {
            is_quoted ^= letter == '"';
            !is_quoted && marks.contains(&letter)
        });
        Vec::from_iter(fields.map(|field| field.trim().trim_matches('"').trim()).filter(|field| !field.is_empty()))
    };
    let is_row = |fields: &Vec<&str>| fields.len() == 5 && !fields.iter().any(|field| field.ends_with(','));
    [&[';'][..], &['\t'], &[' ', '\t'], &[',']]
        .into_iter()
        .map(by)
        .find(is_row)
        .unwrap_or_else(|| by(&[';', ',', ' ', '\t']))
}

/// A comma is a decimal one in a row that has no decimal point.
fn parse(field: &str, row: &[&str]) -> Option<f64> {
    let has_points = row.iter().any(|field| field.contains('.'));
    if has_points { field.parse().ok() } else { field.replace(',', ".").parse().ok() }
}

/// The columns of the value and of the others, if a heading names the four.
fn order(heading: &[&str]) -> Option<[usize; 5]> {
    let column =
        |names: &[&str]| heading.iter().position(|field| names.iter().any(|name| name.eq_ignore_ascii_case(field)));
    let [r, g, b, opacity] = HEADINGS.map(column);
    let named = [r?, g?, b?, opacity?];
    let value = (0..5).find(|column| !named.contains(column)).filter(|_| heading.len() == 5)?;
    Some([value, named[0], named[1], named[2], named[3]])
}
