// The replay viewer. The format of its data is described in replay_frames.py.
"use strict";

const byId = (id) => document.getElementById(id);
const replay = JSON.parse(byId("frames").textContent);
const [slider, picture, moveList, playButton, speedMenu] = ["slider", "picture", "moves", "play", "speed"].map(byId);
const stepsPerSecond = Number(speedMenu.dataset.stepsPerSecond);
const seatNames = [...document.querySelectorAll("#players small")].map((name) => name.textContent);
const CHOSEN_BY = { opening: "opening: not its own choice", "stand-in": "stand-in" };

// Edits are line numbers, and ranges of the lines of the screen before.
const screens = [];
for (const edits of replay.screens) {
  const before = screens.at(-1);
  screens.push(edits.flatMap((edit) => (Array.isArray(edit) ? before.slice(...edit) : replay.lines[edit])));
}

const frames = [];
for (const [step, round, event, screen] of replay.frames) {
  const [moves, rewards, faults] = replay.events[event];
  const forfeits = faults.map(([seat, words]) => `${replay.labels[seat]} ${words}`);
  const before = frames.at(-1)?.totals ?? replay.labels.map(() => 0);
  const afterGap = replay.totals[frames.length];
  const totals = afterGap ?? before.map((total, seat) => total + (rewards[seat] ?? 0));
  frames.push({ step, round, moves, rewards, forfeits, totals, afterGap, screen: screens[screen] });
}
const last = frames.length - 1;
const rounds = frames[last].round;
const listed = []; // The index of the frame that each row of the move list shows.
let current = 0;
let animation = null;
let drawScreen = null;

function number(value, signDisplay = "auto") {
  return (value + 0).toLocaleString("en", { maximumFractionDigits: 4, signDisplay });
}

function place({ step, round, moves }) {
  if (step > replay.steps) return "The end";
  if (rounds === 1) return `Step ${number(step)} of ${number(replay.steps)}`;
  const inRound = `Round ${number(round)} of ${number(rounds)}`;
  return replay.steps === rounds || !moves.length ? inRound : `${inRound}, step ${number(step)}`;
}

// For each seat: its move, who or what really chose it, and what the step earned it.
function seatParts(frame, seat, inFull) {
  const parts = [];
  const [, name, intended, chosenBy] = frame.moves.find(([mover]) => mover === seat) ?? [];
  if (name !== undefined) parts.push(name);
  if (intended) parts.push(element("em", "tag warn", inFull ? `noise: it chose ${intended}` : "noise"));
  if (chosenBy in CHOSEN_BY) parts.push(element("em", "tag", inFull ? CHOSEN_BY[chosenBy] : chosenBy));
  if (frame.rewards.some(Boolean)) parts.push(element("b", "reward", number(frame.rewards[seat], "exceptZero")));
  return parts.flatMap((part) => [part, " "]);
}

function showScreen({ screen: [kind, ...lines] }) {
  picture.hidden = kind !== "picture";
  byId("text").hidden = kind !== "text";
  if (kind === "text") byId("text").textContent = lines.join("\n");
  if (kind === "picture") picture.src = `data:image/svg+xml,${encodeURIComponent(lines.join("\n"))}`;
  drawScreen?.(current);
}

function showCaption(frame) {
  const lines = frame.forfeits.map((sentence) => element("li", "warn", sentence));
  replay.labels.forEach((label, seat) => {
    const parts = seatParts(frame, seat, true);
    const side = seatNames[seat] ? ` (${seatNames[seat]})` : "";
    if (parts.length) lines.push(element("li", "", element("bdi", "", label), side, ": ", ...parts));
  });
  byId("place").textContent = place(frame);
  byId("caption").replaceChildren(...lines);
  slider.setAttribute("aria-valuetext", place(frame));
  byId("link").href = `#${address(frame)}`;
}

function show(index) {
  slider.value = current = Math.max(0, Math.min(last, index));
  const frame = frames[current];
  showScreen(frame);
  showCaption(frame);
  document.querySelectorAll(".total").forEach((cell, seat) => (cell.textContent = number(frame.totals[seat])));
  for (const cursor of document.querySelectorAll(".cursor")) {
    const columns = cursor.ownerSVGElement.viewBox.baseVal.width;
    cursor.setAttribute("transform", `translate(${columns * Math.min(1, frame.step / replay.steps)})`);
  }
  moveList.querySelector("[aria-current]")?.removeAttribute("aria-current");
  const row = moveList.children[listed.findLastIndex((shown) => shown <= current)];
  row.setAttribute("aria-current", "step");
  moveList.scrollTop = row.offsetTop - (moveList.clientHeight - row.offsetHeight) / 2;
}

// The start of a round has the same step number as the end of the round before.
function address({ step, round, moves }) {
  return moves.length || round === 1 || step > replay.steps ? `step=${step}` : `round=${round}`;
}

// The index of the first frame that passes a test, or else of the last frame.
function firstFrame(test) {
  const index = frames.findIndex(test);
  return index < 0 ? last : index;
}

function showAddressed() {
  const [, unit, wanted] = location.hash.match(/^#(step|round)=(\d+)$/) ?? [];
  let index = unit ? firstFrame((frame) => frame[unit] >= Number(wanted)) : current;
  if (location.hash === "#forfeit") index = firstFrame((frame) => frame.forfeits.length);
  stop();
  show(index);
}

function stop() {
  cancelAnimationFrame(animation);
  animation = null;
  playButton.setAttribute("aria-pressed", false);
}

function seek(index) {
  stop();
  show(index);
  history.replaceState(null, "", `#${address(frames[current])}`);
}

function togglePlay() {
  if (animation) return seek(current);
  let position = current === last ? 0 : current;
  let before = performance.now();
  function advance(now) {
    // A tab in the background gets no calls, and should not jump ahead when it returns.
    const seconds = Math.min(Math.max(now - before, 0) / 1000, 0.5);
    position += seconds * stepsPerSecond * Number(speedMenu.value);
    before = now;
    if (position >= last) return seek(last);
    if (Math.floor(position) !== current) show(Math.floor(position));
    animation = requestAnimationFrame(advance);
  }
  animation = requestAnimationFrame(advance);
  playButton.setAttribute("aria-pressed", true);
}

function listMoves() {
  frames.forEach((frame, index) => {
    // A video has too many steps to list, so the list keeps those at which something happened.
    if (replay.video && index && !frame.rewards.some(Boolean) && !frame.forfeits.length) return;
    const row = element("li", frame.afterGap ? "jump" : "");
    row.append(...frame.forfeits.map((sentence) => element("p", "warn", sentence)));
    if (frame.moves.length) {
      const seats = replay.labels.map((_, seat) => element("span", "", ...seatParts(frame, seat, false)));
      row.append(element("small", "", number(frame.step)), ...seats);
    } else if (!frame.forfeits.length) {
      row.append(element("p", "round", rounds > 1 ? `Round ${number(frame.round)} starts` : "Start"));
    }
    row.addEventListener("click", () => seek(index));
    moveList.append(row);
    listed.push(index);
  });
}

for (const strip of document.querySelectorAll(".strip")) {
  strip.addEventListener("click", (event) => {
    const { left, width } = strip.getBoundingClientRect();
    const step = (replay.steps * (event.clientX - left)) / width;
    seek(firstFrame((frame) => frame.step >= step));
  });
}

slider.addEventListener("input", () => (stop(), show(slider.valueAsNumber)));
slider.addEventListener("change", () => seek(slider.valueAsNumber));
byId("back").addEventListener("click", () => seek(current - 1));
byId("forward").addEventListener("click", () => seek(current + 1));
byId("link").addEventListener("click", async ({ target }) => {
  await navigator.clipboard?.writeText(target.href).then(() => (target.dataset.copied = ""), () => {});
  setTimeout(() => delete target.dataset.copied, 2000);
});
playButton.addEventListener("click", togglePlay);
window.addEventListener("hashchange", showAddressed);
document.addEventListener("keydown", (event) => {
  if (event.altKey || event.ctrlKey || event.metaKey) return;
  const stride = event.shiftKey ? 10 : 1;
  const goals = { ArrowLeft: current - stride, ArrowRight: current + stride, Home: 0, End: last };
  if (event.key in goals) seek(goals[event.key]);
  else if (event.key === " ") togglePlay();
  else return;
  event.preventDefault();
});
// Without this, Firefox would also press the focused button when Space is released.
document.addEventListener("keyup", (event) => event.key === " " && event.preventDefault());

// Leave room for the longest text and for every seat's caption, so that the controls stay put.
byId("text").style.setProperty("--lines", Math.max(...screens.map((lines) => lines.length - 1)));
byId("caption").style.setProperty("--lines", replay.labels.length);
listMoves();
showAddressed();
if (replay.video) {
  loadVideo(replay.video, byId("video")).then((draw) => {
    drawScreen = draw;
    show(current);
  });
}
