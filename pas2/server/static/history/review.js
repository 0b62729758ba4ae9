// The review queue: one check at a time, labelled by key or by button.

import { addressOf, go } from "../address.js";
import { call, get } from "../api.js";
import { sourcesView } from "../check/sources.js";
import { showVerdict } from "../check/verdict.js";
import { draft, keepDraft } from "../drafts.js";
import { Mistake, reporting } from "../problem.js";
import { answerViews } from "../shared/answers.js";
import { button, byId, fill, link, make } from "../shared/dom.js";
import { counted } from "../shared/format.js";
import { figuresView } from "./figures.js";
import { Labeller } from "./label.js";
import { emptyView, loading } from "./loading.js";
import { queryOf, scopeOf, showScope } from "./scope.js";

/** New checks that are asked for at a time, and the most that the API gives in one reply. */
const AHEAD = 5;
const MAX_LIMIT = 100;

/** The checks that this visit has drawn, in order. Labelled ones stay, so that one can go back. */
class Queue {
  checks = [];

  constructor(params) {
    this.params = scopeOf(params);
  }

  get skipped() {
    return this.checks.filter((check) => check.wasShown && !check.label);
  }

  /** Skipped checks come again in the reply, so it has to be that much longer to bring new ones. */
  async draw(signal) {
    const limit = Math.min(this.skipped.length + AHEAD, MAX_LIMIT);
    const { checks, figures } = await get(`v1/review?${queryOf(this.params, { limit })}`, signal);
    const known = new Set(this.checks.map((check) => check.id));
    this.checks.push(...checks.filter(({ id }) => !known.has(id)).map((check) => ({ ...check, isSampled: true })));
    fill(byId("figures"), figuresView(figures));
  }

  /** The place of the check in an address. After a reload, a labelled one is no longer drawn. */
  async placeOf(id, signal) {
    const place = this.checks.findIndex((check) => check.id === id);
    if (place >= 0) return place;
    const check = await get(`v1/checks/${encodeURIComponent(id)}`, signal).catch((error) => {
      if (error.status !== 404) throw error;
    });
    if (!check) return this.checks.findIndex((drawn) => !drawn.label); // It was deleted.
    this.checks.unshift({ ...check, isSampled: draft(`drawn-${id}`) });
    return 0;
  }
}

async function exportLabels(params) {
  const file = await (await call("GET", `v1/labels?${queryOf(params)}`)).blob();
  if (!file.size) throw new Mistake("There are no labels to export yet, among the checks that the filters choose.");
  const download = Object.assign(link("", URL.createObjectURL(file)), { download: "labels.jsonl" });
  download.click();
  URL.revokeObjectURL(download.href);
}

function endView(queue) {
  const { skipped } = queue;
  if (!queue.checks.length) {
    return emptyView("Nothing to review", "Checks come here once they are judged, for as long as they keep "
      + "their text and have no label.");
  }
  return emptyView("That was the last one", skipped.length
    ? [`You skipped ${counted(skipped.length, "check")}. `,
      link("", addressOf("review", queue.params, { at: skipped[0].id }), "Go back to the first"), "."]
    : "Every check that was drawn has a label.");
}

function onKeys(actions, signal) {
  addEventListener("keydown", (event) => {
    const isTyping = event.target.closest("input, textarea");
    const action = actions[event.key.toLowerCase()];
    if (!action || isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    if (!event.repeat) action();
  }, { signal });
}

const claimDetails = () => [...document.querySelectorAll(".claim-detail")];

function stepClaim(step) {
  const details = claimDetails();
  const next = details[details.findIndex((detail) => detail.contains(document.activeElement)) + step];
  if (next) next.focus();
  else scrollBy(0, 60 * step);
}

async function showCheck(queue, place, signal) {
  const check = queue.checks[place];
  const { request, label } = await get(`v1/checks/${check.id}/details`, signal).catch((error) => {
    if (error.status === 404) return { request: null, label: null }; // Erased since it was drawn.
    throw error;
  });
  check.label = label;
  if (!check.result) throw new Mistake("This check has no result to review.");

  const goTo = (other) => go(addressOf("review", queue.params, { at: queue.checks[other]?.id ?? "end" }));
  const [next, previous] = [() => goTo(place + 1), () => place > 0 && goTo(place - 1)];
  const labeller = new Labeller(check, {
    inQueue: true,
    onChange: (isChoice) => !signal.aborted && (isChoice ? next() : reporting(() => queue.draw(signal))),
  });
  const back = button("", previous, "Previous", make("kbd", "", "K"));
  back.disabled = place === 0;
  labeller.element.append(make("span", "row steps", back, button("", next, "Next", make("kbd", "", "J"))));
  onKeys({
    h: () => labeller.choose(true),
    c: () => labeller.choose(false),
    u: () => labeller.remove(),
    n: () => labeller.note.focus(),
    ...Object.fromEntries([..."123456789"].map((digit) => [digit, () => claimDetails()[digit - 1]?.focus()])),
    arrowdown: () => stepClaim(1), arrowup: () => stepClaim(-1),
    j: next, arrowright: next, k: previous, arrowleft: previous,
  }, signal);

  const verdict = showVerdict(Object.assign(make("section", "card"), { id: "result" }), check.result);
  verdict.querySelector("#usage").append(" · ", link("", `#${check.id}`, "Its own page"));
  fill(byId("content"),
    make("div", "card actions", labeller.element),
    verdict,
    make("ol", "answers", answerViews(check.result)),
    sourcesView(request, check.result, { open: true }));
  labeller.labelClaims(check.result.claims, claimDetails());
  scrollTo(0, 0);
}

export function reviewView() {
  let queue = null;

  return (params, signal) => loading(async () => {
    byId("export").onclick = () => reporting(() => exportLabels(params));
    if (String(queue?.params) !== String(scopeOf(params))) queue = new Queue(params);
    await Promise.all([showScope("review", params, signal), queue.draw(signal)]);
    const at = params.get("at");
    const place = at && at !== "end"
      ? await queue.placeOf(at, signal)
      : queue.checks.findIndex((check) => !check.label && (!at || !check.wasShown));
    if (place < 0) {
      const last = () => queue.checks.length && go(addressOf("review", params, { at: queue.checks.at(-1).id }));
      onKeys({ k: last, arrowleft: last }, signal);
      return fill(byId("content"), endView(queue));
    }
    queue.checks[place].wasShown = true;
    if (queue.checks[place].isSampled) keepDraft(`drawn-${queue.checks[place].id}`, true);
    history.replaceState(null, "", addressOf("review", params, { at: queue.checks[place].id }));
    await showCheck(queue, place, signal);
  }, signal);
}
