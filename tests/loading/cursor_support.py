"""Sources that number and stamp their own rows."""


def create_items(database, number=None):
    number = number or database.pick(
        postgres="serial", mysql="integer AUTO_INCREMENT", sqlite="integer"
    )
    database.create("items", f"id {number} PRIMARY KEY, name varchar(20)")
    database.run("CREATE VIEW shown AS SELECT * FROM items")


def add(database, count, name="a"):
    """Rows that the database numbers."""
    series = f"WITH RECURSIVE s(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s WHERE n < {count})"
    database.run(f"INSERT INTO items (name) {series} SELECT '{name}' FROM s")


def restart(database):
    """Empties `items`, and has its numbers start again."""
    postgres = "TRUNCATE items RESTART IDENTITY"
    database.run(
        database.pick(postgres=postgres, mysql="TRUNCATE items", sqlite="DELETE FROM items")
    )


def publish_statistics(database):
    """PostgreSQL would do so within ten seconds."""
    if database.engine == "postgres":
        database.run("SELECT pg_stat_force_next_flush()")


def stamp_in_zone(database, hours):
    """SQL for the time of day in a session that is so many hours east of UTC."""
    return database.pick(
        postgres=f"now() AT TIME ZONE INTERVAL '{hours} hours'",
        duckdb=f"now()::timestamp + INTERVAL '{hours} hours'",
        mysql=f"utc_timestamp(6) + INTERVAL {hours} HOUR",
        sqlite=f"datetime('now', 'subsec', '{hours} hours')",
    )
