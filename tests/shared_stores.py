"""The PostgreSQL stores, for a `World`. Importing this needs psycopg."""

import trio

from stg_daemon._postgres import AgentRows, Database
from world import Observed


class OffLoopDatabase(Database):
    def run(self, work, **options):
        assert not trio.lowlevel.in_trio_run(), "a database call ran on the loop"
        return super().run(work, **options)


class ObservedRows(Observed, AgentRows):
    def every_row(self):
        columns = {"records": "value", "log": "entry", "replies": "reply", "vectors": "value"}
        query = " UNION ALL ".join(f"SELECT {it} FROM stg.{name}" for name, it in columns.items())
        return b"".join(value for (value,) in self.database.rows(query))


def rows_at(url):
    database = OffLoopDatabase(url, 4)
    database.migrate()
    return ObservedRows(database)
