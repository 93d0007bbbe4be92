"""The sign-in page."""

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from green_service.console.context import RequestContext
from green_service.console.guard import COOKIE


async def login(request: Request) -> Response:
    """Asks for the token, and gives a browser that has it a cookie."""
    async with request.form(max_files=0) as form:
        context = RequestContext(request, form)
    access = context.console.access
    if request.method == "POST" and access.is_token(context.value("token")):
        response = RedirectResponse("/", 303)
        is_secure = request.headers.get("origin", "").startswith("https:")
        response.set_cookie(COOKIE, access.cookie, httponly=True, secure=is_secure, samesite="lax")
        return response
    if request.method == "POST":
        context.mistakes = {"token": "That is not this console's token."}
    return context.page("login.html", assets=None, scripts=["report.js"])


ROUTES = [Route("/login", login, methods=["GET", "POST"])]
