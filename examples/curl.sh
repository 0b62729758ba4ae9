#!/usr/bin/env bash
# The HTTP API with curl and jq: a check with its progress, and then a batch.
#
#     examples/curl.sh "Who won the 1931 Nobel Prize in Literature?"
#
# It calls PAS2_URL, by default the API of `pas2 up`, with PAS2_API_TOKEN if that is set.
set -euo pipefail

question=${1:-Who won the 1931 Nobel Prize in Literature?}

api() {
  curl --silent --show-error --fail --no-buffer \
    --header "Authorization: Bearer ${PAS2_API_TOKEN:-}" \
    --header "Content-Type: application/json" \
    "${PAS2_URL:-http://127.0.0.1:8000}$1" "${@:2}"
}

id=$(api /v1/checks --data "$(jq -n --arg q "$question" '{query: $q}')" | jq -r .id)
api "/v1/checks/$id/events" | jq -rR --unbuffered \
  'select(startswith("data: ")) | .[6:] | fromjson | "\(.percent)% \(.stage)"'
api "/v1/checks/$id?wait=60" | jq -r '.result | "\(.verdict): \(.summary)"'

batch=$(api /v1/batches --data '{"checks": [
  "What is the capital of Australia?",
  {"query": "Who wrote Dune?", "response": "Isaac Asimov."}
]}' | jq -r .id)
done=false
while [ "$done" = false ]; do done=$(api "/v1/batches/$batch?wait=60" | jq .done); done
api "/v1/batches/$batch/results" | jq -r '.checks[].result | "\(.verdict): \(.original_query)"'
