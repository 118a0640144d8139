//! Chooses the pictures from a light that serve as its shadow maps.
//!
//! A texel is a little wider than a pixel at the scene's middle, so shadows cost what the picture does. Its width comes
//! in steps, and a sun's texels are fixed in the world, so the shadow of a still part does not crawl.
//! Media cast soft shadows, and get a ray for every second texel each way.

use std::f64::consts::SQRT_2;

use glam::{DMat3, DVec3};

use crate::Bounds;
use crate::render::view_space::{BoundingSphere, Viewpoint};
use crate::render::{LightKind, Shot};
use crate::volume::corner;

/// The longest side of a map.
const MAX_SIDE: u32 = 16_384;
/// A texel is at least this many pixels wide.
const TEXEL_PIXELS: f64 = 1.25;
/// A map may have as many texels as the picture has pixels, or this many.
const MIN_TEXELS: f64 = 512.0 * 512.0;
/// Texels around the matter, for coarse voxels and the filter.
const MARGIN: f64 = 6.0;
/// A cage may stand out of its ball by this factor.
const BALL_SLACK: f64 = 1.1;
const MEDIUM_STRIDE: u32 = 2;
/// A slice of a transmittance map is this many of its texels thick, as long as that makes a number in this range.
const SLICE_TEXELS: f64 = 1.5;
const SLICES: [f64; 2] = [32.0, 256.0];

/// One picture from a light.
pub(super) struct LightView {
    pub viewpoint: Viewpoint,
    pub size: [u32; 2],
    pub medium_stride: u32,
    /// The depths between which the scene lies, and how many slices span them.
    pub depths: [f64; 2],
    pub slices: u32,
}

/// Between them, these hold every shadow that the shot can see, in a scene with a surface, a medium or both.
pub(super) fn views(
    light: LightKind,
    shot: &Shot,
    sphere: BoundingSphere,
    [has_surface, has_medium]: [bool; 2],
) -> Vec<LightView> {
    let ball = BoundingSphere { radius: BALL_SLACK * sphere.radius, ..sphere };
    let eye = &shot.viewpoint;
    let pixel = eye.pixel_size + ball.depth(eye).max(0.25 * ball.radius) * eye.pixel_growth;
    let texel = (0.5 * (2.0 * (TEXEL_PIXELS * pixel / shot.magnification).log2()).ceil()).exp2();
    let most =
        shot.settings.size.map(f64::from).iter().product::<f64>().max(MIN_TEXELS / f64::from(shot.stride).powi(2));
    // With no surface, the picture itself is as coarse as the media need.
    let widening = if has_surface { 1.0 } else { f64::from(MEDIUM_STRIDE) };
    let texel = texel * widening;
    let most = most / widening.powi(2);
    let pictures = match light {
        _ if !(ball.radius > 0.0 && texel.is_normal()) => Vec::new(),
        LightKind::Sun(toward) => from_sun(axes_along(-toward), shot, ball, texel, most).into_iter().collect(),
        LightKind::Point(position) => from_point(position, ball, texel, most),
        LightKind::Sky => Vec::new(),
    };
    let medium_stride = if has_surface && has_medium { MEDIUM_STRIDE } else { 1 };
    let view = |(viewpoint, size): (Viewpoint, [u32; 2])| {
        let middle = ball.depth(&viewpoint);
        let width =
            f64::from(medium_stride) * (viewpoint.pixel_size + middle.max(0.5 * ball.radius) * viewpoint.pixel_growth);
        let depths = [(middle - ball.radius).max(0.0), (middle + ball.radius).max(width)];
        let slices = ((depths[1] - depths[0]) / (SLICE_TEXELS * width)).clamp(SLICES[0], SLICES[1]) as u32;
        LightView { viewpoint, size, medium_stride, depths, slices }
    };
    pictures.into_iter().map(view).collect()
}

fn axes_along(forward: DVec3) -> DMat3 {
    let forward = forward.normalize();
    let right = forward.any_orthonormal_vector();
    DMat3::from_cols(right, forward.cross(right), forward)
}

/// The corners of the part of the camera's view in which the ball lies.
fn seen_corners(Shot { viewpoint: eye, settings, .. }: &Shot, ball: BoundingSphere) -> [DVec3; 8] {
    std::array::from_fn(|index| {
        let side = corner(index).as_dvec3() - 0.5;
        let depth = (ball.depth(eye) + 2.0 * side.z * ball.radius).max(0.0);
        let [width, height] =
            settings.size.map(|pixels| f64::from(pixels) * (eye.pixel_size + depth * eye.pixel_growth));
        eye.eye + eye.axes * DVec3::new(side.x * width, side.y * height, depth)
    })
}

fn from_sun(
    axes: DMat3,
    shot: &Shot,
    ball: BoundingSphere,
    mut texel: f64,
    most: f64,
) -> Option<(Viewpoint, [u32; 2])> {
    let centre = axes.transpose() * ball.centre;
    let (mut low, mut high) = (centre.truncate() - ball.radius, centre.truncate() + ball.radius);
    if shot.settings.ground.is_none() {
        let seen = Bounds::around(seen_corners(shot, ball).map(|corner| axes.transpose() * corner));
        (low, high) = (low.max(seen.min.truncate()), high.min(seen.max.truncate()));
    }
    let span = Some(high - low).filter(|span| span.is_finite() && span.min_element() > 0.0)?;
    while span.element_product() > most * texel * texel || span.max_element() > 0.9 * f64::from(MAX_SIDE) * texel {
        texel *= SQRT_2;
    }
    let (low, high) = ((low / texel).floor() - MARGIN, (high / texel).ceil() + MARGIN);
    let eye = axes * (0.5 * texel * (low + high)).extend(centre.z - 1.1 * ball.radius - MARGIN * texel);
    Some((Viewpoint { eye, axes, pixel_size: texel, pixel_growth: 0.0 }, (high - low).as_uvec2().into()))
}

/// One view of the ball, or the six faces of a cube if the light is in it or near it.
fn from_point(eye: DVec3, ball: BoundingSphere, texel: f64, most: f64) -> Vec<(Viewpoint, [u32; 2])> {
    let view = |forward: DVec3, slope: f64, distance: f64, most: f64| {
        let side = (2.0 * slope * distance / texel).min(most.sqrt()).clamp(8.0, 0.9 * f64::from(MAX_SIDE)).ceil();
        let viewpoint = Viewpoint { eye, axes: axes_along(forward), pixel_size: 0.0, pixel_growth: 2.0 * slope / side };
        (viewpoint, [(side + 2.0 * MARGIN) as u32; 2])
    };
    let distance = eye.distance(ball.centre);
    if distance > 1.25 * ball.radius {
        vec![view(ball.centre - eye, (ball.radius / distance).asin().tan(), distance, most)]
    } else {
        DVec3::AXES
            .into_iter()
            .flat_map(|axis| [axis, -axis])
            .map(|axis| view(axis, 1.0, 0.7 * ball.radius, most / 3.0))
            .collect()
    }
}
