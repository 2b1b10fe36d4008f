import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from transformers import DebertaV2Config, DebertaV2ForSequenceClassification

from mlcore.data import Mention, Row
from mlcore.flags import deberta, questions
from mlcore.flags.answers import AnswerCache, keys_of
from mlcore.flags.entailment import load_model
from mlcore.flags.patterns import pattern
from mlcore.flags.wordings import wording_from_name
from tests.made_up import marked


@pytest.mark.parametrize("length", [2, 9, 40])
def test_the_fast_forward_pass_equals_the_librarys(length):
    torch.manual_seed(0)
    config = DebertaV2Config(
        vocab_size=50,
        hidden_size=32,
        num_hidden_layers=2,
        num_attention_heads=4,
        intermediate_size=48,
        pooler_hidden_size=32,
        relative_attention=True,
        position_buckets=16,
        max_position_embeddings=64,
        share_att_key=True,
        pos_att_type=["p2c", "c2p"],
        norm_rel_ebd="layer_norm",
        position_biased_input=False,
        initializer_range=0.3,
        num_labels=3,
    )
    model, ids = DebertaV2ForSequenceClassification(config).eval(), torch.randint(1, 50, (3, length))

    assert deberta.supports(config)
    with torch.inference_mode():
        torch.testing.assert_close(
            deberta.FastDeberta(model, 48)(ids), model(ids).logits, atol=1e-4, rtol=1e-4
        )


def test_a_real_model_tells_stated_from_unstated(entailment_model):
    texts = [
        "[ada] , a native of {rome} , sang .",
        "[Ada] once gave a concert in {Rome}.",
        "far " * 900 + "[Ada] was born in {Rome}",
    ]
    asked = [questions.question(marked(text), "{head} was born in {tail}.") for text in texts]

    assert (load_model(entailment_model).ask(asked) > 0).tolist() == [True, False, True]


@pytest.mark.parametrize(
    ("name", "wording"),
    [
        ("/people/person/place_of_birth", "{head} was born in {tail}."),
        ("/business/company/founders", "{tail} founded {head}."),
        ("per:cities_of_residence", "{head} lives or lived in {tail}."),
        ("org:top_members/employees", "{tail} is a leader of {head}."),
        ("org:subsidiaries", "{tail} is one of the subsidiaries of {head}."),
        ("P19", "{head} was born in {tail}."),
        ("http://www.wikidata.org/entity/P36", "The capital of {head} is {tail}."),
        ("member of", "{head} is a member of {tail}."),
        ("worksFor", "{head} works for {tail}."),
        ("OWNED_BY", "{head} was owned by {tail}."),
        ("Cause-Effect(e2,e1)", "{tail} is the cause, and {head} is its effect."),
        ("出生地", "{head}的出生地是{tail}。"),
    ],
)
def test_wordings_from_names(name, wording):
    assert wording_from_name(name) == wording


@given(
    st.text(min_size=1, max_size=30)
    | st.lists(st.sampled_from(["has", "of", "org", "part", "is", "P1"]), min_size=1).map(" ".join)
)
def test_any_name_gets_a_wording(name):
    assert "{head}" in wording_from_name(name) and "{tail}" in wording_from_name(name)


@given(st.text("AB 中😀{}", min_size=1, max_size=900), st.data())
def test_a_question_keeps_both_mentions(text, data):
    span = st.lists(st.integers(0, len(text)), min_size=2, max_size=2, unique=True).map(sorted)
    head, tail = Mention(*data.draw(span)), Mention(*data.draw(span))
    names = [text[m.start : m.end] for m in (head, tail)]

    premise, claim = questions.question(Row(text, head, tail), "{head}|{tail}")

    assert all(name in premise for name in names)
    assert claim.split("|") == names


def test_other_languages_get_the_multilingual_model():
    assert questions.models_for(["She was born in the north of Poland."]) == questions.ENGLISH_MODELS
    for text in ("居里夫人出生于华沙。", "Sie wurde in Warschau geboren und lebte in Paris."):
        assert questions.models_for([text]) == questions.MULTILINGUAL_MODELS


def test_patterns():
    assert pattern(marked("[Ada] was born in 1815 in {Rome}")) == "{head} was born in 0 in {tail}"
    assert (
        pattern(marked("{Rome} is where, some say, the young [Ada]")) == "{tail} is where … the young {head}"
    )
    assert pattern(marked("[居里]出生于{华沙}")) == "{head} 出生于 {tail}"


def test_answers_survive_a_torn_write(tmp_path):
    cache, keys = AnswerCache(tmp_path, "a"), keys_of([("x", "y"), ("xy", ""), ("z", "y")])
    cache.add(keys[:1], np.array([1.5]))
    with cache.path.open("ab") as stream:
        stream.write(keys[2].tobytes() + b"!")
    cache.add(keys[1:2], np.array([-2]))

    np.testing.assert_array_equal(AnswerCache(tmp_path, "a").find(keys), [1.5, -2, np.nan])
    assert np.isnan(AnswerCache(tmp_path, "b").find(keys)).all()
