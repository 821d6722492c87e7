"""The build backend that pip calls. It hands over to `./dev`, which sets up the toolchain.

scikit-build-core then runs in the toolchain's Python, so the result is the same whichever Python
asked for it.
"""

import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

Settings = dict[str, str | list[str]] | None


def build(kind: str, folder: str, settings: Settings) -> str:
    # pip isolates a build with these, which would hide the toolchain's own packages.
    environment = {name: text for name, text in os.environ.items() if not name.startswith("PYTHON")}
    with tempfile.TemporaryDirectory() as output:
        command = ["bash", "dev", kind, output, json.dumps(settings or {})]
        subprocess.run(command, env=environment, check=True)
        (built,) = Path(output).iterdir()
        shutil.move(built, Path(folder, built.name))
    return built.name


def build_wheel(
    wheel_directory: str, config_settings: Settings = None, metadata_directory: str | None = None
) -> str:
    return build("wheel", wheel_directory, config_settings)


def build_sdist(sdist_directory: str, config_settings: Settings = None) -> str:
    return build("sdist", sdist_directory, config_settings)
