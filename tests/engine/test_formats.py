"""A file of each format version opens whole. The files are never written again."""

import shutil
from pathlib import Path

import pytest

from stg_api import plain
from stg_engine import STGEngine
from stg_engine._format import MIGRATIONS

SAVED_AT = 1_780_000_000.0 + 40 * 86_400


@pytest.mark.parametrize("use", [STGEngine.load, STGEngine.open])
@pytest.mark.parametrize("version", range(1, len(MIGRATIONS) + 1))
def test_a_file_of_each_version_opens_whole(tmp_path, version, use):
    path = shutil.copy(Path(__file__).parent / "formats" / f"version-{version}.stg", tmp_path)
    with use(path, clock=lambda: SAVED_AT) as engine:
        old, new, concept, episode, state = engine.dump()
        assert (old.text, old.superseded_by, old.dormant) == ("Ada works at Mill", new.id, True)
        assert (old.time.ToJsonString(), list(old.sources)) == ("2020-01-01T00:00:00Z", ["diary"])
        assert (new.text, new.dormant) == ("Ada works at Shop:Bakery", False)
        assert plain(new.modifiers) == {"relation": "works at", "confidence": 0.8, "shift": 2}
        assert concept.text == "Sourdough: Bread raised with wild yeast (hours: 18)"
        assert engine.history(engine.get_node("Levain").id)[0].definition == "A bread"
        assert (episode.text, episode.speaker, episode.thread) == ("我喜欢绿茶", "Ben", "chat")
        assert (episode.key, episode.pinned, plain(episode.metadata)) == (
            "drink",
            True,
            {"room": 3},
        )
        assert (episode.about[0].id, state.valence, state.arousal) == (concept.id, 0.5, 0.25)
        assert (engine.get_stats()["link_count"], engine.wake_up()) == (1, 40 * 1_440)
        taught = engine.recall("who kneads the dough", explain=True).memories[0]
        assert taught.id == new.id
        assert engine.remember("A new memory.") == "e:6"
