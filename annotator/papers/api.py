"""Papers: upload, look at the preview, commit, and choose more contexts later."""

from collections.abc import Iterable
from typing import Any

from django.http import Http404
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import fields
from rest_framework.decorators import api_view, parser_classes
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import Serializer

from annotator import access
from annotator.api.fields import id_field
from annotator.api.paging import paginate, paginated, query_filters
from annotator.api.serializers import ErrorSerializer, JobSerializer, job_started, validated
from annotator.corpus.text import Range
from annotator.models import Role
from annotator.papers import paper as values
from annotator.papers.actions import uploads as paper_uploads
from annotator.papers.actions.importing import start_choosing
from annotator.papers.context_selection import DEFAULT_WINDOW, MAX_WINDOW
from annotator.papers.models import PaperUpload
from annotator.papers.queries import listed_files, listed_papers, preview_version, stretches_of, upload_counts


def _pairs(help_text: str) -> fields.ListField:
    return fields.ListField(child=fields.ListField(min_length=2, max_length=2), help_text=help_text)


class ContextChoiceSerializer(Serializer):
    contexts = fields.CharField(allow_blank=True, default="", help_text="focus, paragraphs, windows or documents")
    window = fields.IntegerField(min_value=1, max_value=MAX_WINDOW, default=DEFAULT_WINDOW)


class PaperFilesSerializer(ContextChoiceSerializer):
    files = fields.ListField(child=fields.FileField(allow_empty_file=True), min_length=1)
    encoding = fields.CharField(allow_blank=True, default="", help_text="Of plain text, such as cp1252.")


class MoreContextsSerializer(ContextChoiceSerializer):
    papers = fields.ListField(child=id_field(), default=list, help_text="Their ids; by default all.")


class PaperUploadSerializer(Serializer):
    id = fields.IntegerField()
    status = fields.CharField(source="state", help_text="reading, ready or added")
    contexts = fields.CharField(source="method")
    window = fields.IntegerField()
    description = fields.CharField()
    version = fields.SerializerMethodField(help_text="It changes whenever other papers or contexts would be added.")
    counts = fields.SerializerMethodField()
    passed_over = fields.ListField(child=fields.CharField())
    job = JobSerializer(allow_null=True)

    def get_version(self, upload: PaperUpload) -> str:
        return preview_version(upload)

    def get_counts(self, upload: PaperUpload) -> dict[str, int]:
        return upload_counts(upload)


class UploadedPaperSerializer(Serializer):
    id = fields.IntegerField(read_only=True)
    name = fields.CharField(read_only=True)
    title = fields.CharField(read_only=True)
    context_count = fields.IntegerField(read_only=True)
    warnings = fields.ListField(child=fields.CharField(), read_only=True)
    failure = fields.CharField(read_only=True)
    same_as = fields.CharField(read_only=True)
    left_out = fields.BooleanField()


class PaperSerializer(Serializer):
    id = fields.IntegerField()
    name = fields.CharField(source="source.name")
    title = fields.CharField()
    format = fields.CharField()
    sentence_count = fields.IntegerField()
    context_count = fields.IntegerField()


class PaperFilterSerializer(Serializer):
    title = fields.CharField(source="title__icontains", max_length=300, required=False, help_text="A part of it.")


class UploadSummarySerializer(PaperUploadSerializer):
    counts = version = None  # type: ignore[assignment]


class CommitSerializer(Serializer):
    version = fields.CharField(
        allow_blank=True, default="", help_text="The upload's. If that has changed, nothing is added."
    )


class PaperTextSerializer(Serializer):
    name = fields.CharField()
    title = fields.CharField()
    format = fields.CharField()
    text = fields.CharField()
    sentences = _pairs("Offsets in the text.")
    paragraphs = _pairs("Stretches of sentences, end exclusive.")
    contexts = _pairs("Stretches of sentences, end exclusive.")
    sections = _pairs("The first sentence, and the heading.")
    pages = _pairs("The first sentence, and the page's number.")
    dropped = fields.DictField(child=fields.ListField(child=fields.CharField()))
    warnings = fields.ListField(child=fields.CharField())


def _text_of(shown: values.Paper, contexts: Iterable[Range]) -> dict[str, Any]:
    own = {name: getattr(shown, name) for name in ("name", "title", "format", "dropped", "warnings")}
    text = {"text": shown.text.content, "sentences": shown.text.sentences, "contexts": sorted(contexts)}
    return own | text | vars(shown.outline)


def _upload_for(request: Request, slug: str, id: int) -> PaperUpload:
    return get_object_or_404(access.project_for(request.user, slug, Role.LEAD).paper_uploads, pk=id)


_STARTED = {202: PaperUploadSerializer, 400: ErrorSerializer}


@paginated(PaperSerializer, PaperFilterSerializer)
@api_view(["GET"])
def papers(request: Request, slug: str) -> Response:
    """The project's papers."""
    found = listed_papers(access.project_for(request.user, slug, Role.LEAD))
    return paginate(found.filter(**query_filters(request, PaperFilterSerializer)), request, PaperSerializer)


@extend_schema(responses=PaperTextSerializer)
@api_view(["GET"])
def paper(request: Request, slug: str, id: int) -> Response:
    """A paper's text and outline, and the stretches that are contexts."""
    found = get_object_or_404(access.project_for(request.user, slug, Role.LEAD).papers, pk=id)
    return Response(_text_of(found.value, stretches_of(found.source.contexts.all()).get(found.source_id, {})))


@extend_schema(request=MoreContextsSerializer, responses={202: JobSerializer, 400: ErrorSerializer})
@api_view(["POST"])
def choose_contexts(request: Request, slug: str) -> Response:
    """Choose contexts from the project's papers. Only those that are new are added."""
    project, author = access.project_for(request.user, slug, Role.LEAD), access.signed_in(request.user)
    given = validated(MoreContextsSerializer, request.data)
    return job_started(start_choosing(project, given["contexts"], given["window"], author, given["papers"]))


@paginated(UploadSummarySerializer)
@extend_schema(methods=["POST"], request=PaperFilesSerializer, responses=_STARTED)
@api_view(["GET", "POST"])
@parser_classes([MultiPartParser])
def uploads(request: Request, slug: str) -> Response:
    """The uploads that are yet to be added or discarded, newest first.
    POST: Upload papers, to be read in the background. Nothing joins the project before the commit.
    """
    project, author = access.project_for(request.user, slug, Role.LEAD), access.signed_in(request.user)
    if request.method == "GET":
        waiting = project.paper_uploads.exclude(state=PaperUpload.State.ADDED).select_related("job")
        return paginate(waiting.order_by("-pk"), request, UploadSummarySerializer)
    given = validated(PaperFilesSerializer, request.data)
    started = paper_uploads.start_upload(
        project, given["files"], given["contexts"], given["window"], author, given["encoding"]
    )
    return Response(PaperUploadSerializer(started).data, 202)


@extend_schema(methods=["GET"], responses=PaperUploadSerializer)
@extend_schema(methods=["PUT"], request=ContextChoiceSerializer, responses=_STARTED)
@extend_schema(methods=["DELETE"], responses={204: None})
@api_view(["GET", "PUT", "DELETE"])
def upload(request: Request, slug: str, id: int) -> Response:
    """One upload.
    PUT: Choose its contexts anew.
    DELETE: Discard it.
    """
    found = _upload_for(request, slug, id)
    if request.method == "DELETE":
        paper_uploads.discard(found)
        return Response(status=204)
    if request.method == "PUT":
        given = validated(ContextChoiceSerializer, request.data)
        paper_uploads.choose_again(found, given["contexts"], given["window"], access.signed_in(request.user))
    return Response(PaperUploadSerializer(found).data, 202 if request.method == "PUT" else 200)


@paginated(UploadedPaperSerializer)
@api_view(["GET"])
def uploaded_papers(request: Request, slug: str, id: int) -> Response:
    """An upload's files, with their warnings and failures."""
    return paginate(listed_files(_upload_for(request, slug, id)), request, UploadedPaperSerializer)


@extend_schema(methods=["GET"], responses=PaperTextSerializer)
@extend_schema(methods=["PUT"], request=UploadedPaperSerializer, responses={204: None, 400: ErrorSerializer})
@api_view(["GET", "PUT"])
def uploaded_paper(request: Request, slug: str, id: int, number: int) -> Response:
    """What was read from a file.
    PUT: Leave it out, or take it back in.
    """
    found = _upload_for(request, slug, id)
    file = get_object_or_404(found.files, pk=number)
    if request.method == "PUT":
        paper_uploads.leave_out(found, number, is_left_out=validated(UploadedPaperSerializer, request.data)["left_out"])
        return Response(status=204)
    if file.paper is None:
        raise Http404(file.failure)
    return Response(_text_of(file.paper, file.chosen))


@extend_schema(request=None, parameters=[CommitSerializer], responses=_STARTED)
@api_view(["POST"])
def commit(request: Request, slug: str, id: int) -> Response:
    """Add its new papers and their contexts to the project."""
    found = _upload_for(request, slug, id)
    paper_uploads.commit(
        found, access.signed_in(request.user), validated(CommitSerializer, request.query_params)["version"]
    )
    return Response(PaperUploadSerializer(found).data, 202)
