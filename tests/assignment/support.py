"""The tour's assignment, and links to it."""

from urllib.parse import parse_qsl, urlsplit

# As the first version wrote it. It must always open, and `samples/assignment-v1.csv` holds answers to it.
LINK = (
    "http://localhost:8501/assignment?lab=altitude&goal=overshoot_pct%3C2%2Csettling_time%3C2%2Cphase_margin_deg%3E45"
    "&free=kp%2Cki%2Ckd&vary=mass:0.6:2.5&set=feed_forward%3Dfalse%26thrust_max%3D40%26motor_lag_ms%3D80%26duration%3D10&v=1"
)
GOAL = "overshoot under 2 %, settling under 2 s, margin over 45°"
FIXED = {"feed_forward": False, "thrust_max": 40, "motor_lag_ms": 80, "duration": 10}
SOLVED = f"{LINK}&student=0041207&kp=17.5&ki=11.5&kd=9.75"  # That ID draws 1.99 kg.

# Each draws what its lab's own verdict, metrics or readouts would quote.
OF_EACH_LAB = {
    "integrators": ("energy at the end under 2", "method,dt_ms", {"physics_ms": (1, 9)}),
    "altitude": ("settling under 2", "kp,kd,feed_forward", {"thrust_max": (5, 9)}),
    "cascade": ("settling under 2", "outer_bw", {"wind": (1, 3)}),
    "mixer": ("tilt error under 0.01", "strategy", {"thrust": (20, 30)}),
    "fusion": ("fused under 0.5", "assumed_gps_noise", {"accel_bias": (0.1, 0.4)}),
    "sim-to-real": ("spare delay over 40", "inner_bw", {"delay_ms": (10, 40)}),
    "arena": ("margin over 45", "position_kp,rate_hz", {"delay_ms": (10, 40)}),
}


def keys_of(link):
    return dict(parse_qsl(urlsplit(link).query))
