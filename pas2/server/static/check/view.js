// The form for a new check, and the page of one check.

import { askForToken } from "../access.js";
import { go, reload } from "../address.js";
import { call, follow, get, hasEnded, json, pause, retrying } from "../api.js";
import { Labeller } from "../history/label.js";
import { clearProblem, Mistake, reporting, showRetry } from "../problem.js";
import { answerViews } from "../shared/answers.js";
import { byId, fill } from "../shared/dom.js";
import { RequestForm } from "./form.js";
import { Progress } from "./progress.js";
import { sourcesView } from "./sources.js";
import { showVerdict } from "./verdict.js";

const CHECK_ID = /^[0-9a-f]{32}$/;
const WAITING_POLL_MS = 2000;

/** What a page can do without, such as the label while the database is away. */
const optional = (reply) => reply.catch((error) => {
  if (error.name === "AbortError") throw error;
  return null;
});

function clearOutcome(id) {
  byId("check").classList.toggle("has-check", Boolean(id));
  byId("intro").hidden = Boolean(id);
  for (const part of ["progress", "result", "cancel", "gone"]) byId(part).hidden = true;
  for (const part of ["answers", "sources"]) fill(byId(part));
}

/** Until it is opened, a link's check is what the Check button gets, and never a new, paid one. */
function setUnopened(isUnopened) {
  byId("form").noValidate = isUnopened;
}

const isUnopened = () => byId("form").noValidate;

async function explainWaiting(id, progress, signal) {
  for (; ; await pause(WAITING_POLL_MS, signal)) {
    const details = await optional(get(`v1/checks/${id}/details`, signal));
    if (details) progress.waiting(details.waiting);
  }
}

async function untilEnded(id, signal) {
  const progress = new Progress();
  const ended = new AbortController();
  byId("cancel").hidden = false;
  byId("cancel").onclick = () => reporting(() => call("POST", `v1/checks/${id}/cancel`, { signal }));
  reporting(() => explainWaiting(id, progress, AbortSignal.any([signal, ended.signal])));
  try {
    return await follow(id, (event) => progress.event(event), (error) => progress.trouble(error), signal);
  } finally {
    ended.abort();
    if (!signal.aborted) byId("progress").hidden = byId("cancel").hidden = true;
  }
}

async function showEnded({ id, result }, details, signal) {
  if (!result) return new Progress().cancelled();
  showVerdict(byId("result"), result).hidden = false;
  fill(byId("answers"), answerViews(result));
  fill(byId("sources"), sourcesView(details?.request, result));
  const me = await optional(get("v1/me", signal));
  if (me?.history && me.can_list && details && result.answers[0]?.text) {
    const labeller = new Labeller({ id, label: details.label });
    byId("result").append(labeller.element);
    labeller.labelClaims(result.claims, document.querySelectorAll(".claim-detail"));
  }
}

/** The token's box is there before a first question is refused for the lack of it. */
async function askIfTokenIsNeeded(signal) {
  await get("v1/me", signal).catch((error) => error.status === 401 && askForToken());
}

export function checkView() {
  /** The check whose request the form holds. It is empty for a new one. */
  let inForm = "";
  let shownUntil;

  const form = new RequestForm(() => (isUnopened() ? reload() : reporting(submit)));

  async function submit() {
    const button = byId("submit");
    clearProblem();
    button.disabled = true;
    try {
      inForm = (await json("POST", "v1/checks", { body: form.read(), signal: shownUntil })).id;
      form.dropDraft();
      go(`#${inForm}`);
    } finally {
      button.disabled = false;
    }
  }

  async function open(id, signal) {
    setUnopened(true);
    try {
      const check = await retrying(() => get(`v1/checks/${id}`, signal), showRetry, signal);
      clearProblem();
      const details = await optional(get(`v1/checks/${id}/details`, signal));
      if (inForm !== id) form.show(details?.request ?? { query: check.result?.original_query });
      inForm = id;
      form.resumeDraft(id);
      setUnopened(false);
      return { check, details };
    } catch (error) {
      if (error.status === 404) setUnopened(false);
      byId("gone").hidden = error.status !== 404;
      throw error;
    }
  }

  return async (params, signal) => {
    const id = params.get("id");
    shownUntil = signal;
    clearOutcome(id);
    setUnopened(false);
    scrollTo(0, 0);
    if (inForm && inForm !== id) {
      form.show({});
      inForm = "";
    }
    fill(byId("submit"), "Check");
    if (!id) {
      form.resumeDraft(id);
      byId("query").focus();
      return askIfTokenIsNeeded(signal);
    }
    if (!CHECK_ID.test(id)) {
      throw new Mistake("This link leads nowhere. A check's link ends in # and 32 characters "
        + "from 0 to 9 and a to f: see whether it was cut short.");
    }
    const { check, details } = await open(id, signal);
    fill(byId("submit"), byId("query").value ? "Check again" : "Check");
    byId("submit").disabled = false;
    await showEnded(hasEnded(check) ? check : await untilEnded(id, signal), details, signal);
  };
}
