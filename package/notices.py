"""Checks the licences of the conda packages that rowhaul ships parts of, and gathers the texts."""

import json
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

GCC_RUNTIME = "GPL-3.0-only WITH GCC-exception-3.1"
#: SQLite's. It is in the public domain, and its package has no text.
BLESSING = "blessing"
PERMISSIVE = {
    "Apache-2.0",
    "BSD-2-Clause",
    "BSD-3-Clause",
    "BSD-3-Clause-Attribution",
    "MIT",
    "OLDAP-2.8",
    "PostgreSQL",
    "Zlib",
    "bzip2-1.0.6",
    "curl",
    BLESSING,
    GCC_RUNTIME,
}
#: Allowed only for shared libraries, which a user can replace.
LESSER_GPL = {"LGPL-2.1-only", "LGPL-2.1-or-later"}
#: Headers and static libraries.
COMPILED_IN = ("cli11", "cpp-httplib", "nanobind", "nlohmann_json", "quickjs")

PREFACE = """\
rowhaul includes parts of the conda-forge packages below. Each has its licence in the folder of its
name. The recipe inside each conda-forge package names its sources and holds the patches to them.

"""
ON_SHARED_LIBRARIES = """\
The shared libraries are in lib/rowhaul/shared. They are stripped, and their names, run paths and
default folders are changed. You may replace those under the LGPL with compatible builds under the
same file names. The symbols of all others, such as OpenSSL's, have the prefix rowhaul_, which
`patchelf --rename-dynamic-symbols` can add to a replacement that uses them. package/bundle.py in
rowhaul's source makes all these changes.

"""


class LicenceError(Exception):
    pass


@dataclass(frozen=True, order=True)
class Package:
    name: str
    version: str
    build: str
    licence: str
    #: Where the installer unpacked it. Licence texts are not installed into the environment.
    unpacked: Path


class Environment:
    def __init__(self, prefix: Path) -> None:
        self.prefix = prefix
        self.packages: dict[str, Package] = {}
        self.owners: dict[Path, Package] = {}
        for path in prefix.glob("conda-meta/*.json"):
            record = json.loads(path.read_bytes())
            name, version, build = (record[key] for key in ("name", "version", "build"))
            unpacked = Path(record["extracted_package_dir"])
            package = Package(name, version, build, record.get("license", ""), unpacked)
            self.packages[name] = package
            self.owners |= {prefix / file: package for file in record["files"]}

    def owner(self, file: Path) -> Package:
        if package := self.owners.get(file.resolve()):
            return package
        raise LicenceError(f"{file} belongs to no conda package, so its licence is unknown")

    def texts(self, package: Package) -> dict[Path, Path]:
        """Its licence files, by the names they are to have."""
        if package.licence == GCC_RUNTIME:
            # GCC's packages have only the exception, so the GPL itself comes from binutils.
            gpl = self.owner(self.prefix / "bin/strip").unpacked / "info/licenses/COPYING3"
            exception = self.prefix / "share/licenses/libstdc++/RUNTIME.LIBRARY.EXCEPTION"
            return {Path(file.name): file for file in (gpl, exception)}
        folder = package.unpacked / "info/licenses"
        return {file.relative_to(folder): file for file in folder.rglob("*") if file.is_file()}


def check(package: Package, allowed: set[str]) -> Package:
    if package.licence not in allowed:
        raise LicenceError(
            f"{package.name} has the licence '{package.licence}', which package/notices.py does"
            " not allow for the way it is linked"
        )
    return package


def write_notices(prefix: Path, libraries: list[Path], folder: Path) -> None:
    environment = Environment(prefix)
    packages = {check(environment.owner(file), PERMISSIVE | LESSER_GPL) for file in libraries}
    packages |= {check(environment.packages[name], PERMISSIVE) for name in COMPILED_IN}
    for package in packages:
        texts = environment.texts(package)
        if package.licence != BLESSING and not (texts and all(map(Path.is_file, texts.values()))):
            raise LicenceError(
                f"the licence text of {package.name} is missing from {package.unpacked}; if the"
                " package cache was cleaned, delete .toolchain and build again"
            )
        for name, file in texts.items():
            copy = folder / package.name / name
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy)
    lines = (f"{p.name} {p.version} {p.build}: {p.licence}\n" for p in sorted(packages))
    preface = PREFACE + ON_SHARED_LIBRARIES if libraries else PREFACE
    (folder / "THIRD-PARTY.txt").write_text(preface + "".join(lines))


if __name__ == "__main__":
    # For the conda package, which bundles nothing.
    write_notices(Path(sys.prefix), [], Path(sys.argv[1]))
