// The static site's figures and theme button. The build prepends frame-player.js.

const MAX_CONCURRENT_LOADS = 3; // frames; each has up to three images, and a host allows six connections

/** Create an element with these properties and children. */
function createElement(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/** Return the index of the value of `axis` that is nearest to `text`, since a rebuild may move a slider's positions. */
function findNearestIndex(axis, text) {
  if (axis.values.includes(text)) return axis.values.indexOf(text);
  if (axis.kind !== "slider" || !text || !Number.isFinite(Number(text))) return axis.initialIndex;
  const distances = axis.values.map((value) => Math.abs(value - text));
  return distances.indexOf(Math.min(...distances));
}

function formatList(labels) {
  return new Intl.ListFormat("en-GB", { type: "disjunction" }).format(labels);
}

/** One figure. `point` has the index of the current value on each axis of `scene`, and `presses` is its game so far. */
class LessonFigure {
  constructor(element, scenes) {
    this.element = element;
    this.scenes = scenes;
    this.games = new Map(); // the presses of each game that was started
    this.player = new FramePlayer({
      loadFrame: (settings) => this.loadFrame(settings),
      showFrame: (frame) => this.showFrame(frame),
      setStale: (isStale) => element.setAttribute("aria-busy", isStale),
      showError: () => (this.find(".error").textContent = "The picture for these settings could not be loaded."),
      maxRequests: MAX_CONCURRENT_LOADS,
      maxPrefetches: MAX_CONCURRENT_LOADS,
    });
    this.presetButtons = scenes.map((scene) =>
      createElement("button", { onclick: () => (this.openScene(scene), this.updateLink()) }, scene.label),
    );
    if (scenes.length > 1) this.find(".presets").append(...this.presetButtons);
    if (!this.restoreLink()) this.openScene(scenes.find((scene) => scene.isInitial));
    addEventListener("hashchange", () => this.restoreLink());
  }

  find(selector) {
    return this.element.querySelector(selector);
  }

  /** Return the player's key for a frame of the current scene. */
  getSettings(point = this.point, presses = this.presses) {
    return { sceneIndex: this.scenes.indexOf(this.scene), point, presses };
  }

  /** Return the frame of these settings, or undefined if a press leads to no rendered state. */
  getFrame({ sceneIndex, point, presses } = this.getSettings()) {
    const frame = this.scenes[sceneIndex].frames[point];
    return [...presses].reduce((state, press) => frame.states[state?.next[press]], frame.states?.[0] ?? frame);
  }

  /** Return the rendered point that is nearest to `target`, and equal to it on the axis `fixedIndex` if that is given. */
  findNearestPoint(target, fixedIndex) {
    const { axes, frames } = this.scene;
    if (target in frames) return target;
    const getDistance = (point) => Math.hypot(...point.map((index, i) => (index - target[i]) / axes[i].values.length));
    return Object.keys(frames)
      .map((key) => key.split(",").map(Number))
      .filter((point) => point[fixedIndex] === target[fixedIndex])
      .reduce((best, point) => (getDistance(point) < getDistance(best) ? point : best));
  }

  async loadFrame(settings) {
    const frame = this.getFrame(settings);
    const { className, size: [width, height] } = frame;
    const elements = frame.images.map((name) =>
      createElement("img", { className, alt: "", width, height, src: this.element.dataset.assets + name }),
    );
    // Not `decode`, which fails once many images are held in decoded form.
    await Promise.all(elements.map((image) => new Promise((onload, onerror) => Object.assign(image, { onload, onerror }))));
    for (const image of elements) image.decoding = "sync";
    return { ...frame, elements };
  }

  showFrame(frame) {
    const panels = this.find(".panels");
    // A panel that has not changed stays, which saves painting it again.
    const images = frame.elements.map((image, i) => (panels.children[i]?.src === image.src ? null : image));
    if (images.length === panels.children.length) images.forEach((image, i) => image && panels.children[i].replaceWith(image));
    else panels.replaceChildren(...frame.elements);
    panels.ariaLabel = frame.alt;
    this.find(".caption").innerHTML = frame.caption;
    this.find(".results").innerHTML = frame.table;
    if (frame.table) markScrollableElements(this.element);
  }

  openScene(scene, query = new URLSearchParams()) {
    const { axes, game } = (this.scene = scene);
    this.point = this.findNearestPoint(axes.map((axis) => findNearestIndex(axis, query.get(axis.name))));
    this.setPresses((game && query.get(game.name)) ?? "");
    this.presetButtons.forEach((button, index) => (button.ariaPressed = this.scenes[index] === scene));
    this.find(".description").innerHTML = scene.description ?? "";
    const offered = [...axes, game].map((control) => control?.name);
    const fixedLabels = Object.entries(scene.labels).flatMap(([name, label]) => (offered.includes(name) ? [] : label));
    const singleLabels = axes.slice(scene.combinedCount).map((axis) => axis.label);
    for (const [name, labels] of Object.entries({ fixed: fixedLabels, single: singleLabels })) {
      this.find(`.${name}-labels`).textContent = formatList(labels);
      this.find(`.${name}-labels`).parentElement.hidden = !labels.length;
    }
    this.controls = axes.map((axis, i) => (axis.kind === "choice" ? this.createChoice(axis, i) : this.createSlider(axis, i)));
    if (game) this.controls.push(this.createGame(game));
    this.find(".controls").replaceChildren(...this.controls.map((control) => control.element));
    this.update();
  }

  /** Set the game to the longest start of `presses` that was rendered. */
  setPresses(presses) {
    this.presses = "";
    for (const press of presses) {
      if (!this.getFrame(this.getSettings(this.point, this.presses + press))) break;
      this.presses += press;
    }
  }

  /** Return a key that is equal for all points that share the current game. */
  getGameKey(point) {
    const { axes, game } = this.scene;
    return `${this.scenes.indexOf(this.scene)} ${point.filter((_, i) => game?.resetBy.includes(axes[i].name))}`;
  }

  /** Return the settings after a change of one axis. */
  getMovedSettings(axisIndex, valueIndex) {
    const point = this.findNearestPoint(this.point.with(axisIndex, valueIndex), axisIndex);
    const isSameGame = this.getGameKey(point) === this.getGameKey(this.point);
    return this.getSettings(point, isSameGame ? this.presses : (this.games.get(this.getGameKey(point)) ?? ""));
  }

  select({ point, presses }) {
    this.games.set(this.getGameKey(this.point), this.presses);
    this.point = point;
    this.setPresses(presses);
    this.update();
    this.updateLink();
  }

  update() {
    const { texts } = this.getFrame();
    for (const control of this.controls) control.update(texts);
    this.find(".error").textContent = "";
    this.player.show(this.getSettings());
  }

  /** Return a control's row. `listNextSettings` returns what its next change can select, the likeliest first. */
  createRow(tag, label, listNextSettings, ...children) {
    const element = createElement(tag, {}, createElement("span", {}, label), ...children);
    const prefetch = () => this.player.prefetch(listNextSettings().filter((settings) => this.getFrame(settings)));
    for (const type of ["focusin", "pointerenter", "input", "click"]) element.addEventListener(type, prefetch);
    return element;
  }

  /** Return the control for an input or a select whose value is an index of the values of `axis`. */
  createAxisControl(axis, axisIndex, input, readout) {
    input.ariaLabel = axis.label;
    input.oninput = () => this.select(this.getMovedSettings(axisIndex, Number(input.value)));
    const listNextSettings = () =>
      getNeighborSettings({ index: this.point[axisIndex] }, "index", [...axis.values.keys()]).map(({ index }) =>
        this.getMovedSettings(axisIndex, index),
      );
    const update = (texts) => {
      input.value = this.point[axisIndex];
      input.disabled = !(axis.name in texts); // another control hides this one
      if (readout) input.ariaValueText = readout.textContent = texts[axis.name] ?? "unused";
    };
    return { element: this.createRow("label", axis.label, listNextSettings, input, readout ?? ""), update };
  }

  createSlider(axis, axisIndex) {
    const input = createElement("input", { type: "range", max: axis.values.length - 1 });
    return this.createAxisControl(axis, axisIndex, input, createElement("span", { className: "value", ariaHidden: true }));
  }

  createChoice(axis, axisIndex) {
    const options = axis.texts.map((text, index) => new Option(text, index));
    return this.createAxisControl(axis, axisIndex, createElement("select", {}, ...options));
  }

  createGame(game) {
    const listNextSettings = () => game.options.map(([press]) => this.getSettings(this.point, this.presses + press));
    const buttons = game.options.map(([, label], index) => {
      // Not `disabled`, which would take the focus from a keyboard user after every press.
      const onclick = () => buttons[index].ariaDisabled === "true" || this.select(listNextSettings()[index]);
      return createElement("button", { onclick }, label);
    });
    const restart = createElement("button", { onclick: () => this.select(this.getSettings(this.point, "")) }, "Start again");
    const status = createElement("span", { className: "notice", role: "status" });
    const update = () => {
      const frame = this.getFrame();
      listNextSettings().forEach((next, index) => (buttons[index].ariaDisabled = (this.getFrame(next) ?? frame) === frame));
      status.textContent = Object.keys(frame.next).length ? "" : "More rounds need Python.";
    };
    const element = this.createRow("div", game.label, listNextSettings, ...buttons, restart, status);
    return { element: Object.assign(element, { className: "guesses" }), update };
  }

  /** Write the scene to the address. Safari limits how often this may be done, so it is debounced. */
  updateLink() {
    const { axes, game, preset } = this.scene;
    const query = new URLSearchParams(axes.map((axis, i) => [axis.name, axis.values[this.point[i]]]));
    if (game) query.set(game.name, this.presses);
    if (preset) query.set("preset", preset);
    clearTimeout(LessonFigure.linkTimer);
    LessonFigure.linkTimer = setTimeout(() => history.replaceState(null, "", `#${this.element.id}&${query}`), 100);
  }

  /** Open the scene in the address, if it names this figure. Return whether it does. */
  restoreLink() {
    const query = new URLSearchParams(location.hash.slice(1));
    if (!query.has(this.element.id)) return false;
    const named = this.scenes.find((scene) => scene.preset === (query.get("preset") ?? ""));
    this.openScene(named ?? this.scenes.find((scene) => scene.isInitial), query);
    this.element.scrollIntoView();
    return true;
  }
}

/** Each figure's script calls this. */
function registerScenes(scenes) {
  new LessonFigure(document.currentScript.figure, scenes);
}

/** Let the keyboard reach whatever scrolls sideways at the current width. */
function markScrollableElements(root) {
  for (const element of root.querySelectorAll("table, pre, p:has(> math), math[display=block]")) {
    if (element.closest("details:not([open])")) continue; // measuring it would lay out the whole fold
    if (element.scrollWidth > element.clientWidth) element.setAttribute("tabindex", 0);
    else element.removeAttribute("tabindex");
  }
}

function finishLayout() {
  document.documentElement.classList.remove("loading");
  markScrollableElements(document);
}

function toggleTheme() {
  const root = document.documentElement;
  root.dataset.theme = getComputedStyle(root).colorScheme === "dark" ? "light" : "dark";
  try {
    localStorage.setItem("robustviz-theme", root.dataset.theme);
  } catch {
    // Without storage the choice lasts for this page.
  }
}

Object.assign(document.querySelector(".theme-button"), { hidden: false, onclick: toggleTheme });
addEventListener("resize", () => markScrollableElements(document));
addEventListener("toggle", ({ target }) => markScrollableElements(target), true);
// After the first pictures, with which the scripts would compete for bandwidth and the layout for time.
addEventListener("load", () => {
  for (const figure of document.querySelectorAll("figure.lesson")) {
    const onerror = () => (figure.querySelector(".error").textContent = "The controls could not be loaded. Reload the page.");
    document.head.append(createElement("script", { src: figure.dataset.assets + figure.dataset.script, figure, onerror }));
  }
  requestAnimationFrame(() => setTimeout(finishLayout));
});
