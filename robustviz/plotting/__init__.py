"""Helpers for drawing in the style of the course. They are optional: a lesson may use matplotlib alone."""

from robustviz.plotting.layout import Display
from robustviz.plotting.panel import Panel, use_panels
from robustviz.plotting.proof import draw_proof_steps
from robustviz.plotting.scales import expand_log_limits, format_number, round_up
from robustviz.plotting.styles import LABEL_FONT_SIZE, SERIES_STYLES, SMALL_FONT_SIZE, Theme

__all__ = [
    "LABEL_FONT_SIZE",
    "SERIES_STYLES",
    "SMALL_FONT_SIZE",
    "Display",
    "Panel",
    "Theme",
    "draw_proof_steps",
    "expand_log_limits",
    "format_number",
    "round_up",
    "use_panels",
]
