// Claims with their verdicts, and figures: the paper's, and those of a user's suite. Also the page's own manual.

const SECTIONS = DATA.sections.filter(({ claims, figures }) => claims || Object.keys(figures).some((name) => DATA.figures[name]));
const VERDICTS = ["holds", "does not hold", "cannot tell"];

function sectionView({ title, lead, paragraphs, claims, file, figures, tables }) {
  const [drawn, absent] = [true, false].map((wanted) => Object.keys(figures).filter((name) => Object.hasOwn(DATA.figures, name) === wanted));
  const figure = (name) => {
    const { source, caption, wide } = DATA.figures[name];
    const image = h("img", { src: source, alt: `${figures[name]}, described in its caption` });
    return h("figure", { class: wide && "wide" }, h("div", { tabindex: wide && 0 }, image), h("figcaption", null, h("b", null, `${figures[name]}. `), caption));
  };
  return [
    h("h1", null, title),
    h("p.lead", null, lead),
    paragraphs.length > 0 && h("details.prose", null, h("summary", null, "What a verdict does and does not say"), paragraphs.map((text) => h("p", null, text))),
    claims && [h("h2", null, "The claims"), claimsTable(claims, file)],
    drawn.length > 0 && [h("h2", null, "The figures"), h("div.gallery", null, drawn.map(figure))],
    absent.length > 0 && h("p.faint", null, `Not drawn, for lack of runs: ${absent.map((name) => figures[name]).join(", ")}.`),
    tables.filter((name) => DATA.tables[name]).map((name) => [h("h2", null, DATA.tables[name].title), filteredTable(DATA.tables[name])]),
  ];
}

function claimsTable(claims, file) {
  const verdictOf = (text) => VERDICTS.find((verdict) => text.startsWith(verdict));
  const pill = (verdict, text = verdict) => h("span.pill", { "data-verdict": verdict }, text);
  const node = (text, index) => {
    if (index === 2 || index === 3) return h("span", { "data-head": claims.header[index] }, text);
    return index === 4 ? [pill(verdictOf(text)), h("small", null, text.slice(verdictOf(text).length))] : null;
  };
  const tally = VERDICTS.map((verdict) => pill(verdict, `${verdict}: ${claims.rows.filter((row) => verdictOf(row.texts[4]) === verdict).length}`));
  const rule = "A claim holds if our 95% interval over seeds lies inside the range that it asks for, and does not hold if the interval lies outside. " +
    `“Cannot tell” is no evidence against it. Every check is in ${file}, beside this page.`;
  return [h("p.prose", null, rule), laidOut(claims, { words: 5, kind: "claims", node, tools: tally })];
}

function aboutView() {
  const about = document.getElementById("about").content.cloneNode(true);
  for (const list of about.querySelectorAll("[data-terms]")) {
    list.replaceWith(facts(Object.values({ TASKS, TRACKS, GROUPS, MARKS }[list.dataset.terms])));
  }
  for (const code of about.querySelectorAll("pre")) code.replaceWith(copyable(code.textContent));
  return about;
}
