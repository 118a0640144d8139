// Small vectors and powers of two.
#pragma once

#include "base/wide.cuh"

// Farther than anything, yet finite, so that differences are never NaN.
constexpr f32 FAR = 1.0e30f;

// The depth of a ray that has met no surface, but passed within a voxel of one.
constexpr f32 NEAR_MISS = 0.5f * FAR;

constexpr f32 PI = 3.14159265f, TAU = 6.28318531f;

struct Int3 {
    i32 x, y, z;
};

FN Vec3 splat(f32 s) { return {s, s, s}; }
FN Vec3 operator+(Vec3 a, Vec3 b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
FN Vec3 operator-(Vec3 a, Vec3 b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
FN Vec3 operator*(Vec3 a, Vec3 b) { return {a.x * b.x, a.y * b.y, a.z * b.z}; }
FN Vec3 operator*(Vec3 a, f32 s) { return {a.x * s, a.y * s, a.z * s}; }
FN Vec4 operator+(Vec4 a, Vec4 b) { return {a.xyz + b.xyz, a.w + b.w}; }
FN Vec4 operator-(Vec4 a, Vec4 b) { return {a.xyz - b.xyz, a.w - b.w}; }
FN Vec4 operator*(Vec4 a, f32 s) { return {a.xyz * s, a.w * s}; }
FN f32 dot(Vec3 a, Vec3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
FN Vec3 cross(Vec3 a, Vec3 b) { return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x}; }
FN f32 dot(Vec4 a, Vec4 b) { return dot(a.xyz, b.xyz) + a.w * b.w; }
FN f32 length(Vec3 a) { return sqrt(dot(a, a)); }
FN f32 min_component(Vec3 a) { return min(min(a.x, a.y), a.z); }
FN f32 max_component(Vec3 a) { return max(max(a.x, a.y), a.z); }
FN Vec3 min(Vec3 a, Vec3 b) { return {min(a.x, b.x), min(a.y, b.y), min(a.z, b.z)}; }
FN Vec3 max(Vec3 a, Vec3 b) { return {max(a.x, b.x), max(a.y, b.y), max(a.z, b.z)}; }
FN f32 luminance(Vec3 color) { return dot(color, {0.2126f, 0.7152f, 0.0722f}); }
FN f32 max_abs_component(Vec3 a) { return max(max(abs(a.x), abs(a.y)), abs(a.z)); }
FN Vec3 saturate(Vec3 a) { return {saturate(a.x), saturate(a.y), saturate(a.z)}; }

FN Vec3 group_sum(Vec3 a, u32 lanes) { return {group_sum(a.x, lanes), group_sum(a.y, lanes), group_sum(a.z, lanes)}; }

// The zero vector has no direction, and stays as it is.
FN Vec3 normalize(Vec3 a) {
    const f32 square = dot(a, a);
    return square > 1.0e-36f ? a * rsqrt(square) : splat(0.0f);
}

// Three unit vectors at right angles, with x × y = z.
struct Basis {
    Vec3 x, y, z;
};

// One whose z is given (Duff et al. 2017).
FN Basis basis_around(Vec3 z) {
    const f32 sign = z.z < 0.0f ? -1.0f : 1.0f, scale = -1.0f / (sign + z.z), mixed = z.x * z.y * scale;
    return {{1.0f + sign * z.x * z.x * scale, sign * mixed, -sign * z.x}, {mixed, sign + z.y * z.y * scale, -z.y}, z};
}

FN Vec3 into(const Basis &basis, Vec3 v) { return {dot(basis.x, v), dot(basis.y, v), dot(basis.z, v)}; }
FN Vec3 out_of(const Basis &basis, Vec3 v) { return basis.x * v.x + basis.y * v.y + basis.z * v.z; }

template <class T> FN T clamp(T x, T low, T high) { return min(max(x, low), high); }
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
FN Vec3 transform_vector(const Vec4 *rows, Vec3 v) {
    return {dot(rows[0].xyz, v), dot(rows[1].xyz, v), dot(rows[2].xyz, v)};
}
FN Vec3 transform_point(const Vec4 *rows, Vec3 p) {
    return transform_vector(rows, p) + Vec3{rows[0].w, rows[1].w, rows[2].w};
}
// A gradient goes the other way, by the transpose.
FN Vec3 transform_transposed(const Vec4 *rows, Vec3 g) {
    return rows[0].xyz * g.x + rows[1].xyz * g.y + rows[2].xyz * g.z;
}

// 2ⁿ, for n from -126 to 127.
FN f32 exp2i(i32 n) { return from_bits(u32(n + 127) << 23); }
// ⌊log₂ x⌋, for x of 0 or more.
FN i32 floor_log2(f32 x) { return i32(to_bits(x) >> 23) - 127; }
// a / b in two instructions. CUDA's own division also guards against a huge b.
FN f32 fast_divide(f32 a, f32 b) { return a * (1.0f / b); }

// The greatest power of two that does not exceed x, which is positive; and the inverse of such a power.
FN f32 power_below(f32 x) { return from_bits(to_bits(x) & 0x7f800000u); }
FN f32 inverse_power(f32 power) { return from_bits(0x7f000000u - to_bits(power)); }

// A distance that surely exceeds t, by a few roundings.
FN f32 just_after(f32 t) { return t + max(abs(t) * 3.0e-7f, 1.0e-6f); }

// 1 / speed: huge, but not infinite, for something that stands still.
FN f32 safe_inverse(f32 speed) { return 1.0f / (speed + 1.0e-24f); }
FN Vec3 safe_inverse(Vec3 v) { return {safe_inverse(v.x), safe_inverse(v.y), safe_inverse(v.z)}; }
