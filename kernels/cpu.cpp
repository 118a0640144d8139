// The CPU entry points. Each runs the items from `first` up to `last`; rayon shares out the ranges.

#include "platform.cuh"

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

#define ENTRY(attributes, name, assume, call)                                                                          \
    extern "C" attributes void svx_##name(const Frame *shared, u32 first, u32 last, [[maybe_unused]] u32 items) {      \
        /* A copy cannot alias the buffers, so its fields stay in registers. */                                        \
        Frame frame = *shared;                                                                                         \
        assume(frame);                                                                                                 \
        for (u32 item = first; item < last; ++item) call;                                                              \
    }

#define PER_ITEM(name, function) ENTRY(, name, as_it_is, function(frame, item))
#define PER_TEAM(name, function) ENTRY(HOT, name, as_it_is, function(frame, item, items, 0, 1))
#define PER_PIXEL(name, blocks, assume, function)                                                                      \
    ENTRY(HOT, name, assume,                                                                                           \
          draw_tile(                                                                                                   \
              frame.lens.window,                                                                                       \
              item, [&](u32 column, u32 row) __attribute__((always_inline)) { function(frame, column, row); }))

#include "stages.cuh"
