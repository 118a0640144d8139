"""Traces a bent cloud in shellvox, and its exported volume in Mitsuba 3.

Usage: cloud.py SHELLVOX [--time], in an empty folder. It fails if the pictures differ. With --time, it compares how long
each takes to reach the same noise instead.
"""

import itertools
import pathlib
import subprocess
import sys
import time

import mitsuba as mi
import nrrd
import numpy as np

ALBEDO = np.array([0.97, 0.92, 0.8])
ANISOTROPY = 0.5
# The optical depth of a voxel whose value is 1.
DEPTH = 0.5
BOUNCES = 64
EYE, TARGET, FOV = (24, 34, 112), (0, 8, 0), 30


def shellvox(*words):
    model = "cloud.nrrd --mesh bent.obj --rest rest.obj --cage solid --align none"
    subprocess.run([sys.argv[1], words[0], *model.split(), *map(str, words[1:])], check=True, stdout=subprocess.DEVNULL)


def write_inputs():
    x, y, z = np.ogrid[-48:48, -20:20, -20:20]
    lumps = np.sin(x / 3.5 + 1) * np.sin(y / 3) * np.cos(z / 4 + x / 9)
    density = np.clip(1.6 * (1 - np.sqrt((x / 42) ** 2 + (y / 15) ** 2 + (z / 15) ** 2)) + 0.2 * lumps - 0.2, 0, 1)
    header = {"space dimension": 3, "space directions": np.eye(3), "space origin": (-48, -20, -20)}
    nrrd.write("cloud.nrrd", density.astype(np.float32), header)
    color = " ".join(map(str, 1.055 * ALBEDO ** (1 / 2.4) - 0.055))
    look = [f"{value} {color} {1 - np.exp(-DEPTH * value)}" for value in np.linspace(0, 1, 33)]
    pathlib.Path("look.txt").write_text("\n".join(look))

    rings = list(itertools.product(np.linspace(-44, 44, 17), np.arange(8) * np.pi / 4))
    rest = np.array([(along, 14 * np.cos(turn), 14 * np.sin(turn)) for along, turn in rings])
    radius, angle = 40 - rest[:, 1], rest[:, 0] / 40
    bent = np.stack([radius * np.sin(angle), 40 - radius * np.cos(angle), rest[:, 2]], 1)
    quads = [(n, n - n % 8 + (n + 1) % 8) for n in range(16 * 8)]
    faces = [f"f {a + 1} {b + 1} {b + 9} {a + 9}" for a, b in quads]
    for name, vertices in [("rest.obj", rest), ("bent.obj", bent)]:
        pathlib.Path(name).write_text("\n".join([*(f"v {x} {y} {z}" for x, y, z in vertices), *faces]))

    down, across = np.ogrid[0:1:128j, 0:1:256j]
    sun = np.exp(-((across - 0.9) ** 2 + (down - 0.25) ** 2 / 4) / 0.03**2)
    sky = 80 * sun[..., None] * (1, 0.9, 0.7) + (1 - down[..., None]) * (0.6, 0.8, 1.2)
    mi.Bitmap(sky.astype(np.float32)).write("sky.exr")


def ours(size, samples, seed=0):
    """The seed is that of the frame's time."""
    flags = f"--shading traced --look look.txt --environment sky.exr --backdrop off --anisotropy {ANISOTROPY}"
    flags += f" --bounces {BOUNCES} --size {size[0]}x{size[1]} --samples {samples} --fov {FOV} --level 0 --time {seed}"
    camera = ["--eye", ",".join(map(str, EYE)), "--target", ",".join(map(str, TARGET))]
    shellvox("render", *flags.split(), *camera, "--backend", "cpu", "-o", "ours.exr")
    return np.array(mi.Bitmap("ours.exr"))[..., :3].astype(np.float32)


def mitsubas_scene(size):
    density, header = nrrd.read("posed.nrrd")
    axes, place = header["space directions"].T, np.eye(4)
    place[:3, :3], place[:3, 3] = axes * density.shape, header["space origin"] - axes.sum(1) / 2
    box, transform = mi.ScalarTransform4f(place), mi.ScalarTransform4f()
    grid = mi.VolumeGrid(np.ascontiguousarray(density.T[..., None], np.float32))
    medium = {
        "type": "heterogeneous",
        "sigma_t": {"type": "gridvolume", "grid": grid, "to_world": box},
        "scale": DEPTH,
        "albedo": {"type": "rgb", "value": ALBEDO.tolist()},
        "phase": {"type": "hg", "g": ANISOTROPY},
    }
    return mi.load_dict(
        {
            "type": "scene",
            "integrator": {"type": "volpath", "max_depth": BOUNCES + 1, "hide_emitters": True},
            "sensor": {
                "type": "perspective",
                "fov": FOV,
                "fov_axis": "y",
                "to_world": transform.look_at(EYE, TARGET, (0, 1, 0)),
                "film": {"type": "hdrfilm", "width": size[0], "height": size[1], "rfilter": {"type": "box"}},
                "sampler": {"type": "independent"},
            },
            # Its pictures have +z in their middle.
            "sky": {"type": "envmap", "filename": "sky.exr", "to_world": transform.rotate((0, 1, 0), 90)},
            "cloud": {
                "type": "cube",
                "to_world": box @ transform.translate(0.5).scale(0.5),
                "bsdf": {"type": "null"},
                "interior": medium,
            },
        }
    )


def compare():
    size, samples = (24, 18), 2048
    found, expected = ours(size, samples), np.array(mi.render(mitsubas_scene(size), spp=samples))
    covered = expected.max(2) > 0.01
    ratios = found.sum((0, 1)) / expected.sum((0, 1))
    psnr = -10 * np.log10(np.mean((found - expected)[covered] ** 2))
    print(f"{covered.mean():.0%} covered, at a mean of {expected[covered].mean():.2f}: ratios {ratios}, {psnr:.1f} dB")
    assert covered.mean() > 0.2 and expected[covered].mean() > 0.2
    assert np.abs(ratios - 1).max() < 0.02 and psnr >= 32


def report_cost(name, render):
    """Noise falls with the root of the time, so the time for any noise is in proportion to this product."""
    render(0)
    began = time.monotonic()
    first, second = render(1), render(2)
    seconds, variance = (time.monotonic() - began) / 2, np.mean((first - second) ** 2) / 2
    print(f"{name}: {seconds:.2f} s, variance {variance:.3g}, product {seconds * variance:.3g}")


def time_both():
    size, samples = (192, 144), 64
    report_cost("shellvox", lambda seed: ours(size, samples, seed))
    for variant in ["scalar_rgb", "llvm_ad_rgb"]:
        mi.set_variant(variant)
        scene = mitsubas_scene(size)
        report_cost(variant, lambda seed, scene=scene: np.array(mi.render(scene, spp=samples, seed=seed)))


mi.set_variant("scalar_rgb")
write_inputs()
shellvox("export", "-o", "posed.nrrd")
time_both() if "--time" in sys.argv else compare()
