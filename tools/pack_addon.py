"""Zips the Blender add-on, with the wheels that it needs, for this machine's platform."""

import argparse
import json
import pathlib
import platform
import subprocess
import sys
import tempfile
import zipfile

PROJECT = pathlib.Path(__file__).resolve().parents[1]
ADDON = PROJECT / "python" / "blender"
MANIFEST = "blender_manifest.toml"


def blender_platform() -> str:
    system = {"Darwin": "macos"}.get(platform.system(), platform.system().lower())
    return f"{system}-{'arm64' if platform.machine().lower() in ('arm64', 'aarch64') else 'x64'}"


def pack(package: pathlib.Path, output: pathlib.Path) -> None:
    """`package` is the project or a wheel of it. Blender has NumPy already."""
    with tempfile.TemporaryDirectory() as folder:
        wanted = [str(package), "tqdm", *(["colorama"] if platform.system() == "Windows" else [])]
        subprocess.run([sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", folder, *wanted], check=True)
        wheels = sorted(pathlib.Path(folder).glob("*.whl"))
        version = next(wheel.name.split("-")[1] for wheel in wheels if wheel.name.startswith("shellvox-"))
        keys = {"version": version, "platforms": [blender_platform()], "wheels": [f"./wheels/{w.name}" for w in wheels]}
        manifest = (ADDON / MANIFEST).read_text() + "".join(f"{key} = {json.dumps(it)}\n" for key, it in keys.items())
        output.parent.mkdir(parents=True, exist_ok=True)
        with zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr(MANIFEST, manifest)
            for file in [*sorted(ADDON.glob("*.py")), *sorted(PROJECT.glob("LICENSE-*"))]:
                archive.write(file, file.name)
            for wheel in wheels:
                archive.write(wheel, f"wheels/{wheel.name}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--wheel", type=pathlib.Path, help="a wheel of shellvox [default: build one]")
    parser.add_argument("-o", "--output", type=pathlib.Path, default=pathlib.Path("out/shellvox-blender.zip"))
    arguments = parser.parse_args()
    pack((arguments.wheel or PROJECT).resolve(), arguments.output)
    print(arguments.output)


if __name__ == "__main__":
    main()
