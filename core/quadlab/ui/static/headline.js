// The metrics during a preview: in the page's own row, and in the strip that a phone keeps in view.

import { element, setText } from "./dom.js";
import { withTick } from "./numbers.js";

const IN_STRIP = 3; // site.css leaves as many out of the row

/** `values` are a preview's, or null for the exact run's. */
export function showMetrics(strip, metrics, values) {
  const texts = metrics.map((metric) =>
    values ? `≈ ${withTick(values[metric.name] ?? null, metric)}` : withTick(metric.value, metric),
  );
  const few = metrics.slice(0, IN_STRIP);
  if (strip.children.length !== few.length)
    strip.replaceChildren(...few.map(() => element("div", {}, element("span"), element("b"), element("small"))));
  few.forEach(({ label, limits, change, reason, help }, index) => {
    const [name, value, moved] = strip.children[index].children;
    setText(name, [label, ...limits.map(([sign, bound]) => `${sign} ${bound}`)].join(" "));
    setText(value, texts[index]);
    const difference = /^[+-]/.test(change) ? change.split(" ")[0].replace("-", "−") : "";
    setText(moved, values ? "" : (reason ?? difference));
    name.title = help;
    value.dataset.tick = texts[index].at(-1);
  });
  // React owns the row's text, so a preview is laid over it by the style sheet.
  document.querySelectorAll(".st-key-ql-metrics [data-testid=stMetricValue]").forEach((node, index) => {
    if (values && texts[index]) node.dataset.preview = texts[index];
    else delete node.dataset.preview;
  });
  if (document.body.classList.contains("ql-previewing") !== Boolean(values))
    document.body.classList.toggle("ql-previewing");
}
