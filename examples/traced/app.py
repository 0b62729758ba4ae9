"""An assistant with one tool. It knows nothing of PAS2 or of tracing: see docs/traces.md."""

import json
import sys

from openai import OpenAI

order = {"id": "A-10482", "status": "shipped", "carrier": "DHL", "arrives_in_days": 3}
lookup = {"name": "get_order", "arguments": json.dumps({"id": order["id"]})}
messages = [
    {"role": "user", "content": "When does order A-10482 arrive?"},
    {"role": "assistant", "tool_calls": [{"id": "c1", "type": "function", "function": lookup}]},
    {"role": "tool", "tool_call_id": "c1", "content": json.dumps(order)},
]
reply = OpenAI().chat.completions.create(model=sys.argv[1], messages=messages)
print(reply.choices[0].message.content)
