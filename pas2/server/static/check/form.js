// The form as a request, and a request as the form.

import { draft, keepDraft } from "../drafts.js";
import { Mistake } from "../problem.js";
import { byId } from "../shared/dom.js";

const DEFAULT_PARAPHRASES = 3;
/** The same request, sent again within this long, is a double click or a held key. */
const REPEAT_MS = 1000;
const BOXES = ["query", "response", "context", "fields", "methods", "count"];

const typed = (id) => (byId(id).value.trim() ? byId(id).value : undefined);

const textOf = (passage) => passage.text ?? passage;

/** What stands between passages in the box: an empty line, unless one of them has its own. */
const gapOf = (passages) => (passages.some((passage) => /\n\s*\n/.test(textOf(passage))) ? "\n\n=====\n\n" : "\n\n");

function passagesAsText(context) {
  const passages = [context ?? []].flat();
  return passages.map(textOf).join(gapOf(passages));
}

/** A list of passages stays a list, and each keeps its id unless it cannot be told which it was. */
function editedContext(text, before) {
  if (!text || !Array.isArray(before)) return text;
  const texts = text.split(gapOf(before)).filter((piece) => piece.trim());
  return texts.map((piece, place) => {
    const was = before.find((passage) => textOf(passage) === piece) ?? (texts.length === before.length && before[place]);
    return was?.id ? { id: was.id, text: piece } : piece;
  });
}

function otherFields() {
  let fields;
  try {
    fields = JSON.parse(typed("fields") ?? "{}");
  } catch (error) {
    throw new Mistake(`The other fields are not JSON: ${error.message}`);
  }
  if (fields?.constructor !== Object) {
    throw new Mistake('The other fields must be a JSON object, such as {"tags": {"feature": "support"}}.');
  }
  return fields;
}

function showUnsent() {
  const isHiddenText = (box) => box.value.trim() && !box.closest("details").open;
  byId("unsent").hidden = ![...byId("form").querySelectorAll("details textarea")].some(isHiddenText);
}

export class RequestForm {
  /** The context of the request that is shown, and its text in the box. */
  #restored = { context: undefined, text: "" };
  #draftName = "form-";
  #lastSent = { values: "", at: -Infinity };

  constructor(onSubmit) {
    const form = byId("form");
    form.onsubmit = (event) => {
      event.preventDefault();
      const [last, values] = [this.#lastSent, JSON.stringify(BOXES.map((id) => byId(id).value))];
      this.#lastSent = { values, at: event.timeStamp };
      const isRepeat = last.values === values && event.timeStamp - last.at < REPEAT_MS && byId("problem").hidden;
      if (!isRepeat && !byId("submit").disabled) onSubmit();
    };
    form.oninput = () => keepDraft(this.#draftName, BOXES.map((id) => byId(id).value));
    byId("query").onkeydown = (event) => {
      if (event.key === "Enter" && !event.shiftKey && !event.isComposing) {
        event.preventDefault();
        if (!event.repeat) form.requestSubmit();
      }
    };
    for (const section of form.querySelectorAll("details")) section.ontoggle = showUnsent;
  }

  /** Brings back what was typed on the page of the check `id`, or of a new one. */
  resumeDraft(id) {
    const values = draft(this.#draftName = `form-${id}`);
    if (!values) return;
    BOXES.forEach((box, place) => { byId(box).value = values[place]; });
    for (const section of byId("form").querySelectorAll("details")) {
      section.open ||= [...section.querySelectorAll("textarea")].some((box) => box.value);
    }
  }

  dropDraft() {
    keepDraft(this.#draftName, null);
  }

  /** Only what is in sight is sent. */
  read() {
    const chosen = {
      query: byId("query").value,
      n_paraphrases: byId("count").valueAsNumber,
      methods: typed("methods")?.split(","),
    };
    if (byId("supplied").open) {
      // Unedited, a list of passages goes back as that list, with its ids.
      const isUnedited = byId("context").value === this.#restored.text;
      chosen.response = typed("response");
      chosen.context = isUnedited ? this.#restored.context : editedContext(typed("context"), this.#restored.context);
    }
    const others = byId("further").open ? otherFields() : {};
    const twice = Object.keys(others).find((name) => chosen[name] !== undefined);
    if (twice) throw new Mistake(`${twice} has a box of its own: take it out of the other fields.`);
    return { ...chosen, ...others };
  }

  show({ query, response, context, methods, n_paraphrases: paraphrases, ...others }) {
    byId("query").value = query ?? "";
    byId("response").value = response ?? "";
    byId("context").value = passagesAsText(context);
    this.#restored = { context: context ?? undefined, text: byId("context").value };
    byId("methods").value = [...new Set(methods)].sort().join(",");
    byId("count").value = paraphrases ?? DEFAULT_PARAPHRASES;
    const given = Object.entries(others).filter(([, value]) => value !== null);
    byId("fields").value = given.length ? JSON.stringify(Object.fromEntries(given), null, 1) : "";
    byId("supplied").open = Boolean(typed("response") || typed("context"));
    byId("further").open = given.length > 0;
    showUnsent();
  }
}
