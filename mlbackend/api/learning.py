from typing import Any

import msgspec
from django.http import QueryDict
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import api_view, parser_classes
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from annotator.access import project_for, signed_in
from annotator.api.paging import paginate, paginated, query_filters
from annotator.api.serializers import JobSerializer, job_started, validated
from annotator.models import Job, Role, Suggestion
from mlbackend.actions import current_model, job_requests
from mlbackend.actions.dismissals import dismiss_mistakes
from mlbackend.actions.loop import queue_training
from mlbackend.learners.catalogue import LEARNERS, LINKERS, stored_options
from mlbackend.learners.options import LearnerOption
from mlbackend.models import Doubt, TrainedModel
from mlbackend.queries import contexts, loop_status, schedule
from mlbackend.queries import learning as queries
from mlbackend.queries.mistakes import mistake_queue
from mlbackend.selection.policy import FIRST_MODEL_AFTER, MOST_BLIND_PERCENT, STRATEGIES

_FIELDS = {str: serializers.CharField, int: serializers.IntegerField, float: serializers.FloatField}


def _option_field(option: LearnerOption, **arguments: Any) -> serializers.Field:
    may_be_blank = {"allow_blank": True} if option.blank == "" else {"allow_null": True}
    return _FIELDS[type(option.default)](help_text=option.help, **option.limits, **may_be_blank, **arguments)


class ModelSerializer(serializers.Serializer):
    number = serializers.IntegerField(read_only=True)
    current = serializers.BooleanField(read_only=True)
    learner = serializers.ChoiceField(
        list(LEARNERS), required=False, help_text="Default: the one that suits the scheme, usually `quick`."
    )
    linker = serializers.ChoiceField(["", *LINKERS], default="")
    only_if_better = serializers.BooleanField(
        write_only=True, default=False, help_text="Keep the current model if it does better on the held-out contexts."
    )
    fallback = serializers.CharField(read_only=True)
    contexts = serializers.IntegerField(read_only=True)
    held_out = serializers.IntegerField(read_only=True, allow_null=True, help_text="Of those contexts.")
    suggests = serializers.BooleanField(read_only=True)
    standing = serializers.CharField(read_only=True, help_text="Why it suggests or doesn't.")
    verdict = serializers.CharField(read_only=True, help_text="Why it took over or didn't.")
    was_current = serializers.BooleanField(read_only=True, allow_null=True, help_text="Ever. Null if it isn't known.")
    imported_from = serializers.CharField(read_only=True)
    scores = serializers.DictField(read_only=True, allow_null=True, help_text="On the test split.")
    created = serializers.DateTimeField(read_only=True)
    seconds = serializers.FloatField(read_only=True, help_text="That it took to train.")
    usable = serializers.SerializerMethodField(help_text="Not if the scheme's rules have changed since.")

    def get_fields(self) -> dict[str, serializers.Field]:
        options = stored_options().items()
        return super().get_fields() | {name: _option_field(one, default=one.blank) for name, one in options}

    def to_representation(self, instance: TrainedModel) -> dict[str, Any]:
        return super().to_representation(instance) | instance.options

    def get_usable(self, model: TrainedModel) -> bool:
        return model.fits(model.project)


class ModelFilterSerializer(serializers.Serializer):
    current = serializers.BooleanField(required=False)
    learner = serializers.ChoiceField(list(LEARNERS), required=False)


class ModelStatusSerializer(serializers.Serializer):
    current = ModelSerializer(allow_null=True)
    marked = serializers.IntegerField(help_text="Contexts that a model can learn from.")
    first_after = serializers.IntegerField(help_text="How many of them the first model needs.")
    until_retraining = serializers.IntegerField(
        allow_null=True, help_text="Submissions. Null without a trained model, or if it is switched off."
    )
    next_training = serializers.CharField(help_text="When the next model comes, as the Model page says it.")
    suggesting = serializers.BooleanField(help_text="Whether the current model's work is shown to annotators.")
    waiting = serializers.IntegerField(help_text="Contexts that may go out with a suggestion.")
    suggested = serializers.IntegerField(help_text="Those of them that have one.")
    training = JobSerializer(allow_null=True, help_text="The latest training.")
    mistake_search = JobSerializer(allow_null=True, help_text="The latest search for mistakes.")


class LearningSerializer(serializers.Serializer):
    automatic = serializers.BooleanField(required=False)
    learner = serializers.ChoiceField(list(LEARNERS), required=False)
    linker = serializers.ChoiceField(["", *LINKERS], required=False)
    strategy = serializers.ChoiceField(list(STRATEGIES), required=False)
    blind_percent = serializers.IntegerField(min_value=0, max_value=MOST_BLIND_PERCENT, required=False)
    pinned = serializers.BooleanField(required=False, help_text="Keeps the current model.")

    def get_fields(self) -> dict[str, serializers.Field]:
        options = stored_options().items()
        return super().get_fields() | {name: _option_field(one, required=False) for name, one in options}


class ModelUploadSerializer(serializers.Serializer):
    file = serializers.FileField()


class ModelReportSerializer(serializers.Serializer):
    figures = serializers.DictField(allow_null=True, help_text="All that the model page shows.")
    job = JobSerializer(allow_null=True, help_text="Set while the figures are behind the work.")


class MistakeSerializer(serializers.Serializer):
    number = serializers.IntegerField(source="context_id", min_value=1, max_value=2**62, help_text="The context's.")
    id = serializers.CharField(source="context.key", read_only=True)
    dismissed = serializers.BooleanField(default=True, help_text="Send false to put it back in the queue.")
    digest = serializers.CharField(max_length=32, default="", help_text="Of its marks. If sent, it must still match.")
    score = serializers.FloatField(read_only=True)
    doubts = serializers.ListField(source="sentences", child=serializers.CharField(), read_only=True)
    suspicions = serializers.SerializerMethodField(
        help_text="The strongest first: its `kind`, `odds`, and the label and fragments `marked` and `expected`."
    )

    def get_suspicions(self, doubt: Doubt) -> list[dict[str, Any]]:
        return msgspec.to_builtins(doubt.suspicions)


class MistakeFilterSerializer(serializers.Serializer):
    dismissed = serializers.BooleanField(required=False, help_text="True lists those whose marks were kept.")


def _started(job: Job) -> Response:
    return job_started(job)


@paginated(ModelSerializer, ModelFilterSerializer)
@extend_schema(methods=["POST"], request=ModelSerializer, responses={202: JobSerializer})
@api_view(["GET", "POST"])
def models(request: Request, slug: str) -> Response:
    """The project's models, newest first.
    POST: Start training. If a training is under way, that is returned.
    A blank encoder or other option of the learner is the project's, but a blank learner is the scheme's default.
    """
    project = project_for(request.user, slug, Role.LEAD)
    if request.method == "GET":
        found = project.models.filter(**query_filters(request, ModelFilterSerializer)).select_related("scheme")
        return paginate(found.order_by("-number"), request, ModelSerializer)
    return _started(queue_training(project, signed_in(request.user), **validated(ModelSerializer, request.data)))


@extend_schema(request=None, responses=ModelSerializer)
@api_view(["POST"])
def use_model(request: Request, slug: str, number: int) -> Response:
    """Make it the current model, and keep it so until `pinned` is cleared."""
    model = queries.require_model(project_for(request.user, slug, Role.LEAD), number)
    current_model.use_model(model)
    return Response(ModelSerializer(model).data)


@extend_schema(request=None, responses={202: JobSerializer})
@api_view(["POST"])
def export_model(request: Request, slug: str, number: int) -> Response:
    """Export a model. When the job is done, `download` is where to get the zip file."""
    model = queries.require_model(project_for(request.user, slug, Role.LEAD), number)
    return _started(job_requests.start_model_export(model, signed_in(request.user)))


@extend_schema(request=ModelUploadSerializer, responses={202: JobSerializer})
@api_view(["POST"])
@parser_classes([MultiPartParser])
def import_model(request: Request, slug: str) -> Response:
    """Upload an exported model, to become the current one unless another is `pinned`."""
    project = project_for(request.user, slug, Role.LEAD)
    upload = validated(ModelUploadSerializer, request.data)["file"]
    return _started(job_requests.start_model_import(project, upload, signed_in(request.user)))


@extend_schema(responses=ModelReportSerializer)
@api_view(["GET"])
def model_report(request: Request, slug: str) -> Response:
    """The models' latest figures, at once. If they are behind the work, a job is started to bring them up to date."""
    report, job = job_requests.refresh_report(project_for(request.user, slug, Role.LEAD))
    return Response({"figures": report and report.figures, "job": JobSerializer(job).data if job else None})


@extend_schema(responses=ModelStatusSerializer)
@api_view(["GET"])
def model_status(request: Request, slug: str) -> Response:
    """The current model, when the next is due, and how far suggesting has got."""
    project = project_for(request.user, slug, Role.LEAD)
    current, waiting = queries.current_model(project), contexts.waiting(project)
    parts = {
        "current": current,
        "marked": contexts.training_contexts(project).count(),
        "first_after": FIRST_MODEL_AFTER,
        "until_retraining": schedule.submissions_until_retraining(project),
        "next_training": loop_status.training_outlook(project),
        "suggesting": current is not None and current.is_suggesting(project),
        "waiting": waiting.count(),
        "suggested": Suggestion.objects.filter(context__in=waiting).count(),
        "training": queries.last_training(project),
        "mistake_search": project.last_job("mistakes"),
    }
    return Response(ModelStatusSerializer(parts).data)


@extend_schema(request=LearningSerializer, responses=LearningSerializer)
@api_view(["GET", "PATCH"])
def learning(request: Request, slug: str) -> Response:
    """How the loop runs.
    PATCH: Change how the loop runs.
    """
    project = project_for(request.user, slug, Role.LEAD)
    if request.method == "PATCH":
        current_model.change_learning(project, **validated(LearningSerializer, request.data))
    return Response(LearningSerializer(queries.loop_settings(project)).data)


@paginated(MistakeSerializer, MistakeFilterSerializer)
@extend_schema(methods=["POST"], request=None, responses={202: JobSerializer})
@api_view(["GET", "POST"])
def mistakes(request: Request, slug: str) -> Response:
    """The queue of probable mistakes, the most probable first.
    POST: Start a new search for mistakes.
    """
    project = project_for(request.user, slug, Role.ADJUDICATOR)
    if request.method == "GET":
        return paginate(
            mistake_queue(project, **query_filters(request, MistakeFilterSerializer)), request, MistakeSerializer
        )
    return _started(job_requests.start_mistake_search(project, signed_in(request.user)))


@extend_schema(request=MistakeSerializer, responses={204: None})
@api_view(["POST"])
def dismiss_mistake(request: Request, slug: str) -> Response:
    """Say that a context's marks are right as they are, or take that back."""
    project = project_for(request.user, slug, Role.ADJUDICATOR)
    # A form that leaves `dismissed` out would otherwise be read as an unticked box.
    given = validated(MistakeSerializer, request.data.dict() if isinstance(request.data, QueryDict) else request.data)
    dismiss_mistakes(project, given["context_id"], given["dismissed"], given["digest"])
    return Response(status=204)
