"""What the editor calls."""

from typing import Any

from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from annotator.access import own_annotation, project_for, signed_in
from annotator.actions import annotating
from annotator.actions.assignments import NothingToDo, assign_next
from annotator.actions.suggestions import refresh_suggestion
from annotator.api import serializers
from annotator.api.paging import paginate, paginated, query_filters
from annotator.api.value_fields import decode_body, json_body
from annotator.corpus.hints import hints
from annotator.models import Project, Role
from annotator.queries.editor import context_state, draft_state, editor_state, question_state

_TAKE_NEXT = OpenApiParameter("next", bool, description="Also lease your next context, and return it.")
_REFUSALS = {400: serializers.ErrorSerializer, 409: serializers.ConflictSerializer}


def _next(request: Request, project: Project) -> dict[str, Any]:
    try:
        return {"next": editor_state(assign_next(project, signed_in(request.user))), "message": ""}
    except NothingToDo as reason:
        return {"next": None, "message": str(reason)}


def _next_if_asked(request: Request, project: Project) -> dict[str, Any]:
    return (
        _next(request, project) if request.query_params.get("next") in ("true", "1") else {"next": None, "message": ""}
    )


@extend_schema(request=None, responses=serializers.NextSerializer)
@api_view(["POST"])
def next_context(request: Request, slug: str) -> Response:
    """The context that you have open, or else a newly leased one."""
    return Response(_next(request, project_for(request.user, slug, Role.ANNOTATOR)))


@paginated(serializers.AnnotationSummarySerializer, serializers.AnnotationFilterSerializer)
@api_view(["GET"])
def my_annotations(request: Request, slug: str) -> Response:
    """Your own work in a project."""
    project = project_for(request.user, slug, Role.ANNOTATOR)
    mine = project.annotations.filter(user=signed_in(request.user)).select_related("context").order_by("pk")
    return paginate(
        mine.filter(**query_filters(request, serializers.AnnotationFilterSerializer)),
        request,
        serializers.AnnotationSummarySerializer,
    )


@extend_schema(responses=serializers.AnnotationSerializer)
@api_view(["GET"])
def annotation(request: Request, id: int) -> Response:
    """One of your own annotations, with its text and, unless it is blind, the latest suggestion."""
    found = own_annotation(request.user, id)
    refresh_suggestion(found)
    annotating.mark_answers_seen(found)
    return Response(editor_state(found))


@extend_schema(
    methods=["GET"],
    responses=serializers.StoredDraftSerializer,
    description="The draft as it is stored, and what was last submitted. It fetches no suggestion.",
)
@extend_schema(
    methods=["PUT"], request=json_body(annotating.Save), responses={200: serializers.SavedSerializer, **_REFUSALS}
)
@api_view(["GET", "PUT"])
def draft(request: Request, id: int) -> Response:
    """Overwrite the draft. Only its structure is checked, and repeating a save is harmless."""
    found = own_annotation(request.user, id)
    if request.method != "PUT":
        return Response({**draft_state(found), "context": context_state(found.context)})
    annotating.save_draft(found, decode_body(request, annotating.Save))
    return Response({"version": found.version})


@extend_schema(
    request=json_body(annotating.Save),
    parameters=[_TAKE_NEXT],
    responses={200: serializers.SubmittedSerializer, **_REFUSALS},
)
@api_view(["POST"])
def submit(request: Request, id: int) -> Response:
    """Check the markup against the scheme and append it as a revision."""
    found, save = own_annotation(request.user, id), decode_body(request, annotating.Save)
    annotating.submit(found, save)
    advice = hints(save.markup, found.context.text, found.scheme.definition)
    return Response({"version": found.version, "hints": advice, **_next_if_asked(request, found.project)})


@extend_schema(
    request=serializers.SkipSerializer,
    parameters=[_TAKE_NEXT],
    responses={200: serializers.NextSerializer, 400: serializers.ErrorSerializer},
)
@api_view(["POST"])
def skip(request: Request, id: int) -> Response:
    """Pass the context on to someone else."""
    found = own_annotation(request.user, id)
    annotating.skip(found, serializers.validated(serializers.SkipSerializer, request.data)["reason"])
    return Response(_next_if_asked(request, found.project))


@extend_schema(
    request=serializers.QuestionSerializer,
    responses={201: serializers.QuestionSerializer, 400: serializers.ErrorSerializer},
)
@api_view(["POST"])
def ask(request: Request, id: int) -> Response:
    """Ask the project's leads a question, optionally about a stretch of the text."""
    found, asked = own_annotation(request.user, id), serializers.validated(serializers.QuestionSerializer, request.data)
    about = (asked["about"][0], asked["about"][1]) if "about" in asked else None
    return Response(question_state(annotating.ask(found, asked["text"], about)), 201)
