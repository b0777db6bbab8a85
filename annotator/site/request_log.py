import logging
import time
from collections.abc import Callable

from django.http import HttpRequest, HttpResponse

logger = logging.getLogger(__name__)

_SLOW_SECONDS = 2


def log_requests(get_response: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    """Logs slow requests, or all at the debug level. It logs routes and not URLs, since invitation URLs are secret."""

    def middleware(request: HttpRequest) -> HttpResponse:
        started = time.monotonic()
        response = get_response(request)
        seconds, match = time.monotonic() - started, request.resolver_match
        level = logging.WARNING if seconds > _SLOW_SECONDS else logging.DEBUG
        route = f"/{match.route}" if match else "(no route)"
        logger.log(level, "%s %s: %s in %.0f ms", request.method, route, response.status_code, 1000 * seconds)
        return response

    return middleware
