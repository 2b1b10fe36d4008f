import json

import pytest

from annotator.models import Bootstrap, Entity, Job, Project, Proposal, Relation, Run, Triple

PEOPLE = ["Ada", "Bo", "Cy", "Di", "Ed", "Flo", "Gus", "Hal"]
TOWNS = ["Oslo", "Lima", "Rome", "Bern", "Kyiv", "Baku", "Riga", "Doha"]
START = (
    "bootstrap",
    "p",
    "--relation",
    "born in",
    "--pair",
    "ada, Oslo",
    "--pair",
    "Bo → Lima",
    "--set",
    "mentions=names",
)


@pytest.fixture
def project(relsift):
    """The first four were born there. The fourth to sixth are also natives, and the others only visited."""
    wordings = {"was born in": range(4), ", a native of": range(3, 6), "once visited": range(6, 8)}
    texts = [f"{PEOPLE[n]} {words} {TOWNS[n]}." for words, some in wordings.items() for n in some]
    relsift("import", "p", relsift.file("corpus.jsonl", *({"text": text} for text in texts)))
    names = [f"{name.lower()}-id,{name}" for name in PEOPLE + TOWNS]
    relsift("kb", "p", relsift.file("names.csv", "id,name", *names))


def pairs(result):
    return {one["head"]: one["id"] for one in result["proposals"] if "head" in one}


def born(relsift):
    return [head for head, relation, _ in relsift.claims() if relation == "born in"]


def test_accepted_pairs_become_triples_and_bags_and_lead_to_the_next(relsift, project):
    first = relsift(*START)
    assert pairs(first).keys() == {"Cy", "Di"} and born(relsift) == ["Ada", "Bo"]

    second = relsift("bootstrap", "p", "--id", first["bootstrap"], "--accept", pairs(first)["Di"])

    assert pairs(second).keys() == {"Ed", "Flo"}
    assert born(relsift) == ["Ada", "Bo", "Di", "Di"]
    origins = dict(Triple.objects.values_list("head__key", "origin"))
    assert origins == {"ada-id": "seed", "bo-id": "seed", "di-id": "bootstrapped"}
    before = relsift.claims()
    relsift("align", "p")
    assert set(before) <= set(relsift.claims()) and born(relsift) == ["Ada", "Bo", "Di", "Di"]


def test_a_ban_stops_what_would_follow_and_takes_back_a_triple(relsift, project):
    first = relsift(*START)
    going_on = "bootstrap", "p", "--id", first["bootstrap"]
    relsift(*going_on, "--accept", pairs(first)["Di"], "--rounds", 0)

    after = relsift(*going_on, "--ban", pairs(first)["Di"])

    assert pairs(after) == {} and after["triples_removed"] == 1
    assert born(relsift) == ["Ada", "Bo"] and relsift("stats", "p")["triples"] == 2


def test_origins_survive_an_export_of_the_project(relsift, project, tmp_path):
    first = relsift(*START)
    relsift("bootstrap", "p", "--id", first["bootstrap"], "--accept", pairs(first)["Cy"], "--rounds", 0)
    relsift("export", "p", "--format", "relsift", "-o", tmp_path / "p.jsonl")
    relsift("import", "q", tmp_path / "p.jsonl")
    assert sorted(Triple.objects.filter(project__name="q").values_list("origin", flat=True)) == [
        "bootstrapped",
        "seed",
        "seed",
    ]


def test_known_triples_are_not_proposed_and_a_ranker_can_pick_the_seeds(relsift, project, api):
    relsift(
        "kb",
        "p",
        relsift.file(
            "kb.csv",
            "head_id,relation,tail_id",
            "ada-id,born in,oslo-id",
            "bo-id,born in,lima-id",
            "cy-id,born in,rome-id",
        ),
    )
    relsift("align", "p")
    lines = relsift.run(
        "seeds", "p", "--relation", "Born In", "--method", "hits-kmeans", "-k", 2
    ).stdout.splitlines()
    assert [{"head", "tail", "score"} <= json.loads(line).keys() for line in lines] == [True, True]

    job = api.finish(
        api.post("bootstraps/", 202, relation="born in", method="hits", k=2, settings={"mentions": "names"})
    )

    listed = api.get(f"bootstraps/{job['result']['bootstrap']}/proposals/")
    assert [one["head"] for one in listed if "head" in one and one["round"]] == ["Di"]
    assert job["result"]["triples_added"] == 0


@pytest.mark.parametrize(
    ("pair", "message"),
    [
        ("Ada, Doha", "No sentence of the corpus"),
        ("Ada", "not one pair"),
        ("Ada, ada", "twice"),
        ("Ada, Oslo, Norway", "not one pair"),
    ],
)
def test_a_bad_seed_is_explained_and_leaves_nothing(relsift, project, pair, message):
    assert message in relsift.fails(
        "bootstrap", "p", "--relation", "r", "--pair", pair, "--set", "mentions=names"
    )
    assert (
        not Triple.objects.exists()
        and not Proposal.objects.exists()
        and not Relation.objects.filter(name="r")
    )


def test_the_guard_passes_over_pairs_that_the_sentences_do_not_bear_out(relsift, project, entailment_model):
    texts = ("Ada once visited Oslo.", "Bo once visited Lima.")
    relsift("import", "p", relsift.file("more.jsonl", *({"id": text, "text": text} for text in texts)))
    asked = *START, "--wording", "{head} was born in {tail}."
    assert {"Gus", "Hal"} < pairs(relsift(*asked)).keys()
    assert "turned off" in relsift.fails(*asked, "--set", "guard=true")
    relsift("flag", "p", "--set", f"models={entailment_model}", "--minutes", 0)

    assert pairs(relsift(*asked, "--set", "guard=true")).keys() == {"Cy", "Di"}


def test_a_filter_drops_from_the_run_what_its_preview_lists_and_nothing_from_the_project(
    relsift, api, browser
):
    relsift.load_demo()
    before, asked = relsift.claims(), {"model": "mintz", "settings": {"filter": "hits-lsa", "keep": 0.5}}

    preview = api.finish(api.post("train/", 202, dry_run=True, **asked))
    browser.post(f"/p/p/models/tuned/{preview['id']}/0/")
    log = api.finish({"id": Job.objects.first().pk})["log"]

    listed = api.get(f"jobs/{preview['id']}/file/").splitlines()
    assert any(f"drops {len(listed)} of" in line for line in log) and len(listed) > 10
    assert b"Train without them" in browser.get(f"/p/p/jobs/{preview['id']}/").content
    assert relsift.claims() == before
    assert relsift("train", "p", "--model", "mintz")["auc"] != Run.objects.last().job.result["auc"]


def triples():
    return sorted(Triple.objects.of(Project.objects.get()).values_list("head__key", flat=True))


def accept_cy(relsift):
    first = relsift(*START)
    going_on = "bootstrap", "p", "--id", first["bootstrap"], "--rounds", 0
    relsift(*going_on, "--accept", pairs(first)["Cy"])
    return going_on, pairs(first)["Cy"]


def test_a_ban_leaves_a_triple_that_a_file_has_brought_too(relsift, project):
    going_on, cy = accept_cy(relsift)
    relsift("kb", "p", relsift.file("kb.csv", "head_id,relation,tail_id", "cy-id,born in,rome-id"))
    relsift(*going_on, "--ban", cy)
    assert "cy-id" in triples()


@pytest.mark.parametrize(
    "between",
    [
        ("predicates", "p", "--skip", "born in"),
        ("relation", "p", "born in", "--invert", "--rename", "birthplace of"),
        (*START, "--pair", "Cy, Rome"),
    ],
)
def test_a_pair_is_added_once_and_a_ban_holds_whatever_came_between(relsift, project, between):
    going_on, cy = accept_cy(relsift)
    relsift(*between)
    assert relsift(*going_on)["triples_added"] == 0

    relsift(*going_on, "--ban", cy)
    relsift("bootstrap", "p", "--id", Bootstrap.objects.first().pk)

    assert triples() == ["ada-id", "bo-id"]
    assert not any("Cy" in claim and "NA" not in claim for claim in relsift.claims())


def test_misspelt_seeds_and_the_reverse_of_a_symmetric_one_add_nothing(relsift, project):
    relsift("relations", "p", relsift.file("relations.csv", "name,symmetric", "born in,yes"))
    result = relsift(*START, "--pair", "Oslo, Ada", "--pair", 'Sy, "Rome, Italy"')
    assert len(triples()) == 2 and "Sy → Rome, Italy" in result["notes"][0]


@pytest.mark.parametrize("seed", ["P0, C0", "person 0, Town 0"])
def test_linked_mentions_keep_their_entities_and_decide_the_labels(relsift, seed):
    def document(name, person, words, town):
        text = f"{name} {words} Town {town}"
        spans = {f"P{person}": (0, len(name)), f"C{town}": (len(text) - 6, len(text))}
        return {
            "text": text,
            "mentions": [{"start": a, "end": b, "entity": key} for key, (a, b) in spans.items()],
        }

    corpus = (
        document("Person 0", 0, "was born in", 0),
        document("He", 1, "was born in", 1),
        document("He", 2, "saw", 1),
    )
    relsift("import", "p", relsift.file("corpus.jsonl", *corpus))
    first = relsift("bootstrap", "p", "--relation", "born in", "--pair", seed, "--set", "mentions=linked")
    relsift("bootstrap", "p", "--id", first["bootstrap"], "--accept", pairs(first)["He"])

    labelled = [(row["h"]["id"], row["text"]) for row in relsift.export() if row["relation"] != "NA"]
    assert labelled == [("P0", "Person 0 was born in Town 0"), ("P1", "He was born in Town 1")]
    assert Entity.objects.get(key="P0").name == "Person 0"
