"""The server against its own OpenAPI document, with inputs from schemathesis."""

import sys

from tests.support.serving import TOKEN, serve

# A schema cannot say "not blank" or "a model that the workers offer", so some inputs that fit it
# get a 422.
UNCHECKED = "positive_data_acceptance"


def test_no_input_gives_a_500_or_an_undocumented_answer(fleet):
    api = serve(fleet, api_token=TOKEN)
    run = fleet.spawn(
        *("run", f"{api.url}/openapi.json", "--header", f"Authorization: Bearer {TOKEN}"),
        *(
            "--checks",
            "all",
            "--exclude-checks",
            UNCHECKED,
            "--phases",
            "examples,coverage,fuzzing,stateful",
        ),
        *("--seed", 1, "--max-examples", 5, "--generation-database", "none", "--no-shrink"),
        *("--request-timeout", 60, "--suppress-health-check", "all"),
        command=[sys.executable, "-c", "from schemathesis.cli import schemathesis as s; s()"],
        NO_PROXY="127.0.0.1",
    )

    assert run.wait(220) == 0, run.output
    assert "Tested: 25" in run.output
    assert "ERROR" not in api.process.output
