"""The WebAssembly package in headless Chromium."""

import json
import subprocess
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from command_line import NEWTON, TIMEOUT_S
from stg_api import items

QUESTIONS = ["Newton", "Where does Ada live?", "who drinks tea in Lisbon", "日本 Straße", "zebra"]
RANK = """(memory, questions) => questions.map((question) => memory.recall(question, {learn: false})
    .memories.map(({id, text, score}) => [id, text, score]))"""


@pytest.fixture(scope="module")
def in_page(program, built):
    """Runs the body of an async function in the example's page, with `Memory`, `v1` and `given`."""
    package = built("clients/wasm/dist/stg.wasm").parents[1]
    command = [program("node"), Path(__file__).with_name("browser.mjs")]
    chromium = program("chromium")
    handler = partial(SimpleHTTPRequestHandler, directory=package)

    def evaluate(body, given=None):
        imports = 'const {Memory, v1} = await import("/dist/index.js");'
        job = {
            "chromium": chromium,
            "url": f"http://127.0.0.1:{server.server_port}/examples/",
            "script": f"async (given) => {{ {imports} {body} }}",
            "argument": given,
        }
        done = subprocess.run(
            command, input=json.dumps(job), capture_output=True, text=True, timeout=TIMEOUT_S
        )
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever).start()
        yield evaluate
        server.shutdown()


def ranked(memory):
    """Leaves room for the last digits, in which two maths libraries may differ."""
    return [
        [[it.id, it.text, pytest.approx(it.score, rel=1e-5)] for it in answer.memories]
        for answer in memory.batch_recall(QUESTIONS, learn=False)
    ]


def test_the_quick_start_passes_in_a_page_and_in_a_worker(in_page):
    shown = in_page("""
        const texts = () => [...document.querySelectorAll("output")].map((it) => it.textContent);
        while (!texts().every(Boolean)) await new Promise((done) => setTimeout(done, 20));
        return texts();
    """)
    assert shown == ["faded to 0.5905, boosted to 0.7952"] * 2


def test_a_memory_ripples_dreams_forgets_wakes_and_refuses(in_page):
    seen = in_page("""
        let now = 1.78e12;
        const clock = () => now;
        const failure = (call) => { try { call() } catch (it) { return [it.kind, it.line] } };
        const memory = await Memory.create({clock});
        const tea = memory.addConcept("Tea", "<b>hot</b>");
        const note = memory.addEpisode("The password is swordfish");
        const mood = memory.addState(0.5, 0.2);
        memory.connect(tea, mood, 0.8);
        memory.tick(5);
        const seen = {
            ripple: memory.stimulate(tea, 0.5).reached.map((it) => it.activation),
            context: memory.getContext(0.7),
            asked: memory.getContext("password"),
            washed: memory.dream().washed,
            failures: [
                () => memory.ingestStl("[A] -> [B]\\n[A] -> ["),
                () => memory.connect(tea, "nobody"),
                () => memory.stimulate(tea, NaN),
                () => memory.forget([]),
                () => memory.forget({kinds: [v1.Kind.EPISODE], speaker: "Ada"}),
                () => memory.import(memory.export().slice(0, -1)),
            ].map(failure),
        };
        const holds = () => new TextDecoder().decode(memory.export()).includes("swordfish");
        seen.erasure = [holds(), memory.forget(note).ids.length, holds()];
        const file = memory.export();
        now += 10 * 60_000;
        const woken = await Memory.create({clock});
        woken.import(file);
        return {...seen, tick: woken.wakeUp()};
    """)
    assert seen["ripple"] == pytest.approx([0.795245, 0.672392], abs=1e-5)
    assert "&lt;b&gt;hot" in seen["context"]
    assert "swordfish" not in seen["context"]
    assert "swordfish" in seen["asked"]
    assert seen["washed"]
    assert seen["failures"][:5] == [
        ["StlError", 2],
        ["NodeNotFoundError", 0],
        *[["InvalidArgumentError", 0]] * 3,
    ]
    assert seen["failures"][5][0] in ("InvalidArgumentError", "DamagedStoreError")
    assert seen["erasure"] == [True, 1, False]
    assert seen["tick"] == 15


def test_a_memory_moves_to_the_browser_and_back_and_ranks_alike(in_page, remote, common_daemon):
    remote.configure(manual_ticks=True)
    remote.ingest_stl(NEWTON)
    remote.add_edge("Ada", "Berlin", "lives in", key="home")
    remote.add_edge("Ada", "Lisbon", "lives in", key="home")
    remote.remember("日本 has no Straße of that name")
    people, places = ["Ada", "Grace", "Newton", "Linus"], ["Lisbon", "Berlin", "Oslo"]
    remote.write(
        items.episode(
            f"{people[n % 4]} drinks tea in {places[n % 3]}{' again' * (n % 7)}", thread="t"
        )
        for n in range(200)
    )
    remote.reinforce(QUESTIONS[2], useful=remote.recall(QUESTIONS[2]).memories[-1].id)
    remote.tick(30)
    remote.run_job("gravity")

    seen = in_page(
        f"""
        const rank = {RANK};
        const memory = await Memory.create();
        memory.import(Uint8Array.from(given.file));
        const arrived = rank(memory, given.questions);
        memory.addEpisode("Ada saw a zebra");
        const file = [...memory.export()];
        return {{arrived, file, left: rank(memory, given.questions)}};
        """,
        {"file": list(remote.export_bytes()), "questions": QUESTIONS},
    )
    assert [bool(answer) for answer in seen["arrived"]] == [True] * 4 + [False]
    assert seen["arrived"] == ranked(remote)

    returned = common_daemon.agent(f"{remote.name} returned")
    returned.import_bytes(bytes(seen["file"]))
    assert seen["left"][-1][0][1] == "Ada saw a zebra"
    assert seen["left"] == ranked(returned)
