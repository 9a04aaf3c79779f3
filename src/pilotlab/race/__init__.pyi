from .deploy.folder import Deployment as Deployment
from .deploy.folder import deploy_policy as deploy_policy
from .identify.identification import Identification as Identification
from .identify.identification import identify_car as identify_car
from .lab.draw import Body as Body
from .lab.draw import Painter as Painter
from .lab.driving import drive as drive
from .lab.evaluate import Evaluation as Evaluation
from .lab.evaluate import evaluate as evaluate
from .lab.generations import race_generations as race_generations
from .lab.onnx_policy import ExportedPolicy as ExportedPolicy
from .lab.onnx_policy import export_policy as export_policy
from .lab.record_episodes import RecordEpisodes as RecordEpisodes
from .lab.sb3 import sb3_vec_env as sb3_vec_env
from .logs.importing import ImportedLog as ImportedLog
from .logs.importing import import_bag as import_bag
from .record.recording import RaceRecording as RaceRecording
from .record.recording import open_race as open_race
from .route.lines import plan as plan
from .route.model import RacingLine as RacingLine
from .route.model import Route as Route
from .route.speed import speed_profile as speed_profile
from .sim.car import Car as Car
from .sim.car import load_car as load_car
from .sim.drive import Drive as Drive
from .sim.drive import start_drive as start_drive
from .sim.handicap import Handicap as Handicap
from .sim.policy import Policy as Policy
from .sim.policy import bundled_policies as bundled_policies
from .sim.policy import load_policy as load_policy
from .sim.policy import save_policy as save_policy
from .track.generate import generate as generate
from .track.load import bundled_tracks as bundled_tracks
from .track.load import load_track as load_track
from .track.model import Track as Track
from .track.survey import Survey as Survey
from .track.survey import survey as survey
from .train.config import TrainConfig as TrainConfig
from .train.config import load_config as load_config
from .train.gpu_check import GpuCheck as GpuCheck
from .train.gpu_check import check_gpu as check_gpu
from .train.results import TrainingRun as TrainingRun
from .train.run import evolve as evolve
from .train.track_options import saved_options as saved_options

__all__ = [
    "Body",
    "Car",
    "Deployment",
    "Drive",
    "Evaluation",
    "ExportedPolicy",
    "GpuCheck",
    "Handicap",
    "Identification",
    "ImportedLog",
    "Painter",
    "Policy",
    "RaceRecording",
    "RacingLine",
    "RecordEpisodes",
    "Route",
    "Survey",
    "Track",
    "TrainConfig",
    "TrainingRun",
    "bundled_policies",
    "bundled_tracks",
    "check_gpu",
    "deploy_policy",
    "drive",
    "evaluate",
    "evolve",
    "export_policy",
    "generate",
    "identify_car",
    "import_bag",
    "load_car",
    "load_config",
    "load_policy",
    "load_track",
    "open_race",
    "plan",
    "race_generations",
    "save_policy",
    "saved_options",
    "sb3_vec_env",
    "speed_profile",
    "start_drive",
    "survey",
]
