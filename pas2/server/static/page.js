// Shows the view that the address names.
//
// A view is a <template> in index.html and a function that wires it up. That function returns
// `show(params, signal)`, which runs for each address of the view. `signal` is aborted when the
// address changes, so that a late reply never draws over a newer one.

import { isNewToken, restoreToken, setUpAccess, showIdentity, takeTokenFromLink } from "./access.js";
import { addressOf, currentAddress, keepScroll } from "./address.js";
import { get } from "./api.js";
import { checkView } from "./check/view.js";
import { dashboardView } from "./dashboard/view.js";
import { listView } from "./history/list.js";
import { reviewView } from "./history/review.js";
import { scopeOf, withPeriod } from "./history/scope.js";
import { clearProblem, reporting } from "./problem.js";
import { byId, fill } from "./shared/dom.js";

const VIEWS = {
  check: { title: "Check", setUp: checkView },
  dashboard: { title: "Dashboard", setUp: dashboardView },
  checks: { title: "Checks", setUp: listView },
  review: { title: "Review", setUp: reviewView },
};

let shown = null;
let controller = null;
/** That of the last view of the history. A check's page has none of its own. */
let lastScope = new URLSearchParams();

/** The links between the history's views keep the period, the tags, the model and the project. */
function showNavigation(view, params) {
  if (view !== "check") lastScope = scopeOf(withPeriod(view, params));
  for (const tab of document.querySelectorAll("nav [data-view]")) {
    const target = tab.dataset.view;
    if (target !== "check") tab.href = addressOf(target, lastScope);
    tab.ariaCurrent = target === view && !params.get("id") ? "page" : null;
  }
}

/** While the server is away, the view says so. */
async function signIn(signal) {
  const me = await get("v1/me", signal).catch((error) => (error.status === 401 ? null : undefined));
  signal.throwIfAborted();
  if (me === undefined || showIdentity(me) || !restoreToken()) return;
  byId("kept").hidden = false;
  await signIn(signal);
}

function showAddress() {
  takeTokenFromLink();
  const { view, params } = currentAddress();
  controller?.abort();
  controller = new AbortController();
  clearProblem();
  byId("access").hidden = byId("kept").hidden = true;
  document.title = `${VIEWS[view].title} · PAS2`;
  showNavigation(view, params);
  const scope = String(scopeOf(params));
  if (shown?.view !== view || shown.scope !== scope) scrollTo(0, 0);
  if (shown?.view !== view) {
    fill(byId("view"), byId(`${view}-view`).content.cloneNode(true));
    shown = { view, show: VIEWS[view].setUp() };
  }
  shown.scope = scope;
  const { signal } = controller;
  reporting(async () => {
    const signingIn = signIn(signal).catch(() => {});
    if (isNewToken()) await signingIn;
    signal.throwIfAborted();
    await shown.show(params, signal);
  });
}

setUpAccess();
addEventListener("click", ({ target }) => target.closest("a") && keepScroll());
addEventListener("hashchange", showAddress);
showAddress();
