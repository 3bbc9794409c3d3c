"""The migration's tools. They run in this process, on its own database connection."""

import re
import sqlite3

ROWS = 50_000
# A name can't be a bound parameter, so this pattern is what keeps a model's text out of the SQL.
NAME = "^[a-z_][a-z0-9_]*$"


def create_database(path):
    """Makes a database whose table analytics_old has Unix timestamps."""
    db = sqlite3.connect(path, isolation_level=None)
    db.executescript(f"""
        CREATE TABLE analytics_old (id INTEGER PRIMARY KEY, user_id INTEGER, event TEXT, created_at INTEGER);
        WITH RECURSIVE counter(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM counter WHERE n < {ROWS})
        INSERT INTO analytics_old
        SELECT n, n * 7919 % 1000, iif(n % 10, 'view', 'purchase'), 1700000000 + n * 61 FROM counter;
    """)
    return db


def count(db, rows):
    return db.execute(f"SELECT count(*) FROM {rows}").fetchone()[0]


def columns_of(db, table):
    return db.execute("SELECT name, type, pk FROM pragma_table_info(?)", [table]).fetchall()


def column_list(db, table, timestamp, spell_timestamp, spell=lambda name, _type, _pk: f"[{name}]"):
    """A table's columns, as `spell` writes them, but for the timestamp."""
    columns = columns_of(db, table)
    if timestamp not in [name for name, _, _ in columns]:
        raise ValueError(f"There is no column {table}.{timestamp}.")
    return ", ".join(spell_timestamp if column[0] == timestamp else spell(*column) for column in columns)


def list_database_tables(db):
    """List the tables, with their columns and row counts."""
    names = [name for (name,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
    return [{"table": name, "rows": count(db, f"[{name}]"), "columns": columns_of(db, name)} for name in names]


def backup_table(db, table):
    """Copy a table to a new one named <table>_backup."""
    db.execute(f"CREATE TABLE [{table}_backup] AS SELECT * FROM [{table}]")
    return {"backup": f"{table}_backup", "rows": count(db, f"[{table}_backup]")}


def migrate_data(db, source, target, timestamp_column):
    """Move a table's rows to a new table, turning Unix timestamps into ISO 8601. Drops the source."""

    def declare(name, kind, pk):
        return f"[{name}] {kind}{' PRIMARY KEY' if pk else ''}"

    declared = column_list(db, source, timestamp_column, f"[{timestamp_column}] TEXT NOT NULL", declare)
    as_iso = f"strftime('%Y-%m-%dT%H:%M:%SZ', [{timestamp_column}], 'unixepoch')"
    db.execute(f"CREATE TABLE [{target}] ({declared})")
    db.execute(f"INSERT INTO [{target}] SELECT {column_list(db, source, timestamp_column, as_iso)} FROM [{source}]")
    db.execute(f"DROP TABLE [{source}]")
    return {"moved": count(db, f"[{target}]")}


def verify_migration(db, source, target, timestamp_column):
    """Compare each row of a migrated table with the original. Give the backup as the source."""
    as_unix = f"CAST(strftime('%s', [{timestamp_column}]) AS INTEGER)"
    restored = f"SELECT {column_list(db, source, timestamp_column, as_unix)} FROM [{target}]"
    expected, found = count(db, f"[{source}]"), count(db, f"[{target}]")
    different = count(db, f"(SELECT * FROM [{source}] EXCEPT {restored})")
    if different or found != expected:
        raise ValueError(f"{different} of {expected} rows are missing or changed; the target has {found}.")
    return {"verified": found}


def define(function, names, **traits):
    """A tool as the gateway takes it. Each of its arguments is a name in the database."""
    properties = {name: {"type": "string", "pattern": NAME} for name in names}
    schema = {"type": "object", "properties": properties, "required": names, "additionalProperties": False}
    return {"name": function.__name__, "description": function.__doc__, "input_schema": schema, **traits}


FUNCTIONS = {each.__name__: each for each in [list_database_tables, backup_table, migrate_data, verify_migration]}
DEFINITIONS = [
    define(list_database_tables, [], read_only=True),
    define(backup_table, ["table"], risk="medium"),
    define(migrate_data, ["source", "target", "timestamp_column"], risk="high"),
    define(verify_migration, ["source", "target", "timestamp_column"], read_only=True),
]


def run_call(db, call):
    """Runs one call in one transaction, and returns the result to send to the gateway."""
    try:
        if not all(re.fullmatch(NAME, value) for value in call["arguments"].values()):
            raise ValueError("A name has only lower-case letters, digits and _.")
        with db:
            db.execute("BEGIN")
            return {"call": call["id"], "output": FUNCTIONS[call["name"]](db, **call["arguments"])}
    except (sqlite3.Error, ValueError) as error:
        return {"call": call["id"], "output": str(error), "is_error": True}
