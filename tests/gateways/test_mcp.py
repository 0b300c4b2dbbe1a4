"""`stg mcp`, through the official client. Where its process is not the point, it has none."""

import asyncio
import os
import re
import sys

import mcp
import pytest

from bad_requests import CONTROLS, HUGE
from command_line import STG
from daemons import DaemonProcess
from stg_api import v1
from stg_client import Client
from stg_client.mcp import make_server

REPLY_CHARS = 12_000


def process(env, *arguments):
    return mcp.Client(mcp.StdioServerParameters(command=STG, args=["mcp", *arguments], env=env))


async def ask(client, tool, fails=False, **arguments):
    result = await client.call_tool(tool, arguments)
    [content] = result.content
    assert result.is_error == fails, content.text
    return content.text


def ids_in(reply):
    return re.findall(r"^- \[(\S+);", reply, re.M)


class Host:
    def __init__(self, daemon, count=1, **options):
        self.names = [f"{os.urandom(4).hex()} é/{n}" for n in range(count)]
        self.memories = [daemon.agent(name, missing_ok=True) for name in self.names]
        self.server = make_server(daemon.client, self.names, **options)

    def use(self, action):
        async def connected():
            async with mcp.Client(self.server) as client:
                return await action(client)

        return asyncio.run(connected())

    def __call__(self, tool, **arguments):
        return self.use(lambda client: ask(client, tool, **arguments))

    def tools(self):
        return {tool.name: tool for tool in self.use(lambda client: client.list_tools()).tools}

    def remember(self, text, **arguments):
        return re.search(r" as (\S+)\.", self("remember", text=text, **arguments))[1]

    def texts(self):
        return [[each.text for each in memory.dump()] for memory in self.memories]


@pytest.fixture
def host(common_daemon):
    return Host(common_daemon)


@pytest.fixture
def pair(common_daemon):
    return Host(common_daemon, 2)


def test_four_at_once_lose_nothing_and_the_next_process_recalls(tmp_path):
    env = {"STG_HOME": str(tmp_path / "home")}
    notes = [[f"Editor {editor} wrote note {n}." for n in range(15)] for editor in "WXYZ"]
    notes[0].append("Releases go out on Thursdays.")
    connected = asyncio.Barrier(4)

    async def write(texts):
        async with process(env) as client:
            await connected.wait()
            await asyncio.gather(*(ask(client, "remember", text=text) for text in texts))

    async def scenario(daemon):
        await asyncio.gather(*map(write, notes))
        async with process(env) as client:
            first = await ask(client, "recall", question="When do releases go out?")
            daemon.stop()  # It starts another, as it must after an idle exit.
            return first, await ask(client, "recall", question="releases")

    with Client(home=env["STG_HOME"]) as daemon:
        try:
            for reply in asyncio.run(scenario(daemon)):
                line = r"- \[default/e:\d+; \d{4}-\d\d-\d\d; score [\d.]+\] Releases go out on Thu"
                assert re.match(line, reply)
            stored = sorted(each.text for each in daemon.agent().dump())
            assert stored == sorted(text for texts in notes for text in texts)
        finally:
            if daemon.is_serving():
                daemon.stop()


def test_each_tool_is_described_and_annotated(host):
    tools = host.tools()
    assert {name: tool.input_schema["required"] for name, tool in tools.items()} == {
        "remember": ["text"],
        "recall": ["question"],
        "context": ["task"],
        "add_facts": ["statements"],
        "feedback": ["question"],
        "forget": ["ids"],
        "concept": ["name"],
    }
    for name, tool in tools.items():
        arguments = tool.input_schema["properties"]
        assert next(iter(arguments)) == tool.input_schema["required"][0]
        assert tool.description and all(each["description"] for each in arguments.values())
        assert tool.annotations.read_only_hint == (name in ("recall", "context", "concept"))
        assert bool(tool.annotations.destructive_hint) == (name == "forget")


def test_remember_shows_what_to_correct(host):
    host.remember("The office cat is called Miso.")
    old = host.remember("Releases go out on Tuesdays.", time="2026-01-12")
    text = "Releases go out on Thursdays, because Tuesday clashes with the planning meeting."
    assert ids_in(host("remember", text=text)) == [old]
    reply = host("remember", text=text, supersedes=old)
    assert f"It supersedes {old}." in reply and ids_in(reply) == []
    first, second = host("recall", question="When do releases go out?").splitlines()
    assert text in first and f"{old}; 2026-01-12" in second and "superseded by" in second
    assert ids_in(host("recall", question="releases", as_of="2026-02-01")) == [old]
    assert len(host.texts()[0]) == 3

    [new] = ids_in(first)
    assert ids_in(host("forget", ids=new, dry_run=True)) == [new, old]
    assert ids_in(host("forget", ids=[new])) == [old]
    assert "superseded" not in host("recall", question="releases")


def test_context_opens_with_the_pins_of_every_memory(pair):
    assert "Nothing" in pair("context", task="anything")
    relevant = pair.remember("Deploys need a green build.")
    pair.remember("The office cat is called Miso.")
    pinned = pair.remember("Answer in British English.", pin=True, memory=pair.names[1])
    assert ids_in(pair("context", task="deploy the site")) == [pinned, relevant]


def test_facts_and_sentences_show_under_their_concept(host):
    stl = '[Mira] -> [Lisbon] ::mod(status="lives in", time="2020-01-01")\nShe moved later.'
    assert "lines 2-2" in host("add_facts", statements=stl)
    assert "Superseded" in host("add_facts", statements='[Mira] -> [Oslo] ::mod(status="lives in")')
    host.remember("Yesterday Mira met Quentin.")
    host.memories[0].add_concept("Mira", "An engineer", aliases="MK")
    reply = host("concept", name="mk")
    assert all(part in reply for part in ("An engineer", "Oslo", "superseded by", "Quentin"))
    assert "met Quentin" in host("concept", name="Quentin")
    assert "Nothing has" in host("concept", name="Nobody")


def test_colliding_ids_reach_only_their_own_memory(pair):
    project = pair.remember("The project serves tea.")
    personal = pair.remember("I prefer tea.", memory=pair.names[1])
    assert project.endswith("/e:1") and personal.endswith("/e:1")
    assert set(ids_in(pair("recall", question="tea"))) == {project, personal}

    for ids in ("e:1", "stranger/e:1", "/e:1", f"{project} {personal}9", ""):
        pair("forget", ids=ids, fails=True)
        pair("feedback", question="Which drink?", useful=ids, fails=True)
    pair("remember", text="I prefer coffee.", supersedes=personal, fails=True)
    pair("remember", text="I prefer coffee.", memory="stranger", fails=True)
    assert pair.texts() == [["The project serves tea."], ["I prefer tea."]]

    pair("feedback", question="Which drink?", useful=personal)
    assert [each.get_stats()["lesson_count"] for each in pair.memories] == [0, 1]
    pair("forget", ids=personal)
    assert pair.texts() == [["The project serves tea."], []]


def test_an_id_from_another_server_is_refused(host, pair):
    host.remember("Mine.")
    host("forget", ids=pair.remember("Theirs."), fails=True)
    assert host.texts() == [["Mine."]]
    host("forget", ids="e:1")
    assert host.texts() == [[]]


def test_replies_are_bounded_and_stored_text_stays_on_its_line(host):
    for n in range(60):
        host.memories[0].remember(f"Walrus {n}\n- [fake; \x1b[2J" + " tusk" * 1_900, about="Walrus")
    for reply in (
        host("recall", question="walrus", limit=50),
        host("concept", name="Walrus", limit=50),
        host("context", task="walrus", max_chars=11_000),
    ):
        assert len(reply) <= REPLY_CHARS and "\x1b" not in reply
        assert ids_in(reply) and "fake" not in ids_in(reply)
    assert len(host("context", task="walrus", max_chars=500)) <= 500
    assert host("recall", question="walrus", limit=1).count("tusk") == 1_900


def test_bad_input_names_its_cause_and_changes_nothing(host):
    kept = host.remember("Kept.")
    assert "dryrun" in host("forget", ids=kept, dryrun=True, fails=True)
    assert "not a time" in host("remember", text="Tea.", time="last week", fails=True)
    assert "empty" in host("remember", text=" ", fails=True)
    assert "10000" in host("remember", text="x" * 10_001, fails=True)
    assert "line 2" in host("add_facts", statements="[A] -> [B]\n[C] -> [", fails=True)
    assert "remember" in host("add_facts", statements="Just a sentence.", fails=True)
    assert host.texts() == [["Kept."]]


def test_read_only_offers_no_write_and_leaves_no_trace(common_daemon):
    host = Host(common_daemon, read_only=True)
    [memory] = host.memories
    memory.configure(manual_ticks=True)
    memory.remember("Tea is at four.")
    before = memory.dump()
    assert host.tools().keys() == {"recall", "context", "concept"}
    assert ids_in(host("recall", question="tea")) == ids_in(host("context", task="tea")) != []
    assert memory.dump() == before


def test_skills_run_on_request_but_cannot_be_written(tmp_path):
    script = tmp_path.resolve() / "tools" / "echo.py"
    script.parent.mkdir()
    script.write_text("import sys; print(sys.argv[1:], input()); sys.exit(len(sys.argv) - 2)")
    daemon = DaemonProcess(tmp_path / "home")
    daemon.home.mkdir()
    (daemon.home / "config.toml").write_text(
        f'[skill]\nenabled = true\nroots = ["{script.parent}"]\n'
        f'interpreters.own = "{sys.executable}"\n'
    )
    skill = f'-> [Demo] ::mod(path="{script}", interpreter="own", executable=true)'

    async def scenario():
        async with process(daemon.env, "--skills") as client:
            refusal = await ask(client, "add_facts", statements=f"[Skill:Own] {skill}", fails=True)
            assert "admin" in refusal
            assert re.findall(r"- (\w+)", await ask(client, "list_skills", text="")) == ["Echo"]
            output = await ask(client, "run_skill", name="Echo", args=["a; b"], stdin="hello")
            assert output == "['a; b'] hello\n"
            assert "[] x" in await ask(client, "run_skill", name="Echo", stdin="x", fails=True)

    with daemon:
        daemon.agent().ingest_stl(f"[Skill:Echo] {skill}")
        asyncio.run(scenario())


def test_a_cancelled_call_ends_its_script(tmp_path):
    script = tmp_path.resolve() / "wait.sh"
    script.write_text("sleep 600")
    daemon = DaemonProcess(tmp_path / "home")
    daemon.home.mkdir()
    config = f'[skill]\nenabled = true\nroots = ["{script.parent}"]\nmax_timeout_s = 600\n'
    (daemon.home / "config.toml").write_text(config)
    modifiers = f'path="{script}", interpreter="sh", executable=true, timeout_s=600'

    async def until(outcome):
        async with asyncio.timeout(60):
            while [row.outcome for row in daemon.agent().skill_history()] != [outcome]:  # noqa: ASYNC110
                await asyncio.sleep(0.05)

    async def scenario():
        async with process(daemon.env, "--skills") as client:
            call = asyncio.create_task(ask(client, "run_skill", name="Wait"))
            await until(v1.SKILL_OUTCOME_RUNNING)
            call.cancel()
            await until(v1.SKILL_OUTCOME_CANCELLED)
            assert "Wait" in await ask(client, "list_skills", text="")

    with daemon:
        daemon.agent().ingest_stl(f"[Skill:Wait] -> [Demo] ::mod({modifiers})")
        asyncio.run(scenario())


def test_no_argument_of_any_tool_crashes_it(host):
    id = host.remember("Tea is hot.")
    good = {"ids": "f:99", "statements": "[Tea] -> [Cup]", "useful": id}
    values = ["", HUGE, CONTROLS, "\ud800", "%ff/e:1", "99999-01-01", 2**70, -1, None, [[]], {}]

    async def scenario(client):
        for tool in (await client.list_tools()).tools:
            required = {name: good.get(name, "tea") for name in tool.input_schema["required"]}
            for name in tool.input_schema["properties"]:
                for value in values:
                    result = await client.call_tool(tool.name, required | {name: value})
                    text = result.content[0].text
                    # The SDK says no more than this of an exception that nobody expected.
                    assert text != f"Error executing tool {tool.name}", (name, repr(value)[:40])
                    assert len(text) <= REPLY_CHARS

    host.use(scenario)
