"""A rendered picture."""

import functools
import pathlib
import tempfile
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._errors import Error
from ._keywords import Path, path_of


class Picture:
    """Row 0 is the top. Its layers are drawn when they are first used, for the pose that the picture has."""

    def __init__(self, native: _native.Picture, with_layers: Callable[[bool], _native.Picture]) -> None:
        """Use `Renderer.render`. `with_layers` is told whether all the samples are needed."""
        self._native = native
        self._with_layers = functools.cache(with_layers)

    @property
    def rgba(self) -> NDArray[np.float32]:
        """Height × width × 4 floats, linear and premultiplied. It cannot be written."""
        return self._native.rgba().reshape(*self._native.size()[::-1], 4)

    @functools.cached_property
    def _layers(self) -> NDArray[np.float32]:
        return self._with_layers(False).layers().reshape(*self._native.size()[::-1], 7)

    @property
    def depth(self) -> NDArray[np.float32]:
        """From the eye along the camera's axis, in world units. It is infinite where nothing shows."""
        return self._layers[..., 0]

    @property
    def normal(self) -> NDArray[np.float32]:
        """Height × width × 3, in world space. It is 0 where nothing shows."""
        return self._layers[..., 1:4]

    @property
    def rest(self) -> NDArray[np.float32]:
        """Height × width × 3: where each pixel's matter lies at rest. It is 0 where nothing shows."""
        return self._layers[..., 4:]

    @functools.cached_property
    def albedo(self) -> NDArray[np.float32]:
        """Height × width × 3: the stored colours, linear and premultiplied, for a denoiser."""
        floats = self._with_layers(True).albedo()
        if floats.size == 0:
            raise Error("a projection or a view that explains has no albedo; render it lit, unlit or traced")
        return floats.reshape(*self._native.size()[::-1], 3)

    def save(self, path: Path, bit_depth: int = 8) -> None:
        """Writes a .png of 8 or 16 bits a channel, or an .exr with the layers."""
        if bit_depth not in (8, 16):
            raise Error(f"bit_depth is {bit_depth!r}; give 8 or 16")
        is_exr = path_of(path).lower().endswith(".exr")
        (self._with_layers(True) if is_exr else self._native).save(path_of(path), bit_depth == 16)

    def _repr_png_(self) -> bytes:
        """Jupyter shows this."""
        with tempfile.TemporaryDirectory() as folder:
            path = pathlib.Path(folder, "picture.png")
            self.save(path)
            return path.read_bytes()

    def __repr__(self) -> str:
        return "<shellvox.Picture of {} × {} pixels>".format(*self._native.size())
