from django.urls import include, path

from annotator.essays.api import views as api
from annotator.essays.views import class_feedback, essay_feedback, ideal

_PAGES = [
    path("rubric/ideal/", ideal.edit_ideal, name="ideal"),
    path("feedback/", class_feedback.class_page, name="class-feedback"),
    path("feedback/paste/", essay_feedback.paste, name="paste-essay"),
    path("feedback/pasted/<int:id>/", essay_feedback.pasted, name="pasted-essay"),
]
_API = [
    path("ideal/", api.edit_ideal, name="api-ideal"),
    path("feedback/", api.of_class, name="api-class-feedback"),
    path("feedback/essays/", api.essays, name="api-feedback-essays"),
    path("feedback/table.csv", api.table, name="api-feedback-table"),
    path("feedback/markings/", api.mark_class, name="api-mark-class"),
    path("feedback/pasted/", api.paste, name="api-paste-essay"),
    path("feedback/pasted/<int:id>/", api.pasted, name="api-pasted-essay"),
]

urlpatterns = [
    path("projects/<str:slug>/", include(_PAGES)),
    path("api/v1/projects/<str:slug>/", include(_API)),
    path("contexts/<int:id>/feedback/", essay_feedback.essay_page, name="essay-feedback"),
    path("api/v1/contexts/<int:number>/feedback/", api.of_essay, name="api-essay-feedback"),
]
