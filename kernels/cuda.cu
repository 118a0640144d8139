// The CUDA entry points. They only work out indices. tools/update-ptx.sh compiles this file to shellvox.ptx.

#include "base/platform.cuh"

constexpr u32 WARP = 32, MULTIPROCESSOR_REGISTERS = 65536;
// Smaller blocks lose the cache that neighbouring rays share, and larger ones wait longer for their slowest ray.
constexpr u32 BLOCK_ROWS = 8;

// A block draws a tile. A warp draws 8 × 4 pixels of it, and each four of its threads, which the texture unit serves
// together, a square.
FN bool pixel_of_thread(const Rect &pixels, u32 &column, u32 &row) {
    const u32 lane = threadIdx.x % WARP, warp = threadIdx.x / WARP;
    column = blockIdx.x * BLOCK_COLUMNS + warp % (BLOCK_COLUMNS / 8) * 8 + ((lane & 1) | (lane >> 1 & 6));
    row = blockIdx.y * BLOCK_ROWS + warp / (BLOCK_COLUMNS / 8) * 4 + ((lane >> 1 & 1) | (lane >> 3 & 2));
    return column < pixels.width && row < pixels.height;
}

// The host reads a kernel's threads from these bounds.
#define ENTRY(name, threads, registers)                                                                                \
    extern "C" __global__ void __launch_bounds__(threads, MULTIPROCESSOR_REGISTERS / (threads * registers))            \
        svx_##name(const Frame frame, const u32 items)

#define PER_ITEM(name, function)                                                                                       \
    ENTRY(name, 2 * WARP, 80) {                                                                                        \
        const u32 item = blockIdx.x * blockDim.x + threadIdx.x;                                                        \
        if (item < items) function(frame, item);                                                                       \
    }

#define PER_GROUP(name, function)                                                                                      \
    ENTRY(name, 2 * WARP, 64) {                                                                                        \
        const u32 item = blockIdx.x * (blockDim.x / GROUP_THREADS) + threadIdx.x / GROUP_THREADS;                      \
        if (item < items) function(frame, item, threadIdx.x % GROUP_THREADS, GROUP_THREADS);                           \
    }

#define PER_TEAM(name, function)                                                                                       \
    ENTRY(name, 2 * WARP, 64) {                                                                                        \
        const u32 item = blockIdx.x * (blockDim.x / WARP) + threadIdx.x / WARP;                                        \
        if (item < items) function(frame, item, items, threadIdx.x % WARP, WARP);                                      \
    }

#define PER_PIXEL(name, registers, ...)                                                                                \
    ENTRY(name, BLOCK_COLUMNS *BLOCK_ROWS, registers) {                                                                \
        u32 column, row;                                                                                               \
        if (pixel_of_thread(frame.pixels, column, row))                                                                \
            __VA_ARGS__(frame, frame.pixels.x + column, frame.pixels.y + row);                                         \
    }

#define PER_QUEUE(name, registers, threads, function)                                                                  \
    ENTRY(name, threads, registers) { function(frame); }

#include "stages.cuh"
