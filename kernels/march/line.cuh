// Steps along a segment from cell to cell, or over whole cubes of cells.
#pragma once

#include "march/segment.cuh"

// A segment in the grid space of one level, mirrored along each axis on which it runs backwards.
struct Line {
    Vec3 origin, velocity;
    // Distance per cell along each axis.
    Vec3 inverse_velocity;
    // -1 for an axis that is mirrored, and else 0.
    Int3 mirror;
};

// A voxel is the far corner of the cell with its number. So for `cubes`, the same cells and masks serve in voxel space.
FN Line line_at(const Segment &segment, i32 level, bool cubes) {
    const Vec3 way = segment.velocity,
               signs = {way.x < 0.0f ? -1.0f : 1.0f, way.y < 0.0f ? -1.0f : 1.0f, way.z < 0.0f ? -1.0f : 1.0f};
    const Vec3 velocity = way * signs * exp2i(-level);
    const Vec3 origin = cubes ? segment.origin * exp2i(-level) : grid_from_voxel(segment.origin, level);
    return {
        origin * signs, velocity, safe_inverse(velocity), {-i32(way.x < 0.0f), -i32(way.y < 0.0f), -i32(way.z < 0.0f)}};
}

// The line's own cell at a distance. Mirroring keeps aligned cubes aligned.
FN Int3 cell_at(const Line &line, f32 t) { return floor_to_int(line.origin + line.velocity * t); }

FN Int3 unmirrored(const Line &line, Int3 cell) {
    return {cell.x ^ line.mirror.x, cell.y ^ line.mirror.y, cell.z ^ line.mirror.z};
}

// The far corner of the aligned cube of 2ⁿ cells around `cell`.
FN Int3 far_corner(Int3 cell, i32 bits) {
    const i32 mask = (1 << bits) - 1;
    return Int3{cell.x | mask, cell.y | mask, cell.z | mask} + 1;
}

// The distance at which the line passes a corner, along each axis.
FN Vec3 distances_to(const Line &line, Int3 corner) { return (to_float(corner) - line.origin) * line.inverse_velocity; }

// The cell after the cube that the line leaves at distance t. No axis ever steps back, so a cast always ends.
FN Int3 next_cell(const Line &line, Int3 cell, Int3 corner, Vec3 exits, f32 t) {
    const Int3 reached = cell_at(line, t);
    const auto next = [t](i32 at, i32 end, i32 guess, f32 exit) { return exit <= t ? end : clamp(guess, at, end - 1); };
    return {next(cell.x, corner.x, reached.x, exits.x), next(cell.y, corner.y, reached.y, exits.y),
            next(cell.z, corner.z, reached.z, exits.z)};
}
