"""The challenges, from easy to hard."""

from typing import Any

from quadlab.base.result import Metric
from quadlab.labs import find_lab
from quadlab.labs.challenges import judges
from quadlab.labs.challenges.challenge import Challenge, Slider
from quadlab.labs.goal import Limit
from quadlab.labs.task import Task

_SOUND = (Limit("phase_margin_deg", ">=", 30),)
_HOVER = {"start_z": 2, "target_x": 0, "target_y": 0, "target_z": 2}
_STRAYS = Metric("Strays by", "cm", 1)


def _posed(lab_name: str, sliders: dict[str, Slider], goal: tuple[Limit, ...] = (), **given: Any) -> dict[str, Any]:
    lab = find_lab(lab_name)
    return {"task": Task(lab=lab, goal=goal, free=tuple(sliders), given=lab.params.parse(given)), "sliders": sliders}


_ALL = (
    Challenge(
        name="bounce",
        title="Stop the bounce",
        aim="Climb into the band and stay there, as soon as you can.",
        hint="The damper is what stops a bounce. Once it has, stiffen the spring, and damp it again.",
        why="The spring Kp stores energy and only the damper Kd takes it out, so a stiffer spring needs more damping. "
        "The quickest climb is damped just enough for its one overshoot to stay inside the band.",
        score=Metric("Settles in", "s", 2, jumps=True),
        judge=judges.settling,
        allowances=(2.2, 1.45, 1.15),
        **_posed(
            "altitude",
            {"kp": Slider("Spring, Kp", 5, 85, 2), "kd": Slider("Damper, Kd", 0, 40, 1)},
            kp=19,
            ki=0,
            kd=2,
            target=3,
            mass=2.5,
            thrust_max=55,
            motor_lag_ms=60,
            duration=6,
        ),
    ),
    Challenge(
        name="dive",
        title="Pull out of the dive",
        aim="Drop from 7 m and stop between the hoops, without touching the ground.",
        hint="It starts to brake when the damper outweighs the spring. More thrust lets it brake later.",
        why="Rotors cannot pull down, so the quickest dive is a free fall and then full thrust. The ratio of Kd to Kp "
        "sets the moment at which the one turns into the other.",
        score=Metric("Stops in", "s", 2, jumps=True),
        judge=judges.pulling_out,
        allowances=(1.4, 1.15, 1.05),
        **_posed(
            "arena",
            {"altitude_kp": Slider("Spring, Kp", 1, 13, 0.25), "altitude_kd": Slider("Damper, Kd", 1, 11, 0.2)},
            **_HOVER | {"start_z": 7, "target_z": 0.7, "duration": 5, "thrust_max_g": 1.35},
            altitude_kp=6,
            altitude_ki=0,
            altitude_kd=2,
        ),
    ),
    Challenge(
        name="payload",
        title="Catch the payload",
        aim="Be in the band when a crate lands on the craft, and get back into it fast.",
        hint="A spring holds extra weight only by sagging. The integral is the one term that can lift it back.",
        why="Only the integral Ki can carry the new weight with no error left, and it fills at a pace of about Ki / Kp. "
        "It also makes the loop swing, so a strong Ki needs a stiff spring and a firm damper beside it.",
        score=Metric("Back in", "s", 2, jumps=True),
        judge=judges.recovery,
        allowances=(3, 1.7, 1.2),
        starts_at=3,
        **_posed(
            "altitude",
            {
                "kp": Slider("Spring, Kp", 2, 42, 1),
                "ki": Slider("Integral, Ki", 0, 60, 1.5),
                "kd": Slider("Damper, Kd", 2, 12, 0.25),
            },
            kp=10,
            ki=0,
            kd=5,
            target=1,
            motor_lag_ms=60,
            payload_at=5,
            duration=10,
        ),
    ),
    Challenge(
        name="wobble",
        title="Tame the wobble",
        aim="These gains were fine in an ideal world. With slow motors and late sensors, park in the band.",
        hint="The tilt loop is too fast for its motors. Slow it until the wobble goes, and only then hurry the outer.",
        why="Lag and delay make a fast tilt loop answer too late, so that its correction feeds the wobble. The outer "
        "loop steers through that one, and so has to stay a few times slower.",
        score=Metric("Parks in", "s", 2, jumps=True),
        judge=judges.parking,
        allowances=(1.8, 1.35, 1.1),
        **_posed(
            "sim-to-real",
            {
                "inner_bw": Slider("Tilt loop's speed", 2, 22, 0.5),
                "inner_damping": Slider("Tilt loop's damping", 0.3, 1.5, 0.05),
                "outer_bw": Slider("Outer loop's speed", 0.4, 4.4, 0.1),
            },
            inner_bw=20,
            outer_bw=1.5,
            motor_lag_ms=60,
            delay_ms=20,
        ),
    ),
    Challenge(
        name="storm",
        title="Hold on in a storm",
        aim="Stay as near your spot as you can in a gale with gusts.",
        hint="A stiffer spring gives way less, but eats the margin. The damper buys it back, up to a point.",
        why="A push moves the craft until the spring pushes back as hard, so a stiff Kp with a matching Kd gives way "
        "least. The craft must tilt before it can push, so a quick tilt loop is what makes room for such gains.",
        score=_STRAYS,
        judge=judges.straying,
        allowances=(2.2, 1.5, 1.15),
        **_posed(
            "arena",
            {
                "position_kp": Slider("Spring, Kp", 1, 41, 1),
                "position_kd": Slider("Damper, Kd", 1, 17, 0.5),
                "angle_kp": Slider("Tilt loop's speed", 2, 22, 0.5),
            },
            _SOUND,
            **_HOVER | {"wind_speed": 18, "turbulence": 1.5, "gust_at": (2, 5), "duration": 8, "delay_ms": 10},
            position_kp=2,
            position_kd=2,
            angle_kp=5,
            tilt_max_deg=50,
        ),
    ),
    Challenge(
        name="landing",
        title="Land without GPS",
        aim="The GPS is gone, and the craft is drifting. Touch down gently, near the middle of the pad.",
        hint="It cannot see its drift, so no gain can correct it. Only time can: be down before it has grown.",
        why="Without GPS, the error in position grows faster with every second, and the controller follows it blindly. "
        "So the best landing is the quickest that still slows to a gentle touch.",
        score=Metric("Misses by", "cm", 1),
        judge=judges.landing,
        ends=judges.touchdown_s,
        allowances=(2.5, 1.6, 1.2),
        **_posed(
            "arena",
            {"altitude_kp": Slider("Spring, Kp", 0.5, 12.5, 0.25), "altitude_kd": Slider("Damper, Kd", 1, 10, 0.2)},
            **_HOVER
            | {"start_z": 7, "target_z": 0.8, "estimator": True, "gps_dropout_at": 0, "sensor_errors": 2, "seed": 7},
            altitude_kp=1,
            altitude_ki=0,
            altitude_kd=2,
        ),
    ),
    Challenge(
        name="gates",
        title="Race through the gates",
        aim="Fly through all five gates, as fast as you can.",
        hint="Shorten the lap until it misses a gate. Then let it tilt more, and change the gains until it is through.",
        why="A turn at twice the speed needs four times the sideways force, and only tilt gives that. The craft turns "
        "only once it has an error, so stiffer gains keep it nearer the line.",
        score=Metric("Finishes in", "s", 2),
        judge=judges.race,
        allowances=(1.7, 1.35, 1.12),
        **_posed(
            "arena",
            {
                "lap_time": Slider("Pace: time for a lap", 3, 11, 0.2),
                "position_kp": Slider("Spring, Kp", 1, 21, 0.5),
                "position_kd": Slider("Damper, Kd", 0.5, 10.5, 0.25),
                "tilt_max_deg": Slider("Tilt limit", 20, 60, 1),
            },
            _SOUND,
            path="figure-eight",
            path_size=4,
            start_z=1.5,
            target_z=1.5,
            duration=13,
            lap_time=8,
            position_kp=2,
            position_kd=2,
            tilt_max_deg=25,
        ),
    ),
    Challenge(
        name="five-motors",
        title="Stay up on five motors",
        aim="A hexacopter loses a motor, and nobody tells its controller. Keep it near its spot.",
        hint="It first rolls toward the dead motor, and then sinks. Look at which way it goes furthest, and mend that.",
        why="A dead motor is a sudden, steady torque and a loss of lift. The roll loop's integral finds the new balance "
        "of the other five, and stiff loops keep the craft near its spot until it has.",
        score=_STRAYS,
        judge=judges.straying,
        allowances=(2.2, 1.5, 1.15),
        **_posed(
            "arena",
            {
                "roll_kp": Slider("Roll rate, Kp", 5, 45, 1),
                "roll_ki": Slider("Roll rate, Ki", 0, 400, 10),
                "altitude_kp": Slider("Height, Kp", 2, 42, 1),
                "position_kp": Slider("Position, Kp", 0.5, 8.5, 0.25),
            },
            _SOUND,
            **_HOVER | {"vehicle": "payload-hexa", "motor_failure": (1, 1), "duration": 7},
            roll_kp=11,
            roll_ki=20,
            altitude_kp=4,
            position_kp=1,
        ),
    ),
)
CHALLENGES = {challenge.name: challenge for challenge in _ALL}
