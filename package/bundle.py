"""Makes an installed rowhaul independent of the toolchain, by copying in the libraries it needs.

`cmake --install` runs this with the toolchain's Python:

    bundle.py PREFIX NOTICES_FOLDER

auditwheel does not do this job: it leaves libstdc++ to the system, and knows nothing of plugins
or of the paths that conda writes into libraries.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from elf import demote_unique_symbols, rewrite_strings
from notices import LicenceError, write_notices

TOOLCHAIN = Path(sys.prefix).resolve()
#: What every Linux with glibc has. A second libgcc_s would be a second unwinder in the process.
SYSTEM = (
    "ld-linux",
    "libc.",
    "libdl.",
    "libm.",
    "libpthread.",
    "libresolv.",
    "librt.",
    "libgcc_s.",
)
#: The defaults that conda points into the toolchain, and where they point in the bundle.
PATHS = {
    # OpenSSL trusts both: Red Hat and its kin keep the file, the other systems the folder.
    "/ssl/cert.pem": "/etc/pki/tls/cert.pem",
    "/ssl/certs": "/etc/ssl/certs",
    # Of libpq's pg_service.conf.
    "/etc": "/etc",
    # The loader expands this when Connector/C opens a plugin.
    "/lib/mariadb/plugin": "$ORIGIN/mariadb",
}
#: For all other paths. The system's openssl.cnf and plugins are made for other builds, and a path
#: that someone could create would let them supply code.
NOWHERE = b"/dev/null"


def tool(name: str, *arguments: str | Path) -> str:
    return subprocess.check_output([TOOLCHAIN / "bin" / name, *arguments], text=True)


def needs(file: Path) -> list[str]:
    names = tool("patchelf", "--print-needed", file).split()
    return [name for name in names if not name.startswith(SYSTEM)]


def find_library(name: str) -> Path:
    for folder in ("lib", "lib/mariadb"):
        if (file := TOOLCHAIN / folder / name).exists():
            return file
    sys.exit(f"bundle.py: {name} is needed, but is not in {TOOLCHAIN}")


def libraries_of(files: list[Path]) -> dict[str, Path]:
    found: dict[str, Path] = {}
    waiting = list(files)
    while waiting:
        for name in set(needs(waiting.pop())) - found.keys():
            found[name] = find_library(name)
            waiting.append(found[name])
    return found


def own_name(name: str) -> str:
    """A soname that no other copy of the library in the process has."""
    return name.replace(".so", "-rowhaul.so", 1)


def relocated(text: bytes) -> bytes:
    prefix = os.fsencode(TOOLCHAIN)
    known = PATHS.get(os.fsdecode(text.removeprefix(prefix)))
    return known.encode() if known else text.replace(prefix, NOWHERE)


def copy_library(source: Path, copy: Path) -> None:
    copy.parent.mkdir(parents=True, exist_ok=True)
    tool("strip", "--strip-unneeded", source, "-o", copy)
    image = bytearray(copy.read_bytes())
    rewrite_strings(image, os.fsencode(TOOLCHAIN), relocated)
    copy.write_bytes(image)


def relink(file: Path, folders: list[Path], *options: str) -> None:
    """Makes `file` look for its libraries under their new names, and only in `folders`."""
    image = bytearray(file.read_bytes())
    demote_unique_symbols(image)
    file.write_bytes(image)
    renames = [word for name in needs(file) for word in ("--replace-needed", name, own_name(name))]
    if renames or options:
        tool("patchelf", *renames, *options, file)
    path = ":".join(f"$ORIGIN/{os.path.relpath(folder, file.parent)}" for folder in folders)
    tool("patchelf", "--set-rpath", path, file)


def bundle(prefix: Path, notices: Path) -> None:
    ours = [prefix / "bin/rowhaul", prefix / "lib/librowhaul_arrow.so", *prefix.glob("_native.*so")]
    # Connector/C loads these to sign in. remote_io would let it read files from URLs.
    plugins = [file for file in TOOLCHAIN.glob("lib/mariadb/plugin/*") if file.stem != "remote_io"]
    libraries = libraries_of(ours + plugins)
    write_notices(TOOLCHAIN, [*libraries.values(), *plugins], notices)

    shared = prefix / "lib/rowhaul/shared"
    if shared.exists():
        shutil.rmtree(shared)
    for name, source in libraries.items():
        copy_library(source, shared / own_name(name))
        relink(shared / own_name(name), [shared], "--set-soname", own_name(name))
    for source in plugins:
        copy_library(source, shared / "mariadb" / source.name)
        relink(shared / "mariadb" / source.name, [shared])
    for file in ours:
        relink(file, [shared, prefix / "lib"])


if __name__ == "__main__":
    try:
        bundle(Path(sys.argv[1]), Path(sys.argv[2]))
    except LicenceError as error:
        sys.exit(f"bundle.py: {error}")
