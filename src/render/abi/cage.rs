//! Cages, at rest and posed.

use super::{Points, Ptr, Vec3, Vec4};
use crate::render::declare::shared;

shared! {
    const CAGE_SHELL: u32 = 0;
    const CAGE_SOLID: u32 = 1;
    /// The points that are posed are the cage's own vertices.
    const CAGE_PLAIN: u32 = 2;
    /// The edge to a fan corner's next vertex lies on an open border.
    const BORDER_NEXT: u32 = 1;
    /// So does the edge from its previous vertex.
    const BORDER_PREVIOUS: u32 = 2;

    ---

    /// One triangle around a vertex.
    struct FanCorner {
        next: u32,
        previous: u32,
        borders: u32,
    }

    /// How far a vertex is extruded, in multiples of the summed lengths of its fan's edges.
    struct Offsets {
        inner: f32,
        outer: f32,
        /// Outwards along the surface, at an open border.
        rim: f32,
        /// A triangle lower than this counts less towards the normal, as rounding decides its own.
        sliver: f32,
    }

    struct Shell {
        /// Vertex v has `fans[fan_starts[v]..fan_starts[v + 1]]`.
        fan_starts: Ptr<u32>,
        fans: Ptr<FanCorner>,
        offsets: Ptr<Offsets>,
        /// The mesh's vertices at rest, in voxel space.
        rest: Ptr<Vec3>,
    }

    /// What never changes about a tetrahedron. Face i lies opposite vertex i.
    struct TetLinks aligned 16 {
        /// Rising, so that two neighbours see a shared edge or face in the same order.
        vertices: [u32; 4],
        /// 4 × the neighbour + its face, or `NONE`.
        neighbours: [u32; 4],
    }

    struct TetCorner aligned 16 {
        position: Vec3,
        /// The tetrahedron in which a ray goes on behind the opposite face, or `NONE`.
        beyond: u32,
    }

    /// A posed tetrahedron: one 128-byte cache line.
    struct Tet aligned 16 {
        corners: [TetCorner; 4],
        /// Rows of the map to voxel space, from positions relative to corner 0.
        voxel_from_view: [Vec4; 3],
        /// The size of that map's determinant; 0 in a flat tetrahedron, which has no map.
        compression: f32,
        /// 1 or -1 by the sign of the posed volume.
        orientation: i32,
        instance: u32,
        padding: u32,
    }

    /// The deformation around a cage vertex, up to scale. Normals blend these, so no tetrahedron's border shows.
    struct VertexFrame {
        voxel_from_view: [Vec4; 3],
    }

    /// An edge of a fan in the tangent plane at rest, over its squared length.
    struct Spoke {
        along: f32,
        across: f32,
    }

    /// A posed skin vertex's two tangents and its normal, each as long as its girth.
    struct Joint {
        axes: [Vec4; 3],
        frame: VertexFrame,
    }

    /// One skin vertex's part in a lattice vertex.
    struct Influence {
        vertex: u32,
        weight: f32,
        /// Along the joint's axes.
        offset: Vec3,
    }

    /// How a solid cage follows the skin.
    struct Lattice {
        /// Two for each fan corner.
        spokes: Ptr<Spoke>,
        /// For each skin vertex, the three axes of its joint at rest, in voxel space.
        rest_axes: Ptr<Vec3>,
        /// Vertex v has `influences[starts[v]..starts[v + 1]]`.
        starts: Ptr<u32>,
        influences: Ptr<Influence>,
    }

    /// A model's cage at one mip level.
    struct Level {
        points: Points,
        shell: Shell,
        lattice: Lattice,
        links: Ptr<TetLinks>,
        /// For each tetrahedron, a word in which `bit` is set if it holds matter.
        masks: Ptr<u32>,
        /// The vertices at rest, in voxel space.
        rest: Ptr<Vec3>,
        /// Unless it is null, four for each tetrahedron that take their place.
        corners: Ptr<Vec3>,
        tet_count: u32,
        vertex_count: u32,
        bit: u32,
        kind: u32,
        batches: u32,
        padding: u32,
    }
}
