"""An A2A 1.0 agent with no SDK, which reads each step and answers `noop()`. It leaves the CPU to green."""

import uvicorn
from starlette.applications import Starlette
from starlette.responses import JSONResponse
from starlette.routing import Route

from webassay.sockets import listen, url_of


async def card(request):
    interface = {
        "url": str(request.base_url),
        "protocolBinding": "JSONRPC",
        "protocolVersion": "1.0",
    }
    return JSONResponse({"name": "Quick", "supportedInterfaces": [interface]})


async def step(request):
    call = await request.json()
    asked = call["params"]["message"]
    assert call["method"] == "SendMessage" and asked["parts"][1]["data"]["axtree_txt"]
    reply = {"messageId": asked["messageId"], "role": "ROLE_AGENT", "parts": [{"text": "noop()"}]}
    return JSONResponse({"jsonrpc": "2.0", "id": call["id"], "result": {"message": reply}})


if __name__ == "__main__":
    routes = [Route("/.well-known/agent-card.json", card), Route("/", step, methods=["POST"])]
    with listen("127.0.0.1", 0) as listener:
        print(url_of(listener), flush=True)
        config = uvicorn.Config(Starlette(routes=routes), log_level="error", timeout_keep_alive=75)
        uvicorn.Server(config).run([listener])
