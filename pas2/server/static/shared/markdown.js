// An answer's markdown as elements. Only its layout is taken: HTML, links and images stay text.
// Places count code points, as the claims' offsets do.

import { make, said } from "./dom.js";

const FENCE = /^ *(```|~~~)/;
const HEADING = /^ *#{1,6} +/;
const ITEM = /^( *)(?:[-*+]|(\d{1,9})[.)]) +/;
const QUOTE = /^ *> ?/;
const TABLE_RULE = /^ *\|?( *:?-+:? *\|)+( *:?-+:?)?\s*$/;
/** Each match is an opening mark, the text, and a closing mark. */
const INLINE = {
  code: /(`)([^`\n]{1,500})(`)/g,
  strong: /(\*\*|__(?=\S+ ))([^\s*][^\n]{0,1000}?)(\1)/g,
  em: /(?<![\w*])([*_])([^\s*_][^*_\n]{0,500})(?<!\s)(\1)(?![\w*])/g,
};

/** For each place: null if it is a mark that is not shown, or else the tag that it stands in. */
function stylesOf(flat) {
  const styles = Array(flat.length).fill("");
  for (const [tag, pattern] of Object.entries(INLINE)) {
    for (const { 1: mark, 2: text, index } of flat.matchAll(pattern)) {
      const [start, end] = [index + mark.length, index + mark.length + text.length];
      if (styles[index] !== "") continue;
      for (let at = start; at < end; at++) if (styles[at] === "") styles[at] = tag;
      styles.fill(null, index, start).fill(null, end, end + mark.length);
    }
  }
  return styles;
}

function linesOf(flat) {
  let start = 0;
  return flat.split("\n").map((text) => ({ text, start, end: (start += text.length + 1) - 1 }));
}

function rowView({ text, start }, tag, draw) {
  const cells = [...text.matchAll(/(?:\\.|[^|])+/g)].filter(
    (cell) => cell[0].trim() || (cell.index && cell.index + cell[0].length < text.length));
  return make("tr", "", cells.map(({ 0: cell, index }) => said(tag, "", draw(start + index, start + index + cell.length))));
}

/** Takes the lines of one list from the front of `lines`. */
function listView(lines, draw) {
  const [, indent, first] = ITEM.exec(lines[0].text);
  const list = said(first ? "ol" : "ul", "");
  for (let item; (item = lines[0] && ITEM.exec(lines[0].text)) && item[1].length >= indent.length; ) {
    if (item[1].length > indent.length) {
      list.lastChild.append(listView(lines, draw));
    } else if (Boolean(item[2]) === Boolean(first)) {
      const { start, end } = lines.shift();
      list.append(Object.assign(make("li", "", draw(start + item[0].length, end)), first && { value: item[2] }));
    } else break;
  }
  return list;
}

/** `mark(from, to, words)` gives a stretch's nodes, and `words(from, to)` those of its text. */
export function markdownView(text, mark) {
  const points = Array.from(text);
  const flat = points.map((point) => (point.length > 1 ? "x" : point)).join("");
  const styles = stylesOf(flat);
  const words = (from, to) => {
    const runs = [];
    for (let start = from, end = from; start < to; start = end) {
      while (end < to && styles[end] === styles[start]) end++;
      const run = points.slice(start, end).join("");
      if (styles[start] !== null) runs.push(styles[start] ? make(styles[start], "", run) : run);
    }
    return runs;
  };
  const draw = (from, to) => mark(from, to, words);
  const lines = linesOf(flat);
  const take = (goesOn) => {
    const count = lines.findIndex((line, at) => !goesOn(line, at));
    return lines.splice(0, count < 0 ? lines.length : count);
  };
  const isTable = (at) => lines[at].text.includes("|") && TABLE_RULE.test(lines[at + 1]?.text ?? "");
  const isPlain = ({ text: line }, at) => ![FENCE, HEADING, ITEM, QUOTE].some((kind) => kind.test(line)) && !isTable(at);

  const blocks = [];
  while (lines.length) {
    const [{ text: line, start, end }] = lines;
    if (FENCE.test(line)) {
      lines.shift();
      const to = take((next) => !FENCE.test(next.text)).at(-1)?.end ?? end;
      lines.shift();
      styles.fill("", end, to);
      blocks.push(make("pre", "", draw(end + 1, to)));
    } else if (isTable(0)) {
      const [head, , ...rows] = take((next) => next.text.includes("|"));
      blocks.push(make("table", "", rowView(head, "th", draw), rows.map((row) => rowView(row, "td", draw))));
    } else if (ITEM.test(line)) {
      blocks.push(listView(lines, draw));
    } else if (HEADING.test(line) || QUOTE.test(line)) {
      const [opening] = HEADING.exec(line) ?? QUOTE.exec(line);
      blocks.push(said(opening.includes("#") ? "h4" : "blockquote", "", draw(start + opening.length, lines.shift().end)));
    } else {
      const written = take(isPlain).filter((next) => next.text.trim());
      if (written.length) blocks.push(make("p", "", draw(written[0].start, written.at(-1).end)));
    }
  }
  return blocks;
}
