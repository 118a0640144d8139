//! The classic shell map (Porumbescu et al. 2005): a small volume, tiled over a mesh by its UVs.

use glam::{DAffine3, DVec2, DVec3, UVec3};

use super::base_mesh::{BaseMesh, ratio};
use super::bvh::Bvh;
use super::extrude::{Thickness, extrude, extrusions};
use super::shell::ripple;
use super::{Cage, Fit, Level, Shape, TetMesh};
use crate::mesh::{UvMesh, area, barycentric};
use crate::options::{Form, Value, choose, option, options};
use crate::volume::{MAX_SIDE, Tiles};
use crate::{Animation, Bounds, Error, Layout, Result, Volume};

options! {
    /// Choices for [`Model::mapped`](crate::Model::mapped). Start from the default and change fields.
    #[derive(Clone, Debug, PartialEq)]
    pub struct UvMapping in "Cage" {
        /// How often a volume that is mapped by UVs repeats along one unit of u and of v.
        tiles: [f64; 2] = [1.0; 2] => option("tiles").value_name("N or U,V");
        /// How far it stands off the mesh, in world units.
        thickness: Option<f64> = None => option("thickness").value_name("LENGTH").by_default("in proportion");
    }
}

impl Value for Option<UvMapping> {
    const FORM: Form = Form::Choice;

    fn choices() -> Vec<&'static str> {
        vec!["space", "uv"]
    }

    fn parse(text: &std::ffi::OsStr) -> Result<Self> {
        choose("mapping", &text.to_string_lossy(), &Self::choices()).map(|index| (index == 1).then(UvMapping::default))
    }

    fn text(&self) -> Option<String> {
        Some(Self::choices()[usize::from(self.is_some())].to_owned())
    }
}

/// How UVs and heights become the voxels of a tiled volume.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Tiling {
    voxels_a_unit: DVec2,
    /// Where UV (0, 0) is, in voxels.
    origin: DVec2,
    /// In voxels.
    height: f64,
    pub thickness: f64,
}

impl Tiling {
    /// Also returns the tiled volume. `uvs` bounds those of every frame, in x and y.
    pub fn new(tile: &Volume, mesh: &UvMesh, uvs: Bounds, mapping: &UvMapping) -> Result<(Self, Volume)> {
        if !mapping.tiles.iter().chain(&mapping.thickness).all(|&number| number > 0.0 && number.is_finite()) {
            return Err(Error::input(
                "the tiles or the thickness are not positive",
                "give `tiles` and `thickness` above 0",
            ));
        }
        let tiles = Tiles::new(tile)?;
        let repeats = DVec2::from(mapping.tiles);
        let size = tiles.size().as_dvec3();
        let edges = tiles.edges();
        let (first, end) = ((uvs.min.truncate() * repeats).floor(), (uvs.max.truncate() * repeats).floor() + 1.0);
        // A tile to spare on each side lets the filter wrap round.
        let whole = ((end - first + 2.0) * size.truncate()).extend(size.z);
        if whole.max_element() > f64::from(MAX_SIDE) {
            let cause =
                format!("the tiles come to {} × {} voxels, and the limit is {MAX_SIDE} a side", whole.x, whole.y);
            return Err(Error::input(cause, "lower `tiles`, or the volume's resolution"));
        }

        let voxels_a_unit = repeats * size.truncate();
        let in_voxels = mesh.uvs.iter().map(|uvs| area(uvs.map(|uv| (uv * voxels_a_unit).extend(0.0))));
        let in_world = (0..mesh.uvs.len()).map(|triangle| area(mesh.corners(triangle)));
        let edge = (in_world.sum::<f64>() / in_voxels.sum::<f64>()).sqrt();
        if !edge.is_normal() {
            return Err(Error::input("the mesh's UVs cover no area", "unwrap it, and export it with its UVs"));
        }
        let thickness = mapping.thickness.unwrap_or(size.z * edge * edges.z / (edges.x * edges.y).sqrt());
        let place = DAffine3::from_scale(DVec3::new(edge, edge, thickness / size.z));
        let layout = Layout::new(
            UVec3::from(whole.to_array().map(|side| side as u32)),
            place,
            tile.layout().channels().to_vec(),
        )?;
        let tiling = Self { voxels_a_unit, origin: (1.0 - first) * size.truncate(), height: size.z, thickness };
        Ok((tiling, tiles.repeated(layout)?.with_appearance(tile.appearance())?))
    }

    /// `animation` has the vertices of `mesh` at rest.
    pub fn cage(&self, animation: &Animation, mesh: &UvMesh) -> Result<Cage> {
        let base_mesh = BaseMesh::new(animation)?;
        let extrusions = extrusions(&base_mesh, &base_mesh.rest);
        let outer = |fan_length| Thickness { outer: ratio(self.thickness, fan_length), ..Thickness::default() };
        let thickness: Vec<Thickness> = extrusions.iter().map(|extrusion| outer(extrusion.fan_length)).collect();
        let rest = extrude(&extrusions, &thickness);
        let mut tets = ripple::split_prisms(&base_mesh.triangles, &rest);
        tets.iter_mut().for_each(|tet| tet.sort_unstable());

        // Repairs may have split or turned a triangle, so each looks for the one that it came from.
        let originals = Bvh::of((0..mesh.uvs.len()).map(|triangle| mesh.corners(triangle)));
        let corners = tets.iter().enumerate().map(|(index, tet)| {
            let original = originals.nearest(base_mesh.corners(index / 3).iter().sum::<DVec3>() / 3.0) as usize;
            tet.map(|end| {
                let weights = barycentric(mesh.corners(original), base_mesh.rest[end as usize / 2]);
                let uv: DVec2 = (0..3).map(|corner| mesh.uvs[original][corner] * weights[corner]).sum();
                (self.origin + uv * self.voxels_a_unit).extend(f64::from(end % 2) * self.height)
            })
        });
        let shape = Shape::Mapped { thickness, corners: corners.collect() };
        let level = Level { tet_mesh: 0, rest: rest.into(), occupied: vec![true; tets.len()], ranges: None };
        let fit = Fit { typical_reach: self.thickness, ..Fit::default() };
        Ok(Cage {
            base_mesh,
            parts: None,
            tet_meshes: vec![TetMesh::new(tets, Vec::new())],
            levels: vec![level],
            first_level: 0,
            fit,
            shape,
        })
    }
}
