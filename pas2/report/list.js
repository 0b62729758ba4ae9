// The report's list of checks, and the search through it.

import { answerViews } from "../server/static/shared/answers.js";
import { byId, fill, make, said, toned } from "../server/static/shared/dom.js";
import { explanation } from "../server/static/shared/explanation.js";
import { capital, count, counted } from "../server/static/shared/format.js";

const PAGE = 50;
const OPEN_AT_FIRST = 5;

const folded = (text) => text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").toLowerCase();

function bodyView({ query, verdict, score, card }) {
  const leftOut = card.claims_left_out;
  const details = [...card.input, ["judge", card.judge], ["job", card.job_id]].filter(([, value]) => value);
  return make("div", "body",
    card.query !== query && said("p", "text", card.query),
    Object.values(explanation({ ...card, verdict, hallucination_score: score })),
    make("ol", "answers", answerViews(card)),
    leftOut && make("p", "caveat small", `Not shown: the ${counted(leftOut, "claim")} of least risk.`),
    make("p", "quiet small", details.map((pair) => pair.join(": ")).join(" · ")));
}

function checkView(check, position) {
  const head = make(check.card ? "summary" : "div", "head",
    toned(check.verdict, make("span", "badge toned", capital(check.verdict))),
    make("span", "score", check.score?.toFixed(2)),
    said("span", "question", check.query || "(no question)"),
    said("span", "id quiet small", check.id));
  if (!check.card) return make("div", "card check", head);
  const open = position < OPEN_AT_FIRST;
  return Object.assign(make("details", "card check", head, bodyView(check)), { open });
}

function textsOf(card) {
  return [
    card.job_id, card.query, card.summary, card.reasoning, card.error?.message,
    card.conflicting_facts.map((fact) => fact.description),
    card.warnings.map((warning) => warning.message),
    card.answers.map((answer) => [answer.query, answer.text]),
    card.claims.map((claim) => claim.evidence.map((quote) => [quote.id, quote.text])),
    card.input.map(([, value]) => value),
  ];
}

/** Made at the first search, which a reader of a large report may never start. */
function searchable(check) {
  const { id, query, codes, card } = check;
  return check.searchable ??= folded([id, query, codes, card && textsOf(card)].flat(Infinity).join("\n"));
}

function matching(checks, { search, verdict, fault, score, under }) {
  // A row's number is a part of many other numbers, so an id that matches whole is the only match.
  const named = checks.filter((check) => check.id === search.trim());
  const terms = folded(search).split(/\s+/).filter(Boolean);
  const [least, limit] = [Number(score || 0), Number(under || Infinity)];
  const isInRange = (check) => check.score !== null && check.score >= least && check.score < limit;
  return (search && named.length ? named : checks).filter((check) => (!verdict || check.verdict === verdict)
    && (!fault || check.faults.includes(fault))
    && (!(score || under) || isInRange(check))
    && terms.every((term) => searchable(check).includes(term)));
}

/** `rows` is the number of checks in the file, which is more than `checks` for a very large one. */
export function showList(checks, rows, chosen) {
  const matches = matching(checks, chosen);
  const detailed = checks.reduce((n, check) => n + Boolean(check.card), 0);
  fill(byId("found"), [
    `${count(matches.length)} of ${counted(checks.length, "check")}.`,
    checks.length < rows && `${count(rows - checks.length)} more are counted but not listed.`,
    detailed < checks.length && `The riskiest of each verdict, ${count(detailed)} in all, come with `
      + "their answers. The others can be found by id, question, and the code of an error or a warning.",
  ].filter(Boolean).join(" "));
  const list = fill(byId("checks"));
  const showMore = () => {
    const shown = list.childElementCount;
    list.append(...matches.slice(shown, shown + PAGE).map((check, i) => checkView(check, shown + i)));
    byId("more").hidden = shown + PAGE >= matches.length;
  };
  byId("more").onclick = showMore;
  showMore();
}
