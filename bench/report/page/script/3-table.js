// Every table: sorted by the address, with its headings in view, and exported as it is shown.

/**
 * A column has a `head`, and an `entry` that gives a row's { text, value, node, bold, heat, target }. It sorts by
 * `value`, or else by `text`, and first downwards unless it is `rising`. A `picture` is neither sorted nor exported.
 */
function table({ title, columns, rows, notes = [], tools, legend, kind = "", sorts = true, isOwn = () => false }) {
  const [, order, sortedId] = address().get("sort")?.match(/^(up|down)-(.*)$/s) ?? [];
  const idOf = (column) => column.id ?? column.head;
  const at = columns.findIndex((column) => idOf(column) === sortedId && sorts && !column.picture);
  let body = rows.map((row) => Object.assign(columns.map((column) => column.entry(row) ?? { text: GAP }), { own: isOwn(row) }));
  if (at >= 0) {
    const value = (entries) => (columns[at].words ? entries[at].text.toLowerCase() : entries[at].value);
    const known = sortedBy(body.filter((entries) => value(entries) != null), value);
    body = [...(order === "down" ? known.reverse() : known), ...body.filter((entries) => value(entries) == null)];
  }

  const heading = (column, index) => {
    const next = (index === at ? order === "down" : column.rising || column.words) ? "up" : "down";
    const sort = h("button", { type: "button", "data-key": `sort-${title}-${idOf(column)}`, onclick: () => amend({ sort: `${next}-${idOf(column)}` }) }, column.head);
    const state = index === at && (order === "up" ? "ascending" : "descending");
    return h("th", { scope: "col", class: classOf(column), "aria-sort": state }, column.picture ?? (sorts ? sort : column.head), column.under && h("small", null, column.under));
  };
  const classOf = (column) => (column.picture ? "picture" : column.words ? "words" : null);
  const cell = (entry, index) => {
    const content = entry.bold ? h("b", null, entry.node ?? entry.text) : entry.node ?? entry.text;
    const attributes = { scope: !index && "row", class: classOf(columns[index]), style: entry.heat != null && `--heat: ${entry.heat}` };
    const opener = entry.target && h("a.opens", { href: entry.target, "data-key": entry.target, tabindex: -1 }, content);
    return h(index ? "td" : "th", attributes, opener || content);
  };
  const element = h("table", { "aria-label": title, onkeydown: moveByArrows },
    h("thead", null, h("tr", null, columns.map(heading))),
    h("tbody", null, body.map((entries) => h("tr", { class: entries.own && "own" }, entries.map(cell)))));
  element.querySelector(".opens")?.removeAttribute("tabindex");

  const kept = (items) => items.filter((_, index) => !columns[index].picture);
  const marks = Object.keys(MARKS).filter((sign) => sign.length === 1 && body.flat().some((entry) => entry.text?.endsWith(sign)));
  const shown = { title, columns: kept(columns), body: body.map(kept), notes: [...marks.map((sign) => MARKS[sign].join(" ")), ...notes] };
  const save = (text, extension, write) => h("button", { type: "button", onclick: () => download(title, extension, write(shown)) }, text);
  return h("section.table", { "data-kind": kind },
    h("div.tools", null, tools, h("div.exports", { role: "group", "aria-label": "Export" }, save("CSV", "csv", csv), save("LaTeX", "tex", latex))),
    legend,
    rows.length ? h("div.scroll", { tabindex: 0, role: "region", "aria-label": title }, element) : h("p.empty", null, "No method matches the filters."),
    notesList(notes));
}

/** A table's scores are one stop for the tab key, and the arrows move among them. */
function moveByArrows(event) {
  const [down, right] = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] }[event.key] ?? [];
  if (down === undefined || !event.target.matches(".opens")) return;
  event.preventDefault();
  let cell = event.target.parentElement;
  do cell = event.currentTarget.rows[cell.parentElement.rowIndex + down]?.cells[cell.cellIndex + right];
  while (cell && !cell.querySelector(".opens"));
  cell?.querySelector(".opens").focus();
}

const number = (value, text) => (value == null ? null : { value, text: text ?? whole(value) });
const methodColumn = (methodOf, more = () => "") => ({
  head: "Method",
  words: true,
  entry: (row) => ({
    text: [label(methodOf(row)), more(row)].filter(Boolean).join(", "),
    node: [methodName(methodOf(row)), more(row) && h("small", null, more(row))],
  }),
});

/** A table that the report laid out, such as one beside published values. Its first `words` columns are text. */
function laidOut({ title, header, rows, notes }, { words = 1, node = () => null, ...options } = {}) {
  const columns = header.map((head, index) => ({
    head: head.replace("\n", " "),
    under: SCENARIOS.has(head) && scenarioLink(head),
    words: index < words,
    entry: ({ texts, bold }) => {
      const [text, value] = [texts[index], parseFloat(texts[index])];
      return { text, value: Number.isNaN(value) ? null : value, bold: bold.includes(index), node: node(text, index) };
    },
  }));
  return table({ title, columns, rows, notes, isOwn: (row) => row.own, ...options });
}
