import json

import pytest

from annotator.models import Project


@pytest.fixture
def archive(relsift, api, row):
    relsift.load_demo()
    relsift.load(row(5, "Ann 😀 met\r\nBob.", "Ann", "met", "Bob", note={"a": 1}), options=["--split", "dev"])
    ids = [line["id"] for line in relsift.export() if line["relation"] == "founded"]
    for label, verdict in zip(
        ids, [("right",), ("wrong",), ("reversed",), ("other", "spouse"), ("unsure",)], strict=False
    ):
        api.decide(label, *verdict)
    api.post(f"decisions/{api.decide(ids[9], 'wrong')['token']}/undo/", status=200)
    relsift("relation", "p", "founded", "--invert", "--rename", "founder")
    relsift("align", "p", "--set", "banned=Vienna")
    path = relsift.folder / "project.jsonl"
    relsift("export", "p", "--format", "relsift", "-o", path)
    return path


def rows(relsift, project, view):
    """Ids that relsift gave are those of one installation."""
    return [
        row | {"id": str(row["id"]).partition("-")[0]}
        for row in relsift.export("--labels", view, project=project)
    ]


def test_a_project_comes_back_whole(relsift, archive):
    relsift("import", "copy", archive)

    assert relsift("stats", "copy") == relsift("stats", "p") | {"project": "copy"}
    for view in ("original", "reviewed"):
        assert rows(relsift, "copy", view) == rows(relsift, "p", view)
    history = [
        list(
            Project.objects.get(name=name)
            .changes.exclude(kind="data")
            .order_by("position")
            .values_list("kind", "author", "token", "created_at")
        )
        for name in ("p", "copy")
    ]
    assert history[0] == history[1] and len(history[0]) == 7
    report = relsift("align", "copy")
    assert (report["added"]["labels"], report["removed"]) == (0, 0)
    assert relsift("import", "copy", archive)["added"] == {}


def test_it_does_not_go_into_a_project_with_data(relsift, archive):
    assert "not empty" in relsift.fails("import", "p", archive)


def test_a_damaged_file_is_refused_with_its_line(relsift, archive):
    records = [json.loads(line) for line in archive.read_bytes().splitlines()]
    at = next(at for at, record in enumerate(records) if record.get("labels"))

    assert "cut off" in relsift.fails("import", "copy", relsift.file("cut.jsonl", *records[:-1]))
    records[at]["labels"][0]["relation"] = 10**9
    assert f"odd.jsonl:{at + 1}:" in relsift.fails("import", "copy", relsift.file("odd.jsonl", *records))
    assert not Project.objects.filter(name="copy").exists()
