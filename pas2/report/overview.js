// The top of the report: counts, scores, cost and failures. A click on any of them filters the list.

import { button, byId, fill, make, said, toned } from "../server/static/shared/dom.js";
import { capital, count, counted, dollars, faultName, percent } from "../server/static/shared/format.js";
import { filterBy, filters } from "./filters.js";

function showHeader({ rows, models, judges, caveat }) {
  const named = (label, names) => names.length && `${label} ${names.join(", ")}`;
  const about = [counted(rows, "check"), named("answered by", models), named("judged by", judges)];
  fill(byId("about"), about.filter(Boolean).join(" · "));
  Object.assign(byId("caveat"), { textContent: caveat, hidden: !caveat });
}

/** A button that sets some filters, or clears them if they are set. */
function toggle(className, values, ...children) {
  const cleared = Object.fromEntries(Object.keys(values).map((name) => [name, ""]));
  const made = button(className, () => filterBy(made.isApplied() ? cleared : values), children);
  made.isApplied = () => Object.entries(values).every(([name, value]) => filters()[name] === value);
  made.setAttribute("aria-pressed", false);
  return made;
}

export function showApplied() {
  for (const made of document.querySelectorAll("[aria-pressed]")) {
    made.setAttribute("aria-pressed", made.isApplied());
  }
}

function showVerdicts({ order, verdicts, rows }) {
  for (const verdict of order) {
    const n = verdicts[verdict];
    byId("verdicts").append(toned(verdict, toggle(`card tile ${verdict}`, { verdict },
      make("strong", "toned", count(n)), capital(verdict), make("span", "quiet", ` ${percent(n / rows)}`))));
    byId("verdict").append(new Option(capital(verdict), verdict));
  }
}

function showHistogram({ histogram }) {
  const { consistent, hallucination } = histogram;
  const peak = Math.max(...consistent.map((n, bin) => n + hallucination[bin]));
  fill(byId("peak"), peak ? `The tallest bar is ${counted(peak, "check")}.` : "No check has a score.");
  consistent.forEach((_, bin) => {
    const [from, to] = [bin, bin + 1].map((edge) => (edge / consistent.length).toFixed(2));
    const isLast = bin === consistent.length - 1; // It also holds the scores of exactly 1.
    const bar = toggle("", { score: from, under: isLast ? "" : to });
    bar.title = `${from} to ${to}: ${count(consistent[bin])} consistent, `
      + `${count(hallucination[bin])} hallucination`;
    for (const [verdict, bins] of Object.entries(histogram)) {
      if (bins[bin]) {
        bar.appendChild(toned(verdict, make("span"))).style.flexBasis = `${100 * bins[bin] / peak}%`;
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

function showEffort({ usage, seconds }) {
  const figures = {
    "Cost": total(usage.cost, dollars, usage.without_cost),
    "Calls": count(usage.calls),
    "Tokens": total(usage.tokens, count, usage.without_tokens),
  };
  fill(byId("usage"), Object.entries(figures).map(
    ([name, value]) => make("div", "", make("dt", "", name), make("dd", "", value))));
  const row = (tag, cells) => make("tr", "", cells.map((cell) => make(tag, "", cell)));
  const stages = Object.entries(seconds).map(
    ([stage, spread]) => row("td", [capital(stage), ...spread.map((s) => s.toFixed(2))]));
  if (stages.length) {
    fill(byId("timing"), row("th", ["Seconds a check", "Median", "95%", "Longest"]), stages);
  }
}

function showCauses({ failures, warnings }) {
  const causes = (table, verdict) => table.map(([code, n, example]) => make("div", "cause",
    make("div", "",
      button("plain", () => filterBy({ search: code, verdict, score: "", under: "" }), code),
      make("span", "", count(n))),
    said("p", "quiet", example)));
  fill(byId("failures"),
    failures.length ? causes(failures, "inconclusive") : make("p", "quiet", "No check failed."));
  fill(byId("warnings"), warnings.length && make("h3", "", "Warnings"), causes(warnings, ""));
}

function showFaults({ faults }) {
  fill(byId("faults"), faults.length && make("h2", "", "Flagged answers by fault"), faults.map(([fault, n]) => (
    make("div", "cause", make("div", "", toggle("plain", { fault }, faultName(fault)), make("span", "", count(n)))))));
  byId("fault").append(...faults.map(([fault]) => new Option(faultName(fault), fault)));
}

export function showOverview(data) {
  for (const show of [showHeader, showVerdicts, showHistogram, showEffort, showFaults, showCauses]) show(data);
}
