"""Draws models."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from . import _native
from ._errors import Error
from ._keywords import number_of, spelt
from ._model import Model
from ._picture import Picture
from ._stage import Camera, Light


@dataclass(frozen=True)
class Take:
    """All that decides a picture, beside its scene."""

    keywords: dict[str, str]
    time: float | None
    shutter: float
    background: tuple[int, ...] | None
    lights: list[Light] | None


class Renderer:
    """Models on a device, with a cache of their bricks. Threads may share it, and then take turns."""

    models: list[Model]
    """What it draws, each in the pose that it has at the time. Others may be put here."""

    def __init__(self, model: Model | Sequence[Model], backend: str = "auto", **keywords: object) -> None:
        """`backend` is 'cuda', 'cpu' or 'auto'. The keywords are `device` and `cache`."""
        self.models = list(model) if isinstance(model, Sequence) else [model]
        self._native = _native.Renderer(self._scene(), spelt({"backend": backend, **keywords}))

    def _scene(self) -> _native.Scene:
        if not all(isinstance(model, Model) for model in self.models):
            raise Error("only models can be drawn; give a Model, such as Model(volume), or a list of them")
        scenes = [model._scene for model in self.models]
        return scenes[0] if len(scenes) == 1 else _native.Scene.join(scenes)

    @property
    def backend(self) -> str:
        """'cuda' or 'cpu'."""
        return self._native.backend

    @property
    def device(self) -> str:
        """The name of the GPU or the processor."""
        return self._native.device

    def render(
        self,
        camera: Camera | str | None = None,
        *,
        size: Sequence[int] | None = None,
        shading: str | None = None,
        time: float | None = None,
        shutter: float = 0.0,
        background: str | None = None,
        lights: Sequence[Light] | None = None,
        **keywords: object,
    ) -> Picture:
        """The picture that `shellvox render` saves.

        `camera` may be the name of one in the mesh's glTF or FBX file. `size` is the width and the height. `time` is in
        seconds, and by default the first frame, or all of a field. `shutter` is a share of a frame, and `background` a
        colour such as '#20242c'. With no `lights`, the usual ones follow the camera. The keywords are the picture's
        other flags, such as `samples`, `cut`, `ground`, `environment` and `aperture`. If the last call differed
        only in having fewer `samples`, just the new ones are drawn.
        """
        if not isinstance(camera, Camera | str | None):
            raise Error(f"the camera is a {type(camera).__name__}; give a Camera or a name")
        if lights is not None and not (isinstance(lights, Sequence) and all(isinstance(it, Light) for it in lights)):
            raise Error(f"lights is {lights!r}; give a list such as [Light.sun((1, 2, 3))]")
        placed = vars(camera) if isinstance(camera, Camera) else {"camera": camera}
        take = Take(
            spelt({**placed, "size": size, "shading": shading, **keywords}),
            None if time is None else number_of(time, "time"),
            number_of(shutter, "shutter"),
            _background(background),
            None if lights is None else list(lights),
        )
        native, scene = self._native, self._scene()
        one_sample = replace(take, keywords={**take.keywords, "samples": "1"}, shutter=0.0)
        return Picture(
            native.render(scene, take, False),
            lambda is_whole: native.render(scene, take if is_whole else one_sample, True),
        )

    def __repr__(self) -> str:
        return f"<shellvox.Renderer on {self.device}>"


def _background(color: object) -> tuple[int, ...] | None:
    if color is None or (isinstance(color, str) and color == "transparent"):
        return None
    if not (isinstance(color, str) and re.fullmatch("#?[0-9a-fA-F]{6}", color)):
        raise Error(f"the background is {color!r}; write 'transparent', or a colour such as '#20242c'")
    return tuple(bytes.fromhex(color.lstrip("#")))
