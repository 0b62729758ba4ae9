// The dashboard's totals and its tables of groups. Every figure links to the checks behind it.

import { interval } from "../history/figures.js";
import { button, fill, link, make, said, toned } from "../shared/dom.js";
import { count, counted, dollars, faultName, percent } from "../shared/format.js";
import { trendChart } from "./charts.js";

export const ROWS_AT_FIRST = 8;
export const FLAGGED = { verdict: "hallucination" };
const FAILED = { verdict: "inconclusive" };

/** A sum that some checks could add nothing to is a lower bound, or is not known at all. */
export function costOf({ cost, unpriced }) {
  if (!unpriced) return dollars(cost);
  return cost ? `≥ ${dollars(cost)}` : "unknown";
}

/** The rate's change since the period before. It has a colour only if the intervals do not overlap. */
function changeView(group, before) {
  if (!group.judged || !before?.judged) return null;
  const points = 100 * (group.rate - before.rate);
  const tone = (group.low > before.high && "hallucination") || (group.high < before.low && "consistent");
  const size = Math.abs(points).toFixed(1);
  const text = Number(size) ? `${points < 0 ? "▼" : "▲"} ${size}` : size;
  const view = toned(tone || "", make(tone ? "strong" : "span", "change toned", text));
  view.title = `In points, from ${percent(before.rate)} in the period before. `
    + (tone ? "The two intervals do not overlap." : "The two intervals overlap, so it may be chance.");
  return view;
}

/** `address(filters)` is that of the list of the total's checks. */
export function totalsView(total, before, screened, address) {
  const tile = (name, filters, figure, ...notes) => link("card figure", address(filters),
    make("span", "quiet small", name), make("strong", "", figure), make("span", "quiet small", notes));
  const share = (n) => percent(n / total.checks);
  return make("div", "totals",
    total.judged
      ? tile("Flagged", FLAGGED, [percent(total.rate), changeView(total, before)],
        `${interval(total)} · ${count(total.flagged)} of ${count(total.judged)} judged`)
      : tile("Flagged", {}, "–", "No check was judged"),
    tile("Checks", {}, count(total.checks), `${count(before.checks)} in the period before`),
    tile("Failed", FAILED, count(total.failed), `${share(total.failed)} of the checks`),
    tile("Cost", {}, costOf(total), total.unpriced
      ? `No price is known for ${counted(total.unpriced, "check")}`
      : `${dollars(1000 * total.cost / total.checks)} for 1,000 checks`),
    screened.checks && tile("Settled for free", { screened: true }, percent(screened.checks / total.judged),
      `The screen spared the paid judge ${counted(screened.checks, "check")}`));
}

/** The interval as a bar and the rate as a dot, on a scale from 0 to `top`. */
function intervalView({ rate, low, high }, top) {
  const [bar, dot] = [make("span", "range"), make("span", "dot")];
  const place = (share) => `${100 * share / top}%`;
  Object.assign(bar.style, { left: place(low), width: place(high - low) });
  dot.style.left = place(rate);
  return toned("hallucination", make("span", "interval", bar, dot));
}

/** The tables whose reader asked for every row, by their first heading. They stay so through a refresh. */
const unfolded = new Set();

/** The column that a reader sorted each table by, and its direction, also by first heading. */
const orders = new Map();

/** How many standard errors the flagged rate rose by. */
function rise({ flagged, judged }, before) {
  if (!judged || !before?.judged) return 0;
  const pooled = (flagged + before.flagged) / (judged + before.judged);
  const error = Math.sqrt(pooled * (1 - pooled) * (1 / judged + 1 / before.judged));
  return error ? (flagged / judged - before.rate) / error : 0;
}

/** The clearest rise first. Equals keep their order, which is by size. */
export function byRise(groups, groupsBefore) {
  const before = new Map(groupsBefore.map((group) => [group.key, group]));
  const riseOf = (group) => Math.max(rise(group, before.get(group.key)), 0);
  return groups.toSorted((a, b) => riseOf(b) - riseOf(a));
}

/** A column can be sorted if the rows have `values` for it. */
function table(headings, rows) {
  const [[title]] = headings;
  const body = make("tbody");
  const more = button("plain small", () => unfolded.add(title) && show(), `Show ${count(rows.length - ROWS_AT_FIRST)} more`);
  const cells = headings.map(([name, className], column) => make("th", className,
    (rows[0]?.values?.[column] ?? null) === null ? name : button("plain", () => sortBy(column), name)));
  function sortBy(column) {
    const [last, sign] = orders.get(title) ?? [];
    orders.set(title, [column, last === column ? -sign : column ? -1 : 1]);
    show();
  }
  function show() {
    const [column, sign] = orders.get(title) ?? [];
    const order = (a, b) => sign * ((a.values[column] > b.values[column]) - (a.values[column] < b.values[column]));
    fill(body, (sign ? rows.toSorted(order) : rows).slice(0, unfolded.has(title) ? undefined : ROWS_AT_FIRST));
    more.hidden = body.childElementCount === rows.length;
    cells.forEach((cell, at) => { cell.ariaSort = at === column ? (sign > 0 ? "ascending" : "descending") : null; });
  }
  show();
  return [make("table", "groups", make("thead", "", make("tr", "", cells)), body), rows.length > ROWS_AT_FIRST && more];
}

/**
 * `addresses(key)` gives a group's `dashboard` and its `checks(filters)`. The checks that have no key
 * are shown as `noKey`, and cannot be asked for. `trends` has the periods of some groups, by key.
 */
export function groupsTable({ groups, total }, groupsBefore, { name, noKey, addresses, trends }) {
  const highestRate = Math.max(0.01, ...[...trends.values()].flat().map((period) => period.rate ?? 0));
  const top = Math.max(...groups.map((group) => group.high ?? 0));
  const before = new Map(groupsBefore.map((group) => [group.key, group]));
  const rows = byRise(groups, groupsBefore).map((group) => {
    const leads = group.key === null ? null : addresses(group.key);
    const linked = (filters, ...content) => (leads ? link("", leads.checks(filters), content) : content);
    const key = leads
      ? Object.assign(link("key", leads.dashboard, group.key || "(empty)"), { title: "Show its charts" })
      : make("span", "quiet", noKey);
    const rate = make("td", "", group.judged ? linked(FLAGGED, percent(group.rate)) : "–");
    const range = make("td", "wide", group.judged && linked(FLAGGED, intervalView(group, top)));
    if (group.judged) rate.title = range.title = range.ariaLabel = `${interval(group)}, at 95%`;
    const row = make("tr", "", said("td", "", key), make("td", "", linked({}, count(group.checks))), rate, range,
      make("td", "", changeView(group, before.get(group.key))),
      make("td", "wide over-time", trends.has(group.key) && trendChart(trends.get(group.key), highestRate, total.rate)),
      make("td", "", linked(FAILED, count(group.failed))), make("td", "", linked({}, costOf(group))));
    const values = [group.key ?? "", group.checks, group.rate ?? -1, null, rise(group, before.get(group.key))];
    return Object.assign(row, { values: [...values, null, group.failed, group.cost] });
  });
  return table([
    [name], ["Checks"], ["Flagged"], ["95% interval", "wide"], ["Change"], ["Flagged over time", "wide over-time"],
    ["Failed"], ["Cost"],
  ], rows);
}

export function faultsTable(groups, address) {
  const rows = groups.map(({ key, checks, rate }) => make("tr", "",
    make("td", "", link("key", address({ fault: key }), faultName(key))),
    make("td", "", count(checks)), make("td", "", percent(rate))));
  return rows.length ? table([["Fault"], ["Answers"], ["Of all judged"]], rows) : make("p", "quiet", "No fault was named.");
}

export function failuresTable(groups, address) {
  const rows = groups.filter((group) => group.key !== null).map(({ key, checks }) => make("tr", "",
    make("td", "", link("key", address({ error: key }), key)), make("td", "", count(checks))));
  return rows.length ? table([["Cause"], ["Checks"]], rows) : make("p", "quiet", "No check failed.");
}
