from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from annotator.access import project_for, signed_in
from annotator.api.paging import page_of, paged
from annotator.api.serializers import JobSerializer, checked
from annotator.models import Role
from mlbackend.learners.catalogue import DEFAULT_LEARNER, LEARNERS, LINKERS
from mlbackend.loop import start_training
from mlbackend.models import TrainedModel


class ModelSerializer(serializers.Serializer):
    number = serializers.IntegerField(read_only=True)
    current = serializers.BooleanField(read_only=True)
    learner = serializers.ChoiceField(list(LEARNERS), default=DEFAULT_LEARNER)
    linker = serializers.ChoiceField(["", *LINKERS], default="")
    encoder = serializers.CharField(read_only=True)
    fallback = serializers.CharField(read_only=True)
    contexts = serializers.IntegerField(read_only=True)
    scores = serializers.DictField(read_only=True, allow_null=True, help_text="On the test split.")
    created = serializers.DateTimeField(read_only=True)


@paged(ModelSerializer)
@extend_schema(methods=["POST"], request=ModelSerializer, responses={202: JobSerializer})
@api_view(["GET", "POST"])
def models(request: Request, slug: str) -> Response:
    """The project's models, newest first. A POST starts training, or returns the training that is under way."""
    project = project_for(request.user, slug, Role.LEAD)
    if request.method == "GET":
        return page_of(TrainedModel.objects.filter(project=project).order_by("-number"), request, ModelSerializer)
    job = start_training(project, signed_in(request.user), **checked(ModelSerializer, request.data))
    return Response(JobSerializer(job).data, 202)
