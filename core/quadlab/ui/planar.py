"""What the pages of the planar quadrotor share."""

from quadlab.base.result import Run
from quadlab.charts.figure import Figure, time_figure
from quadlab.charts.planar import POSITION
from quadlab.ui.player import Readout

SIGNALS = ("x", "z", "tilt", "wanted_tilt", "rotor_1", "rotor_2", "side_force", "wind", "target_x", "target_z")
READOUTS = (
    Readout("tilt", "Tilt θ", "°", 1),
    Readout("wanted_tilt", "Wanted", "°", 1),
    Readout("rotor_1", "F₁", "N"),
    Readout("rotor_2", "F₂", "N"),
    Readout("distance", "To target", "m"),
)

EQUATIONS = r"""
**The craft** is at $(x, z)$ with the tilt $\theta$, positive anticlockwise. Its mass is $m$ = 1 kg and its inertia
$I$ = 0.01 kg·m². Two rotors, $\ell$ = 0.25 m from the centre, give the thrusts $F_1$ (left) and $F_2$ (right), each
from 0 to $mg$. Their sum is $u_1$ and their torque is $u_2$.

$$
u_1 = F_1 + F_2 \qquad u_2 = (F_2 - F_1)\,\ell
$$
$$
m\ddot x = -u_1\sin\theta + F_\text{wind}
$$
$$
m\ddot z = u_1\cos\theta - mg \qquad I\ddot\theta = u_2
$$

**The outer loop** turns the distance to the target into a wanted acceleration $(a_x, a_z)$. That gives the thrust and
the wanted tilt $\theta_\text{des}$, which is kept within ±30°. It never asks for less than a tenth of the weight.

$$
a_x = \omega_o^2\,(x_\text{target} - x) - 2\omega_o\dot x
$$
$$
a_z = \omega_z^2\,(z_\text{target} - z) - 2\omega_z\dot z
$$
$$
\tan\theta_\text{des} = \frac{-a_x}{g + a_z} \qquad u_1 = \frac{m\,(g + a_z)}{\cos\theta}
$$

**The inner loop** turns the craft to that tilt, with the speed $\omega_i$ and the damping $\zeta_i$. Both loops run
1000 times a second. Touching the ground or tipping past 90° is a crash, and stops the rotors.

$$
u_2 = I\left(\omega_i^2\,(\theta_\text{des} - \theta) - 2\zeta_i\omega_i\dot\theta\right)
$$
"""


def curves(run: Run) -> list[Figure]:
    return [time_figure(POSITION, run)]
