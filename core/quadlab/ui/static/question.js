// An experiment's button scrolls the page up to the picture. Its question and buttons come along, in a bar at the
// foot of the window, so that two set-ups can be compared without scrolling down and up again.

import { element, reducedMotion } from "./dom.js";

const SET_UP = "[class*=st-key-try-] button";

export function carryQuestions() {
  const bar = element("div", { className: "ql-question", role: "group", ariaLabel: "This experiment", hidden: true });
  const showAbove = ({ isIntersecting, boundingClientRect: { top } }) => (bar.hidden = isIntersecting || top < 0);
  const cardOnScreen = new IntersectionObserver((entries) => showAbove(entries.at(-1)), { rootMargin: "-80px 0px" });
  let awaited = false; // The run of the lit button has not arrived yet.

  function close() {
    cardOnScreen.disconnect();
    bar.hidden = true;
  }

  function onClick({ target }) {
    const pressed = target.closest?.(SET_UP);
    const card = pressed?.closest(".st-key-ql-experiments > *");
    if (!card) return;
    const focused = [...bar.querySelectorAll("button")].indexOf(document.activeElement);
    const setUps = [...card.querySelectorAll(SET_UP)].map((button, index) =>
      element(
        "button",
        { ariaPressed: String(button === pressed), onclick: () => card.querySelectorAll(SET_UP)[index].click() },
        button.querySelector("p").textContent,
      ),
    );
    const answer = element("button", { className: "ql-to-answer", onclick: () => showAnswer(card) }, "Answer ↓");
    const dismiss = element(
      "button",
      { className: "ql-dismiss", ariaLabel: "Put the question away", onclick: close },
      "×",
    );
    bar.replaceChildren(
      element("p", {}, card.querySelector("p").textContent),
      element("div", {}, ...setUps, answer),
      dismiss,
    );
    bar.querySelectorAll("button")[focused]?.focus();
    awaited = true;
    cardOnScreen.disconnect();
    cardOnScreen.observe(card);
  }

  document.body.append(bar);
  document.addEventListener("click", onClick, true);
  return {
    update({ verdict, theme, restarted }) {
      bar.dataset.verdict = verdict;
      // The bar is outside the app, so it does not inherit the theme.
      Object.assign(bar.style, { background: theme.background, color: theme.text, fontFamily: theme.font });
      if (!awaited) bar.querySelector("[aria-pressed=true]")?.setAttribute("aria-pressed", "false");
      if (restarted) awaited = false;
    },
    destroy() {
      document.removeEventListener("click", onClick, true);
      close();
      bar.remove();
    },
  };
}

function showAnswer(card) {
  card.querySelector("details:not([open]) > summary")?.click();
  card.scrollIntoView({ behavior: reducedMotion() ? "auto" : "smooth" });
}
