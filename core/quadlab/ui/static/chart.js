// What every chart has: a ghost of an earlier run, the playhead, and buttons that save it.

import { download, element } from "./dom.js";
import { themed } from "./plotly.js";

const SAVED = { width: 900, height: 480 };

/** A figure with an earlier one's lines behind its own. Dashed lines are targets, and leave no ghost. */
export function withGhost(figure, earlier, label) {
  if (earlier?.layout.title.text !== figure.layout.title.text) return figure;
  const ghosts = earlier.data
    .filter(({ mode, line }) => mode === "lines" && line.dash !== "dash")
    .map((trace, index) => ({
      ...trace,
      name: label,
      legendgroup: label,
      legendrank: 2000,
      showlegend: !index,
      opacity: 0.45,
      line: { color: trace.line.color, width: 1.5, dash: "dot" },
    }));
  return { ...figure, data: [...ghosts, ...figure.data] };
}

/** Moves a line to a time on a graph's x axis, or hides it. */
export function movePlayhead(line, graph, time) {
  if (!graph._fullLayout) return;
  const { xaxis, _size: area, meta } = graph._fullLayout;
  const offset = meta?.playhead ? xaxis.l2p(time) : -1;
  line.hidden = offset < 0 || offset > area.w;
  Object.assign(line.style, {
    top: `${area.t}px`,
    height: `${area.h}px`,
    transform: `translateX(${area.l + offset}px)`,
  });
}

/** `current()` gives {Plotly, data, layout, theme}. A layout with no size of its own is saved at one that suits a slide.

The lines of its `meta.caption` go under the title. */
export function saveButtons(current) {
  async function save(format) {
    const { Plotly, data, layout, theme } = current();
    const size = { width: layout.width ?? SAVED.width, height: layout.height ?? SAVED.height };
    const opaque = { ...themed(layout, theme), ...size, paper_bgcolor: theme.background };
    const caption = layout.meta?.caption ?? [];
    if (caption.length) {
      opaque.title.subtitle = { text: caption.join("<br>"), font: { size: 13, weight: 400 } };
      opaque.margin = { ...opaque.margin, t: opaque.margin.t + 10 + 17 * caption.length };
    }
    const options = { format, ...size, scale: format === "png" ? 2 : 1 };
    const image = await Plotly.toImage(structuredClone({ data, layout: opaque }), options);
    download(image, fileName(layout.title?.text ?? "picture", format));
  }
  return formatButtons(save);
}

export function fileName(title, format) {
  return `${["quadlab", ...(title.toLowerCase().match(/[a-z0-9]+/g) ?? [])].join("-")}.${format}`;
}

/** A PNG and an SVG button, which call `save(format)`. */
export function formatButtons(save) {
  const button = (format) => {
    const title = `Save as ${format.toUpperCase()}`;
    const onclick = (click) => {
      click.stopPropagation(); // A click in a scene may move its target.
      save(format);
    };
    return element("button", { title, ariaLabel: title, onclick }, format.toUpperCase());
  };
  return element("div", { className: "ql-save" }, button("png"), button("svg"));
}
