// Vectors and affine maps in f64, for resampling and for the few numbers that place a whole instance or a joint.
#pragma once

#include "base/math.cuh"

FN Double3 operator+(Double3 a, Double3 b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
FN Double3 operator*(Double3 a, f64 s) { return {a.x * s, a.y * s, a.z * s}; }
FN Double3 operator-(Double3 a, Double3 b) { return a + b * -1.0; }
FN Double4 operator+(Double4 a, Double4 b) { return {a.xyz + b.xyz, a.w + b.w}; }
FN Double4 operator*(Double4 a, f64 s) { return {a.xyz * s, a.w * s}; }
FN f64 dot(Double3 a, Double3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
FN f64 dot(Double4 a, Double4 b) { return dot(a.xyz, b.xyz) + a.w * b.w; }
FN Double3 cross(Double3 a, Double3 b) { return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x}; }
FN Vec3 narrowed(Double3 a) { return {f32(a.x), f32(a.y), f32(a.z)}; }
FN Vec4 narrowed(Double4 a) { return {narrowed(a.xyz), f32(a.w)}; }
FN f64 fraction(f64 x) { return x - floor(x); }

struct Affine {
    Double4 rows[3];
};

FN Affine affine(const Double4 *rows) { return {{rows[0], rows[1], rows[2]}}; }
FN Affine translation(Double3 by) { return {{{{1, 0, 0}, by.x}, {{0, 1, 0}, by.y}, {{0, 0, 1}, by.z}}}; }

FN Affine operator*(const Affine &a, const Affine &b) {
    const auto row = [&](Double4 r) {
        return b.rows[0] * r.xyz.x + b.rows[1] * r.xyz.y + b.rows[2] * r.xyz.z + Double4{{}, r.w};
    };
    return {{row(a.rows[0]), row(a.rows[1]), row(a.rows[2])}};
}

FN Double3 transform_point(const Double4 *rows, Double3 p) {
    return {dot(rows[0].xyz, p) + rows[0].w, dot(rows[1].xyz, p) + rows[1].w, dot(rows[2].xyz, p) + rows[2].w};
}

// How many of `count` rising times are at most `time`.
template <class TimeOf> FN u32 keys_up_to(u32 count, f64 time, TimeOf time_of) {
    u32 low = 0;
    for (u32 high = count; low < high;) {
        const u32 middle = (low + high) / 2;
        const bool passed = time_of(middle) <= time;
        low = passed ? middle + 1 : low;
        high = passed ? high : middle;
    }
    return low;
}
