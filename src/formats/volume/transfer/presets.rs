//! The presets of 3D Slicer and ParaView. Both hold a VTK volume property.

use glam::DVec3;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::blend::ColorSpace;
use super::curve::{Curve, Node};
use crate::formats::io::quoted;
use crate::volume::GradientOpacity;
use crate::{Error, Result, TransferFunction};

#[derive(Default)]
pub(super) struct Property {
    colors: Vec<Node>,
    space: ColorSpace,
    opacities: Vec<Node>,
    /// Empty if there is none.
    gradient_opacities: Vec<Node>,
    /// The length that an opacity is for, if the file or its program fixes one.
    unit_mm: Option<f64>,
    /// What it asks for that is drawn otherwise, and the remedy.
    caveat: Option<&'static str>,
}

const NEAREST: &str = "it asks for voxels that are not filtered; give `filter: nearest` for that";

impl Property {
    pub fn into_function(self, name: String) -> Result<TransferFunction> {
        let colors = Curve::new(&self.colors, self.space, "colours")?;
        let opacities = Curve::new(&self.opacities, ColorSpace::Rgb, "opacities")?;
        let mut values: Vec<f64> = colors.0.iter().chain(&opacities.0).map(|point| point.0).collect();
        values.sort_by(f64::total_cmp);
        values.dedup();
        let sides = |&value: &f64| {
            let (colors, opacities) = (colors.around(value), opacities.around(value));
            [0, 1].map(|side| (value, colors[side].extend(opacities[side].x).as_vec4().to_array()))
        };
        let mut points: Vec<_> = values.iter().flat_map(sides).collect();
        points.dedup();

        let fades = self.gradient_opacities.iter().any(|node| node.y.x != 1.0);
        let fading = fades.then(|| Curve::new(&self.gradient_opacities, ColorSpace::Rgb, "gradient opacities"));
        let fading = fading.transpose()?.map(|curve| curve.0.iter().map(|(x, y)| [*x as f32, y.x as f32]).collect());
        self.caveat.into_iter().for_each(|caveat| log::warn!("{name}: {caveat}"));
        let function = TransferFunction::new(name, &points)?.with_gradient_opacity(fading.map(GradientOpacity));
        match self.unit_mm {
            Some(unit_mm) if unit_mm > 0.0 => Ok(function.with_unit_mm(unit_mm)),
            Some(unit_mm) => Err(Error::input(format!("its unit distance is {unit_mm}"), "give it a positive one")),
            None => Ok(function),
        }
    }
}

fn colors(numbers: &[[f64; 4]]) -> Vec<Node> {
    numbers.iter().map(|&[x, r, g, b]| Node::straight(x, DVec3::new(r, g, b))).collect()
}

/// Slicer's `.vp`. Lines 7 to 9 hold the opacities, the gradient opacities and the colours, each after the count of its
/// numbers.
pub(super) fn from_vp(text: &str) -> Result<Property> {
    let list = |line: usize, width: usize| {
        let words = text.lines().nth(line - 1).unwrap_or_default().split_whitespace();
        let numbers: Option<Vec<f64>> = words.map(|word| word.replace(',', ".").parse().ok()).collect();
        match numbers.as_deref() {
            Some([count, list @ ..]) if *count == list.len() as f64 && list.len() % width == 0 => Ok(list.to_vec()),
            _ => Err(Error::input("this is no list of points", "save the volume property again").at_line(line)),
        }
    };
    let opacities = |line| {
        list(line, 2)
            .map(|numbers| numbers.as_chunks().0.iter().map(|&[x, y]| Node::straight(x, DVec3::splat(y))).collect())
    };
    Ok(Property {
        opacities: opacities(7)?,
        gradient_opacities: opacities(8)?,
        colors: colors(list(9, 4)?.as_chunks().0),
        unit_mm: Some(1.0),
        caveat: (text.lines().next().map(str::trim) == Some("0")).then_some(NEAREST),
        ..Property::default()
    })
}

const EXPORT_AGAIN: &str =
    "save a volume property from 3D Slicer, or export one preset from ParaView with its opacities";

pub(super) fn from_json(text: &str) -> Result<Property> {
    let file: Value = serde_json::from_str(text).map_err(|error| Error::input(error.to_string(), EXPORT_AGAIN))?;
    match file.get("volumeProperties") {
        Some(properties) => from_slicer(first_of(properties)?),
        None => from_paraview(first_of(&file)?),
    }
}

fn first_of<T: DeserializeOwned>(one_or_more: &Value) -> Result<T> {
    T::deserialize(one_or_more.get(0).unwrap_or(one_or_more))
        .map_err(|error| Error::input(error.to_string(), EXPORT_AGAIN))
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct SlicerProperty {
    interpolation_type: Option<String>,
    components: Vec<SlicerComponent>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct SlicerComponent {
    rgb_transfer_function: Option<SlicerCurve>,
    gray_transfer_function: Option<SlicerCurve>,
    scalar_opacity: SlicerCurve,
    scalar_opacity_unit_distance: Option<f64>,
    gradient_opacity: Option<SlicerCurve>,
    #[serde(default)]
    disable_gradient_opacity: bool,
}

#[derive(Deserialize)]
struct SlicerCurve {
    points: Vec<SlicerPoint>,
}

#[derive(Deserialize)]
struct SlicerPoint {
    x: f64,
    y: Option<f64>,
    color: Option<[f64; 3]>,
    midpoint: Option<f64>,
    #[serde(default)]
    sharpness: f64,
}

fn from_slicer(property: SlicerProperty) -> Result<Property> {
    let node = |SlicerPoint { x, y, color, midpoint, sharpness }| {
        let y = color.map(DVec3::from).or(y.map(DVec3::splat)).unwrap_or(DVec3::NEG_ONE);
        Node { x, y, midpoint: midpoint.unwrap_or(0.5), sharpness }
    };
    let nodes = |curve: Option<SlicerCurve>| curve.into_iter().flat_map(|curve| curve.points).map(node).collect();
    let first = property.components.into_iter().next();
    let first = first.ok_or_else(|| Error::input("it has no component", EXPORT_AGAIN))?;
    Ok(Property {
        colors: nodes(first.rgb_transfer_function.or(first.gray_transfer_function)),
        opacities: nodes(Some(first.scalar_opacity)),
        gradient_opacities: nodes(first.gradient_opacity.filter(|_| !first.disable_gradient_opacity)),
        unit_mm: first.scalar_opacity_unit_distance.or(Some(1.0)),
        caveat: (property.interpolation_type.as_deref() == Some("nearest")).then_some(NEAREST),
        ..Property::default()
    })
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct ParaViewPreset {
    #[serde(rename = "RGBPoints")]
    colors: Vec<f64>,
    /// A value, an opacity, a midpoint and a sharpness.
    points: Vec<f64>,
    color_space: Option<String>,
    #[serde(rename = "HSVWrap", default)]
    hsv_wrap: Value,
}

fn from_paraview(preset: ParaViewPreset) -> Result<Property> {
    let ((rgb_points, []), (points, [])) = (preset.colors.as_chunks(), preset.points.as_chunks()) else {
        return Err(Error::input("its points do not have four numbers each", EXPORT_AGAIN));
    };
    let name = preset.color_space.unwrap_or_default().to_lowercase();
    let space = match name.as_str() {
        "" | "rgb" => ColorSpace::Rgb,
        "hsv" => ColorSpace::Hsv { wraps: preset.hsv_wrap == true || preset.hsv_wrap == 1 },
        "wrapped" => ColorSpace::Hsv { wraps: true },
        "lab" | "cielab" | "ciede2000" | "lab/ciede2000" => ColorSpace::Lab,
        "diverging" => ColorSpace::Diverging,
        "step" => ColorSpace::Step,
        _ => {
            let remedy = "choose RGB, HSV, Lab, Diverging or Step in ParaView, and export it again";
            return Err(Error::input(format!("its colour space is {}", quoted(&name)), remedy));
        }
    };
    let opacity = |&[x, y, midpoint, sharpness]: &[f64; 4]| Node { x, y: DVec3::splat(y), midpoint, sharpness };
    Ok(Property {
        colors: colors(rgb_points),
        space,
        opacities: points.iter().map(opacity).collect(),
        caveat: name
            .ends_with("ciede2000")
            .then_some("its colours run straight in Lab; add points to follow CIEDE2000"),
        ..Property::default()
    })
}
