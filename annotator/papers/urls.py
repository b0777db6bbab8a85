from django.urls import include, path

from annotator.papers import api, views

_PAGES = [
    path("papers/", views.papers, name="papers"),
    path("papers/choose/", views.choose_contexts, name="choose-contexts"),
    path("papers/<int:id>/", views.paper, name="paper"),
    path("paper-uploads/<int:id>/", views.upload, name="paper-upload"),
    path("paper-uploads/<int:id>/files/<int:number>/", views.uploaded_paper, name="uploaded-paper"),
    path("paper-uploads/<int:id>/leave-out/", views.leave_out, name="leave-out-paper"),
    path("paper-uploads/<int:id>/commit/", views.commit, name="commit-papers"),
    path("paper-uploads/<int:id>/discard/", views.discard, name="discard-papers"),
]
_API = [
    path("papers/", api.papers, name="api-papers"),
    path("papers/choose/", api.choose_contexts, name="api-choose-contexts"),
    path("papers/<int:id>/", api.paper, name="api-paper"),
    path("paper-uploads/", api.uploads, name="api-paper-uploads"),
    path("paper-uploads/<int:id>/", api.upload, name="api-paper-upload"),
    path("paper-uploads/<int:id>/commit/", api.commit, name="api-commit-papers"),
    path("paper-uploads/<int:id>/files/", api.uploaded_papers, name="api-uploaded-papers"),
    path("paper-uploads/<int:id>/files/<int:number>/", api.uploaded_paper, name="api-uploaded-paper"),
]

urlpatterns = [path("projects/<str:slug>/", include(_PAGES)), path("api/v1/projects/<str:slug>/", include(_API))]
