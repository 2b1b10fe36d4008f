"""Commands that delete a project or a corpus, and bring it back."""

import click

from webapp.cli.base import AUTHOR, Result, command, run

corpus_option = click.option(
    "--corpus", default="", metavar="NAME", help="Only this one, named after its file."
)


@command("delete")
@click.argument("project")
@corpus_option
@click.option("--yes", is_flag=True, help="Without it, only say what would go.")
def delete(project: str, corpus: str, yes: bool) -> Result:
    """Delete a project or a corpus. It can be brought back for 30 days."""
    from annotator.services.project import corpora, deleting, projects

    target = projects.named(project)
    pk = corpora.find(target, corpus) if corpus else None
    gone = corpora.contents(target, pk) if pk else deleting.contents(target)
    if not yes:
        return {"would_delete": gone, "notes": ["Pass --yes to delete it."]}
    if pk:
        return run(corpora.plan_deletion(target, pk, author=AUTHOR))
    deleting.delete(target)
    return {"deleted": gone}


@command("undelete")
@click.argument("project")
@corpus_option
def undelete(project: str, corpus: str) -> Result:
    """Bring back a deleted project or corpus."""
    from annotator.services.project import corpora, deleting, projects

    if corpus:
        target = projects.named(project)
        return run(corpora.plan_undeletion(target, corpora.find(target, corpus, deleted=True), author=AUTHOR))
    deleting.undelete(found := deleting.deleted_named(project))
    return {"project": found.name}
