from .flow.deflections import Deflections as Deflections
from .flow.run import SchlierenResult as SchlierenResult
from .output import FilmResult as FilmResult
from .output import render_film as render_film
from .record.recording import FilmRecording as FilmRecording
from .render import Frame as Frame
from .render import render_frames as render_frames
from .scene import BlackHole as BlackHole
from .scene import Blob as Blob
from .scene import Box as Box
from .scene import Camera as Camera
from .scene import Disc as Disc
from .scene import Film as Film
from .scene import FishEye as FishEye
from .scene import Grid as Grid
from .scene import Haze as Haze
from .scene import Keyframe as Keyframe
from .scene import Knife as Knife
from .scene import Light as Light
from .scene import Luneburg as Luneburg
from .scene import Mesh as Mesh
from .scene import Mirage as Mirage
from .scene import Placement as Placement
from .scene import Plane as Plane
from .scene import Plume as Plume
from .scene import Radial as Radial
from .scene import Rod as Rod
from .scene import Scene as Scene
from .scene import Sky as Sky
from .scene import Sphere as Sphere
from .scene import Texture as Texture
from .scene import Trace as Trace
from .scene_file import bundled_scenes as bundled_scenes
from .scene_file import load_scene as load_scene
from .schedule.settings import Schedule as Schedule
from .schlieren import RayEnds as RayEnds
from .schlieren import render_schlieren as render_schlieren
from .schlieren import trace_rays as trace_rays
from .schlieren import trace_volume as trace_volume
from .stage import Stage as Stage

__all__ = [
    "BlackHole",
    "Blob",
    "Box",
    "Camera",
    "Deflections",
    "Disc",
    "Film",
    "FilmRecording",
    "FilmResult",
    "FishEye",
    "Frame",
    "Grid",
    "Haze",
    "Keyframe",
    "Knife",
    "Light",
    "Luneburg",
    "Mesh",
    "Mirage",
    "Placement",
    "Plane",
    "Plume",
    "Radial",
    "RayEnds",
    "Rod",
    "Scene",
    "Schedule",
    "SchlierenResult",
    "Sky",
    "Sphere",
    "Stage",
    "Texture",
    "Trace",
    "bundled_scenes",
    "load_scene",
    "render_film",
    "render_frames",
    "render_schlieren",
    "trace_rays",
    "trace_volume",
]
