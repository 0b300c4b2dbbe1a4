"""The parts of a run. Each module's `measure` yields the rows of one table."""
