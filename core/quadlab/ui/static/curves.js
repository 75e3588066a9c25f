// The response curves under the picture. They follow a dragged slider, so their lines are slid and not redrawn.

import { movePlayhead, saveButtons, withGhost } from "./chart.js";
import { element } from "./dom.js";
import { loadPlotly, themed } from "./plotly.js";
import { slider } from "./slide.js";

const NARROW_PX = 500;
const KEY_PX = 14;

export function createCurves(host, context) {
  const cells = [];
  let Plotly, shown;

  function addCell() {
    const cell = { graph: element("div"), line: element("div", { className: "ql-playhead", hidden: true }) };
    const save = saveButtons(() => ({ Plotly, ...cell.figure, theme: shown.theme }));
    cell.key = element("div", { className: "ql-key" });
    const parts = [cell.graph, cell.line, cell.key, save];
    cell.box = host.appendChild(element("div", { className: "ql-plot", role: "figure" }, ...parts));
    cell.show = slider(Plotly, cell.graph, { staticPlot: true });
    return cell;
  }

  function draw() {
    const { curves, earlier, framed, theme } = shown;
    for (const cell of cells.splice(curves.length)) drop(cell);
    while (cells.length < curves.length) cells.push(addCell());
    cells.forEach((cell, index) => {
      const figure = (cell.figure = withGhost(curves[index], earlier?.curves[index], earlier?.label));
      if (!shown.isPreview || !cell.size) cell.size = { width: cell.box.clientWidth, height: cell.box.clientHeight };
      const keyed = cell.size.width < NARROW_PX && figure.layout.showlegend !== false;
      showKey(cell.key, keyed ? figure.data : []);
      const size = { ...cell.size, height: cell.size.height - (keyed ? KEY_PX : 0) };
      const title = figure.layout.title.text;
      const alike = framed.map((shot) => shot.curves[index]).filter((one) => one?.layout.title.text === title);
      cell.box.ariaLabel = `Chart: ${title}`;
      if (size.width) cell.show(figure.data.map(withX), themed(compact(figure.layout, alike, size), theme));
    });
  }

  function drop(cell) {
    Plotly.purge(cell.graph);
    cell.box.remove();
  }

  return {
    update(next) {
      shown = next;
      if (Plotly) return draw();
      if (!shown.curves.length) return;
      loadPlotly(context.plotly).then((loaded) => {
        Plotly = loaded;
        if (host.isConnected) draw();
      });
    },
    follow: (time) => cells.forEach(({ line, graph }) => movePlayhead(line, graph, time)),
    destroy: () => cells.splice(0).forEach(drop),
  };
}

/** A legend in one row under a narrow chart. Plotly's own would take several, and cover the lines. */
function showKey(host, traces) {
  const entries = traces
    .filter(({ name, showlegend }) => name && showlegend !== false)
    .map(({ name, mode, line, marker }) => {
      const stroke = { solid: "solid", dot: "dotted" }[line?.dash ?? "solid"] ?? "dashed";
      const dot = `width: 0; border: 3px solid ${marker?.color}; border-radius: 50%`;
      return [name, mode === "markers" ? dot : `border-top: 2px ${stroke} ${line?.color}`];
    });
  if (host.shows === String(entries)) return;
  host.shows = String(entries);
  host.replaceChildren(...entries.map(([name, style]) => element("span", {}, element("i", { style }), name)));
}

const withX = ({ x0, dx, ...trace }) => ({ ...trace, x: trace.x ?? trace.y.map((_, index) => x0 + index * dx) });

/** A layout for a low strip: the units move into the title and the ticks, and the y axis holds all the `figures`. */
function compact(layout, figures, size) {
  const unit = layout.xaxis.title.text.match(/\((.*)\)/)?.[1] ?? "";
  const narrow = size.width < NARROW_PX;
  const spanOf = (name, given) => given.range ?? span(figures, name, given.autorangeoptions?.include ?? []);
  return {
    ...layout,
    ...size,
    margin: { l: 34, r: 16, t: 24, b: 20, autoexpand: false },
    title: {
      text: `${layout.title.text} (${layout.yaxis.title.text})`,
      font: { size: narrow ? 12 : 14, weight: 600 },
      pad: { t: 5, l: 2 },
    },
    legend: { x: narrow ? 1.04 : 0.92, xanchor: "right", y: 0.98, font: { size: 11 }, itemwidth: 30 },
    showlegend: !narrow && layout.showlegend !== false,
    xaxis: { range: spanOf("x", layout.xaxis), ticksuffix: ` ${unit}`, tickfont: { size: 11 } },
    yaxis: { range: spanOf("y", layout.yaxis), tickfont: { size: 11 }, nticks: 5 },
  };
}

function span(figures, name, included) {
  let [low, high] = [Math.min(...included), Math.max(...included)];
  for (const values of figures.flatMap(({ data }) => data.map((trace) => trace[name])))
    for (const value of values) [low, high] = [Math.min(value, low), Math.max(value, high)];
  const pad = name === "x" ? 0 : 0.08 * (high - low) || 1;
  return [low - pad, high + pad];
}
