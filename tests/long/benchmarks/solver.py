"""The scripted actions of the speed benchmark, as one function for both engines.

Run as a module, it is an A2A agent: `python -m tests.long.benchmarks.solver SECONDS_TO_THINK [CROWD]`.
With a crowd, it answers no first step until so many episodes are open at once.
"""

import asyncio
import calendar
import re
import sys

TASKS = [
    f"miniwob.{name}"
    for name in ("click-test", "login-user", "click-collapsible", "use-autocomplete", "choose-date")
]
TOURS = {
    "shop": [("Orders", "/orders"), ("Sundry", "/"), ("Cart", "/cart"), ("Sundry", "/")] * 2,
    "gitea": [("Issues", "/issues"), ("Pull", "/pulls"), ("Explore", "/explore/repos")] * 2,
}
"""How each link's name begins, and where it leads."""


def tour_goal(site):
    return "Visit: " + ", ".join(link for link, _ in TOURS[site])


def solve(goal, tree, step=0):
    def find(row):
        return next(iter(re.findall(rf"\[(\w+)\] {row}", tree)), None)

    if goal.startswith("Visit: "):
        link = goal.removeprefix("Visit: ").split(", ")[step]
        return f"click('{find(f'link .{link}')}')"
    quoted, empty_box = re.findall('"(.*?)"', goal), find(r"textbox '[^']*'(?! value)")
    if "password" in goal and empty_box:
        return f"fill('{empty_box}', '{quoted[bool(find('textbox .* value'))]}')"
    if "Expand" in goal and (section := find("tab 'Section.*expanded=False")):
        return f"click('{section}')"
    if "starts with" in goal:
        if empty_box:
            return f"fill('{empty_box}', '{quoted[0]}', enable_autocomplete_menu=True)"
        ending = quoted[1] if len(quoted) > 1 else ""
        if item := find(rf"listitem ''[^\[]*StaticText '(?={quoted[0]})[^']*{ending}'"):
            return f"click('{item}')"
    if (date := re.search(r"(\d\d)/(\d\d)/", goal)) and empty_box:
        if not find("table"):
            return f"click('{empty_box}')"
        if calendar.month_name[int(date[1])] not in tree:
            return f"click('{find('link .Prev')}')"
        return f"click('{find(f'link .{int(date[2])}.,')}')"
    return f"click('{find('(?:button|tab) .(?:Submit|Login|Click Me|Next page)')}')"


class Solver:
    def __init__(self, seconds_to_think, crowd):
        self.seconds_to_think, self.crowd = seconds_to_think, crowd

    async def act(self, observation):
        if observation.step == 0:
            await self.crowd.wait()
        await asyncio.sleep(self.seconds_to_think)
        return solve(observation.goal, observation.axtree_txt, observation.step)


def main(seconds_to_think, crowd_size=1):
    from webassay import serve_agent

    crowd = asyncio.Barrier(crowd_size)
    serve_agent(lambda: Solver(seconds_to_think, crowd), port=0)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
