"""`kill -9` of a daemon while nine callers write, dream, import, erase, back up and migrate.

Every other kill comes from outside at a random moment. The rest are aimed: the daemon gets SIGKILL
in place of a random operation on one caller's files, so these are known to land inside that call.
"""

import random
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from faults.forking import Machine, wait_for
from faults.lanes import NAMES, Lane, check_erased

KILLS_FOR_A_HOME = 25
STRAYS = (".new", ".next", ".gone")


def kill_and_check(machine, seed, kills, counts, names=NAMES):
    chance = random.Random(seed)
    lanes = [Lane(name, machine, random.Random(f"{seed} {name}"), 16) for name in names]
    with machine, ThreadPoolExecutor(len(lanes)) as pool:
        machine.start("faulty")
        for number in range(kills):
            killing = threading.Event()
            target = None if number % 2 else lanes[(seed + number // 2) % len(lanes)]
            if target:
                machine.disk.plan("kill", chance.randrange(60), target.where)
            runs = [pool.submit(lane.run, killing.is_set) for lane in lanes]
            try:
                if target:
                    wait_for(
                        lambda runs=runs: machine.disk.struck() or any(it.done() for it in runs)
                    )
                else:
                    time.sleep(chance.uniform(0.02, 0.12))
            finally:
                killing.set()
                machine.kill()
            for run in runs:
                run.result()
            counts["kills", "all"] += 1
            if target and target.pending:
                counts["aimed", target.pending.kind] += 1
            check_erased(machine, lanes)
            machine.start("faulty" if number % 2 else "real")
            assert not list(machine.home.glob("run/scratch/*"))
            assert not [it for it in machine.home.glob("agents/*") if it.suffix in STRAYS]
            for lane in lanes:
                if step := lane.pending:
                    counts["cut off", step.kind] += 1
                counts["had applied", step and step.kind] += lane.check()
                if step:
                    lane.step()
                    lane.check()
        machine.kill()
        check_erased(machine, lanes)
    assert "ERROR" not in machine.log()
    for lane in lanes:
        counts.update({("acknowledged", kind): count for kind, count in lane.acknowledged.items()})


def test_kills_lose_nothing_leave_no_half_call_and_a_retry_applies_once(forks, folder):
    counts = Counter()
    kill_and_check(Machine(forks, folder / "machine"), 1, 6, counts)
    assert sum(count for (what, _), count in counts.items() if what == "cut off")


@pytest.mark.torture
def test_a_thousand_kills(forks, folder):
    counts = Counter()
    for seed in range(1_000 // KILLS_FOR_A_HOME):
        kill_and_check(Machine(forks, folder / str(seed)), seed, KILLS_FOR_A_HOME, counts)
        print(counts["kills", "all"], end=" ", flush=True)
    columns = ("acknowledged", "cut off", "had applied", "aimed")
    kinds = sorted(kind for what, kind in counts if what == "acknowledged")
    print("\n" + "".join(f"{each:>14}" for each in ("call", *columns)))
    for kind in kinds:
        print(f"{kind:>14}" + "".join(f"{counts[each, kind]:>14,}" for each in columns))
    setting_up = {"configure", "tick"}  # These only give a dream something to do.
    assert all(counts["aimed", kind] >= 5 for kind in set(kinds) - setting_up)
