// Hands a finer level of a map to the chart that shows a coarser one. Streamlit cannot update a component twice in a run.

export function mount(host) {
  return {
    update(finer) {
      const offer = (tries) => {
        const chart = host.closest(".st-key-ql-map")?.querySelector(".ql-plots");
        if (!chart?.refine(finer) && tries) setTimeout(offer, 50, tries - 1); // The chart may still be loading.
      };
      offer(100);
    },
    destroy() {},
  };
}
