"""What must be true before a script starts."""

import shutil
import sys
from pathlib import Path

import pytest

from daemons import DaemonProcess
from stg_api import PermissionDeniedError, v1


@pytest.fixture
def witness(tmp_path):
    """A file that exists only if a script ran."""
    return tmp_path / "ran"


def script_at(path, witness):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"echo > {witness}")
    return path


def refusal(shop, witness, *args):
    """Returns why the skill Probe is refused, and checks that the audit has it."""
    run = shop.memory.run_skill("Probe", args).run
    assert run.outcome == v1.SKILL_OUTCOME_REFUSED
    assert not witness.exists()
    assert shop.memory.skill_history()[0] == run
    return run.error


def test_a_script_under_a_root_runs(shop, witness):
    shop.register("Probe", script_at(shop.root / "nested" / "probe.sh", witness))
    assert shop.memory.run_skill("skill:PROBE").run.outcome == v1.SKILL_OUTCOME_SUCCEEDED
    assert witness.exists()


@pytest.mark.parametrize(
    ("settings", "named"), [({"enabled": False}, "skill.enabled"), ({"roots": []}, "skill.roots")]
)
def test_nothing_runs_until_the_config_allows_it(own_shop, witness, settings, named):
    shop = own_shop(**settings)
    shop.add("Probe", f"echo > {witness}")
    assert named in refusal(shop, witness)
    shop.stg("use", "Unknown", status=6)


def test_skills_are_off_by_default_whatever_the_environment_says(tmp_path):
    with DaemonProcess(tmp_path / "home", skill_enabled="true", skill_roots=tmp_path) as daemon:
        assert "skill.enabled" in daemon.agent().run_skill("Probe").run.error


@pytest.mark.parametrize("flag", [False, "false", "no", "", "maybe"])
def test_nothing_runs_until_its_fact_allows_it(shop, witness, flag):
    shop.add("Probe", f"echo > {witness}", executable=flag)
    assert "not executable" in refusal(shop, witness)


def test_a_script_outside_the_roots_is_refused(shop, tmp_path, witness):
    shop.register("Probe", script_at(tmp_path / "probe.sh", witness))
    assert "skill.roots" in refusal(shop, witness)


@pytest.mark.parametrize("path", ["{root}-extra/probe.sh", "{root}/../tools-extra/probe.sh"])
def test_a_sibling_folder_with_the_same_prefix_is_outside(shop, witness, path):
    script_at(shop.root.with_name("tools-extra") / "probe.sh", witness)
    shop.register("Probe", path.format(root=shop.root))
    assert "skill.roots" in refusal(shop, witness)


@pytest.mark.parametrize("way", ["file", "folder/probe.sh", "loop/../file"])
def test_a_symbolic_link_that_leads_out_is_refused(shop, tmp_path, witness, way):
    links = shop.root / tmp_path.name
    links.mkdir()
    (links / "file").symlink_to(script_at(tmp_path / "probe.sh", witness))
    (links / "folder").symlink_to(tmp_path)
    (links / "loop").symlink_to(links / "loop")
    shop.register("Probe", f"{links}/{way}")
    assert "skill.roots" in refusal(shop, witness)


def test_a_root_may_itself_be_a_symbolic_link(own_shop, tmp_path):
    (tmp_path / "link").symlink_to(tmp_path / "tools")
    shop = own_shop(roots=[str(tmp_path / "missing"), str(tmp_path / "link")])
    shop.add("Probe", "echo here")
    assert shop.memory.run_skill("Probe").stdout == b"here\n"


@pytest.mark.parametrize(
    ("path", "reason"),
    [
        ("probe.sh", "not absolute"),
        ("{root}", "no file"),
        ("{root}/gone", "missing"),
        ("", "no path"),
    ],
)
def test_a_path_that_is_no_script_is_refused(shop, witness, path, reason):
    shop.register("Probe", path.format(root=shop.root))
    assert reason in refusal(shop, witness)


@pytest.mark.parametrize("interpreter", [shutil.which("sh"), "cat", "sh -c", "./sh", "../bin/sh"])
def test_a_fact_cannot_choose_a_binary(shop, witness, interpreter):
    shop.add("Probe", f"echo > {witness}", interpreter)
    assert "skill.interpreters" in refusal(shop, witness)
    assert shop.memory.run_skill("Probe", dry_run=True).run.outcome == v1.SKILL_OUTCOME_REFUSED


def test_an_interpreter_under_a_root_may_not_lead_out(shop, witness):
    (shop.root / "linked-sh").symlink_to(shutil.which("sh"))
    shop.add("Probe", f"echo > {witness}", str(shop.root / "linked-sh"))
    assert "skill.interpreters" in refusal(shop, witness)


@pytest.mark.parametrize("interpreter", ["own", sys.executable])
def test_a_listed_interpreter_keeps_its_virtual_environment(shop, interpreter):
    shop.add("Prefix", "import sys; print(sys.prefix, end='')", interpreter)
    assert shop.memory.run_skill("Prefix").stdout.decode() == sys.prefix


def test_an_interpreter_under_a_root_runs_if_the_system_can_start_it(shop, witness):
    program = shop.root / "announce"
    program.write_text("no program")
    program.chmod(0o700)
    shop.add("Probe", "", str(program))
    assert "could not be started" in refusal(shop, witness)
    program.write_text("#!/bin/sh\necho announced")
    assert shop.memory.run_skill("Probe").stdout == b"announced\n"


def test_shell_characters_in_arguments_stay_text(shop, witness):
    shop.add("Probe", r"""printf '%s\0' "$@" """)
    args = [f"; echo > {witness}", f"$(echo > {witness})", "`id`", "*", "$HOME", "a  b\n", "", "'é"]
    assert shop.memory.run_skill("Probe", args).stdout.decode().split("\0")[:-1] == args
    assert "NUL" in refusal(shop, witness, "a\0b")


def test_a_script_gets_no_secret_and_only_the_listed_variables(shop, monkeypatch):
    shop.add("Env", "env")
    monkeypatch.setenv("GREETING", "hello")
    printed = shop.memory.run_skill("Env").stdout.decode()
    assert "GREETING=hello\n" in printed
    assert "hunter2" not in printed
    assert "STG_" not in printed
    # Another client may send more than it was asked for.
    request = v1.SkillServiceRunRequest(name="Env", variables={"UNLISTED": "1", "GREETING": "hi"})
    memory = shop.memory
    events = memory._connection.exchange(request, (), v1.SkillServiceRunResponse, memory._headers)
    printed = b"".join(event.stdout for event in events)
    assert b"GREETING=hi\n" in printed
    assert b"UNLISTED" not in printed


def test_a_skill_belongs_to_its_agent(shop):
    shop.add("Probe", "")
    stranger = shop.daemon.agent("stranger")
    assert stranger.run_skill("Probe").run.outcome == v1.SKILL_OUTCOME_NOT_FOUND
    assert "stranger" not in [agent.name for agent in shop.daemon.client.list_agents()]


def test_a_plain_writers_token_cannot_repoint_a_skill_that_it_may_run(shop):
    fact = shop.add("Probe", "echo right")
    (shop.root / "wrong.sh").write_text("echo wrong")
    with shop.over_tcp("write", "run-skills")[1] as client:
        memory = client.agent(shop.memory.name)
        with pytest.raises(PermissionDeniedError):
            memory.update_fact(fact, {"path": str(shop.root / "wrong.sh")})
        assert memory.run_skill("Probe").stdout == b"right\n"


def test_over_tcp_a_caller_chooses_neither_directory_nor_variables(shop, tmp_path):
    shop.add("Where", 'ls -A; echo "$GREETING$PWD"; echo > litter')
    request = v1.SkillServiceRunRequest(
        name="Where", directory=bytes(tmp_path), variables={"GREETING": "hi"}
    )
    with shop.over_tcp("run-skills")[1] as client:
        memory = client.agent(shop.memory.name)
        events = memory._connection.exchange(
            request, (), v1.SkillServiceRunResponse, memory._headers
        )
        [folder] = b"".join(event.stdout for event in events).decode().splitlines()
    assert Path(folder).is_absolute()
    assert not Path(folder).exists()
