"""Blender's lights, at the brightness that Cycles gives them."""

import math

import bpy
import numpy as np
import shellvox as sv
from numpy.typing import NDArray

# The sky is the eighth.
MAX_LAMPS = 7
# What a white surface shows that faces a light of strength 1, at one metre from a lamp.
SHOWN = {"SUN": 1 / math.pi, "POINT": 0.25 / math.pi**2, "SPOT": 0.25 / math.pi**2, "AREA": 1 / math.pi**2}


def lamp(light: bpy.types.Light, matrix: NDArray[np.float64]) -> sv.Light:
    """A spot or an area shines as a point does, in all directions."""
    color = np.maximum(np.array(light.color) * light.energy * 2 ** getattr(light, "exposure", 0), 0) * SHOWN[light.type]
    if light.type == "SUN":
        return sv.Light.sun(matrix[:3, 2], color, light.use_shadow, min(math.degrees(light.angle), 180))
    return sv.Light.point(matrix[:3, 3], color, light.use_shadow)


def strongest(lamps: list[sv.Light], place: NDArray[np.float64]) -> list[sv.Light]:
    """As many as can be drawn, by their light at a place."""

    def strength(light: sv.Light) -> float:
        distance = math.dist(light.vector, place) if light.kind == "point" else 1.0
        return sum(light.color) / max(distance, 1e-6) ** 2

    return lamps if len(lamps) <= MAX_LAMPS else sorted(lamps, key=strength, reverse=True)[:MAX_LAMPS]
