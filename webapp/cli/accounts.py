"""Commands for who may use the server."""

import click

from webapp.cli.base import Result, command


@command("account")
@click.argument("name")
@click.password_option()
def account(name: str, password: str) -> Result:
    """Create an account, or set its password."""
    from annotator.services.people import accounts

    user = accounts.set_password(name, password)
    return {"account": user.username, "owner": user.is_superuser}


@command("token")
@click.argument("name")
def token(name: str) -> Result:
    """Create an API token for an account."""
    from annotator.services.people import accounts

    return {"token": accounts.create_token(accounts.named(name), "Made on the command line")}
