"""Health checks for load balancers, containers and monitors. They need no sign-in, and reveal no project's data."""

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, JsonResponse
from django.views.decorators.http import require_safe

from annotator import disk
from annotator.queries.health import database_is_ready, health


def _answer(is_well: bool, **details: object) -> JsonResponse:
    if not is_well and not disk.has_room():
        details["detail"] = disk.FULL
    return JsonResponse({"ok": is_well, **details}, status=200 if is_well else 503)


@login_not_required
@require_safe
def live(request: HttpRequest) -> JsonResponse:
    return _answer(True)


@login_not_required
@require_safe
def ready(request: HttpRequest) -> JsonResponse:
    """Annotating needs only the database. The embedded one needs room in the home folder."""
    database = database_is_ready()
    return _answer(database and (disk.has_room() or not settings.EMBEDDED_DATABASE), database=database)


@login_not_required
@require_safe
def status(request: HttpRequest) -> JsonResponse:
    if not database_is_ready():
        return _answer(False, database=False)
    found = health()
    return _answer(not found.troubles, database=True, broker=found.broker, workers=found.workers)
