# A small shooter in Godot 3, flown by pilotlab:
#
#   pilotlab shmup attach --out godot.mcap -- godot3-server -s examples/attach_godot.gd
#
# For a game of your own, keep `send`, `receive` and `exchange`, and call `exchange` first in the
# ship's `_physics_process`, in place of reading `Input`.
extends SceneTree

const FIELD = Rect2(-120, -160, 240, 320)
const SHIP_RADIUS = 3.0
const SHIP_SPEED = 3.0
const FOCUS = 0.5
const BULLET_RADIUS = 4.0
const LAST_FRAME = 900

var ship = Node2D.new()
var frame = 0
var lives = 3


class Bullet extends Node2D:
	var velocity = Vector2()


func send(kind, message):
	message["pilotlab"] = kind
	print(to_json(message))


func receive():
	# Godot 3.2 cannot read its standard input, but a program that it starts can.
	var lines = []
	OS.execute("head", ["-n", "1"], true, lines)
	return parse_json(lines[0]) if lines[0] else {"stop": true}


func exchange():
	var bodies = []
	for bullet in get_nodes_in_group("bullets"):
		var at = bullet.position
		var id = str(bullet.get_instance_id())
		bodies.append({"id": id, "kind": "bullet", "x": at.x, "y": at.y, "r": BULLET_RADIUS})
	send("frame", {
		"ship": {"x": ship.position.x, "y": ship.position.y, "lives": lives},
		"bodies": bodies,
	})
	return receive()


func _initialize():
	ship.position = Vector2(0, 100)
	root.add_child(ship)
	send("hello", {
		"version": 1,
		"name": "Godot rings",
		"fps": Engine.iterations_per_second,
		"field": {
			"left": FIELD.position.x, "top": FIELD.position.y,
			"right": FIELD.end.x, "bottom": FIELD.end.y,
		},
		"ship": {"r": SHIP_RADIUS, "speed": SHIP_SPEED, "diagonal": sqrt(0.5), "focus": FOCUS},
	})


# The physics step of the main loop. Returning true ends the program.
func _iteration(_delta):
	var input = exchange()
	if not input.stop:
		fly(input)
		move_bullets()
		fire()
		frame += 1
	var over = lives <= 0 or frame == LAST_FRAME
	if over:
		send("end", {"outcome": "cleared" if lives > 0 else "game_over"})
	if over or input.stop:
		quit()
	return over or input.stop


func fly(input):
	var move = Vector2(int(input.right) - int(input.left), int(input.down) - int(input.up))
	var to = ship.position + move.normalized() * SHIP_SPEED * (FOCUS if input.focus else 1.0)
	var room = FIELD.grow(-SHIP_RADIUS)
	ship.position.x = clamp(to.x, room.position.x, room.end.x)
	ship.position.y = clamp(to.y, room.position.y, room.end.y)


func move_bullets():
	for bullet in get_nodes_in_group("bullets"):
		bullet.position += bullet.velocity
		var hit = bullet.position.distance_to(ship.position) < SHIP_RADIUS + BULLET_RADIUS
		lives = max(lives - int(hit), 0)
		if hit or not FIELD.grow(BULLET_RADIUS).has_point(bullet.position):
			bullet.free()


func fire():
	if frame % 15:
		return
	var source = Vector2(80 * sin(frame / 70.0), -120)
	var aimed = source.direction_to(ship.position) * 2.5
	for number in range(24):
		var bullet = Bullet.new()
		bullet.position = source
		bullet.velocity = aimed.rotated(TAU * number / 24)
		bullet.add_to_group("bullets")
		root.add_child(bullet)
