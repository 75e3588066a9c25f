// A grid of Plotly figures. One that is off screen waits until it is scrolled to, so it never delays the picture.

import { movePlayhead, saveButtons, withGhost } from "./chart.js";
import { followPlayhead, playhead } from "./clock.js";
import { element, holdInView, readTheme } from "./dom.js";
import { CONFIG, loadPlotly, themed } from "./plotly.js";

const HEIGHT = 270;

const checksum = (floats) =>
  new Int32Array(floats.buffer).reduce((sum, bits) => (Math.imul(sum, 31) + (bits ^ (bits >>> 15))) | 0, floats.length);

export function mount(host, context) {
  host.className = "ql-plots";
  const cells = [];
  const nearScreen = new IntersectionObserver((entries) => {
    for (const entry of entries) entry.target.cell.visible = entry.isIntersecting;
    drawSoon();
  });
  const resized = new ResizeObserver(drawSoon);
  resized.observe(host);
  const stopFollowing = followPlayhead((time) =>
    cells.forEach(({ visible, line, graph }) => visible && movePlayhead(line, graph, time)),
  );
  let timer, Plotly, content, earlier;

  function addCell(index) {
    const cell = { index, graph: element("div"), line: element("div", { className: "ql-playhead", hidden: true }) };
    const save = saveButtons(() => ({ Plotly, ...cell.content.figure, theme: cell.content.theme }));
    cell.box = element("div", { className: "ql-plot", role: "figure", cell }, cell.graph, cell.line, save);
    host.append(cell.box);
    nearScreen.observe(cell.box);
    return cell;
  }

  function dropCell(cell) {
    nearScreen.unobserve(cell.box);
    Plotly?.purge(cell.graph);
    cell.box.remove();
  }

  // One figure a turn, so that playback gets its frames in between.
  function drawSoon() {
    clearTimeout(timer);
    timer = setTimeout(async () => {
      const due = () => cells.find((cell) => cell.visible && cell.drawn !== `${cell.box.clientWidth} ${cell.wanted}`);
      if (!due()) return;
      Plotly = await loadPlotly(context.plotly);
      const cell = due();
      if (cell) await draw(cell);
      drawSoon();
    }, 25);
  }

  async function draw(cell) {
    cell.drawn = `${cell.box.clientWidth} ${cell.wanted}`;
    const { figure, theme } = structuredClone(cell.content); // Plotly writes into what it is given.
    const size = { width: cell.box.clientWidth, height: cell.box.clientHeight };
    const layout = themed({ ...figure.layout, ...size }, theme);
    // A narrow chart's legend wraps, and needs more lines under the title.
    const shapes = (figure.layout.shapes ?? []).filter((shape) => shape.showlegend);
    const names = [...figure.data, ...shapes]
      .filter((one) => one.name && one.showlegend !== false)
      .map((one) => one.name);
    const widths = names.map((name) => name.length * 6 + 50);
    if (!figure.layout.margin && widths.reduce((sum, one) => sum + one, 0) > size.width - 90) {
      const columns = Math.max(1, Math.floor((size.width - 90) / Math.max(...widths)));
      layout.margin.t += 20 * Math.max(1, Math.ceil(names.length / columns) - 1);
    }
    await Plotly.react(cell.graph, figure.data, layout, CONFIG);
    cell.box.classList.toggle("ql-clickable", content.clickable);
    cell.graph.removeAllListeners("plotly_click");
    if (content.clickable)
      cell.graph.on("plotly_click", ({ points: [point] }) =>
        context.send({ figure: cell.index, x: point.x, y: point.y, value: point.customdata }),
      );
    movePlayhead(cell.line, cell.graph, playhead());
  }

  const view = {
    update(next) {
      if (next.name && next.name === content?.name && next.level < content.level) next = content; // already finer
      if (content && next.run !== content.run) earlier = content;
      if (!content && next.opensOn) holdInView(document.querySelector(next.opensOn));
      content = next;
      const theme = readTheme(host);
      const before = earlier && earlier.run === content.before ? earlier.figures : [];
      const [ghosts, label] = content.pinned ? [content.pinned, "pinned"] : [before, "before"];
      cells.splice(content.figures.length).forEach(dropCell);
      content.figures.forEach((figure, index) => {
        const cell = (cells[index] ??= addCell(index));
        cell.content = {
          figure: figure.layout.meta?.playhead ? withGhost(figure, ghosts[index], label) : figure,
          theme,
        };
        cell.wanted = JSON.stringify(cell.content, (_, value) =>
          value instanceof Float32Array ? checksum(value) : value,
        );
        cell.box.style.height = `${figure.layout.height ?? HEIGHT}px`;
        cell.box.ariaLabel = `Chart: ${figure.layout.title?.text ?? ""}`;
      });
      drawSoon();
    },
    destroy() {
      clearTimeout(timer);
      stopFollowing();
      resized.disconnect();
      cells.splice(0).forEach(dropCell);
    },
  };
  // For refine.js. Returns whether this is the chart that the finer figures are for.
  host.refine = (finer) => finer.name === content?.name && !view.update({ ...content, ...finer });
  return view;
}
