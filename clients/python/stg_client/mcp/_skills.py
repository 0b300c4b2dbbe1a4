"""The tools for skills, which only `--skills` offers."""

from typing import Annotated

from pydantic import Field

from stg_api import FailedPreconditionError, v1
from stg_client.aio import AsyncMemory
from stg_client.cli._output import as_text
from stg_client.mcp._replies import shortened

_STDOUT_CHARS = 9_000
_STDERR_CHARS = 2_000
_LINE_CHARS = 400


class SkillTools:
    """Async, because the SDK cannot cancel a thread, and a cancelled call must end its script."""

    def __init__(self, memory: AsyncMemory) -> None:
        self._memory = memory

    async def list_skills(
        self,
        text: Annotated[str, Field(description="Part of a name or description. Empty: all.")],
    ) -> str:
        """List the scripts that the user has set up for `run_skill`, with their arguments."""
        lines = [
            shortened(as_text(f"- {it.name} {it.args_template}: {it.description}"), _LINE_CHARS)
            for it in await self._memory.list_skills(text)
            if it.executable
        ]
        return "\n".join(lines) or "No skill that can be run matches."

    async def run_skill(
        self,
        name: Annotated[str, Field(description="As `list_skills` gives it.")],
        args: Annotated[tuple[str, ...], Field(description="Passed as is, with no shell.")] = (),
        stdin: Annotated[str, Field(description="The script's standard input.")] = "",
    ) -> str:
        """Run one of the user's scripts on their machine, and return what it prints."""
        result = await self._memory.run_skill(name, args, stdin=stdin)
        output = shortened(result.stdout.decode(errors="replace"), _STDOUT_CHARS)
        if errors := shortened(result.stderr.decode(errors="replace"), _STDERR_CHARS):
            output += f"\nStandard error:\n{errors}"
        if result.run.outcome != v1.SKILL_OUTCOME_SUCCEEDED:
            raise FailedPreconditionError(f"{result.run.error}\n{output}")
        return output or "It succeeded, and printed nothing."
