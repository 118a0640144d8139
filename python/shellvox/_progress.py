"""The progress bar of long work. The native module makes one after a second."""

from tqdm.auto import tqdm


class Bar:
    """It shows on a terminal and in Jupyter, and not in a log file."""

    def __init__(self, job: str) -> None:
        self._bar = tqdm(desc=job, total=1.0, leave=False, disable=None, miniters=0, bar_format="{desc}: {elapsed}")

    def show(self, share: float) -> None:
        """Work that cannot tell its share gives 0."""
        if share > 0:
            self._bar.bar_format = "{l_bar}{bar}| {remaining} left"
        self._bar.update(share - self._bar.n)

    def close(self) -> None:
        self._bar.close()
