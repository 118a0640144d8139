"""The one exception."""


class Error(Exception):
    """Bad input, or a failure of a device or a disk. The message names the file, the cause and a remedy."""

    __module__ = "shellvox"
