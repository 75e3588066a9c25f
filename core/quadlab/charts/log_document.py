"""The report of some flights, with its charts."""

from quadlab.charts import logs
from quadlab.charts.svg import as_svg
from quadlab.logs.noise import Place
from quadlab.model.gains import AXES
from quadlab.reports.flights import Flights
from quadlab.reports.log_document import write_report
from quadlab.reports.next_step import NextStep


def report_html(flights: Flights, step: NextStep) -> str:
    report = flights.report
    maps = [one for place in (Place.GYRO, Place.MOTORS) for one in logs.throttle_figures(report, "roll", place)]
    compared = [one for axis in AXES for one in logs.compared_figures(flights.reports, axis)]
    charts = {
        "Step responses and noise, flight by flight": compared if len(flights.files) > 1 else [],
        "Step response and time traces": [
            *logs.step_figures(report),
            *(logs.trace_figure(one, one.axis) for one in report.found.traces),
        ],
        "Noise": [*(one for axis in AXES for one in logs.spectrum_figures(report, axis)), *maps],
        "From mixer to gyro": [one for axis in AXES for one in logs.plant_figures(report, axis)],
    }
    return write_report(flights, step, {heading: list(map(as_svg, figures)) for heading, figures in charts.items()})
