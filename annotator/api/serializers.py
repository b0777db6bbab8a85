"""What the API takes and gives. The editor's state is built by annotator.queries.editor, and only described here."""

from typing import Any

from django.http import QueryDict
from django.urls import reverse
from rest_framework import fields
from rest_framework.response import Response
from rest_framework.serializers import Serializer

from annotator.actions.members import INVITATION_LIFE, MAX_INVITATION_DAYS
from annotator.api.fields import percent_field
from annotator.api.value_fields import Problem, value_field
from annotator.corpus.errors import InputError
from annotator.corpus.formats.choices import (
    ACCEPT,
    ADD,
    ASK,
    BAD_MARKS,
    CODE_POINTS,
    CONTEXT_UNITS,
    DROP,
    KEEP,
    NEW,
    UPDATE,
    UTF_16,
    parse_mapping,
)
from annotator.corpus.formats.registry import export_formats, import_formats
from annotator.corpus.markup import Markup
from annotator.corpus.scheme import Scheme
from annotator.corpus.scheme_file import read_scheme, write_scheme
from annotator.corpus.wording import quoted
from annotator.models import Annotation, Context, Invitation, Job, Project, Role, Split
from annotator.schemes import DEFAULT_SCHEME, built_in_names
from annotator.schemes.demos import demos
from annotator.schemes.lookup import AUTO


def _ranges() -> fields.ListField:
    return fields.ListField(child=fields.ListField(child=fields.IntegerField(), min_length=2, max_length=2))


class ErrorSerializer(Serializer):
    detail = fields.CharField()
    problems = fields.ListField(child=value_field(Problem), required=False)


class OwnSchemeSerializer(Serializer):
    toml = fields.CharField(required=False, write_only=True, trim_whitespace=False, help_text="A scheme, as TOML.")
    definition = value_field(Scheme, required=False, write_only=True, help_text="A scheme, as JSON.")


def own_scheme(given: dict[str, Any]) -> Scheme | None:
    if "toml" in given and "definition" in given:
        raise InputError("Give the scheme as `toml` or as `definition`, and not as both.")
    # Convert JSON to TOML first, so that it meets the same limits and can be downloaded as TOML.
    toml = write_scheme(given["definition"]) if "definition" in given else given.get("toml")
    return read_scheme(toml) if toml else None


class ProjectSerializer(OwnSchemeSerializer):
    slug = fields.CharField(read_only=True)
    name = fields.CharField(max_length=100)
    scheme = fields.ChoiceField(
        built_in_names(), default=DEFAULT_SCHEME, write_only=True, help_text="Unless you give one of your own."
    )
    scheme_version = fields.SerializerMethodField()
    created = fields.DateTimeField(read_only=True)

    def get_scheme_version(self, project: Project) -> int:
        return getattr(project, "latest_number", None) or project.scheme_version.number


class SettingsSerializer(Serializer):
    test_percent = percent_field(50, required=False, help_text="Of newly imported texts, held out for testing.")
    lease_hours = fields.IntegerField(
        min_value=1, max_value=10_000, required=False, help_text="An untouched context then goes to someone else."
    )


class SchemeSummarySerializer(Serializer):
    number = fields.IntegerField()
    note = fields.CharField()
    author = fields.CharField(source="author.username", allow_null=True)
    created = fields.DateTimeField()


class DemoSerializer(Serializer):
    scheme = fields.ChoiceField(list(demos()), default=DEFAULT_SCHEME)


class SchemeVersionSerializer(SchemeSummarySerializer):
    definition = value_field(Scheme)


class InvitationSerializer(Serializer):
    id = fields.IntegerField(read_only=True)
    role = fields.ChoiceField(Role.values, default=Role.ANNOTATOR.value)
    days = fields.IntegerField(
        min_value=1, max_value=MAX_INVITATION_DAYS, default=INVITATION_LIFE.days, write_only=True
    )
    url = fields.SerializerMethodField()
    expires = fields.DateTimeField(read_only=True)
    author = fields.CharField(source="author.username", read_only=True, allow_null=True)

    def get_url(self, invitation: Invitation) -> str:
        return self.context["request"].build_absolute_uri(reverse("join", args=[invitation.code]))


class ContextTextSerializer(Serializer):
    id = fields.CharField()
    text = fields.CharField()
    sentences = _ranges()
    tokens = _ranges()
    before = fields.CharField()
    after = fields.CharField()
    place = fields.CharField(help_text="The title, section and page, for a context from a paper.")


class ContextSummarySerializer(Serializer):
    number = fields.IntegerField(source="pk")
    id = fields.CharField(source="key")
    split = fields.CharField()
    source = fields.CharField(source="source.name")  # type: ignore[assignment]
    text = fields.CharField(source="content")
    has_gold = fields.SerializerMethodField()

    def get_has_gold(self, context: Context) -> bool:
        return context.gold_id is not None


class SubmissionSerializer(Serializer):
    name = fields.CharField()
    revision = fields.IntegerField()
    markup = value_field(Markup)
    assisted = fields.BooleanField()


class ContextWorkSerializer(Serializer):
    context = ContextTextSerializer()  # type: ignore[assignment]
    annotations = SubmissionSerializer(many=True)
    gold = value_field(Markup, allow_null=True)


class DraftSerializer(Serializer):
    version = fields.IntegerField()
    writer = fields.CharField(help_text="The client that saved last, if it named itself.")
    scheme_version = fields.IntegerField()
    state = fields.ChoiceField(Annotation.State.values)
    skip_reason = fields.CharField()
    markup = value_field(Markup)
    submitted = value_field(Markup, allow_null=True)
    rejected = fields.ListField(child=fields.CharField())
    unsure = fields.BooleanField()


class ConflictSerializer(Serializer):
    detail = fields.CharField()
    draft = DraftSerializer()


class QuestionSerializer(Serializer):
    id = fields.IntegerField(read_only=True)
    text = fields.CharField(max_length=2000)
    about = fields.ListField(child=fields.IntegerField(), min_length=2, max_length=2, required=False, write_only=True)
    quote = fields.CharField(read_only=True)
    answer = fields.CharField(read_only=True)


class StoredDraftSerializer(DraftSerializer):
    context = ContextTextSerializer()  # type: ignore[assignment]


class AnnotationSerializer(StoredDraftSerializer):
    id = fields.IntegerField()
    blind = fields.BooleanField()
    training = fields.BooleanField()
    suggestion = value_field(Markup, allow_null=True)
    model_note = fields.CharField()
    active_seconds = fields.FloatField()
    questions = QuestionSerializer(many=True)
    earlier = fields.IntegerField(allow_null=True)
    later = fields.IntegerField(allow_null=True)
    progress = fields.DictField(child=fields.IntegerField(), help_text="done, left (up to 1000) and unread answers")


class AnnotationSummarySerializer(Serializer):
    id = fields.IntegerField()
    context_id = fields.CharField(source="context.key")
    state = fields.CharField()
    unsure = fields.BooleanField()
    updated = fields.DateTimeField()


class AnnotationFilterSerializer(Serializer):
    state = fields.ChoiceField(Annotation.State.values, required=False)
    unsure = fields.BooleanField(required=False)
    since = fields.DateTimeField(source="updated__gte", required=False, help_text="Changed at or after this time.")


class NextSerializer(Serializer):
    next = AnnotationSerializer(allow_null=True)
    message = fields.CharField(help_text="Why there is no next context.")


class SubmittedSerializer(NextSerializer):
    version = fields.IntegerField()
    hints = fields.ListField(child=value_field(Problem))


class SavedSerializer(Serializer):
    version = fields.IntegerField()


class SkipSerializer(Serializer):
    reason = fields.CharField(max_length=500, allow_blank=True, default="")


class ImportOptionsSerializer(Serializer):
    format = fields.ChoiceField(["", *import_formats()], default="")
    scheme = fields.ChoiceField(["", AUTO], default="")
    annotator = fields.CharField(allow_blank=True, default="")
    gold = fields.BooleanField(default=False)
    split = fields.ChoiceField(["", *Split.values], default="")
    by_annotator = fields.BooleanField(default=False, help_text="Each folder or file is one person's work.")
    column = fields.CharField(allow_blank=True, default="", help_text="Of a table's texts, or of CoNLL's tags.")
    id_column = fields.CharField(allow_blank=True, default="")
    sheet = fields.CharField(allow_blank=True, default="")
    offsets = fields.ChoiceField(["", CODE_POINTS, UTF_16], default="")
    tag_names = fields.CharField(allow_blank=True, default="", help_text="For tags that are numbers: O,B-PER,I-PER")
    ignore_ids = fields.BooleanField(default=False, help_text="Know each row by its file and position.")
    encoding = fields.CharField(allow_blank=True, default="", help_text="Of the text files, such as cp1252.")
    context_per = fields.ChoiceField(["", *CONTEXT_UNITS, ASK], default="", help_text="Of plain text.")
    bad_marks = fields.ChoiceField(["", *BAD_MARKS], default="", help_text="For marks that don't fit their text.")
    model_marks = fields.ChoiceField(["", ACCEPT, DROP], default="", help_text="For marks that a model made.")
    changed_texts = fields.ChoiceField(["", NEW, KEEP], default="", help_text="For known ids with another text.")
    changed_metadata = fields.ChoiceField(["", UPDATE, KEEP], default="", help_text="Likewise, with other metadata.")
    map = fields.ListField(child=fields.CharField(), source="mapping", required=False, help_text="Each as OLD=NEW.")
    add = fields.ListField(child=fields.CharField(), required=False, help_text="Names to add to the scheme.")
    drop = fields.ListField(child=fields.CharField(), required=False, help_text="Names whose marks are left out.")
    unknown = fields.ChoiceField(["", ADD, DROP], default="", help_text="For all other names that the scheme lacks.")

    def validate_map(self, pairs: list[str]) -> dict[str, str]:
        return parse_mapping(pairs)


class ImportSerializer(ImportOptionsSerializer):
    files = fields.ListField(child=fields.FileField(allow_empty_file=True), min_length=1)


class ExportSerializer(Serializer):
    format = fields.ChoiceField(export_formats())
    origin = fields.CharField(allow_blank=True, default="", help_text="gold, model or someone's name")
    by_annotator = fields.BooleanField(default=False, help_text="Everyone's work and the gold, each by name.")
    include_unmarked = fields.BooleanField(default=False, help_text="Also the contexts without such marks, as texts.")
    split = fields.ChoiceField(["", *Split.values], default="")


class JobSerializer(Serializer):
    id = fields.IntegerField()
    kind = fields.CharField()
    state = fields.ChoiceField(Job.State.values)
    progress = fields.FloatField()
    message = fields.CharField()
    result = fields.SerializerMethodField()
    download = fields.SerializerMethodField()

    def get_result(self, job: Job) -> dict[str, Any]:
        return {name: value for name, value in job.result.items() if name != "file"}

    def get_download(self, job: Job) -> str | None:
        return reverse("api-job-file", args=[job.pk]) if "file" in job.result else None


# The responses of an endpoint that starts a job.
JOB_STARTED = {202: JobSerializer, 400: ErrorSerializer}


def job_started(job: Job) -> Response:
    return Response(JobSerializer(job).data, 202)


class AgreementSerializer(Serializer):
    figures = fields.DictField(allow_null=True, help_text="As `rubricator agreement --json` prints them.")
    computed = fields.DateTimeField(allow_null=True)
    job = JobSerializer(allow_null=True, help_text="Set while the figures are behind the work.")


def validated(kind: type[Serializer], data: Any) -> dict[str, Any]:
    # Replace an empty QueryDict, in which DRF would read every boolean as False.
    serializer = kind(data={} if isinstance(data, QueryDict) and not data else data)
    serializer.is_valid(raise_exception=True)
    return dict(serializer.validated_data)


def validated_strictly(kind: type[Serializer], data: Any) -> dict[str, Any]:
    """Also refuses an unknown field, which DRF would silently ignore."""
    given = validated(kind, data)
    if unknown := sorted(data.keys() - kind().fields.keys()):
        raise InputError(f"There is no field {quoted(unknown[0])}.")
    return given
