// What differs between CUDA and the CPU: rounding, atomics and a few functions of the C library.
#pragma once

using u32 = unsigned int;
using i32 = int;
using u64 = unsigned long long;
using f32 = float;
using f64 = double;

#ifdef __CUDACC__

#define FN __device__ __forceinline__
// For the rare case. Here it is inlined all the same, as a call makes the loop around it spill its registers.
#define COLD FN
#define UNROLLED _Pragma("unroll")
#define NOT_UNROLLED _Pragma("unroll 1")
// NVRTC has no offsetof. The CPU build checks the offsets, and both check the sizes.
#define ASSERT_OFFSET(type, field, offset)

// These round once and are never fused with a neighbour, so they give the same bits in every kernel.
FN f32 fixed_mul(f32 a, f32 b) { return __fmul_rn(a, b); }
FN f32 fixed_add(f32 a, f32 b) { return __fadd_rn(a, b); }
FN f32 fixed_div(f32 a, f32 b) { return __fdiv_rn(a, b); }
FN f32 fixed_mul_add(f32 a, f32 b, f32 c) { return __fmaf_rn(a, b, c); }

// a·d − b·c with the exact sign, by Kahan's method.
FN f32 exact_determinant(f32 a, f32 b, f32 c, f32 d) {
    const f32 product = __fmul_rn(b, c);
    return __fadd_rn(__fmaf_rn(a, d, -product), __fmaf_rn(-b, c, product));
}

// CUDA has `abs`, `min`, `max`, `floor`, `ceil`, `sqrt`, `rsqrt`, `exp2`, `atan2`, `sin` and `acos` itself.
FN f32 saturate(f32 x) { return __saturatef(x); }
FN f32 fast_log2(f32 x) { return __log2f(x); }
FN f32 fast_log(f32 x) { return __logf(x); }
FN f32 fast_exp(f32 x) { return __expf(x); }
FN f32 fast_sin(f32 x) { return __sinf(x); }
FN f32 fast_cos(f32 x) { return __cosf(x); }
FN i32 floor_to_int(f32 x) { return __float2int_rd(x); }
FN i32 ceil_to_int(f32 x) { return __float2int_ru(x); }
FN i32 lowest_bit(u32 bits) { return __ffs(bits) - 1; }
FN i32 highest_bit(u32 bits) { return 31 - __clz(bits); }
FN u32 reverse_bits(u32 bits) { return __brev(bits); }
FN u32 to_bits(f32 x) { return __float_as_uint(x); }
FN f32 from_bits(u32 bits) { return __uint_as_float(bits); }

FN u32 atomic_add(u32 *counter, u32 amount) { return atomicAdd(counter, amount); }
FN u64 atomic_add(u64 *counter, u64 amount) { return atomicAdd(counter, amount); }
// Adds 1. The threads of a warp that get here together queue at the counter only once.
FN u64 atomic_increment(u64 *counter) {
    const u32 present = __activemask(), rank = __popc(present & ((1u << threadIdx.x % 32) - 1));
    return __shfl_sync(present, rank == 0 ? atomicAdd(counter, u64(__popc(present))) : 0, lowest_bit(present)) + rank;
}
FN u32 atomic_exchange(u32 *word, u32 value) { return atomicExch(word, value); }
FN void atomic_max(u64 *word, u64 value) { atomicMax(word, value); }
FN u32 atomic_min(u32 *word, u32 value) { return atomicMin(word, value); }
// Adds 1. A thread that comes to the counter later can `load_published` all that this one has stored.
FN u32 atomic_publish(u32 *counter) {
    __threadfence();
    const u32 before = atomicAdd(counter, 1);
    __threadfence();
    return before;
}
template <class T> FN T load_published(const T *address) {
    u32 words[sizeof(T) / 4];
    for (u32 i = 0; i < sizeof(T) / 4; ++i) words[i] = reinterpret_cast<const volatile u32 *>(address)[i];
    T value;
    memcpy(&value, words, sizeof(T));
    return value;
}
// A word that threads race for. A reader may see an older value, but never a mix of two.
template <class T> FN T load_relaxed(const T *word) { return *word; }
template <class T> FN void store_relaxed(T *word, T value) { *word = value; }
// A load of memory that no thread of this kernel writes.
template <class T> FN T load_constant(const T *address) { return __ldg(address); }
// The same for an aligned struct, 16 bytes at a time. The compiler would load each field alone.
template <class T> FN T load_aligned(const T *address) {
    uint4 words[sizeof(T) / 16];
    for (u32 i = 0; i < sizeof(T) / 16; ++i) words[i] = __ldg(reinterpret_cast<const uint4 *>(address) + i);
    T value;
    memcpy(&value, words, sizeof(T));
    return value;
}
template <class T> FN void store_aligned(T *address, const T &value) {
    uint4 words[sizeof(T) / 16];
    memcpy(words, &value, sizeof(T));
    for (u32 i = 0; i < sizeof(T) / 16; ++i) reinterpret_cast<uint4 *>(address)[i] = words[i];
}

// Says that a struct will soon be read. Here other warps run meanwhile.
template <class T> FN void prefetch(const T *) {}

// A copy that has been through memory, so the compiler gives it registers, and spills it, apart from the original.
template <class T> FN T detached(const T &value) {
    u32 words[(sizeof(T) + 3) / 4];
    volatile u32 stored[(sizeof(T) + 3) / 4];
    memcpy(words, &value, sizeof(T));
    UNROLLED for (u32 i = 0; i < sizeof(words) / 4; ++i) stored[i] = words[i];
    UNROLLED for (u32 i = 0; i < sizeof(words) / 4; ++i) words[i] = stored[i];
    T copy = value;
    memcpy(&copy, words, sizeof(T));
    return copy;
}

// A team is a warp. All of it must call these together.
constexpr u32 TEAM_THREADS = 32;
// How many threads of the team pass true, and how many of those come before `lane`.
FN u32 team_count(bool flag, u32 lane, u32 &rank) {
    const u32 flags = __ballot_sync(~0u, flag);
    rank = __popc(flags & ((1u << lane) - 1));
    return __popc(flags);
}
FN u64 from_first_lane(u64 value) { return __shfl_sync(~0u, value, 0); }
FN u32 from_lane(u32 value, u32 lane) { return __shfl_sync(~0u, value, lane); }
// The sum of the team's values, and in `before` that of the lanes before `lane`.
FN u32 team_sum(u32 value, u32 lane, u32 &before) {
    u32 sum = value;
    UNROLLED for (u32 step = 1; step < 32; step *= 2) {
        const u32 earlier = __shfl_up_sync(~0u, sum, step);
        sum += lane >= step ? earlier : 0;
    }
    before = sum - value;
    return from_lane(sum, 31);
}

// Bit n is `test(n)`, for n below 32.
template <class Test> FN u32 team_mask(u32 lane, Test test) { return __ballot_sync(~0u, test(lane)); }
FN f32 team_min(f32 value) {
    UNROLLED for (u32 step = 16; step > 0; step /= 2) value = min(__shfl_xor_sync(~0u, value, step), value);
    return value;
}
// The value below N that most of the team pass; N if they all pass that.
template <u32 N> FN u32 team_mode(u32 value) {
    u32 best = N;
    UNROLLED for (u32 n = 0; n < N; ++n) best = max(u32(__popc(__ballot_sync(~0u, value == n))) << 8 | n, best);
    return best & 255;
}
// Afterwards each sees what the others have stored.
FN void team_sync() { __syncwarp(); }
// Waits for all the teams of a block, and tells whether any thread passes true.
FN bool block_any(bool flag) { return __syncthreads_or(flag); }

// A group is an aligned run of fewer threads. All of it must call this together, and each gets the same bits.
FN f32 group_sum(f32 value, u32 lanes) {
    const u32 members = ((1u << lanes) - 1) << (threadIdx.x % 32 & -lanes);
    UNROLLED for (u32 step = lanes / 2; step > 0; step /= 2) value += __shfl_xor_sync(members, value, step);
    return value;
}

// A thread saves nothing by leaving out work that others of its warp do.
constexpr bool SKIPPING_PAYS = false;

#else

#define FN inline __attribute__((always_inline))
#define COLD static __attribute__((noinline))
#define UNROLLED _Pragma("GCC unroll 8")
#define NOT_UNROLLED
#define ASSERT_OFFSET(type, field, offset) static_assert(__builtin_offsetof(type, field) == offset)

// The build turns contraction off.
FN f32 fixed_mul(f32 a, f32 b) { return a * b; }
FN f32 fixed_add(f32 a, f32 b) { return a + b; }
FN f32 fixed_div(f32 a, f32 b) { return a / b; }
FN f32 fixed_mul_add(f32 a, f32 b, f32 c) { return a * b + c; }

// Products of floats are exact as doubles.
FN f32 exact_determinant(f32 a, f32 b, f32 c, f32 d) { return f32(double(a) * double(d) - double(b) * double(c)); }

FN f32 sqrt(f32 x) { return __builtin_sqrtf(x); }
FN f32 rsqrt(f32 x) { return 1.0f / __builtin_sqrtf(x); }
FN f32 abs(f32 x) { return __builtin_fabsf(x); }
// As on CUDA, a NaN in `a` gives `b`.
FN f32 min(f32 a, f32 b) { return a < b ? a : b; }
FN f32 max(f32 a, f32 b) { return a > b ? a : b; }
FN i32 min(i32 a, i32 b) { return a < b ? a : b; }
FN i32 max(i32 a, i32 b) { return a > b ? a : b; }
FN f32 floor(f32 x) { return __builtin_floorf(x); }
FN f32 ceil(f32 x) { return __builtin_ceilf(x); }
FN f32 saturate(f32 x) { return min(max(x, 0.0f), 1.0f); }
FN f32 fast_log2(f32 x) { return __builtin_log2f(x); }
FN f32 exp2(f32 x) { return __builtin_exp2f(x); }
FN f32 fast_log(f32 x) { return __builtin_logf(x); }
FN f32 fast_exp(f32 x) { return __builtin_expf(x); }
FN f32 atan2(f32 y, f32 x) { return __builtin_atan2f(y, x); }
FN f32 fast_sin(f32 x) { return __builtin_sinf(x); }
FN f32 fast_cos(f32 x) { return __builtin_cosf(x); }
FN f64 sqrt(f64 x) { return __builtin_sqrt(x); }
FN f64 sin(f64 x) { return __builtin_sin(x); }
FN f64 acos(f64 x) { return __builtin_acos(x); }
FN f64 floor(f64 x) { return __builtin_floor(x); }
// These saturate, as on CUDA. Converting a float that is out of range is undefined in C++.
FN i32 floor_to_int(f32 x) {
    return __builtin_expect(abs(x) < 2.0e9f, true) ? i32(floor(x)) : x > 0.0f ? 2000000000 : -2000000000;
}
FN i32 ceil_to_int(f32 x) { return -floor_to_int(-x); }
FN i32 lowest_bit(u32 bits) { return __builtin_ctz(bits); }
FN i32 highest_bit(u32 bits) { return 31 - __builtin_clz(bits); }
FN u32 reverse_bits(u32 bits) {
    bits = (bits & 0x55555555u) << 1 | (bits >> 1 & 0x55555555u);
    bits = (bits & 0x33333333u) << 2 | (bits >> 2 & 0x33333333u);
    return __builtin_bswap32((bits & 0x0f0f0f0fu) << 4 | (bits >> 4 & 0x0f0f0f0fu));
}
FN u32 to_bits(f32 x) {
    u32 bits;
    __builtin_memcpy(&bits, &x, 4);
    return bits;
}
FN f32 from_bits(u32 bits) {
    f32 x;
    __builtin_memcpy(&x, &bits, 4);
    return x;
}

template <class T> FN T atomic_add(T *counter, T amount) {
    return __atomic_fetch_add(counter, amount, __ATOMIC_RELAXED);
}
FN u64 atomic_increment(u64 *counter) { return atomic_add(counter, u64(1)); }
FN u32 atomic_exchange(u32 *word, u32 value) { return __atomic_exchange_n(word, value, __ATOMIC_RELAXED); }
FN u32 atomic_publish(u32 *counter) { return __atomic_fetch_add(counter, 1, __ATOMIC_ACQ_REL); }
template <class T> FN T load_published(const T *address) { return *address; }
template <class T> FN T load_relaxed(const T *word) { return __atomic_load_n(word, __ATOMIC_RELAXED); }
FN void atomic_max(u64 *word, u64 value) {
    u64 seen = load_relaxed(word);
    while (seen < value && !__atomic_compare_exchange_n(word, &seen, value, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        continue;
}
FN u32 atomic_min(u32 *word, u32 value) {
    u32 seen = load_relaxed(word);
    while (seen > value && !__atomic_compare_exchange_n(word, &seen, value, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        continue;
    return seen;
}
// Looking first keeps the cache line shared between cores.
template <class T> FN void store_relaxed(T *word, T value) {
    if (load_relaxed(word) != value) __atomic_store_n(word, value, __ATOMIC_RELAXED);
}
template <class T> FN T load_constant(const T *address) { return *address; }
template <class T> FN const T &load_aligned(const T *address) { return *address; }
template <class T> FN void store_aligned(T *address, const T &value) { *address = value; }

template <class T> FN void prefetch(const T *address) {
    for (u32 line = 0; line < sizeof(T); line += 64) __builtin_prefetch(reinterpret_cast<const char *>(address) + line);
}

template <class T> FN T detached(const T &value) { return value; }

// A team, or a group, is one thread.
constexpr u32 TEAM_THREADS = 1;
FN u32 team_count(bool flag, u32, u32 &rank) {
    rank = 0;
    return flag;
}
FN u64 from_first_lane(u64 value) { return value; }
FN u32 from_lane(u32 value, u32) { return value; }
FN u32 team_sum(u32 value, u32, u32 &before) {
    before = 0;
    return value;
}
template <class Test> FN u32 team_mask(u32, Test test) {
    u32 mask = 0;
    for (u32 n = 0; n < 32; ++n) mask |= u32(test(n)) << n;
    return mask;
}
FN f32 team_min(f32 value) { return value; }
template <u32 N> FN u32 team_mode(u32 value) { return value; }
FN void team_sync() {}
FN bool block_any(bool flag) { return flag; }
FN f32 group_sum(f32 value, u32) { return value; }

constexpr bool SKIPPING_PAYS = true;

#endif

#include "abi.cuh"
