"""The lessons, in teaching order."""

import importlib
from collections.abc import Iterator, Mapping

from robustviz.authoring import Lesson

NAMES = (
    "robust_peak",
    "choosing_k",
    "smoothness",
    "rates",
    "two_worlds",
    "metric_spaces",
    "smoothing",
    "two_point",
    "convergence",
    "noise_threshold",
    "adversaries",
    "your_trials",
    "two_methods",
)


class _LazyLessons(Mapping[str, Lesson]):
    """Imports a lesson's module on first access, so that one figure does not import all of them."""

    def __getitem__(self, name: str) -> Lesson:
        if name not in NAMES:
            raise KeyError(f"the lessons are {', '.join(NAMES)}; got {name!r}")
        return importlib.import_module(f"{__name__}.{name}").LESSON

    def __iter__(self) -> Iterator[str]:
        return iter(NAMES)

    def __len__(self) -> int:
        return len(NAMES)

    def __repr__(self) -> str:
        return "\n".join(f"{name}: {lesson.summary}" for name, lesson in self.items())


LESSONS = _LazyLessons()


def get_lesson(lesson: object) -> Lesson:
    """Return the course's lesson with the name `lesson`. A `Lesson` is returned unchanged."""
    if isinstance(lesson, Lesson):
        return lesson
    if lesson not in NAMES:
        raise ValueError(f"lesson must be one of {', '.join(NAMES)}, or a Lesson; got {lesson!r}")
    return LESSONS[str(lesson)]
