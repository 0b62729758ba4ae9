// The token. Each tab keeps its own, and a new tab starts with the one that was entered last.

import { reload } from "./address.js";
import { draft, inStorage, keepDraft } from "./drafts.js";
import { byId, fill } from "./shared/dom.js";

const STORED_AS = "pas2-token";

/** The last token that the server took. */
let accepted = "";

/** The box is the one place that requests read it from, whether it is shown or not. */
export const token = () => byId("token").value.trim();

export const isNewToken = () => token() !== accepted;

export function askForToken() {
  byId("access").hidden = false;
  byId("token").select();
  byId("token").focus();
}

/** `me` is what the server says of the token, or null if it refused it. False for a wrong one. */
export function showIdentity(me) {
  const isWrong = !me || (token() && me.history && !me.can_list);
  fill(byId("whose"), !isWrong && (me.project ? `Project: ${me.project}` : "Every project"));
  if (isWrong || !token()) return !isWrong;
  if (token() !== accepted) inStorage(() => localStorage.setItem(STORED_AS, token()));
  keepDraft("token", accepted = token());
  byId("forget").hidden = false;
  return true;
}

/** Goes back to the last token that worked. False if there is no other. */
export function restoreToken() {
  if (!accepted || accepted === token()) return false;
  byId("token").value = accepted;
  return true;
}

/** Moves the token of a `#token=` link out of the address, where it could be seen or shared. */
export function takeTokenFromLink() {
  const given = /^#token=(.*)$/.exec(location.hash)?.[1];
  if (given === undefined) return;
  byId("token").value = new URLSearchParams(`token=${given.replaceAll("+", "%2B")}`).get("token");
  history.replaceState(null, "", "#/dashboard");
}

function forget() {
  inStorage(() => sessionStorage.clear());
  location.reload();
}

export function setUpAccess() {
  byId("token").value = accepted = draft("token") ?? inStorage(() => localStorage.getItem(STORED_AS)) ?? "";
  byId("access").onsubmit = (event) => {
    event.preventDefault();
    reload();
  };
  const tabs = new BroadcastChannel(STORED_AS);
  tabs.onmessage = ({ data }) => data === accepted && forget();
  byId("forget").onclick = () => {
    inStorage(() => localStorage.removeItem(STORED_AS));
    tabs.postMessage(accepted);
    forget();
  };
}
