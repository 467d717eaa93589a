"""Everything needed to write a lesson or an exercise. The course's own lessons use nothing else."""

from robustviz._utils.types import FloatArray
from robustviz.authoring.cache import cache_result, cache_simulation
from robustviz.authoring.controls import Choice, Control, Guesses, Seed, Settings, Slider
from robustviz.authoring.grading import Exercise
from robustviz.authoring.lesson import Lesson
from robustviz.authoring.ranges import linear_range, log_range
from robustviz.authoring.shape import Shape
from robustviz.authoring.teaching import Preset, Question
from robustviz.authoring.upload import PanelUpdate, Upload, UploadPanel
from robustviz.authoring.view import Drag, Progress, View, merge_simulations

__all__ = [
    "Choice",
    "Control",
    "Drag",
    "Exercise",
    "FloatArray",
    "Guesses",
    "Lesson",
    "PanelUpdate",
    "Preset",
    "Progress",
    "Question",
    "Seed",
    "Settings",
    "Shape",
    "Slider",
    "Upload",
    "UploadPanel",
    "View",
    "cache_result",
    "cache_simulation",
    "linear_range",
    "log_range",
    "merge_simulations",
]
