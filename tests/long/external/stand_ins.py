"""Just enough of each benchmark's sites for its own set-up and evaluator to run."""

import io
import json
from contextlib import contextmanager
from urllib.parse import parse_qs, urlsplit

from PIL import Image

from tests.support.http import Response, http_server

# It sends the form a moment after the click, as a page with a script of its own may.
_LOGIN = """<form method=post action=/session onsubmit="setTimeout(() => this.submit(), 300); return false">
<label>Username or email <input id=email></label><label>Password <input id=password></label>
<button>{}</button></form>"""


def arena_site(pages=None):
    """GitLab's and Classifieds' logins, a picture under /static, and a page everywhere else."""

    def answer(request):
        if request.path in (pages or {}):
            return pages[request.path]
        if request.path in ("/users/sign_in", "/index.php?page=login"):
            return _LOGIN.format("Sign in" if "sign_in" in request.path else "Log in")
        if request.path == "/session":
            return Response("", 302, {"Location": "/", "Set-Cookie": "user=1"})
        if request.path.startswith("/static/"):
            Image.new("RGB", (40, 30), "teal").save(file := io.BytesIO(), "PNG")
            return Response(file.getvalue(), headers={"Content-Type": "image/png"})
        who = "Signed in" if "user=1" in request.headers.get("cookie", "") else "Signed out"
        return f"<h1>{who}</h1><input type=file aria-label=Photo>"

    return http_server(answer)


@contextmanager
def service_now(**tables):
    """The Table API, which keeps what is posted to it, and the login by address."""
    tables |= {
        "sys_user_role": [{"sys_id": "admin"}],
        "m2m_theme_style": [{"theme.name": "WorkArena", "style.sys_id": "theme"}],
    }
    made = {}

    def answer(request):
        address = urlsplit(request.path)
        if address.path == "/login.do":
            return Response("", 302, {"Location": "/now/nav/ui/home"})
        if not address.path.startswith("/api/now/table/"):
            return "<h1>Instance</h1><script>gsft_main = {WORKARENA_LOAD_COMPLETE: true}</script>"
        if request.method == "POST":
            fields = json.loads(request.body).items()
            row = {name: json.dumps(v) if type(v) is bool else v for name, v in fields}
            id = f"made{len(made)}"
            made[id] = row | {"sys_id": id}
            return {"result": made[id]}
        [query] = parse_qs(address.query).get("sysparm_query", [""])
        row = made.get(query.removeprefix("sys_id="))
        return {"result": [row] if row else tables.get(address.path.split("/")[4], [])}

    with http_server(answer) as server:
        handler = server.RequestHandlerClass
        server.RequestHandlerClass = type("Deleting", (handler,), {"do_DELETE": handler.do_GET})
        server.made, server.tables = made, tables
        yield server
