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

function latex({ title, columns, body, notes }) {
  const set = (text) => [...text].map((character) => DATA.latex[character] ?? character).join("");
  const line = (texts) => `${texts.join(" & ")} \\\\`;
  const heading = (column) => {
    const lines = headingText(column).match(/\S.{0,13}(?=\s|$)|\S+/g) ?? [];
    return `\\shortstack[${column.words ? "l" : "r"}]{${lines.map(set).join("\\\\")}}`;
  };
  return [
    "% Needs booktabs and graphicx.",
    "\\begin{table*}[htbp]",
    `\\caption{${set(title)}}`,
    "\\smallskip\\centering\\small",
    `\\sbox0{\\begin{tabular}{${columns.map((column) => (column.words ? "l" : "r")).join("")}}`,
    "\\toprule",
    line(columns.map(heading)),
    "\\midrule",
    ...body.map((entries) => line(entries.map(({ text, bold }) => (bold ? `\\textbf{${set(text)}}` : set(text))))),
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
