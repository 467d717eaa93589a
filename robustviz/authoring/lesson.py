"""A lesson, written once for the tutorial, the dashboard, the exported figure and the tests."""

import re
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from matplotlib.figure import Figure

from robustviz._utils.validation import check_callable, check_choice, check_items
from robustviz.authoring.controls import Choice, Control, Seed, Slider
from robustviz.authoring.teaching import Preset, Question
from robustviz.authoring.view import ComputeFunction, Drag, DrawFunction, Progress, View
from robustviz.plotting import Display


class Lesson:
    """A live figure with its controls, presets and questions.

    Parameters
    ----------
    name : str
        The name in links and downloads: letters, digits, underscores and hyphens.
    title : str
    controls : sequence of Control
        `Slider` and `Choice` objects, and `Seed()` if the figure is random.
    compute : callable
        `compute(settings)` returns the result to draw; `settings.n` is the value of the control "n".
        A slow simulation instead yields `Progress(fraction, result)` repeatedly.
    draw : callable
        `draw(axes)` sets up a matplotlib Axes (a list of them if there are several panels) and returns
        `update(result)`, which runs for every frame. Artists that `update` creates last for that frame.
    caption : callable, optional
        `caption(result)` returns the text below the figure, which is also its alt text.
    panels : int or sequence of float, default: 1
        The number of panels (at most 3), or their relative widths.
    drag : callable, optional
        `drag(pointer)` returns a dict of settings for a `Drag` on the figure, or None to change nothing.
    summary : str, default: ""
        One sentence for the gallery.
    presets : sequence of Preset, default: ()
    questions : sequence of Question, default: ()
    views : sequence of View, default: ()
        Several figures, in place of `compute`, `draw`, `caption`, `panels` and `drag`. The first opens.
    view_setting : str, default: "view"
        The name of the `Choice` that is added to select among `views`.
    from_function : callable, optional
        `from_function(function, **options)` returns this lesson for the learner's own function. The options
        are the keywords of `explore` or `figure` that name no control.

    Examples
    --------
    >>> lesson = Lesson(
    ...     name="powers",
    ...     title="Powers",
    ...     controls=[Slider("p", "exponent", range(1, 6))],
    ...     compute=lambda settings: [x**settings.p for x in range(10)],
    ...     draw=lambda axes: axes.plot,
    ... )
    >>> lesson.figure(p=2).axes[0].lines[0].get_ydata()[:4].tolist()
    [0, 1, 4, 9]
    """

    def __init__(
        self,
        name: str,
        title: str,
        controls: Sequence[Control],
        compute: ComputeFunction | None = None,
        draw: DrawFunction | None = None,
        *,
        caption: Callable[[Any], str] | None = None,
        panels: int | Sequence[float] = 1,
        drag: Callable[[Drag], Mapping[str, Any] | None] | None = None,
        summary: str = "",
        presets: Sequence[Preset] = (),
        questions: Sequence[Question] = (),
        views: Sequence[View] = (),
        view_setting: str = "view",
        from_function: Callable[..., Lesson] | None = None,
    ) -> None:
        if not (isinstance(name, str) and re.fullmatch(r"[\w-]+", name)):
            raise ValueError(f"name must consist of letters, digits, underscores and hyphens; got {name!r}")
        self.name, self.title, self.summary = name, str(title), str(summary)
        self.view_setting, self.from_function = view_setting, from_function
        self.presets = check_items("presets", presets, Preset)
        self.questions = check_items("questions", questions, Question)
        self.views = check_items("views", views, View)
        if compute is not None and draw is not None and not self.views:
            self.views = (View(name, self.title, compute, draw, caption, panels, drag),)
        elif not self.views:
            raise TypeError(f"lesson {name} needs either compute and draw, or views that have their own")
        elif compute or draw or caption or drag or panels != 1:
            raise TypeError(
                f"lesson {name} has views, so give compute, draw, caption, panels and drag to each View"
            )
        controls = check_items("controls", controls, Control)  # type: ignore[type-abstract]
        self.controls = tuple(map(self._restrict_to_views, controls))
        if len(self.views) > 1:
            options = {view.name: view.label for view in self.views}
            self.controls += (Choice(view_setting, view_setting, options, help="What the figure shows."),)
        # Keywords of `figure` that recreate this lesson from the one that `bind` was called on.
        self.function_arguments: Mapping[str, Any] = {}
        self._check_references()

    def __repr__(self) -> str:
        return f"Lesson({self.name!r}, controls=[{', '.join(control.name for control in self.controls)}])"

    def figure(self, preset: str | None = None, **changes: Any) -> Figure:
        """Compute and draw the figure. It needs no Jupyter.

        Parameters
        ----------
        preset : str, optional
            The preset to start from, instead of the defaults.
        **changes
            Settings by name, and `function=` with its options where the lesson accepts one.

        Returns
        -------
        matplotlib.figure.Figure
        """
        lesson, changes = self.bind(changes)
        settings = lesson.settings(preset, **changes)
        return lesson.render_figure(lesson.compute_result(settings), settings)

    def settings(self, /, preset: str | None = None, **changes: Any) -> dict[str, Any]:
        """Return every setting, validated: the defaults, then `preset`, then `changes`."""
        settings = {control.name: control.default for control in self.controls}
        given = (dict(self.get_preset(preset).settings) if preset is not None else {}) | changes
        parsed = {name: self.get_control(name).parse(value) for name, value in given.items()}
        settings = self.apply_changes(settings, parsed)
        for slider in (control for control in self.controls if isinstance(control, Slider)):
            if slider.name in changes and (limit := settings[slider.name]) != (value := parsed[slider.name]):
                raise ValueError(f"{slider.name} must be at most {slider.at_most} = {limit}; got {value}")
        return settings

    def derive(
        self, views: Sequence[View], *controls: Control, omit: Sequence[str] = (), summary: str = ""
    ) -> Lesson:
        """Return a variant of this lesson without presets or questions, as `from_function` needs.

        Parameters
        ----------
        views : sequence of View
            The variant has the controls that these show.
        *controls : Control
            Each replaces the control of the same name.
        omit : sequence of str, default: ()
            The names of further controls to drop.
        summary : str, default: this lesson's

        Returns
        -------
        Lesson

        Examples
        --------
        >>> view = View("line", "line", lambda settings: [0, settings.n], lambda axes: axes.plot)
        >>> lesson = Lesson("ramp", "Ramp", [Slider("n", "n", range(9)), Seed()], views=[view])
        >>> lesson.derive([view], Slider("n", "n", range(99), default=50), omit=["seed"]).settings()
        {'n': 50}
        """
        by_name = {each.name: each for each in (*self.controls, *controls) if each.name != self.view_setting}
        names = [
            name for name in by_name if name not in omit and any(view.shows_control(name) for view in views)
        ]
        remaining = {*names, self.view_setting} if len(views) > 1 else set(names)
        kept = [
            replace(each, visible_when={k: v for k, v in each.visible_when.items() if k in remaining})
            for each in map(by_name.__getitem__, names)
        ]
        return Lesson(
            self.name,
            self.title,
            kept,
            summary=summary or self.summary,
            views=[replace(view, controls=list(filter(view.shows_control, names))) for view in views],
            view_setting=self.view_setting,
        )

    def bind(self, keywords: Mapping[str, Any]) -> tuple[Lesson, dict[str, Any]]:
        """Split `keywords` into the lesson for their `function`, if they have one, and its settings."""
        changes = dict(keywords)
        if (function := changes.pop("function", None)) is None:
            return self, changes
        if self.from_function is None:
            raise ValueError(f"lesson {self.name} does not take a function")
        check_callable("function", function)
        setting_names = {"preset", *(control.name for control in self.controls)}
        options = {name: changes.pop(name) for name in keywords if name in changes.keys() - setting_names}
        lesson = self.from_function(function, **options)
        lesson.function_arguments = {"function": function} | options
        return lesson, changes

    def apply_changes(self, settings: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
        """Return `settings` with `changes`, and with dependent controls kept consistent."""
        changed = {**settings, **changes}
        for control in self.controls:
            changed[control.name] = control.constrain(settings, changed)
        return changed

    def get_control(self, name: str) -> Control:
        """Return the control called `name`."""
        return check_choice(f"a setting of {self.name}", name, {each.name: each for each in self.controls})

    def get_preset(self, name: str) -> Preset:
        """Return the preset called `name`."""
        if not self.presets:
            raise ValueError(f"lesson {self.name} has no presets; got preset={name!r}")
        return check_choice("preset", name, {preset.name: preset for preset in self.presets})

    def get_view(self, settings: Mapping[str, Any]) -> View:
        """Return the view that `settings` select."""
        return next(
            (view for view in self.views if view.name == settings.get(self.view_setting)), self.views[0]
        )

    def get_visible_sliders(self, settings: Mapping[str, Any]) -> list[Slider]:
        """Return the sliders that are visible at `settings`."""
        return [each for each in self.controls if isinstance(each, Slider) and each.is_visible(settings)]

    def is_random(self, settings: Mapping[str, Any]) -> bool:
        """Return whether the figure at `settings` depends on the seed."""
        return any(isinstance(control, Seed) and control.is_visible(settings) for control in self.controls)

    def iterate_results(self, settings: Mapping[str, Any]) -> Iterator[Progress[Any]]:
        """Yield better and better results for `settings`."""
        return self.get_view(settings).iterate_results(settings)

    def compute_result(self, settings: Mapping[str, Any]) -> Any:
        """Return the final result for `settings`."""
        return deque(self.iterate_results(settings), maxlen=1)[0].result

    def render_figure(
        self, result: Any, settings: Mapping[str, Any], display: Display | None = None
    ) -> Figure:
        """Draw `result` on a new Figure."""
        layout = self.get_view(settings).create_layout(display)
        layout.update(result)
        return layout.render_figure()

    def _restrict_to_views(self, control: Control) -> Control:
        """Return `control`, visible only in the views that show it."""
        view_names = [view.name for view in self.views if view.shows_control(control.name)]
        if not view_names:
            raise ValueError(f"no view of {self.name} lists {control.name!r} among its controls")
        if len(view_names) == len(self.views):
            return control
        return replace(control, visible_when={**control.visible_when, self.view_setting: view_names})

    def _check_references(self) -> None:
        """Check that names are unique, and that controls, presets and questions refer to ones that exist."""
        for kind, items in (("controls", self.controls), ("presets", self.presets), ("views", self.views)):
            names = [item.name for item in items]
            if repeated := [name for name in names if names.count(name) > 1]:
                raise ValueError(f"{kind} must have distinct names; {repeated[0]!r} is used twice")
        for name in (name for view in self.views for name in view.controls or ()):
            self.get_control(name)
        for control in self.controls:
            for other in map(self.get_control, control.dependencies):
                values = control.visible_when.get(other.name)
                if values and isinstance(other, Choice) and not other.labels.keys() & values:
                    raise ValueError(
                        f"visible_when of {control.name} must list values of {other.name}, which are "
                        f"{list(other.labels)}; got {values}"
                    )
        for preset in self.presets:
            try:
                self.settings(**preset.settings)
            except ValueError as error:
                raise ValueError(f"in preset {preset.name!r}, {error}") from None
        for question in self.questions:
            if question.preset is not None:
                self.get_preset(question.preset)
