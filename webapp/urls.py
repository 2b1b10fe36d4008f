from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import LogoutView
from django.urls import include, path, register_converter
from django.urls.converters import IntConverter
from django.views.i18n import JavaScriptCatalog, set_language

from annotator.views import (
    accounts,
    alignment,
    annotate,
    audits,
    bootstraps,
    browsing,
    deleting,
    evaluations,
    exports,
    facts,
    flags,
    health,
    imports,
    jobs,
    patterns,
    projects,
    relations,
    review,
    runs,
    sentences,
    team,
)


class Id(IntConverter):
    regex = "[0-9]{1,18}"  # More would overflow the database's integers.


register_converter(Id, "id")

in_project = [
    path("", projects.overview, name="overview"),
    path("import/", imports.upload, name="import"),
    path("import/<id:pk>/", imports.preview, name="preview"),
    path("align/", alignment.align, name="align"),
    *(
        path(f"{name}/", browsing.listing, {"section": name}, name=name)
        for name in ("documents", "entities", "triples", "bags")
    ),
    path("corpora/", deleting.corpora_page, name="corpora"),
    path("corpora/<id:pk>/", deleting.corpus, name="corpus"),
    path("delete/", deleting.whole_project, name="delete"),
    path("sentences/", sentences.index, name="sentences"),
    path("sentences/parse/", sentences.parse, name="parse"),
    path("documents/<id:pk>/", annotate.editor, name="document"),
    path("annotate/", annotate.next_document, name="annotate"),
    path("annotate/crosscheck/", annotate.check, name="crosscheck"),
    path("annotate/types/", annotate.mention_types, name="mention-types"),
    path("entities/<id:pk>/", browsing.entity, name="entity"),
    path("relations/", relations.index, name="relations"),
    path("relations/new/", relations.edit, name="new-relation"),
    path("relations/<id:pk>/", relations.edit, name="relation"),
    path("relations/<id:pk>/restructure/", relations.restructure, name="restructure"),
    path("relations/<id:pk>/wording/", relations.try_wording, name="try-wording"),
    path("relations/<id:pk>/wording/<id:trial>/", relations.try_wording, name="try-wording"),
    path("review/", review.review, name="review"),
    path("review/cards/", review.next_cards, name="cards"),
    path("review/cards/<id:head>-<id:tail>-<id:relation>/<id:number>/", review.card_page, name="card"),
    path("review/context/<id:pk>/", review.context, name="context"),
    path("review/words/<id:pk>/", review.words, name="words"),
    path("review/sidebar/", review.sidebar, name="sidebar"),
    path("history/", review.decisions, name="history"),
    path("history/<uuid:token>/undo/", review.undo, name="undo"),
    path("history/revert/", review.revert, name="revert"),
    path("team/", team.index, name="team"),
    path("team/member/", team.member, name="member"),
    path("team/invite/", team.invite, name="invite"),
    path("team/agreement/", team.measure, name="agreement"),
    path("team/disputes/", team.disputed, name="disputes"),
    path("labels/<id:pk>/", team.label, name="label"),
    path("flags/", flags.flags, name="flags"),
    path("patterns/", patterns.index, name="patterns"),
    path("patterns/decide/", patterns.decide, name="decide"),
    path("audit/", audits.index, name="audit"),
    path("bootstrap/", bootstraps.index, name="bootstraps"),
    path("bootstrap/<id:pk>/", bootstraps.detail, name="bootstrap"),
    path("facts/", facts.index, name="facts"),
    path("models/", runs.index, name="models"),
    path("models/retrain/", runs.retrain, name="retrain"),
    path("models/estimate/", runs.estimate, name="estimate"),
    path("models/tuned/<id:pk>/<id:place>/", runs.train_tuned, name="train-tuned"),
    path("models/compare/", evaluations.compare, name="compare"),
    path("models/compare/<id:pk>/", evaluations.compared, name="comparison"),
    path("models/<id:pk>/activate/", runs.activate, name="activate"),
    path("models/<id:pk>/", runs.detail, name="run"),
    path("models/<id:pk>/try/", runs.try_out, name="try"),
    path("evaluations/<id:pk>/", evaluations.detail, name="evaluation"),
    path("evaluations/<id:pk>/bags/", evaluations.bags, name="scored-bags"),
    path("evaluations/<id:pk>/mistakes/", runs.mistakes, name="mistakes"),
    path("export/", exports.index, name="export"),
    path("export/preview/", exports.preview, name="export-preview"),
    path("snapshots/", exports.compare, name="snapshots"),
    path("jobs/", jobs.index, name="jobs"),
    path("jobs/<id:pk>/", jobs.detail, name="job"),
    path("jobs/<id:pk>/cancel/", jobs.cancel, name="cancel"),
    path("jobs/<id:pk>/retry/", jobs.retry, name="retry"),
]

urlpatterns = [
    path("", projects.index, name="projects"),
    path("p/<str:project>/", include(in_project)),
    path("language/", login_not_required(set_language), name="language"),
    path("phrases.js", login_not_required(JavaScriptCatalog.as_view(packages=["annotator"])), name="phrases"),
    path("health/", health.state, name="health"),
    path("deleted/<id:pk>/", deleting.undelete_project, name="undelete"),
    path("setup/<str:token>/", accounts.setup, name="setup"),
    path("login/", accounts.sign_in, name="login"),
    path("logout/", LogoutView.as_view(), name="logout"),
    path("password/", accounts.change_password, name="password"),
    path("reset/<str:secret>/", accounts.reset_password, name="reset"),
    path("join/<str:secret>/", accounts.join, name="join"),
    path("tokens/", accounts.tokens, name="tokens"),
    path("api/", accounts.api_docs, name="api-docs"),
    path("api/", include("annotator.api.urls")),
]
