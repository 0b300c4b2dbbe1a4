"""The facade's calls about skills. Only a daemon runs one."""

from stg_api import v1
from stg_api._transport import Transport
from stg_api._values import build

_PAGE_SIZE = 10_000


class Skills(Transport):
    def list_skills(self, contains: str | None = None) -> list[v1.Skill]:
        """Returns the skills with a text in their name, path or description: executable first."""
        request = build(v1.SkillServiceListRequest, contains=contains, page_size=_PAGE_SIZE)
        skills: list[v1.Skill] = []
        while True:
            page = self.call(request, v1.SkillServiceListResponse)
            skills.extend(page.skills)
            request.page_token = page.next_page_token
            if not page.next_page_token:
                return sorted(skills, key=lambda each: (not each.executable, each.name.casefold()))

    def get_skill(self, name: str) -> v1.SkillServiceGetResponse:
        """Returns a skill, its facts and its last runs."""
        return self.call(build(v1.SkillServiceGetRequest, name=name), v1.SkillServiceGetResponse)

    def configure_skill(
        self,
        name: str,
        *,
        executable: bool | None = None,
        path: str | None = None,
        interpreter: str | None = None,
        args_template: str | None = None,
        timeout_s: float | None = None,
        stl_io: bool | None = None,
        fact_id: str | None = None,
    ) -> str:
        """Changes how a skill is run, and returns the id of the fact that was changed.

        Empty text, or a timeout of 0, removes a modifier. `fact_id` chooses among several facts.
        """
        request = build(
            v1.SkillServiceConfigureRequest,
            name=name,
            fact_id=fact_id,
            executable=executable,
            path=path,
            interpreter=interpreter,
            args_template=args_template,
            timeout_s=timeout_s,
            stl_io=stl_io,
        )
        return self.call(request, v1.SkillServiceConfigureResponse).fact_id

    def skill_history(self, name: str | None = None, limit: int = 20) -> list[v1.SkillRun]:
        """Returns the last attempts to run a skill, or any skill, newest first."""
        request = build(v1.SkillServiceHistoryRequest, name=name)
        runs: list[v1.SkillRun] = []
        while len(runs) < limit:
            request.page_size = min(limit - len(runs), _PAGE_SIZE)
            page = self.call(request, v1.SkillServiceHistoryResponse)
            runs.extend(page.runs)
            request.page_token = page.next_page_token
            if not page.next_page_token:
                break
        return runs
