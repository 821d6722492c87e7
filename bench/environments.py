"""Peers' programs, each installed by name into a folder of its own under build/peers."""

import shutil
import sys
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path

from bench.measure import Failure, measure
from harness.servers import ROOT


@dataclass(frozen=True)
class Environment(ABC):
    name: str
    packages: tuple[str, ...]

    @property
    def folder(self) -> Path:
        return ROOT / "build/peers" / self.name

    def install(self) -> None:
        """Costs nothing once the packages are there, so a contender's `prepare` may call it."""
        stamp, wanted = self.folder / "installed.txt", "\n".join(self.packages)
        if stamp.exists() and stamp.read_text() == wanted:
            return
        print(f"installing {' '.join(self.packages)}", file=sys.stderr)
        shutil.rmtree(self.folder, ignore_errors=True)
        self.folder.mkdir(parents=True)
        try:
            self.fetch()
        except Failure as error:
            raise Failure(f"could not be installed: {error}") from None
        stamp.write_text(wanted)

    @abstractmethod
    def fetch(self) -> None: ...


class PythonEnvironment(Environment):
    """A virtual environment; `packages` are pip's requirements."""

    def program(self, name: str = "python") -> str:
        return str(self.folder / "bin" / name)

    def fetch(self) -> None:
        measure([sys.executable, "-m", "venv", str(self.folder)])
        measure([self.program("pip"), "install", "--quiet", *self.packages])


class DebianEnvironment(Environment):
    """Debian's packages, unpacked and not installed. They use the system's libraries."""

    def program(self, name: str) -> str:
        return str(self.folder / "usr/bin" / name)

    def fetch(self) -> None:
        measure(["env", "-C", str(self.folder), "apt-get", "-qq", "download", *self.packages])
        for archive in self.folder.glob("*.deb"):
            measure(["dpkg", "--extract", str(archive), str(self.folder)])
            archive.unlink()
