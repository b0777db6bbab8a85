from typing import Any

from rest_framework.response import Response
from rest_framework.views import exception_handler

from annotator.actions.annotating import Conflict, InvalidMarkup
from annotator.corpus.errors import InputError
from annotator.queries.editor import draft_state


def respond(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, InvalidMarkup):
        return Response({"detail": str(error), "problems": error.problems}, 400)
    if isinstance(error, Conflict):
        return Response({"detail": str(error), "draft": draft_state(error.annotation)}, 409)
    if isinstance(error, InputError):
        return Response({"detail": str(error)}, 400)
    return exception_handler(error, context)
