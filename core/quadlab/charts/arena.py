"""The arena's charts."""

from quadlab.charts.figure import MOTOR_LINES, Figure, Line, Panel, axis, figure, rule, stacked, stride, trace
from quadlab.charts.palette import COLOURS, faint
from quadlab.flight.attitude_steps import angle_step, rate_step
from quadlab.flight.worlds import EFFECTS, MonteCarloResult
from quadlab.labs.arena.simulate import ArenaRun
from quadlab.workflow.tune import CONTROLLERS

CONTROLLER_STYLES = {"pid": ("second", "solid"), "lqr": ("third", "dashdot"), "mpc": ("fourth", "dot")}

POSITION = Panel(
    "Position",
    "m",
    (
        Line("x", "x", "second"),
        Line("y", "y", "third", "dashdot"),
        Line("z", "height"),
        Line("estimate_x", "estimate", "second", "dot"),
        Line("estimate_y", "estimate y", "third", "dot", in_legend=False),
        Line("estimate_z", "estimate height", "actual", "dot", in_legend=False),
        Line("target_x", "target", "target", "dash"),
        Line("target_y", "target y", "target", "dash", in_legend=False),
        Line("target_z", "target height", "target", "dash", in_legend=False),
    ),
)
PANELS = (
    POSITION,
    Panel(
        "Attitude",
        "degrees",
        (Line("roll", "roll", "second"), Line("pitch", "pitch", "third", "dashdot"), Line("yaw", "yaw")),
    ),
    Panel("Motor thrust", "N", MOTOR_LINES),
)
COST = Panel(
    "Altitude cost",
    "",
    (
        Line("cost", "total"),
        Line("state_cost", "error, xᵀQx", "second", "dashdot"),
        Line("input_cost", "effort, uᵀRu", "correction", "dot"),
    ),
)
ERRORS = Panel(
    "Errors",
    "m",
    (
        Line("distance", "truth to target"),
        Line("control_error", "estimate to target", "second", "dashdot"),
        Line("estimate_error", "estimate to truth", "correction", "dot"),
    ),
)


def panels(run: ArenaRun) -> tuple[Panel, ...]:
    return (*PANELS, *[COST] * run.params.config.minimises_cost, *[ERRORS] * run.params.estimator)


def step_figures(run: ArenaRun, axis_name: str) -> list[Figure]:
    """One axis's rate step and angle step."""
    config, world, name = run.params.config, run.params.shown_world, axis_name.capitalize()
    steps = {
        (f"{name} rate step", "°/s"): rate_step(config, world, axis_name),
        ("Heading step" if axis_name == "yaw" else f"{name} angle step", "°"): angle_step(config, world, axis_name),
    }
    figures = []
    for (title, unit), (time, response, target) in steps.items():
        ends = [0, float(time[-1])]
        data = [trace(ends, [target] * 2, "target", "target", "dash"), trace(time, response, axis_name)]
        axes = axis("Time (s)", range=ends), axis(unit, range=[-0.1 * target, 1.8 * target])
        figures.append(figure(title, data, *axes, showlegend=False))
    return figures


def overview(run: ArenaRun) -> Figure:
    return stacked(panels(run), run)


def rivals_figure(run: ArenaRun) -> Figure:
    data = []
    for name, rival in run.detail.rivals.items():
        every = stride(len(rival.signals["time"]))
        time, distance = (rival.signals[one][::every] for one in ("time", "distance"))
        data.append(trace(time, distance, CONTROLLERS[name], *CONTROLLER_STYLES[name]))
    gusts = [rule("wind", x=time) for time in run.params.gust_at]
    time_axis = axis("Time (s)", range=[0, run.params.duration])
    return figure("Distance from the target", data, time_axis, axis("m"), shapes=gusts, meta={"playhead": True})


def envelope_figure(run: ArenaRun, signal: str, title: str, unit: str) -> Figure:
    """The spread of one signal over the random worlds."""
    survey = run.detail.survey
    assert survey
    least, low, median, high, most = survey.envelope[signal]
    data = []
    for name, under, over, opacity in (("all worlds", least, most, 0.16), ("90 % of them", low, high, 0.34)):
        edge = {"line": {"width": 0}, "legendgroup": name, "hoverinfo": "skip"}
        data.append(trace(survey.time, under, name, showlegend=False) | edge)
        data.append(trace(survey.time, over, name, fill="tonexty", fillcolor=faint("actual", opacity)) | edge)
    data.append(trace(survey.time, median, "median"))
    end = float(survey.time[-1])
    if signal == "distance" and not run.params.estimator:  # With one, the tolerance is the estimate's.
        data.append(trace([end / 2, end], [run.params.tolerance] * 2, "tolerance", "target", "dash"))
    # A few lost worlds must not flatten the rest.
    typical = max(float(median.max()), run.params.tolerance)
    top = 1.08 * max(min(float(most.max()), 2 * typical), typical)
    return figure(title, data, axis("Time (s)", range=[0, end]), axis(unit, range=[0, top]), meta={"playhead": True})


def causes_figure(survey: MonteCarloResult) -> Figure:
    causes = survey.causes()
    names = [EFFECTS[cause.effect] for cause in causes]
    thirds = (
        ("lowest third of its range", [100 * cause.failing_low for cause in causes], faint("bad", 0.35)),
        ("highest third", [100 * cause.failing_high for cause in causes], COLOURS["bad"]),
    )
    bars = [
        {"type": "bar", "x": names, "y": shares, "name": name, "marker": {"color": colour}}
        for name, shares, colour in thirds
    ]
    return figure("What makes a world fail", bars, axis(""), axis("Worlds that fail (%)", rangemode="tozero"))
