"""Plays a script on the real shop with no browser, and records what policies need."""

from green_service.actions.scripted_user import user_reply
from green_service.records.episode import Step
from tests.suites.shop.shopper import Shopper
from webassay.actions import SIGNATURES
from webassay.replies import read_reply


class WatchedShopper(Shopper):
    def __init__(self, **params):
        super().__init__(**params)
        self._requests = []
        self.http.event_hooks["request"] = [self._note]

    async def do(self, *replies):
        for reply in replies:
            call, self._requests = read_reply(reply).call, []
            step = Step(index=len(self.steps), name=call.name, action=reply)
            step.arguments = dict(zip(SIGNATURES[call.name].parameters, call.args, strict=False))
            if call.name == "send_msg_to_user":
                step.user_reply = user_reply(self.task.user, *call.args)
            elif call.name != "finish":
                await getattr(self, call.name)(*call.args)
            step.probes = {
                "site:shop": self.state,
                "requests": self._requests,
                "notices": self.text,
            }
            self.steps.append(step)
        return self

    async def _note(self, request):
        body = (await request.aread()).decode()
        self._requests.append({"method": request.method, "url": str(request.url), "body": body})


async def played(task, replies):
    return await (await WatchedShopper.on(task)).do(*replies)
