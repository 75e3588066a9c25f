"""The challenges, from easy to hard."""

from functools import partial

from quadlab.base.result import Metric
from quadlab.labs.challenges import judges
from quadlab.labs.challenges.challenge import Challenge, Slider
from quadlab.labs.goal import Limit

_SOUND = (Limit("phase_margin_deg", ">=", 30),)
_SOUND_IN_WORDS = "Keep 30° of phase margin, which is its distance from a wobble."
_HOVER = {"start_z": 2, "target_x": 0, "target_y": 0, "target_z": 2}
_STRAYS = Metric("Strays by", "cm", 1)


_ALL = (
    Challenge(
        name="bounce",
        title="Stop the bounce",
        aim="Climb into the green band and stay there, as soon as you can.",
        hint="Only the damper can stop a bounce. Once it has, stiffen the spring, and then damp it again.",
        why="The spring, Kp, stores energy and only the damper, Kd, takes it out, so a stiffer spring needs more "
        "damping. The quickest climb is damped just enough for its one overshoot to stay inside the band.",
        lab="altitude",
        given={"target": 3, "mass": 2.5, "thrust_max": 55, "motor_lag_ms": 60, "ki": 0, "duration": 6},
        sliders={"kp": Slider("Spring, Kp", 19, 5, 85, 2), "kd": Slider("Damper, Kd", 2, 0, 40, 1)},
        score=Metric("Settles in", "s", 2, jumps=True),
        judge=judges.settling,
        allowances=(2.2, 1.45, 1.15),
    ),
    Challenge(
        name="dive",
        title="Pull out of the dive",
        aim="Drop from 7 m and stop between the two hoops, without touching the ground.",
        hint="It starts to brake when the damper outweighs the spring. Find the latest moment that does not crash.",
        why="Rotors cannot pull down, so the quickest dive is a fall and then full thrust. The ratio of Kd to Kp sets "
        "the moment at which the one turns into the other.",
        lab="arena",
        given=_HOVER | {"start_z": 7, "target_z": 0.7, "thrust_max_g": 1.35, "altitude_ki": 0, "duration": 5},
        sliders={
            "altitude_kp": Slider("Spring, Kp", 6, 1, 13, 0.25),
            "altitude_kd": Slider("Damper, Kd", 2, 1, 11, 0.2),
        },
        score=Metric("Stops in", "s", 2, jumps=True),
        judge=judges.pulling_out,
        has_curve=True,
        allowances=(1.4, 1.15, 1.05),
    ),
    Challenge(
        name="storm",
        title="Hold on in a storm",
        aim="Stay as near your spot as you can, in a gale with gusts.",
        hint="A stiffer spring gives way less, but uses up the phase margin. The other two sliders buy it back.",
        why="A push moves the craft until the spring pushes back as hard, so a stiff Kp with a matching Kd gives way "
        "least. The craft must tilt before it can push, so a quick tilt loop is what makes room for such gains.",
        lab="arena",
        given=_HOVER
        | {"wind_speed": 18, "turbulence": 1.5, "gust_at": (2, 5), "delay_ms": 10, "tilt_max_deg": 50, "duration": 8},
        sliders={
            "position_kp": Slider("Spring, Kp", 2, 1, 41, 1),
            "position_kd": Slider("Damper, Kd", 2, 1, 17, 0.5),
            "angle_kp": Slider("Tilt loop's speed", 5, 2, 22, 0.5),
        },
        rules=_SOUND,
        small_print=_SOUND_IN_WORDS,
        score=_STRAYS,
        judge=judges.straying,
        allowances=(3.5, 2, 1.25),
    ),
    Challenge(
        name="payload",
        title="Catch the payload",
        aim="Be in the green band when a crate lands on the craft, and get back into it fast.",
        hint="A spring holds extra weight only by sagging. The integral is the one term that can lift it back.",
        why="Only the integral, Ki, can carry the new weight with no error left, and it fills at a pace of about "
        "Ki / Kp. It also makes the loop swing, so a strong Ki needs a stiff spring and a firm damper beside it.",
        lab="altitude",
        given={"target": 1, "motor_lag_ms": 60, "payload_at": 5, "duration": 10},
        sliders={
            "kp": Slider("Spring, Kp", 10, 2, 42, 1),
            "ki": Slider("Integral, Ki", 0, 0, 60, 1.5),
            "kd": Slider("Damper, Kd", 5, 2, 12, 0.25),
        },
        score=Metric("Back in", "s", 2, jumps=True),
        judge=judges.recovery,
        allowances=(3, 1.8, 1.25),
    ),
    Challenge(
        name="wobble",
        title="Tame the wobble",
        aim="These gains flew well in an ideal world. With slow motors and late sensors, park in the band.",
        hint="The tilt loop is too fast for its motors. Slow it until the wobble goes, and only then hurry the outer.",
        why="Lag and delay make a fast tilt loop answer too late, so that its correction feeds the wobble. The outer "
        "loop steers through that one, and so has to stay about three times slower.",
        lab="sim-to-real",
        given={"motor_lag_ms": 60, "delay_ms": 20},
        sliders={
            "inner_bw": Slider("Tilt loop's speed", 20, 2, 22, 0.5),
            "inner_damping": Slider("Tilt loop's damping", 0.7, 0.3, 1.5, 0.05),
            "outer_bw": Slider("Outer loop's speed", 1.5, 0.4, 4.4, 0.1),
        },
        score=Metric("Parks in", "s", 2, jumps=True),
        judge=judges.parking,
        allowances=(2, 1.45, 1.15),
    ),
    Challenge(
        name="landing",
        title="Land without GPS",
        aim="The GPS is gone and the craft is drifting. Touch down gently, near the middle of the deck.",
        hint="It cannot see its drift, so no gain can correct that. Be down before the drift has grown.",
        why="Without GPS, the error in position grows faster with every second, and the controller follows it blindly. "
        "So the best landing is the quickest that still slows to a gentle touch.",
        lab="arena",
        given=_HOVER
        | {"start_z": 7.5, "target_z": 0.8, "thrust_max_g": 1.4, "altitude_ki": 0}
        | {"estimator": True, "gps_dropout_at": 0, "sensor_errors": 2, "seed": 7},
        sliders={
            "altitude_kp": Slider("Spring, Kp", 1, 0.5, 12.5, 0.25),
            "altitude_kd": Slider("Damper, Kd", 2, 1, 11, 0.2),
        },
        score=Metric("Misses by", "cm", 1),
        small_print=f"Gently means {judges.GENTLE_M_S:g} m/s at most.",
        judge=judges.landing,
        ends=judges.touchdown_s,
        allowances=(2.5, 1.5, 1.15),
    ),
    Challenge(
        name="five-motors",
        title="Stay up on five motors",
        aim="A hexacopter loses a motor, and nobody tells its controller. Keep it near its spot.",
        hint="It slides toward the dead motor, and it sinks. Watch the dial for which is worse, and mend that first.",
        why="A dead motor is a sudden, steady torque and a loss of lift. The roll loop's integral finds the new "
        "balance of the other five, and stiff loops keep the craft near its spot until it has.",
        lab="arena",
        given=_HOVER | {"vehicle": "payload-hexa", "motor_failure": (1, 1), "duration": 7},
        sliders={
            "roll_kp": Slider("Roll spring, Kp", 11, 5, 45, 1),
            "roll_ki": Slider("Roll integral, Ki", 20, 0, 400, 10),
            "altitude_kp": Slider("Height spring, Kp", 4, 2, 42, 1),
            "position_kp": Slider("Position spring, Kp", 1, 0.5, 8.5, 0.25),
        },
        rules=_SOUND,
        small_print=_SOUND_IN_WORDS,
        score=_STRAYS,
        judge=partial(judges.straying, plane="yz"),
        allowances=(3, 1.7, 1.2),
    ),
    Challenge(
        name="gates",
        title="Race through the gates",
        aim="Fly through all five gates, as fast as you can.",
        hint="Shorten the lap until it misses a gate. Then let it tilt more, and raise the damper before the spring.",
        why="A turn at twice the speed needs four times the sideways force, and only tilt gives that. The damper acts "
        "on the error in velocity, so it follows a turn sooner than the spring, which waits for the craft to be off.",
        lab="arena",
        given={"path": "figure-eight", "path_size": 4, "start_z": 1.5, "target_z": 1.5, "duration": 12},
        sliders={
            "lap_time": Slider("Lap time to aim for", 8, 3, 10, 0.2),
            "tilt_max_deg": Slider("Tilt limit", 25, 20, 60, 1),
            "position_kp": Slider("Spring, Kp", 2, 1, 21, 0.5),
            "position_kd": Slider("Damper, Kd", 2, 0.5, 10.5, 0.25),
        },
        rules=_SOUND,
        small_print=_SOUND_IN_WORDS,
        score=Metric("Finishes in", "s", 2),
        judge=judges.race,
        allowances=(1.7, 1.35, 1.12),
    ),
)
CHALLENGES = {challenge.name: challenge for challenge in _ALL}
