"""Where the native program is."""

from pathlib import Path


def program() -> Path:
    """The nearest bin/rowhaul above this file: in the package, its prefix or its build folder."""
    for folder in Path(__file__).absolute().parents:
        if (found := folder / "bin/rowhaul").is_file():
            return found
    raise FileNotFoundError(f"there is no bin/rowhaul in or above {Path(__file__).parent}")
