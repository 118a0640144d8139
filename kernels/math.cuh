// Small vectors and powers of two.
#pragma once

#include "platform.cuh"

// Farther than anything, yet finite, so that differences are never NaN.
constexpr f32 FAR = 1.0e30f;

constexpr f32 TAU = 6.28318531f;

struct Int3 {
    i32 x, y, z;
};

FN Vec3 splat(f32 s) { return {s, s, s}; }
FN Vec3 operator+(Vec3 a, Vec3 b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
FN Vec3 operator-(Vec3 a, Vec3 b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
FN Vec3 operator*(Vec3 a, Vec3 b) { return {a.x * b.x, a.y * b.y, a.z * b.z}; }
FN Vec3 operator*(Vec3 a, f32 s) { return {a.x * s, a.y * s, a.z * s}; }
FN Vec4 operator+(Vec4 a, Vec4 b) { return {a.xyz + b.xyz, a.w + b.w}; }
FN Vec4 operator*(Vec4 a, f32 s) { return {a.xyz * s, a.w * s}; }
FN f32 dot(Vec3 a, Vec3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
FN Vec3 cross(Vec3 a, Vec3 b) { return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x}; }
FN f32 dot(Vec4 a, Vec4 b) { return dot(a.xyz, b.xyz) + a.w * b.w; }
FN f32 length(Vec3 a) { return square_root(dot(a, a)); }
FN f32 least_part(Vec3 a) { return lesser(lesser(a.x, a.y), a.z); }
FN f32 largest_part(Vec3 a) { return greater(greater(absolute(a.x), absolute(a.y)), absolute(a.z)); }

// The zero vector has no direction, and stays as it is.
FN Vec3 normalized(Vec3 a) {
    const f32 size = length(a);
    return size > 1.0e-18f ? a * (1.0f / size) : splat(0.0f);
}

FN i32 lesser(i32 a, i32 b) { return a < b ? a : b; }
FN i32 greater(i32 a, i32 b) { return a > b ? a : b; }
template <class T> FN T clamp(T x, T low, T high) { return lesser(greater(x, low), high); }
FN f32 saturated(f32 x) { return clamp(x, 0.0f, 1.0f); }
template <class T> FN T mix(T a, T b, f32 weight) { return a * (1.0f - weight) + b * weight; }

FN Int3 operator+(Int3 a, i32 n) { return {a.x + n, a.y + n, a.z + n}; }
FN Int3 operator+(Int3 a, Int3 b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
FN Int3 operator&(Int3 a, i32 mask) { return {a.x & mask, a.y & mask, a.z & mask}; }
FN Int3 operator>>(Int3 a, i32 bits) { return {a.x >> bits, a.y >> bits, a.z >> bits}; }
// For numbers of 0 or more.
FN Int3 operator<<(Int3 a, i32 bits) { return {a.x << bits, a.y << bits, a.z << bits}; }
FN Int3 floor_to_int(Vec3 a) { return {floor_to_int(a.x), floor_to_int(a.y), floor_to_int(a.z)}; }
FN Vec3 to_float(Int3 a) { return {f32(a.x), f32(a.y), f32(a.z)}; }

// An affine map is three rows, each with its translation in w.
FN Vec3 map_vector(const Vec4 *rows, Vec3 v) { return {dot(rows[0].xyz, v), dot(rows[1].xyz, v), dot(rows[2].xyz, v)}; }
FN Vec3 map_point(const Vec4 *rows, Vec3 p) { return map_vector(rows, p) + Vec3{rows[0].w, rows[1].w, rows[2].w}; }
// A gradient goes the other way, by the transpose.
FN Vec3 pull_gradient(const Vec4 *rows, Vec3 g) { return rows[0].xyz * g.x + rows[1].xyz * g.y + rows[2].xyz * g.z; }

// 2ⁿ, for n from -126 to 127.
FN f32 two_to(i32 n) { return float_of(u32(n + 127) << 23); }
// ⌊log₂ x⌋, for x of 0 or more.
FN i32 floor_log2(f32 x) { return i32(bits_of(x) >> 23) - 127; }

// A distance that surely exceeds t, by a few roundings.
FN f32 just_after(f32 t) { return t + greater(absolute(t) * 3.0e-7f, 1.0e-6f); }

// 1 / speed: huge, but not infinite, for something that stands still.
FN f32 pace_of(f32 speed) { return absolute(speed) > 1.0e-20f ? 1.0f / speed : 1.0e20f; }
FN Vec3 pace_of(Vec3 v) { return {pace_of(v.x), pace_of(v.y), pace_of(v.z)}; }
