from annotator.models import Verdict


def rejected(relsift):
    return {row["id"] for row in relsift.export() if row["relation"] == "NA" and "decided_by" in row}


def test_patterns_count_their_labels_and_verdicts(relsift, noisy):
    relsift.review("sued-0,wrong,", "sued-1,other,born_in", "sued-2,right,")

    patterns = {line["pattern"]: line for line in relsift.lines("patterns", "--relation", "founded")}

    assert set(patterns) == {"{head} sued {tail}", "{head} founded {tail}"}
    sued = patterns["{head} sued {tail}"]
    assert [sued[name] for name in ("size", "unreviewed", "confirmed", "rejected")] == [40, 37, 1, 2]
    assert [example["verdict"] for example in sued["examples"]] == [None, None]


def test_a_pattern_is_decided_and_undone_as_one(relsift, noisy):
    relsift.review("visited-3,right,")
    assert relsift("decide", "p", "wrong", "--like", "visited-0")["labels"] == 39
    assert rejected(relsift) == set()

    token = relsift("decide", "p", "wrong", "--like", "visited-0", "--yes")["token"]

    assert rejected(relsift) == {f"visited-{n}" for n in range(40)} - {"visited-3"}
    assert Verdict.objects.filter(bulk=True).count() == 39
    relsift("undo", "p", token)
    assert rejected(relsift) == set()


def test_only_what_was_previewed_is_decided(relsift, noisy, api, row):
    old = api.get("bulk/preview/", search="SUED")
    relsift.load(row("late", "Ann sued Bob.", "Ann", "founded", "Bob"))

    assert (
        "changed"
        in api.post("bulk/", status=400, search="SUED", digest=old["digest"], verdict="wrong")["detail"]
    )

    new = api.get("bulk/preview/", search="SUED")
    assert (
        api.post("bulk/", search="SUED", digest=new["digest"], verdict="other", to="born_in")["verdicts"]
        == 41
    )
    assert ("Ann", "born_in", "Bob") in relsift.claims()


def test_a_whole_project_is_not_decided_by_accident(relsift, noisy):
    assert "Choose the labels" in relsift.fails("decide", "p", "wrong", "--yes")
