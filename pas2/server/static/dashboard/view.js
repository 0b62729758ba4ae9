// The dashboard: what was flagged, when, and under which tag or model. It keeps itself up to date.

import { addressOf, changed, go } from "../address.js";
import { get, pause } from "../api.js";
import { rowView } from "../history/list.js";
import { emptyView, loading } from "../history/loading.js";
import { periodOf, queryOf, refill, scopeOf, showScope, withPeriod } from "../history/scope.js";
import { Mistake } from "../problem.js";
import { byId, fill, link, make } from "../shared/dom.js";
import { count, dollars } from "../shared/format.js";
import { clock, DAY, HOUR, now, periodName, startOf, utcDay } from "../time.js";
import { barChart, rateChart } from "./charts.js";
import { byRise, failuresTable, faultsTable, FLAGGED, groupsTable, ROWS_AT_FIRST, totalsView } from "./tables.js";

const REFRESH_MS = 30_000;
const NEWEST_FLAGGED = 5;
/** A period up to this long is charted by the hour. */
const MAX_BY_HOUR = 3 * DAY;
const MAX_PERIOD = 1000 * DAY;

/** Where a period with no start begins: the first day that has a check. */
let firstDay = null;

async function findFirstDay(params, signal) {
  const { since, until } = periodOf(params);
  if (since !== null) return;
  const { groups } = await get(`v1/stats?${queryOf(params, { by: "day" })}`, signal);
  firstDay = groups.length ? Math.max(groups[0].start, startOf(DAY, until ?? now()) + DAY - MAX_PERIOD) : null;
}

/** With both ends, since the charts and the period before need them. */
function closedPeriod(params) {
  const period = periodOf(params);
  const until = period.until ?? startOf(HOUR, now()) + HOUR;
  const since = period.since ?? firstDay ?? startOf(DAY, until) - 30 * DAY;
  if (until <= since || until - since > MAX_PERIOD) {
    throw new Mistake("The dashboard needs a period that ends after it starts, and within 1,000 days.");
  }
  return { since, until, step: until - since <= MAX_BY_HOUR ? HOUR : DAY };
}

/** By default, the commonest tag that is not already a filter. */
function chosenTag(params, names) {
  const filtered = params.getAll("tag").map((tag) => tag.split(":")[0]);
  return params.get("by") ?? names.find((name) => !filtered.includes(name)) ?? names[0];
}

/** The change to the address that keeps only the checks with one `value` of the tag `name`. */
function tagFilter(params, name) {
  const others = params.getAll("tag").filter((filter) => !filter.startsWith(`${name}:`));
  return (value) => ({ tag: [...others, `${name}:${value}`] });
}

const modelFilter = (model) => ({ model });

async function statistics(params, signal) {
  await findFirstDay(params, signal);
  const { since, until, step } = closedPeriod(params);
  const ask = (route, extra) => get(`v1/${route}?${queryOf(params, { since, until, ...extra })}`, signal);
  const overTime = (filter) => ask("stats", { by: step === HOUR ? "hour" : "day", ...filter });
  const grouped = async (by, filter) => {
    const [found, before] = await Promise.all([
      ask("stats", { by }), ask("stats", { by, since: Math.max(since - (until - since), 0), until: since }),
    ]);
    const keys = byRise(found.groups, before.groups).slice(0, ROWS_AT_FIRST).map((group) => group.key).filter((key) => key !== null);
    const trends = await Promise.all(keys.map(async (key) => [key, (await overTime(filter(key))).groups]));
    return { found, before, trends };
  };
  const byTag = async () => {
    const { tags: names } = await ask("tags");
    const name = chosenTag(params, names);
    return name && { name, names, stats: await grouped(`tag:${name}`, tagFilter(params, name)) };
  };
  const [times, models, errors, tag, { checks: newest }, faults, screened] = await Promise.all([
    overTime(), grouped("model", modelFilter), ask("stats", { by: "error" }), byTag(),
    ask("checks", { ...FLAGGED, limit: NEWEST_FLAGGED }),
    ask("stats", { by: "fault" }), ask("stats", { by: "project", screened: true }),
  ]);
  return { times, models, errors, tag, newest, faults, screened };
}

/** Every hour or day of the period, where the API leaves out those without checks. */
function periodsOf(groups, params) {
  const { since, until, step } = closedPeriod(params);
  const byStart = new Map(groups.map((group) => [group.start, group]));
  const periods = [];
  for (let start = startOf(step, since); start < until; start += step) {
    const bounds = { range: null, since: Math.max(start, since), until: Math.min(start + step, until) };
    periods.push({
      checks: 0,
      ...byStart.get(start),
      name: periodName(start, start + step),
      tick: step === HOUR ? clock(start) : utcDay(start),
      address: (filters) => addressOf("checks", scopeOf(params), { ...bounds, ...filters }),
    });
  }
  return periods;
}

const panel = (heading, ...content) => make("section", "card", make("div", "about", heading), content);

function groupsPanel(heading, { found, before, trends }, params, { name, noKey, filter }) {
  const addresses = (key) => ({
    dashboard: addressOf("dashboard", params, { ...filter(key), by: null }),
    checks: (filters) => addressOf("checks", scopeOf(params), { ...filter(key), ...filters }),
  });
  const periods = new Map(trends.map(([key, groups]) => [key, periodsOf(groups, changed(params, filter(key)))]));
  return panel(heading, groupsTable(found, before.groups, { name, noKey, addresses, trends: periods }));
}

function tagPanel(tag, params) {
  const title = make("h2", "", "By tag");
  if (!tag) {
    return panel(title, make("p", "quiet", "These checks have no tags. Send some with each request, such as ",
      make("code", "", '"tags": {"feature": "support"}'), ", to compare features or releases here."));
  }
  const { name, names, stats } = tag;
  const menu = make("select", "small", [...new Set([...names, name])].map((option) => new Option(option, option)));
  Object.assign(menu, { id: "by", ariaLabel: "Tag", value: name });
  menu.onchange = () => go(addressOf("dashboard", params, { by: menu.value }));
  return groupsPanel([title, menu], stats, params, { name, noKey: "Without this tag", filter: tagFilter(params, name) });
}

function newestPanel(newest, all) {
  return panel([make("h2", "", "Newest flagged"), newest.length && link("small", all, "See all")],
    newest.length ? make("div", "newest", newest.map(rowView)) : make("p", "quiet", "No check was flagged."));
}

function dashboard({ times, models, errors, tag, newest, faults, screened }, params) {
  const checks = (filters) => addressOf("checks", scopeOf(params), filters);
  const periods = periodsOf(times.groups, params);
  return [
    totalsView(times.total, models.before.total, screened.total, checks),
    rateChart(periods),
    make("div", "charts",
      barChart("Checks", periods, { field: "checks", tone: "consistent", format: count, least: 2 }),
      barChart("Failed", periods, {
        field: "failed", tone: "inconclusive", format: count, least: 2, filters: { verdict: "inconclusive" },
      }),
      barChart("Cost", periods, { field: "cost", tone: "refused", format: dollars, least: 0.002 })),
    make("div", "panels",
      tagPanel(tag, params),
      groupsPanel(make("h2", "", "By model"), models, params, { name: "Model", noKey: "Not named", filter: modelFilter })),
    make("div", "panels last",
      newestPanel(newest, checks(FLAGGED)),
      make("div", "stacked",
        panel(make("h2", "", "By fault"), faultsTable(faults.groups, checks)),
        panel(make("h2", "", "Failures"), failuresTable(errors.groups, checks)))),
  ];
}

async function nothingView(params, signal) {
  const everything = changed("", { project: params.get("project"), limit: 1 });
  const { checks } = await get(`v1/checks?${everything}`, signal);
  if (checks.length) {
    return emptyView("No checks in this period", "Choose a longer period, remove a filter, or ",
      link("", "#/checks", "see the newest checks"), ".");
  }
  return emptyView("No checks yet", "Each check is counted here once it has ended. ", link("", "#", "Run one"),
    ", or run a file of them with ", make("code", "", "pas2 batch --keep-history"), ".");
}

export function dashboardView() {
  return async (given, signal) => {
    const params = withPeriod("dashboard", given);
    let drawn = null;

    const draw = async () => {
      const found = await statistics(params, signal);
      // Drawing the same figures again would close an open menu, and drop the reader's selection.
      const figures = JSON.stringify([found, closedPeriod(params)]);
      if (figures !== drawn) {
        const view = found.times.total.checks ? dashboard(found, params) : await nothingView(params, signal);
        refill(byId("content"), view);
      }
      drawn = figures;
      fill(byId("updated"), `Updated ${clock(now())}`);
    };

    await loading(async () => {
      await showScope("dashboard", params, signal);
      await draw();
    }, signal);
    for (;;) {
      await pause(REFRESH_MS, signal);
      if (!document.hidden) await loading(draw, signal, { isRefresh: true });
    }
  };
}
