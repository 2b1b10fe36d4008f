from collections import Counter

import numpy as np
import pytest


@pytest.fixture
def reviewed(relsift, noisy, row):
    relsift.load(*(row(f"big-{n}", f"Ann founded Acme in {n}.", "Ann", "founded", "Acme") for n in range(12)))
    relsift.review(
        *(
            f"{name}-{n},{verdict},"
            for name, verdict in (("visited", "wrong"), ("born", "right"))
            for n in range(8)
        )
    )


@pytest.mark.parametrize(
    "options",
    [
        (),
        ("--precision", 0.97),
        ("--na-ratio", 0.1, "--bag-cap", 2),
        ("--verified-only",),
        ("--drop-rejected", "--split", "train"),
    ],
)
def test_the_preview_says_what_is_written(relsift, reviewed, options):
    preview = relsift("export", "p", "--format", "opennre", "--labels", "cleaned", "--dry-run", *options)

    rows = relsift.export("--labels", "cleaned", *options)

    assert (preview["rows"], preview["na"]) == (len(rows), sum(row["relation"] == "NA" for row in rows))


def test_each_option(relsift, reviewed):
    def export(*options):
        rows = relsift.export("--labels", "cleaned", *options)
        return [row for row in rows if row["relation"] != "NA"], [
            row for row in rows if row["relation"] == "NA"
        ]

    everything, _ = export()
    sure, _ = export("--precision", 0.97)
    assert (
        np.mean([row["confidence"] for row in everything])
        < 0.97
        <= np.mean([row["confidence"] for row in sure]) + 1e-4
    )
    assert len(sure) > 8
    positive, na = export("--na-ratio", 0.1)
    assert (positive, len(na)) == (everything, round(0.1 * len(everything)))
    assert Counter(row["h"]["name"] for row in export("--bag-cap", 3)[0])["Ann"] == 3
    assert list(map(len, export("--verified-only"))) == [8, 8]


@pytest.mark.parametrize(
    "options",
    [
        ("--precision", 95),
        ("--precision", "nan"),
        ("--bag-cap", 0),
        ("--na-ratio", -1),
        ("--na-ratio", "inf"),
    ],
)
def test_impossible_options_are_refused(relsift, noisy, options):
    assert "lies between" in relsift.fails(
        "export", "p", "--format", "opennre", "--labels", "cleaned", "--dry-run", *options
    )


@pytest.mark.parametrize(("format", "rows"), [("opennre", 240), ("facts", 0)])
def test_the_page_exports_with_its_fields_left_empty(noisy, browser, api, format, rows):
    empty = dict.fromkeys(["split", "precision", "bag_cap", "na_ratio", "snapshot"], "")

    job = browser.post(
        "/p/p/export/", {"format": format, "labels": "reviewed", **empty}, follow=True
    ).context["job"]

    assert api.finish({"id": job.pk})["result"]["rows"] == rows
