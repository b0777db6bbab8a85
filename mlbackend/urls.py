from django.urls import path

from mlbackend import api, views

urlpatterns = [
    path("projects/<str:slug>/model/", views.model_page, name="model"),
    path("api/v1/projects/<str:slug>/models/", api.models, name="api-models"),
]
