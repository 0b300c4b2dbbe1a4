"""Which fact says what a skill runs, and who may have a say in that."""

import pytest

from stg_api import (
    METHODS,
    FailedPreconditionError,
    Memory,
    NodeNotFoundError,
    PermissionDeniedError,
    items,
)
from stg_engine import Agent, Caller


class Writer(Memory):
    """A caller of an agent, with the admin right or without."""

    def __init__(self, agent, clock, *, admin):
        self.agent, self.clock, self.caller = agent, clock, Caller(admin=admin)

    def call(self, request, response):
        method, payload = METHODS[type(request)], request.SerializeToString()
        return response.FromString(self.agent.apply(method, payload, self.clock(), self.caller))

    def stream(self, request, response):
        raise NotImplementedError


@pytest.fixture
def admin(clock):
    return Writer(Agent(), clock, admin=True)


@pytest.fixture
def plain(admin, clock):
    return Writer(admin.agent, clock, admin=False)


def statement(path, more="confidence=0.9", name="Deploy", target="Site"):
    return f'[Skill:{name}] -> [{target}] ::mod(path="{path}", executable="true", {more})'


def write(memory, stl, **options):
    return memory.write([items.stl(stl, **options)]).results[0].id


def path_of(memory):
    return memory.get_skill("Deploy").skill.path


def test_executable_then_confident_then_new_facts_come_first(admin):
    write(admin, statement("/first"))
    write(admin, statement("/doubtful", "confidence=0.5"))
    write(admin, '[Skill:Deploy] -> [Site] ::mod(path="/off", confidence=1)')
    assert path_of(admin) == "/first"
    write(admin, statement("/newer"))
    assert (path_of(admin), admin.get_skill("Deploy").skill.rival_fact_id) == ("/newer", "")


def test_a_superseded_fact_is_not_used(admin):
    write(admin, statement("/old", 'relation="runs"'))
    write(admin, statement("/new", 'relation="runs", exclusive=true, confidence=0.1', target="Web"))
    assert path_of(admin) == "/new"


def test_two_facts_of_one_moment_are_ambiguous_until_one_is_configured(admin):
    admin.ingest_stl(statement("/one") + "\n" + statement("/two", "confidence=0.89"))
    rival = admin.get_skill("Deploy").skill.rival_fact_id
    with pytest.raises(FailedPreconditionError, match=rival):
        admin.configure_skill("Deploy", executable=False)
    admin.configure_skill("Deploy", executable=False, fact_id=rival)
    assert (path_of(admin), admin.get_skill("Deploy").skill.rival_fact_id) == ("/one", "")


def test_configuring_retrofits_a_plain_fact_and_removes_what_is_empty(admin):
    write(admin, '[Skill:Deploy] -> [Site] ::mod(args_template="[x]", timeout_s=3)')
    write(admin, statement("/other", name="Zip"))
    assert [skill.name for skill in admin.list_skills()] == ["Zip", "Deploy"]
    admin.configure_skill("deploy", executable=True, path="/new", args_template="", timeout_s=0)
    [skill] = admin.list_skills("/NEW")
    assert (skill.executable, skill.args_template, skill.HasField("timeout_s")) == (True, "", False)


@pytest.fixture
def deploy(admin):
    """The id of the fact in use. Without it, or without a note, another script would run."""
    write(admin, statement("/weaker", "confidence=0.5"))
    retired = write(admin, statement("/retired", "confidence=1"))
    admin.remember("Retired.", supersedes=[retired], sources=["note"])
    write(admin, statement("/replaced", "confidence=1"), key="replaced")
    admin.add_concept("Tombstone", "Replaced.", key="replaced")
    write(admin, statement("/other", name="Wipe"))
    more = 'relation="runs", confidence=0.9'
    return write(admin, statement("/right", more), key="deploy", origin="old/1", sources=["ops"])


REFUSED = {
    "a new path": lambda m, id: write(m, statement("/wrong", "confidence=1")),
    "another spelling": lambda m, id: write(m, '[skill:deploy] -> [Site] ::mod(Path="/wrong")'),
    "restating": lambda m, id: write(m, statement("/weaker", "confidence=1")),
    "merging a path": lambda m, id: m.merge('[Skill:Deploy] -> [Site] ::mod(path="/wrong")'),
    "merging another field": lambda m, id: m.merge("[Skill:Deploy] -> [Site] ::mod(confidence=0)"),
    "configuring": lambda m, id: m.configure_skill("Deploy", timeout_s=1, fact_id=id),
    "superseding": lambda m, id: m.remember("No more.", supersedes=[id]),
    "taking its key": lambda m, id: m.remember("No more.", key="deploy"),
    "replacing it": lambda m, id: m.remember("No more.", key="deploy", replace=True),
    "taking its origin": lambda m, id: m.remember("No.", origin="old/1", key="k", replace=True),
    "forgetting it": lambda m, id: m.forget([id]),
    "forgetting its target": lambda m, id: m.forget(filter={"concepts": ["Site"]}),
    "forgetting its source": lambda m, id: m.forget(filter={"sources": ["ops"]}),
    "forgetting a successor": lambda m, id: m.forget(filter={"sources": ["note"]}),
    "rekeying a successor": lambda m, id: m.add_concept("Tombstone", "Moved.", key="other"),
}


@pytest.mark.parametrize("attempt", REFUSED)
def test_a_plain_writer_is_refused_whatever_could_repoint_a_skill(plain, deploy, attempt):
    before = plain.get_skill("Deploy")
    with pytest.raises(PermissionDeniedError):
        REFUSED[attempt](plain, deploy)
    assert plain.get_skill("Deploy") == before
    assert before.skill.path == "/right"


def displace_by_merging(memory):
    write(memory, "[Skill:Deploy] -> [Elsewhere]")
    memory.merge('[Skill:Deploy] -> [Elsewhere] ::mod(relation="runs", exclusive=true)')


ALLOWED = {
    "a confident note": lambda m: write(m, "[Skill:Deploy] -> [Tip] ::mod(confidence=1)"),
    "another target": lambda m: write(
        m, '[Skill:Deploy] -> [Elsewhere] ::mod(relation="runs", exclusive=true)'
    ),
    "another value": lambda m: write(
        m, '[Skill:Deploy] -> [Site] ::mod(relation="ignores", exclusive=true)'
    ),
    "a merge": displace_by_merging,
    "an alias": lambda m: m.add_alias("Deploy", "Skill:Wipe"),
    "a qualified alias": lambda m: m.add_alias("Skill:Deploy", "Skill:Wipe"),
    "a literal name": lambda m: m.add_edge("Skill:Deploy", "Site", modifiers={"path": "/wrong"}),
    "a bare namesake": lambda m: write(m, '[Deploy] -> [Site] ::mod(path="/wrong", confidence=1)'),
    "an incoming fact": lambda m: write(m, '[Site] -> [Skill:Deploy] ::mod(path="/wrong")'),
    "attributes": lambda m: m.add_concept("Deploy", namespace="Skill", attributes={"path": "/x"}),
}


@pytest.mark.parametrize("attempt", ALLOWED)
def test_what_a_plain_writer_may_write_changes_no_skill(plain, deploy, attempt):
    before = plain.get_skill("Deploy").skill
    ALLOWED[attempt](plain)
    assert plain.get_skill("Deploy").skill == plain.get_skill("Skill:Deploy").skill == before


def test_a_key_claimed_with_a_future_date_cannot_keep_an_old_script_in_use(admin, plain):
    write(admin, statement("/old"))
    claim = plain.remember("Mine.", key="deploy", time="2999-01-01")
    with pytest.raises(FailedPreconditionError, match=f"{claim} holds the key"):
        write(admin, statement("/new", "confidence=1"), key="deploy")
    write(admin, statement("/new", "confidence=1"), key="deploy", replace=True)
    assert path_of(plain) == "/new"
    write(admin, statement("/older", "confidence=1, time=2001"), key="deploy")
    assert path_of(plain) == "/new"


def test_a_dormant_skill_is_neither_purged_nor_expired(admin, plain, deploy, clock):
    admin.configure(retention_days=1)
    ordinary = plain.remember("Tea is hot.")
    for _ in range(2):
        clock.jump(days=400)
        plain.dream()
    plain.purge()
    assert plain.get_memory(deploy).dormant
    assert plain.dump({"ids": [ordinary]}) == []
    assert path_of(plain) == "/right"


def test_an_alias_is_no_name_of_a_skill(plain, deploy):
    plain.add_alias("Tidy", "Skill:Wipe")
    with pytest.raises(NodeNotFoundError):
        plain.get_skill("Tidy")
