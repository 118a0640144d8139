"""The tests are of the installed wheel. SHELLVOX_BACKEND=cuda runs them on a GPU."""

import os
import pathlib
import subprocess
import sys

import numpy as np
import pytest
import shellvox as sv

PROJECT = pathlib.Path(__file__).resolve().parents[2]


@pytest.fixture(scope="session")
def project():
    return PROJECT


@pytest.fixture(scope="session")
def backend():
    return os.environ.get("SHELLVOX_BACKEND", "cpu")


@pytest.fixture
def command(tmp_path):
    def run(*words, code=0):
        program = pathlib.Path(sys.executable).with_name("shellvox")
        done = subprocess.run([program, *map(str, words)], cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == code, done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def scan():
    """A CT of a ball, with bone off its middle."""
    at = np.indices((24, 20, 16)).transpose(1, 2, 3, 0)
    values = np.where(np.linalg.norm(at - (12, 10, 8), axis=-1) < 7, 40 + 3 * at[..., 0], -1000)
    values[np.linalg.norm(at - (14, 10, 8), axis=-1) < 3] = 900
    values += np.random.default_rng(0).integers(-20, 20, values.shape) * (values > -1000)
    return sv.Volume(values.astype(np.int16), np.eye(4))


@pytest.fixture(scope="session")
def box():
    """Six tetrahedra around that."""
    corners = np.array([(x, y, z) for z in (-1, 16) for y in (-1, 20) for x in (-1, 24)], float)
    return corners, np.array([(0, 1, 3, 7), (0, 1, 5, 7), (0, 2, 3, 7), (0, 2, 6, 7), (0, 4, 5, 7), (0, 4, 6, 7)])
