//! Draws a benchmark's medians as an SVG: a line for each scene and pipeline of a sweep, and else a bar.

use std::error::Error;

use plotters::coord::Shift;
use plotters::prelude::*;

use super::row::Row;
use super::sweep::Quantity;

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Drawn = Result<(), Box<dyn Error>>;

const COLORS: [RGBColor; 6] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
];
const FONT: (&str, u32) = ("sans-serif", 16);
const TIME: &str = "median ms a frame";

/// There must be at least one row.
pub fn svg(title: &str, rows: &[Row]) -> Result<String, Box<dyn Error>> {
    let mut text = String::new();
    let longest = 1.1 * rows.iter().map(|row| row.median_ms).fold(1e-3, f64::max);
    {
        let page = SVGBackend::with_string(&mut text, (760, 440)).into_drawing_area();
        page.fill(&WHITE)?;
        let area = page.margin(12, 12, 12, 36).titled(title, FONT)?;
        match rows[0].sweep {
            Some(step) => lines(&area, rows, step.quantity, longest),
            None => bars(&area, rows, longest),
        }?;
        page.present()?;
    }
    Ok(text)
}

fn name(row: &Row) -> String {
    format!("{}, {}", row.scene.rsplit('/').next().unwrap_or_default(), row.pipeline)
}

fn lines(area: &Area, rows: &[Row], quantity: Quantity, longest: f64) -> Drawn {
    let value = |row: &Row| row.sweep.map_or(1.0, |step| step.value as f64);
    let values: Vec<f64> = rows.iter().map(value).collect();
    let [least, most] = [f64::min, f64::max].map(|pick| values.iter().copied().fold(values[0], pick));
    let across = (least / 1.2..most * 1.2).log_scale().with_key_points(values);
    let mut chart =
        ChartBuilder::on(area).x_label_area_size(48).y_label_area_size(64).build_cartesian_2d(across, 0.0..longest)?;
    let text = |value: &f64| quantity.text(value.round() as u64);
    chart
        .configure_mesh()
        .max_light_lines(0)
        .label_style(FONT)
        .x_desc(quantity.label())
        .y_desc(TIME)
        .x_label_formatter(&text)
        .draw()?;
    let mut names: Vec<String> = rows.iter().map(name).collect();
    names.sort();
    names.dedup();
    for (series, color) in names.into_iter().zip(COLORS.into_iter().cycle()) {
        let points: Vec<_> =
            rows.iter().filter(|row| name(row) == series).map(|row| (value(row), row.median_ms)).collect();
        let key = move |(x, y)| PathElement::new([(x, y), (x + 20, y)], color.stroke_width(2));
        chart
            .draw_series(LineSeries::new(points, color.filled().stroke_width(2)).point_size(3))?
            .label(series)
            .legend(key);
    }
    Ok(chart
        .configure_series_labels()
        .position(SeriesLabelPosition::UpperLeft)
        .background_style(WHITE)
        .label_font(FONT)
        .draw()?)
}

fn bars(area: &Area, rows: &[Row], longest: f64) -> Drawn {
    let places = (-1..2 * rows.len() as i32 - 1).with_key_points((0..rows.len() as i32).map(|at| 2 * at).collect());
    let mut chart =
        ChartBuilder::on(area).x_label_area_size(48).y_label_area_size(180).build_cartesian_2d(0.0..longest, places)?;
    let text = |place: &i32| rows.iter().nth_back(*place as usize / 2).map(name).unwrap_or_default();
    chart
        .configure_mesh()
        .max_light_lines(0)
        .disable_y_mesh()
        .label_style(FONT)
        .x_desc(TIME)
        .y_label_formatter(&text)
        .draw()?;
    let bar = |(at, row): (i32, &Row)| {
        let mut bar = Rectangle::new([(0.0, 2 * at - 1), (row.median_ms, 2 * at + 1)], COLORS[0].filled());
        bar.set_margin(4, 4, 0, 0);
        bar
    };
    Ok(chart.draw_series((0..).zip(rows.iter().rev()).map(bar)).map(drop)?)
}
