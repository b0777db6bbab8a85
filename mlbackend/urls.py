from django.urls import include, path

from mlbackend.api import learning
from mlbackend.views import activity, methods, mistakes, model

_PAGES = [
    path("model/", model.model_page, name="model"),
    path("model/methods/", methods.methods_page, name="model-methods"),
    path("model/activity/", activity.refreshed_banner, name="model-activity"),
    path("model/use/", model.use_model, name="use-model"),
    path("model/release/", model.release_model, name="release-model"),
    path("model/export/", model.export_model, name="export-model"),
    path("mistakes/", mistakes.mistakes_page, name="mistakes"),
]
_API = [
    path("models/", learning.models, name="api-models"),
    path("models/<int:number>/use/", learning.use_model, name="api-use-model"),
    path("models/<int:number>/exports/", learning.export_model, name="api-export-model"),
    path("model-imports/", learning.import_model, name="api-import-model"),
    path("model-report/", learning.model_report, name="api-model-report"),
    path("model-status/", learning.model_status, name="api-model-status"),
    path("learning/", learning.learning, name="api-learning"),
    path("mistakes/", learning.mistakes, name="api-mistakes"),
    path("mistakes/dismissals/", learning.dismiss_mistake, name="api-dismiss-mistake"),
]

urlpatterns = [path("projects/<str:slug>/", include(_PAGES)), path("api/v1/projects/<str:slug>/", include(_API))]
