// The random numbers of one path. They depend on its pixel, its sample and the frame's seed alone.
#pragma once

#include "base/math.cuh"

// So many pairs of a path are stratified over the pixel's samples. Later ones would gain too little.
constexpr u32 STRATIFIED_PAIRS = 12;

// Two numbers from 0 up to 1.
struct Pair {
    f32 u, v;
};

struct Random {
    // Of the pixel, and of the sample.
    u32 seed, sample;
    u32 pairs = 0;
    u64 state = 0;
};

// Each bit of the result depends on all of the number's.
FN u32 stirred(u32 bits) {
    bits = (bits ^ (bits >> 16)) * 0x21f0aaadu;
    bits = (bits ^ (bits >> 15)) * 0x735a2d97u;
    return bits ^ (bits >> 15);
}

FN Random random_for(u32 pixel, u32 sample, u32 frame_seed) {
    const u32 seed = stirred(stirred(pixel) + frame_seed);
    return {seed, sample, 0, u64(seed) << 32 | stirred(seed + sample)};
}

FN f32 unit_from(u32 bits) { return f32(bits >> 8) * exp2i(-24); }

// From 0 up to 1, by a permuted congruential generator (O'Neill 2014).
FN f32 uniform(Random &random) {
    random.state = random.state * 6364136223846793005ull + 1442695040888963407ull;
    const u32 bits = u32(((random.state >> 18) ^ random.state) >> 27), turn = u32(random.state >> 59);
    return unit_from(bits >> turn | bits << (-turn & 31));
}

// Flips each bit by a hash of those below it. Of a reversed fraction, that is Owen's scrambling.
FN u32 scrambled(u32 bits, u32 seed) {
    bits += seed;
    bits ^= bits * 0x6c50b47cu;
    bits ^= bits * 0xb82f1e52u;
    bits ^= bits * 0xc7afe638u;
    return bits ^ bits * 0x8d22f6e6u;
}

// A point of Sobol's first two dimensions, shuffled and scrambled anew for each pair (Burley 2020).
FN Pair next_pair(Random &random) {
    if (random.pairs >= STRATIFIED_PAIRS) return {uniform(random), uniform(random)};
    const u32 seed = stirred(random.seed + 0x9e3779b9u * ++random.pairs);
    const u32 index = reverse_bits(scrambled(reverse_bits(random.sample), seed));
    // The second dimension multiplies the index by Pascal's triangle, modulo 2.
    u32 second = index ^ (index >> 16);
    second ^= (second & 0xff00ff00u) >> 8;
    second ^= (second & 0xf0f0f0f0u) >> 4;
    second ^= (second & 0xccccccccu) >> 2;
    second ^= (second & 0xaaaaaaaau) >> 1;
    return {unit_from(reverse_bits(scrambled(index, stirred(seed + 1)))),
            unit_from(reverse_bits(scrambled(second, stirred(seed + 2))))};
}

// An optical depth at which light collides.
FN f32 free_depth(f32 share) { return -fast_log(1.0f - share); }

// The unit vector with this z, some share of a turn around that axis.
FN Vec3 on_sphere(f32 z, f32 turns) {
    const f32 radius = sqrt(max(1.0f - z * z, 0.0f));
    return {radius * fast_cos(TAU * turns), radius * fast_sin(TAU * turns), z};
}

// Its density is z / π.
FN Vec3 cosine_weighted(Pair pair) { return on_sphere(sqrt(1.0f - pair.u), pair.v); }
