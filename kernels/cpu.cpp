// The CPU entry points. Each runs the items from `first` up to `last`; rayon shares out the ranges.

#include "base/platform.cuh"

// The copies round alike, as nothing is contracted.
#if defined(WITH_AVX2_COPIES) && !defined(__clang__)
#define HOT __attribute__((flatten, target_clones("avx2", "default")))
#else
#define HOT __attribute__((flatten))
#endif

template <class Draw> FN void draw_tile(const Rect &window, u32 tile, Draw draw) {
    const u32 tiles_across = (window.width + TILE_SIDE - 1) / TILE_SIDE;
    const u32 left = tile % tiles_across * TILE_SIDE, top = tile / tiles_across * TILE_SIDE;
    for (u32 y = top; y < top + TILE_SIDE && y < window.height; ++y) {
        for (u32 x = left; x < left + TILE_SIDE && x < window.width; ++x) draw(window.x + x, window.y + y);
    }
}

#define ENTRY(attributes, name, ...)                                                                                   \
    extern "C" attributes void svx_##name(const Frame *shared, u32 first, u32 last, [[maybe_unused]] u32 items) {      \
        /* A copy cannot alias the buffers, so its fields stay in registers. */                                        \
        const Frame frame = *shared;                                                                                   \
        for (u32 item = first; item < last; ++item) __VA_ARGS__;                                                       \
    }

#define PER_ITEM(name, function) ENTRY(, name, function(frame, item))
#define PER_GROUP(name, function) ENTRY(, name, function(frame, item, 0, 1))
#define PER_TEAM(name, function) ENTRY(HOT, name, function(frame, item, items, 0, 1))
#define PER_QUEUE(name, registers, threads, function) ENTRY(HOT, name, function(frame))
#define PER_PIXEL(name, registers, ...)                                                                                \
    ENTRY(HOT, name,                                                                                                   \
          draw_tile(                                                                                                   \
              frame.pixels,                                                                                            \
              item, [&](u32 column, u32 row) __attribute__((always_inline)) { __VA_ARGS__(frame, column, row); }))

#include "stages.cuh"
