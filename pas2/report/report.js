// Starts the report from the data that digest.py wrote into it.

import { byId } from "../server/static/shared/dom.js";
import { filters, watchFilters } from "./filters.js";
import { showList } from "./list.js";
import { showApplied, showOverview } from "./overview.js";

const report = JSON.parse(byId("data").textContent);
const everyCheck = report.checks.map(([verdict, score, id, query, codes, card, faults]) => (
  { verdict: report.order[verdict], score, id, query, codes, card, faults }
));

showOverview(report);
watchFilters(() => {
  showApplied();
  showList(everyCheck, report.rows, filters());
});
