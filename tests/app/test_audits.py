import pytest


def truly(noisy):
    return lambda line: "right" if noisy[line["id"]] else "wrong"


def test_an_audit_of_everything_gives_the_true_figures(relsift, noisy):
    relsift.review(
        *(f"visited-{n},wrong," for n in range(20)),
        *(f"{name}-{n},right," for name in ("born", "founded") for n in range(10)),
    )
    kept = {row["id"] for row in relsift.export("--labels", "cleaned") if row["relation"] != "NA"}
    true = {label for label, right in noisy.items() if right and not label.startswith("saw")}

    report = relsift.audit(truly(noisy), "--labels", 240)

    figures = {name: figure["value"] for name, figure in report["figures"].items()}
    assert figures["original_precision"] == 120 / 200
    assert figures["original_na_error"] == 0
    # As they stood before the audit, whose own verdicts would make them perfect.
    assert figures["cleaned_precision"] == pytest.approx(len(kept & true) / len(kept))
    assert figures["cleaned_precision"] < 0.9
    assert figures["cleaned_true_kept"] == pytest.approx(len(kept & true) / len(true))
    assert report["by_relation"]["founded"]["original_precision"]["value"] == 0.5


def test_an_audit_is_blind_and_counts_only_when_complete(relsift, noisy, api, browser):
    relsift.review(*(f"{label},right," for label in list(noisy)[:200]))
    pk = api.post("audits/", size=20)["id"]
    lines = api.get("queue/", audit=pk)
    assert {
        (line["p_wrong"], line["attention"], line["suggestion"], line["verdict"], line["reason"])
        for line in lines
    } == {(None, None, None, None, "")}
    assert "Likely" not in browser.get(f"/p/p/review/?audit={pk}").text

    for line in lines[1:]:
        api.decide(line["id"], truly(noisy)(line), audit=pk)
    assert api.get(f"audits/{pk}/")["figures"] == {}
    outsider = min(noisy.keys() - {line["id"] for line in lines})
    api.decide(outsider, "right", audit=pk, status=400)
    api.decide(lines[0]["id"], "unsure", audit=pk)

    assert api.get(f"audits/{pk}/")["figures"]
    assert "is complete" in api.decide(lines[1]["id"], "wrong", audit=pk, status=400)["detail"]
    assert "Labels decided rightly in the cleaned set" in browser.get("/p/p/").text


def test_being_unsure_in_an_audit_withdraws_nothing(relsift, noisy):
    relsift.review("sued-0,wrong,")
    before = relsift.export()

    relsift.audit(lambda line: "unsure", "--labels", 240)

    assert relsift.export() == before


def test_labels_that_an_audit_brings_back_are_counted(relsift):
    relsift.load_demo()
    relsift("audit", "p", "--labels", 60)
    lines = relsift.queue("--audit", pk := relsift("audit", "p")["id"])
    relsift("align", "p", "--set", "na_rate=0")

    relsift(
        "review",
        "p",
        relsift.file("a.csv", "id,verdict", *(f"{line['id']},right" for line in lines)),
        "--audit",
        pk,
    )

    assert relsift("stats", "p")["labels"] == len(relsift.export("--labels", "original"))


def test_a_verified_test_set_is_frozen(relsift, noisy):
    test = {line["id"] for line in relsift.queue("--split", "test")}
    relsift.train()
    assert "no finished verified test set" in relsift.fails("evaluate", "p", "--split", "verified")

    assert relsift.audit(truly(noisy), "--test-bags", 100)["size"] == len(test)
    scored = relsift.train()
    relsift.review(*(f"{label},wrong," for label in test))

    assert scored["split"] == "verified"
    assert scored["facts"] == sum(noisy[label] and not label.startswith("saw") for label in test)
    assert relsift("evaluate", "p", "--split", "verified")["auc"] == scored["auc"]


def test_audits_travel_with_the_project(relsift, noisy):
    report = relsift.audit(truly(noisy), "--labels", 50)
    relsift("export", "p", "--format", "relsift", "-o", relsift.folder / "p.jsonl")
    relsift("import", "copy", relsift.folder / "p.jsonl")

    assert relsift("audit", "copy") | {"id": report["id"]} == report
