"""A prediction: commit to a choice, then see the answer."""

from typing import Any

import ipywidgets as widgets

from robustviz._utils.validation import check_integer
from robustviz.authoring import Lesson, Question
from robustviz.lessons import get_lesson
from robustviz.publishing.markdown import to_plain_text
from robustviz.ui.elements import add_classes, create_widget, render_template, toggle_class
from robustviz.ui.picture import RootWidget


class QuestionCard:
    """A question with a button per choice. Choosing reveals nothing, so that a room can vote first."""

    def __init__(self, root: RootWidget) -> None:
        self.question: Question | None = None
        self.chosen: str | None = None
        self.is_revealed = False
        self.widget = create_widget(widgets.HTML, "rv-question rv-hidden")
        root.actions |= {
            "choose": self.select_choice,
            "reveal": lambda: self.show_question(self.question, is_revealed=True),
        }

    def show_question(self, question: Question | None, is_revealed: bool = False) -> None:
        """Show `question`, or hide the card. Revealing the current question keeps the choice."""
        if not (is_revealed and question is self.question):
            self.chosen = None
        self.question, self.is_revealed = question, is_revealed
        self._render_card()

    def select_choice(self, index: int | str) -> None:
        """Select the choice at `index`."""
        if self.question:
            self.chosen = list(self.question.feedback)[int(index)]
            self._render_card()

    def _render_card(self) -> None:
        state = {"question": self.question, "chosen": self.chosen, "is_revealed": self.is_revealed}
        with self.widget.hold_sync():
            self.widget.value = render_template("question_card", **state) if self.question else ""
            toggle_class(self.widget, "rv-hidden", self.question is None)


class Prediction(widgets.VBox):
    """What `predict` returns. Where widgets cannot run, it displays as text with the answer folded."""

    def __init__(self, question: Question) -> None:
        self.question, self.root = question, create_widget(RootWidget)
        self.card = QuestionCard(self.root)
        self.card.show_question(question)
        super().__init__([self.root, self.card.widget])
        add_classes(self, "rv-root")

    def _repr_mimebundle_(self, **options: Any) -> dict[str, Any]:
        return super()._repr_mimebundle_(**options) | {
            "text/html": render_template("static_question", question=self.question),
            "text/plain": to_plain_text(self.question.prompt),
        }


def predict(lesson: str | Lesson, number: int = 1) -> Prediction:
    """Create a question to answer before moving the sliders.

    Parameters
    ----------
    lesson : str or Lesson
        A name in `LESSONS`, or your own lesson.
    number : int, default: 1
        Which of the lesson's questions, counted from 1.

    Returns
    -------
    Prediction
        A widget.

    Examples
    --------
    >>> predict("robust_peak", 2).question is get_lesson("robust_peak").questions[1]
    True
    """
    lesson = get_lesson(lesson)
    if not lesson.questions:
        raise ValueError(f"lesson {lesson.name} has no questions; pass questions=[Question(...)] to Lesson")
    return Prediction(lesson.questions[check_integer("number", number, 1, len(lesson.questions)) - 1])
