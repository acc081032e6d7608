// A table as CSV or LaTeX. In both, a name stays text.

const headingText = (column) => [column.head, column.unit].filter(Boolean).join(", ");

function csv({ columns, body }) {
  const field = (text) => {
    if (/^[+-]?[\d,.]+(e[+-]?\d+)?$/.test(text)) return text.replace(/^\+|,/g, "");
    const safe = text === GAP ? "" : text.replace(/\s+/g, " ").replace(/^ ?[=+@-]/, "'$&"); // a spreadsheet would run it
    return /[",]/.test(safe) ? `"${safe.replaceAll('"', '""')}"` : safe;
  };
  const lines = [columns.map(headingText), ...body.map((entries) => entries.map((entry) => entry.text))];
  return lines.map((line) => `${line.map(field).join(",")}\n`).join("");
}

/** The table in parts that each fit on a page. */
function latex(table) {
  const { rows } = DATA.latex;
  return Array.from({ length: Math.ceil(table.body.length / rows) || 1 }, (_, part) =>
    latexFloat({ ...table, title: part ? `${table.title} (continued)` : table.title, body: table.body.slice(part * rows, (part + 1) * rows) })).join("\n");
}

function latexFloat({ title, columns, body, notes }) {
  const set = (text) => [...text].map((character) => DATA.latex.characters[character] ?? character).join("");
  const cell = ({ text, bold }, index) => {
    const shown = columns[index].words ? set(text) : set(text).replace(/(?<![\w-])-(?=\d)/g, "$$-$$"); // a hyphen is easily missed in print
    return bold ? `\\textbf{${shown}}` : shown;
  };
  const line = (texts) => `${texts.join(" & ")} \\\\`;
  const heading = (column) => {
    const lines = headingText(column).match(/\S.{0,13}(?=\s|$)|\S+/g) ?? [];
    return `\\shortstack[${column.words ? "l" : "r"}]{${lines.map(set).join("\\\\")}}`;
  };
  return [
    "% Needs booktabs and graphicx.",
    "\\begin{table*}[htbp]",
    `\\caption{${set(title)}}`,
    "\\smallskip\\centering\\scriptsize\\setlength{\\tabcolsep}{3pt}",
    `\\sbox0{\\begin{tabular}{${columns.map((column) => (column.words ? "l" : "r")).join("")}}`,
    "\\toprule",
    line(columns.map(heading)),
    "\\midrule",
    ...body.map((entries) => line(entries.map(cell))),
    "\\bottomrule",
    "\\end{tabular}}",
    "\\ifdim\\wd0>\\linewidth\\resizebox{\\linewidth}{!}{\\usebox0}\\else\\usebox0\\fi\\par\\smallskip\\raggedright",
    ...notes.map((note) => `${set(note)}\\par`),
    "\\end{table*}\n",
  ].join("\n");
}

function download(title, extension, text) {
  const name = title.toLowerCase().replace(/[^a-z0-9]+/g, "-").slice(0, 80);
  const target = URL.createObjectURL(new Blob([text], { type: "text/plain;charset=utf-8" }));
  h("a", { href: target, download: `${name}.${extension}` }).click();
  URL.revokeObjectURL(target);
}
