"""See a sample, guess its world, and keep score against the likelihood-ratio test."""

import math
import re
from typing import Any, NamedTuple

import numpy as np

from robustviz import knn
from robustviz.authoring import FloatArray, Guesses, Settings, View, cache_result
from robustviz.lessons.two_worlds import worlds
from robustviz.plotting import Panel, use_panels

MAX_PRESS_COUNT = 1000  # two per round
MAX_BIN_COUNT = 40  # more local averages cannot be told apart in one panel
PROBLEM_SETTINGS = *worlds.SHARED_CONTROLS, "bump_height"


class GameButtons(Guesses):
    """The presses "a" and "b" guess worlds 0 and 1, and "n" starts the next round.

    A link may also hold the digits 0 and 1. Each is a whole round whose sample depends on the seed alone.
    """

    def parse(self, value: Any) -> str:
        super().parse(re.sub("[01]", "a", value) if isinstance(value, str) else value)
        return value


class Round(NamedTuple):
    world: int
    test_guess: int
    guess: int


class GameState:
    """The `rounds` played, and the displayed sample. The world of an unjudged sample is stored nowhere."""

    def __init__(self, settings: Settings) -> None:
        pair, self.notice = worlds.create_pair(settings, settings.bump_height)
        self.pair, self.best_accuracy, self.rounds = pair, 1 - pair.error / 2, []
        # Each problem has its own random stream, so a slider never leads to a round whose world is known.
        problem_key = np.array([settings[name] for name in PROBLEM_SETTINGS], "<f8").view("<u4").tolist()
        for index, press in enumerate(re.findall("[01]|[ab]+", settings.guesses)):  # the first guess counts
            outcome = _evaluate_round(pair, (settings.seed, index, *(() if press.isdigit() else problem_key)))
            self.rounds.append(Round(*outcome, guess=int(press[0] in "1b")))
        player_score = sum(each.guess == each.world for each in self.rounds)
        self.scores = player_score, sum(each.test_guess == each.world for each in self.rounds)

        self.is_judged = settings.guesses.endswith(("a", "b"))  # then the sample is that of the last round
        _, X, y = sample_round(pair, (settings.seed, len(self.rounds) - self.is_judged, *problem_key))
        # Bins are as wide as a side of the bump. The first whole one is centred where g0 - g1 is largest.
        bin_count = min(pair.q, MAX_BIN_COUNT, pair.n / 4)
        counts = np.bincount(bins := np.round(X * bin_count).astype(int))
        is_kept = counts >= pair.n / bin_count / 4  # the mean of a nearly empty bin is only noise
        self.averages = [np.bincount(bins, values)[is_kept] / counts[is_kept] for values in (X, y)]
        self.samples = (X, y) if settings.show == "samples" else None
        # The limit depends on the settings alone, so it cannot reveal the world, and it moves in steps.
        extent = pair.bump_height + 3.5 * (1 if self.samples else math.sqrt(bin_count / pair.n))
        self.y_limit = 2 ** (math.ceil(2 * math.log2(extent)) / 2)


def sample_round(pair: knn.HardPair, entropy: tuple[int, ...]) -> tuple[int, FloatArray, FloatArray]:
    """Return a uniformly random world, and a sample X, y from it."""
    rng = np.random.default_rng(entropy)
    world = int(rng.integers(2))
    return world, *pair.sample(world, rng)


@cache_result(MAX_PRESS_COUNT)  # so that a guess does not replay the rounds before it
def _evaluate_round(pair: knn.HardPair, entropy: tuple[int, ...]) -> tuple[int, int]:
    world, X, y = sample_round(pair, entropy)
    return world, pair.decide(X, y)


@use_panels
def draw(result: GameState, left: Panel, middle: Panel, right: Panel) -> None:
    pair, count, x = result.pair, len(result.rounds), worlds.compute_knots(result.pair)
    worlds.draw_worlds(left, pair)

    middle.configure(title="Which world gave this sample?", xlabel="x", ylabel="measurement")
    middle.configure(xlim=(0, 1), ylim=(-result.y_limit, result.y_limit))
    if result.samples:
        middle.draw_points("sample", *result.samples, "samples", markersize=2.5)
    middle.draw_markers("truth", result.averages[0], result.averages[1], "local averages", markersize=10)
    for world in [result.rounds[-1].world] if result.is_judged else [0, 1]:
        style, center = worlds.STYLES[world], pair.get_optimum(world) + (2 * world - 1) * pair.radius
        middle.draw_span(style, center - 0.5 / pair.q, center + 0.5 / pair.q, gid=f"higher in {style}")
        middle.draw_curve(style, x, pair.g(world, x), gid=style, linewidth=4 if result.is_judged else 2)

    right.configure(title="Who is right?", ylabel="fraction of rounds right", xlim=(-0.6, 1.6), ylim=(0, 1.5))
    right.configure(xticks=[0, 1], xticklabels=["you", "the test"], yticks=[0, 0.5, 1])
    for position, (style, score) in enumerate(zip(("sample", "bound"), result.scores, strict=True)):
        accuracy = score / max(count, 1)
        right.draw_bars(style, position, 0, accuracy, width=0.7, alpha=0.55, gid="fraction right")
        y = max(accuracy, result.best_accuracy) + 0.02
        right.draw_text(
            "truth", position, y, f"{score}/{count}", ha="center", va="bottom", size=15, gid="score"
        )
    right.draw_horizontal_line("bound", result.best_accuracy, "best in the long run")
    status = _format_verdict(result.rounds[-1]) if result.is_judged else f"Round {count + 1}:\nyour guess?"
    # Before the first guess the text is static, which makes the sliders faster.
    properties: dict[str, Any] = {"ha": "center", "va": "top", "weight": "bold", "gid": "status"}
    right.draw_text("truth", 0.5, 1.48, status, zorder=6 if count else 0, **properties)


def _format_verdict(last: Round) -> str:
    player, test = ("✓" if guess == last.world else "✗" for guess in (last.guess, last.test_guess))
    return f"It was world {last.world}\nyou {player}   test {test}"


def format_caption(result: GameState) -> str:
    count, (player_score, test_score) = len(result.rounds), result.scores
    status = f"Round {count + 1}: guess which world gave these {result.pair.n:,} samples."
    if result.is_judged:
        last = result.rounds[-1]
        status = f"Round {count} was world {last.world}; you said {last.guess}. Press “next round”."
    return (
        f"{result.notice}{status} Score: you {player_score}, the test {test_score}. In the long run the "
        f"likelihood-ratio test is right {result.best_accuracy:.0%} of the time, and no rule does better."
    )


CONTROLS = *PROBLEM_SETTINGS, "show", "guesses", "seed"
VIEW = View("game", "game", GameState, draw, format_caption, (4.4, 4.8, 3.2), controls=CONTROLS)
