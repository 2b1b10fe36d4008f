"""A walk along the links of a project, to one page of each kind."""

import re
from urllib.parse import urlsplit

import pytest
from axe_playwright_python.sync_playwright import Axe

from annotator.services.project.demo import FILES
from tests.live import USER, Http

LINKS = "[...document.links].filter((link) => !link.download).map((link) => link.href)"


@pytest.fixture(scope="module")
def project(server):
    api = Http(server, server.report("token", USER)["token"], "tour")
    server.command("import", "tour", FILES / "corpus.jsonl")
    server.command("kb", "tour", FILES / "names.csv", FILES / "triples.csv")
    for job, settings in (("align/", {}), ("train/", {"model": "mintz"}), ("audits/", {"size": 10})):
        if "state" in (started := api(job, settings)):
            assert api.ended(started)["state"] == "done"
    return f"{server.url}/p/tour/"


def pages(page, start):
    found, kinds = [start], set()
    for url in found:
        kind = re.sub(r"/\d+/", "/1/", urlsplit(url).path)
        if kind in kinds or not kind.endswith("/") or "/api/" in kind or ("/p/" in url and start not in url):
            continue
        kinds.add(kind)
        assert page.goto(url).ok, url
        page.wait_for_function("!document.querySelector('.htmx-request')")
        found += page.evaluate(LINKS)
        yield kind


@pytest.mark.long
@pytest.mark.parametrize(("language", "scheme", "width"), [("en", "light", 1280), ("zh-CN", "dark", 768)])
def test_pages_fit_and_have_no_serious_fault(server, project, page, language, scheme, width):
    server.sign_in(page)
    page.set_extra_http_headers({"Accept-Language": language})
    page.emulate_media(color_scheme=scheme)
    page.set_viewport_size({"width": width, "height": 900})
    faults = {}
    for kind in pages(page, project):
        faults[kind] = [
            (one["id"], one["nodes"][0]["html"])
            for one in Axe().run(page).response["violations"]
            if one["impact"] in ("serious", "critical")
        ]
        if page.evaluate("document.documentElement.scrollWidth") > width:
            faults[kind].append("too wide")
    assert len(faults) > 25
    assert {kind: found for kind, found in faults.items() if found} == {}
