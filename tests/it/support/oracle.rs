//! A slow renderer in f64 that shares no code with the kernels. It clips each ray against the planes of
//! every tetrahedron, and filters the finest level of a coloured volume or a scalar by brute force.

use std::collections::BTreeMap;

use rayon::prelude::*;
use shellvox::glam::{DAffine3, DMat3, DVec3, DVec4, IVec3, UVec3};
use shellvox::{Camera, Lens, Model, Region, Role, Scene, Settings, Volume};

use super::models::SCAN_LOOK;

/// A value, with its sRGB colour and its opacity.
pub type LookPoint = (f64, [f32; 4]);

fn linear(srgb: f64) -> f64 {
    if srgb <= 0.04045 { srgb / 12.92 } else { ((srgb + 0.055) / 1.055).powf(2.4) }
}

/// The premultiplied linear colour of a value.
fn classify(look: &[LookPoint], value: f64) -> DVec4 {
    let rgba = |[r, g, b, a]: [f32; 4]| DVec3::from([r, g, b].map(|part| linear(part.into()))).extend(a.into());
    let after = look.iter().position(|point| point.0 > value).unwrap_or(look.len()).clamp(1, look.len() - 1);
    let (from, to) = (look[after - 1], look[after]);
    let color = rgba(from.1).lerp(rgba(to.1), ((value - from.0) / (to.0 - from.0)).clamp(0.0, 1.0));
    color.truncate().extend(1.0) * color.w
}

/// What a ray down the z axis sees of a scalar with unit voxels, in steps of 1/256. It is filtered, and then classified.
pub fn cast_down(volume: &Volume, look: &[LookPoint], through: DVec3) -> DVec4 {
    const STEPS: u32 = 256;
    let at = volume.layout().world_from_index().inverse().transform_point3(through).with_z(0.0);
    let (low, slices) = (at.floor(), volume.layout().size().z);
    let values = volume.read(Region::new(0, low.as_uvec3(), UVec3::new(2, 2, slices))).unwrap();
    let filtered = |square: &[f32]| trilinear(&std::array::from_fn(|n| DVec4::splat(square[n % 4].into())), at - low).x;
    let column: Vec<f64> = values.chunks(4).map(filtered).collect();
    let samples = column.windows(2).flat_map(|pair| {
        (0..STEPS).map(|n| classify(look, pair[0] + (pair[1] - pair[0]) * (f64::from(n) + 0.5) / f64::from(STEPS)))
    });
    samples.filter(|color| color.w > 0.0).fold(DVec4::ZERO, |behind, color| {
        behind.lerp(color / color.w, 1.0 - (1.0 - color.w).powf(f64::from(STEPS).recip()))
    })
}

/// Premultiplied linear colours of the surface and of the medium. A scalar's medium is its values, and has [`SCAN_LOOK`].
struct Voxels {
    is_scalar: bool,
    size: IVec3,
    layers: [Vec<[f32; 4]>; 2],
}

impl Voxels {
    fn of(volume: &Volume) -> Self {
        let size = volume.layout().size();
        let values = volume.read(Region::new(0, UVec3::ZERO, size)).unwrap();
        let linear = |byte: f32| linear(f64::from(byte) / 255.0);
        let width = volume.layout().channels().len();
        let layer = |opaque: bool| {
            let premultiplied = |v: &[f32]| {
                assert!(width == 5 || v[3] < 255.0, "the oracle does not smooth opaque voxels");
                let amount = if opaque { v[3] * f32::from(width == 5) } else { v[width - 1] };
                (DVec4::new(linear(v[0]), linear(v[1]), linear(v[2]), 1.0) * f64::from(amount) / 255.0).as_vec4().into()
            };
            values.chunks(width).map(premultiplied).collect()
        };
        let is_scalar = volume.layout().channels()[0].role == Role::Scalar;
        let layers = match is_scalar {
            true => [vec![[0.0; 4]; values.len()], values.iter().map(|&value| [value; 4]).collect()],
            false => [layer(true), layer(false)],
        };
        Self { is_scalar, size: size.as_ivec3(), layers }
    }

    fn corners(&self, layer: usize, cell: IVec3) -> [DVec4; 8] {
        std::array::from_fn(|n| {
            let at = cell + offset(n);
            match at.cmpge(IVec3::ZERO).all() && at.cmplt(self.size).all() {
                true => DVec4::from(
                    self.layers[layer][(at.x + self.size.x * (at.y + self.size.y * at.z)) as usize].map(f64::from),
                ),
                false => DVec4::ZERO,
            }
        })
    }
}

fn offset(corner: usize) -> IVec3 {
    IVec3::new(corner as i32 & 1, corner as i32 >> 1 & 1, corner as i32 >> 2)
}

fn trilinear(corners: &[DVec4; 8], at: DVec3) -> DVec4 {
    (0..8).map(|n| corners[n] * (1.0 - (offset(n).as_dvec3() - at).abs()).element_product()).sum()
}

/// 0.5, or 0.4 in a cell with a face whose two solid corners lie diagonally.
fn threshold(corners: &[DVec4; 8]) -> f64 {
    let solid = |n: usize| corners[n].w >= 0.5;
    let diagonal = |n: usize, a: usize, b: usize| solid(n) && solid(n ^ a ^ b) && !solid(n ^ a) && !solid(n ^ b);
    if (0..8).any(|n| diagonal(n, 1, 2) || diagonal(n, 1, 4) || diagonal(n, 2, 4)) { 0.4 } else { 0.5 }
}

struct Tetrahedron {
    /// To the weights of corners 1, 2 and 3.
    weights_from_world: DAffine3,
    index_from_world: DAffine3,
    centre: DVec3,
    radius: f64,
    mask: usize,
}

/// A ray within one tetrahedron, at `start + t * velocity` in voxel indices.
struct Piece {
    from: f64,
    to: f64,
    start: DVec3,
    velocity: DVec3,
    mask: usize,
}

impl Tetrahedron {
    fn new(rest_indices: [DVec3; 4], posed: [DVec3; 4], mask: usize) -> Self {
        let frame =
            |[a, b, c, d]: [DVec3; 4]| DAffine3::from_mat3_translation(DMat3::from_cols(b - a, c - a, d - a), a);
        let (weights_from_world, centre) = (frame(posed).inverse(), posed.iter().sum::<DVec3>() / 4.0);
        let radius = posed.iter().map(|corner| corner.distance(centre)).fold(0.0, f64::max);
        Self { weights_from_world, index_from_world: frame(rest_indices) * weights_from_world, centre, radius, mask }
    }

    fn clip(&self, origin: DVec3, direction: DVec3, near: f64) -> Option<Piece> {
        let (at, rate) =
            (self.weights_from_world.transform_point3(origin), self.weights_from_world.transform_vector3(direction));
        let (at, rate) = (at.extend(1.0 - at.element_sum()), rate.extend(-rate.element_sum()));
        let (mut from, mut to) = (near, f64::INFINITY);
        for face in 0..4 {
            let meets = -at[face] / rate[face];
            if rate[face] >= 0.0 { from = from.max(meets) } else { to = to.min(meets) }
        }
        let (start, velocity) =
            (self.index_from_world.transform_point3(origin), self.index_from_world.transform_vector3(direction));
        (from < to && start.is_finite()).then_some(Piece { from, to, start, velocity, mask: self.mask })
    }
}

impl Piece {
    /// The distance to the surface, and its colour.
    fn hit(&self, voxels: &Voxels) -> Option<(f64, DVec4)> {
        let at = |t: f64| self.start + t * self.velocity;
        let mut cuts = vec![self.from, self.to];
        for axis in 0..3 {
            let (a, b) = (at(self.from)[axis], at(self.to)[axis]);
            let planes = a.min(b).ceil() as i64..=a.max(b).floor() as i64;
            cuts.extend(planes.map(|plane| (plane as f64 - self.start[axis]) / self.velocity[axis]));
        }
        cuts.sort_by(f64::total_cmp);
        cuts.windows(2).find_map(|pair| {
            let cell = at(0.5 * (pair[0] + pair[1])).floor();
            let corners = voxels.corners(0, cell.as_ivec3());
            corners.iter().find(|corner| corner.w > 0.0)?;
            let (value, least) = (|t: f64| trilinear(&corners, at(t) - cell), threshold(&corners));
            let step = (pair[1] - pair[0]) / 128.0;
            let mut inside = (0..=128).map(|n| pair[0] + f64::from(n) * step).find(|&t| value(t).w >= least)?;
            for halving in 1..20 {
                let nearer = (inside - step / f64::from(1 << halving)).max(pair[0]);
                inside = if value(nearer).w >= least { nearer } else { inside };
            }
            Some((inside, value(inside) / value(inside).w))
        })
    }
}

/// One instance at one time.
struct Body {
    /// Through each mask.
    voxels: Vec<Voxels>,
    tetrahedra: Vec<Tetrahedron>,
    /// A voxel's, in world units.
    edge: f64,
}

/// Each body's pieces are in the order of their tetrahedra. `step` is in world units.
fn shade(bodies: &[(&Body, Vec<Piece>)], step: f64) -> DVec4 {
    let hits =
        bodies.iter().flat_map(|(body, pieces)| pieces.iter().filter_map(|piece| piece.hit(&body.voxels[piece.mask])));
    let (depth, back) = hits.min_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or((f64::INFINITY, DVec4::ZERO));
    // For each sample, the sum of the colours times their optical depths, and of those depths.
    let mut sums = BTreeMap::<i64, DVec4>::new();
    for (body, pieces) in bodies {
        let mut samples = BTreeMap::<i64, DVec4>::new();
        for piece in pieces {
            let voxels = &body.voxels[piece.mask];
            for n in (piece.from / step).ceil() as i64..(piece.to.min(depth) / step).ceil() as i64 {
                let at = piece.start + n as f64 * step * piece.velocity;
                let value = trilinear(&voxels.corners(1, at.floor().as_ivec3()), at - at.floor());
                let value = if voxels.is_scalar { classify(SCAN_LOOK, value.x) } else { value };
                if value.w > samples.get(&n).map_or(0.0, |best| best.w) {
                    samples.insert(n, value);
                }
            }
        }
        for (n, value) in samples {
            *sums.entry(n).or_default() += value / value.w * -(-value.w).ln_1p() * step / body.edge;
        }
    }
    sums.values().rev().fold(back, |behind, sum| behind.lerp(*sum / sum.w, 1.0 - (-sum.w).exp()))
}

/// The unlit picture at mip level 0.
pub fn render(model: &Model, camera: &Camera, time: f64, settings: &Settings) -> Vec<[f32; 4]> {
    render_scene(&Scene::single(model.clone()), camera, time, settings)
}

/// No instance may have come to the end of its clip.
pub fn render_scene(scene: &Scene, camera: &Camera, time: f64, settings: &Settings) -> Vec<[f32; 4]> {
    let body = |instance: &shellvox::Instance| {
        let model = &scene.models()[instance.model];
        let (layout, start) = (model.volume().layout(), model.animation().unwrap().span()[0]);
        let cage = model.cage_at(start + instance.offset + instance.speed * time, 0).unwrap().unwrap();
        let rest = |vertex: u32| layout.world_from_index().inverse().transform_point3(cage.rest[vertex as usize]);
        let posed = |vertex: u32| instance.transform.transform_point3(cage.posed[vertex as usize]);
        let tetrahedra = cage.tetrahedra.iter().map(|&(number, corners)| {
            Tetrahedron::new(corners.map(rest), corners.map(posed), cage.masks[number as usize] as usize)
        });
        let edge = layout.voxel_edge() * instance.transform.matrix3.determinant().cbrt();
        Body { voxels: cage.volumes.iter().map(Voxels::of).collect(), tetrahedra: tetrahedra.collect(), edge }
    };
    let bodies: Vec<Body> = scene.instances().iter().map(body).collect();

    let forward = (camera.target - camera.eye).normalize();
    let right = forward.cross(camera.up).normalize();
    let [width, height] = settings.size.map(f64::from);
    let ray = |column: u32, row: u32| {
        let across = right * (f64::from(column) + 0.5 - 0.5 * width)
            + right.cross(forward) * (0.5 * height - f64::from(row) - 0.5);
        match camera.lens {
            Lens::Perspective { fov_degrees } => {
                (camera.eye, (forward + across * 2.0 * (0.5 * fov_degrees).to_radians().tan() / height).normalize())
            }
            Lens::Orthographic { height: span } => (camera.eye + across * span / height, forward),
            _ => unreachable!(),
        }
    };
    let edge = bodies.iter().map(|body| body.edge).fold(f64::MAX, f64::min);
    let draw_row = |row: u32| {
        let (origin, direction) = ray(0, row);
        let off_row = direction.cross(right).normalize();
        let is_near = |tet: &&Tetrahedron| (tet.centre - origin).dot(off_row).abs() <= tet.radius;
        let near_row: Vec<Vec<_>> =
            bodies.iter().map(|body| body.tetrahedra.iter().filter(is_near).collect()).collect();
        let draw = |column| {
            let (origin, direction) = ray(column, row);
            let near = edge / 16.0 / direction.dot(forward);
            let pieces =
                near_row.iter().map(|tets| tets.iter().filter_map(|tet| tet.clip(origin, direction, near)).collect());
            shade(&bodies.iter().zip(pieces).collect::<Vec<_>>(), f64::from(settings.step) * edge).as_vec4().to_array()
        };
        (0..settings.size[0]).map(draw).collect::<Vec<_>>()
    };
    (0..settings.size[1]).into_par_iter().flat_map_iter(draw_row).collect()
}
