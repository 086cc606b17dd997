// Sortable tables, chart keys and the copy button. Every page reads well without them.
"use strict";

const collator = new Intl.Collator(undefined, { numeric: true });

// A cell's first number. "<1%" sorts just below "1%", and ">99%" just above "99%".
function numberIn(text) {
  const nudge = { "<": -0.5, ">": 0.5 }[text[0]] ?? 0;
  return parseFloat(text.replace(/[,<>]/g, "")) + nudge;
}

function sortBy(table, header) {
  const numeric = header.classList.contains("n");
  const was = header.getAttribute("aria-sort");
  const descending = was ? was === "ascending" : numeric && header.cellIndex > 0;
  for (const other of header.parentElement.cells) other.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", descending ? "descending" : "ascending");

  const text = (row) => row.cells[header.cellIndex].textContent.trim();
  const compare = numeric ? (a, b) => numberIn(a) - numberIn(b) : collator.compare;
  const rows = [...table.tBodies[0].rows];
  const filled = rows.filter(text);
  filled.sort((a, b) => compare(text(a), text(b)) * (descending ? -1 : 1));
  table.tBodies[0].append(...filled, ...rows.filter((row) => !text(row)));
}

for (const header of document.querySelectorAll(".sortable thead th")) {
  const button = document.createElement("button");
  button.textContent = header.textContent;
  header.replaceChildren(button);
  header.addEventListener("click", () => sortBy(header.closest("table"), header));
}

// Stretches the lines that are shown over the chart's height, and relabels its grid to match.
function zoom(chart) {
  const canvas = chart.querySelector(".canvas");
  const boxes = [...canvas.querySelectorAll(".series:not(.off) polyline")].map((l) => l.getBBox());
  const from = Math.min(...boxes.map((box) => box.y));
  const span = Math.max(...boxes.map((box) => box.y + box.height)) - from;
  const zoomed = span > 1 && span < 600;
  const [start, height] = zoomed ? [from - span / 10, span * 1.2] : [0, 1000];
  canvas.setAttribute("viewBox", `0 ${start} 1000 ${height}`);

  const [top, bottom] = [Number(canvas.dataset.top), Number(canvas.dataset.bottom)];
  for (const label of chart.querySelectorAll(".level")) {
    const depth = start + (height * parseFloat(label.getAttribute("y"))) / 100;
    const value = top + ((bottom - top) * depth) / 1000;
    label.dataset.whole ??= label.textContent;
    const figures = value.toLocaleString("en", { maximumSignificantDigits: 4 });
    label.textContent = zoomed ? figures : label.dataset.whole;
  }
}

for (const chart of document.querySelectorAll(".lines")) {
  const series = chart.querySelectorAll(".series");
  chart.querySelectorAll(".key button").forEach((button, place) => {
    button.addEventListener("click", () => {
      button.setAttribute("aria-pressed", !series[place].classList.toggle("off"));
      zoom(chart);
    });
  });
}

for (const command of navigator.clipboard ? document.querySelectorAll(".command") : []) {
  const button = document.createElement("button");
  button.className = "button";
  button.textContent = "Copy";
  button.addEventListener("click", async () => {
    await navigator.clipboard.writeText(command.textContent);
    button.textContent = "Copied";
  });
  command.after(button);
}
