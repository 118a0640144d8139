// The CUDA entry points. They only work out indices. tools/update-ptx.sh compiles this file to shellvox.ptx.

#include "platform.cuh"

constexpr u32 WARP = 32;
// Blocks that must fit a multiprocessor at once, which bounds the registers of a thread.
constexpr u32 USUAL_BLOCKS = 12;

// A warp draws 8 × 4 pixels, so that its rays stay together, and a block draws a tile.
__device__ __forceinline__ bool pixel_of_thread(const Rect &window, u32 &column, u32 &row) {
    const u32 tiles_across = (window.width + TILE_SIDE - 1) / TILE_SIDE;
    column = window.x + blockIdx.x % tiles_across * TILE_SIDE + threadIdx.x % TILE_SIDE;
    row = window.y + blockIdx.x / tiles_across * TILE_SIDE + threadIdx.x / TILE_SIDE;
    return column < window.x + window.width && row < window.y + window.height;
}

#define ENTRY(name, blocks)                                                                                            \
    extern "C" __global__ void __launch_bounds__(BLOCK_THREADS, blocks) svx_##name(const Frame frame, const u32 items)

#define PER_ITEM(name, function)                                                                                       \
    ENTRY(name, USUAL_BLOCKS) {                                                                                        \
        const u32 item = blockIdx.x * BLOCK_THREADS + threadIdx.x;                                                     \
        if (item < items) function(frame, item);                                                                       \
    }

#define PER_TEAM(name, function)                                                                                       \
    ENTRY(name, USUAL_BLOCKS) {                                                                                        \
        const u32 item = blockIdx.x * (BLOCK_THREADS / WARP) + threadIdx.x / WARP;                                     \
        if (item < items) function(frame, item, items, threadIdx.x % WARP, WARP);                                      \
    }

#define PER_PIXEL(name, blocks, assume, function)                                                                      \
    ENTRY(name, blocks) {                                                                                              \
        Frame own = frame;                                                                                             \
        assume(own);                                                                                                   \
        u32 column, row;                                                                                               \
        if (blockIdx.x < items && pixel_of_thread(own.lens.window, column, row)) function(own, column, row);           \
    }

#include "stages.cuh"
