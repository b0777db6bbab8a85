from django.apps import apps
from django.urls import include, path

urlpatterns = [
    path("api/v1/", include("annotator.api.urls")),
    path("", include("annotator.views.urls")),
    *([path("", include("mlbackend.urls"))] if apps.is_installed("mlbackend") else []),
]

handler400 = "annotator.views.errors.bad_request"
handler403 = "annotator.views.errors.forbidden"
handler404 = "annotator.views.errors.not_found"
handler500 = "annotator.views.failures.server_error"
