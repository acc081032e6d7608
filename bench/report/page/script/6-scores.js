// The matrix of methods by scenarios.

const marksOf = (cells) => cells.flatMap((cell) => [...(cell.marks ?? ""), isPartial(cell) && "!", isDeclined(cell) && "declined"]);
const endings = (cell) => Object.values(cell.trouble ?? {}).map((index) => DATA.texts[index].match(/^(failed|declined):/)?.[1] ?? "undefined");
const seedsOf = (cell) => DATA.texts[cell.seeds].split(" ");
const isPartial = (cell) => cell.values.split("|").some((values) => values.split(" ").slice(4).includes(GAP));
const isDeclined = (cell) => endings(cell).filter((ending) => ending === "declined").length === seedsOf(cell).length;
const hasRatios = (boards, board) => boards.some((other) => other !== board && other.scenario === board.scenario);

/** A score that opens its seeds. */
function scoreEntry(board, cell, measure, withSpread = false) {
  if (!cell) return null;
  const [score, target] = [scoreOf(cell, measure), cellTarget(board, cell)];
  if (!score) return cell.trouble ? { text: endings(cell)[0], note: endings(cell)[0], node: h("small", null, endings(cell)[0]), target } : null;
  const [marks, spread] = [(cell.marks ?? "") + (score.whole ? "" : "!"), withSpread && score.sd !== GAP ? ` ± ${score.sd}` : ""];
  const node = [score.text, spread && h("span.spread", null, spread), marks && h("sup", null, marks)];
  return { ...printed(score.text + spread + marks), node, target, bold: isBest(board, cell, measure) };
}

const scenarioColumn = (boards) => ({
  head: "Scenario",
  words: true,
  entry: ({ board }) => {
    const ratio = hasRatios(boards, board) ? `, ratio ${Number(board.ratio)}` : "";
    return { text: SCENARIOS.get(board.scenario).title + ratio, node: [scenarioLink(board.scenario), ratio] };
  },
});

/** A column of scores, shaded from its worst competitor to its best. */
function scoreColumn(board, measure, rows, cellOf, withSpread) {
  const merit = (value) => measure.sign * (measure.name === TIME ? Math.log(value + 0.01) : value);
  const merits = rows.filter((row) => competes(row.method)).map((row) => scoreOf(cellOf(row), measure)).filter(Boolean).map((score) => merit(score.value));
  const [worst, best] = [Math.min(...merits), Math.max(...merits)];
  const entry = (row) => {
    const found = scoreEntry(board, cellOf(row), measure, withSpread);
    return found?.value == null || worst >= best ? found : { ...found, heat: clamped((merit(found.value) - worst) / (best - worst)).toFixed(2) };
  };
  return { rising: measure.sign < 0, entry };
}

/** A row for each method, and for each of its backbones and variants if the reader asks. Also the toggles that ask. */
function scoreRows(boards, methods) {
  const [byNet, withVariants] = [address().has("backbones"), address().has("variants")];
  const cells = boards.flatMap((board) => board.cells);
  const rows = shownOf(methods).flatMap((method) => {
    const own = cells.filter((cell) => cell.method === method && (withVariants || !cell.variant));
    const kinds = new Map(own.map(({ net, variant }) => [`${byNet && net} ${variant}`, { method, variant, net: byNet ? net : undefined }]));
    return sortedBy(kinds.values(), (row) => Boolean(row.variant));
  });
  const cellOf = (board, { method, net, variant }) =>
    byNet ? board.cells.find((cell) => cell.method === method && cell.net === net && cell.variant === variant) : usualCell(board, method, variant);
  const cellsOf = (row) => boards.map((board) => cellOf(board, row)).filter(Boolean);
  const declining = rows.filter((row) => cellsOf(row).every(isDeclined));
  const hasNets = boards.some((board) => board.cells.some((cell) => cell !== usualCell(board, cell.method, cell.variant)));
  const nets = unique(rows.flatMap(cellsOf).map((cell) => cell.net)).filter(Boolean);
  return {
    rows: rows.filter((row) => !declining.includes(row)),
    cellOf,
    marks: [...rows.flatMap((row) => tagsOf(row.method)), ...marksOf(rows.filter((row) => !declining.includes(row)).flatMap(cellsOf))],
    first: methodColumn((row) => row.method, (row) => [row.net, row.variant].filter(Boolean).join(", ")),
    toggles: [hasNets && toggle("backbones", "Every backbone"), cells.some((cell) => cell.variant) && toggle("variants", "Ablations and sweeps")],
    declined: declining.length ? [`Declined every run here: ${listed(unique(declining.map((row) => label(row.method))), 99)}.`] : [],
    nets: nets.length && !byNet ? [`The neural classifiers' backbone is ${nets.join(" or ")}.`] : [],
  };
}

function matrix(chosen) {
  const main = mainBoards(chosen.boards);
  const boards = address().has("ratios") ? chosen.boards : main;
  const { metric } = chosen;
  const { rows, cellOf, marks, first, toggles, declined, nets } = scoreRows(boards, chosen.methods);
  const measures = boards.map((board) => measureOf(board, metric));
  const ratios = unique(boards.map((board) => Number(board.ratio)));
  const hasDomains = unique(boards.map((board) => board.domain)).length > 1;
  const columns = boards.map((board, index) => {
    const unit = [board.synthetic && "synthetic", ratios.length > 1 && `ratio ${Number(board.ratio)}`, metric === "own" && measures[index].label].filter(Boolean).join(", ");
    const { title } = SCENARIOS.get(board.scenario);
    return {
      ...scoreColumn(board, measures[index], rows, (row) => cellOf(board, row), address().has("spread")),
      head: title,
      group: hasDomains ? domainName(board.domain) : undefined,
      id: `${board.scenario} ${board.ratio}`,
      under: [scenarioLink(board.scenario, title.replace(", ", "+") === board.scenario ? "about" : board.scenario), h("br"), unit],
      unit,
    };
  });
  const average = (row) => {
    const scores = boards.map((board) => scoreOf(cellOf(board, row), measureOf(board, metric)));
    const value = scores.every((score) => score?.whole) ? mean(scores.map((score) => score.value)) : null;
    return value != null && fixed(value, metric === TIME ? 2 : 1);
  };
  const hasMean = boards.length > 1 && (metric === TIME || measures.every((measure) => measure.percent)) && rows.filter(average).length > rows.length / 2;
  const where = (note) => listed(unique(boards.filter((board) => board.caveats.includes(note)).map((board) => board.scenario)));
  const notes = unique(boards.flatMap((board) => board.caveats)).map((note) => `${DATA.texts[note]} (${where(note)})`).filter((note) => !MARKS[note[0]]);
  const direction = unique(measures.map((measure) => measure.sign)).length > 1 ? "More colour is better" : `${measures[0].sign > 0 ? "Higher" : "Lower"} is better`;
  return [
    h("p.lead", null, METRICS[metric], " Choose a score for its seeds and the command that repeats it."),
    table({
      title: `${metricName(metric, boards)} in ${chosen.words}${ratios.length > 1 ? "" : `, biased ratio ${ratios}`}`,
      kind: "matrix",
      rows,
      order: hasMean ? "Mean" : boards.length === 1 && columns[0].id,
      columns: [first, ...(hasMean ? [{ head: "Mean", rising: measures[0].sign < 0, entry: average }] : []), ...columns],
      isOwn: (row) => METHODS.get(row.method).own,
      tools: [methodFilters(chosen.methods), main.length < chosen.boards.length && toggle("ratios", "Every ratio"), toggles, toggle("spread", "± deviation")],
      legend: key(marks, `Means over seeds. ${direction}`, rows.some((row) => boards.some((board) => !cellOf(board, row))) && `${GAP} not run`,
        [h("b", null, "Bold"), " is the best mean, and no test"], ratios.length > 1 ? "Ratio: the share of outliers in training" : `Share of outliers in training: ${ratios}`),
      notes: [...declined, ...nets, ...notes, ...(hasMean ? ["The mean is of the printed scores, where a row has them all. In the mean beside a rating, related data sets weigh as one."] : [])],
    }),
  ];
}

function scoresView() {
  const chosen = selection();
  const tables = Object.entries(DATA.tables).filter(([, { task, track }]) => task === chosen.task && track === chosen.track);
  const [name, found] = tables.find(([one]) => one === address().get("table")) ?? [""];
  const options = [["", "Every scenario"], ...tables.map(([one, layout]) => [one, versionOf(layout).title])];
  const metrics = found && layoutMetrics([found]);
  const version = found && versionOf(found, metrics.metric);
  return [
    found ? filters({ ...chosen, ...metrics, options: { ...chosen.options, ...metrics.options } }, ["task", "track", "metric"]) : filters(chosen),
    h("div.headline", null, h("h1", null, version?.title ?? "Every method on every scenario"),
      tables.length > 0 && select("Table", options, name, (one) => ({ table: one || null, sort: null }))),
    found ? laidOut(version, methodFilters([...METHODS.keys()])) : matrix(chosen),
  ];
}
