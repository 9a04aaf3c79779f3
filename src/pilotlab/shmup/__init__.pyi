from .bulletml.parser import Pattern as Pattern
from .bulletml.parser import bundled_patterns as bundled_patterns
from .bulletml.parser import load_pattern as load_pattern
from .bulletml.trace import Trace as Trace
from .bulletml.trace import trace_pattern as trace_pattern
from .emulate.run import emulate_game as emulate_game
from .lab.analysis import analyse_frames as analyse_frames
from .lab.compare import compare_recording as compare_recording
from .lab.compare_report import Comparison as Comparison
from .lab.draw import draw_observation as draw_observation
from .lab.env_record import RecordEpisodes as RecordEpisodes
from .lab.env_record import agent_observations as agent_observations
from .lab.playtest.batch import playtest_patterns as playtest_patterns
from .lab.playtest.results import Playtest as Playtest
from .lab.profile import Profile as Profile
from .lab.profile import profile_recording as profile_recording
from .pilot.config import PlannerConfig as PlannerConfig
from .pilot.planner import Planner as Planner
from .play.arena_info import ArenaRules as ArenaRules
from .play.attach.child import attach_game as attach_game
from .play.attach.session import Autopilot as Autopilot
from .play.campaign import fly as fly
from .play.recording import Flight as Flight
from .play.recording import ShmupRecording as ShmupRecording
from .play.recording import open_shmup as open_shmup
from .play.replay import replan as replan
from .world.compile import compile_level as compile_level
from .world.game import Game as Game
from .world.generate import generate_level as generate_level
from .world.level import Level as Level
from .world.load import level_names as level_names
from .world.load import load_level as load_level
from .world.load import save_level as save_level

__all__ = [
    "ArenaRules",
    "Autopilot",
    "Comparison",
    "Flight",
    "Game",
    "Level",
    "Pattern",
    "Planner",
    "PlannerConfig",
    "Playtest",
    "Profile",
    "RecordEpisodes",
    "ShmupRecording",
    "Trace",
    "agent_observations",
    "analyse_frames",
    "attach_game",
    "bundled_patterns",
    "compare_recording",
    "compile_level",
    "draw_observation",
    "emulate_game",
    "fly",
    "generate_level",
    "level_names",
    "load_level",
    "load_pattern",
    "open_shmup",
    "playtest_patterns",
    "profile_recording",
    "replan",
    "save_level",
    "trace_pattern",
]
