// The form. The check's id goes into the address, so that a reload shows the check again.

import { Api } from "./api.js";
import * as view from "./view.js";

const { $ } = view;
const api = new Api();
const shownId = () => /^#([0-9a-f]{32})$/.exec(location.hash)?.[1];

function askForToken() {
  $("access").hidden = false;
  $("token").focus();
}

async function reporting(action) {
  api.token = $("token").value.trim();
  try {
    await action();
  } catch (error) {
    if (error.status === undefined) throw error;
    if (error.status !== 401) return view.problem(error.message);
    askForToken();
    view.problem(api.token ? "That token is wrong." : "This server needs its API token.");
  }
}

async function busy(action) {
  view.clear();
  $("submit").disabled = true;
  await reporting(action).finally(() => {
    $("submit").disabled = false;
    $("cancel").hidden = true;
  });
}

async function explainWait() {
  const health = await api.json("GET", "healthz").catch(() => null);
  if (health?.workers === 0 && !$("cancel").hidden && $("bar").value <= 5) {
    view.note("No worker is running. The check waits for one: start `pas2 worker`.");
  }
}

async function show(id) {
  $("cancel").hidden = false;
  const onEvent = (event) => {
    if (api.token) sessionStorage.setItem("pas2-token", api.token);
    view.progress(event);
    if (event.id === 1) explainWait();
  };
  const check = await api.follow(id, onEvent, (error) => view.note(`${error.message} Trying again.`));
  if (!check.result) return view.note("Cancelled.");
  $("query").value ||= check.result.original_query;
  view.result(check.result);
}

async function submit() {
  const given = (id) => ($(id).value.trim() ? $(id).value : null);
  const { id } = await api.json("POST", "v1/checks", {
    query: $("query").value,
    n_paraphrases: $("count").valueAsNumber,
    response: given("response"),
    context: given("context"),
  });
  history.replaceState(null, "", `#${id}`);
  await show(id);
}

const showAddressed = () => shownId() && !$("submit").disabled && busy(() => show(shownId()));

$("form").addEventListener("submit", (event) => {
  event.preventDefault();
  if (!$("submit").disabled) busy(submit);
});
$("query").addEventListener("keydown", (event) => {
  if (event.key === "Enter" && !event.shiftKey && !event.isComposing) {
    event.preventDefault();
    $("form").requestSubmit();
  }
});
$("cancel").addEventListener("click", () =>
  reporting(() => api.call("POST", `v1/checks/${shownId()}/cancel`)),
);
// Someone who followed a link to a check has typed no question.
$("token").addEventListener("change", () => $("query").value || showAddressed());
addEventListener("hashchange", showAddressed);

$("token").value = sessionStorage.getItem("pas2-token") ?? "";
showAddressed();
// The OpenAPI document says whether there is a token, so the field is there before it is missed.
api.json("GET", "openapi.json").then(
  (openapi) => ($("access").hidden &&= !openapi.components.securitySchemes),
  () => {},
);
