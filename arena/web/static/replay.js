// The replay viewer. The format of its data is described in replay_frames.py.
"use strict";

const byId = (id) => document.getElementById(id);
const replay = JSON.parse(byId("frames").textContent);
const [slider, picture, moveList, playButton] = ["slider", "picture", "moves", "play"].map(byId);
const labels = [...document.querySelectorAll("h1 .agent")].map((link) => link.textContent);
const MILLISECONDS_A_FRAME = 250;

// Edits are line numbers, and ranges of the lines of the frame before.
function edited(before, edits, lines) {
  return edits.flatMap((edit) => (Array.isArray(edit) ? before.slice(...edit) : lines[edit]));
}

const frames = [];
for (const [step, round, moves, totals, pictureEdits, textEdits] of replay.frames) {
  const before = frames.at(-1);
  const drawing = edited(before?.drawing, pictureEdits, replay.pictures);
  const text = edited(before?.text, textEdits, replay.texts);
  frames.push({ step, round, moves, totals, drawing, text, jump: step > before?.step + 1 });
}
const last = frames.length - 1;
let current = 0;
let timer = null;

function element(tag, text) {
  const made = document.createElement(tag);
  made.textContent = text;
  return made;
}

function place({ step, round }) {
  const [steps, rounds] = [replay.steps, frames[last].round].map((n) => n.toLocaleString("en"));
  const inRound = `Round ${round.toLocaleString("en")} of ${rounds}`;
  if (frames[last].round === 1) return `Step ${step.toLocaleString("en")} of ${steps}`;
  return steps === rounds ? inRound : `${inRound}, step ${step.toLocaleString("en")}`;
}

function show(index) {
  moveList.children[current].removeAttribute("aria-current");
  slider.value = current = Math.max(0, Math.min(last, index));
  const frame = frames[current];

  picture.hidden = !frame.drawing.length;
  byId("text").hidden = !picture.hidden;
  byId("text").textContent = frame.text.join("\n");
  if (!picture.hidden) {
    picture.src = `data:image/svg+xml,${encodeURIComponent(frame.drawing.join("\n"))}`;
  }

  const moves = frame.moves.flatMap((move, seat) => (move === null ? [] : `${labels[seat]}: ${move}`));
  byId("caption").replaceChildren(element("b", place(frame)), " ", moves.join(", "));
  slider.setAttribute("aria-valuetext", place(frame));
  document.querySelectorAll(".total").forEach((cell, seat) => (cell.textContent = frame.totals[seat]));
  for (const cursor of document.querySelectorAll(".cursor")) {
    const columns = cursor.ownerSVGElement.viewBox.baseVal.width;
    cursor.setAttribute("transform", `translate(${(columns * frame.step) / replay.steps - 0.5})`);
  }
  const row = moveList.children[current];
  row.setAttribute("aria-current", "step");
  moveList.scrollTop = row.offsetTop - (moveList.clientHeight - row.offsetHeight) / 2;
}

function pause() {
  clearInterval(timer);
  timer = null;
  playButton.setAttribute("aria-pressed", false);
}

function seek(index) {
  pause();
  show(index);
}

function togglePlay() {
  if (timer) return pause();
  if (current === last) show(0);
  timer = setInterval(() => (current < last ? show(current + 1) : pause()), MILLISECONDS_A_FRAME);
  playButton.setAttribute("aria-pressed", true);
}

frames.forEach((frame, index) => {
  const row = element("li", "");
  const moves = frame.moves.length ? frame.moves : [frame.step ? `round ${frame.round}` : "start"];
  const number = frame.moves.length ? frame.step.toLocaleString("en") : "";
  row.append(element("small", number), ...moves.map((move) => element("span", move ?? "")));
  row.classList.toggle("jump", frame.jump);
  row.addEventListener("click", () => seek(index));
  moveList.append(row);
});

for (const strip of document.querySelectorAll(".strip")) {
  strip.addEventListener("click", (event) => {
    const { left, width } = strip.getBoundingClientRect();
    const step = (replay.steps * (event.clientX - left)) / width;
    const next = frames.findIndex((frame) => frame.step >= step);
    seek(next < 0 ? last : next);
  });
}

slider.addEventListener("input", () => seek(slider.valueAsNumber));
byId("back").addEventListener("click", () => seek(current - 1));
byId("forward").addEventListener("click", () => seek(current + 1));
playButton.addEventListener("click", togglePlay);
document.addEventListener("keydown", (event) => {
  if (event.altKey || event.ctrlKey || event.metaKey) return;
  const stride = event.shiftKey ? 10 : 1;
  const goals = { ArrowLeft: current - stride, ArrowRight: current + stride, Home: 0, End: last };
  if (event.key in goals) seek(goals[event.key]);
  else if (event.key === " " && !event.target.closest("button")) togglePlay();
  else return;
  event.preventDefault();
});
// Room for the longest text, so that the controls stay put.
byId("text").style.setProperty("--lines", Math.max(...frames.map((frame) => frame.text.length)));
show(0);
