// The controls that say whether a check's answer really was a hallucination.

import { call, get, json } from "../api.js";
import { draft, keepDraft } from "../drafts.js";
import { clearProblem, Mistake, reporting } from "../problem.js";
import { button, fill, make, toned } from "../shared/dom.js";

export class Labeller {
  #check;
  #inQueue;
  #onChange;
  #choices;
  #undo;
  /** The labels of single claims, by where each starts, and the buttons that give them. */
  #claims;
  #claimChoices = [];
  /** Changes are saved one after another, so that the last one stands. */
  #last = Promise.resolve();
  #isChoosing = false;

  /**
   * `check.label` follows what is saved. `inQueue` is for the review queue: the keys are shown, and a
   * new label counts towards the queue's figures. `onChange` gets true when a choice was made.
   */
  constructor(check, { inQueue = false, onChange = () => {} } = {}) {
    [this.#check, this.#inQueue, this.#onChange] = [check, inQueue, onChange];
    this.#claims = new Map((check.label?.claims ?? []).map((claim) => [claim.start, claim]));
    const key = (letter) => inQueue && make("kbd", "", letter);
    this.#choices = [
      toned("hallucination", button("choice", () => this.choose(true), "Hallucinated", key("H"))),
      toned("consistent", button("choice", () => this.choose(false), "Correct", key("C"))),
    ];
    this.#undo = button("", () => this.remove(), "Remove label", key("U"));
    this.note = Object.assign(make("input", "note"), {
      ariaLabel: "Note", placeholder: inQueue ? "Note (N)" : "Note", dir: "auto",
      value: draft(`note-${check.id}`) ?? check.label?.note ?? "",
      oninput: () => keepDraft(`note-${check.id}`, this.note.value),
      onchange: () => this.#saveNote(),
      onkeydown: ({ key: pressed, isComposing }) => {
        if (!isComposing && ["Enter", "Escape"].includes(pressed)) this.note.blur();
      },
    });
    this.saved = make("span", "quiet small");
    this.element = make("div", "row labeller", this.#choices, this.note, this.#undo, this.saved);
    this.#show();
  }

  #show() {
    const { label } = this.#check;
    this.#choices[0].ariaPressed = label?.hallucinated === true;
    this.#choices[1].ariaPressed = label?.hallucinated === false;
    this.#undo.hidden = !label;
    for (const [choice, { start }, hallucinated] of this.#claimChoices) {
      choice.ariaPressed = this.#claims.get(start)?.hallucinated === hallucinated;
    }
  }

  /** Puts two buttons into the `details` of each of the answer's `claims`. W and R press them. */
  labelClaims(claims, details) {
    details.forEach((detail, index) => {
      const choices = [["Wrong", "hallucination", true], ["Right", "consistent", false]].map(([name, tone, wrong]) => {
        const choice = button("choice", () => this.#chooseClaim(claims[index], wrong), name, make("kbd", "", name[0]));
        this.#claimChoices.push([choice, claims[index], wrong]);
        return toned(tone, choice);
      });
      detail.append(make("p", "row claim-label", choices));
      detail.addEventListener("keydown", ({ key, ctrlKey, metaKey }) => (
        !(ctrlKey || metaKey) && choices[["w", "r"].indexOf(key.toLowerCase())]?.click()));
    });
    this.#show();
  }

  /** Choosing the same again takes it back. A wrong claim makes the answer hallucinated. */
  #chooseClaim({ start, end }, hallucinated) {
    if (this.#claims.get(start)?.hallucinated === hallucinated) this.#claims.delete(start);
    else this.#claims.set(start, { start, end, hallucinated });
    const whole = [...this.#claims.values()].some((claim) => claim.hallucinated) || this.#check.label?.hallucinated;
    if (whole === undefined) fill(this.saved, "Label the whole answer to save this");
    else this.#change((path) => this.#put(path, whole), false);
    this.#show();
  }

  #change(save, isChoice) {
    this.#last = this.#last.then(() => reporting(async () => {
      fill(this.saved);
      this.#check.label = await save(`v1/checks/${this.#check.id}/label`);
      clearProblem();
      fill(this.saved, this.#check.label ? "Saved" : "Removed");
      this.#show();
      this.#onChange(isChoice);
    }));
  }

  async #put(path, hallucinated) {
    const sampled = this.#inQueue && this.#check.isSampled ? true : undefined;
    const claims = [...this.#claims.values()].filter((claim) => hallucinated || !claim.hallucinated);
    const [note, replaces] = [this.note.value.trim() || null, this.#check.label?.labelled_at ?? 0];
    try {
      const label = await json("PUT", path, { body: { hallucinated, note, sampled, claims, replaces } });
      this.#claims = new Map(label.claims.map((claim) => [claim.start, claim]));
      keepDraft(`note-${this.#check.id}`, null);
      return label;
    } catch (error) {
      if (error.code !== "label_changed") throw error;
      const { label } = await get(`v1/checks/${this.#check.id}/details`);
      this.#check.label = label;
      this.#show();
      throw new Mistake(`Somebody else has labelled this check ${label?.hallucinated ? "hallucinated" : "correct"} `
        + "meanwhile, and yours was not saved. Choose again to replace theirs.");
    }
  }

  /** A second key that comes before the first is saved was meant for the next check, and is dropped. */
  choose(hallucinated) {
    if (this.#isChoosing) return;
    this.#isChoosing = true;
    this.#change((path) => this.#put(path, hallucinated).finally(() => { this.#isChoosing = false; }), true);
  }

  remove() {
    this.#claims.clear();
    if (this.#check.label) this.#change((path) => call("DELETE", path).then(() => null), false);
  }

  /** Without a label there is nothing to save it with yet, and it waits for the choice. */
  #saveNote() {
    const { label } = this.#check;
    if (label) this.#change((path) => this.#put(path, label.hallucinated), false);
    else fill(this.saved, this.note.value.trim() && "Choose a label to save the note");
  }
}
