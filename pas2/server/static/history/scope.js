// Which checks a view of the history is about: a period, tags, a model and a project.

import { addressOf, changed, go } from "../address.js";
import { get } from "../api.js";
import { Mistake } from "../problem.js";
import { byId, fill, link, make } from "../shared/dom.js";
import { DAY, HOUR, now, periodName, startOf } from "../time.js";

/** Each is `length` whole hours or days, of which the present one is the last. */
const RANGES = {
  "24h": { name: "Last 24 hours", unit: HOUR, length: 24 },
  "7d": { name: "Last 7 days", unit: DAY, length: 7 },
  "30d": { name: "Last 30 days", unit: DAY, length: 30 },
  "90d": { name: "Last 90 days", unit: DAY, length: 90 },
};
const SCOPE = ["range", "since", "until", "tag", "model", "project"];
/** Filters that have no control of their own, and show as chips. */
const CHIPS = { tag: "", model: "model: ", error: "error: ", screened: "screened: " };
const ALL_TIME = "all";
const YEAR_10000 = 253402300800;

export const scopeOf = (params) => new URLSearchParams([...params].filter(([name]) => SCOPE.includes(name)));

/** Where the address names no period, the dashboard shows a week, and the other views all. */
export function withPeriod(view, params) {
  if (["range", "since", "until"].some((name) => params.get(name))) return params;
  return changed(params, { range: view === "dashboard" ? "7d" : ALL_TIME });
}

function timeIn(params, name) {
  const text = params.get(name);
  if (!text) return null;
  const time = Number.isNaN(Number(text)) ? Date.parse(text) / 1000 : Number(text);
  if (!(time >= 0 && time < YEAR_10000)) {
    throw new Mistake(`The address's "${name}" must be Unix seconds, or a date such as 2026-01-31.`);
  }
  return time;
}

/** `since` and `until` in Unix seconds, or null for no limit. Given times outrank a `range`. */
export function periodOf(params) {
  const [since, until] = [timeIn(params, "since"), timeIn(params, "until")];
  const range = params.get("range");
  if (since !== null || until !== null || !range || range === ALL_TIME) return { since, until };
  if (!Object.hasOwn(RANGES, range)) {
    throw new Mistake(`The address's "range" must be one of ${Object.keys(RANGES).join(", ")}.`);
  }
  const { unit, length } = RANGES[range];
  const end = startOf(unit, now()) + unit;
  return { since: end - length * unit, until: end };
}

/** The scope as the API takes it, with `extra` parameters. */
export function queryOf(params, extra = {}) {
  return changed(scopeOf(params), { range: null, ...periodOf(params), ...extra }).toString();
}

function menu(label, options, value, onchange) {
  const made = make("select", "", options.map(([optionValue, name]) => new Option(name, optionValue)));
  return Object.assign(made, { ariaLabel: label, id: label.toLowerCase(), value, onchange });
}

/** Keeps the focus on a menu that is replaced by its newer self. */
export function refill(parent, ...children) {
  const focused = parent.contains(document.activeElement) && document.activeElement.id;
  fill(parent, children);
  if (focused) byId(focused)?.focus();
}

function chips(params, without) {
  return Object.entries(CHIPS).flatMap(([name, prefix]) => params.getAll(name).map((value) => {
    const others = params.getAll(name).filter((other) => other !== value);
    const text = name === "tag" ? value.replace(":", ": ") : prefix + value;
    const chip = link("chip", without({ [name]: others }), text, make("span", "quiet", " ×"));
    return Object.assign(chip, { title: "Remove this filter" });
  }));
}

/** Fills in the view's menus and chips. */
export async function showScope(view, params, signal) {
  const addressWith = (changes) => addressOf(view, params, { cursor: null, at: null, ...changes });
  const { since, until } = periodOf(params);
  const isFixed = Boolean(params.get("since") || params.get("until"));
  const periods = [
    ...(isFixed ? [["fixed", periodName(since, until)]] : []),
    ...Object.entries(RANGES).map(([range, { name }]) => [range, name]),
    [ALL_TIME, "All time"],
  ];
  const periodMenu = menu("Period", periods, isFixed ? "fixed" : params.get("range") || ALL_TIME,
    ({ target }) => go(addressWith({ range: target.value, since: null, until: null })));
  fill(byId("chips"), chips(params, addressWith));

  const { projects } = await get("v1/me", signal);
  const project = params.get("project") ?? "";
  const names = [...new Set([...projects, project].filter(Boolean))];
  const projectMenu = (names.length > 1 || project) && menu(
    "Project", [["", "Every project"], ...names.map((name) => [name, name])], project,
    ({ target }) => go(addressWith({ project: target.value })));
  refill(byId("scope"), projectMenu, periodMenu);
}
