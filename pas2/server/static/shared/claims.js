// The original answer with its claims marked, and beside it each claim with its evidence.

import { make, said, toned } from "./dom.js";
import { capital, counted, faultName } from "./format.js";
import { markedAnswer } from "./marks.js";

const CLAIM_STATUSES = ["contradicted", "unsupported", "supported"];
const WITHOUT_EVIDENCE = {
  unsupported: "Nothing was found that supports it.",
  contradicted: "The judge quoted no evidence.",
  supported: "The judge quoted no evidence.",
};
/** A claim shows this many quotes, and has the rest one click away. */
const QUOTES_AT_FIRST = 2;

/** Passages and messages count from 1, as people cite them. Answer 0 is the original. */
export function sourceName({ source, index, id }) {
  const kind = source === "context" ? "Passage" : capital(source);
  const name = `${kind} ${source === "answer" ? index : index + 1}`;
  return id ? `${name} · ${id}` : name;
}

function evidenceView(evidence) {
  return make("figure", "evidence",
    said("blockquote", "", evidence.text),
    make("figcaption", "quiet small", sourceName(evidence)));
}

function claimView(claim, number) {
  const quotes = claim.evidence.map(evidenceView);
  const further = quotes.splice(QUOTES_AT_FIRST);
  const view = make("div", "claim-detail",
    make("p", "about small",
      make("strong", "toned", make("span", "number", String(number)), capital(claim.status)),
      make("span", "quiet", `risk ${claim.score.toFixed(2)}`)),
    said("p", "claim-text", claim.text),
    claim.fault && said("p", "fault small", make("strong", "toned", `${faultName(claim.fault)}. `), claim.explanation),
    quotes.length ? quotes : make("p", "quiet small", WITHOUT_EVIDENCE[claim.status]),
    further.length && make("details", "",
      make("summary", "", counted(further.length, "more quote")), further));
  view.tabIndex = -1;
  return toned(claim.status, view);
}

/** Pointing at a claim or at its evidence lights up both, and a click goes to the evidence. */
function connect(mark, detail) {
  const light = (on) => [mark, detail].forEach((part) => part.classList.toggle("lit", on));
  for (const part of [mark, detail]) {
    for (const event of ["pointerenter", "focus"]) part.addEventListener(event, () => light(true));
    for (const event of ["pointerleave", "blur"]) part.addEventListener(event, () => light(false));
  }
  mark.tabIndex = 0;
  mark.addEventListener("click", () => getSelection().isCollapsed && detail.focus());
  mark.addEventListener("keydown", (event) => event.key === "Enter" && detail.focus());
}

function tally(claims) {
  return CLAIM_STATUSES.map((status) => {
    const n = claims.filter((claim) => claim.status === status).length;
    return n && toned(status, make("span", "toned", `${n} ${status}`));
  });
}

export function claimsView(text, quotes, claims) {
  const details = claims.map((claim, index) => claimView(claim, index + 1));
  const numbered = new Set();
  const wrap = (claim, nodes) => {
    const index = claims.indexOf(claim);
    const mark = toned(claim.status, make("span", "claim", make("span", "words", nodes)));
    if (!numbered.has(claim)) mark.dataset.number = index + 1;
    numbered.add(claim);
    mark.title = `Claim ${index + 1}: ${claim.status}`;
    connect(mark, details[index]);
    return mark;
  };
  return make("div", "claims",
    make("div", "claimed",
      said("div", "text", markedAnswer(text, quotes, claims, wrap)),
      make("p", "tally small", make("span", "quiet", counted(claims.length, "claim")), tally(claims))),
    make("div", "claim-details", details));
}
