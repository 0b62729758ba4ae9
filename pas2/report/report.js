
"use strict";
// Text from the results reaches the page only as text nodes. Nothing here parses HTML.

const PAGE = 50;
const OPEN_AT_FIRST = 5;
const STANCES = { agrees: "Agrees", conflicts: "Conflicts", no_answer: "Declined" };

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const checks = data.checks.map(([verdict, score, id, query, error, card]) => (
  { verdict: data.order[verdict], score, id, query, error, card, words: null }
));

const count = (n) => n.toLocaleString("en");
const counted = (n, noun) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;
const capital = (word) => word[0].toUpperCase() + word.slice(1);
const dollars = (n) => "$" + n.toLocaleString("en", n && n < 0.1
  ? { maximumSignificantDigits: 2 } : { minimumFractionDigits: 2, maximumFractionDigits: 2 });
const folded = (text) => text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").toLowerCase();

function make(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children.filter(Boolean));
  return element;
}

/** For users' text, which may run from right to left. */
function said(tag, className, ...children) {
  return Object.assign(make(tag, className, ...children), { dir: "auto" });
}

function button(className, onclick, ...children) {
  return Object.assign(make("button", className, ...children), { type: "button", onclick });
}

// The overview

function showHeader() {
  const named = (label, names) => names.length && `${label} ${names.join(", ")}`;
  byId("about").textContent = [
    counted(data.rows, "check"), named("answered by", data.models), named("judged by", data.judges),
  ].filter(Boolean).join(" · ");
  Object.assign(byId("caveat"), { textContent: data.caveat, hidden: !data.caveat });
}

function showVerdicts() {
  for (const verdict of data.order) {
    const n = data.verdicts[verdict];
    const toggle = () => filterBy({ verdict: byId("verdict").value === verdict ? "" : verdict });
    const share = make("span", "quiet", ` · ${(100 * n / data.rows).toFixed(1)}%`);
    const tile = button(`tile ${verdict}`, toggle, make("strong", "", count(n)), capital(verdict), share);
    tile.dataset.verdict = verdict;
    byId("verdicts").append(tile);
    byId("verdict").append(new Option(capital(verdict), verdict));
  }
}

function showHistogram() {
  const { consistent, hallucination } = data.histogram;
  const peak = Math.max(...consistent.map((n, bin) => n + hallucination[bin]));
  byId("peak").textContent = peak
    ? `The tallest bar is ${counted(peak, "check")}.` : "No check has a score.";
  consistent.forEach((_, bin) => {
    const [from, to] = [bin, bin + 1].map((edge) => (edge / consistent.length).toFixed(2));
    const bar = button("", () => filterBy({ score: from }));
    bar.title = `${from} to ${to}: ${count(consistent[bin])} consistent, `
      + `${count(hallucination[bin])} hallucination`;
    for (const [verdict, bins] of Object.entries(data.histogram)) {
      if (bins[bin]) {
        bar.appendChild(make("span", verdict)).style.flexBasis = `${100 * bins[bin] / peak}%`;
      }
    }
    byId("histogram").append(bar);
  });
}

/** A sum to which some checks could add nothing is a lower bound, or not known at all. */
function total(sum, format, unknown) {
  if (!unknown) return format(sum);
  return sum ? `${format(sum)}, and unknown for ${counted(unknown, "check")}` : "unknown";
}

function showEffort() {
  const { usage } = data;
  const figures = {
    "Cost": total(usage.cost, dollars, usage.without_cost),
    "Calls": count(usage.calls),
    "Tokens": total(usage.tokens, count, usage.without_tokens),
  };
  for (const [name, value] of Object.entries(figures)) {
    byId("usage").append(make("div", "", make("dt", "", name), make("dd", "", value)));
  }
  const row = (tag, cells) => make("tr", "", ...cells.map((cell) => make(tag, "", cell)));
  const stages = Object.entries(data.seconds).map(
    ([stage, spread]) => row("td", [capital(stage), ...spread.map((s) => s.toFixed(2))]));
  if (stages.length) {
    byId("timing").append(row("th", ["Seconds a check", "Median", "95%", "Longest"]), ...stages);
  }
}

function showCauses() {
  const cause = (label, n, example) => make(
    "div", "cause", make("div", "", label, make("span", "", count(n))), said("p", "quiet", example));
  for (const [code, n, example] of data.failures) {
    const label = button("", () => filterBy({ verdict: "inconclusive", search: code }), code);
    byId("failures").append(cause(label, n, example));
  }
  if (!data.failures.length) byId("failures").append(make("p", "quiet", "No check failed."));
  if (data.warnings.length) byId("warnings").append(make("h3", "", "Warnings"));
  for (const [code, n, example] of data.warnings) byId("warnings").append(cause(code, n, example));
}

// The list

function answerView(answer, index) {
  const stance = index ? STANCES[answer.stance] ?? (answer.pieces.length ? "Not judged" : "Lost") : "Original";
  const pieces = answer.pieces.map(([text, marked]) => (marked ? make("mark", "", text) : text));
  return make("div", `answer ${index ? answer.stance ?? "inconclusive" : "original"}`,
    make("p", "stance", stance, data.models.length > 1 && answer.model && ` · ${answer.model}`),
    said("p", "quiet small", answer.query),
    said("div", "text", ...pieces),
    answer.error && make("p", "caveat small", answer.error));
}

function bodyView({ query, card }) {
  return make("div", "body",
    card.query !== query && said("p", "text", card.query),
    said("p", "", card.summary),
    card.facts.length && make("ul", "", ...card.facts.map((fact) => said("li", "", fact))),
    card.answers.length && make("div", "answers", ...card.answers.map(answerView)),
    card.reasoning && said("p", "quiet small", card.judge && `${card.judge}: `, card.reasoning),
    ...card.warnings.map((warning) => make("p", "caveat small", warning)),
    card.input.length && make("p", "quiet small", card.input.map((pair) => pair.join(": ")).join(" · ")));
}

function checkView(check, position) {
  const head = make(check.card ? "summary" : "div", "head",
    make("span", `badge ${check.verdict}`, capital(check.verdict)),
    make("span", "score", check.score?.toFixed(2)),
    said("span", "question", check.query || "(no question)"),
    said("span", "id quiet small", check.id));
  if (!check.card) return make("div", "check", head);
  const open = position < OPEN_AT_FIRST;
  return Object.assign(make("details", "check", head, bodyView(check)), { open });
}

function wordsOf(check) {
  const { card } = check;
  const more = card ? [
    card.query, card.summary, card.reasoning, ...card.facts, ...card.input.map(([, value]) => value),
    ...card.answers.map((answer) => answer.pieces.map(([text]) => text).join("")),
  ] : [];
  return check.words ??= folded([check.id, check.query, check.error, ...more].join("\n"));
}

let matches = [];

function showMore() {
  const shown = byId("checks").childElementCount;
  byId("checks").append(...matches.slice(shown, shown + PAGE).map((c, i) => checkView(c, shown + i)));
  byId("more").hidden = shown + PAGE >= matches.length;
}

function showMatches() {
  const terms = folded(byId("search").value).split(/\s+/).filter(Boolean);
  const verdict = byId("verdict").value;
  const least = Number(byId("score").value);
  matches = checks.filter((check) => (!verdict || check.verdict === verdict)
    && (!least || check.score >= least)
    && terms.every((term) => wordsOf(check).includes(term)));
  for (const tile of byId("verdicts").children) {
    tile.setAttribute("aria-pressed", tile.dataset.verdict === verdict);
  }
  const detailed = checks.reduce((n, check) => n + Boolean(check.card), 0);
  byId("found").textContent = [
    `${count(matches.length)} of ${counted(checks.length, "check")}.`,
    checks.length < data.rows && `${count(data.rows - checks.length)} more are counted but not listed.`,
    detailed < checks.length && `The riskiest of each verdict, ${count(detailed)} in all, come with `
      + "their answers. The others can be found by id and question.",
  ].filter(Boolean).join(" ");
  byId("checks").replaceChildren();
  showMore();
}

function filterBy(values) {
  for (const name of ["search", "verdict", "score"]) byId(name).value = values[name] ?? "";
  showMatches();
}

showHeader();
showVerdicts();
showHistogram();
showEffort();
showCauses();
showMatches();
for (const name of ["search", "verdict", "score"]) byId(name).oninput = showMatches;
byId("more").onclick = showMore;
