"""An open loop as a script for python-control or for MATLAB."""

from quadlab.analysis.rational import Rational, Roots

_NOTE = "The loop is opened near hover, with the loops inside it closed."
_METHOD = "Any delay is a third-order Pade approximation. Sampling every T is Tustin's, which adds roots near 2/T."


def python_script(loop: Rational, title: str, link: str) -> str:
    return f"""# quadlab: {title}
# {link}
# {_NOTE}
# {_METHOD}
import control
import matplotlib.pyplot as plt
import numpy as np

zeros = [{_rows(loop.zeros, ",")}]
poles = [{_rows(loop.poles, ",")}]
L = control.zpk(zeros, poles, {loop.gain!r})
T = control.feedback(L)

gain_margin, phase_margin, _, crossover = control.margin(L)
print(f"phase margin {{phase_margin:.1f}} deg at {{crossover:.3g}} rad/s, gain margin {{gain_margin:.3g}} times")
control.damp(T)

control.bode_plot(L)
plt.figure()
control.root_locus_plot(L, gains=np.geomspace(0.01, 10, 400))  # as multiples of the present gain
plt.show()
"""


def matlab_script(loop: Rational, title: str, link: str) -> str:
    return f"""% quadlab: {title}
% {link}
% {_NOTE}
% {_METHOD}
% It needs the Control System Toolbox, or in Octave `pkg load control`.
z = [{_rows(loop.zeros, ";")}];
p = [{_rows(loop.poles, ";")}];
L = zpk(z, p, {loop.gain!r});
T = feedback(L, 1);

[gain_margin, phase_margin, ~, crossover] = margin(L);
fprintf('phase margin %.1f deg at %.3g rad/s, gain margin %.3g times\\n', phase_margin, crossover, gain_margin);
damp(T)

figure; bode(L);
figure; rlocus(L);
"""


def _rows(roots: Roots, end: str) -> str:
    """A line for each root. Both languages read the same notation."""
    texts = (f"{root.real:.17g}{root.imag:+.17g}j" if root.imag else f"{root.real:.17g}" for root in roots)
    return "".join(f"\n    {text}{end}" for text in texts) + ("\n" if len(roots) else "")
