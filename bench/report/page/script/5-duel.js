// Any two methods head to head, and who beats whom among the first.

function headToHead(chosen) {
  const methods = ratedRows(chosen.ratings).map((row) => row.method);
  if (methods.length < 2) return h("p.empty", null, "Only one method has a score here.");
  const own = methods.filter((method) => METHODS.get(method).own);
  const one = [address().get("a"), ...own, ...methods].find((method) => methods.includes(method));
  const other = [address().get("b"), ...methods].find((method) => methods.includes(method) && method !== one);
  const { lead, low, high, won, lost, met } = duel(chosen.ratings, one, other);
  const verdict = low > 0 ? `${label(one)} is clearly ahead.` : high < 0 ? `${label(other)} is clearly ahead.` : "Neither is clearly ahead.";
  const interval = low == null ? "with no interval" : `with a 95% interval of ${signed(whole(low))} to ${signed(whole(high))}`;
  const options = methods.map((method) => [method, label(method)]);
  return [
    h("div.tools", null,
      select("Method", options, one, (a) => ({ a, b: a === other ? one : other })),
      select("Against", options, other, (b) => ({ b, a: b === one ? other : one }))),
    h("p.verdict", null, h("b", null, verdict),
      ` Of ${counted(met, "data set")}, ${label(one)} wins ${won} and loses ${lost}. The difference in rating is ${signed(whole(lead))}, ${interval}.`),
    differences(chosen, one, other),
    h("h2", null, "Who beats whom"),
    h("div", { onclick: ({ target }) => target.closest(".opens") && document.querySelector(".tabs").scrollIntoView() }, winGrid(chosen, methods, [one, other])),
  ];
}

function differences({ boards, words, task }, one, other) {
  const rows = boards.flatMap((board) => {
    const [measure, cells] = [measureOf(board), [one, other].map((method) => usualCell(board, method))];
    const [a, b] = cells.map((cell) => scoreOf(cell, measure));
    const gain = a && b ? Number((measure.sign * (a.value - b.value)).toPrecision(4)) : null;
    return cells.every(Boolean) ? [{ board, measure, cells, gain }] : [];
  });
  const reach = Math.max(1, ...rows.filter((row) => row.measure.percent).map((row) => Math.abs(row.gain)));
  const scale = linearScale([-reach, reach], pageWidth() < 700 ? 4 : 8, true);
  const bar = ({ gain, measure }) => gain != null && measure.percent && intervalBar(scale, 0, [gain, Math.min(gain, 0), Math.max(gain, 0)], gain < 0 && "behind");
  const side = (method, index) => ({ head: label(method), entry: (row) => ({ text: GAP, ...scoreEntry(row.board, row.cells[index], row.measure), bold: false }) });
  return table({
    title: `${label(one)} against ${label(other)} in ${words}`,
    kind: "fits",
    rows: sortedBy(rows, (row) => -(row.gain ?? -Infinity)),
    columns: [
      scenarioColumn(boards),
      { head: "Lead", entry: ({ gain, measure }) => number(gain, signed(String(measure.percent ? gain?.toFixed(1) : gain))) },
      { picture: barAxis(scale, "Lead"), entry: (row) => ({ node: bar(row) || "" }) },
      ...[one, other].map(side),
    ],
    tools: h("h2", null, "Scenario by scenario"),
    legend: key(marksOf(rows.flatMap((row) => row.cells)), `${listed(unique(rows.map((row) => row.measure.label)))}, mean over seeds`, `The lead is ${label(one)}'s`),
    notes: rows.some((row) => SCENARIOS.get(row.board.scenario).unrated.includes(task)) ? ["Some of these scenarios are outside the ratings, as their cards say."] : [],
  });
}

function winGrid({ ratings, words }, methods, pair) {
  const shown = methods.filter(isShown).filter((method, place) => place < 10 || pair.includes(method));
  const against = (other) => ({
    head: label(other),
    id: `against ${other}`,
    entry: (method) => {
      if (method === other) return { text: "" };
      const { won, lost, met, low } = duel(ratings, method, other);
      const share = met ? (met + won - lost) / (2 * met) : null;
      return { text: `${won} to ${lost}`, value: share, heat: share, bold: low > 0, target: href({ a: method, b: other }) };
    },
  });
  return table({
    title: `Data sets won and lost in ${words}`,
    kind: "matrix",
    rows: shown,
    columns: [methodColumn((method) => method), ...shown.map(against)],
    tools: methodFilters(methods),
    isOwn: (method) => METHODS.get(method).own,
    legend: key(shown.map(tagOf), "Data sets that the row wins and loses against the column", [h("b", null, "Bold"), " is a clear lead"]),
  });
}
