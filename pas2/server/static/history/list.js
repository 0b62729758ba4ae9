// The searchable list of ended checks, newest first.

import { addressOf, go } from "../address.js";
import { get } from "../api.js";
import { byId, fill, link, make, said, setValue, toned } from "../shared/dom.js";
import { counted, faultName } from "../shared/format.js";
import { localTime } from "../time.js";
import { emptyView, loading } from "./loading.js";
import { queryOf, scopeOf, showScope } from "./scope.js";

/** Each is the id of a control, and its name in the address and in the API. */
const CONTROLS = ["q", "verdict", "label", "fault", "model"];
const FAULTS = ["invented", "contradicted", "wrong_figure", "action_not_taken", "wrong_citation", "inconsistent"];
/** The menu of tags has the values of so many names. */
const MOST_TAG_NAMES = 10;
const BADGES = { hallucination: "Flagged", consistent: "Consistent", refused: "Refused", inconclusive: "Failed" };
const PREVIEW_CHARS = 400;

function labelChip({ hallucinated }) {
  const name = hallucinated ? "Labelled hallucinated" : "Labelled correct";
  return toned(hallucinated ? "hallucination" : "consistent", make("span", "chip toned", name));
}

export function rowView({ id, result, label, model, tags, finished_at: finished }) {
  const preview = (className, text = "") => said("span", `line ${className}`, text?.slice(0, PREVIEW_CHARS));
  const { verdict, original_query: question, original_response: answer, error, claims = [] } = result ?? {};
  const faults = new Set(verdict === "hallucination" ? claims.map((claim) => claim.fault).filter(Boolean) : []);
  const row = toned(verdict, link("listed", `#${id}`,
    make("span", "badge toned", BADGES[verdict] ?? "Cancelled",
      make("span", "quiet", result?.hallucination_score?.toFixed(2))),
    make("span", "texts",
      question ? preview("question", question) : preview("quiet", result ? "Its text has expired" : id),
      preview("quiet small", error ? `${error.code}: ${error.message}` : answer),
      make("span", "chips",
        label && labelChip(label),
        [...faults].map((fault) => make("span", "chip", faultName(fault))),
        Object.entries(tags).map(([name, value]) => make("span", "chip", `${name}: ${value}`)))),
    make("span", "when quiet small",
      make("span", "", localTime(finished)),
      make("span", "line", model))));
  // A cancelled check has no result, so its question is only in its request.
  const showQuestion = ({ request }) => request && row.querySelector(".line").replaceWith(preview("question", request.query));
  if (!result) get(`v1/checks/${id}/details`).then(showQuestion, () => {});
  return row;
}

async function nothingView(params, signal) {
  const isFiltered = (await get("v1/checks?limit=1", signal)).checks.length > 0;
  const advice = params.get("q") ? "The search finds whole words. " : "Choose a longer period, or remove a filter. ";
  return isFiltered
    ? emptyView("No check matches", advice, link("", "#/checks", "Show every check"), ".")
    : emptyView("No checks yet", "A check is listed here once it has ended. ", link("", "#", "Run one"), ".");
}

function fillMenu(id, anything, values, chosen, name = (value) => value) {
  const options = [...new Set([...values, chosen].filter(Boolean))].map((value) => new Option(name(value), value));
  fill(byId(id), new Option(anything, ""), options).value = chosen ?? "";
}

async function showMenus(params, signal) {
  const scope = queryOf(params, { tag: null, model: null });
  const { tags, models } = await get(`v1/tags?${scope}`, signal);
  const values = await Promise.all(tags.slice(0, MOST_TAG_NAMES).map(async (name) => {
    const { groups } = await get(`v1/stats?${scope}&by=${encodeURIComponent(`tag:${name}`)}`, signal);
    return groups.filter(({ key }) => key !== null).map(({ key }) => `${name}:${key}`);
  }));
  fillMenu("model", "Every model", models, params.get("model"));
  fillMenu("tag", "Every tag", values.flat(), params.getAll("tag").at(-1), (tag) => tag.replace(":", ": "));
}

function pageView({ checks, next_cursor: next }, params) {
  return [
    make("div", "card listing", checks.map(rowView)),
    make("p", "row pages",
      params.has("cursor") && link("", addressOf("checks", params, { cursor: null }), "← Newest"),
      next && link("older", addressOf("checks", params, { cursor: next }), "Older →")),
  ];
}

export function listView() {
  return (params, signal) => {
    const apply = (event) => {
      event.preventDefault();
      const chosen = CONTROLS.map((name) => [name, byId(name).value.trim()]);
      go(addressOf("checks", params, { ...Object.fromEntries(chosen), cursor: null }));
    };
    fillMenu("fault", "Every fault", FAULTS, params.get("fault"), faultName);
    fillMenu("model", "Every model", [], params.get("model"));
    byId("tag").onchange = ({ target: { value } }) => {
      const others = params.getAll("tag").filter((tag) => value && tag.split(":")[0] !== value.split(":")[0]);
      go(addressOf("checks", params, { tag: [...others, value], cursor: null }));
    };
    for (const name of CONTROLS) setValue(byId(name), params.get(name) ?? "");
    byId("filters").onsubmit = apply;
    for (const name of CONTROLS.slice(1)) byId(name).onchange = apply;
    byId("q").oninput = (event) => !byId("q").value && params.has("q") && apply(event);
    byId("statistics").href = addressOf("dashboard", scopeOf(params));
    scrollTo(0, 0);

    const asked = Object.fromEntries([...CONTROLS, "error", "screened", "cursor"].map((name) => [name, params.get(name)]));
    return loading(async () => {
      await showScope("checks", params, signal);
      const page = await get(`v1/checks?${queryOf(params, asked)}`, signal);
      fill(byId("content"), page.checks.length ? pageView(page, params) : await nothingView(params, signal));
      const counting = get(`v1/stats?${queryOf(params, { ...asked, cursor: null, by: "project" })}`, signal);
      const [{ total }] = await Promise.all([counting, showMenus(params, signal)]);
      fill(byId("total"), counted(total.checks, "check"));
    }, signal);
  };
}
