"""The altitude lab's charts."""

from quadlab.charts.figure import Figure, Line, Panel, stacked
from quadlab.labs.altitude.simulate import AltitudeRun

HEIGHT = Panel("Height", "m", (Line("z", "height"), Line("target", "target", "target", "dash")))
TERMS = Panel(
    "The terms that add up to the command",
    "N",
    (
        Line("d_term", "D", "correction"),  # First, so that its noise does not hide the others.
        Line("i_term", "I", "third", "dashdot"),
        Line("p_term", "P", "second"),
        Line("feed_forward", "feed-forward", "fourth", "dot"),
    ),
)
THRUST = Panel("Thrust", "N", (Line("command", "commanded", "target", "dash"), Line("thrust", "delivered", "thrust")))


def overview(run: AltitudeRun) -> Figure:
    return stacked((HEIGHT, TERMS, THRUST), run)
