"""Long work, beside other threads, signals and processes."""

import io
import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import shellvox as sv


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture(autouse=True)
def hear_ctrl_c():
    """A shell starts a job in the background with the signal ignored."""
    old = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, old)


def test_long_work_shows_a_bar_lets_threads_run_and_hears_ctrl_c(scan, monkeypatch):
    renderer = sv.Renderer(sv.Model(scan), "cpu")
    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    sent = []

    def interrupt():
        deadline = time.monotonic() + 60
        while "%" not in terminal.getvalue() and time.monotonic() < deadline:
            time.sleep(0.01)
        sent.append(time.monotonic())
        os.kill(os.getpid(), signal.SIGINT)

    threading.Thread(target=interrupt).start()
    with pytest.raises(KeyboardInterrupt):
        renderer.render(size=(160, 160), samples=4096)
    assert time.monotonic() - sent[0] < 1 and "rendering" in terminal.getvalue()
    # The samples that were left would take minutes.
    assert renderer.render(size=(8, 8)).rgba.any() and time.monotonic() - sent[0] < 10


def test_threads_may_share_a_renderer(scan, backend):
    renderer = sv.Renderer(sv.Model(scan), backend)

    def draw(side):
        return renderer.render(size=(side, 16)).rgba

    with ThreadPoolExecutor(4) as pool:
        assert all(np.array_equal(found, draw(side)) for side, found in enumerate(pool.map(draw, range(8, 16)), 8))


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_process_is_told_why_it_cannot_work(scan):
    with multiprocessing.get_context("fork").Pool(1) as pool, pytest.raises(sv.Error, match="spawn"):
        pool.apply_async(sv.Volume, (scan.array.copy(),)).get(timeout=60)


def test_ctrl_c_ends_the_wheels_command(scan, tmp_path):
    scan.save(tmp_path / "ct.nii")
    words = [sys.executable, "-m", "shellvox", "view", tmp_path / "ct.nii", "--serve", "0", "--backend", "cpu"]
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout.readline().startswith("http://127.0.0.1")
            server.send_signal(signal.SIGINT)
            assert server.wait(10) == -signal.SIGINT
        finally:
            server.kill()
