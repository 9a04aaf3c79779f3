// The black box panel: the selected sample, as it was recorded.

import { el } from "../shell/dom.js";
import { clamp, NOT_RECORDED, plain, signed } from "../shell/numbers.js";
import { emptyView } from "../shell/panel.js";
import { Readouts } from "../shell/readouts.js";
import { percent } from "../shell/ruler.js";
import { row, section, table, tag } from "../shell/widgets.js";
import { CONTROL_COLOURS } from "./channels.js";
import { networkDiagram } from "./network.js";

/** @import { View } from "../shell/panel.js" */
/** @import { Drive, Game, Logged, Race, Sensor } from "./types.js" */

/** @typedef {[label: string, column: string, digits: number, unit?: string]} Fact */

/** @type {Fact[]} */
const POSE = [
  ["x", "x_m", 2, "m"],
  ["y", "y_m", 2, "m"],
  ["Heading", "heading_rad", 3, "rad"],
  ["Time", "time_s", 3, "s"],
];
/** @type {Fact[]} */
const MOTION = [
  ["Velocity x", "vx_mps", 2, "m/s"],
  ["Velocity y", "vy_mps", 2, "m/s"],
  ["Speed", "speed_mps", 2, "m/s"],
  ["Acceleration", "acceleration_mps2", 2, "m/s²"],
  ["Yaw rate", "yaw_rate_radps", 3, "rad/s"],
  ["Wheel angle", "steering_angle_rad", 3, "rad"],
  ["Boost store", "boost_energy", 2],
  ["Grip", "grip", 2],
];
/** @type {Fact[]} */
const PROGRESS = [
  ["Active", "active", 0],
  ["Status", "status", 0],
  ["Progress", "progress_m", 1, "m"],
  ["Piece", "piece", 0],
  ["Laps done", "laps", 0],
  ["Lap start tick", "lap_start_tick", 0],
  ["Contact ticks", "contacts", 0],
  ["Scored ticks", "statistics_updates", 0],
];
/** @type {Fact[]} */
const GAME_STATE = [
  ["Active", "active", 0],
  ["Contacts", "contacts", 0],
  ["Updates", "statistics_updates", 0],
];
/** @type {Fact[]} */
const MEETINGS = [
  ["Overtakes", "overtakes", 0],
  ["Overtaken", "overtaken", 0],
  ["Ticks at walls", "wall_contacts", 0],
  ["Ticks at boxes", "obstacle_contacts", 0],
  ["Ticks at cars", "opponent_contacts", 0],
  ["At cars behind", "rear_contacts", 0],
];
/** @type {[title: string, topic: string, facts: Fact[]][]} */
const LOGGED = [
  ["Car", "pose", POSE],
  [
    "Motion",
    "speed",
    [
      ["Speed", "speed_mps", 2, "m/s"],
      ["Forwards", "forward_speed_mps", 2, "m/s"],
      ["Yaw rate", "yaw_rate_radps", 3, "rad/s"],
    ],
  ],
  [
    "Controls",
    "command",
    [
      ["Steering", "command_steering_rad", 3, "rad"],
      ["Speed", "command_speed_mps", 2, "m/s"],
    ],
  ],
  [
    "Scan",
    "scan",
    [
      ["Number", "scan_index", 0],
      ["Nearest echo", "scan_nearest_m", 2, "m"],
    ],
  ],
];
/** @type {Fact[]} */
const RAY_ORIGIN = [
  ["From x", "sensor_x_m", 2, "m"],
  ["From y", "sensor_y_m", 2, "m"],
  ["Heading", "sensor_heading_rad", 3, "rad"],
];

/**
 * @param {Race | null} recording
 * @returns {View}
 */
export function blackBoxView(recording) {
  if (!recording)
    return emptyView("What the policy sensed and commanded appears here, sample by sample.");
  const readouts = new Readouts(recording);
  const { drive, logged, game } = recording.header;
  if (game) return { nodes: gameSections(readouts, game), update: readouts.update };
  const nodes = drive
    ? driveSections(readouts, drive)
    : logged
      ? loggedSections(readouts, logged)
      : poseSections(readouts);
  return { nodes, update: readouts.update };
}

/**
 * @param {Readouts} readouts
 * @param {Logged} logged
 */
function loggedSections(readouts, { topics, notes }) {
  const missing = () => el("p", "missing", NOT_RECORDED);
  return [
    ...LOGGED.map(([title, topic, list]) => {
      const has = readouts.recording.columns.has(list[0][1]);
      return section(title, topics[topic], has ? facts(readouts, list) : missing());
    }),
    ...["Network", "Contacts and reward"].map((title) => section(title, null, missing())),
    ...(notes.length
      ? [section("Notes", "from the import", ...notes.map((note) => el("p", "note", note)))]
      : []),
  ];
}

/**
 * @param {Readouts} readouts
 * @param {Game} game
 */
function gameSections(readouts, game) {
  const missing = (text = NOT_RECORDED) => el("p", "missing", text);
  const decided = el("span", {}, "decision tick ", readouts.field("decision_tick", 0));
  const metrics = Object.entries(game.metrics).map(([column, name]) =>
    row(name, readouts.field(column, 3)),
  );
  const driving =
    game.version === 1
      ? ["Controls", "Sensors"].map((title) =>
          section(title, null, missing("unavailable: a version 1 replay holds none")),
        )
      : [
          section("Controls", "with the game’s own signs", controls(readouts, game, 1)),
          section("Sensors", decided, sensors(readouts, game)),
        ];
  return [
    ...driving,
    section(
      "Car",
      el("span", {}, "after physics · tick ", readouts.field("tick", 0)),
      facts(readouts, [...POSE, ...MOTION, ...GAME_STATE]),
      el("p", "note", "The walls on the map are pilotlab’s approximation of the game’s."),
    ),
    section("Metrics", null, metrics.length ? table("", ["", "Value"], metrics) : missing()),
    ...["Rays", "Activations"].map((title) => section(title, null, missing())),
  ];
}

/** @param {Readouts} readouts */
function poseSections(readouts) {
  const unavailable = () => el("p", "missing", "unavailable: this file holds poses only");
  return [
    section("Car", "version 1, poses only", facts(readouts, POSE)),
    ...["Controls", "Sensors and network", "Contacts and reward"].map((title) =>
      section(title, null, unavailable()),
    ),
  ];
}

/**
 * @param {Readouts} readouts
 * @param {Drive} drive
 */
function driveSections(readouts, drive) {
  const { recording } = readouts;
  /** @param {string} words @param {string} column */
  const when = (words, column) => el("span", {}, `${words} `, readouts.field(column, 0));
  const rewards = [...recording.columns.keys()].filter((name) => name.startsWith("reward_"));
  const rewardFacts = rewards.map((name) => /** @type {Fact} */ ([titled(name.slice(7)), name, 2]));
  const counterNote = `Contact ticks count the time against ${drive.bodies.length ? "anything" : "walls"}: one scrape adds many.`;
  const hasRays = drive.sensors.some(({ kind }) => kind === "ray");
  return [
    section(
      "Controls",
      when("before physics · sent at tick", "issued_tick"),
      controls(readouts, drive),
    ),
    section(
      "Sensors and network",
      when("decision tick", "decision_tick"),
      el("div", "decision", sensors(readouts, drive), networkDiagram(readouts, drive)),
    ),
    section(
      "Car",
      when("after physics · tick", "tick"),
      facts(readouts, [...POSE, ...MOTION, ...PROGRESS]),
      el("p", "note", counterNote),
    ),
    ...(drive.bodies.length
      ? [section("Traffic", "after physics", facts(readouts, MEETINGS), bodies(readouts, drive))]
      : []),
    section(
      "Cumulative reward",
      "totals since the start",
      rewards.length ? facts(readouts, rewardFacts) : el("p", "missing", NOT_RECORDED),
    ),
    ...(hasRays
      ? [
          section(
            "Rays",
            "from the decision’s pose",
            facts(readouts, RAY_ORIGIN),
            rayEnds(readouts, drive),
          ),
        ]
      : []),
    section("Activations", "hidden layers, then outputs", ...activations(readouts, drive)),
  ];
}

/**
 * @param {Readouts} readouts
 * @param {Fact[]} list
 */
function facts(readouts, list) {
  const items = list.map(([label, ...field]) =>
    el("div", {}, el("dt", {}, label), el("dd", {}, readouts.field(...field))),
  );
  return el("dl", "facts", ...items);
}

/**
 * @param {Readouts} readouts
 * @param {Drive | Game} drive
 * @param {number} [steeringWay] our positive steering is to the left, and so is its bar
 */
function controls(readouts, drive, steeringWay = -1) {
  const { recording } = readouts;
  const rows = drive.control_ranges.map(({ control, low, high }) => {
    const [raw, applied] = [`raw_${control}`, `applied_${control}`];
    const level = el("i");
    level.style.background = `var(--${CONTROL_COLOURS[control]})`;
    const meter = el(
      "div",
      { class: low < 0 ? "meter centred" : "meter", title: `${plain(low)} to ${plain(high)}` },
      level,
    );
    const isDefault = tag(
      "default",
      "",
      "Not a command: the policy has no such output, or none has arrived yet",
    );
    const line = row(
      control === "speed" ? "Speed, m/s" : titled(control),
      el("div", {}, meter, isDefault),
      readouts.field(raw, 3),
      readouts.field(applied, 3),
    );
    const way = control === "steering" ? steeringWay : 1;
    const reach = Math.max(-low, high) || 1;
    /** @param {number} value */
    const place = (value) => clamp(low < 0 ? 0.5 + (way * value) / reach / 2 : value / reach, 0, 1);
    readouts.add((index) => {
      const [zero, end] = [place(0), place(recording.at(applied, index))];
      level.style.left = percent(Math.min(zero, end));
      level.style.width = percent(Math.abs(end - zero));
      isDefault.hidden = !recording.at(`default_${control}`, index);
      meter.hidden = !isDefault.hidden;
      line.classList.toggle("clamped", recording.at(raw, index) !== recording.at(applied, index));
    });
    return line;
  });
  return table("controls", ["", "", "Raw", "Applied"], rows);
}

/**
 * @param {Readouts} readouts
 * @param {Drive | Game} drive
 */
function sensors(readouts, drive) {
  const rows = drive.sensors.map((sensor) =>
    row(sensorName(sensor), readouts.field(sensor.column, 3)),
  );
  return table("sensors", ["Sensor", "Input"], rows);
}

/**
 * @param {Readouts} readouts
 * @param {Drive} drive
 */
function rayEnds(readouts, drive) {
  const rows = drive.sensors.flatMap((sensor, index) => {
    const cells = ["distance_m", "x_m", "y_m"].map((field) =>
      readouts.field(`ray_${index}_${field}`, 2, "m"),
    );
    return sensor.kind === "ray" ? row(sensorName(sensor), ...cells) : [];
  });
  return table("rays", ["", "Distance", "End x", "End y"], rows);
}

/**
 * @param {Readouts} readouts
 * @param {Drive} drive
 */
function activations(readouts, { hidden_layers, hidden_columns, output_slots }) {
  const rest = [...hidden_columns];
  const layers = hidden_layers.map((width) =>
    el("div", "activations", ...rest.splice(0, width).map((column) => readouts.field(column, 2))),
  );
  const recorded = readouts.recording.columns.has(hidden_columns[0]);
  return [
    ...(recorded ? layers : layers.slice(0, 1).map(() => el("p", "missing", NOT_RECORDED))),
    facts(
      readouts,
      output_slots.map((slot) => [titled(slot), `output_${slot}`, 3]),
    ),
  ];
}

/**
 * @param {Readouts} readouts
 * @param {Drive} drive
 */
function bodies(readouts, drive) {
  const rows = drive.bodies.map((name) =>
    row(
      titled(name),
      readouts.field(`${name}_present`),
      readouts.field(`${name}_x_m`, 2, "m"),
      readouts.field(`${name}_y_m`, 2, "m"),
      readouts.field(`${name}_speed_mps`, 2, "m/s"),
    ),
  );
  return table("bodies", ["", "On the road", "x", "y", "Speed"], rows);
}

/** @param {Sensor} sensor */
function sensorName({ kind, angle_deg }) {
  if (angle_deg === undefined) return titled(kind);
  return `Ray ${signed(angle_deg, Number.isInteger(angle_deg) ? 0 : Number.isInteger(10 * angle_deg) ? 1 : 2)}°`;
}

/** @param {string} name */
function titled(name) {
  return name.charAt(0).toUpperCase() + name.slice(1).replaceAll("_", " ");
}
