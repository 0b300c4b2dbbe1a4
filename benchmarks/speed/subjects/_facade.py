"""Our work, through the facade that the library and the client share."""

from stg_api import Memory


class Facade:
    memory: Memory

    def ingest_stl(self, text: str) -> int:
        return self.memory.ingest_stl(text)

    def ingest_sentences(self, sentences: list[str]) -> int:
        return len(self.memory.remember_all(sentences))

    def propagate(self, name: str) -> list[str]:
        return self.memory.propagate(name)

    def recall(self, question: str) -> list[str]:
        return [each.text for each in self.memory.recall(question).memories]

    def batch_recall(self, questions: list[str]) -> list[list[str]]:
        """Returns the texts for each question, or nothing if any has none."""
        results = self.memory.batch_recall(questions)
        texts = [[each.text for each in result.memories] for result in results]
        return texts if all(texts) else []

    def refresh_gravity(self) -> None:
        self.memory.run_job("gravity")

    def dream_after(self, questions: list[str]) -> None:
        """Recalls first, since a dream consolidates only what was used."""
        self.memory.batch_recall(questions)
        self.memory.dream()

    def count_facts(self) -> int:
        return int(self.memory.get_stats()["edge_count"])
