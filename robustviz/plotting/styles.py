"""One colour per concept, doubled by a line style and a marker."""

from dataclasses import dataclass

from robustviz._utils.validation import check_choice

# Points. The smallest is legible on a projector at 1280x720.
TITLE_FONT_SIZE, LABEL_FONT_SIZE, SMALL_FONT_SIZE = 15, 13, 12


@dataclass(frozen=True)
class SeriesStyle:
    """The appearance of one concept in the light and the dark theme."""

    light_color: str
    dark_color: str
    linestyle: str
    marker: str


# Hues from the Okabe-Ito palette, which colour-blind readers can distinguish.
SERIES_STYLES = {
    "truth": SeriesStyle("#1a1a1a", "#f2f2f2", "-", "o"),  # the function, and any exact quantity
    "sample": SeriesStyle("#a3a8ad", "#7d8288", "-", "o"),  # raw measurements and context
    "estimate": SeriesStyle("#0072b2", "#56b4e9", "-", "o"),  # fitted or simulated quantities
    "plain": SeriesStyle("#d55e00", "#ff8a3d", "--", "^"),  # the plain optimum, the plain method
    "robust": SeriesStyle("#008a63", "#2fd0a0", "-", "D"),  # the worst case and the robust optimum
    "bound": SeriesStyle("#a8478a", "#e79bcb", "--", "s"),  # a theorem's bound
    "adversary": SeriesStyle("#b3122e", "#ff6b81", ":", "X"),  # perturbation, noise, a violated assumption
    "world 0": SeriesStyle("#0072b2", "#56b4e9", "-", "o"),  # the two functions of the lower bound
    "world 1": SeriesStyle("#c98500", "#f0b429", "-.", "D"),
    "guide": SeriesStyle("#62676c", "#b0b5ba", ":", "+"),  # reference lines and drag handles
}
# The colours that `Axes.plot` and similar methods use in turn.
COLOR_CYCLE = ("estimate", "plain", "robust", "bound", "world 1", "adversary", "guide")


def get_style(name: str) -> SeriesStyle:
    """Return the entry of `SERIES_STYLES` called `name`."""
    return check_choice("style", name, SERIES_STYLES)


@dataclass(frozen=True)
class Theme:
    """The light or the dark colour scheme."""

    dark: bool = False

    @property
    def background(self) -> str:
        """The colour of the figure."""
        return "#111111" if self.dark else "#ffffff"

    @property
    def foreground(self) -> str:
        """The colour of text."""
        return self.get_color("truth")

    def get_color(self, style: str) -> str:
        """Return the colour of `style`, a key of `SERIES_STYLES`."""
        series_style = get_style(style)
        return series_style.dark_color if self.dark else series_style.light_color
