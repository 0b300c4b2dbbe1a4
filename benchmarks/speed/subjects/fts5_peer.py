"""SQLite's FTS5, with Porter stemming and commits as durable as ours."""

import apsw


class Subject:
    def create(self, path: str) -> None:
        self._db = apsw.Connection(path)
        self._db.pragma("journal_mode", "wal")
        self._db.pragma("synchronous", "full")
        self._db.pragma("cache_size", -64 << 10)  # In KiB: the whole index, as ours is resident.
        self._db.execute("CREATE VIRTUAL TABLE texts USING fts5(text, tokenize=porter)")

    def ingest_sentences(self, sentences: list[str]) -> int:
        with self._db:
            self._db.executemany("INSERT INTO texts VALUES (?)", zip(sentences))
        return self._db.last_insert_rowid()

    def optimize(self) -> None:
        self._db.execute("INSERT INTO texts(texts) VALUES ('optimize')")

    def recall(self, question: str) -> list[object]:
        match = " OR ".join(f'"{word}"' for word in question.split())
        sql = "SELECT text FROM texts WHERE texts MATCH ? ORDER BY rank LIMIT 10"
        return [text for (text,) in self._db.execute(sql, (match,))]

    def close(self) -> None:
        self._db.close()
