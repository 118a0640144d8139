//! The colour spaces in which VTK goes from one sRGB colour to the next.

use std::f64::consts::{FRAC_PI_3, PI, TAU};

use glam::{DMat3, DVec3};

use crate::color::{linear_from_srgb, srgb_from_linear};

/// sRGB's primaries in CIE XYZ, whose sum is the white of D65.
const XYZ_FROM_LINEAR: DMat3 =
    DMat3::from_cols_array(&[0.4124, 0.2126, 0.0193, 0.3576, 0.7152, 0.1192, 0.1805, 0.0722, 0.9505]);
/// Where CIELAB's cube root gives way to a line.
const KNEE: f64 = 6.0 / 29.0;
/// A colour whose angle from grey is less than this, in radians, has no hue to speak of.
const GREYISH: f64 = 0.05;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum ColorSpace {
    /// The numbers as they are stored.
    #[default]
    Rgb,
    /// With `wraps`, the hue goes the short way round.
    Hsv {
        wraps: bool,
    },
    Lab,
    /// Through white, between two distinct hues (Moreland 2009).
    Diverging,
    /// The second colour throughout.
    Step,
}

impl ColorSpace {
    pub fn blend(self, from: DVec3, to: DVec3, share: f64) -> DVec3 {
        let blend = match self {
            Self::Rgb => from.lerp(to, share),
            Self::Hsv { wraps } => {
                let (from, mut to) = (hsv_from_srgb(from), hsv_from_srgb(to));
                to.x -= if wraps && (to.x - from.x).abs() > 0.5 { (to.x - from.x).signum() } else { 0.0 };
                srgb_from_hsv(from.lerp(to, share))
            }
            Self::Lab => srgb_from_lab(lab_from_srgb(from).lerp(lab_from_srgb(to), share)),
            Self::Diverging => srgb_from_lab(diverging(Msh::new(from), Msh::new(to), share).lab()),
            Self::Step => to,
        };
        blend.clamp(DVec3::ZERO, DVec3::ONE)
    }
}

/// The hue is in turns.
fn hsv_from_srgb(color: DVec3) -> DVec3 {
    let (value, chroma) = (color.max_element(), color.max_element() - color.min_element());
    if chroma == 0.0 {
        return DVec3::new(0.0, 0.0, value);
    }
    let most = color.max_position();
    let sixths = 2.0 * most as f64 + (color[(most + 1) % 3] - color[(most + 2) % 3]) / chroma;
    DVec3::new((sixths / 6.0).rem_euclid(1.0), chroma / value, value)
}

fn srgb_from_hsv(DVec3 { x: hue, y: saturation, z: value }: DVec3) -> DVec3 {
    DVec3::new(5.0, 3.0, 1.0).map(|offset| {
        let sector = (6.0 * hue + offset).rem_euclid(6.0);
        value * (1.0 - saturation * sector.min(4.0 - sector).clamp(0.0, 1.0))
    })
}

fn lab_from_srgb(color: DVec3) -> DVec3 {
    let linear = color.map(|part| linear_from_srgb(part as f32).into());
    let root = |part: f64| if part > KNEE.powi(3) { part.cbrt() } else { part / (3.0 * KNEE * KNEE) + 4.0 / 29.0 };
    let DVec3 { x, y, z } = (XYZ_FROM_LINEAR * linear / (XYZ_FROM_LINEAR * DVec3::ONE)).map(root);
    DVec3::new(116.0 * y - 16.0, 500.0 * (x - y), 200.0 * (y - z))
}

/// A colour that is too bright is dimmed as a whole, which keeps its hue.
fn srgb_from_lab(lab: DVec3) -> DVec3 {
    let roots = (lab.x + 16.0) / 116.0 + DVec3::new(lab.y / 500.0, 0.0, -lab.z / 200.0);
    let cube = |root: f64| if root > KNEE { root.powi(3) } else { 3.0 * KNEE * KNEE * (root - 4.0 / 29.0) };
    let linear = XYZ_FROM_LINEAR.inverse() * (roots.map(cube) * (XYZ_FROM_LINEAR * DVec3::ONE));
    let color = linear.map(|part| srgb_from_linear(part as f32).into());
    color / color.max_element().max(1.0)
}

/// CIELAB in polar coordinates.
#[derive(Clone, Copy)]
struct Msh {
    magnitude: f64,
    /// The angle from grey.
    saturation: f64,
    hue: f64,
}

impl Msh {
    fn new(color: DVec3) -> Self {
        let lab = lab_from_srgb(color);
        let saturation = lab.y.hypot(lab.z).atan2(lab.x.max(1e-3));
        Self { magnitude: lab.length(), saturation, hue: if saturation > 1e-3 { lab.z.atan2(lab.y) } else { 0.0 } }
    }

    fn lab(self) -> DVec3 {
        let (chroma, lightness) = self.saturation.sin_cos();
        self.magnitude * DVec3::new(lightness, chroma * self.hue.cos(), chroma * self.hue.sin())
    }

    /// The hue that a grey takes, so that the way there from this colour looks even.
    fn hue_towards(self, grey: Self) -> f64 {
        if self.magnitude >= grey.magnitude - 0.1 {
            return self.hue;
        }
        let spin = self.saturation / self.saturation.sin() * ((grey.magnitude / self.magnitude).powi(2) - 1.0).sqrt();
        self.hue + if self.hue > -0.3 * PI { spin } else { -spin }
    }
}

fn diverging(mut from: Msh, mut to: Msh, share: f64) -> Msh {
    let hues_apart = PI - ((from.hue - to.hue).rem_euclid(TAU) - PI).abs();
    match [from, to].map(|end| end.saturation > GREYISH) {
        [true, true] if hues_apart > 0.99 * FRAC_PI_3 => {
            let white = Msh { magnitude: from.magnitude.max(to.magnitude).max(88.0), saturation: 0.0, hue: 0.0 };
            return if share < 0.5 {
                diverging(from, white, 2.0 * share)
            } else {
                diverging(white, to, 2.0 * share - 1.0)
            };
        }
        [true, false] => to.hue = from.hue_towards(to),
        [false, true] => from.hue = to.hue_towards(from),
        _ => {}
    }
    let lerp = |part: fn(Msh) -> f64| part(from) + share * (part(to) - part(from));
    Msh { magnitude: lerp(|end| end.magnitude), saturation: lerp(|end| end.saturation), hue: lerp(|end| end.hue) }
}
