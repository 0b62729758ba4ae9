"""A small RAG service: it finds passages in a shop's handbook, and a model answers from them.

    python examples/rag_service.py --port 8100
    PAS2_APP_SHOP_URL=http://127.0.0.1:8100/ask \\
        pas2 check --local --target-model app:shop "How many days do I have to return a tent?"

`POST /ask` takes {"query", "history"} and gives {"answer", "context"}: what `app:NAME` expects
unless it is told otherwise. The page at `/` streams an answer through the guard, which leaves out
what the handbook does not support. That needs workers: `pas2 up --local`.
"""

import argparse
import json
import re
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

from pas2 import PAS2, Client

HANDBOOK = {
    "returns": "You can return any unused item within 45 days. Refunds take 5 working days.",
    "delivery": "Delivery costs $6, and is free for orders above $80. It takes 2 to 4 days.",
    "warranty": "Tents and backpacks have a 3-year warranty. Boots have a 1-year warranty.",
    "opening": "The Bergen store opens from 9:00 to 18:00, Monday to Saturday.",
    "rental": "You can rent a tent for $15 a night, with a deposit of $100.",
}
PASSAGES_USED = 2


def words(text):
    """The first letters of each word, so that "returns" matches "return"."""
    return {word[:5] for word in re.findall(r"\w{3,}", text.lower())}


def retrieve(question):
    ranked = sorted(HANDBOOK, key=lambda name: -len(words(HANDBOOK[name]) & words(question)))
    return [{"id": name, "text": HANDBOOK[name]} for name in ranked[:PASSAGES_USED]]


def answer(model, question, history):
    asked_before = [turn["content"] for turn in history if turn["role"] == "user"]
    passages = retrieve(" ".join([*asked_before[-1:], question]))
    handbook = "\n".join(passage["text"] for passage in passages)
    chat = "".join(f"{turn['role']}: {turn['content']}\n" for turn in history)
    [text] = model.get_responses([f"Context:\n{handbook}\n{chat}\nQuestion: {question}"])
    return {"answer": text, "context": passages}


def guarded(server, question, invent):
    """`PAS2` is only a handy way to reach a model. With an SDK, pass on its stream as it is."""
    reply = answer(server.model, question, [])
    text = reply["answer"] + (" Gift wrapping costs $19." if invent else "")
    stream = server.client.guard_stream(
        re.findall(r"\s*\S+", text),
        question,
        context=reply["context"],
        judge_model=server.judge,
        repair=True,
    )
    for checked in stream:
        yield {"text": checked}
    result = stream.decision.result
    faults = [claim.explanation for claim in result.claims if claim.fault] if result else []
    if not stream.decision.allowed:
        yield {"note": f"Left out. {' '.join(faults) or stream.decision.message}"}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        asked = dict(parse_qsl(urlsplit(self.path).query))
        self.send_response(200)
        self.send_header("content-type", "text/event-stream" if "query" in asked else "text/html")
        self.end_headers()
        if "query" not in asked:
            self.wfile.write(Path(__file__).with_name("rag_page.html").read_bytes())
            return
        for event in guarded(self.server, asked["query"], "invent" in asked):
            self.wfile.write(f"data: {json.dumps(event)}\n\n".encode())

    def do_POST(self):
        try:
            asked = json.loads(self.rfile.read(int(self.headers["content-length"])))
            reply = answer(self.server.model, asked["query"], asked.get("history", []))
        except (ValueError, KeyError, TypeError):
            return self.send_json(400, {"error": 'Send JSON, such as {"query": "..."}.'})
        if reply["answer"].startswith("Error:"):
            return self.send_json(502, {"error": reply["answer"]})
        return self.send_json(200, reply)

    def send_json(self, status, content):
        body = json.dumps(content).encode()
        self.send_response(status)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


def main():
    parser = argparse.ArgumentParser(description="A small RAG service for PAS2 to check.")
    parser.add_argument("--port", type=int, default=8100)
    parser.add_argument("--model", default="local:HuggingFaceTB/SmolLM2-1.7B-Instruct")
    parser.add_argument("--judge", help="By default, the workers' own.")
    options = parser.parse_args()
    with ThreadingHTTPServer(("127.0.0.1", options.port), Handler) as server:
        server.client, server.judge = Client(), options.judge
        server.model = PAS2(
            target_model=options.model,
            paraphrase_model=options.model,
            judge_model="facts",
            system_prompt="Answer in one sentence, from the context alone.",
        )
        print(f"Listening at http://127.0.0.1:{server.server_port}/ask", flush=True)
        server.serve_forever()


if __name__ == "__main__":
    main()
