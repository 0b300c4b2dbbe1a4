"""Runs skills. Which fact describes a skill, and the audit's rows, are the core's."""

from stg_daemon._skills._service import HANDLERS

__all__ = ["HANDLERS"]
