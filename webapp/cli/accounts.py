"""Commands for the server and for who may use it."""

import click

from webapp.cli.base import Result, command


@command("serve")
@click.option("--host", default="127.0.0.1", show_default=True)
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True)
@click.option("--demo", is_flag=True, help="Create the demo project.")
@click.option("--open", "open_browser", is_flag=True, help="Open it in the browser.")
def serve(host: str, port: int, demo: bool, open_browser: bool) -> None:
    """Start the web server and its workers."""
    from webapp import server

    server.serve(host, port, with_demo=demo, open_browser=open_browser)


@command("account")
@click.argument("name")
@click.password_option()
def account(name: str, password: str) -> Result:
    """Create an account, or set its password."""
    from annotator.services import accounts

    user = accounts.set_password(name, password)
    return {"account": user.username, "owner": user.is_superuser}


@command("token")
@click.argument("name")
def token(name: str) -> Result:
    """Create an API token for an account."""
    from annotator.services import accounts

    return {"token": accounts.create_token(accounts.named(name), "Made on the command line")}
