"""Measurements of speed and accuracy. Run them with `make`; they are no part of the wheel."""
