// The stars that this browser keeps, and the part of a page that shows them. The server never sees them.

import { element, setText } from "./dom.js";

const KEY = "quadlab-stars";
const FORMAT = { format: KEY, version: 1 };
export const MOST_STARS = 3;

const isAttempt = (one) =>
  Number.isFinite(one?.score) && [0, 1, 2, 3].includes(one.stars) && typeof one.answer === "string";

/** Each challenge's best attempt, {score, stars, answer}, from the text that was saved. Damaged ones are left out. */
export function readBests(text) {
  try {
    return Object.fromEntries(Object.entries(JSON.parse(text).bests).filter(([, one]) => isAttempt(one)));
  } catch {
    return {};
  }
}

/** Null if the browser lets this site keep nothing. */
export function savedBests() {
  try {
    return readBests(localStorage.getItem(KEY));
  } catch {
    return null;
  }
}

/** Keeps an attempt if it is the best so far, and returns whether it was. Another tab may have saved one meanwhile. */
export function keep(name, attempt) {
  const bests = savedBests();
  if (!bests || bests[name]?.score <= attempt.score) return false;
  localStorage.setItem(KEY, JSON.stringify({ ...FORMAT, bests: { ...bests, [name]: attempt } }));
  return true;
}

export function starRow() {
  const stars = Array.from({ length: MOST_STARS }, () => element("i"));
  return element("span", { className: "ql-stars", role: "img" }, ...stars);
}

export function showStars(row, count) {
  if (row.dataset.count === String(count)) return;
  row.dataset.count = count;
  row.ariaLabel = `${count} of ${MOST_STARS} stars`;
  [...row.children].forEach((star, index) => {
    setText(star, index < count ? "★" : "☆");
    star.classList.toggle("ql-won", index < count);
  });
}

/** The stars of one challenge, or the count over several. */
export function mount(host) {
  let names = [];
  function present() {
    const bests = savedBests();
    const count = names.reduce((sum, name) => sum + (bests?.[name]?.stars ?? 0), 0);
    if (names.length === 1) showStars(host.firstChild ?? host.appendChild(starRow()), count);
    else if (bests) setText(host, `You have ${count} of ${MOST_STARS * names.length} stars, kept in this browser.`);
    else setText(host, "This browser does not let the site keep your stars.");
  }
  addEventListener("storage", present); // for stars that are won in another tab
  return {
    update(content) {
      names = content.names;
      present();
    },
    destroy: () => removeEventListener("storage", present),
  };
}
