from django.urls import include, path

from annotator.papers.map import api, views

_PAGES = [
    path("map/", views.map_page, name="map"),
    path("map/send/", views.send_row, name="send-row"),
    path("map/map.<str:extension>", views.download_map, name="download-map"),
]
_API = [
    path("map/", api.rows, name="api-map"),
    path("map/status/", api.status, name="api-map-status"),
    path("map/searches/", api.search, name="api-map-search"),
    path("map/<int:id>/send/", api.send, name="api-send-row"),
    path("map/map.<str:extension>", api.file, name="api-map-file"),
]

urlpatterns = [path("projects/<str:slug>/", include(_PAGES)), path("api/v1/projects/<str:slug>/", include(_API))]
