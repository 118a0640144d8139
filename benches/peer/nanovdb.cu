// Casts rays through a still NanoVDB grid of opacities, as shellvox does: one trilinear sample at each whole distance
// from the eye, until a pixel is opaque. It gathers alpha alone. With a C++ compiler it runs on one core.
//
// Standard input has a `Shot`, and then a `Voxel` for each that is not empty. Standard output gets floats: the median
// milliseconds with NanoVDB's own sampler and with the tuned one, and then the picture of each.

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <vector>

#include <nanovdb/util/GridBuilder.h>
#include <nanovdb/util/SampleFromVoxels.h>

using nanovdb::Coord;
using nanovdb::FloatGrid;
using nanovdb::Vec3f;

// In index space. The ray of a pixel runs along corner + column·right + row·down.
struct Shot {
    Vec3f eye, corner, right, down;
    float opaque_at, width, height, frames;
};

struct Voxel {
    Coord at;
    float opacity;
};

struct Ray {
    Vec3f eye, direction, pace;
    __hostdev__ float enter(const Vec3f &low, const Vec3f &high) const {
        float t = 0.0f;
        for (int i = 0; i < 3; ++i) t = fmaxf(t, ((pace[i] > 0.0f ? low[i] : high[i]) - eye[i]) * pace[i]);
        return t;
    }
    __hostdev__ float leave(const Vec3f &low, const Vec3f &high) const {
        float t = 1.0e30f;
        for (int i = 0; i < 3; ++i) t = fminf(t, ((pace[i] > 0.0f ? high[i] : low[i]) - eye[i]) * pace[i]);
        return t;
    }
};

// Reads a cell that lies within one leaf straight from its array.
__hostdev__ inline float sample_leaf(const nanovdb::NanoLeaf<float> &leaf, const Coord &cell, const Vec3f &share) {
    const uint32_t first = leaf.CoordToOffset(cell);
    const auto mix = [](float a, float b, float weight) { return a + (b - a) * weight; };
    const auto along_z = [&](uint32_t n) { return mix(leaf.getValue(n), leaf.getValue(n + 1), share[2]); };
    const auto along_y = [&](uint32_t n) { return mix(along_z(n), along_z(n + 8), share[1]); };
    return mix(along_y(first), along_y(first + 64), share[0]);
}

// A voxel is active if the cell that begins at it touches matter. Both ways skip empty nodes, and the tuned one also
// skips cells that are not active.
template <bool is_tuned> __hostdev__ float cast(const FloatGrid &grid, const Shot &shot, int column, int row) {
    Ray ray = {shot.eye, (shot.corner + shot.right * float(column) + shot.down * float(row)).normalize(), {}};
    for (int i = 0; i < 3; ++i) ray.pace[i] = fabsf(ray.direction[i]) > 1.0e-20f ? 1.0f / ray.direction[i] : 1.0e20f;
    const Vec3f low = grid.indexBBox().min().asVec3s(), high = grid.indexBBox().max().asVec3s() + Vec3f(1.0f);
    const auto accessor = grid.getAccessor();
    const auto sampler = nanovdb::createSampler<1>(accessor);
    float clear = 1.0f, t = ceilf(ray.enter(low, high));
    for (const float end = ray.leave(low, high); (t < end) & (clear > 1.0f - shot.opaque_at); t += 1.0f) {
        const Vec3f point = ray.eye + ray.direction * t;
        const Coord cell = point.floor();
        const auto *leaf = accessor.probeLeaf(cell);
        if (!leaf) {
            const int side = int(accessor.getDim(cell, ray));
            const Vec3f corner = (cell & -side).asVec3s();
            t = fmaxf(t, floorf(ray.leave(corner, corner + Vec3f(float(side))) - 1.0e-3f));
        } else if (!is_tuned || leaf->isActive(cell)) {
            const bool is_within = is_tuned && (cell[0] & 7) < 7 && (cell[1] & 7) < 7 && (cell[2] & 7) < 7;
            clear *= 1.0f - (is_within ? sample_leaf(*leaf, cell, point - cell.asVec3s()) : sampler(point));
        }
    }
    return 1.0f - clear;
}

#ifdef __CUDACC__

static void check(cudaError_t status) {
    if (status == cudaSuccess) return;
    std::fprintf(stderr, "CUDA failed: %s\n", cudaGetErrorString(status));
    std::exit(1);
}

// A warp draws 8 × 4 pixels.
template <bool is_tuned> __global__ void draw(const FloatGrid *grid, const Shot shot, float *picture) {
    const int column = blockIdx.x * 8 + threadIdx.x, row = blockIdx.y * 8 + threadIdx.y;
    if (column < shot.width && row < shot.height)
        picture[row * int(shot.width) + column] = cast<is_tuned>(*grid, shot, column, row);
}

template <bool is_tuned> std::vector<float> run(const FloatGrid &grid, const Shot &shot, std::vector<float> &picture) {
    FloatGrid *own_grid;
    float *own_picture;
    cudaEvent_t start, end;
    check(cudaMalloc(&own_grid, grid.gridSize()));
    check(cudaMalloc(&own_picture, sizeof(float) * picture.size()));
    check(cudaMemcpy(own_grid, &grid, grid.gridSize(), cudaMemcpyHostToDevice));
    check(cudaEventCreate(&start));
    check(cudaEventCreate(&end));
    std::vector<float> times(size_t(shot.frames), 0.0f);
    for (float &ms : times) {
        check(cudaEventRecord(start));
        draw<is_tuned>
            <<<dim3((int(shot.width) + 7) / 8, (int(shot.height) + 7) / 8), dim3(8, 8)>>>(own_grid, shot, own_picture);
        check(cudaGetLastError());
        check(cudaEventRecord(end));
        check(cudaEventSynchronize(end));
        check(cudaEventElapsedTime(&ms, start, end));
    }
    check(cudaMemcpy(picture.data(), own_picture, sizeof(float) * picture.size(), cudaMemcpyDeviceToHost));
    check(cudaFree(own_grid));
    check(cudaFree(own_picture));
    return times;
}

#else

template <bool is_tuned> std::vector<float> run(const FloatGrid &grid, const Shot &shot, std::vector<float> &picture) {
    std::vector<float> times(size_t(shot.frames), 0.0f);
    for (float &ms : times) {
        const auto start = std::chrono::steady_clock::now();
        for (int pixel = 0, width = int(shot.width); pixel < int(picture.size()); ++pixel)
            picture[pixel] = cast<is_tuned>(grid, shot, pixel % width, pixel / width);
        ms = std::chrono::duration<float, std::milli>(std::chrono::steady_clock::now() - start).count();
    }
    return times;
}

#endif

static float median(std::vector<float> values) {
    std::sort(values.begin(), values.end());
    return values[values.size() / 2];
}

int main() {
    Shot shot;
    if (std::fread(&shot, sizeof(shot), 1, stdin) != 1) return 2;
    nanovdb::GridBuilder<float> builder(0.0f, nanovdb::GridClass::FogVolume);
    auto accessor = builder.getAccessor();
    for (Voxel voxel; std::fread(&voxel, sizeof(voxel), 1, stdin) == 1;) {
        accessor.setValue(voxel.at, voxel.opacity);
        for (int i = 1; i < 8; ++i) {
            const Coord before = voxel.at - Coord(i & 1, (i >> 1) & 1, i >> 2);
            accessor.setValue(before, float(accessor.getValue(before)));
        }
    }
    const auto handle = builder.getHandle<>();
    std::vector<float> stock(size_t(shot.width * shot.height)), tuned = stock;
    const float times[2] = {median(run<false>(*handle.grid<float>(), shot, stock)),
                            median(run<true>(*handle.grid<float>(), shot, tuned))};
    std::fwrite(times, sizeof(float), 2, stdout);
    std::fwrite(stock.data(), sizeof(float), stock.size(), stdout);
    std::fwrite(tuned.data(), sizeof(float), tuned.size(), stdout);
}
