"""Cameras and lights."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ._arrays import triple
from ._keywords import number_of


@dataclass(frozen=True)
class Camera:
    """A right-handed camera. What is None is left to the model, which frames its whole animation.

    `fov` is the vertical field of view in degrees, by default 30. `ortho` is the height that an orthographic lens sees.
    """

    eye: ArrayLike | None = None
    target: ArrayLike | None = None
    up: ArrayLike | None = None
    fov: float | None = None
    ortho: float | None = None


@dataclass(frozen=True)
class Light:
    """Made by `sun`, `point` or `sky`. A colour is one linear number or three: what white shows that faces it."""

    kind: str
    vector: tuple[float, ...]
    color: tuple[float, ...]
    shadows: bool
    angle: float | None = None

    @classmethod
    def sun(
        cls, toward: ArrayLike, color: ArrayLike = 1.0, shadows: bool = True, angle: float | None = None
    ) -> "Light":
        """Light from far away in a direction. `angle` is its width in a traced picture, by default 4 degrees."""
        width = None if angle is None else number_of(angle, "angle")
        return cls("sun", triple(toward, "the direction"), _color(color), bool(shadows), width)

    @classmethod
    def point(cls, position: ArrayLike, color: ArrayLike = 1.0, shadows: bool = True) -> "Light":
        """Light from a place. The colour holds at one unit from it, and falls with the square of the distance."""
        return cls("point", triple(position, "the position"), _color(color), bool(shadows))

    @classmethod
    def sky(cls, color: ArrayLike = 1.0, up: ArrayLike | None = None) -> "Light":
        """Light from all around, and most from above. `up` becomes the scene's."""
        return cls("sky", triple((0, 0, 0) if up is None else up, "up"), _color(color), False)


def _color(value: ArrayLike) -> tuple[float, ...]:
    return triple(np.full(3, value) if np.isscalar(value) else value, "the colour")
