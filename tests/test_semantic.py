"""The dense cue and the reranker, with real models. The first run downloads them."""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import apsw
import huggingface_hub
import numpy as np
import pytest

from daemons import DaemonProcess
from stg_api import (
    METHODS,
    FailedPreconditionError,
    InvalidArgumentError,
    PermissionDeniedError,
    items,
    v1,
)
from stg_engine import Agent, Caller, Models, STGEngine, open_model
from stg_engine._semantic._runtime import OnnxModel

EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
EMBEDDER_AS_ONNX = "Xenova/all-MiniLM-L6-v2"
RECOMMENDED = "intfloat/e5-small-v2"
RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"

DOG = "Our puppy chewed the sofa again."
OTHERS = ["The invoice is due on Friday.", "It rained all week.", "The train leaves at noon."]
PET = "Which animal damages furniture?"  # It shares no word with any of them.


def texts(result):
    return [memory.text for memory in result.memories]


def cues(memory):
    return {share.cue for share in memory.explanation.cues}


def fill(memory):
    """Returns the id of the one about the dog."""
    dog, *_ = [memory.remember(text) for text in (DOG, *OTHERS)]
    return dog


def stored(path):
    with closing(apsw.Connection(str(path), apsw.SQLITE_OPEN_READONLY)) as db:
        db.set_busy_timeout(5_000)
        return dict(db.execute("SELECT id, value FROM vectors"))


def holds(folder, row):
    """Whether any file has any part of a vector."""
    files = [path.read_bytes() for path in folder.rglob("*") if path.is_file()]
    return any(row[at : at + 16] in data for data in files for at in range(8, len(row) - 16, 16))


def until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def model_folder(folder, name=EMBEDDER):
    folder.mkdir(exist_ok=True)
    for file in ("config.json", "tokenizer.json", "model.safetensors"):
        (folder / file).unlink(missing_ok=True)
        (folder / file).symlink_to(huggingface_hub.hf_hub_download(name, file))
    return str(folder)


@pytest.fixture
def embedded(monkeypatch):
    """The texts of the memories that models in this process have read."""
    seen, embed = [], OnnxModel.embed

    def observed(model, given, are_questions):
        seen.extend([] if are_questions else given)
        return embed(model, given, are_questions)

    monkeypatch.setattr(OnnxModel, "embed", observed)
    return seen


@pytest.fixture
def dense(engine):
    engine.configure(embedding_model=EMBEDDER)
    return engine


@pytest.fixture
def path(tmp_path):
    return tmp_path / "memory.stg"


@pytest.fixture(params=["library", "daemon"])
def memory(request):
    return request.getfixturevalue("engine" if request.param == "library" else "remote")


def test_every_kind_of_question_finds_a_paraphrase(memory):
    dog = fill(memory)
    memory.add_edge("Ada", "Porto", relation="resides in")
    assert texts(memory.recall(PET)) == []
    memory.configure(embedding_model=RECOMMENDED)

    best = memory.recall(PET, explain=True).memories[0]
    assert (best.id, cues(best)) == (dog, {"dense"})
    answers = memory.batch_recall([PET, "When must I pay?"])
    assert [texts(each)[0] for each in answers] == [DOG, OTHERS[0]]
    waves = list(memory.propagate_stream(PET))
    assert "dense" in waves[0].seeds.cues
    assert texts(waves[-1].result)[0] == DOG
    assert "Porto" in memory.propagate("Who lives somewhere in Portugal?")
    assert DOG in memory.get_context(PET, limit=1)
    assert texts(memory.recall(PET, disable="dense")) == []
    assert texts(memory.recall("  ")) == []


def test_the_reranker_lifts_the_answer_in_every_kind_of_question(memory):
    question = "How many people live in Berlin?"
    echo = memory.remember("Many people say Berlin has live music.")
    answer = memory.remember("About 3.7 million people have their home in Berlin.")
    memory.configure(rerank_model=RERANKER)
    assert memory.recall(question, learn=False).memories[0].id == echo

    best = memory.recall(question, learn=False, rerank=True, explain=True).memories[0]
    assert (best.id, "rerank" in cues(best)) == (answer, True)
    assert best.score > 0.9
    assert memory.batch_recall([question], rerank=True)[0].memories[0].id == answer
    assert list(memory.propagate_stream(question, rerank=True))[-1].result.memories[0].id == answer
    assert "million" in memory.get_context(question, limit=1, rerank=True)
    assert texts(memory.recall("zebra", rerank=True)) == []
    with pytest.raises(InvalidArgumentError, match="the limit is 32"):
        memory.batch_recall([question] * 33, rerank=True)


def test_rerank_with_no_model_is_refused(memory):
    fill(memory)
    for ask in (memory.recall, memory.batch_recall, memory.propagate_stream, memory.get_context):
        with pytest.raises(FailedPreconditionError, match="rerank_model"):
            list(ask("puppy", rerank=True))
    assert texts(memory.recall("puppy p\x01")) == [DOG]  # The bytes of the flag, as text.


def test_a_model_of_the_other_kind_is_refused(memory):
    fill(memory)
    with pytest.raises(InvalidArgumentError, match="is a reranker"):
        memory.configure(embedding_model=RERANKER)
    with pytest.raises(InvalidArgumentError, match="is an embedding model"):
        memory.configure(rerank_model=RECOMMENDED, tick_s=5)
    assert memory.get_settings().tick_s == 60


def test_a_model_that_cannot_load_is_refused_with_the_cause(engine, tmp_path):
    def refusal(name, error=FailedPreconditionError):
        with pytest.raises(error) as caught:
            engine.configure(embedding_model=str(name))
        assert engine.get_settings().embedding_model == ""
        return str(caught.value)

    assert "absolute path" in refusal("./models/mine", InvalidArgumentError)
    assert "no such folder" in refusal(tmp_path / "absent")
    assert "no config.json" in refusal(tmp_path)
    weights = Path(model_folder(tmp_path), "model.safetensors")
    weights.unlink()
    (tmp_path / "pytorch_model.bin").write_bytes(b"a pickle, which could run code")
    assert "no model.safetensors" in refusal(tmp_path)
    weights.write_bytes(b"cut short")
    assert "SafetensorError" in refusal(tmp_path)


def test_the_built_graph_agrees_with_a_published_one():
    sentences = [DOG, "Zoë said [SEP] 你好", "word " * 2_000]
    ours, theirs = (open_model(it).embed(sentences, False) for it in (EMBEDDER, EMBEDDER_AS_ONNX))
    for one, other in zip(ours, theirs, strict=True):
        assert np.frombuffer(one, "<f4") @ np.frombuffer(other, "<f4") > 0.98


def test_a_folders_own_prompts_and_pooling_apply(tmp_path):
    folder = model_folder(tmp_path)
    plain = open_model(folder)
    prompts = json.dumps({"prompts": {"query": "find: "}})
    (tmp_path / "config_sentence_transformers.json").write_text(prompts)
    prompted = open_model(folder)
    assert prompted.embed([DOG], True) == plain.embed([f"find: {DOG}"], True)
    assert prompted.embed([DOG], False) == plain.embed([DOG], False)
    (tmp_path / "1_Pooling").mkdir()
    (tmp_path / "1_Pooling/config.json").write_text('{"pooling_mode_cls_token": true}')
    first_token = open_model(folder)
    assert first_token.embed([DOG], False) != plain.embed([DOG], False)
    assert len({plain.fingerprint, prompted.fingerprint, first_token.fingerprint}) == 3


@pytest.mark.parametrize("kept", [3, 250])
def test_the_nearest_are_chosen_within_the_filter_and_the_moment(dense, kept):
    """Over 200 nearer memories are outside, so filtering the nearest 100 would find nothing."""
    early, late = datetime(2020, 1, 1, tzinfo=UTC), datetime(2024, 1, 1, tzinfo=UTC)
    inside = [f"Invoice {n}" for n in range(kept - 1)] + ["Vet at noon"]
    dense.write([items.episode(f"Dog {n} ate sofa", time=late) for n in range(210)])
    dense.write([items.episode(text, time=early, metadata={"old": True}) for text in inside])
    for options in ({"as_of": early}, {"filter": {"metadata": {"old": True}}}):
        found = texts(dense.recall(PET, learn=False, **options))
        assert found[0] == "Vet at noon"
        assert set(found) <= set(inside)
    assert texts(dense.recall(PET, filter={"speakers": ["nobody"]})) == []


def test_vectors_survive_a_restart_and_a_save(path, tmp_path, embedded):
    with STGEngine.open(path) as engine:
        engine.configure(embedding_model=EMBEDDER)
        fill(engine)
        assert embedded == []  # No write waits for a model.
        before = texts(engine.recall(PET, learn=False))
        engine.save(tmp_path / "copy.stg")
        engine.remember("Written last.")
    assert len(embedded) == 4
    assert texts(STGEngine.load(tmp_path / "copy.stg").recall(PET)) == before
    with STGEngine.open(path) as engine:
        assert texts(engine.recall(PET))[0] == DOG
    assert embedded[4:] == ["Written last."]


def test_only_a_changed_text_is_read_again(dense, embedded):
    fill(dense)
    fact = dense.add_edge("Rex", "Shed", relation="sleeps in")
    question = "Who is afraid of storms?"
    dense.recall(question)
    embedded.clear()
    dense.remember(DOG)
    dense.pin([fact])
    dense.ingest_stl("[Animal:Rex] -> [Bone]")
    dense.recall(question)
    assert embedded == ["Rex -> Bone"]
    dense.update_fact(fact, {"description": "thunder frightens him"})
    assert dense.recall(question).memories[0].id == fact
    assert embedded[1:] == ["Rex sleeps in Shed: thunder frightens him"]


def test_a_change_of_model_replaces_every_vector(path):
    with STGEngine.open(path) as engine:
        fill(engine)
        rows = []
        for name in (EMBEDDER, RECOMMENDED):
            engine.configure(embedding_model=name)
            assert stored(path) == {}
            assert texts(engine.recall(PET))[0] == DOG
            engine.save(path)
            rows.append(set(stored(path).values()))
        assert len(rows[0] | rows[1]) == 8
        engine.configure(embedding_model="")
        assert (stored(path), texts(engine.recall(PET))) == ({}, [])


@pytest.mark.parametrize("damage", ["zeroblob(8) || substr(value, 9)", "substr(value, 1, 99)", "7"])
@pytest.mark.parametrize("rows", ["true", "rowid = 1", "rowid = 3"])
def test_a_stored_vector_of_other_weights_or_size_is_made_again(path, damage, rows):
    with STGEngine.open(path) as engine:
        engine.configure(embedding_model=EMBEDDER)
        fill(engine)
        engine.recall(PET)
    sound = stored(path)
    with closing(apsw.Connection(str(path))) as db:
        db.execute(f"UPDATE vectors SET value = {damage} WHERE {rows}")
    with STGEngine.open(path) as engine:
        assert texts(engine.recall(PET))[0] == DOG
    assert stored(path) == sound


@pytest.mark.parametrize("how", ["forget", "replace", "redefine"])
def test_erasing_a_text_erases_its_vector(path, how):
    with STGEngine.open(path) as engine:
        engine.configure(embedding_model=EMBEDDER)
        for text in OTHERS:
            engine.remember(text)
        item = (
            items.concept("Rex", DOG, key="pet")
            if how == "redefine"
            else items.episode(DOG, key="pet")
        )
        id = engine.write([item]).results[0].id
        engine.recall(PET)
        engine.save(path)
        row = stored(path)[id]
        assert holds(path.parent, row)
        if how == "forget":
            engine.forget([id])
        elif how == "replace":
            engine.remember("Nothing happened.", key="pet", replace=True)
        else:
            engine.write([items.concept("Rex", "A king.", key="pet", replace=True)])
        assert not holds(path.parent, row)
        assert len(stored(path)) == len(OTHERS)
        assert texts(engine.recall("When must I pay?"))[0] == OTHERS[0]


def run_python(script, *arguments, **environment):
    command = [sys.executable, "-c", script, *map(str, arguments)]
    ended = subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)
    assert ended.returncode == 0, ended.stderr
    return ended.stdout


def test_without_the_extra_all_works_but_the_models(path):
    with STGEngine.open(path) as engine:
        engine.configure(embedding_model=EMBEDDER)
        dog = fill(engine)
        engine.recall(PET)
    row = stored(path)[dog]
    script = """if True:
        import sys
        extra = "huggingface_hub numpy onnx onnxruntime safetensors tokenizers"
        sys.modules.update(dict.fromkeys(extra.split()))
        import stg_daemon._server
        from stg_engine import STGEngine, StgError
        with STGEngine.open(sys.argv[1]) as engine:
            engine.forget([sys.argv[2]])
            engine.remember("Still here.")
            assert engine.recall("still here", disable="dense").memories
            for call in (lambda: engine.recall("a"), lambda: engine.configure(rerank_model="a/b")):
                try:
                    call()
                except StgError as error:
                    print(error)
    """
    assert run_python(script, path, dog).count("pip install 'stg-daemon[semantic]'") == 2
    assert not holds(path.parent, row)
    assert "Still here." in texts(STGEngine.load(path).recall("What remains?"))


def test_a_downloaded_model_loads_offline_with_telemetry_off(engine):
    engine.configure(embedding_model=RECOMMENDED)
    script = """if True:
        import os, sys, stg_engine
        os.environ.pop("ORT_DISABLE_TELEMETRY", None)
        print(stg_engine.open_model(sys.argv[1]).dimensions, os.environ["ORT_DISABLE_TELEMETRY"])
    """
    assert run_python(script, RECOMMENDED, HF_HUB_OFFLINE="1") == "384 1\n"


class Hurried:
    """An agent driven as the daemon drives it, but whose questions make no vectors."""

    def __init__(self, model, name=EMBEDDER):
        self.agent = Agent(None, Models(lambda _: model, catch_up_s=0))
        self.index = self.agent.semantic.index
        if name:
            self.call(v1.ConfigureRequest(settings=v1.Settings(embedding_model=name)))

    def call(self, request):
        method = METHODS[type(request)]
        reply = self.agent.apply(method, request.SerializeToString(), 1e9, Caller())
        self.agent.commit(1e9)
        return method.response.FromString(reply[-1] if method.streams else reply)

    def write(self, *written):
        return [each.id for each in self.call(v1.WriteRequest(items=written)).results]

    def start_batch(self):
        batch = self.index.next_batch(1e9)
        batch.run()
        return batch


@pytest.fixture(scope="module")
def model():
    return open_model(EMBEDDER)


def test_an_answer_that_lacks_vectors_says_so(model):
    hurried = Hurried(model)
    hurried.write(items.episode(DOG))
    asked = v1.RecallRequest(question="puppy")
    by_words = v1.RecallRequest(question="puppy", disable=[v1.MECHANISM_DENSE])
    for lacking in (True, False):
        batch = hurried.call(v1.BatchRecallRequest(requests=[asked, by_words])).responses
        results = [hurried.call(asked), hurried.call(v1.PropagateRequest(recall=asked)).result]
        assert [(texts(it), it.truncated) for it in (*results, batch[0])] == [([DOG], lacking)] * 3
        assert not batch[1].truncated
        assert hurried.call(v1.GetContextRequest(recall=asked)).truncated == lacking
        if lacking:
            hurried.index.accept(hurried.start_batch(), 1e9)


def test_a_vector_that_comes_late_is_dropped_if_its_text_or_model_has_gone(model):
    hurried = Hurried(model)
    gone, _, kept = hurried.write(
        items.episode(DOG), items.concept("Rex", "A dog."), items.episode(OTHERS[0])
    )
    batch = hurried.start_batch()
    hurried.call(v1.ForgetRequest(filter=v1.Filter(ids=[gone])))
    hurried.write(items.concept("Rex", "A king."))
    hurried.index.accept(batch, 1e9)
    assert hurried.index.vectors.ids == [kept]

    batch = hurried.start_batch()
    assert list(batch.texts.values()) == ["Rex: A king."]
    hurried.call(v1.ConfigureRequest(settings=v1.Settings(embedding_model="")))
    hurried.index.accept(batch, 1e9)
    assert hurried.index.vectors.ids == []


def test_an_import_brings_its_model_into_use(model):
    source, fresh = Hurried(model), Hurried(model, None)
    source.write(items.episode(DOG))
    fresh.agent.core.import_(source.agent.core.export(1e9), 1e9, False, False)
    fresh.agent.commit(1e9)
    fresh.index.accept(fresh.start_batch(), 1e9)
    assert texts(fresh.call(v1.RecallRequest(question=PET))) == [DOG]


def daemon_allowing(tmp_path, *names):
    home = tmp_path / "home"
    home.mkdir(mode=0o700, exist_ok=True)
    (home / "config.toml").write_text(f"models = {json.dumps(names)}\n")
    return DaemonProcess(home)


def children(daemon):
    listing = subprocess.check_output(["ps", "-A", "-o", "pid=,ppid="], text=True).splitlines()
    pairs = [tuple(map(int, line.split())) for line in listing]
    return [pid for pid, parent in pairs if parent == daemon.process.pid]


def test_the_daemon_opens_only_the_models_that_its_config_lists(tmp_path):
    listed, unlisted = model_folder(tmp_path / "listed"), model_folder(tmp_path / "unlisted")
    with daemon_allowing(tmp_path, listed) as daemon:
        memory = daemon.agent("a")
        fill(memory)
        for name in (unlisted, f"{listed}/../unlisted", str(tmp_path / "absent"), RECOMMENDED):
            for setting in ("embedding_model", "rerank_model"):
                with pytest.raises(PermissionDeniedError, match=r"`models` in .* config\.toml"):
                    memory.configure(**{setting: name})
        assert children(daemon) == []
        memory.configure(embedding_model=listed)
        assert texts(memory.recall(PET))[0] == DOG
    with daemon_allowing(tmp_path) as daemon:  # A name that an agent's file brings is no different.
        memory = daemon.agent("a")
        memory.remember("Still here.")
        with pytest.raises(PermissionDeniedError):
            memory.recall(PET)
        assert texts(memory.recall("puppy", disable="dense")) == [DOG]
        assert children(daemon) == []


def test_the_daemon_embeds_behind_writes_and_outlives_its_model(tmp_path):
    with daemon_allowing(tmp_path, EMBEDDER) as daemon:
        memory, file = daemon.agent("a"), daemon.home / "agents/a.stg"
        memory.configure(embedding_model=EMBEDDER)
        (worker,) = children(daemon)
        os.kill(worker, signal.SIGSTOP)
        try:
            dog = fill(memory)
            assert texts(memory.recall("puppy", disable="dense")) == [DOG]
            answers = []
            asking = threading.Thread(target=lambda: answers.append(memory.recall(PET)))
            asking.start()
            fill(daemon.agent("b"))
            assert (texts(daemon.agent("b").recall("puppy")), answers) == ([DOG], [])
        finally:
            os.kill(worker, signal.SIGCONT)
        asking.join()
        assert texts(answers[0])[0] == DOG

        memory.remember("Nobody asks for this one.")
        until(lambda: len(stored(file)) == 5)
        row = stored(file)[dog]
        assert holds(daemon.home, row)
        memory.forget([dog])
        assert not holds(daemon.home, row)

        os.kill(worker, signal.SIGKILL)
        state = ["ps", "-o", "state=", "-p", str(worker)]
        until(lambda: subprocess.run(state, capture_output=True).stdout.strip() in (b"Z", b""))
        assert texts(memory.recall("When must I pay?"))[0] == OTHERS[0]
        (worker,) = children(daemon)
        assert daemon.stop() == 0
        with pytest.raises(ProcessLookupError):
            os.kill(worker, 0)
