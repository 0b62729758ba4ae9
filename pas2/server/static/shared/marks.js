// Marks stretches of a text. Offsets count code points, where a JavaScript string counts UTF-16
// units, so a text is always cut as an array of code points.

import { make } from "./dom.js";
import { markdownView } from "./markdown.js";

/**
 * Cuts `points[from:to]` at `spans`, which are sorted by their start. Returns [start, end, span]
 * for each piece, with no span between the marks. Where two spans overlap, the earlier one wins.
 */
function cutAt(spans, from, to) {
  const pieces = [];
  let position = from;
  for (const span of spans) {
    const [start, end] = [Math.max(span.start, position), Math.min(span.end, to)];
    if (start >= end) continue;
    pieces.push([position, start], [start, end, span]);
    position = end;
  }
  return [...pieces, [position, to]];
}

const inOrder = (spans) => spans.toSorted((a, b) => a.start - b.start);

/** Draws a stretch. A quote may lie inside a claim, or cross its edge. */
function marker(quotes, claims, wrap) {
  const [sortedQuotes, sortedClaims] = [inOrder(quotes), inOrder(claims)];
  return (from, to, words) => cutAt(sortedClaims, from, to).map(([first, last, claim]) => {
    const nodes = cutAt(sortedQuotes, first, last).map(([start, end, quote]) => {
      // A quote that fills its claim singles nothing out, and must not hide the claim's colour.
      const className = start === first && end === last ? "whole" : "";
      return quote ? make("mark", className, words(start, end)) : words(start, end);
    });
    return claim ? wrap(claim, nodes) : nodes;
  });
}

/** `text` as it is, with each of `quotes` in a <mark>. */
export function marked(text, quotes) {
  const points = Array.from(text);
  return marker(quotes, [])(0, points.length, (start, end) => points.slice(start, end).join(""));
}

/** The same for markdown. Each piece of one of `claims` goes through `wrap(claim, nodes)`. */
export const markedAnswer = (text, quotes, claims = [], wrap = null) => markdownView(text, marker(quotes, claims, wrap));
