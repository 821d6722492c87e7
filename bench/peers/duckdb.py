"""DuckDB with its database extensions."""

from pathlib import Path

from bench.databases import CsvFile, Database, MariaDatabase, PostgresDatabase
from bench.environments import PythonEnvironment
from bench.peers.peer import ALL_ROUTES, Job, Peer, add_keys, command, create_tables
from bench.tables import Table
from harness.servers import PASSWORD

VERSION = "1.5.5"
KINDS = {"pg": "postgres", "mariadb": "mysql", "sqlite": "sqlite"}
# These packages hold DuckDB's own builds of the extensions, whose signatures DuckDB checks.
EXTENSIONS = [f"duckdb-extension-{kind}-scanner=={VERSION}" for kind in KINDS.values()]
ENVIRONMENT = PythonEnvironment("duckdb", (f"duckdb=={VERSION}", *EXTENSIONS))
PROGRAM = """
import duckdb, pathlib, sys
for kind in sys.argv[2:]:
    [path] = pathlib.Path(sys.prefix).glob(f'lib/*/*/*/extensions/*/{kind}_*.duckdb_extension')
    duckdb.load_extension(str(path))
duckdb.execute(sys.argv[1])
"""
# Its manual advises letting the order go, so that all threads can write.
SETTINGS = [
    "SET preserve_insertion_order = false",
    "SET enable_progress_bar = false",
    "SET autoinstall_known_extensions = false",
]


def attach(database: Database, name: str) -> str:
    address = database.url
    if isinstance(database, MariaDatabase):
        account = f"user={database.server.user} password={PASSWORD}"
        address = f"host=127.0.0.1 port={database.server.port} {account} database={database.name}"
    access = ", READ_ONLY" if name == "source" else ""
    return f"ATTACH '{address}' AS {name} (TYPE {KINDS.get(database.engine, 'duckdb')}{access})"


def run(statements: list[str], **databases: Database) -> list[str]:
    attached = [attach(database, name) for name, database in databases.items()]
    kinds = sorted(
        {KINDS[database.engine] for database in databases.values() if database.engine in KINDS}
    )
    sql = ";".join([*SETTINGS, *attached, *statements])
    return [ENVIRONMENT.program(), "-c", PROGRAM, sql, *kinds]


def export_parquet(source: PostgresDatabase, table: Table, path: Path) -> list[str]:
    return run([f"COPY source.{table.name} TO '{path}' (FORMAT parquet)"], source=source)


def steps(job: Job, folder: Path) -> list[str]:
    names = [table.name for table in job.tables]
    if isinstance(job.source, CsvFile):
        load = f"CREATE TABLE target.{names[0]} AS FROM read_csv('{job.source.path}')"
        return [command(*run([load], target=job.target)), add_keys(job)]
    if isinstance(job.target, MariaDatabase):
        # A key added later would make InnoDB rebuild the table.
        loads = [f"INSERT INTO target.{name} FROM source.{name}" for name in names]
        copy = run(loads, source=job.source, target=job.target)
        return [create_tables(job, with_key=True), command(*copy)]
    loads = [f"CREATE TABLE target.{name} AS FROM source.{name}" for name in names]
    copy = run(["BEGIN", *loads, "COMMIT"], source=job.source, target=job.target)
    return [command(*copy), add_keys(job)]


PEER = Peer("duckdb", ENVIRONMENT, ALL_ROUTES, steps)
