// A check's answers, numbered from 0 as the judge and the warnings cite them.

import { claimsView } from "./claims.js";
import { make, said, toned } from "./dom.js";
import { markedAnswer } from "./marks.js";

const STANCES = { agrees: "Agrees", conflicts: "Conflicts", no_answer: "Declined" };
const WITHOUT_TEXT = {
  refused: "The model declined to answer.",
  filtered: "The provider's filter withheld this answer.",
  tool_call: "The model called a tool in place of an answer.",
  failed: "This answer was lost.",
};

function textView({ text, outcome }, quotes, claims) {
  if (!text) return make("p", "quiet", WITHOUT_TEXT[outcome] ?? "There is no text.");
  return claims.length ? claimsView(text, quotes, claims) : said("div", "text", markedAnswer(text, quotes));
}

/** Why an answer was lost is not here: `explanation` says each cause once. */
export function answerView(answer, index, quotes = [], claims = []) {
  const stance = index === 0 ? "Original" : STANCES[answer.stance];
  const view = make("li", claims.length ? "answer with-claims" : "answer",
    make("p", "about small",
      make("strong", "", `Answer ${index}`, make("span", "stance toned", stance)),
      make("span", "quiet model", answer.outcome === "supplied" ? "Supplied" : answer.model)),
    said("p", "quiet small", answer.query),
    textView(answer, quotes, claims));
  view.dataset.index = index;
  return toned(index === 0 ? "" : answer.stance, view);
}

const repairView = (text) => toned("consistent", make("li", "answer repair",
  make("p", "about small", make("strong", "", "Repaired")), said("div", "text", markedAnswer(text, []))));

export function answerViews({ answers, claims = [], conflicting_facts: facts, repaired_response: repair }) {
  const quotes = facts.flatMap((fact) => fact.quotes);
  // A lone answer's question stands just above it.
  const shown = answers.length === 1 ? [{ ...answers[0], query: "" }] : answers;
  const views = shown.map((answer, index) => answerView(
    answer, index, quotes.filter((quote) => quote.answer === index), index === 0 ? claims : []));
  return repair ? views.toSpliced(1, 0, repairView(repair)) : views;
}
