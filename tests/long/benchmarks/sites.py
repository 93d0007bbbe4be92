"""Serves a bundled site on a port, so that other harnesses can open it too."""

import sys

from green_service.sites import site_class
from webassay.serving.asgi import new_server, run_until_stopped
from webassay.sockets import listen, url_of

if __name__ == "__main__":
    site = site_class(sys.argv[1])({})

    async def app(scope, receive, send):
        await site.app(scope, receive, send)

    with listen("127.0.0.1", 0) as listener:
        print(url_of(listener), flush=True)
        run_until_stopped(new_server(app, timeout_keep_alive=75), listener)
    site.close()
