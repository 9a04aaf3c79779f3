"""Runs one script for one frame. Where BulletML's reference is silent, libbulletml decides."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pilotlab.kernel.jit import step
from pilotlab.kernel.streams import bits, u64
from pilotlab.shmup.bulletml.angles import bearing, heading, wrapped
from pilotlab.shmup.bulletml.pool import (
    MAX_STEPS,
    NEVER,
    NONE,
    Pool,
    Record,
    Status,
    new_bullet,
    new_script,
    pop,
    push,
)
from pilotlab.shmup.bulletml.program import MAX_VALUE, NOWHERE, Basis, Op

SEEDED = -1.0


class Conditions(NamedTuple):
    """What a frame runs under. Give floats as floats: other types compile the kernel again."""

    target_x: float
    target_y: float
    rank: float
    speed_scale: float  # pixels a frame for a speed of 1
    left: float  # a bullet whose centre passes one of these four is removed
    top: float
    right: float
    bottom: float
    seed: int  # of $rand
    fixed_rand: float  # the value of every $rand, or SEEDED


@step
def set_velocity(state: Record, bullet: Record) -> None:
    bullet.vx = bullet.heading_x * bullet.speed + bullet.extra_x
    bullet.vy = bullet.heading_y * bullet.speed + bullet.extra_y
    if bullet.aimed and bullet.speed != 0.0:
        state.aim_frame = min(state.aim_frame, state.frame)


@step
def _set_direction(bullet: Record, direction_deg: float) -> None:
    bullet.direction_deg = direction_deg
    bullet.heading_x, bullet.heading_y = heading(direction_deg)


@step
def _ramp_at(ramp: Record, frame: int) -> tuple[float, bool]:
    """Its value, and whether it goes on."""
    if frame >= ramp.end_frame:
        return ramp.last, False
    return ramp.first + ramp.slope * (frame - ramp.start_frame), True


@step
def _follow_ramps(bullet: Record, script: Record, frame: int) -> None:
    if script.turning:
        direction_deg, script.turning = _ramp_at(script.turn, frame)
        _set_direction(bullet, direction_deg)
    if script.throttling:
        bullet.speed, script.throttling = _ramp_at(script.throttle, frame)
    if script.drifting_x:
        bullet.extra_x, script.drifting_x = _ramp_at(script.drift_x, frame)
    if script.drifting_y:
        bullet.extra_y, script.drifting_y = _ramp_at(script.drift_y, frame)


@step
def _calculate(instruction: Record, pool: Pool, script: Record, conditions: Conditions) -> None:
    op = instruction.op
    state: Record = pool.state[0]
    result = pool.registers[instruction.register]
    other = pool.registers[instruction.register + 1]
    if op == Op.CONSTANT:
        result = instruction.value
    elif op == Op.RANK:
        result = conditions.rank
    elif op == Op.RAND:
        script.draws += u64(1)
        result = conditions.fixed_rand
        if result == SEEDED:
            result = (bits(bits(u64(conditions.seed), u64(1)), script.draws) >> u64(11)) / 2.0**53
    elif op == Op.PARAMETER:
        slot = script.top_cell
        for _ in range(instruction.operand):
            slot = pool.cells[slot]["below"]
        result = pool.cells[slot]["value"]
    elif op == Op.NEGATE:
        result = 0.0 - result
    elif op == Op.ADD:
        result += other
    elif op == Op.SUBTRACT:
        result -= other
    elif op == Op.MULTIPLY:
        result *= other
    elif other == 0.0:
        state.status = Status.DIVISION_BY_ZERO
    elif op == Op.DIVIDE:
        result /= other
    else:
        result = np.fmod(result, other)
    if not abs(result) <= MAX_VALUE:
        state.status = Status.NUMBER_TOO_LARGE
    pool.registers[instruction.register] = result


@step
def _resolve_direction(
    instruction: Record,
    value: float,
    state: Record,
    bullet: Record,
    script: Record,
    conditions: Conditions,
) -> tuple[float, bool]:
    """The direction that a value means, and whether it depends on the target."""
    basis = instruction.operand
    aimed = False
    if basis == Basis.RELATIVE:
        value += bullet.direction_deg
        aimed = bullet.aimed
    elif basis == Basis.SEQUENCE and script.has_shot_direction:
        value += script.shot_direction_deg
        aimed = script.shot_aimed
    elif basis != Basis.ABSOLUTE:
        aim = bearing(conditions.target_x - bullet.x, bullet.y - conditions.target_y)
        state.aim_read_frame = min(state.aim_read_frame, state.frame)
        if instruction.op == Op.AIM:
            return aim, True
        value = aim if basis == Basis.SEQUENCE else value + aim  # a first sequence only aims
        aimed = True
    return wrapped(value), aimed


@step
def _set_shot_speed(basis: int, value: float, bullet: Record, script: Record) -> None:
    if basis == Basis.RELATIVE:
        value += bullet.speed
    elif basis == Basis.SEQUENCE:
        value = value + script.shot_speed if script.has_shot_speed else 1.0
    script.shot_speed = value
    script.has_shot_speed = True


@step
def _start_ramp(
    instruction: Record, value: float, frames: int, bullet: Record, script: Record
) -> None:
    """For a turn that is not a sequence, `value` is the direction to reach."""
    op, basis = instruction.op, instruction.operand
    if op == Op.CHANGE_DIRECTION:
        ramp, first, script.turning = script.turn, bullet.direction_deg, True
    elif op == Op.CHANGE_SPEED:
        ramp, first, script.throttling = script.throttle, bullet.speed, True
    elif op == Op.ACCEL_X:
        ramp, first, script.drifting_x = script.drift_x, bullet.extra_x, True
    else:
        ramp, first, script.drifting_y = script.drift_y, bullet.extra_y, True
    if basis == Basis.SEQUENCE:
        last = first + value * frames
    elif op == Op.CHANGE_DIRECTION:
        arc = value - first
        other_way = arc - 360.0 if arc > 0.0 else arc + 360.0
        last = first + (arc if abs(arc) < abs(other_way) else other_way)
    elif op == Op.CHANGE_SPEED:
        _set_shot_speed(basis, value, bullet, script)
        last = script.shot_speed
    else:
        last = first + value if basis == Basis.RELATIVE else value
    ramp.start_frame = script.clock
    ramp.end_frame = script.clock + frames
    ramp.first = first
    ramp.last = last
    ramp.slope = (last - first) / max(frames, 1)


@step
def _steer(
    instruction: Record, pool: Pool, bullet: Record, script: Record, conditions: Conditions
) -> None:
    """Set the next shot's direction or speed, or start to change the bullet's own."""
    op = instruction.op
    value = pool.registers[instruction.register]
    turns = op == Op.CHANGE_DIRECTION and instruction.operand != Basis.SEQUENCE
    if op == Op.SPEED:
        _set_shot_speed(instruction.operand, value, bullet, script)
        return
    if turns or op <= Op.AIM:
        state = pool.state[0]
        value, aimed = _resolve_direction(instruction, value, state, bullet, script, conditions)
        script.shot_direction_deg = value
        script.shot_aimed = aimed
        script.has_shot_direction = True
        if not turns:
            return
        bullet.aimed |= aimed
    _start_ramp(instruction, value, int(pool.registers[0]), bullet, script)


@step
def _fire(instruction: Record, pool: Pool, bullet: Record, script: Record) -> None:
    state: Record = pool.state[0]
    if state.count >= len(pool.bullets):
        state.status = Status.TOO_MANY_BULLETS
        return
    shot = new_bullet(pool, bullet.x, bullet.y, bullet.owner)
    shot.label = instruction.operand
    shot.speed = script.shot_speed
    shot.aimed = script.shot_aimed
    _set_direction(shot, script.shot_direction_deg)
    set_velocity(state, shot)
    if instruction.target == NOWHERE:
        return
    # A stream of its own, so that what it draws does not depend on which other bullets live.
    script.draws += u64(1)
    shot.script = new_script(pool, instruction.target, state.frame + 1, bits(script.draws, u64(1)))
    if shot.script != NONE:
        shot.finished = False
        shot.wake_frame = state.frame + 1
        for register in range(instruction.register - 1, -1, -1):
            push(pool, pool.scripts[shot.script], pool.registers[register], instruction.target)


@step
def _execute(
    instruction: Record, pool: Pool, bullet: Record, script: Record, conditions: Conditions
) -> bool:
    """Run one instruction, with the script already past it. False ends the script's frame."""
    op = instruction.op
    state: Record = pool.state[0]
    script.acted |= op < Op.LOOP
    if op <= Op.REMAINDER:
        _calculate(instruction, pool, script, conditions)
    elif op <= Op.ACCEL_Y:
        _steer(instruction, pool, bullet, script, conditions)
    elif op == Op.FIRE:
        state.address = script.address - 1
        _fire(instruction, pool, bullet, script)
    elif op == Op.VANISH:
        bullet.vanished = True
    elif op == Op.WAIT:
        script.clock += max(int(pool.registers[instruction.register]), 0)
        return bool(script.clock <= state.frame)
    elif op == Op.PUSH:
        push(pool, script, pool.registers[instruction.register], instruction.target)
    elif op == Op.NEXT_ACTION:
        return not script.acted
    elif op == Op.END:
        script.address = NOWHERE
        return False
    else:
        cell: Record = pool.cells[script.top_cell]
        if op == Op.LOOP:
            cell.value -= 1.0
        if op == Op.JUMP or (op == Op.LOOP and cell.value >= 1.0):
            script.address = instruction.target
        else:
            if op == Op.RETURN:
                script.address = cell.return_address
            pop(pool, script)
    return True


@step
def run_script(
    code: NDArray[np.void], pool: Pool, bullet: Record, script: Record, conditions: Conditions
) -> int:
    """Returns the frame in which the script next has something to do, or NEVER."""
    state: Record = pool.state[0]
    _follow_ramps(bullet, script, state.frame)
    script.acted = False
    going = script.address != NOWHERE and script.clock <= state.frame
    while going and state.status == Status.RUNNING:
        address = script.address
        instruction: Record = code[address]
        script.address += 1
        going = _execute(instruction, pool, bullet, script, conditions)
        state.steps += 1
        # Stopping only at a jump or a yield blames the loop's line, not one in its body.
        if state.steps > MAX_STEPS and (not going or Op.JUMP <= instruction.op <= Op.LOOP):
            state.status = Status.TOO_MANY_STEPS
        if state.status != Status.RUNNING:
            state.address = address
    if script.turning | script.throttling | script.drifting_x | script.drifting_y:
        return int(state.frame + 1)
    return NEVER if script.address == NOWHERE else int(script.clock)
