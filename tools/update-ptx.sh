#!/usr/bin/env bash
# Regenerates kernels/shellvox.ptx and prints each kernel's registers and spills.
# Needs Linux and pip, but no GPU and no CUDA toolkit.
set -euo pipefail
cd "$(dirname "$0")/.."

tools=$PWD/target/nvidia-12.1
if [ ! -x "$tools/nvidia/cuda_nvcc/bin/ptxas" ]; then
    python3 -m pip install --quiet --target "$tools" nvidia-cuda-nvrtc-cu12==12.1.105 nvidia-cuda-nvcc-cu12==12.1.105
fi
LD_LIBRARY_PATH=$tools/nvidia/cuda_nvrtc/lib cargo run --quiet --example update-ptx
"$tools/nvidia/cuda_nvcc/bin/ptxas" -v -arch=sm_90 -o "$tools/shellvox.cubin" kernels/shellvox.ptx 2>&1 |
    grep -oE "entry function '[a-z_]+'|[0-9]+ bytes (stack frame|spill stores)|[0-9]+ registers" | paste - - - -
