//! Cages, at rest and posed.

use super::declare::shared;
use super::{Points, Ptr, ValueRange, Vec3, Vec4};

shared! {
    const CAGE_SHELL: u32 = 0;
    const CAGE_SOLID: u32 = 1;
    /// The points that are posed are the cage's own vertices.
    const CAGE_PLAIN: u32 = 2;
    /// The edge to a fan corner's next vertex lies on an open border.
    const BORDER_NEXT: u32 = 1;
    /// So does the edge from its previous vertex.
    const BORDER_PREVIOUS: u32 = 2;
    /// A lattice has this many tetrahedra in a cell, one after another.
    const CELL_TETS: u32 = 6;
    /// The parts of a tetrahedron's tag: the one face that is not among its exits,
    const TAG_SPARE_FACE: u32 = 3;
    /// whether its posed volume is negative,
    const TAG_NEGATIVE: u32 = 4;
    /// whether its corners have a `VertexFrame` each,
    const TAG_SMOOTH: u32 = 8;
    /// from this bit on, the mask through which it reads the volume,
    const TAG_MASK_SHIFT: u32 = 4;
    /// and from this one, its instance.
    const TAG_INSTANCE_SHIFT: u32 = 10;
    /// Each piece of a mesh has this many tetrahedra that tell whether it is mirrored.
    const MIRROR_PROBES: u32 = 5;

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
        /// The first of its piece's mirror probes, or `NONE`.
        first_probe: u32,
    }

    struct TetCorners aligned 16 {
        vertices: [u32; 4],
    }

    struct Shell {
        /// Vertex v has `fans[fan_starts[v]..fan_starts[v + 1]]`.
        fan_starts: Ptr<u32>,
        fans: Ptr<FanCorner>,
        offsets: Ptr<Offsets>,
        /// Tetrahedra of the mesh's vertices, whose volumes are positive at rest.
        probes: Ptr<TetCorners>,
        /// The mesh's vertices at rest, in voxel space.
        rest: Ptr<Vec3>,
        /// Whether the offsets are lengths in the mesh's own units.
        has_constant_offsets: u32,
        padding: u32,
    }

    /// What never changes about a tetrahedron. Face i lies opposite vertex i.
    struct TetLinks aligned 16 {
        /// Rising, so that two neighbours see a shared edge or face in the same order.
        vertices: [u32; 4],
        /// 4 × the neighbour + its face, or `NONE`.
        neighbours: [u32; 4],
    }

    /// A face as the walk needs it. Its key is `across` and `down` times the ray's, plus `centre`.
    struct ExitPlane aligned 16 {
        across: f32,
        down: f32,
        /// `FAR` if no ray leaves by it.
        centre: f32,
        /// The tetrahedron in which a ray goes on behind it, or `NONE`.
        beyond: u32,
    }

    struct TetTraits aligned 16 {
        /// Keys that differ by no more than this may be in either order.
        tolerance: f32,
        /// The size of its map's determinant; 0 in a flat tetrahedron, which has no map.
        compression: f32,
        tag: u32,
        /// What lies beyond the spare face.
        spare_beyond: u32,
    }

    /// A face and a row of the map share 32 bytes, which a GPU loads as one. So the walk brings the map in with it.
    struct TetRow aligned 16 {
        exit: ExitPlane,
        voxel_from_view: Vec4,
    }

    /// A posed tetrahedron: one 128-byte cache line.
    struct Tet aligned 16 {
        /// The exits are its faces in order, but for one that looks towards the eye.
        rows: [TetRow; 3],
        traits: TetTraits,
        /// Among the vertices of all the instances in view.
        corners: TetCorners,
    }

    /// The deformation around a cage vertex, up to scale. Normals blend these, so no tetrahedron's border shows.
    struct VertexFrame {
        voxel_from_view: [Vec4; 3],
    }

    /// A term of a base vertex's deformation gradient: the posed vector to another vertex, times a slope.
    struct Slope {
        vertex: u32,
        /// In voxel space.
        slope: Vec3,
    }

    /// The deformation at a posed base vertex.
    struct LocalDeformation {
        /// Where it takes the axes of voxel space.
        axes: [Vec4; 3],
        frame: VertexFrame,
    }

    /// The part of the mesh that a tetrahedron goes with.
    struct TetOwner {
        piece: u32,
        mask: u32,
    }

    /// One base vertex's part in a lattice vertex.
    struct Influence {
        vertex: u32,
        weight: f32,
        /// At rest, in voxel space.
        offset: Vec3,
    }

    /// How a solid cage follows the base mesh.
    struct Lattice {
        /// Base vertex v has `slopes[slope_starts[v]..slope_starts[v + 1]]`, and a slope for its normal.
        slope_starts: Ptr<u32>,
        slopes: Ptr<Slope>,
        normal_slopes: Ptr<Vec3>,
        /// Vertex v has `influences[starts[v]..starts[v + 1]]`.
        starts: Ptr<u32>,
        influences: Ptr<Influence>,
    }

    /// A model's cage at one mip level.
    struct Level {
        points: Points,
        shell: Shell,
        /// The tetrahedron of each leaf of its two BVHs, one after the other. It is null until a frame needs that.
        leaves: Ptr<u32>,
        lattice: Lattice,
        links: Ptr<TetLinks>,
        /// For each tetrahedron, a word in which `bit` is set if it holds matter.
        occupancy: Ptr<u32>,
        /// One for each tetrahedron. If it is null, all have zeros.
        owners: Ptr<TetOwner>,
        /// Unless it is null, the scalar's values in each cell. Only those in which the look shows any are drawn.
        ranges: Ptr<ValueRange>,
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
