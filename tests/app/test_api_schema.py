"""Requests that Schemathesis derives from the API's schema. EXAMPLES=100 is the long form."""

import os

import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from annotator.models import Corpus, Document, Evaluation, Job, Relation, Run
from annotator.services.running import jobs
from webapp.wsgi import application

EXAMPLES = int(os.environ.get("EXAMPLES", 3))
MODELS = {
    "corpora": Corpus,
    "documents": Document,
    "evaluations": Evaluation,
    "jobs": Job,
    "relations": Relation,
    "runs": Run,
}


def server_errors(operation, headers):
    """With a real project and a real id, or most requests would end at a 404."""
    model, errors = MODELS.get([*operation.path.split("/"), ""][4]), []
    real = {"project": "p"} | ({"id": model.objects.latest("pk").pk} if model else {})

    @settings(max_examples=EXAMPLES, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
    @given(st.one_of(*(operation.as_strategy(generation_mode=mode) for mode in schemathesis.GenerationMode)))
    def call(case):
        case.path_parameters = {name: real.get(name, value) for name, value in case.path_parameters.items()}
        if case.call(headers=headers).status_code >= 500:
            errors.append((operation.label, case.query, case.body))

    call()
    return errors[:1]


def test_no_request_gives_a_server_error(relsift, api, monkeypatch):
    relsift.load_demo()
    relsift("train", "p", "--model", "mintz")
    monkeypatch.setattr(jobs, "ANSWER_SECONDS", 0)  # There is no worker.
    headers = {"Authorization": api.client.defaults["HTTP_AUTHORIZATION"]}
    schema = schemathesis.openapi.from_wsgi("/api/schema/", application, headers=headers)
    operations = [result.ok() for result in schema.get_all_operations()]

    assert len(operations) > 70
    assert [error for operation in operations for error in server_errors(operation, headers)] == []
