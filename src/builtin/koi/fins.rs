//! The seven fins, as data.

use glam::{Vec3, vec3};

/// One fin: rays that fan out from a focus, in a plane, and then bend out of it.
#[derive(Clone, Copy)]
pub(super) struct Design {
    /// Every ray passes through the body after it leaves this point.
    pub focus: Vec3,
    /// The directions of the leading ray and of the trailing one, at the focus.
    pub edges: [Vec3; 2],
    /// How much the rays curve toward the trailing edge, in radians for each unit of length.
    pub sweep: f32,
    /// How far the rays snake from side to side, in radians.
    pub meander: f32,
    /// The lengths of the rays outside the body, from the leading edge to the trailing one.
    pub lengths: &'static [f32],
    /// How far the longest ray's tip leaves the plane: all rays alike, and in folds.
    pub camber: f32,
    pub ruffle: f32,
    /// The number of folds, and of rays, across the fin.
    pub folds: f32,
    pub rays: f32,
    /// The share of the length that is tinged with orange.
    pub blush: f32,
    /// How far the tip swings when swimming, and when in the beat, in turns.
    pub flutter: f32,
    pub timing: f32,
    /// 1, or -1 in a mirror image, whose plane faces the other way.
    pub handedness: f32,
}

const TAIL: Design = Design {
    focus: vec3(-0.185, 0.004, 0.0),
    edges: [vec3(-1.0, 0.66, 0.0), vec3(-1.0, -0.66, 0.0)],
    sweep: 0.0,
    meander: 0.055,
    lengths: &[0.20, 0.305, 0.305, 0.255, 0.20, 0.13, 0.20, 0.25, 0.295, 0.29, 0.19],
    camber: 0.0,
    ruffle: 0.021,
    folds: 2.5,
    rays: 30.0,
    blush: 0.42,
    flutter: 0.026,
    timing: 0.3,
    handedness: 1.0,
};

const DORSAL: Design = Design {
    focus: vec3(0.36, -0.22, 0.0),
    edges: [vec3(0.10, 1.0, 0.0), vec3(-0.42, 1.0, 0.0)],
    sweep: 1.15,
    meander: 0.0,
    lengths: &[0.060, 0.130, 0.112, 0.092, 0.082, 0.080, 0.082, 0.085, 0.055],
    camber: 0.0,
    ruffle: 0.009,
    folds: 2.5,
    rays: 22.0,
    blush: 0.5,
    flutter: 0.016,
    timing: 0.0,
    handedness: 1.0,
};

const ANAL: Design = Design {
    focus: vec3(-0.02, 0.02, 0.0),
    edges: [vec3(-0.45, -1.0, 0.0), vec3(-1.0, -0.66, 0.0)],
    sweep: 1.0,
    meander: 0.02,
    lengths: &[0.085, 0.135, 0.115, 0.085, 0.04],
    camber: 0.0,
    ruffle: 0.005,
    folds: 1.0,
    rays: 9.0,
    blush: 0.2,
    flutter: 0.014,
    timing: 0.55,
    handedness: 1.0,
};

const PECTORAL: Design = Design {
    focus: vec3(0.300, -0.040, 0.045),
    edges: [vec3(0.12, -0.30, 1.0), vec3(-0.85, -0.12, 0.72)],
    sweep: 1.9,
    meander: 0.04,
    lengths: &[0.17, 0.25, 0.225, 0.19, 0.17, 0.14, 0.075],
    camber: 0.014,
    ruffle: 0.008,
    folds: 1.75,
    rays: 19.0,
    blush: 0.5,
    flutter: 0.036,
    timing: 0.1,
    handedness: 1.0,
};

const PELVIC: Design = Design {
    focus: vec3(0.100, -0.055, 0.022),
    edges: [vec3(-0.35, -0.50, 1.0), vec3(-1.0, -0.42, 0.48)],
    sweep: 1.5,
    meander: 0.04,
    lengths: &[0.10, 0.16, 0.145, 0.115, 0.06],
    camber: 0.008,
    ruffle: 0.005,
    folds: 1.25,
    rays: 11.0,
    blush: 0.25,
    flutter: 0.020,
    timing: 0.4,
    handedness: 1.0,
};

pub(super) const COUNT: usize = 7;

pub(super) fn all() -> [Design; COUNT] {
    [TAIL, DORSAL, ANAL, PECTORAL, PECTORAL.mirrored(), PELVIC, PELVIC.mirrored()]
}

impl Design {
    /// The fin of the other side. It paddles out of step.
    fn mirrored(self) -> Self {
        let mirror = |vector: Vec3| vector.with_z(-vector.z);
        Self {
            focus: mirror(self.focus),
            edges: self.edges.map(mirror),
            timing: self.timing + 0.35,
            handedness: -self.handedness,
            ..self
        }
    }
}
