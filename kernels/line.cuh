// Steps along a segment from cell to cell, or over whole cubes of cells.
#pragma once

#include "segment.cuh"

// A segment in the grid space of one level.
struct Line {
    Vec3 start, velocity;
    // Distance per cell along each axis.
    Vec3 pace;
    f32 entry;
};

// A voxel is the far corner of the cell with its number. So for `cubes`, the same cells and masks serve in voxel space.
FN Line line_at(const Segment &segment, i32 level, bool cubes) {
    const Vec3 velocity = segment.velocity * two_to(-level);
    const Vec3 start = cubes ? segment.start * two_to(-level) : grid_from_voxel(segment.start, level);
    return {start, velocity, pace_of(velocity), segment.entry};
}

FN Vec3 position_at(const Line &line, f32 t) { return line.start + line.velocity * (t - line.entry); }

// The last cell on the line's way, along each axis, of the aligned cube of 2ⁿ cells around `cell`.
FN Int3 last_cell(const Line &line, Int3 cell, i32 bits) {
    const i32 mask = (1 << bits) - 1;
    const auto last = [mask](i32 at, f32 pace) { return pace > 0.0f ? at | mask : at & ~mask; };
    return {last(cell.x, line.pace.x), last(cell.y, line.pace.y), last(cell.z, line.pace.z)};
}

// The distance at which the line leaves a cell, along each axis.
FN Vec3 cell_exits(const Line &line, Int3 cell) {
    const Vec3 far_side = {f32(line.pace.x > 0.0f), f32(line.pace.y > 0.0f), f32(line.pace.z > 0.0f)};
    return (to_float(cell) + far_side - line.start) * line.pace + splat(line.entry);
}

// The cell after `last`, which the line leaves at distance t. No axis ever steps back, so a cast always ends.
FN Int3 next_cell(const Line &line, Int3 cell, Int3 last, Vec3 exits, f32 t) {
    const Int3 reached = floor_to_int(position_at(line, t));
    const auto next = [t](i32 at, i32 end, i32 guess, f32 exit, f32 pace) {
        if (exit <= t) return pace > 0.0f ? end + 1 : end - 1;
        return clamp(guess, lesser(at, end), greater(at, end));
    };
    return {next(cell.x, last.x, reached.x, exits.x, line.pace.x),
            next(cell.y, last.y, reached.y, exits.y, line.pace.y),
            next(cell.z, last.z, reached.z, exits.z, line.pace.z)};
}
