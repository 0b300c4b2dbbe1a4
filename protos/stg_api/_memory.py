"""The facade that the library and the client share."""

from stg_api._learning import Learning
from stg_api._porting import Porting
from stg_api._reading import Reading
from stg_api._recalling import Recalling
from stg_api._skills import Skills
from stg_api._writing import Writing


class Memory(Writing, Recalling, Learning, Reading, Skills, Porting):
    """One agent's memory. A subclass supplies `call` and `stream`."""
