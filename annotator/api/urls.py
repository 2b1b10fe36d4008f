from django.urls import include, path
from drf_spectacular.views import SpectacularAPIView
from rest_framework.routers import SimpleRouter

from annotator.api import bootstraps, deleting, documents, metrics, review, runs, team, views

top, in_project = SimpleRouter(), SimpleRouter()
top.register("projects", views.Projects, basename="project")
in_project.register("audits", review.Audits, basename="audit")
in_project.register("bootstraps", bootstraps.Bootstraps, basename="bootstrap")
in_project.register("bulk", review.Bulk, basename="bulk")
in_project.register("corpora", deleting.Corpora, basename="corpus")
in_project.register("decisions", review.Decisions, basename="decision")
in_project.register("documents", documents.Documents, basename="document")
in_project.register("entities", documents.Entities, basename="entity")
in_project.register("evaluations", runs.Evaluations, basename="evaluation")
in_project.register("facts", review.Facts, basename="fact")
in_project.register("jobs", views.Jobs, basename="job")
in_project.register("predicates", views.Predicates, basename="predicate")
in_project.register("relations", views.Relations, basename="relation")
in_project.register("runs", runs.Runs, basename="run")
in_project.register("discussions", team.Discussions, basename="discussion")
in_project.register("team", team.Team, basename="team")
in_project.register("", deleting.WholeProject, basename="whole")
in_project.register("", views.Loop, basename="loop")
in_project.register("", review.Lists, basename="list")

app_name = "api"
urlpatterns = [
    path("schema/", SpectacularAPIView.as_view(), name="schema"),
    path("metrics/", metrics.Metrics.as_view(), name="metrics"),
    path("projects/<str:project>/", include(in_project.urls)),
    *top.urls,
]
