import pytest

from stg_api import InvalidArgumentError
from stg_daemon._settings import Settings, load


def test_no_file_gives_the_defaults(tmp_path):
    assert load(tmp_path, {"STG_AGENT": "not a setting"}) == Settings()


def test_a_variable_outweighs_the_file(tmp_path):
    (tmp_path / "config.toml").write_bytes(
        b"\xef\xbb\xbfunload_after_s = 5\r\nmailbox_calls = 7\r\n"
    )
    settings = load(tmp_path, {"STG_MAILBOX_CALLS": "9"})
    assert (settings.unload_after_s, settings.mailbox_calls) == (5, 9)


@pytest.mark.parametrize(
    ("text", "environment", "named"),
    [
        (b"mailbox_cals = 1", {}, "mailbox_cals"),
        (b"mailbox_calls = 0", {}, "mailbox_calls"),
        (b'mailbox_calls = "many"', {}, "mailbox_calls"),
        (b"unload_after_s = nan", {}, "unload_after_s"),
        (b"\nmailbox_calls\n", {}, "line 2"),
        ("mailbox_calls = 1".encode("utf-16"), {}, "utf-8"),
        (b"", {"STG_LOG_LEVEL": "loud"}, "STG_LOG_LEVEL"),
    ],
)
def test_a_bad_setting_is_named(tmp_path, text, environment, named):
    (tmp_path / "config.toml").write_bytes(text)
    with pytest.raises(InvalidArgumentError, match=named):
        load(tmp_path, environment)
