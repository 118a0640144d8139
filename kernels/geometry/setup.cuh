// Stage `setup`: what the walk needs of one tetrahedron, in one cache line, and its jobs for the rasterizer.
#pragma once

#include "octree/transfer.cuh"
#include "raster/bin.cuh"

// A map that stretches more than this would turn a rounding error in depth into whole voxels.
constexpr f32 MAX_STRETCH = 8192.0f;
// Bounds how far a face's plane and the exact test disagree, as a share of the coordinates.
constexpr f32 PLANE_ROUNDING = 4.0e-7f;

// Whether a tetrahedron holds anything that shows.
FN bool is_kept(const Level &cage, const TransferTable &table, u32 index) {
    return index < cage.tet_count && (cage.occupancy[index] & cage.bit) &&
           (!cage.ranges || shows_any(table, cage.ranges[index / CELL_TETS]));
}

// Six times the signed volume. A tetrahedron and its neighbours all get the same bits.
FN f32 signed_volume(const Vec3 *posed, const TetLinks &links) {
    const Vec3 origin = posed[links.vertices[0]];
    const Vec3 a = posed[links.vertices[1]] - origin, b = posed[links.vertices[2]] - origin,
               c = posed[links.vertices[3]] - origin;
    const auto minor = [](f32 p, f32 q, f32 r, f32 s) { return fixed_mul_add(p, s, -fixed_mul(q, r)); };
    return fixed_mul_add(a.x, minor(b.y, b.z, c.y, c.z),
                         fixed_mul_add(a.y, minor(b.z, b.x, c.z, c.x), fixed_mul(a.z, minor(b.x, b.y, c.x, c.y))));
}

// A flat tetrahedron may take either sign. The walk only needs everyone to use the same one.
FN i32 orientation_of(f32 volume) { return volume < 0.0f ? -1 : 1; }

// Whether a ray walks on through a face into a neighbour. It does not at a fold.
FN bool is_joined(const Level &cage, const Vec3 *posed, i32 orientation, u32 face, u32 link) {
    const i32 theirs = orientation_of(signed_volume(posed, load_aligned(&cage.links[link >> 2])));
    return side_of_face(theirs, link & 3) == -side_of_face(orientation, face);
}

FN void set_map(Tet &tet, const Vec3 *posed, const Vec3 *rest, f32 volume) {
    const Vec3 a = posed[1] - posed[0], b = posed[2] - posed[0], c = posed[3] - posed[0];
    const Vec3 ra = rest[1] - rest[0], rb = rest[2] - rest[0], rc = rest[3] - rest[0];
    const f32 inverse = 1.0f / volume;
    const Vec3 u = cross(b, c) * inverse, v = cross(c, a) * inverse, w = cross(a, b) * inverse;
    const Vec3 gradients[3] = {u * ra.x + v * rb.x + w * rc.x, u * ra.y + v * rb.y + w * rc.y,
                               u * ra.z + v * rb.z + w * rc.z};
    const f32 first[3] = {rest[0].x, rest[0].y, rest[0].z};
    f32 stretch = 0.0f;
    UNROLLED for (u32 i = 0; i < 3; ++i) {
        tet.rows[i].voxel_from_view = {gradients[i], first[i] - dot(gradients[i], posed[0])};
        stretch += length(gradients[i]);
    }
    const f32 compression = abs(dot(ra, cross(rb, rc)) * inverse);
    tet.traits.compression = max(compression, 1.0e-12f);
    if (!(stretch < MAX_STRETCH)) {
        // A flat tetrahedron holds nothing, so it leads to a place outside the volume.
        UNROLLED for (TetRow &row : tet.rows) row.voxel_from_view = {{}, -1.0e5f};
        tet.traits.compression = 0.0f;
    }
}

// Keeps the plane of each face that looks away from the eye. Returns a bit for each face by which a ray may enter.
FN u32 set_exits(const Lens &lens, Tet &tet, const PosedTet &posed, bool is_exact) {
    f32 reach = 0.0f, size = 0.0f, narrowest = FAR;
    for (const Vec3 &corner : posed.corners) {
        reach = max(max_abs_component(corner), reach);
        size = max(max_abs_component(corner - posed.corners[0]), size);
        narrowest = min(pixel_width(lens, corner.z), narrowest);
    }
    const f32 sight = lens.pixel_size + reach * lens.pixel_growth;
    const f32 rise = lens.key_slope * lens.pixel_size + lens.key_offset * lens.pixel_growth;

    ExitPlane planes[4];
    u32 fronts = 0;
    f32 steepest = 0.0f;
    UNROLLED for (u32 face = 0; face < 4; ++face) {
        const Triangle corners = face_of(posed.corners, face);
        const Vec3 ab = corners.b - corners.a, ac = corners.c - corners.a, normal = cross(ab, ac);
        const f32 offset = dot(normal, corners.a), edges = max_abs_component(ab) + max_abs_component(ac);
        const f32 facing = lens.pixel_size * normal.z + lens.pixel_growth * offset;
        const f32 inward = facing * f32(side_of_face(posed.orientation, face));
        // Rounding may turn a face that is seen edge on either way.
        const f32 doubt = 4.0f * ROUNDING * (reach + edges) * edges * sight;
        fronts |= u32(inward >= -doubt) << face;
        is_exact |= !(abs(facing) > doubt);
        planes[face] = {0.0f, 0.0f, FAR, posed.beyond[face]};
        if (inward < -doubt) {
            const f32 inverse = 1.0f / facing, slope = -rise * inverse;
            const f32 centre = (lens.key_slope * offset - lens.key_offset * normal.z) * inverse;
            planes[face] = {normal.x * slope, normal.y * slope, centre, posed.beyond[face]};
            steepest = max(edges * abs(inverse), steepest);
        }
    }
    const u32 spare = fronts ? u32(lowest_bit(fronts)) : 0;
    UNROLLED for (u32 slot = 0; slot < 3; ++slot) tet.rows[slot].exit = slot < spare ? planes[slot] : planes[slot + 1];
    UNROLLED for (u32 face = 0; face < 4; ++face) {
        if (face == spare) tet.traits.spare_beyond = posed.beyond[face];
    }
    tet.traits.tag |= spare;
    const f32 error = PLANE_ROUNDING * size * (reach * rise + (lens.key_slope * reach + lens.key_offset) * sight);
    tet.traits.tolerance = is_exact || !fronts || !(narrowest > 0.0f) ? 4.0f * FAR : error * steepest / narrowest;
    return fronts;
}

template <bool rasterizes> FN void setup(const Frame &frame, u32 item) {
    const Member member = member_of(frame, item, BATCH_TETS);
    if (!member.visible) return;
    const Level &cage = *member.visible->level;
    const TransferTable &table = frame.pool.transfer_tables[member.visible->volume.tree / 2];
    if (!is_kept(cage, table, member.index)) return;

    const u32 first_vertex = member.visible->first_batch * BATCH_VERTICES;
    const Vec3 *vertices = frame.geometry.vertices + first_vertex;
    const TetLinks links = load_aligned(&cage.links[member.index]);
    const f32 volume = signed_volume(vertices, links);
    const bool walks = frame.march.pipeline == PIPELINE_WALK;
    Tet tet;
    PosedTet posed;
    posed.orientation = orientation_of(volume);
    Vec3 rest[4];
    UNROLLED for (u32 i = 0; i < 4; ++i) {
        const u32 link = links.neighbours[i];
        const bool goes_on = walks && link != NONE && is_kept(cage, table, link >> 2) &&
                             is_joined(cage, vertices, posed.orientation, i, link);
        posed.beyond[i] = goes_on ? member.first + (link >> 2) : NONE;
        posed.corners[i] = vertices[links.vertices[i]];
        tet.corners.vertices[i] = first_vertex + links.vertices[i];
        rest[i] = cage.corners ? cage.corners[4 * member.index + i] : cage.rest[links.vertices[i]];
    }
    const u32 mask = cage.owners ? cage.owners[member.index].mask : 0;
    tet.traits.tag =
        member.instance << TAG_INSTANCE_SHIFT | mask << TAG_MASK_SHIFT | (posed.orientation < 0 ? TAG_NEGATIVE : 0);
    // At a seam of the UVs, a vertex has no one frame.
    if (cage.kind != CAGE_PLAIN && !cage.corners) tet.traits.tag |= TAG_SMOOTH;
    set_map(tet, posed.corners, rest, volume);
    const u32 fronts = set_exits(frame.lens, tet, posed, !walks);
    store_aligned(&frame.geometry.tets[item], tet);
    if (rasterizes) bin(frame, item, posed, fronts);
}
