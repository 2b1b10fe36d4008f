"""The role that each route of a project needs. Unless it is listed, viewers read and only owners write."""

from django.http import HttpRequest

from annotator.models import Role

_OWNERS_READ = {"preview", "corpus", "delete"}
_WRITERS = {
    # These leave the labels and the settings as they are.
    Role.VIEWER: {
        *("export", "snapshots", "try", "words", "agreement"),
        *(
            "api:loop-exports",
            "api:loop-diff",
            "api:loop-list-snapshots",
            "api:loop-extract",
            "api:loop-path",
        ),
        "api:team-agreement",
    },
    Role.REVIEWER: {
        *("undo", "decide", "facts", "label"),
        *("api:decision-list", "api:decision-undo", "api:bulk-list", "api:fact-list"),
        *("api:document-edits", "api:document-suggest", "api:discussion-comment"),
    },
}


def refusal(request: HttpRequest, role: Role) -> str:
    """Empty if the role is enough."""
    route = request.resolver_match.view_name if request.resolver_match else ""
    if request.method in ("GET", "HEAD", "OPTIONS"):
        needed = Role.OWNER if route in _OWNERS_READ else Role.VIEWER
    else:
        needed = next((writer for writer, routes in _WRITERS.items() if route in routes), Role.OWNER)
    return "" if role.covers(needed) else f"This is for the project's {needed}s, and you are a {role}."
