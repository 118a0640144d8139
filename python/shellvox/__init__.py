"""Animates huge voxel models in real time, on an NVIDIA GPU or on the CPU.

Arrays are indexed `[i, j, k]`, with channels last, and an affine takes indices to voxel centres, as in nibabel.
Keywords are named as the command line's flags are, with `_` for `-`, and have the same defaults. Warnings go to the
logger `shellvox`.
"""

from ._errors import Error
from ._model import Model
from ._native import VERSION
from ._picture import Picture
from ._render import Renderer
from ._stage import Camera, Light
from ._volume import Volume

__version__ = VERSION
__all__ = ["Camera", "Error", "Light", "Model", "Picture", "Renderer", "Volume"]
