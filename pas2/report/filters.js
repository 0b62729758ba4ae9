// The report's filters. They live in the address, so that Back and reload show what is applied.

import { byId, setValue } from "../server/static/shared/dom.js";

/** Each is the id of a control, and its name in the address. */
const FILTERS = ["search", "verdict", "fault", "score", "under"];

/** As the controls have them. */
export function filters() {
  return Object.fromEntries(FILTERS.map((name) => [name, byId(name).value]));
}

function addressOf(values) {
  return `#${new URLSearchParams(Object.entries(values).filter(([, value]) => value))}`;
}

let showFiltered;

/** Changes some filters and keeps the rest, as a step that Back undoes. */
export function filterBy(changes) {
  history.pushState(null, "", addressOf({ ...filters(), ...changes }));
  applyAddress();
  const list = byId("list");
  if (list.getBoundingClientRect().top > innerHeight * 0.7) list.scrollIntoView();
}

function applyAddress() {
  const values = new URLSearchParams(location.hash.slice(1));
  for (const name of FILTERS) setValue(byId(name), values.get(name) ?? "");
  showFiltered();
}

/** Calls `show` now, and whenever the filters change. */
export function watchFilters(show) {
  showFiltered = () => {
    byId("clear").hidden = !Object.values(filters()).some(Boolean);
    show();
  };
  for (const name of FILTERS) {
    byId(name).oninput = () => {
      // Typing in one box is one step for Back, however many keys it takes.
      const goesOn = byId(name).tagName !== "SELECT" && history.state === name;
      history[goesOn ? "replaceState" : "pushState"](name, "", addressOf(filters()));
      showFiltered();
    };
  }
  byId("clear").onclick = () => filterBy(Object.fromEntries(FILTERS.map((name) => [name, ""])));
  addEventListener("popstate", applyAddress);
  applyAddress();
}
