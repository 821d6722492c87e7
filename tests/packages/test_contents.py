"""What is in the wheel, and the check of licences."""

import json
import re
import sys
import zipfile

import pytest

from harness.servers import ROOT, TOOLCHAIN
from packages.user import VERSION, built, run

sys.path.append(str(ROOT / "package"))
import notices


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    with zipfile.ZipFile(built(f"rowhaul-{VERSION}-cp311-abi3-manylinux_2_28_*.whl")) as archive:
        archive.extractall(folder)
    return folder


def test_binaries_need_only_each_other_and_what_manylinux_promises(wheel):
    files = [file for file in wheel.rglob("*") if file.is_file()]
    binaries = [file for file in files if file.read_bytes().startswith(b"\x7fELF")]
    bundled = {file.name for file in binaries}
    listing = run("readelf", "-W", "--dynamic", "--dyn-syms", *binaries)

    outside = set(re.findall(r"Shared library: \[(.*)\]", listing)) - bundled
    glibc = {"libc", "libdl", "libm", "libpthread", "libresolv", "librt", "ld-linux-x86-64"}
    assert {name.split(".")[0] for name in outside} <= glibc | {"libgcc_s"}
    assert all("rowhaul" in name for name in re.findall(r"soname: \[(.*)\]", listing))
    assert all(name.startswith("rowhaul_") for name in re.findall(r" UNIQUE .* (\S+)", listing))
    assert " mysql_real_connect@" in listing, "a library under the LGPL keeps its interface"
    for path in re.findall(r"Library r(?:un)?path: \[(.*)\]", listing):
        assert all(folder.startswith("$ORIGIN/") for folder in path.split(":"))
    for library, newest in (("GLIBC", (2, 28)), ("GCC", (7, 0))):
        needed = re.findall(rf"@{library}_(\d+)\.(\d+)", listing)
        assert max((int(major), int(minor)) for major, minor in needed) <= newest


def test_no_library_looks_into_the_toolchain(wheel):
    libraries = list((wheel / "rowhaul/lib/rowhaul/shared").rglob("*.so*"))
    assert len(libraries) > 20
    assert [file for file in libraries if bytes(TOOLCHAIN.resolve()) in file.read_bytes()] == []


def test_each_bundled_package_has_its_notice(wheel):
    folder = wheel / f"rowhaul-{VERSION}.dist-info/licenses/third-party"
    listed = dict(
        re.findall(r"^(\S+) \S+ \S+: (.*)$", (folder / "THIRD-PARTY.txt").read_text(), re.M)
    )
    assert {"openssl", "libpq", "libarrow", "quickjs", "nanobind", "libstdcxx"} <= listed.keys()
    assert {name for name in listed if not (folder / name).is_dir()} == {"libsqlite"}
    assert "GNU GENERAL PUBLIC LICENSE" in (folder / "libstdcxx/COPYING3").read_text()
    lesser = {name for name, licence in listed.items() if "LGPL" in licence}
    assert lesser == {"keyutils", "libiconv", "mariadb-connector-c", "unixodbc"}


@pytest.fixture
def gather(tmp_path):
    """Gathers the notices of a made-up environment in which one package is as given."""

    def add(name, licence, has_text):
        texts = tmp_path / f"cache/{name}/info/licenses"
        texts.mkdir(parents=True)
        if has_text:
            (texts / "LICENSE").write_text(f"The terms of {name}")
        record = {"name": name, "version": "1", "build": "0", "license": licence}
        record |= {"files": [f"lib/{name}.so"], "extracted_package_dir": str(texts.parents[1])}
        (tmp_path / f"conda-meta/{name}.json").write_text(json.dumps(record))

    def gather(name, licence, has_text=True, library="shared"):
        (tmp_path / "conda-meta").mkdir()
        for other in {"shared", *notices.COMPILED_IN} - {name}:
            add(other, "MIT", True)
        add(name, licence, has_text)
        notices.write_notices(tmp_path, [tmp_path / f"lib/{library}.so"], tmp_path / "notices")
        return tmp_path / "notices"

    return gather


def test_a_shared_library_may_be_under_the_lesser_gpl(gather):
    assert (
        gather("shared", "LGPL-2.1-only") / "shared/LICENSE"
    ).read_text() == "The terms of shared"


@pytest.mark.parametrize(
    ("package", "complaint"),
    [
        (("shared", "GPL-3.0-only"), "shared has the licence 'GPL-3.0-only'"),
        (("shared", "MIT AND GPL-2.0-or-later"), "shared has the licence"),
        (("shared", ""), "shared has the licence"),
        (("quickjs", "LGPL-2.1-only"), "quickjs has the licence"),
        (("shared", "MIT", False), "text of shared is missing"),
        (("shared", "MIT", True, "stray"), "stray.so belongs to no conda package"),
    ],
)
def test_what_may_not_be_shipped_fails_the_build(gather, package, complaint):
    with pytest.raises(notices.LicenceError, match=complaint):
        gather(*package)
