"""Measure a craft from its flight log, and export the next tune: python measure_a_log.py FLIGHT.BBL"""

import sys

import quadlab

log = quadlab.read_log(sys.argv[1])
print(log.verdict)
for name, axis in log.axes.items():
    print(name, f"G {axis['gain_per_s2']:.0f} /s², lag {axis['lag_ms']:.0f} ms" if axis["usable"] else axis["reason"])
for finding in log.findings:
    print(finding["text"])

if log.vehicle:
    print(quadlab.export(quadlab.tune(log.vehicle), to=log.firmware).text)
