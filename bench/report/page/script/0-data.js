// The files of this folder are joined in the order of their names. This one unpacks the data, and names its terms.

const DATA = JSON.parse(document.getElementById("data").textContent);
const packed = Uint8Array.from(atob(DATA.packed), (character) => character.charCodeAt(0));
Object.assign(DATA, await new Response(new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate"))).json());
const byName = (items) => new Map(items.map((item, order) => [item.name, { ...item, order }]));
const [METHODS, SCENARIOS, MEASURES] = [DATA.methods, DATA.scenarios, DATA.measures].map(byName);
for (const scenario of SCENARIOS.values()) scenario.drawings = DATA.drawings[scenario.order];
const BOARDS = DATA.boards.map((board, index) => {
  const { dataSet, family, domain, group } = SCENARIOS.get(board.scenario);
  const cells = (indices) => indices.map((place) => DATA.cells[place]);
  return { ...board, index, dataSet, family, domain, group, cells: cells(board.cells), best: board.best.map(cells) };
});
const [GAP, TIME] = ["–", "fit_seconds"];

const TASKS = {
  detection: ["Detection", "Spot test graphs that are out of distribution (OOD)."],
  debiasing: ["Debiasing", "Win back what outliers or wrong labels cost. All methods train the same network."],
  prediction: ["Prediction", "Predict well from training graphs with outliers or wrong labels, with any learner."],
  audit: ["Audit", "Find the outliers and wrong labels in the training set."],
};
const TRACKS = {
  blind: ["Blind", "A method sees the training graphs and nothing else."],
  trusted: ["Trusted", "A method sees the training graphs, and a small set that is known to be clean."],
  batch: ["Batch", "A method sees the training graphs, a small clean set, and the unlabelled test graphs."],
  paper: ["Paper", "As in the GraphDE paper, a method sees a clean set, and may be told the share of outliers."],
};
const GROUPS = {
  "held-out": ["Held out", "No built-in method was designed or tuned on these."],
  development: ["Development", "Methods were designed and tuned on these."],
  all: ["All", "Held-out and development data sets count alike."],
};
const SHIFTS = Object.fromEntries(Object.entries({
  real: ["Real shifts", "The OOD graphs are real: of another time, laboratory, scaffold or class."],
  structure: ["Swapped edges"],
  attributes: ["Shuffled nodes"],
  synthetic: ["Any corruption", "The OOD graphs are corrupted ID graphs. A method could train on those, so they are rated only if you choose them."],
  "one-way": ["One-way noise"],
  uniform: ["Uniform noise"],
  doubtful: ["Doubtful labels"],
  foreign: ["Foreign graphs"],
  "real-outliers": ["Real outliers", "Labels on which two sources disagree, or the rows of another target."],
  other: ["Other outliers", "Each scenario's card says what they are."],
  all: ["Every kind of shift", "All count together."],
}).map(([name, [title, meaning]]) => [name, [title, meaning ?? DATA.shifts[name]]]));
const MARKS = {
  control: ["control", "a simple method, there to show how hard the task is"],
  oracle: ["knows the outliers", "trained without them, to show what there is to gain; it does not compete"],
  ceiling: ["knows the answers", "learns from which of the other test graphs are OOD, to show what there is to find; it does not compete"],
  own: ["yours", "your method, or your run of a published one"],
  imported: ["imported", "its scores were made elsewhere, unwatched"],
  declined: ["declined", "the method says that it cannot take this data"],
  "†": ["†", "a cap on training work shortened its schedule"],
  "‡": ["‡", "developed on this data"],
  "§": ["§", "a grid chose its setting, on validation graphs"],
  "¶": ["¶", "imported: its scores were made elsewhere, unwatched"],
  "◊": ["◊", "trained on corrupted graphs"],
  "!": ["!", "some seeds gave no score"],
};
const TOLD = ["oracle", "ceiling"]; // the roles that do not compete
const YARDSTICKS = ["control", ...TOLD];
const METRICS = {
  own: "Each scenario's own metric, on its ID test graphs.",
  balanced_accuracy: "Balanced accuracy is the mean over the classes of the share of right predictions.",
  auroc: "AUROC is the chance that an OOD graph scores above an in-distribution (ID) one. Guessing gives 50.",
  aupr_in: "AUPR-in is average precision, with ID graphs as the positives.",
  aupr_out: "AUPR-out is average precision, with OOD graphs as the positives.",
  fpr95_in: "FPR95-in is the share of OOD graphs accepted when 95% of ID graphs are.",
  fpr95_out: "FPR95-out is the share of ID graphs flagged when 95% of OOD graphs are.",
  audit_auroc: "Audit AUROC is the chance that a training outlier is doubted more than a clean graph. Guessing gives 50.",
  [TIME]: "The processor time of one fit, in seconds.",
};

const unique = (items) => [...new Set(items)];
const sortedBy = (items, key) => [...items].map((item) => [key(item), item]).sort(([a], [b]) => (a > b) - (a < b)).map(([, item]) => item);
const sum = (values) => values.reduce((total, value) => total + value, 0);
const mean = (values) => sum(values) / values.length;
const clamped = (value, low = 0, high = 1) => Math.min(high, Math.max(low, value));
const knownMean = (values) => mean(values.filter((value) => !Number.isNaN(value)));
const capitalised = (text) => text.replace(/^./, (first) => first.toUpperCase());
const inSentence = (text) => text.replace(/^[A-Z](?=[a-z])/, (first) => first.toLowerCase());
const label = (method) => METHODS.get(method).label;
const whole = (number) => number.toLocaleString("en");
const signed = (text) => (parseFloat(text) > 0 ? "+" : "") + text;
const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;
const duration = (seconds) => `${whole(Number(seconds.toPrecision(2)))} s`;
const listed = (names, most = 4) =>
  new Intl.ListFormat("en-GB").format(names.length > most ? [...names.slice(0, most - 1), `${names.length - most + 1} more`] : names);

function groupedBy(items, key) {
  const groups = new Map();
  for (const item of items) groups.get(key(item))?.push(item) ?? groups.set(key(item), [item]);
  return groups;
}

/** The function, made to work out each result once. Its arguments are numbers or names. */
function remembered(work) {
  const results = new Map();
  return (...given) => {
    const key = given.join();
    if (!results.has(key)) results.set(key, work(...given));
    return results.get(key);
  };
}

const measureOf = (board, metric) => MEASURES.get(metric === "own" || !metric ? board.metrics[0] : metric);
const isBest = (board, cell, measure) => board.best[board.metrics.indexOf(measure.name)]?.includes(cell);

/** A cell's numbers as the tables print them, or null. It is `whole` if every seed gave one. */
function scoreOf(cell, measure) {
  const [text, sd, low, high, ...seeds] = cell?.values.split("|")[measure.order]?.split(" ") ?? [];
  return text ? { text, sd, low, high, seeds, value: Number(text), whole: !seeds.includes(GAP) } : null;
}

/** Of each scenario, the board at the ratio that most methods ran at; of equals, the highest ratio. */
function mainBoards(boards) {
  const fullness = (board) => unique(board.cells.map((cell) => cell.method)).length + Number(board.ratio);
  return boards.filter((one) => !boards.some((other) => other.scenario === one.scenario && fullness(other) > fullness(one)));
}

const cellsOfMethod = (boards, method) => boards.flatMap((board) => board.cells).filter((cell) => cell.method === method && !cell.variant);

const NET_USES = new Map();
for (const { net } of DATA.cells) NET_USES.set(net, (NET_USES.get(net) ?? 0) + 1);

/** A method's cell on a board. Of several backbones, the one that these results use most. */
const usualCell = (board, method, variant) =>
  sortedBy(board.cells.filter((cell) => cell.method === method && cell.variant === variant), (cell) => -NET_USES.get(cell.net))[0];
