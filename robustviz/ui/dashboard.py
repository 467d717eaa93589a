"""The dashboard: a gallery, then one lesson or slide at a time, driven by its URL and by a clicker."""

import functools
import os
import re
from collections.abc import Collection, Sequence
from typing import Any
from urllib.parse import parse_qsl, urlencode

import ipywidgets as widgets

from robustviz._utils.validation import to_list
from robustviz.authoring import Lesson, Question, links
from robustviz.lessons import NAMES
from robustviz.publishing.markdown import render_markdown, render_text
from robustviz.ui.elements import add_classes, create_widget, render_template, toggle_class
from robustviz.ui.gallery import render_gallery
from robustviz.ui.question import QuestionCard
from robustviz.ui.sequence import Entry, Scene, Slide, Step, parse_entry
from robustviz.ui.view import LessonView

SERVER_PARAMETERS = ("token", "theme", "template")  # query parameters of Jupyter and Voilà


class Dashboard(widgets.VBox):
    """What `dashboard` returns."""

    def __init__(self, entries: Sequence[Scene | Slide], title: str) -> None:
        self.entries, self.title = entries, title
        self.lessons: list[Lesson] = [entry.lesson for entry in entries if isinstance(entry, Scene)]
        self.entry_index: int | None = None  # None is the gallery
        self.step_index = 0
        self.view = view = LessonView()
        self.card = QuestionCard(view.picture)
        self.gallery = create_widget(widgets.HTML, "rv-overlay rv-hidden")
        self.slide = create_widget(widgets.HTML, "rv-overlay rv-slide rv-hidden")
        self._heading = create_widget(widgets.HTML, "rv-heading")
        self._navigation = create_widget(widgets.HTML, "rv-inline")
        self._last_settings: dict[Scene, dict[str, Any]] = {}
        parts = [
            create_widget(widgets.HBox, "rv-row", children=[self._heading, view.presets]),
            view.description,
            self.card.widget,
            view.picture,
            view.controls,
            create_widget(widgets.HBox, "rv-row rv-tools", children=[self._navigation, view.tools]),
        ]
        self._lesson_box = create_widget(widgets.VBox, "rv-lesson rv-covered", children=parts)
        super().__init__([self.gallery, self.slide, self._lesson_box, view.notice.widget])
        add_classes(self, "rv-root rv-dashboard")
        view.picture.query, view.on_preset = "", self._on_preset
        view.picture.actions |= {
            "visit": self.open_query,
            "back": functools.partial(self.move_step, -1),
            "next": functools.partial(self.move_step, 1),
            "predict": self.toggle_question,
            "reveal": self.reveal_answer,
            "theory": lambda: self._show_step(next(i for i, step in enumerate(self._steps) if step.slide)),
        }
        # Under Voilà the page sends its query instead.
        if (preheat := os.environ.get("VOILA_PREHEAT")) is None:
            self.open_query("")
        elif preheat == "True":
            self._warm_caches()

    def open_query(self, query: str) -> None:
        """Show what a URL's query string asks for, and report the parts of it that are invalid."""
        fields = dict(parse_qsl(query.removeprefix("?"), keep_blank_values=True))
        name, slide, preset = (fields.pop(key, None) for key in ("lesson", "slide", "preset"))
        fields = {key: value for key, value in fields.items() if key not in SERVER_PARAMETERS}
        # `slide` is an entry's number, the name of one of a lesson's slides, or both: "2-statement".
        number, slide_name = re.findall(r"(?s)^(\d*)-?(.*)", slide or "")[0]
        matches = [i for i, entry in enumerate(self.entries) if _get_lesson_name(entry) == name]
        index = next((i for i in matches if str(i + 1) == number), matches[0] if matches and name else None)
        if index is None:
            self._show_gallery()
            names = ", ".join(dict.fromkeys(lesson.name for lesson in self.lessons))
            setting_names = {control.name for lesson in self.lessons for control in lesson.controls}
            if name is not None or preset is not None or fields.keys() & setting_names:
                self.view.notice.show_message(
                    f"This address must name one of the lessons {names}; got {name!r}."
                )
            return
        entry = self.entries[index]
        slide_names = [step.slide_name for step in entry.steps]
        if isinstance(entry, Slide) or (slide_name and slide_name in slide_names):
            self._open_entry(index, slide_names.index(slide_name) if slide_name in slide_names else 0)
            return
        settings, messages = links.from_query(entry.lesson, entry.initial_settings, preset, fields)
        messages += [f"this lesson has no slide {slide_name!r}"] if slide_name else []
        self._select_entry(index)
        self._open_scene(entry, settings, fields)
        if messages:
            self.view.notice.show_message(f"Part of this address was not used: {'. '.join(messages)}.")

    def move_step(self, direction: int) -> None:
        """Go one step forwards (1) or back (-1). Forwards, an open question is answered first."""
        if self.entry_index is not None:
            if self.card.question and not self.card.is_revealed:
                if direction > 0:
                    return self.reveal_answer()
                current = self._steps[self.step_index]
                if current.question is not self.card.question or current.is_revealed:  # opened by Predict
                    return self._show_question(None)
            if 0 <= self.step_index + direction < len(self._steps):
                return self._show_step(self.step_index + direction)
        index = (-1 if self.entry_index is None else self.entry_index) + direction
        if not 0 <= index < len(self.entries):
            return self._show_gallery()
        return self._open_entry(index, 0 if direction > 0 else len(self.entries[index].steps) - 1)

    def toggle_question(self) -> None:
        """Ask the lesson's next question, or close the open one."""
        upcoming = [
            step.question for step in self._steps[self.step_index :] if step.question and not step.is_revealed
        ]
        self._show_question(None if self.card.question else [*upcoming, *self.view.lesson.questions][0])

    def reveal_answer(self) -> None:
        """Reveal the open question's answer, and go to the preset that shows it."""
        if (question := self.card.question) is None:
            return
        self.card.show_question(question, is_revealed=True)
        for index, step in enumerate(self._steps):
            # A question without a preset comes last; answering it early must not skip the presets.
            is_reachable = question.preset or index == self.step_index + 1
            if step.question is question and step.is_revealed and is_reachable:
                self.step_index = index
        if question.preset:
            self.view.apply_preset(question.preset)

    @property
    def _steps(self) -> list[Step]:
        return [] if self.entry_index is None else self.entries[self.entry_index].steps

    @functools.cached_property
    def _gallery_html(self) -> str:
        return render_gallery(self.title, self.entries)

    def _warm_caches(self) -> None:
        """Load the fonts, the typesetters and the thumbnails, while no visitor is waiting."""
        render_text("$x$")
        self._gallery_html  # noqa: B018
        scenes = [entry for entry in self.entries if isinstance(entry, Scene)]
        for scene in scenes[:1]:
            if scene.is_course_lesson and not scene.lesson.function_arguments:
                scene.lesson.figure().draw_without_rendering()

    def _select_entry(self, index: int | None) -> None:
        if self._is_scene_open():
            self._last_settings[self.view.scene] = self.view.settings
        self.entry_index, self.step_index = index, 0
        self.view.stop()
        self.view.notice.show_message()
        self.card.show_question(None)

    def _is_scene_open(self) -> bool:
        return (
            self.entry_index is not None
            and getattr(self.view, "scene", None) is self.entries[self.entry_index]
        )

    def _show_gallery(self) -> None:
        self._select_entry(None)
        self.view.picture.query, self.gallery.value = "", self._gallery_html
        self._show_overlay(self.gallery)

    def _open_entry(self, index: int, step_index: int) -> None:
        self._select_entry(index)
        self._show_step(step_index, is_new_entry=True)

    def _open_scene(
        self, scene: Scene, settings: dict[str, Any], explicit_names: Collection[str] = ()
    ) -> None:
        assert self.entry_index is not None
        self.view.query_parameters = {"slide": self.entry_index + 1} if self._is_name_repeated() else {}
        try:
            self.view.open_scene(scene, settings, explicit_names)
        finally:
            self._heading.value = render_template(
                "heading", number=self.entry_index + 1, title=scene.lesson.title
            )
            self._show_question(None)
            self._show_overlay(None)

    def _is_name_repeated(self) -> bool:
        names = [_get_lesson_name(entry) for entry in self.entries]
        return self.entry_index is not None and names.count(names[self.entry_index]) > 1

    def _show_step(self, index: int, is_new_entry: bool = False) -> None:
        assert self.entry_index is not None
        entry, step = self.entries[self.entry_index], self._steps[index]
        previous, is_forward = self._steps[self.step_index], index > self.step_index
        if isinstance(entry, Slide) or step.slide:
            self.step_index = index
            return self._show_slide(entry, step)
        self.card.show_question(None)
        try:
            if is_new_entry or previous.slide:
                self._open_scene(entry, self._get_return_settings(entry, step.preset))
            elif is_forward and step.question and not (step.is_revealed and step.question.preset):
                pass  # a question is asked over the current settings
            elif step.preset:
                self.view.apply_preset(step.preset)
            else:
                self.view.set_settings(entry.initial_settings)
        finally:
            self.step_index = index
            self._show_question(step.question, step.is_revealed)

    def _get_return_settings(self, scene: Scene, preset: str | None) -> dict[str, Any]:
        """Return the settings of a step, with the seed of the last visit, so that its game continues."""
        lesson = scene.lesson
        settings = lesson.settings(preset) if preset else scene.initial_settings
        last = self.view.settings if self._is_scene_open() else self._last_settings.get(scene, settings)
        given = lesson.get_preset(preset).settings if preset else {}
        kept = {c.name: last[c.name] for c in lesson.controls if c.is_kept_by_presets and c.name not in given}
        return lesson.apply_changes(last, settings | kept)

    def _show_slide(self, entry: Scene | Slide, step: Step) -> None:
        assert self.entry_index is not None and step.slide
        self.view.stop()
        self.card.show_question(None)
        number, title = self.entry_index + 1, ""
        parameters: dict[str, object] = {"slide": number}
        if isinstance(entry, Scene):
            name = f"{number}-{step.slide_name}" if self._is_name_repeated() else step.slide_name
            parameters, title = {"lesson": entry.lesson.name, "slide": name}, entry.lesson.title
        content = render_markdown(step.slide.markdown, self._resolve_link)
        self.slide.value = render_template("slide", number=number, title=title, content=content)
        self.view.picture.query = urlencode(parameters)
        self._show_overlay(self.slide)

    def _resolve_link(self, url: str) -> str | None:
        """Point a link to a tutorial at that lesson. A dashboard serves no other notebook or anchor."""
        if match := re.fullmatch(r"\d\d_(\w+)\.ipynb(#.*)?", url):
            return f"?lesson={match[1]}" if any(lesson.name == match[1] for lesson in self.lessons) else None
        return url if re.match(r"https?://|mailto:|\?", url) else None

    def _show_question(self, question: Question | None, is_revealed: bool = False) -> None:
        if question:
            self.view.sweep.pause()  # it would give the answer away
        self.card.show_question(question, is_revealed)
        self._navigation.value = render_template(
            "navigation",
            has_questions=bool(self.view.lesson.questions),
            is_asking=question is not None,
            has_slides=any(step.slide for step in self._steps),
        )

    def _show_overlay(self, overlay: widgets.HTML | None) -> None:
        for each in (self.gallery, self.slide):
            toggle_class(each, "rv-hidden", each is not overlay)
        toggle_class(self._lesson_box, "rv-covered", overlay is not None)

    def _on_preset(self, name: str) -> None:
        """Keep the question and the clicker consistent with a preset, however it was reached."""
        question, steps = self.card.question, self._steps
        if question and question.preset == name:
            self.card.show_question(question, is_revealed=True)
        elif question and self.card.is_revealed:
            self._show_question(None)
        indices = [
            i
            for i, step in enumerate(steps)
            if step.preset == name and (step.is_revealed or not step.question)
        ]
        if indices and steps[self.step_index].preset != name:
            self.step_index = indices[0]

    def _repr_mimebundle_(self, **options: Any) -> dict[str, Any]:
        contents = ", ".join(lesson.name for lesson in self.lessons)
        return super()._repr_mimebundle_(**options) | {"text/plain": f"{self.title}: {contents}"}


def dashboard(
    lessons: Sequence[Entry] = NAMES, title: str = "Optimising what you can only measure with noise"
) -> Dashboard:
    """Create a lecture page, for Voilà or a notebook.

    Parameters
    ----------
    lessons : sequence, default: the whole course
        Each item is one of:

        - a lesson's name or a `Lesson`: all its presets, questions and slides;
        - a pair of such a lesson and a dict with keywords of `explore`: that one scene;
        - a `Slide`.
    title : str, default: the title of the course

    Returns
    -------
    Dashboard
        A widget.

    Examples
    --------
    >>> board = dashboard([Slide("# Week 3"), "robust_peak", ("robust_peak", {"n": 100, "k": 5})])
    >>> [lesson.name for lesson in board.lessons]
    ['robust_peak', 'robust_peak']
    """
    entries = [parse_entry(entry) for entry in to_list(lessons)]
    if not entries:
        raise ValueError("lessons must name at least one lesson")
    return Dashboard(entries, title)


def _get_lesson_name(entry: Scene | Slide) -> str | None:
    return entry.lesson.name if isinstance(entry, Scene) else None
