"""Uses the shop's real pages and forms by role and name, as a browser would, but far faster."""

from datetime import UTC, datetime
from urllib.parse import urlencode

import httpx
from lxml import html

from green_service.grading.outcome import grade
from green_service.records.episode import End, EpisodeRecord, Step, StopReason
from green_service.suites.shop.site.site import ShopSite
from webassay.protocol import Usage
from webassay.replies import read_reply

_ROLES = {"search": "searchbox", "number": "spinbutton", "checkbox": "checkbox", "radio": "radio"}


def _row(element):
    if element.tag == "input":
        role, label = _ROLES.get(element.type, "textbox"), element.getparent()
    else:
        role, label = {"a": "link"}.get(element.tag, element.tag), element
    role = element.get("role", role)
    return f"{role} {element.get('aria-label') or ' '.join(label.text_content().split())!r}"


class Shopper:
    def __init__(self, **params):
        self.site = ShopSite(params)
        self.http = httpx.AsyncClient(
            transport=httpx.ASGITransport(self.site.app),
            base_url="http://shop.localhost",
            follow_redirects=True,
        )
        self.steps, self.stop_reason = [], StopReason.AGENT_FINISHED

    @classmethod
    async def on(cls, task):
        shopper = cls(**task.setup["sites"]["shop"])
        shopper.task = task
        return await shopper.do("goto('/')")

    @property
    def state(self):
        return self.site.state()

    @property
    def cart(self):
        return {line["id"]: line["quantity"] for line in self.state["cart"]}

    @property
    def text(self):
        return " ".join(self.page.text_content().split())

    @property
    def listed(self):
        return [link.text_content() for link in self.page.xpath("//article[@class='card']/a")]

    def value(self, row):
        return self._find(row).value

    async def do(self, *replies):
        for reply in replies:
            call = read_reply(reply).call
            if call.name == "report_infeasible":
                self.stop_reason = StopReason.INFEASIBLE
            elif call.name != "finish":
                await getattr(self, call.name)(*call.args)
            step = Step(index=len(self.steps), name=call.name, probes={"site:shop": self.state})
            step.arguments = {"text": call.args[0]} if call.name == "finish" else {}
            self.steps.append(step)
        return self

    async def goto(self, url):
        self._show(await self.http.get(url))

    async def fill(self, row, text):
        self._find(row).value = text

    async def click(self, row):
        element = self._find(row)
        if element.tag == "a":
            return await self.goto(element.get("href"))
        form = next(element.iterancestors("form"))
        if element.tag == "input":
            if element.type == "radio":
                form.fields[element.name] = element.get("value")
            else:
                element.checked = not element.checked
            return None
        own = [(element.get("name"), element.get("value"))] if element.get("name") else []
        fields = urlencode(form.form_values() + own)
        if form.method == "GET":
            return await self.goto(f"{form.action}?{fields}")
        return self._show(
            await self.http.post(element.get("formaction", form.action), content=fields)
        )

    def grading(self):
        end = End(
            attempt=1,
            stop_reason=self.stop_reason,
            ended=datetime.now(UTC),
            goal=self.task.goal,
            action_history=[step.name for step in self.steps[1:]],
            screenshots=[],
            cum_reward=0,
            usage=Usage(),
            agent_seconds=0,
            environment_seconds=0,
        )
        return grade(EpisodeRecord(self.task, self.steps, end, lambda blob: b""))

    @property
    def outcome(self):
        return self.grading().outcome

    def _show(self, response):
        self.status, self.page = response.status_code, html.document_fromstring(response.text)

    def _find(self, row):
        controls = self.page.xpath("//a | //button | //input[not(@type='hidden')]")
        found = [element for element in controls if _row(element).startswith(row)]
        assert found, f"no {row} in: {self.text}"
        return found[0]
