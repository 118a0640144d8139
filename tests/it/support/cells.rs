//! Blocks of cells, and their VTK files.

use shellvox::glam::{DVec3, UVec3};
use shellvox::{Bounds, Region};

/// Points, and cells by their VTK types.
#[derive(Clone)]
pub struct Cells {
    pub points: Vec<DVec3>,
    pub cells: Vec<(u8, Vec<u32>)>,
}

pub const HEXAHEDRON: u8 = 12;

impl Cells {
    /// Hexahedra that fill a box, `count` along each side. The inner points are a little off their grid.
    pub fn block(bounds: Bounds, count: u32) -> Self {
        let grid = |side| Region::new(0, UVec3::ZERO, UVec3::splat(side));
        let point = |at: UVec3| {
            let is_inner = at.min_element() > 0 && at.max_element() < count;
            let off = (at.as_dvec3().dot(DVec3::new(1.7, 2.3, 3.1)) * DVec3::new(1.0, 2.0, 3.0)).map(f64::sin);
            let shares = (at.as_dvec3() + 0.1 * f64::from(is_inner) * off) / f64::from(count);
            bounds.min + shares * (bounds.max - bounds.min)
        };
        let corners = [[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0], [0, 0, 1], [1, 0, 1], [1, 1, 1], [0, 1, 1]];
        let number = |at: UVec3| at.x + (count + 1) * (at.y + (count + 1) * at.z);
        let cell = |at: UVec3| (HEXAHEDRON, corners.map(|corner| number(at + UVec3::from(corner))).to_vec());
        Self { points: grid(count + 1).voxels().map(point).collect(), cells: grid(count).voxels().map(cell).collect() }
    }

    pub fn moved(&self, by: impl Fn(DVec3) -> DVec3) -> Self {
        Self { points: self.points.iter().map(|&point| by(point)).collect(), ..self.clone() }
    }

    /// As text, with an array `u` that takes its points to those of `after`.
    pub fn vtu(&self, after: &Self) -> String {
        let array = |kind: &str, name: &str, width: u32, text: String| {
            format!(
                r#"<DataArray type="{kind}" Name="{name}" NumberOfComponents="{width}" format="ascii">{text}</DataArray>"#
            )
        };
        let ends = self.cells.iter().scan(0, |end, cell| {
            *end += cell.1.len();
            Some(*end)
        });
        format!(
            r#"<VTKFile type="UnstructuredGrid"><UnstructuredGrid><Piece NumberOfPoints="{}" NumberOfCells="{}">
<PointData>{}</PointData><Points>{}</Points><Cells>{}{}{}</Cells></Piece></UnstructuredGrid></VTKFile>"#,
            self.points.len(),
            self.cells.len(),
            array(
                "Float64",
                "u",
                3,
                words(self.points.iter().zip(&after.points).flat_map(|(a, b)| (b - a).to_array()))
            ),
            array("Float64", "Points", 3, words(self.points.iter().flat_map(DVec3::to_array))),
            array("Int32", "connectivity", 1, words(self.cells.iter().flat_map(|cell| &cell.1))),
            array("Int64", "offsets", 1, words(ends)),
            array("UInt8", "types", 1, words(self.cells.iter().map(|cell| cell.0))),
        )
    }

    /// As text, with counted lists.
    pub fn legacy(&self, title: &str) -> String {
        let lists = self.cells.iter().flat_map(|(_, points)| [points.len() as u32].into_iter().chain(points.clone()));
        format!(
            "# vtk DataFile Version 3.0\n{title}\nASCII\nDATASET UNSTRUCTURED_GRID\nPOINTS {} double\n{}\n\
             CELLS {count} {}\n{}\nCELL_TYPES {count}\n{}\n",
            self.points.len(),
            words(self.points.iter().flat_map(DVec3::to_array)),
            lists.clone().count(),
            words(lists),
            words(self.cells.iter().map(|cell| cell.0)),
            count = self.cells.len(),
        )
    }
}

fn words(numbers: impl Iterator<Item = impl ToString>) -> String {
    numbers.map(|number| number.to_string()).collect::<Vec<_>>().join(" ")
}
