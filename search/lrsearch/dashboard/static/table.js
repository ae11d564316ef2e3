// Lays out the table of trials from its rows of text, and sorts it.
"use strict";

const FIRST_ROWS = 50;
const tables = new WeakMap();

function made(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

// Numbers by their value, and what has none last, in either direction.
function sortedRows(rows, { column, direction }) {
  const rank = (text) => (text === "–" ? 2 : Number.isNaN(Number(text)) ? 1 : 0);
  return [...rows].sort(({ [column]: a }, { [column]: b }) =>
    rank(a) - rank(b) || direction * (rank(a) ? a.localeCompare(b) : Number(a) - Number(b)));
}

function drawTable(holder) {
  const state = tables.get(holder);
  const { columns, rows } = JSON.parse(state.source);
  const change = (changes) => () => {
    Object.assign(state, changes);
    drawTable(holder);
  };
  const headings = columns.map(([title, isNumber], column) => {
    const isSorted = column === state.column;
    const onclick = change({ column, direction: isSorted ? -state.direction : 1 });
    const button = made("button", { type: "button", id: `sort-${column}`, onclick }, title);
    const heading = made("th", { scope: "col", className: isNumber ? "number" : "" }, button);
    if (isSorted) heading.setAttribute("aria-sort", state.direction > 0 ? "ascending" : "descending");
    return heading;
  });
  const body = sortedRows(rows, state).slice(0, state.most).map((row) => made("tr", {}, ...row.map((text, column) => {
    const link = !column && holder.dataset.link && made("a", { href: holder.dataset.link + text, id: `trial-${text}` }, text);
    const content = link || (column === row.length - 1 ? made("code", {}, text) : text);
    return made("td", { className: columns[column][1] ? "number" : "name" }, content);
  })));
  const table = made("table", {}, made("thead", {}, made("tr", {}, ...headings)), made("tbody", {}, ...body));
  const more = { type: "button", className: "button", id: "more-trials", onclick: change({ most: Infinity }) };
  const focused = holder.contains(document.activeElement) && document.activeElement.id;
  const scroller = holder.firstChild ?? holder.appendChild(made("div", { className: "scroll", id: "trial-rows", tabIndex: 0 }));
  scroller.replaceChildren(table);
  scroller.nextSibling?.remove();
  if (rows.length > state.most) holder.append(made("button", more, `Show all ${rows.length} trials`));
  if (focused) (document.getElementById(focused) ?? scroller).focus({ preventScroll: true });
}

function drawTables() {
  for (const holder of document.querySelectorAll("[data-rows]")) {
    const state = tables.get(holder) ?? { column: 0, direction: 1, most: FIRST_ROWS };
    if (state.source === holder.dataset.rows) continue;
    tables.set(holder, Object.assign(state, { source: holder.dataset.rows }));
    drawTable(holder);
  }
}
