"""Reads the files that people arrive with.

Each reader writes into a scratch memory, and the agent then takes in that memory's export. So a
file is checked whole before anything is stored, and the slow part needs no agent.
"""

from stg_engine.importers._convert import (
    Converted,
    as_it_is,
    check_size,
    convert,
    is_foreign,
    store,
)

__all__ = ["Converted", "as_it_is", "check_size", "convert", "is_foreign", "store"]
