from django.apps import apps
from django.conf import settings
from django.urls import include, path
from django.utils.module_loading import module_has_submodule

urlpatterns = [
    path("api/v1/", include("annotator.api.urls")),
    path("", include("annotator.views.urls")),
    *(
        path("", include(f"{app.name}.urls"))
        for app in apps.get_app_configs()
        if app.name in settings.FEATURE_APPS and module_has_submodule(app.module, "urls")
    ),
]

handler400 = "annotator.views.errors.bad_request"
handler403 = "annotator.views.errors.forbidden"
handler404 = "annotator.views.errors.not_found"
handler500 = "annotator.views.server_errors.server_error"
