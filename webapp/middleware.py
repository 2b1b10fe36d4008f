import logging
import time
from collections.abc import Callable

from django.http import HttpRequest, HttpResponse, HttpResponseBadRequest

from annotator.services.running import health

logger = logging.getLogger(__name__)
View = Callable[[HttpRequest], HttpResponse]
POLICY = (
    "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)


def content_security_policy(view: View) -> View:
    def respond(request: HttpRequest) -> HttpResponse:
        response = view(request)
        response.headers.setdefault("Content-Security-Policy", POLICY)
        return response

    return respond


def observe(view: View) -> View:
    """It names the route and not the path, which may hold a secret."""

    def respond(request: HttpRequest) -> HttpResponse:
        started = time.perf_counter()
        response = view(request)
        seconds, match = time.perf_counter() - started, request.resolver_match
        route, status = match.view_name if match else "", response.status_code
        health.REQUESTS.labels(route, status).observe(seconds)
        if logger.isEnabledFor(logging.INFO) and route != "health":
            about: dict[str, object] = {
                "method": request.method,
                "route": route,
                "status": status,
                "seconds": round(seconds, 4),
            }
            about |= {
                "project": match and match.kwargs.get("project"),
                "address": request.META.get("REMOTE_ADDR"),
            }
            logger.info("Request", extra=about)
        return response

    return respond


def refuse_nul(view: View) -> View:
    """PostgreSQL cannot hold the character. In JSON, the API's own fields refuse it."""

    def respond(request: HttpRequest) -> HttpResponse:
        is_form = request.content_type == "application/x-www-form-urlencoded"
        if "%00" in request.get_full_path() or (is_form and b"%00" in request.body):
            return HttpResponseBadRequest("The request has a NUL character in it.", content_type="text/plain")
        return view(request)

    return respond
