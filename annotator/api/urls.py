from django.urls import path
from drf_spectacular.views import SpectacularAPIView

from annotator.api import annotating, keeping, papers, projects

urlpatterns = [
    path("schema/", SpectacularAPIView.as_view(), name="api-schema"),
    path("projects/", projects.projects, name="api-projects"),
    path("projects/<str:slug>/", projects.project, name="api-project"),
    path("projects/<str:slug>/schemes/<int:number>/", projects.scheme, name="api-scheme"),
    path("projects/<str:slug>/invitations/", projects.invitations, name="api-invitations"),
    path("projects/<str:slug>/contexts/", projects.contexts, name="api-contexts"),
    path("projects/<str:slug>/imports/", projects.imports, name="api-imports"),
    path("projects/<str:slug>/exports/", projects.exports, name="api-exports"),
    path("projects/<str:slug>/archives/", keeping.archives, name="api-archives"),
    path("projects/<str:slug>/deletion/", keeping.deletion, name="api-delete-project"),
    path("project-imports/", keeping.project_imports, name="api-import-project"),
    path("projects/<str:slug>/papers/", papers.papers, name="api-papers"),
    path("projects/<str:slug>/papers/choose/", papers.choose_contexts, name="api-choose-contexts"),
    path("projects/<str:slug>/papers/<int:id>/", papers.paper, name="api-paper"),
    path("projects/<str:slug>/paper-uploads/", papers.uploads, name="api-paper-uploads"),
    path("projects/<str:slug>/paper-uploads/<int:id>/", papers.upload, name="api-paper-upload"),
    path("projects/<str:slug>/paper-uploads/<int:id>/commit/", papers.commit, name="api-commit-papers"),
    path("projects/<str:slug>/paper-uploads/<int:id>/files/", papers.uploaded_papers, name="api-uploaded-papers"),
    path(
        "projects/<str:slug>/paper-uploads/<int:id>/files/<int:number>/",
        papers.uploaded_paper,
        name="api-uploaded-paper",
    ),
    path("projects/<str:slug>/agreement/", projects.agreement, name="api-agreement"),
    path("projects/<str:slug>/next/", annotating.next_context, name="api-next"),
    path("projects/<str:slug>/annotations/", annotating.my_annotations, name="api-annotations"),
    path("annotations/<int:id>/", annotating.annotation, name="api-annotation"),
    path("annotations/<int:id>/draft/", annotating.draft, name="api-draft"),
    path("annotations/<int:id>/submit/", annotating.submit, name="api-submit"),
    path("annotations/<int:id>/skip/", annotating.skip, name="api-skip"),
    path("annotations/<int:id>/questions/", annotating.ask, name="api-ask"),
    path("contexts/<int:number>/", projects.context, name="api-context"),
    path("contexts/<int:number>/gold/", projects.gold, name="api-gold"),
    path("jobs/<int:id>/", projects.job, name="api-job"),
    path("jobs/<int:id>/cancel/", projects.cancel_job, name="api-job-cancel"),
    path("jobs/<int:id>/retry/", projects.retry_import, name="api-job-retry"),
    path("jobs/<int:id>/file/", projects.job_file, name="api-job-file"),
]
