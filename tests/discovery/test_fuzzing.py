"""Schemathesis against the site's own document. FUZZ_EXAMPLES sets the number of requests for each operation."""

import os
from collections import Counter
from urllib.parse import quote

import schemathesis
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from lumibase.wsgi import application
from tests.discovery.conftest import closed, real_values

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", 4))
CHECKS = [not_a_server_error, status_code_conformance, content_type_conformance, response_schema_conformance]
# Their operations are those of `articles` with fewer fields.
REPEATS = ("/authors", "/spare", "/settings/")


def fuzz(site, operation, statuses):
    cases = st.one_of(operation.as_strategy(generation_mode=mode) for mode in GenerationMode)

    @seed(int(os.environ.get("FUZZ_SEED", 1)))
    @settings(
        max_examples=EXAMPLES,
        phases=[Phase.generate],
        deadline=None,
        database=None,
        suppress_health_check=list(HealthCheck),
    )
    @given(cases, st.integers(0, 3))
    def send(case, chance):
        if chance < 3:
            real = real_values(site, operation.path)
            case.path_parameters = {name: quote(str(value)) for name, value in real.items()}
        if isinstance(case.body, dict) and "url" in case.body:
            # No invented address may become a webhook's.
            case.body["url"] = site.receiver.url
        # The in-process transport asks for gzip, and does not decode it.
        headers = {"Authorization": f"Bearer {site.token}", "X-Lumi-Site": site.site, "Accept-Encoding": "identity"}
        response = case.call(app=application, headers=headers)
        statuses[response.status_code] += 1
        case.validate_response(response, checks=CHECKS)

    send()


def test_no_request_gets_a_server_error_or_an_undescribed_reply(furnished, subtests):
    schema = schemathesis.openapi.from_dict(closed(furnished.get("openapi.json").json()))
    schema.app = application
    schema.config.update(base_url="http://localhost")
    statuses = Counter()
    operations = [result.ok() for result in schema.get_all_operations()]
    for operation in sorted(operations, key=lambda each: ("get", "post", "put", "patch", "delete").index(each.method)):
        if not any(part in operation.path for part in REPEATS):
            with subtests.test(operation.label):
                fuzz(furnished, operation, statuses)
    # Requests that were all turned away at the door would prove nothing.
    assert min(statuses[200], statuses[400]) > statuses.total() / 10, statuses
