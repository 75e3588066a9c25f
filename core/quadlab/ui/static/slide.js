// Moving Plotly's scatter traces without redrawing them.
//
// Plotly.react takes most of a frame's 16 ms for a dozen traces. So Plotly draws each trace once, with its style, and
// every frame only writes new coordinates into that drawing. A change of style is drawn by Plotly again.

const FAR = 1e5; // px: SVG is unreliable much beyond this

/** Returns show(traces, layout), which brings a graph up to date by the cheapest way. */
export function slider(Plotly, graph, config) {
  let drawnStyle, drawnLayout, drawnLayoutText;
  return function show(traces, layout) {
    const style = JSON.stringify(traces.map((trace) => (canSlide(trace) ? styleOf(trace) : trace)));
    const layoutText = layout === drawnLayout ? drawnLayoutText : JSON.stringify(layout);
    drawnLayout = layout;
    if (style !== drawnStyle || layoutText !== drawnLayoutText) {
      [drawnStyle, drawnLayoutText] = [style, layoutText];
      const data = traces.map((trace, index) => ({
        ...(canSlide(trace) ? standIn(trace, layout) : trace),
        uid: `slid${index}`,
      }));
      Plotly.react(graph, data, structuredClone(layout), config); // Plotly writes into what it is given.
    }
    traces.forEach(
      (trace, index) => canSlide(trace) && slide(trace, graph.querySelector(`.traceslid${index}`), graph._fullLayout),
    );
  };
}

const axisOf = (trace, name, layout) => layout[(trace[`${name}axis`] ?? name).replace(name, `${name}axis`)];
const textOf = ({ text }, index) => String((Array.isArray(text) ? text[index] : text) ?? "");

function canSlide(trace) {
  const plainText = trace.mode === "text" && !String(trace.text).includes("<");
  const plainLine = trace.mode === "lines" && (trace.fill ?? "toself") === "toself" && !trace.line?.shape;
  return plainText || plainLine || trace.mode === "markers";
}

/** What only Plotly can change. A line's colours are slid with it, unless the legend shows them too. */
function styleOf({ x, y, text, ...style }) {
  if (style.mode !== "lines") return [style, x.length];
  return style.name ? style : { ...style, fillcolor: null, line: { ...style.line, color: null } };
}

/** A trace for which Plotly makes exactly one path, or one node a point, wherever the real points are. */
function standIn(trace, layout) {
  const [x, y] = ["x", "y"].map((name) => {
    const { range, type } = axisOf(trace, name, layout);
    const inside = (share) => range[0] + share * (range[1] - range[0]);
    const shares = trace.mode === "lines" ? [0.3, name === "x" ? 0.7 : 0.3, 0.7] : Array(trace.x.length).fill(0.5);
    return shares.map((share) => (type === "log" ? 10 ** inside(share) : inside(share)));
  });
  return { ...trace, x, y, text: "·" };
}

function slide(trace, group, layout) {
  if (!group) return; // It has no points.
  const [across, up] = ["x", "y"].map((name) => {
    const axis = axisOf(trace, name, layout);
    return Array.from(
      trace[name],
      (value) => Math.round(10 * Math.max(-FAR, Math.min(axis.c2p(value ?? NaN) ?? NaN, FAR))) / 10,
    );
  });
  const missing = (index) => Number.isNaN(across[index] + up[index]);
  if (trace.mode === "lines") {
    const path = across
      .map((x, index) => (missing(index) ? "" : `${missing(index - 1) ? "M" : "L"}${x},${up[index]}`))
      .join("");
    for (const node of group.querySelectorAll(".js-line, .js-fill")) write(node, "d", path);
    tint(group.querySelector(".js-line"), "stroke", trace.line.color);
    tint(group.querySelector(".js-fill"), "fill", trace.fillcolor);
    return;
  }
  group.querySelectorAll(".point, text").forEach((node, index) => {
    write(node, "transform", missing(index) ? "scale(0)" : `translate(${across[index]},${up[index]})`);
    if (trace.mode !== "text") return;
    for (const name of ["x", "y"]) write(node, name, "0");
    if (node.textContent !== textOf(trace, index)) node.textContent = textOf(trace, index);
  });
}

function tint(node, part, colour) {
  if (node && colour && (node.tint !== colour || node.style[`${part}Opacity`] !== "1"))
    Object.assign(Object.assign(node, { tint: colour }).style, { [part]: colour, [`${part}Opacity`]: 1 });
}

// Writing the same value again would still make the browser repaint.
function write(node, name, value) {
  if (node.getAttribute(name) !== value) node.setAttribute(name, value);
}
