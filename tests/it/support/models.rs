//! Small models that the tests build. They are lopsided and oblique, so that a mirror or a transpose shows.

use std::collections::BTreeMap;
use std::f64::consts::{PI, TAU};

use super::oracle::LookPoint;
use shellvox::glam::{DAffine3, DMat3, DQuat, DVec3, UVec3};
use shellvox::{
    Alignment, Animation, Appearance, Binding, CageKind, Channel, Layout, Mesh, Model, Role, Style, TransferFunction,
    ValueType, Volume,
};

/// A grid of quads over a surface. Vertices that coincide are left for the renderer to weld.
pub fn grid_mesh([across, along]: [u32; 2], surface: impl Fn(f64, f64) -> DVec3) -> Mesh {
    let vertex = |u: u32, v: u32| v * (across + 1) + u;
    let pairs = |across: u32, along: u32| (0..along).flat_map(move |v| (0..across).map(move |u| (u, v)));
    let positions = pairs(across + 1, along + 1)
        .map(|(u, v)| surface(f64::from(u) / f64::from(across), f64::from(v) / f64::from(along)));
    let triangles = pairs(across, along).flat_map(|(u, v)| {
        [[vertex(u, v), vertex(u + 1, v), vertex(u + 1, v + 1)], [vertex(u, v), vertex(u + 1, v + 1), vertex(u, v + 1)]]
    });
    Mesh::new(positions.collect(), triangles.collect()).unwrap()
}

/// The one pose of `mesh` that `deform` gives.
pub fn posed(mesh: &Mesh, deform: impl Fn(DVec3) -> DVec3) -> Animation {
    Animation::from_poses(mesh.clone(), vec![mesh.positions().iter().map(|&position| deform(position)).collect()])
        .unwrap()
}

/// Leaves the volume where it is.
pub fn in_place(cage: CageKind) -> Binding {
    let mut binding = Binding::default();
    (binding.cage, binding.alignment) = (cage, Alignment::Fixed(DAffine3::IDENTITY));
    binding
}

pub fn solid(volume: &Volume, animation: Animation) -> Model {
    Model::bound(volume.clone(), animation, &in_place(CageKind::Solid)).unwrap()
}

/// A closed tube along x around a point.
pub fn capsule(centre: DVec3, half_length: f64, radius: f64, [around, along]: [u32; 2]) -> Mesh {
    grid_mesh([around, along + 2], |u, v| {
        let ring = v * f64::from(along + 2) - 1.0;
        let radius = if ring < -0.5 || ring > f64::from(along) + 0.5 { 0.0 } else { radius };
        let x = half_length * (2.0 * ring / f64::from(along) - 1.0).clamp(-1.0, 1.0);
        centre + DVec3::new(x, radius * (TAU * u).cos(), radius * (TAU * u).sin())
    })
}

/// An RGBA volume around the world's origin with smooth colours. `alpha` takes a world position and gives 0 to 1.
pub fn colored_volume(size: UVec3, axes: DMat3, alpha: impl Fn(DVec3) -> f64 + Sync) -> Volume {
    let world_from_index = DAffine3::from_mat3(axes) * DAffine3::from_translation(-0.5 * (size.as_dvec3() - 1.0));
    let layout = Layout::new(size, world_from_index, Channel::colored(ValueType::U8, &[Role::Alpha])).unwrap();
    let fill = |index: UVec3, voxel: &mut [f32]| {
        let alpha = (255.0 * alpha(world_from_index.transform_point3(index.as_dvec3()))).round();
        let color = (index.as_dvec3() * DVec3::new(0.11, 0.17, 0.07)).map(|turn| 140.0 + 110.0 * turn.sin());
        if alpha > 0.0 {
            voxel.copy_from_slice(&color.extend(alpha).as_vec4().to_array());
        }
    };
    Volume::from_fn(layout, fill).unwrap()
}

/// A white solid around the origin, in unit voxels, whose coverage follows a signed distance.
pub fn smooth_solid(size: UVec3, distance: impl Fn(DVec3) -> f64 + Sync) -> Volume {
    let first = -0.5 * (size.as_dvec3() - 1.0);
    let layout =
        Layout::new(size, DAffine3::from_translation(first), Channel::colored(ValueType::U8, &[Role::Coverage]));
    let fill = |at: UVec3, voxel: &mut [f32]| {
        let coverage = (255.0 * (0.5 - 0.4 * distance(first + at.as_dvec3())).clamp(0.0, 1.0)).round() as f32;
        if coverage > 0.0 {
            voxel.copy_from_slice(&[255.0, 255.0, 255.0, coverage]);
        }
    };
    Volume::from_fn(layout.unwrap(), fill).unwrap()
}

/// What the pear is made of.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Matter {
    /// An opaque solid with bumps.
    Solid,
    /// A translucent rind around nothing.
    Rind,
    /// The solid within a haze, [`unsmoothed`].
    Both,
    /// Translucent all through.
    Jelly,
    /// A scalar that rises inwards, in [`SCAN_LOOK`].
    Scan,
}

/// A rind around a faint core.
pub const SCAN_LOOK: &[LookPoint] =
    &[(100.0, [1.0, 0.4, 0.2, 0.0]), (200.0, [1.0, 0.9, 0.6, 0.15]), (300.0, [0.3, 0.5, 1.0, 0.01])];

pub fn with_look(volume: &Volume, points: &[LookPoint]) -> Volume {
    let mut appearance = Appearance::default();
    appearance.style = Some(Style::Custom(TransferFunction::new("look", points).unwrap()));
    volume.with_appearance(&appearance).unwrap()
}

/// The pear's radius in a direction. It is about 4 units long, in voxels of 0.05.
fn pear_radius(direction: DVec3) -> f64 {
    1.15 + 0.65 * direction.x * direction.x + 0.25 * direction.x + 0.12 * direction.y * direction.z
}

pub fn pear_mesh() -> Mesh {
    grid_mesh([20, 14], |u, v| {
        let direction = DVec3::new((PI * v).cos(), (PI * v).sin() * (TAU * u).cos(), (PI * v).sin() * (TAU * u).sin());
        direction * pear_radius(direction)
    })
}

pub fn pear_volume(matter: Matter) -> Volume {
    let axes = DMat3::from_quat(DQuat::from_rotation_x(0.5) * DQuat::from_rotation_z(0.15))
        * DMat3::from_diagonal(DVec3::new(0.05, 0.05, -0.06));
    let size = UVec3::new(100, 70, 60);
    let height_at = |p: DVec3| {
        p.length() - pear_radius(p.normalize_or(DVec3::X)) + 0.05 * (9.0 * p.x).sin() * (7.0 * p.y + 1.0).sin()
    };
    if matter == Matter::Scan {
        let place = DAffine3::from_mat3(axes) * DAffine3::from_translation(-0.5 * (size.as_dvec3() - 1.0));
        let layout = Layout::new(size, place, vec![Channel::new("value", Role::Scalar, ValueType::F32)]).unwrap();
        let value = |at: UVec3| (200.0 - 700.0 * height_at(place.transform_point3(at.as_dvec3()))).clamp(0.0, 400.0);
        return with_look(&Volume::from_fn(layout, |at, voxel| voxel[0] = value(at) as f32).unwrap(), SCAN_LOOK);
    }
    let volume = colored_volume(size, axes, |p| {
        let height = height_at(p);
        let haze = |middle: f64| 0.2 * (1.0 - ((height - middle) / 0.15).powi(2)).max(0.0).powi(2);
        match matter {
            Matter::Solid | Matter::Both if height < 0.0 => 1.0,
            Matter::Solid | Matter::Scan => 0.0,
            Matter::Rind => haze(0.0),
            Matter::Both => haze(0.1),
            Matter::Jelly => (0.03 + 0.01 * p.x) * (-height / 0.25).clamp(0.0, 1.0),
        }
    });
    if matter == Matter::Both { unsmoothed(&volume) } else { volume }
}

/// The jelly and the scan have a solid cage, and the others a shell.
pub fn pear(matter: Matter, deform: impl Fn(DVec3) -> DVec3) -> Model {
    let cage = if matches!(matter, Matter::Jelly | Matter::Scan) { CageKind::Solid } else { CageKind::Shell };
    Model::bound(pear_volume(matter), posed(&pear_mesh(), deform), &in_place(cage)).unwrap()
}

/// Bends the x axis into an arc in the xy plane, by `turn` radians a unit.
pub fn bend(turn: f64) -> impl Fn(DVec3) -> DVec3 + Copy {
    move |p| {
        let (radius, (sin, cos)) = (1.0 / turn - p.y, (turn * p.x).sin_cos());
        DVec3::new(radius * sin, 1.0 / turn - radius * cos, p.z)
    }
}

/// A translucent tube, 120 voxels of one unit long, bent so far that its ends pass through each other.
pub fn knotted_tube(cage: CageKind) -> Model {
    let volume = colored_volume(UVec3::new(128, 26, 26), DMat3::IDENTITY, |p| {
        let wall = (1.0 - ((p.y.hypot(p.z) - 7.0) / 3.5).powi(2)).max(0.0);
        (0.1 + 0.0008 * p.x) * wall * wall * ((60.0 - p.x.abs()) / 4.0).clamp(0.0, 1.0)
    });
    let mesh = grid_mesh([10, 24], |u, v| DVec3::new(120.0 * v - 60.0, 7.0 * (TAU * u).cos(), 7.0 * (TAU * u).sin()));
    Model::bound(volume, posed(&mesh, |p| bend(1.2 * TAU / 120.0)(p) + DVec3::Z * 0.04 * p.x), &in_place(cage)).unwrap()
}

/// A CT in Hounsfield units: a ball of bone, 8 voxels in radius, off the middle of a ball of flesh in air.
pub fn phantom() -> Volume {
    scan_of(|at| {
        let flesh = if at.distance(DVec3::splat(31.5)) < 26.0 { 40.0 } else { -1000.0 };
        if at.distance(DVec3::new(40.0, 30.0, 28.0)) < 8.0 { 900.0 } else { flesh }
    })
}

/// A CT of 64³ voxels, with a value for each index. Only a file can say that it is a scan.
pub fn scan_of(value: impl Fn(DVec3) -> f64) -> Volume {
    let header = "NRRD0004\ntype: short\ndimension: 3\nsizes: 64 64 64\nspace: LPS\nendian: little\nencoding: raw\n\n";
    let values = (0..64 * 64 * 64).map(|n| value(UVec3::new(n % 64, n / 64 % 64, n / (64 * 64)).as_dvec3()) as i16);
    let bytes = header.bytes().chain(values.flat_map(i16::to_le_bytes));
    Volume::open(super::files::Folder::new().write("scan.nrrd", bytes.collect::<Vec<u8>>())).unwrap()
}

/// Asserts that each edge is used once in each direction, and that each vertex has one fan. Returns the mesh's volume.
#[track_caller]
pub fn closed_volume(mesh: &Mesh) -> f64 {
    let corners = mesh.triangles().iter().flat_map(|&[a, b, c]| [((a, b), c), ((b, c), a), ((c, a), b)]);
    let next: BTreeMap<(u32, u32), u32> = corners.collect();
    assert_eq!(next.len(), 3 * mesh.triangles().len(), "an edge is used twice in one direction");
    for &(vertex, first) in next.keys() {
        assert!(next.contains_key(&(first, vertex)), "an edge is open");
        let fan = std::iter::successors(Some(first), |&at| Some(next[&(vertex, at)]).filter(|&at| at != first));
        assert_eq!(fan.count(), next.range((vertex, 0)..(vertex + 1, 0)).count(), "vertex {vertex} is pinched");
    }
    let corners = mesh.triangles().iter().map(|triangle| triangle.map(|vertex| mesh.positions()[vertex as usize]));
    corners.map(|[a, b, c]| a.dot(b.cross(c)) / 6.0).sum()
}

/// Four lopsided corners.
pub fn wedge() -> Mesh {
    let corners = [[0.5, 0.25, 0.0], [2.0, 0.0, 0.125], [0.0, 3.0, 0.5], [1.0, 1.0, 4.0]];
    Mesh::new(corners.map(DVec3::from).to_vec(), vec![[0, 2, 1], [0, 1, 3], [1, 2, 3], [2, 0, 3]]).unwrap()
}

#[track_caller]
pub fn assert_posed(found: &Mesh, rest: &Mesh, pose: impl Fn(DVec3) -> DVec3) {
    assert_eq!(found.positions().len(), rest.positions().len());
    for (&at, &rest) in found.positions().iter().zip(rest.positions()) {
        assert!(at.distance(pose(rest)) < 1e-5 * found.bounds().diagonal(), "{rest} is at {at}, not {}", pose(rest));
    }
}

/// Opaque unit voxels about the origin, wherever `color` gives one.
pub fn binary_volume(size: UVec3, color: impl Fn(DVec3) -> Option<[f32; 3]> + Sync) -> Volume {
    let place = DAffine3::from_translation(-0.5 * (size.as_dvec3() - 1.0));
    let layout = Layout::new(size, place, Channel::colored(ValueType::U8, &[Role::Alpha])).unwrap();
    let fill = |at: UVec3, voxel: &mut [f32]| {
        if let Some([red, green, blue]) = color(place.transform_point3(at.as_dvec3())) {
            voxel.copy_from_slice(&[red, green, blue, 255.0]);
        }
    };
    Volume::from_fn(layout, fill).unwrap()
}

/// RGBA voxels as coverage and density, which are drawn as the oracle filters them. Opaque ones would be smoothed.
pub fn unsmoothed(volume: &Volume) -> Volume {
    let (old, values) = (volume.layout(), super::voxels::values(volume));
    let channels = Channel::colored(ValueType::U8, &[Role::Coverage, Role::Density]);
    let fill = |at: UVec3, voxel: &mut [f32]| {
        let rgba = &values[4 * (at.x + old.size().x * (at.y + old.size().y * at.z)) as usize..][..4];
        voxel[..3].copy_from_slice(&rgba[..3]);
        voxel[if rgba[3] == 255.0 { 3 } else { 4 }] = rgba[3];
    };
    Volume::from_fn(Layout::new(old.size(), old.world_from_index(), channels).unwrap(), fill).unwrap()
}
