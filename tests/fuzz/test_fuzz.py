"""Runs libFuzzer, with a fixed seed, on what real servers have sent and on sample files.

For a long run, set FUZZ_RUNS and FUZZ_SEED.
"""

import json
import os
import re
import struct
import subprocess

import pytest

from files import test_dialects, test_documents, test_footers, test_headers, workbooks
from harness.databases import database_on
from harness.servers import ROOT
from sync.conftest import log_server  # noqa: F401

POSTGRES_COLUMNS = {
    "int PRIMARY KEY": "1",
    "boolean": "true",
    "bigint": "-5",
    "real": "0.1",
    "float8": "'NaN'",
    "numeric(12,3)": "-12.5",
    "numeric": "1e40",
    "date": "'0044-03-15 BC'",
    "time": "'24:00'",
    "timestamp": "'12345-01-01'",
    "timestamptz": "now()",
    "text": "'é'",
    "bytea": "'\\x00ff'",
    "uuid": "gen_random_uuid()",
    "jsonb": "'[1]'",
    "varbit": "'101'",
    "money": "3",
}
MYSQL_COLUMNS = {
    "int PRIMARY KEY": "1",
    "bigint unsigned": "5",
    "float": "0.1",
    "double": "2",
    "decimal(12,3)": "-12.5",
    "decimal(65,30)": "1.25",
    "year": "2000",
    "date": "'2020-02-02'",
    "time(3)": "'-01:00:00.5'",
    "datetime(6)": "now(6)",
    "timestamp(1) NULL": "now()",
    "bit(10)": "5",
    "binary(4)": "'a'",
    "varchar(300)": "'é'",
    "blob": "'b'",
    "enum('a','b')": "'b'",
    "set('a','b')": "'a,b'",
    "json": "JSON_OBJECT('a', JSON_ARRAY(1, 70000, 0.5e0, 1.50, now(), x'00', 's', NULL))",
}


def change_table(database, columns):
    database.run(f"INSERT INTO t VALUES ({', '.join(columns.values())})")
    database.run("UPDATE t SET c0 = 2", "DELETE FROM t", "TRUNCATE t")


def create_table(database, columns):
    database.create("t", ", ".join(f"c{i} {kind}" for i, kind in enumerate(columns)))


def framed(messages):
    return b"".join(struct.pack("<H", len(each)) + each for each in messages)


def fuzz(name, inputs, tmp_path, reaching):
    """An input is bytes, or a list of messages. `reaching` is a function that they must get to."""
    for number, each in enumerate(inputs):
        (tmp_path / str(number)).write_bytes(each if isinstance(each, bytes) else framed(each))

    def run(*options):
        program = ROOT / f"build/fuzz/bin/fuzz_{name}"
        # A child's peak memory starts at its parent's, so a small one stands between.
        command = ["timeout", "--foreground", "0", program, *options, "."]
        done = subprocess.run(
            command, cwd=tmp_path, capture_output=True, text=True, errors="replace"
        )
        assert done.returncode == 0, done.stderr[-5000:]
        return done.stderr

    assert re.search(f"^COVERED_FUNC.*{reaching}", run("-runs=0", "-print_coverage=1"), re.M)
    run(
        f"-seed={os.environ.get('FUZZ_SEED', 1)}",
        f"-runs={os.environ.get('FUZZ_RUNS', 5_000)}",
        "-timeout=10",
    )


@pytest.fixture
def postgres(log_server):  # noqa: F811
    database = database_on(log_server("postgres"))
    create_table(database, POSTGRES_COLUMNS)
    yield database
    database.drop()


def test_binary_copy(postgres, tmp_path):
    postgres.run(f"INSERT INTO t VALUES ({', '.join(POSTGRES_COLUMNS.values())})")
    with postgres.connection.cursor().copy("COPY t TO STDOUT (FORMAT binary)") as copy:
        data = b"".join(copy)
    fuzz("binary_copy", [[data[21:-2]]], tmp_path, reaching="decode_bits")


def test_pgoutput(postgres, tmp_path):
    postgres.run(
        "CREATE PUBLICATION p FOR TABLE t",
        "SELECT pg_create_logical_replication_slot('s', 'pgoutput')",
    )
    change_table(postgres, POSTGRES_COLUMNS)
    found = postgres.query(
        "SELECT data FROM pg_logical_slot_get_binary_changes("
        "'s', NULL, NULL, 'proto_version', '1', 'publication_names', 'p')"
    )
    table = struct.pack(">I", postgres.value("SELECT 't'::regclass::oid"))
    messages = [data.replace(table, struct.pack(">I", 1)) for (data,) in found]
    fuzz("pgoutput", [messages], tmp_path, reaching="decode_bytea")


def logged_events(database, compression):
    """Without their checksums, which no changed input would have."""
    database.run(
        "DROP DATABASE IF EXISTS fuzz", "CREATE DATABASE fuzz CHARACTER SET utf8mb4", "USE fuzz"
    )
    create_table(database, MYSQL_COLUMNS)
    with database.server_settings(binlog_checksum="NONE"):
        database.run(f"SET {compression}")
        change_table(database, MYSQL_COLUMNS)
        database.run("ALTER TABLE fuzz.t /*!50000 ADD INDEX (c1), */ RENAME COLUMN c2 TO `x`")
        data = (database.server.data / database.query("SHOW BINARY LOGS")[-1][0]).read_bytes()[4:]
    while data:
        (size,) = struct.unpack_from("<I", data, 9)
        yield data[:size]
        data = data[size:]


def test_binlog(log_server, tmp_path):  # noqa: F811
    inputs = []
    for engine, compression in [
        ("mysql", "binlog_transaction_compression"),
        ("mariadb", "GLOBAL log_bin_compress"),
    ]:
        database = database_on(log_server(engine))
        inputs += [[*logged_events(database, f"{compression} = {on}")] for on in ("ON", "OFF")]
        database.drop()
    fuzz("binlog", inputs, tmp_path, reaching="format_binary_json")


def test_csv(tmp_path):
    texts = [*test_headers.ORDINARY.values(), *map("".join, test_footers.FOOTERS.values())]
    texts += ['A,,B,\na,b,a,d\n1,NA,"x",31.01.2025,\n2,"1,5",1e5,10:30:00,\n']
    inputs = [bytes([options]) + text.encode() for text in texts for options in (0, 6)]
    fuzz("csv", [*inputs, b"\1" + test_dialects.ESCAPED.encode()], tmp_path, "split_escaped")


def test_json(tmp_path):
    features = test_documents.collection(test_documents.feature({"id": "é", "n": [1]}, id=1))
    texts = [
        "\0" + features,
        "\2" + features,
        "\1" + "\n".join(map(json.dumps, test_documents.EXPORTED)),
        "\0" + json.dumps(test_documents.EXPORTED, indent=1),
        '\x0c{"x": [1], "a": {"b": [{"n": "NA"}, {"n": NaN}], "c": "}"}} {"a.b": []}',
    ]
    fuzz("json", [text.encode() for text in texts], tmp_path, "instant_from_millis")


def test_workbook(tmp_path):
    cells = [workbooks.number(45688.5, style) for style in range(4)]
    cells += ['<c r="F2" t="s"><v>0</v></c><c t="b"><v>1</v></c><c t="str"><f/><v>x</v></c>']
    rows = workbooks.row(*map(workbooks.text, "abcdefgh")) + workbooks.row(*cells)
    strings = "<si><r><t>a_x000D_</t></r><rPh><t>b</t></rPh></si>"
    members = workbooks.parts(rows, strings, [14, "[h]:mm", "00000"])
    loose = "\0".join(f"{name}\0{content}" for name, content in members.items()).encode()
    fuzz("workbook", [loose, workbooks.zipped(members)], tmp_path, "put_duration")
