"""What each release stored opens whole."""

import json
import shutil

import pytest

from tests.live import ROOT, Server
from tests.stored.make import contents, predictions

RELEASES = sorted(path.parent for path in ROOT.glob("tests/stored/*/expected.json"))


@pytest.mark.once
@pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)
@pytest.mark.parametrize("file", ["home.zip", "backup.zip", "project.jsonl"])
def test_it_opens_whole(release, file, tmp_path):
    server, expected = (
        Server(tmp_path / "home", team=False),
        json.loads((release / "expected.json").read_text()),
    )
    predicted = expected.pop("predictions")
    if file == "home.zip":
        shutil.unpack_archive(release / file, server.home)
    else:
        server.command(*(["restore"] if file == "backup.zip" else ["import", "p"]), release / file)

    assert contents(server, tmp_path) == expected
    if file != "project.jsonl":  # It holds no runs.
        for now, then in zip(predictions(server), predicted, strict=True):
            assert (now["head_id"], now["tail_id"]) == (then["head_id"], then["tail_id"])
            assert now["scores"]["NA"] == pytest.approx(then["scores"]["NA"], abs=0.005)
