// Filters a leaderboard's matches. The format of its data is described in listings.py.
"use strict";

const data = JSON.parse(document.getElementById("matches").textContent);
const [form, cards, found, end] = ["search", "cards", "found", "end"].map((id) => document.getElementById(id));
const CARDS_AT_A_TIME = 240;
const numbers = [];
for (const gap of data.matchGaps) numbers.push((numbers.at(-1) ?? 0) + gap);
let rows = [];

const ofSeats = (column, row) => column.slice(row * data.players, (row + 1) * data.players);

// The entrant with exactly this name, or else all whose names contain it. Null for no name.
function named(typed) {
  if (!simplified(typed)) return null;
  const tests = [(name) => name === typed, (name) => simplified(name).includes(simplified(typed))];
  const fitting = tests.map((test) => data.entrants.flatMap((name, index) => (test(name) ? index : [])));
  return new Set(fitting.find((entrants) => entrants.length));
}

function hasPlayers(seats, wanted) {
  const [first, second] = wanted;
  if (!first) return true;
  if (data.players === 1) return first.has(seats[0]) || second?.has(seats[0]);
  const hasSecond = (taken) => !second || seats.some((other, seat) => seat !== taken && second.has(other));
  return seats.some((entrant, seat) => first.has(entrant) && hasSecond(seat));
}

function card(row) {
  const [match, hasReplay] = [numbers[row], data.replays[row]];
  const heading = element("small", "", element("span", "", `Match ${match}`));
  if (hasReplay) heading.append(element("i", "", "Replay"));
  const [scores, marks] = [ofSeats(data.scores, row), ofSeats(data.marks, row)];
  const seats = ofSeats(data.seats, row).map((entrant, seat) => {
    const reason = data.reasons[marks[seat] >> 1];
    const forfeit = reason ? [element("em", "tag warn", reason)] : [];
    const [name, score] = [data.entrants[entrant], data.scoreTexts[scores[seat]]];
    return element("p", marks[seat] & 1 ? "won" : "", element("span", "", name), ...forfeit, element("b", "", score));
  });
  const link = element("a", "", heading, ...seats);
  link.href = hasReplay ? `match-${match}.html` : `?match=${match}`;
  return element("li", "", link);
}

function showMore() {
  const shown = cards.children.length;
  cards.append(...rows.slice(shown, shown + CARDS_AT_A_TIME).map(card));
}

function search() {
  const { entrant, opponent, match, forfeits } = form.elements;
  const wanted = [named(entrant.value), named(opponent.value)].filter(Boolean);
  const number = match.value.replace(/\D/g, "");
  rows = [...numbers.keys()].filter(
    (row) =>
      (!number || numbers[row] === Number(number)) &&
      (!forfeits.checked || ofSeats(data.marks, row).some((mark) => mark > 1)) &&
      hasPlayers(ofSeats(data.seats, row), wanted),
  );
  rows.sort((a, b) => data.replays[b] - data.replays[a]);
  const replays = rows.filter((row) => data.replays[row]).length;
  found.textContent = `${rows.length.toLocaleString("en")} ${rows.length === 1 ? "match" : "matches"}`;
  found.textContent += replays < rows.length ? `, ${replays.toLocaleString("en")} with a replay.` : ".";
  end.replaceChildren();
  if (rows.length === 1 && !replays) {
    const command = element("code", "", `arena replay ${numbers[rows[0]]}`);
    end.append("This site had no room for its replay. Whoever has the database can show it with ", command, ".");
  }
  cards.replaceChildren();
  showMore();
}

for (const [name, value] of new URLSearchParams(location.search)) {
  const field = form.elements.namedItem(name);
  if (field?.type === "checkbox") field.checked = true;
  else if (field) field.value = value;
}
form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("input", () => {
  search();
  const filled = [...new FormData(form)].filter(([, value]) => value);
  history.replaceState(null, "", `?${new URLSearchParams(filled)}`);
});
new IntersectionObserver(([entry]) => entry.isIntersecting && showMore(), { rootMargin: "600px" }).observe(end);
search();
