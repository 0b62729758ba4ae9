// Draws a check. Text goes in only as text nodes, never as HTML.

export const $ = (id) => document.getElementById(id);

const VERDICTS = {
  consistent: "Consistent",
  hallucination: "Likely hallucination",
  refused: "The model declined to answer",
  inconclusive: "Inconclusive",
};
const STANCES = { agrees: "Agrees", conflicts: "Conflicts", no_answer: "No answer" };

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  if (tag !== "mark") made.dir = "auto";
  made.append(...children);
  return made;
}

/** Offsets count code points, where a JavaScript string counts UTF-16 units. */
function marked(text, quotes) {
  const points = Array.from(text);
  const pieces = [];
  let position = 0;
  for (const { start, end } of quotes.toSorted((a, b) => a.start - b.start)) {
    if (end <= position) continue;
    const from = Math.max(start, position);
    pieces.push(points.slice(position, from).join(""));
    pieces.push(element("mark", "", points.slice(from, end).join("")));
    position = end;
  }
  return [...pieces, points.slice(position).join("")];
}

function card(answer, index, quotes = []) {
  const stance = index === 0 ? "Original" : (STANCES[answer.stance] ?? "");
  const text = answer.text ?? answer.error?.message ?? "The answer was lost.";
  const source = answer.outcome === "supplied" ? "Your answer" : (answer.model ?? "");
  const made = element(
    "li",
    "card",
    element("div", "about small", element("span", "quiet", answer.query), element("span", "stance", stance)),
    element("p", answer.text === null ? "text quiet" : "text", ...marked(text, quotes)),
    element("p", "quiet small", source),
  );
  Object.assign(made.dataset, { index, tone: index === 0 ? "" : (answer.stance ?? "") });
  return made;
}

export function clear() {
  for (const id of ["problem", "progress", "result"]) $(id).hidden = true;
  $("answers").replaceChildren();
  note("");
}

export function note(text) {
  $("note").textContent = text;
}

export function problem(text) {
  $("problem").textContent = text;
  $("problem").hidden = false;
}

export function progress(event) {
  $("progress").hidden = false;
  if (event.stage === "cancelled" || event.stage === "failed") return;
  $("bar").value = event.percent;
  for (const stage of $("stages").children) {
    stage.classList.toggle("reached", event.percent >= Number(stage.dataset.from));
  }
  const total = event.total_responses;
  note(total ? `${event.completed_responses} of ${total} answers` : "");
  if (event.answer) {
    const later = [...$("answers").children].find((li) => li.dataset.index > event.answer_index);
    $("answers").insertBefore(card(event.answer, event.answer_index), later ?? null);
  }
}

export function result(found) {
  const { usage, hallucination_score: score } = found;
  const spent = [
    found.judge && `Judged by ${found.judge}`,
    `${usage.calls} ${usage.calls === 1 ? "call" : "calls"}`,
    usage.cost && `$${usage.cost.toPrecision(2)}`,
    `${found.timings.total.toFixed(1)} s`,
  ];
  const quotes = found.conflicting_facts.flatMap((fact) => fact.quotes);
  $("result").dataset.tone = found.verdict;
  $("verdict").textContent = VERDICTS[found.verdict];
  $("score").textContent = score === null ? "" : `risk ${score.toFixed(2)}`;
  $("summary").textContent = found.summary;
  $("reasoning").textContent = found.error?.message ?? found.reasoning;
  $("facts").replaceChildren(...found.conflicting_facts.map((f) => element("li", "", f.description)));
  $("warnings").replaceChildren(...found.warnings.map((w) => element("li", "", w.message)));
  $("usage").textContent = spent.filter(Boolean).join(" · ");
  $("answers").replaceChildren(
    ...found.answers.map((answer, i) => card(answer, i, quotes.filter((q) => q.answer === i))),
  );
  $("result").hidden = false;
  note("");
}
