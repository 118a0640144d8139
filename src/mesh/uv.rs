//! Meshes with texture coordinates.

use glam::{DVec2, DVec3};

use crate::{Bounds, Mesh, Result};

pub(crate) struct UvMesh {
    pub mesh: Mesh,
    /// For each triangle, those of its corners.
    pub uvs: Vec<[DVec2; 3]>,
}

/// The frames of an animation whose topology changes.
pub(crate) trait MeshSource: Send + Sync {
    fn mesh(&self, index: usize) -> Result<UvMesh>;
}

impl UvMesh {
    pub fn corners(&self, triangle: usize) -> [DVec3; 3] {
        self.mesh.triangles[triangle].map(|vertex| self.mesh.positions[vertex as usize])
    }

    /// With u and v as x and y.
    pub fn uv_bounds(&self) -> Bounds {
        Bounds::around(self.uvs.as_flattened().iter().map(|uv| uv.extend(0.0)))
    }

    /// Another pose of the same vertices.
    pub fn with_positions(self, positions: &[DVec3]) -> Result<Self> {
        Ok(Self { mesh: Mesh::new(positions.to_vec(), self.mesh.triangles)?, ..self })
    }
}
