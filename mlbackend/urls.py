from django.urls import include, path

from mlbackend import api
from mlbackend.views import methods, mistakes, model

_PAGES = [
    path("model/", model.model_page, name="model"),
    path("model/methods/", methods.methods_page, name="model-methods"),
    path("model/use/", model.use_model, name="use-model"),
    path("model/release/", model.release_model, name="release-model"),
    path("model/export/", model.export_model, name="export-model"),
    path("mistakes/", mistakes.mistakes_page, name="mistakes"),
]
_API = [
    path("models/", api.models, name="api-models"),
    path("models/<int:number>/use/", api.use_model, name="api-use-model"),
    path("models/<int:number>/exports/", api.export_model, name="api-export-model"),
    path("model-imports/", api.import_model, name="api-import-model"),
    path("model-report/", api.model_report, name="api-model-report"),
    path("learning/", api.learning, name="api-learning"),
    path("mistakes/", api.mistakes, name="api-mistakes"),
    path("mistakes/dismissals/", api.dismiss_mistake, name="api-dismiss-mistake"),
]

urlpatterns = [path("projects/<str:slug>/", include(_PAGES)), path("api/v1/projects/<str:slug>/", include(_API))]
