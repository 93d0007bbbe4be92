"""Takes the token once, and leaves a cookie."""

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from green_service.console.context import RequestContext
from green_service.console.guard import COOKIE


async def login(request: Request) -> Response:
    async with request.form(max_files=0) as form:
        visit = RequestContext(request, form)
    admission = visit.desk.admission
    if request.method == "POST" and admission.is_token(visit.typed("token")):
        response = RedirectResponse("/", 303)
        is_secure = request.headers.get("origin", "").startswith("https:")
        response.set_cookie(
            COOKIE, admission.cookie, httponly=True, secure=is_secure, samesite="lax"
        )
        return response
    if request.method == "POST":
        visit.mistakes = {"token": "That is not this console's token."}
    return visit.page("login.html", assets=None, scripts=["report.js"])


ROUTES = [Route("/login", login, methods=["GET", "POST"])]
