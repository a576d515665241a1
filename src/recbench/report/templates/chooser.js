"use strict";
// Shows verdicts that were worked out beforehand. Names only ever become text nodes.
const data = JSON.parse(document.getElementById("duels").textContent);
const [model, rival, answer, reasons, table, legend] = ["model", "rival", "answer", "reasons", "conditions", "legend"]
  .map((id) => document.getElementById(id));
const DECIDED = ["holds", "reversed", "equivalent"];
const UNTESTED = ["ahead", "behind", "tied"];

function add(parent, tag, text, className) {
  const element = Object.assign(document.createElement(tag), { className: className ?? "" });
  // A long name may wrap between its parameters.
  text.split(/(?<=,)(?=\D)|(?=\[)/).forEach((part, at) => {
    if (at) element.append(document.createElement("wbr"));
    element.append(part);
  });
  return parent.appendChild(element);
}

// Numbers arrive as text, already rounded, and are empty where there is none.
function negated(text) {
  return text.replace(/^[+-]/, (sign) => (sign === "+" ? "-" : "+"));
}

function rowsOf(a, b) {
  const duel = data.duels[`${a} ${b}`];
  return (duel.rows ?? data.duels[`${b} ${a}`].rows).map((text, at) => {
    const [condition, score, other, ...gaps] = text.split(" ");
    const [gap, low, high, least, most] = duel.rows ? gaps : [0, 2, 1, 4, 3].map((place) => negated(gaps[place]));
    const scores = duel.rows ? [score, other] : [other, score];
    return { condition, scores, gap, low, high, least, most, verdict: data.verdicts[duel.verdicts[at]], seeds: duel.seeds[at] };
  });
}

function drawInterval(cell, row, low, high) {
  const plot = add(cell, "div", "", "plot");
  const share = (size) => `${100 * size / (high - low || 1)}%`;
  add(plot, "i", "", "zero").style.left = share(-low);
  if (row.low) {
    Object.assign(add(plot, "i", "", "bar").style, { left: share(row.low - low), width: share(row.high - row.low) });
  }
  add(plot, "i", "", "dot").style.left = share(row.gap - low);
}

function fillTable(rows, names) {
  const low = rows.reduce((least, row) => Math.min(least, row.low || row.gap), 0);
  const high = rows.reduce((most, row) => Math.max(most, row.high || row.gap), 0);
  const range = (from, to) => (from ? `${from} to ${to}` : "");
  // A column, and what the caption says of it, appear only where some row has a value.
  const optional = [
    ["interval", (row) => range(row.low, row.high),
      `The interval is for 95%, and each row has its own test. Equivalent means that the 90% interval lies within ${data.margin} of the second model's score.`],
    ["single seeds", (row) => range(row.least, row.most), "Single seeds gives the smallest and the largest gap of one replicate."],
    ["seeds needed", (row) => (row.seeds < 0 ? "more users" : row.seeds ? row.seeds.toLocaleString("en") : ""),
      `Seeds needed estimates how many seeds in all would detect a gap of ${data.margin} with 80% power.`],
  ].filter(([, text]) => rows.some(text));
  const head = table.createTHead().insertRow();
  [data.axes, "verdict"].forEach((text) => add(head, "th", text, "words"));
  [...names, "gap", "", ...optional.map(([title]) => title)].forEach((text) => add(head, "th", text));
  const body = table.createTBody();
  for (const row of rows) {
    const line = add(body, "tr", "");
    const verdict = UNTESTED.includes(row.verdict) ? `${row.verdict}, not tested` : row.verdict;
    const look = DECIDED.includes(verdict) ? verdict : "untold";
    add(line, "td", data.conditions[row.condition], "words");
    add(line, "td", verdict, `words ${look}`);
    [...row.scores, row.gap].forEach((text) => add(line, "td", text));
    drawInterval(add(line, "td", "", look), row, low, high);
    optional.forEach(([, text]) => add(line, "td", text(row)));
  }
  // On paper the type shrinks until every column fits. The first one wraps, and so do the headings.
  const widths = [...head.cells].map((cell, at) => Math.max(
    Math.min(12, Math.max(...cell.textContent.split(" ").map((word) => word.length))),
    ...[...body.rows].map((line) => Math.min(at ? 99 : 30, line.cells[at].textContent.length)),
  ));
  table.style.setProperty("--characters", widths.reduce((sum, width) => sum + width + 2, 11));
  legend.textContent = ["A positive gap favours the first model.", ...optional.map((column) => column[2]), data.offered].join(" ");
}

function show() {
  const [a, b] = [model.value, rival.value];
  const duel = data.duels[`${a} ${b}`];
  answer.textContent = duel?.answer ?? "";
  reasons.textContent = duel?.text
    ?? (a === b ? "Choose two different models." : "These two were not judged. Ask for them with --claim.");
  table.replaceChildren();
  legend.replaceChildren();
  const rows = duel ? rowsOf(a, b) : [];
  if (rows.length) fillTable(rows, [data.models[a], data.models[b]]);
}

[model, rival].forEach((select, side) => {
  data.models.forEach((name, index) => select.add(new Option(name, index)));
  select.value = data.first[side];
  select.addEventListener("change", show);
});
document.getElementById("chooser").hidden = false;
show();
// After Back, the browser puts the reader's choices into the lists again, with no change event.
addEventListener("pageshow", () => setTimeout(show));
