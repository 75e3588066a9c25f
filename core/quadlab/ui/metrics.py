"""The row of metrics: each value, its change since an earlier run, and a tick where a goal is met."""

from collections.abc import Mapping, Sequence
from typing import Any

import streamlit as st

from quadlab.base.result import Metric, Run
from quadlab.labs.explore import trouble_of
from quadlab.labs.goal import Goal, beside_limits, goal_text
from quadlab.labs.lab import Lab
from quadlab.ui.site import plain

_NEUTRAL: dict[str, Any] = {"delta_color": "off", "delta_arrow": "off"}


def show_metrics(
    lab: Lab, names: Sequence[str], run: Run, goal: Goal, earlier: Mapping[str, Any] | None, is_pinned: bool
) -> None:
    """`earlier` holds the metrics of the pinned run, or else of the run before."""
    with st.container(horizontal=True, key="ql-metrics", gap="small"):
        # Beside a crash, a lower figure is no improvement.
        crashes = earlier and any(one.get("crashed") for one in (run.metrics, earlier))
        for name in (*names, "crashed") if crashes and is_pinned else names:
            metric, value = lab.metrics[name], run.metrics[name]
            metric = metric._replace(better=None) if crashes else metric
            change = _change(metric, value, earlier[name], is_pinned) if earlier else {}
            if value is None and name in run.reasons and not (change and is_pinned):
                change = {"delta": run.reasons[name], **_NEUTRAL}
            shown = beside_limits(metric, name, value, goal).show(value)
            limits = [limit for limit in goal if limit.metric == name]
            if limits:
                shown += " :green[✓]" if all(limit.is_met(run.metrics) for limit in limits) else " :red[✗]"
            st.metric(metric.label, shown, help=metric.help or None, **change)


def show_goal(lab: Lab, run: Run, goal: Goal) -> None:
    met, trouble = sum(limit.is_met(run.metrics) for limit in goal), trouble_of(lab, run.metrics)
    if met == len(goal) and not trouble:
        state = ":green-badge[:material/check_circle: Goal met]"
    else:
        but = f", but {trouble.label}" if trouble and met else ""
        state = f":orange-badge[:material/flag: Goal: {met} of {len(goal)} met{but}]"
    st.markdown(f"{state} {plain(goal_text(goal, lab.metrics))}")


def for_the_browser(
    lab: Lab, names: Sequence[str], run: Run, goal: Goal, earlier: Mapping[str, Any] | None
) -> list[dict[str, Any]]:
    """What `static/numbers.js` needs to show the same metrics for a preview."""
    return [
        {
            "name": name,
            "value": run.metrics[name],
            "change": _change(lab.metrics[name], run.metrics[name], earlier[name], False).get("delta")
            if earlier
            else None,
            "reason": run.reasons.get(name) if run.metrics[name] is None else None,
            "limits": [limit[1:] for limit in goal if limit.metric == name],
            "decimals": beside_limits(lab.metrics[name], name, run.metrics[name], goal).decimals,
            **{part: getattr(lab.metrics[name], part) for part in ("label", "help", "unit", "about", "jumps")},
        }
        for name in names
    ]


def _change(metric: Metric, now: Any, earlier: Any, is_pinned: bool) -> dict[str, Any]:
    if metric.show(now) == metric.show(earlier):
        return {"delta": "as pinned", **_NEUTRAL} if is_pinned and now is not None else {}
    if not all(isinstance(value, int | float) and not isinstance(value, bool) for value in (now, earlier)):
        return {"delta": f"{'pinned' if is_pinned else 'before'}: {metric.show(earlier)}", **_NEUTRAL}
    difference = metric._replace(about=0).show(abs(now - earlier))
    if difference == metric._replace(about=0).show(0):
        return {"delta": "about as pinned", **_NEUTRAL} if is_pinned else {}
    colours = {"higher": "normal", "lower": "inverse", None: "off"}
    return {"delta": ("+" if now > earlier else "-") + difference, "delta_color": colours[metric.better]}
