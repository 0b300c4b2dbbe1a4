import os
import signal
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated

import msgspec
import pytest

from command_line import STG, run
from daemons import DaemonProcess
from stg_api import FailedPreconditionError, InvalidArgumentError, OverloadedError
from stg_daemon import _config, _settings
from stg_daemon._home import Home

COMMENTED = """\
# Tuned for the small machine.
memory_budget_mib = 512  # half of it

[tls]
# The proxy ends TLS.
by_proxy = true
"""


@pytest.fixture
def file(home):
    home.mkdir(exist_ok=True)
    (home / "config.toml").write_text(COMMENTED)
    return home / "config.toml"


def test_a_setting_is_set_read_and_unset(stg, home):
    assert stg("config", "get", "mailbox_calls") == "4096\n"
    stg("config", "set", "mailbox_calls", "7", "tls.by_proxy", "true", "log_format", "json")
    assert stg("config", "get", "log_format") == "json\n"
    assert "tls.by_proxy = true\n" in stg("config", "list")
    assert stg("--json", "config", "list")["mailbox_calls"] == 7
    stg("config", "unset", "mailbox_calls", "tls.by_proxy")
    assert stg("config", "get", "tls.by_proxy", "--json") is False
    assert "listen is not set" in stg("config", "get", "listen", status=1)
    assert (home / "config.toml").stat().st_mode & 0o777 == 0o600
    assert not (home / "run").exists()


@pytest.mark.parametrize(("start", "line_end"), [("", "\n"), ("\ufeff", "\r\n")])
def test_comments_survive_a_change(stg, home, file, start, line_end):
    file.write_bytes((start + COMMENTED.replace("\n", line_end)).encode())
    stg("config", "set", "memory_budget_mib", "256", "log_level", "debug")
    for line in COMMENTED.replace("512", "256").splitlines():
        assert (line + line_end).encode() in file.read_bytes()
    assert _settings.load(home, {}).log_level == "debug"


def test_a_linked_file_stays_linked(stg, file, tmp_path):
    kept = file.rename(tmp_path / "dotfile.toml")
    file.symlink_to(kept)
    stg("config", "set", "mailbox_calls", "9")
    assert file.is_symlink() and "mailbox_calls = 9" in kept.read_text()


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["mailbox_cals", "1"], "Did you mean mailbox_calls?"),
        (["tls", "on"], "not a setting"),
        (["mailbox_calls", "many"], "mailbox_calls"),
        (["mailbox_calls", "-1"], "mailbox_calls"),
        (["unload_after_s", "nan"], "unload_after_s"),
        (["tls.by_proxy", "perhaps"], "tls.by_proxy"),
        (["log_level", "debug", "log_format", "xml"], "log_format"),
        (["listen", "7441"], "host:port"),
        (["listen", "127.0.0.1:70000"], "65535"),
        (["tls.cert_file", "cert.pem"], "tls.key_file"),
        (["first_token_file", "a\udcffb"], "first_token_file"),
    ],
)
def test_a_bad_change_is_refused_before_the_file_changes(stg, file, words, said):
    before = file.stat().st_ino
    assert said in stg("config", "set", *words, status=1)
    assert (file.read_text(), file.stat().st_ino) == (COMMENTED, before)


@pytest.mark.parametrize("key", ["listen", "metrics_listen"])
@pytest.mark.parametrize("address", ["0.0.0.0:7441", "[::]:7441", "192.0.2.1:7441"])
def test_listening_beyond_loopback_needs_tls_or_a_proxy(key, address):
    with pytest.raises(InvalidArgumentError, match="needs TLS"):
        _settings.parse(f'{key} = "{address}"', "", {})
    settings = _settings.parse(f'{key} = "{address}"', "", {"STG_TLS_BY_PROXY": "true"})
    assert getattr(settings, key) == address


def test_a_misspelt_key_can_be_taken_out_of_the_file(stg, file):
    file.write_text("mailbox_cals = 1\n" + COMMENTED)
    assert "mailbox_cals" in stg("config", "list", status=1)
    stg("config", "unset", "mailbox_cals")
    assert file.read_text() == COMMENTED


def test_lists_and_tables_are_read_from_text():
    class Example(msgspec.Struct):
        names: Annotated[tuple[str, ...], _settings.about("Some.")]
        sizes: dict[str, int]

    names, sizes = (each.type for each in msgspec.inspect.type_info(Example).fields)
    assert _settings.from_text(names, "/a b, /c,") == ["/a b", "/c"]
    assert _settings.from_text(sizes, "a=1, b.c=2") == {"a": 1, "b.c": 2}


def test_changes_made_at_once_are_all_kept(home):
    keys = ["mailbox_calls", "max_subscribers", "max_loaded_agents", "memory_budget_mib"]
    with ThreadPoolExecutor(len(keys)) as pool:
        list(pool.map(lambda key: _config.set_values(home, [(key, "11")]), keys))
    assert [_config.value(home, key) for key in keys] == [11] * len(keys)


def test_a_change_applies_to_a_running_daemon(stg, home, daemon):
    watching = daemon.agent().watch()
    assert stg("config", "set", "max_subscribers", "1", "--json")["reloaded"]
    with pytest.raises(OverloadedError):
        daemon.agent().watch()
    stg("config", "unset", "max_subscribers")
    daemon.agent().watch().close()

    for name in "abc":
        daemon.agent(name).remember("Something to keep.")
    stg("config", "set", "unload_after_s", "0.01")
    wait_for(lambda: daemon.client.status().loaded_agents == 0)
    daemon.agent().remember("The stream outlives reloads.")
    assert next(watching).change.items[0].memory.text == "The stream outlives reloads."


def test_a_failed_reload_keeps_the_old_settings(stg, home, daemon):
    stg("config", "set", "listen", "127.0.0.1:0", "max_subscribers", "1")
    file, watching = home / "config.toml", daemon.agent().watch()
    good = file.read_text()
    with socket.create_server(("127.0.0.1", 0)) as taken:
        address = f"127.0.0.1:{taken.getsockname()[1]}"
        said = stg("config", "set", "listen", address, "max_subscribers", "5", status=1)
    assert "already in use" in said and file.read_text() == good

    file.write_text("max_subscribers = 5\nmailbox_cals = 1\n")
    assert "mailbox_cals" in stg("config", "reload", status=1)
    daemon.process.send_signal(signal.SIGHUP)
    wait_for(lambda: daemon.log().count("reload failed") == 3)
    with pytest.raises(OverloadedError):
        daemon.agent().watch()
    assert daemon.client.status().address

    file.write_text("max_subscribers = 5\n")
    daemon.process.send_signal(signal.SIGHUP)
    wait_for(lambda: daemon.log().count("message=reloaded") == 2)
    daemon.agent().watch().close()
    assert not daemon.client.status().address
    watching.close()


def test_set_says_when_the_daemons_variable_outweighs_it(stg, home):
    with DaemonProcess(home, mailbox_calls=5):
        assert "STG_MAILBOX_CALLS outweighs" in stg("config", "set", "mailbox_calls", "6")


def test_skill_settings_come_from_the_file_alone(stg, home, monkeypatch):
    monkeypatch.setenv("STG_SKILL_ENABLED", "true")
    stg("config", "set", "skill.roots", "/a b,/c", "skill.interpreters.python3.11", "/bin/py")
    skill = _settings.load(home, os.environ).skill
    assert (skill.enabled, skill.roots) == (False, ("/a b", "/c"))
    assert stg("config", "get", "skill.interpreters.python3.11") == "/bin/py\n"
    assert "skill.roots" in stg("config", "set", "skill.roots", "relative", status=1)
    stg("config", "unset", "skill.interpreters.python3.11")
    stg("config", "get", "skill.interpreters.python3.11", status=1)


def test_no_daemon_starts_on_another_users_home(home, monkeypatch):
    (home / "agents").mkdir(parents=True)
    monkeypatch.setattr(os, "geteuid", lambda: (home / "agents").stat().st_uid + 1)
    with pytest.raises(FailedPreconditionError, match="as that user"), Home(home).claimed():
        pass


def test_a_bad_file_stops_the_start(file):
    file.write_text("[tls]\nby_prxy = true\n")
    assert "by_prxy" in run(STG, "serve", status=1).stderr


def wait_for(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)
