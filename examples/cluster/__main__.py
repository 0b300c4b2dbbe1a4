"""`make cluster-demo`: failover on real PostgreSQL and nginx. It exits with 1 if a check fails."""

import signal
import sys
from functools import partial

from examples.cluster import failover
from examples.cluster.servers import ClusterError, Postgres, program
from stg_api import StgError


def main() -> int:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that it cleans up then too.
    try:
        program("nginx", "nginx")
        with Postgres() as postgres:
            print(f"PostgreSQL listens on {postgres.address}.", flush=True)
            checks, seconds = failover.run(postgres.new_database(), partial(print, flush=True))
    except (ClusterError, StgError) as error:
        print(f"FAILED  {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    late = [f"it took {seconds:.1f} s"] if seconds > failover.FAILOVER_S else []
    checks.append(failover.Check(f"agents answer within {failover.FAILOVER_S:g} s of a kill", late))
    print()
    for promise, faults in checks:
        print(f"{'FAILED' if faults else 'ok':7} {promise}", *faults[:3], sep="\n        ")
    return int(any(faults for _, faults in checks))


if __name__ == "__main__":
    sys.exit(main())
