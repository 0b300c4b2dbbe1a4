"""The `stg` command line. A command parses, calls the client and prints.

To add one, write a click command in a module here and list it in `_root.COMMANDS`. It gets
`--agent`, `--address` and `--json` from the root, reaches the daemon through `_session`, takes
shared flags from `_options`, and prints through `_output`, which keeps stored text harmless.
"""

import gc

__all__ = ["main"]


def main() -> None:
    """Runs the command line, and exits."""
    # Modules are never garbage, yet sweeping them is a large part of a short command's time.
    gc.disable()
    from stg_client.cli._root import run

    gc.freeze()
    gc.enable()
    run()
