from django.urls import include, path
from drf_spectacular.views import SpectacularAPIView
from rest_framework.routers import SimpleRouter

from annotator.api import views

top, in_project = SimpleRouter(), SimpleRouter()
top.register("projects", views.Projects, basename="project")
in_project.register("decisions", views.Decisions, basename="decision")
in_project.register("jobs", views.Jobs, basename="job")
in_project.register("predicates", views.Predicates, basename="predicate")
in_project.register("relations", views.Relations, basename="relation")
in_project.register("runs", views.Runs, basename="run")
in_project.register("", views.Loop, basename="loop")

app_name = "api"
urlpatterns = [
    path("schema/", SpectacularAPIView.as_view(), name="schema"),
    path("projects/<str:project>/", include(in_project.urls)),
    *top.urls,
]
