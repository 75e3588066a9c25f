// Loading Plotly from our own server, and dressing a figure in the site's theme.

let loading;

export function loadPlotly(address) {
  loading ??= new Promise((resolve, reject) => {
    const script = Object.assign(document.createElement("script"), { src: address });
    script.onload = () => resolve(window.Plotly);
    script.onerror = () => {
      loading = null; // The server may be restarting, so the next chart asks again.
      reject(new Error("Plotly could not be loaded"));
    };
    document.head.append(script);
  });
  return loading;
}

export const CONFIG = { displayModeBar: false, doubleClick: "reset", showTips: false };

/** A layout with the theme's colours and our spacing, wherever it does not give its own. */
export function themed(layout, theme) {
  const result = {
    paper_bgcolor: "rgba(0,0,0,0)",
    plot_bgcolor: "rgba(0,0,0,0)",
    font: { family: theme.font, color: theme.text, size: 13 },
    margin: { l: 54, r: 14, t: 58, b: 42 },
    hovermode: "x unified",
    hoverlabel: { bgcolor: theme.background, bordercolor: theme.grid, font: { color: theme.text } },
    // On a touch screen, a drag has to scroll the page.
    dragmode: matchMedia("(pointer: coarse)").matches ? false : "zoom",
    ...layout,
    title: {
      x: 0,
      xref: "container",
      y: 1,
      yref: "container",
      yanchor: "top",
      pad: { t: 8, l: 2 },
      font: { size: 15, weight: 600 },
      ...layout.title,
    },
    legend: {
      orientation: "h",
      x: 0,
      y: 1,
      yanchor: "bottom",
      traceorder: "normal",
      font: { size: 12 },
      bgcolor: "rgba(0,0,0,0)",
      ...layout.legend,
    },
  };
  for (const name of new Set(["xaxis", "yaxis", ...Object.keys(layout).filter((key) => /^[xy]axis\d+$/.test(key))])) {
    const given = layout[name] ?? {};
    const title = { standoff: 6, font: { size: 12 }, ...given.title };
    result[name] = {
      gridcolor: theme.grid,
      zerolinecolor: theme.grid,
      hoverformat: ".4~g",
      minorloglabels: "complete",
      ...given,
      title,
    };
  }
  return result;
}
