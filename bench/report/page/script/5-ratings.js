// The leaderboard: the ratings as a table, and against time.

const RATING_VIEWS = { ratings: ["Ratings", ratingsTable], time: ["Rating against time", ratingsByTime], duel: ["Head to head", headToHead] };

function leaderboardView(view) {
  const chosen = selection();
  if (!chosen.ratings || !ratedRows(chosen.ratings).length) {
    const why = "A rating needs two methods with a score on the same split of a rated scenario. These are the scores.";
    return [filters(chosen), h("h1", null, "There are no ratings here yet."), h("p.lead", null, why), matrix(chosen)];
  }
  const tabs = Object.entries(RATING_VIEWS).map(([name, [text]]) => [name, text, viewHref(name)]);
  return [filters(chosen), answer(chosen.ratings), h("div.tabs", null, segments("View", tabs, view)), RATING_VIEWS[view][1](chosen)];
}

function ratingsTable({ ratings, boards, words, task }, rows = ratings.rows) {
  const hasGaps = boards.some((board) => rows.some((row) => !usualCell(board, row.method)));
  const tools = methodFilters(rows.map((row) => row.method));
  rows = rows.filter((row) => isShown(row.method));
  const scale = linearScale(ratedRows(ratings).flatMap((row) => row.rating).filter((value) => value != null), pageWidth() < 700 ? 3 : 9, true);
  const varies = (name) => unique(ratings.rows.map((row) => row[name])).length > 1;
  const named = (row) => {
    const rank = row.rating[0] == null ? "" : rankOf(ratings, row);
    return { text: label(row.method) + (row.developed ? "‡" : ""), node: [h("span.rank", null, rank), methodName(row.method, row.developed && mark("‡"))] };
  };
  const limits = ({ rating: [, low, high], method }) => low != null && method !== ratings.base ? number(low, `${whole(low)} to ${whole(high)}`) : null;
  const columns = [
    { head: "Method", words: true, entry: named },
    { head: "Rating", entry: ({ rating: [value] }) => (value == null ? null : { ...number(value), node: h("b", null, whole(value)) }) },
    { picture: barAxis(scale, "Rating and interval"), entry: (row) => ({ node: intervalBar(scale, 1000, row.rating, tagOf(row.method)) }) },
    rows.some(limits) && { head: "95% interval", entry: limits },
    { head: { detection: "Mean AUROC", debiasing: "Mean score", audit: "Mean AUROC" }[task], id: "mean", entry: (row) => (row.mean ? number(Number(row.mean), row.mean) : null) },
    { head: "Fit (s)", rising: true, entry: ({ seconds }) => number(seconds, seconds?.toFixed(seconds < 1 ? 2 : 1)) },
    varies("sets") && { head: "Data sets", entry: (row) => number(row.sets) },
    varies("unfinished") && { head: "Runs without a score", rising: true, entry: (row) => (row.unfinished ? number(row.unfinished) : { value: 0, text: "0", node: h("span.faint", null, "0") }) },
  ];
  return table({
    title: `Ratings in ${words}`,
    kind: "fits",
    columns: columns.filter(Boolean),
    rows,
    tools,
    isOwn: (row) => METHODS.get(row.method).own,
    legend: key(rows.flatMap((row) => [tagOf(row.method), row.developed && "‡"]), `Elo scale: ${label(ratings.base)} stands at 1,000, and a lead of 400 is odds of 10 to 1`,
      hasGaps && "Not all ran on every scenario, so the means are of unlike things"),
    notes: [`Data sets: ${ratings.dataSets.join(", ")}.`, ...ratings.notes],
  });
}

function ratingsByTime(chosen) {
  const rows = ratedRows(chosen.ratings).filter((row) => row.seconds != null).map((row) => ({ ...row, time: Math.max(row.seconds, 0.001) }));
  if (!rows.length) return h("p.empty", null, "These records hold no times.");
  const methods = rows.map((row) => row.method);
  const [picked, width] = [picks(methods), pageWidth()];
  const front = sortedBy(rows.filter((row) => !rows.some((other) => other.time <= row.time && other.rating[0] > row.rating[0])), (row) => row.time);
  const heights = rows.flatMap((row) => (picked.includes(row.method) ? row.rating : row.rating[0])).filter((value) => value != null);
  const frame = { width, height: 480, across: logScale(rows.map((row) => row.time)), up: linearScale(heights, 9) };
  const words = { title: "Rating against the time of a fit", xName: "Processor seconds for one fit (log scale)", yName: "Rating" };
  const figure = plot({ ...frame, ...words }, (x, y, box) => {
    const taken = rows.map((row) => [x(row.time) - 4, y(row.rating[0]) - 4, 8, 8]);
    const point = (row) => {
      const [slot, cx, cy, [rating, low, high]] = [picked.indexOf(row.method), x(row.time), y(row.rating[0]), row.rating];
      const place = freePlace(label(row.method), cx, cy, taken, box, slot >= 0, front.includes(row));
      return svg("g", { class: slot < 0 ? "point" : "point picked", style: slot >= 0 && pickStyle(slot) },
        svg("title", null, `${label(row.method)}: ${whole(rating)}, ${duration(row.seconds)}`),
        slot >= 0 && low != null && svg("path", { d: `M${cx} ${y(low)}V${y(high)}` }),
        svg("circle", { cx, cy, r: slot < 0 ? 4 : 6.5 }),
        place && svg("text", place, label(row.method)));
    };
    const steps = front.map((row, index) => `${index ? "H" : "M"}${x(row.time)}${index ? "V" : " "}${y(row.rating[0])}`).join("");
    const order = sortedBy(rows, (row) => -2 * picked.includes(row.method) - front.includes(row));
    return [svg("path", { class: "front", d: `${steps}H${box.right}` }), order.map(point).reverse()];
  });
  const caption = "Up and to the left is better. The dashed line is the best rating within each time, and upright bars are 95% intervals. "
    + "Processors differ in speed, so allow for that beside a method that ran on another machine.";
  const onFront = chosen.ratings.rows.filter((row) => front.some((other) => other.method === row.method));
  return [
    picker(methods, picked),
    h("figure", null, figure, h("figcaption", null, caption)),
    h("h2", null, "The methods that no quicker one beats"),
    ratingsTable({ ...chosen, words: `${chosen.words}: those that no quicker method beats` }, onFront),
  ];
}

/** Where a point's name fits without covering another name or a point. One that `must` be named always gets a place. */
function freePlace(text, x, y, taken, box, must, onLine) {
  const ruler = h("canvas").getContext("2d");
  ruler.font = `${must ? 600 : 400} 12px ${getComputedStyle(document.body).fontFamily}`; // as the plot's style
  const width = ruler.measureText(text).width + 3; // and a gap
  const corners = [[9, -7], [-9 - width, -7], [6, -21], [-6 - width, -21], [6, 7], [-6 - width, 7]].slice(onLine ? 2 : 0).map(([dx, dy]) => [x + dx, y + dy]);
  const inside = corners.filter(([left]) => left >= box.left && left + width <= box.right + 14);
  const isFree = ([left, top]) => taken.every(([l, t, w, tall]) => left > l + w || l > left + width || top > t + tall || t > top + 13);
  const corner = inside.find(isFree) ?? (must ? inside[0] : undefined);
  if (!corner) return null;
  taken.push([...corner, width, 13]);
  return corner[0] < x ? { x: corner[0] + width, y: corner[1] + 11, "text-anchor": "end" } : { x: corner[0], y: corner[1] + 11 };
}
