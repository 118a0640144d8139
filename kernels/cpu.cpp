// The CPU entry points. Each runs the items from `first` up to `last`; rayon shares out the ranges.

#include "platform.cuh"

template <class Draw> static void draw_tile(const Rect &window, u32 tile, Draw draw) {
    const u32 tiles_across = (window.width + TILE_SIDE - 1) / TILE_SIDE;
    const u32 left = tile % tiles_across * TILE_SIDE, top = tile / tiles_across * TILE_SIDE;
    for (u32 y = top; y < top + TILE_SIDE && y < window.height; ++y) {
        for (u32 x = left; x < left + TILE_SIDE && x < window.width; ++x) draw(window.x + x, window.y + y);
    }
}

#define ENTRY(name, call)                                                                                              \
    extern "C" void svx_##name(const Frame *shared, u32 first, u32 last, [[maybe_unused]] u32 items) {                 \
        /* A copy cannot alias the buffers, so its fields stay in registers. */                                        \
        const Frame frame = *shared;                                                                                   \
        for (u32 item = first; item < last; ++item) call;                                                              \
    }

#define PER_ITEM(name, function) ENTRY(name, function(frame, item))
#define PER_TEAM(name, function) ENTRY(name, function(frame, item, items, 0, 1))
#define PER_PIXEL(name, function)                                                                                      \
    ENTRY(name, draw_tile(frame.lens.window, item, [&](u32 column, u32 row) { function(frame, column, row); }))

#include "stages.cuh"
