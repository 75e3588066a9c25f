// Small helpers for building and styling elements.

const ICONS = {
  play: "M8 5v14l11-7z",
  pause: "M6 5h4v14H6zM14 5h4v14h-4z",
  sound: "M3 9v6h4l5 5V4L7 9zM14 8v8a4.4 4.4 0 0 0 0-8zM14 3v2a7.2 7.2 0 0 1 0 14v2a9.2 9.2 0 0 0 0-18z",
  photo:
    "M9 4 7.5 6H3v14h18V6h-4.5L15 4zm3 4.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9zm0 2a2.5 2.5 0 1 1 0 5 2.5 2.5 0 0 1 0-5z",
};

/** An element with these properties (or attributes, for names with a hyphen) and children. Strings stay text. */
export function element(tag, properties = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(properties)) {
    if (name.includes("-")) made.setAttribute(name, value);
    else made[name] = value;
  }
  made.append(...children);
  return made;
}

export function icon(name) {
  const holder = element("span", {
    innerHTML: `<svg viewBox="0 0 24 24" aria-hidden="true"><path fill-rule="evenodd" d="${ICONS[name]}"/></svg>`,
  });
  return holder.firstChild;
}

/** The site's present colours and font, as seen from an element. */
export function readTheme(node) {
  const style = getComputedStyle(node);
  const background = style.getPropertyValue("--st-background-color").trim();
  const text = style.getPropertyValue("--st-text-color").trim();
  const dark = parseInt(background.slice(1, 3), 16) < 128;
  return { dark, background, text, font: style.fontFamily, grid: dark ? "#ffffff1c" : "#1b24331a" };
}

export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

/** Scrolls to an element, and keeps it there while the page loads around it, or until the visitor takes over. */
export function holdInView(node) {
  const held = new ResizeObserver(() => node.scrollIntoView());
  held.observe(node.closest("[data-testid=stMainBlockContainer]"));
  for (const type of ["wheel", "pointerdown", "keydown"])
    addEventListener(type, () => held.disconnect(), { once: true, capture: true, passive: true });
}

/** Hands the visitor a file. */
export function download(href, name) {
  element("a", { href, download: name }).click();
}

/** Whether the server has finished with this page. */
export const isIdle = () => document.querySelector("[data-testid=stApp]")?.dataset.testScriptState === "notRunning";
export const reducedMotion = () => matchMedia("(prefers-reduced-motion: reduce)").matches;
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/** A "#rrggbb" colour with an opacity. */
export const faint = (colour, opacity) =>
  colour +
  Math.round(255 * clamp(opacity, 0, 1))
    .toString(16)
    .padStart(2, "0");
