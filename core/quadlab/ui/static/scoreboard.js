// A challenge's score and stars. They follow a dragged slider, and the exact run's are kept if they are the best yet.

import { followPlayhead, stage } from "./clock.js";
import { element, setText } from "./dom.js";
import { show } from "./numbers.js";
import { keep, savedBests, showStars, starRow } from "./stars.js";

const MENU_ENTRY = ':is([data-testid=stHeader], [data-testid=stSidebar]) a[href$="/challenges"]';

export function mount(host, { send }) {
  let content, best, shownFor;
  const stars = starRow();
  const [score, next, friend] = ["b", "span", "span"].map((tag) => element(tag));
  const back = element("button", { title: "Set the sliders to your best answer", hidden: true });
  back.onclick = () => send({ answer: best.answer });
  host.className = "ql-scoreboard";
  host.append(
    stars,
    element("div", { role: "status" }, score, next),
    element("div", { className: "ql-rivals" }, friend, back),
  );

  /** `previewed` holds a preview's metrics, or nothing for the exact run. */
  function present(previewed) {
    const { metric, bars } = content;
    const value = previewed ? previewed.score : content.score;
    const count = value === null ? 0 : bars.filter((bar) => value <= bar).length;
    const fault = previewed ? stage.flight.scene.aim.fault : content.fault;
    const goal = count < bars.length && `${count ? "Next" : "First"} star: ${show(bars[count], metric)} or less`;
    showStars(stars, count);
    setText(score, value === null ? "No score" : `${metric.label} ${previewed ? "≈ " : ""}${show(value, metric)}`);
    const ruled = content.ruled.map((one) => `${one.label} ${show(previewed?.[one.name] ?? one.value, one)}`);
    const isBorrowed = !previewed && !content.isPlayed && count > (best?.stars ?? 0);
    const news = isBorrowed ? "From a link. Move a slider to earn your own." : goal || "All three stars!";
    setText(next, fault || [news, ...ruled].join(" · "));
    setText(friend, content.friend ? against(value, content.friend.score, metric) : "");
  }

  // To Streamlit the list and a challenge are one page, so its menu would do nothing here.
  function onMenu({ target }) {
    if (target.closest?.(MENU_ENTRY)) setTimeout(() => document.querySelector(".st-key-ql-onward a")?.click());
  }
  document.addEventListener("click", onMenu, true);

  const stopFollowing = followPlayhead(() => {
    if (content && shownFor !== stage.previewed) present((shownFor = stage.previewed));
  });

  return {
    update(latest) {
      // Streamlit keeps the scroll position when only the query changes, which would hide the aim and a slider.
      if (latest.name !== content?.name) host.closest("[data-testid=stMain]")?.scrollTo(0, 0);
      content = latest;
      const { name, score, stars: count, answer, metric, isPlayed } = content;
      const isNew = isPlayed && score !== null && keep(name, { score, stars: count, answer });
      best = savedBests()?.[name];
      back.hidden = !best;
      back.disabled = best?.answer === answer;
      if (best) setText(back, `${isNew ? "New best" : "Your best"}: ${show(best.score, metric)}`);
      present((shownFor = null));
    },
    destroy() {
      stopFollowing();
      document.removeEventListener("click", onMenu, true);
    },
  };
}

function against(yours, theirs, metric) {
  if (theirs === null) return "Friend: no score";
  const outcome = yours === null || yours > theirs ? "To beat" : yours < theirs ? "✓ You beat" : "You tie";
  return `${outcome}: ${show(theirs, metric)}`;
}
