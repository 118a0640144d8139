// The CPU entry points. Each runs the items from `first` up to `last`; rayon shares out the ranges.

#include "packet/march.cuh"

// The copies round alike, as nothing is contracted. They pass vectors differently, so all their calls must be inlined.
#if defined(WITH_AVX2_COPIES) && !defined(__clang__) && !defined(__NO_INLINE__)
#define HOT __attribute__((flatten, target_clones("avx2", "default")))
#else
#define HOT __attribute__((flatten))
#endif

// The pixels of some tiles of a window, one after another.
struct TilePixels {
    Rect window;
    u32 tile, last_tile;
    // What is left of the tile before `tile`.
    u32 left = 0, right = 0, bottom = 0;
    Pixel next = {};

    FN bool operator()(Pixel &pixel) {
        if (next.row == bottom) {
            if (tile == last_tile) return false;
            const u32 tiles_across = (window.width + TILE_SIDE - 1) / TILE_SIDE;
            next = {window.x + tile % tiles_across * TILE_SIDE, window.y + tile / tiles_across * TILE_SIDE};
            left = next.column;
            right = u32(min(i32(left + TILE_SIDE), i32(window.x + window.width)));
            bottom = u32(min(i32(next.row + TILE_SIDE), i32(window.y + window.height)));
            ++tile;
        }
        pixel = next;
        next = next.column + 1 < right ? Pixel{next.column + 1, next.row} : Pixel{left, next.row + 1};
        return true;
    }
};

template <auto draw> FN void draw_pixels(const Frame &frame, TilePixels pixels) {
    for (Pixel pixel; pixels(pixel);) draw(frame, pixel.column, pixel.row);
}

// Unlit colours spend their time in a filter that gains nothing from lanes.
#define IN_PACKETS(variant, is_lit)                                                                                    \
    template <> FN void draw_pixels<draw_medium<variant, is_lit>>(const Frame &frame, TilePixels pixels) {             \
        draw_packets<variant, is_lit>(frame, pixels);                                                                  \
    }
IN_PACKETS(SINGLE_SCALARS, true)
IN_PACKETS(SINGLE_SCALARS, false)
IN_PACKETS(SINGLE_COLORS, true)

#define ENTRY(attributes, name, ...)                                                                                   \
    extern "C" attributes void svx_##name(const Frame *shared, u32 first, u32 last, [[maybe_unused]] u32 items) {      \
        /* A copy cannot alias the buffers, so its fields stay in registers. */                                        \
        const Frame frame = *shared;                                                                                   \
        __VA_ARGS__;                                                                                                   \
    }
#define EACH_ITEM for (u32 item = first; item < last; ++item)

#define PER_ITEM(name, function) ENTRY(, name, EACH_ITEM function(frame, item))
#define PER_GROUP(name, function) ENTRY(, name, EACH_ITEM function(frame, item, 0, 1))
#define PER_TEAM(name, function) ENTRY(HOT, name, EACH_ITEM function(frame, item, items, 0, 1))
#define PER_QUEUE(name, registers, threads, function) ENTRY(HOT, name, EACH_ITEM function(frame))
#define PER_PIXEL(name, registers, ...) ENTRY(HOT, name, draw_pixels<__VA_ARGS__>(frame, {frame.pixels, first, last}))

#include "stages.cuh"
