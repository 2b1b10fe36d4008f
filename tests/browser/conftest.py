import pytest

from tests import live
from tests.needs import require


@pytest.fixture(scope="module")
def chromium():
    require(live.CHROMIUM, "there is no Chromium on the PATH")
    with live.chromium() as browser:
        yield browser


@pytest.fixture
def page(chromium):
    """A script error, or anything that the content security policy blocks, fails the test."""
    context = chromium.new_context(viewport={"width": 1440, "height": 800})
    page, errors = context.new_page(), []
    page.on("pageerror", lambda error: errors.append(str(error)))
    page.on(
        "console", lambda message: "Content Security Policy" in message.text and errors.append(message.text)
    )
    yield page
    context.close()
    assert errors == []


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with live.serving(tmp_path_factory.mktemp("home")) as server:
        server.command("account", live.USER, "--password", live.PASSWORD)
        yield server
