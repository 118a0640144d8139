// Eight numbers side by side, as the CPU's vector instructions take them. A function that is a template over `Real`
// serves one ray with `f32`, and a packet of rays with `Wide`. CUDA has only the first.
#pragma once

#include "base/platform.cuh"

template <class Real> struct Vectors {
    using Three = Vec3;
    using Four = Vec4;
};
template <class Real> using Vec3Of = typename Vectors<Real>::Three;
template <class Real> using Vec4Of = typename Vectors<Real>::Four;

#ifndef __CUDACC__

constexpr u32 WIDTH = 8;
using Wide = f32 __attribute__((vector_size(4 * WIDTH)));
// A comparison gives one of these, with -1 for true, and `?:` chooses by it lane by lane.
using WideInt = i32 __attribute__((vector_size(4 * WIDTH)));
using WideWord = u32 __attribute__((vector_size(4 * WIDTH)));
using WideQuad = u64 __attribute__((vector_size(4 * WIDTH)));

// Lane n is `value(n)`.
template <class Vector = Wide, class Value> FN Vector by_lane(Value value) {
    return Vector{value(0), value(1), value(2), value(3), value(4), value(5), value(6), value(7)};
}

FN Wide wide(f32 s) { return s - Wide{}; }
FN Wide to_float(WideInt a) { return __builtin_convertvector(a, Wide); }
// Towards 0. The lanes must be in range.
FN WideInt truncated(Wide a) { return __builtin_convertvector(a, WideInt); }

FN Wide min(Wide a, Wide b) { return a < b ? a : b; }
FN Wide max(Wide a, Wide b) { return a > b ? a : b; }
FN WideInt min(WideInt a, WideInt b) { return a < b ? a : b; }
FN WideInt max(WideInt a, WideInt b) { return a > b ? a : b; }
// These bounds must not be negative. Floats then compare as their bits do, which takes one instruction, and a NaN ends
// up at either bound.
FN Wide min(Wide a, f32 b) { return Wide(min(WideInt(a), WideInt(wide(b)))); }
FN Wide max(Wide a, f32 b) { return Wide(max(WideInt(a), WideInt(wide(b)))); }
FN Wide clamp(Wide x, f32 low, f32 high) { return min(max(x, low), high); }
FN Wide saturate(Wide x) { return clamp(x, 0.0f, 1.0f); }
FN Wide abs(Wide x) { return Wide(WideInt(x) & 0x7fffffff); }
FN Wide fast_divide(Wide a, Wide b) { return a / b; }
FN Wide fast_divide(Wide a, f32 b) { return a * (1.0f / b); }
FN Wide fixed_add(Wide a, f32 b) { return a + b; }
FN Wide fixed_mul_add(Wide a, f32 b, f32 c) { return a * b + c; }

// A lane that is out of range gets a huge number.
FN WideInt floor_to_int(Wide a) {
    const Wide bounded = abs(a) < 2.0e9f ? a : 2.0e9f;
    return truncated(bounded) + (to_float(truncated(bounded)) > bounded);
}

FN bool any(WideInt mask) {
    const WideQuad quads = WideQuad(mask);
    return (quads[0] | quads[1] | quads[2] | quads[3]) != 0;
}

FN f32 sum_of(Wide a) { return ((a[0] + a[4]) + (a[1] + a[5])) + ((a[2] + a[6]) + (a[3] + a[7])); }

FN Wide rsqrt(Wide x) {
    Wide roots;
    // As a loop, this becomes one instruction.
#pragma GCC unroll 1
    for (u32 lane = 0; lane < WIDTH; ++lane) roots[lane] = sqrt(x[lane]);
    return 1.0f / roots;
}

struct WideVec3 {
    Wide x, y, z;

    WideVec3() = default;
    FN WideVec3(Wide its_x, Wide its_y, Wide its_z) : x(its_x), y(its_y), z(its_z) {}
    // The same in every lane.
    FN WideVec3(Vec3 a) : x(wide(a.x)), y(wide(a.y)), z(wide(a.z)) {}
};

struct WideVec4 {
    WideVec3 xyz;
    Wide w;
};

template <> struct Vectors<Wide> {
    using Three = WideVec3;
    using Four = WideVec4;
};

FN WideVec3 splat(Wide s) { return {s, s, s}; }
FN WideVec3 operator+(WideVec3 a, WideVec3 b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
FN WideVec3 operator-(WideVec3 a, WideVec3 b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
FN WideVec3 operator*(WideVec3 a, WideVec3 b) { return {a.x * b.x, a.y * b.y, a.z * b.z}; }
FN WideVec3 operator*(WideVec3 a, Wide s) { return {a.x * s, a.y * s, a.z * s}; }
FN WideVec3 operator*(WideVec3 a, f32 s) { return a * wide(s); }
FN WideVec4 operator-(WideVec4 a, WideVec4 b) { return {a.xyz - b.xyz, a.w - b.w}; }
FN Wide dot(WideVec3 a, WideVec3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }

// Two words that follow each other in memory, for each lane.
struct WidePair {
    WideInt first, second;
};

// `load(lane)` gives both as a `u64`.
template <class Load> FN WidePair split_pairs(Load load) {
    const Wide a = Wide(WideQuad{load(0), load(1), load(4), load(5)}),
               b = Wide(WideQuad{load(2), load(3), load(6), load(7)});
#ifdef __clang__
    return {WideInt(__builtin_shufflevector(a, b, 0, 2, 8, 10, 4, 6, 12, 14)),
            WideInt(__builtin_shufflevector(a, b, 1, 3, 9, 11, 5, 7, 13, 15))};
#else
    constexpr WideInt EVEN = {0, 2, 8, 10, 4, 6, 12, 14};
    return {WideInt(__builtin_shuffle(a, b, EVEN)), WideInt(__builtin_shuffle(a, b, EVEN + 1))};
#endif
}

// `address(lane)` need not be aligned. The processors' own gathers are missing from some, and slow on others.
template <class Address> FN WidePair gather_pairs(Address address) {
    return split_pairs([&](u32 lane) {
        u64 pair;
        __builtin_memcpy(&pair, address(lane), sizeof(pair));
        return pair;
    });
}

// `address(lane)` points to a `Vec3`.
template <class Address> FN WideVec3 gather_vec3(Address address) {
    const WidePair xy = gather_pairs(address);
    return {Wide(xy.first), Wide(xy.second), by_lane([&](u32 lane) { return address(lane)->z; })};
}

// And here to a `Vec4`.
template <class Address> FN WideVec4 gather_vec4(Address address) {
    const WidePair xy = gather_pairs(address), zw = gather_pairs([&](u32 lane) { return &address(lane)->xyz.z; });
    return {{Wide(xy.first), Wide(xy.second), Wide(zw.first)}, Wide(zw.second)};
}

#endif
