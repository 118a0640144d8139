//! Turns any heap of triangles into a closed, oriented surface, which has an exact inside.
//!
//! Seams are welded, neighbours are made to wind alike, and every hole gets a cap. The winding number
//! of the result is a whole number that changes only across a triangle. So one ray finds it, a hole
//! casts no streak, and a box that no triangle touches is all inside or all outside.

mod caps;
mod edges;
mod orient;
mod sets;
mod weld;

use glam::DVec3;

use super::area;
pub(crate) use sets::{components, set_numbers};

/// A part is a sheet if its caps have this share of its own area: 1 for a flat part, ½ for a hemisphere.
const SHEET_CAPS: f64 = 0.9;
/// A part is also a sheet if its volume is below this share of the volume of a cube of its area.
const SHEET_VOLUME: f64 = 1e-7;
/// Caps with less than this share of the mesh's area only seal T-junctions.
const NO_HOLE: f64 = 1e-8;

/// What a triangle does for the inside.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Use {
    /// It bounds its part as it is wound.
    Forward,
    /// It bounds its part when turned over.
    Reversed,
    /// It belongs to a part that encloses nothing.
    Sheet,
    /// It repeats or cancels another, or has collapsed.
    Spare,
}

pub(crate) struct Hull {
    /// The mesh's triangles over welded vertices, in order, and then the caps.
    pub triangles: Vec<[u32; 3]>,
    /// One a triangle.
    pub uses: Vec<Use>,
    /// For each triangle, the connected part that it belongs to.
    pub parts: Vec<u32>,
    /// For each part, the volume that it encloses: negative if it is wound inside out, and 0 for a sheet.
    pub volumes: Vec<f64>,
    /// Whether a part that encloses something needed a cap.
    pub has_holes: bool,
}

#[derive(Clone, Copy, Default)]
struct Measures {
    area: f64,
    cap_area: f64,
    volume: f64,
    /// A point of the part. Volumes measured from it do not cancel.
    origin: Option<DVec3>,
}

impl Hull {
    pub fn new(positions: &[DVec3], triangles: &[[u32; 3]]) -> Self {
        Self::of_welded(positions, weld::by_position(positions, triangles))
    }

    /// Only borders are joined, so closed parts that touch stay apart.
    pub fn of_welded(positions: &[DVec3], mut triangles: Vec<[u32; 3]>) -> Self {
        let originals = triangles.len();
        weld::join_borders(positions, &mut triangles);
        let part_of_vertex = components(positions.len(), &triangles);
        let mut uses = orient::orient(positions, &triangles, &part_of_vertex);
        triangles.extend(caps::caps(positions, &triangles, &uses));
        uses.resize(triangles.len(), Use::Forward);
        let parts = triangles.iter().map(|triangle| part_of_vertex[triangle[0] as usize]).collect();
        let mut hull = Self { triangles, uses, parts, volumes: Vec::new(), has_holes: false };
        hull.set_sheets_apart(&hull.measure(positions, originals), originals);
        hull
    }

    /// That of the part that encloses most, with its sign.
    pub fn largest_volume(&self) -> f64 {
        self.volumes.iter().copied().max_by(|a, b| a.abs().total_cmp(&b.abs())).unwrap_or(0.0)
    }

    /// The triangles from `originals` on are caps.
    fn measure(&self, positions: &[DVec3], originals: usize) -> Vec<Measures> {
        let mut parts = vec![Measures::default(); self.parts.iter().max().map_or(0, |&last| last as usize + 1)];
        for (index, triangle) in self.triangles.iter().enumerate().filter(|&(index, _)| self.uses[index] != Use::Spare)
        {
            let part = &mut parts[self.parts[index] as usize];
            let origin = *part.origin.get_or_insert(positions[triangle[0] as usize]);
            let corners @ [a, b, c] = triangle.map(|vertex| positions[vertex as usize] - origin);
            part.volume += f64::from(self.uses[index].sign()) * a.dot(b.cross(c)) / 6.0;
            *(if index < originals { &mut part.area } else { &mut part.cap_area }) += area(corners);
        }
        parts
    }

    fn set_sheets_apart(&mut self, parts: &[Measures], originals: usize) {
        let encloses = |part: &Measures| {
            part.cap_area < SHEET_CAPS * part.area && part.volume.abs() > SHEET_VOLUME * (part.area / 6.0).powf(1.5)
        };
        self.has_holes = parts.iter().any(|part| encloses(part) && part.cap_area > NO_HOLE * part.area);
        self.volumes = parts.iter().map(|part| if encloses(part) { part.volume } else { 0.0 }).collect();
        for (index, (used, &part)) in self.uses.iter_mut().zip(&self.parts).enumerate() {
            if self.volumes[part as usize] == 0.0 && *used != Use::Spare {
                *used = if index < originals { Use::Sheet } else { Use::Spare };
            }
        }
    }
}

impl Use {
    /// How often the triangle counts towards the winding number.
    pub fn sign(self) -> i8 {
        match self {
            Self::Forward => 1,
            Self::Reversed => -1,
            Self::Sheet | Self::Spare => 0,
        }
    }
}
