from django.urls import include, path

from mlbackend.api import learning
from mlbackend.api import map as map_api
from mlbackend.views import activity, map, methods, mistakes, model

_PAGES = [
    path("model/", model.model_page, name="model"),
    path("model/methods/", methods.methods_page, name="model-methods"),
    path("model/activity/", activity.refreshed_banner, name="model-activity"),
    path("model/use/", model.use_model, name="use-model"),
    path("model/release/", model.release_model, name="release-model"),
    path("model/export/", model.export_model, name="export-model"),
    path("mistakes/", mistakes.mistakes_page, name="mistakes"),
    path("map/", map.map_page, name="map"),
    path("map/send/", map.send_row, name="send-row"),
    path("map/map.<str:extension>", map.download_map, name="download-map"),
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
    path("map/", map_api.rows, name="api-map"),
    path("map/status/", map_api.status, name="api-map-status"),
    path("map/searches/", map_api.search, name="api-map-search"),
    path("map/<int:id>/send/", map_api.send, name="api-send-row"),
    path("map/map.<str:extension>", map_api.file, name="api-map-file"),
]

urlpatterns = [path("projects/<str:slug>/", include(_PAGES)), path("api/v1/projects/<str:slug>/", include(_API))]
