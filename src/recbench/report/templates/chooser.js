"use strict";
// Shows verdicts that were worked out beforehand. Names only ever become text nodes.
const data = JSON.parse(document.getElementById("duels").textContent);
const [model, rival, answer, reasons, table] = ["model", "rival", "answer", "reasons", "conditions"]
  .map((id) => document.getElementById(id));
const VERDICTS = new Map([[1, ["holds", "holds"]], [-1, ["reversed", "reversed"]], [0, ["cannot be told", "untold"]]]);

function add(parent, tag, text, className) {
  return parent.appendChild(Object.assign(document.createElement(tag), { textContent: text, className: className ?? "" }));
}

function rowsOf(a, b) {
  const own = data.duels[`${a} ${b}`].rows;
  return (own ?? data.duels[`${b} ${a}`].rows).map(([condition, side, replicates, score, other, gap, margin, least, most]) =>
    own ? { condition, replicates, margin, side, score, other, gap, least, most }
      : { condition, replicates, margin, side: -side, score: other, other: score, gap: -gap, least: -most, most: -least });
}

function drawInterval(cell, row, low, high) {
  const plot = add(cell, "div", "", "plot");
  const share = (size) => `${100 * size / (high - low || 1)}%`;
  add(plot, "i", "", "zero").style.left = share(-low);
  if (row.margin >= 0) {
    Object.assign(add(plot, "i", "", "bar").style, { left: share(row.gap - row.margin - low), width: share(2 * row.margin) });
  }
  add(plot, "i", "", "dot").style.left = share(row.gap - low);
}

function fillTable(rows, names) {
  const low = rows.reduce((least, row) => Math.min(least, row.gap - Math.max(row.margin, 0)), 0);
  const high = rows.reduce((most, row) => Math.max(most, row.gap + Math.max(row.margin, 0)), 0);
  const fixed = (value) => value.toFixed(Math.abs(rows[0].score) >= 10 ? 2 : 4);
  const signed = (value) => (value > 0 ? "+" : "") + fixed(value);
  const range = (from, to) => `${signed(from)} to ${signed(to)}`;
  const replicated = rows.some((row) => row.replicates > 1);
  const head = table.createTHead().insertRow();
  [data.axes, "verdict"].forEach((text) => add(head, "th", text, "words"));
  [...names, "gap", "", "interval", ...(replicated ? ["single replicates"] : [])].forEach((text) => add(head, "th", text));
  const body = table.createTBody();
  for (const row of rows) {
    const line = add(body, "tr", "");
    const [verdict, look] = VERDICTS.get(row.side);
    add(line, "td", data.conditions[row.condition], "words");
    add(line, "td", verdict, `words ${look}`);
    [fixed(row.score), fixed(row.other), signed(row.gap)].forEach((text) => add(line, "td", text));
    drawInterval(add(line, "td", "", look), row, low, high);
    add(line, "td", row.margin < 0 ? "no per-user results" : range(row.gap - row.margin, row.gap + row.margin));
    if (replicated) add(line, "td", row.replicates > 1 ? range(row.least, row.most) : "only one");
  }
}

function show() {
  const [a, b] = [model.value, rival.value];
  const duel = data.duels[`${a} ${b}`];
  answer.textContent = duel?.answer ?? "";
  reasons.textContent = duel?.text.join(" ")
    ?? (a === b ? "Choose two different models." : "These two were not judged. Ask for them with --claim.");
  table.replaceChildren();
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
