from collections.abc import Iterator
from typing import Any

from rest_framework.exceptions import ValidationError
from rest_framework.response import Response
from rest_framework.views import exception_handler

from annotator.actions.annotating import DraftConflict, InvalidMarkup
from annotator.corpus.errors import InputError
from annotator.queries.editor import draft_state

_FAULTS_IN_DETAIL = 10


def handle_exception(error: Exception, context: dict[str, Any]) -> Response | None:
    """Turns our exceptions into responses. Every error response has a `detail`."""
    if isinstance(error, InvalidMarkup):
        return Response({"detail": str(error), "problems": error.problems}, 400)
    if isinstance(error, DraftConflict):
        return Response({"detail": str(error), "draft": draft_state(error.annotation)}, 409)
    if isinstance(error, InputError):
        return Response({"detail": str(error)}, 400)
    if isinstance(error, ValidationError):
        by_field = error.detail if isinstance(error.detail, dict) else {}
        return Response({**by_field, "detail": " ".join(list(_faults(error.detail))[:_FAULTS_IN_DETAIL])}, 400)
    return exception_handler(error, context)


def _faults(detail: Any, place: str = "") -> Iterator[str]:
    if isinstance(detail, dict):
        for name, inner in detail.items():
            yield from _faults(inner, place if name == "non_field_errors" else f"{place}{name}: ")
    elif isinstance(detail, list):
        for inner in detail:
            yield from _faults(inner, place)
    else:
        yield f"{place}{detail}"
