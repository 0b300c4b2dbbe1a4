"""What a file of stg-engine holds beside its graph."""

from contextlib import suppress
from datetime import datetime

from stg_api import items, v1
from stg_engine.importers._scratch import Scratch, at
from stg_engine.importers._stg_tables import Row, Tables

# The table, its column with an id, and its columns of text.
_EPISODES = (
    ("sessions", "session_id", ("title", "summary")),
    ("events", "event_id", ("title", "description")),
    ("tensions", "name", ("name", "description")),
)
_LEFT_OUT = {
    "pruned_log": "entries of the log of pruned items",
    "system_snapshots": "snapshots of statistics",
    "telemetry_propagations": "logged queries",
    "embeddings": "embeddings",
    "perception_frames": "perception frames",
}
# By the exit status of `stg use`.
_OUTCOMES = {
    0: v1.SKILL_OUTCOME_SUCCEEDED,
    3: v1.SKILL_OUTCOME_NOT_FOUND,
    5: v1.SKILL_OUTCOME_AMBIGUOUS,
    6: v1.SKILL_OUTCOME_REFUSED,
    7: v1.SKILL_OUTCOME_TIMED_OUT,
}


def read(tables: Tables, scratch: Scratch) -> None:
    for table, id_column, text_columns in _EPISODES:
        for place, row in tables.rows(table):
            text = ": ".join(filter(str.strip, (row.pop(it, "") for it in text_columns)))
            own_id = row.get(id_column) or text.partition(": ")[0]
            with at(place):
                item = items.episode(
                    text or own_id,
                    time=_time(row.get("timestamp") or row.get("date", "")),
                    thread=row.get("session_id"),
                    metadata=_flat(row),
                    origin=f"stg-engine:{table}:{own_id}",
                )
            scratch.add(item, place)
    for place, row in tables.rows("belief_evolutions"):
        old, new = row.pop("old_anchor"), row.pop("new_anchor")
        said = {"description": row.pop("description")} if row.get("description") else None
        del row["id"]
        scratch.add(
            items.fact(old, new, "evolved into", modifiers=said, metadata=_flat(row)), place
        )
    scratch.write()
    runs = v1.SkillRuns(runs=[_run(row) for _, row in tables.rows("skill_invocations")])
    scratch.call("AddSkillRuns", runs, v1.SkillRuns)
    scratch.left_out.update({what: tables.count(table) for table, what in _LEFT_OUT.items()})


def _time(text: str) -> datetime | None:
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    return None


def _flat(row: Row) -> Row:
    return {
        name: ", ".join(map(str, value)) if isinstance(value, list) else value
        for name, value in row.items()
        if value not in ("", [])
    }


def _run(row: Row) -> v1.SkillRun:
    run = v1.SkillRun(
        id=row["invocation_id"],
        skill=row["skill_name"].removeprefix("Skill:"),
        target=row.get("target"),
        path=row.get("path"),
        interpreter=row.get("interpreter"),
        # They were joined with spaces, and cannot be told apart again.
        args=[row["args_preview"]] if row.get("args_preview") else [],
        outcome=_OUTCOMES.get(row["exit_code"], v1.SKILL_OUTCOME_FAILED),
        # The status of a script that failed was not kept.
        exit_code=0 if row["exit_code"] == 0 else None,
        elapsed_s=row["elapsed_s"],
        stdout_bytes=row.get("bytes_out"),
        stderr_bytes=row.get("bytes_err"),
        error=row.get("error_msg"),
    )
    if row.get("truncated") and run.outcome == v1.SKILL_OUTCOME_SUCCEEDED:
        run.outcome = v1.SKILL_OUTCOME_TRUNCATED
    run.start_time.FromMicroseconds(round(row["timestamp"] * 1e6))
    return run
