"""tantivy, with English stemming and stored text."""

from pathlib import Path

import tantivy


class Subject:
    def create(self, path: str) -> None:
        Path(path).mkdir()
        schema = tantivy.SchemaBuilder()
        # No query is a phrase, so positions would only slow it.
        schema.add_text_field("text", stored=True, tokenizer_name="en_stem", index_option="freq")
        self._index = tantivy.Index(schema.build(), path)

    def ingest_sentences(self, sentences: list[str]) -> int:
        writer = self._index.writer(num_threads=1)  # One segment is the fastest to search.
        for sentence in sentences:
            writer.add_document(tantivy.Document(text=sentence))
        writer.commit()
        writer.wait_merging_threads()
        self._index.reload()
        self._searcher = self._index.searcher()
        return int(self._searcher.num_docs)

    def recall(self, question: str) -> list[str]:
        query = self._index.parse_query(question, ["text"])
        hits = self._searcher.search(query, 10, count=False).hits  # Counting prevents skipping.
        return [self._searcher.doc(address)["text"][0] for _, address in hits]

    def close(self) -> None:
        """The writer has already let go."""
