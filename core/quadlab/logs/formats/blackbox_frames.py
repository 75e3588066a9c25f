"""The compiled decoder of a Blackbox recording's frames, after Betaflight's "Blackbox logging internals".

Nothing checks an index in compiled code. So no frame can be longer than LONGEST_FRAME, whatever its bytes are, and the
caller leaves that much room after the last place at which one may start.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from quadlab.sim.jit import inlined, kernel

Bytes = NDArray[np.uint8]
Integers = NDArray[np.int64]

MOST_FIELDS = 128
LONGEST_FRAME = 1024  # bytes: MOST_FIELDS of five each, with their tags and the next frame's marker
FRAMES = "IPSGH"  # whole, predicted, slow, GPS and GPS home
WHOLE, PREDICTED, SLOW, GPS, HOME, EVENT, NO_FRAME = range(7)
_KINDS = np.array([f"{FRAMES}E".find(chr(byte)) % (NO_FRAME + 1) for byte in range(256)])

SIGNED, UNSIGNED, NEGATED_14_BIT, TAGGED_EIGHT, TAGGED_THREE, TAGGED_FOUR, ABSENT = ENCODINGS = 0, 1, 3, 6, 7, 8, 9
PREVIOUS, STRAIGHT_LINE, AVERAGE, FIRST_MOTOR = 1, 2, 3, 5

# The places in `state`, which carries a recording from one piece of its file to the next.
IS_SYNCED, LAST_TIME, DOUBTED_TIME, MODES, LOSSES, WORK, HAS_ENDED, FRAME_COUNT, ADJUSTED = range(9)
# From ADJUSTED on, each function of an adjustment in flight has three: its first frame, its last, and its last value.
FUNCTIONS = 40
STATE_LENGTH = ADJUSTED + 3 * FUNCTIONS
_LONGEST_STEP_US = 1_000_000
_ADJUSTMENT, _END = 13, 255


class Layout(NamedTuple):
    """What a recording's header says of its frames. Rows are in the order of FRAMES."""

    counts: Integers  # of fields
    encodings: Integers
    predictors: Integers  # of whole and of predicted frames
    offsets: Integers  # likewise: what a constant predictor adds
    time: int  # a field's place
    first_motor: int
    kept: Integers  # the fields that are handed out. The flight modes follow them, as one more column.


@kernel
def decode(
    data: Bytes,
    at: int,
    stop: int,
    end: int,
    layout: Layout,
    history: Integers,
    state: Integers,
    rows: NDArray[np.int32],
) -> tuple[int, int]:
    """Decode the frames that start from `at` to `stop`, or until `rows` is full. The data's real bytes end at `end`.

    Returns where to go on, and the number of rows. After damage, frames are dropped until the next whole one.
    """
    values, filled = np.zeros(MOST_FIELDS + 8, np.int64), 0
    stop = min(stop, len(data) - LONGEST_FRAME)
    while at < stop and filled < len(rows) and not state[HAS_ENDED]:
        kind, after = _KINDS[data[at]], -1
        if kind == EVENT:
            after = _skip_event(data, at + 1, state)
        elif kind != NO_FRAME and layout.counts[kind]:
            state[WORK] += layout.counts[kind]
            if kind in (GPS, HOME):
                after = _skip_numbers(data, at + 1, layout.counts[kind])  # Their values are never put together.
            else:
                after = _read_fields(data, at + 1, layout.encodings[kind], layout.counts[kind], values)
        if after < 0 or after > end or (after < end and _KINDS[data[after]] == NO_FRAME):
            state[IS_SYNCED] = 0
            at += 1
            continue
        at = after
        if kind == SLOW and state[IS_SYNCED]:
            state[MODES] = values[0]
        elif kind == WHOLE or (kind == PREDICTED and state[IS_SYNCED]):
            _predict(values, kind, layout, history)
            if _follows_on(values[layout.time], kind, state):
                for field in range(layout.counts[kind]):
                    history[1, field] = values[field] if kind == WHOLE else history[0, field]
                    history[0, field] = values[field]
                for column in range(len(layout.kept)):
                    rows[filled, column] = values[layout.kept[column]]
                rows[filled, len(layout.kept)] = state[MODES] & 0xFFFF
                filled += 1
    return at, filled


@inlined
def _follows_on(time: int, kind: int, state: Integers) -> bool:
    """Whether a frame's time is plausible. A jump is believed once a second whole frame bears it out."""
    step, from_doubted = (time - state[LAST_TIME]) & 0xFFFFFFFF, (time - state[DOUBTED_TIME]) & 0xFFFFFFFF
    is_plausible = 0 < step < _LONGEST_STEP_US
    if kind == WHOLE:
        is_plausible = is_plausible or not state[FRAME_COUNT] or 0 < from_doubted < _LONGEST_STEP_US
        state[DOUBTED_TIME] = time
    if is_plausible:
        state[LOSSES] += state[FRAME_COUNT] > 0 and not state[IS_SYNCED]
        state[LAST_TIME] = time
        state[FRAME_COUNT] += 1
    state[IS_SYNCED] = is_plausible
    return is_plausible


@inlined
def _predict(values: Integers, kind: int, layout: Layout, history: Integers) -> None:
    """Turn each field's difference from its prediction into its value, as a 32-bit integer."""
    for field in range(layout.counts[kind]):
        predictor, last, before = layout.predictors[kind, field], history[0, field], history[1, field]
        guess = layout.offsets[kind, field]
        if predictor == PREVIOUS:
            guess = last
        elif predictor == STRAIGHT_LINE:
            guess = 2 * last - before
        elif predictor == AVERAGE:
            guess = (last + before + (last + before < 0)) >> 1  # toward zero, as in C
        elif predictor == FIRST_MOTOR:
            guess = values[layout.first_motor]
        values[field] = _extended(values[field] + guess, 32)


@inlined
def _read_fields(data: Bytes, at: int, encodings: Integers, count: int, values: Integers) -> int:
    field = 0
    while field < count:
        encoding, group = encodings[field], 1
        if encoding == TAGGED_EIGHT:
            while group < 8 and field + group < count and encodings[field + group] == TAGGED_EIGHT:
                group += 1
        if encoding == TAGGED_THREE:
            at, group = _read_three(data, at, values, field), 3
        elif encoding == TAGGED_FOUR:
            at, group = _read_four(data, at, values, field), 4
        else:
            present = 0 if encoding == ABSENT else 1
            if group > 1:  # A bit for each field says whether it is there, or is zero.
                present, at = int(np.int64(data[at])), at + 1
            for one in range(group):
                number = 0
                if present >> one & 1:
                    number, at = _read_number(data, at)
                if encoding == NEGATED_14_BIT:
                    number = -_extended(number, 14)
                elif encoding != UNSIGNED:
                    number = (number >> 1) ^ -(number & 1)  # ZigZag
                values[field + one] = number
        field += group
    return at


@inlined
def _read_number(data: Bytes, at: int) -> tuple[int, int]:
    """Seven bits to a byte, the lowest first, for as long as a byte's top bit is set."""
    number = np.int64(0)
    for shift in range(0, 35, 7):
        byte = np.int64(data[at])
        number, at = number | (byte & 127) << shift, at + 1
        if byte < 128:
            break
    return int(number), at


@inlined
def _read_three(data: Bytes, at: int, values: Integers, field: int) -> int:
    """Three numbers of 2, 4 or 6 bits each, or of one to four bytes, as the first two bits say."""
    lead, second, third = np.int64(data[at]), np.int64(data[at + 1]), np.int64(data[at + 2])
    form = lead >> 6
    if form < 3:
        packed = lead if form == 0 else lead << 8 | second if form == 1 else lead << 16 | second << 8 | third
        for one in range(3):
            values[field + one] = _extended(packed >> (2 - one) * (2 << form), 2 + 2 * form)
        return int(at + 1 + form)
    at += 1
    for one in range(3):
        size, number = (lead >> 2 * one & 3) + 1, np.int64(0)
        for byte in range(size):
            number |= np.int64(data[at + byte]) << 8 * byte
        values[field + one], at = _extended(number, 8 * size), int(at + size)
    return at


@inlined
def _read_four(data: Bytes, at: int, values: Integers, field: int) -> int:
    """Four numbers of 0, 4, 8 or 16 bits, as a run of half bytes with the highest first."""
    sizes, half = np.int64(data[at]), 2 * at + 2
    for one in range(4):
        halves, number = 1 << (sizes >> 2 * one & 3) >> 1, np.int64(0)
        for _ in range(halves):
            number = number << 4 | np.int64(data[half >> 1]) >> 4 * (1 - (half & 1)) & 15
            half += 1
        values[field + one] = _extended(number, 4 * halves) if halves else 0
    return (half + 1) >> 1


@inlined
def _extended(number: int | np.int64, bits: int | np.int64) -> int:
    """The signed number in the lowest bits."""
    sign = 1 << (bits - 1)
    return int(((number & (2 * sign - 1)) ^ sign) - sign)


@inlined
def _skip_numbers(data: Bytes, at: int, count: int) -> int:
    limit = at + 5 * count
    while count and at < limit:
        count -= int(data[at] < 128)
        at += 1
    return at


@inlined
def _skip_event(data: Bytes, at: int, state: Integers) -> int:
    """Returns where the event ends, or −1 for one that is not known."""
    event = data[at]
    if event == _END and data[at + 1] == ord("E") and data[at + 2] == ord("n") and data[at + 3] == ord("d"):
        state[HAS_ENDED] = 1
    elif event == _ADJUSTMENT:
        if data[at + 1] > 127:  # Its value is a float, which no gain is.
            return at + 6
        number, after = _read_number(data, at + 2)
        if state[IS_SYNCED] and data[at + 1] < FUNCTIONS and _KINDS[data[after]] != NO_FRAME:
            place = ADJUSTED + 3 * np.int64(data[at + 1])
            state[place] = state[place] or state[FRAME_COUNT]
            state[place + 1], state[place + 2] = state[FRAME_COUNT], (number >> 1) ^ -(number & 1)
        return after
    elif event in (0, 15):  # a beep, and disarming
        return _skip_numbers(data, at + 1, 1)
    elif event in (14, 30):  # logging resumes, and a change of mode
        return _skip_numbers(data, at + 1, 2)
    return -1
