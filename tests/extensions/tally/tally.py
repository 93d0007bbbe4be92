"""A benchmark in which the agent must press a button until a counter shows a number."""

from random import Random
from typing import Literal

from starlette.applications import Starlette
from starlette.responses import HTMLResponse
from starlette.routing import Route

from green_service import Check, Site, Suite, SuiteTask, Verdict, fill_task


class TallySite(Site):
    def __init__(self, params):
        self.count = params.get("start", 0)
        self.app = Starlette(routes=[Route("/", self.page, methods=["GET", "POST"])])

    async def page(self, request):
        if request.method == "POST":
            self.count += 1
        return HTMLResponse(f"<output>{self.count}</output><form method=post><button>Add</button>")

    def state(self):
        return {"count": self.count}


class TallyShows(Check):
    """Passes when the page shows this number at the end, and the site agrees."""

    kind: Literal["tally_shows"] = "tally_shows"
    number: int

    def read(self, live):
        # On a page with no counter this is an empty list, so leaving the page is a failure.
        shown = live.page.locator("output").all_inner_texts()
        return {"shown": shown, "held": live.sites["tally"].count}

    def grade(self, episode):
        seen = self.recorded(episode)
        is_right = seen == {"shown": [str(self.number)], "held": self.number}
        return Verdict.of(is_right, f"the counter showed {seen['shown']}")


class TallySuite(Suite):
    def tasks(self, environ):
        return [SuiteTask(name="tally.count-up", max_steps=5, tags=["easy"])]

    def draw(self, task, seed):
        start = Random(f"{task.name} {seed}").randrange(1000)
        return fill_task(
            task,
            goal=f"Bring the counter to {start + 2}.",
            local_site="tally",
            site_params={"start": start},
            allowed_origins=[],
            checks=[TallyShows(number=start + 2)],
            solution=["click(\"button 'Add'\")", "click(\"button 'Add'\")", "finish()"],
        )
