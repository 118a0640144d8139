// Writes a ball of fog in every quantization to one file, and prints the voxels as read.py would.

#include <cstdio>
#include <nanovdb/util/IO.h>
#include <nanovdb/util/Primitives.h>

template <class Stored> static void add(std::ostream &file, const char *name, const char *before) {
    const auto handle =
        nanovdb::createFogVolumeSphere<float, Stored>(4.0f, {1.0f, -2.5f, 0.3f}, 0.25, 3.0, {0.5, 1.0, -2.0}, name);
    nanovdb::io::writeGrid(file, handle);
    const auto &grid = *handle.template grid<Stored>();
    std::printf("%s{\"name\":\"%s\",\"kind\":\"\",\"voxels\":[", before, name);
    const char *comma = "";
    for (auto at = grid.indexBBox().begin(); at; ++at) {
        const float value = grid.tree().getValue(*at);
        if (!grid.tree().isActive(*at) || value == 0.0f) continue;
        const auto centre = grid.indexToWorld((*at).asVec3d());
        std::printf("%s[[%f,%f,%f],[%.9g]]", comma, centre[0], centre[1], centre[2], value);
        comma = ",";
    }
    std::printf("]}");
}

int main(int, char **arguments) {
    std::ofstream file(arguments[1], std::ios::binary);
    add<float>(file, "float", "[");
    add<nanovdb::Fp4>(file, "Fp4", ",");
    add<nanovdb::Fp8>(file, "Fp8", ",");
    add<nanovdb::Fp16>(file, "Fp16", ",");
    add<nanovdb::FpN>(file, "FpN", ",");
    std::printf("]\n");
}
