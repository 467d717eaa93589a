// On a slow link, show a slider's frame from a cache at once, and fill the cache around the active slider.
// The kernel still receives the steps, and its frame for the final settings replaces the cached one.
// ipywidgets sends one step per round trip, so in a drag most of the frames on screen are prefetched ones.
import { observeTrait, sendAction } from "./dom.js";

const SLOW_ROUND_TRIP_MILLISECONDS = 30; // loopback takes under 15; below 30 a cache gains little
const PREFETCH_DELAY_MILLISECONDS = 100; // so that a slider's first step does not queue behind a prefetch
const PREFETCH_DISTANCE = 24;
const REPLY_TIMEOUT_MILLISECONDS = 20000;

/** Return the shortest wait for a response from the server. Unlike a ping, it excludes a busy kernel or page. */
function getRoundTrip(resources) {
  const fetched = resources.filter(({ name, transferSize }) => transferSize && name.startsWith(location.origin));
  return Math.min(...fetched.map(({ requestStart, responseStart }) => responseStart - requestStart));
}

/** Return a function that asks the kernel for a frame, and resolves to its reply or, on a timeout, to null. */
function createRequester(model) {
  const resolvers = new Map();
  const settle = (id, reply) => {
    resolvers.get(id)?.(reply);
    resolvers.delete(id);
  };
  model.on("msg:custom", (message, buffers) => message.type === "reply" && settle(message.id, { ...message, frame: buffers[0] }));
  return (key) =>
    new Promise((resolve) => {
      const id = Math.random(); // replies also reach the model's other views
      resolvers.set(id, resolve);
      setTimeout(() => settle(id, null), REPLY_TIMEOUT_MILLISECONDS);
      sendAction(model, "prefetch", id, key);
    });
}

export class FrameCache {
  isSlowLink = getRoundTrip(performance.getEntriesByType("resource")) > SLOW_ROUND_TRIP_MILLISECONDS;
  #model;
  #request;
  #player;
  #showFrame;
  #sliders = []; // { name, label, values, model }
  #activeLabel = null; // of the slider that has the pointer or the focus
  #kernelFrame = null;
  #timer;

  constructor(model, showFrame) {
    this.#model = model;
    this.#showFrame = showFrame;
    this.#request = createRequester(model);
    this.#player = new FramePlayer({
      // The slider's own message is the request for the current settings.
      loadFrame: async (key, { isPrefetch }) => {
        const reply = isPrefetch && (await this.#request(key));
        return reply?.frame ? reply : null;
      },
      showFrame,
      setStale() {},
      showError() {},
      maxPrefetches: 3, // one being rendered, one in each direction of the link
    });
  }

  /** Show a frame from the kernel, unless a frame of later settings is already on screen. */
  addKernelFrame(frame) {
    this.#kernelFrame = frame;
    if (!this.#getKey()) {
      this.#player.clear();
      return this.#showFrame(frame);
    }
    this.#player.addFrame(frame.frame_key, frame);
    this.#update();
  }

  /** Follow the sliders below `root`, and call `onLinkChange` when `isSlowLink` changes. */
  attach(root, onLinkChange, signal) {
    // The first estimate may only reflect a busy server, so later requests can correct it.
    const observer = new PerformanceObserver((list) => {
      if (!this.isSlowLink || getRoundTrip(list.getEntries()) > SLOW_ROUND_TRIP_MILLISECONDS) return;
      this.isSlowLink = false;
      onLinkChange();
      this.addKernelFrame(this.#kernelFrame);
    });
    observer.observe({ type: "resource" });
    signal.addEventListener("abort", () => observer.disconnect());

    const activate = (element) => {
      const slider = element?.closest?.(".widget-slider") ?? root.querySelector(".widget-slider:focus-within");
      const label = slider?.querySelector(".widget-label").textContent ?? null;
      if (label === this.#activeLabel) return;
      this.#activeLabel = label;
      this.#player.prefetch([]);
      clearTimeout(this.#timer);
      this.#timer = setTimeout(() => this.#prefetch(), PREFETCH_DELAY_MILLISECONDS);
    };
    for (const type of ["pointerover", "focusin"]) root.addEventListener(type, (event) => activate(event.target), { signal });
    root.addEventListener("pointerleave", () => activate(null), { signal });

    const update = () => this.#update();
    const unsubscribe = () => this.#sliders.forEach((slider) => slider.model.off("change:index", update));
    signal.addEventListener("abort", unsubscribe);
    observeTrait(this.#model, "sliders", async (descriptions) => {
      unsubscribe();
      this.#sliders = [];
      const models = await Promise.all(descriptions.map(({ id }) => this.#model.widget_manager.get_model(id)));
      if (descriptions !== this.#model.get("sliders")) return;
      this.#sliders = descriptions.map((description, index) => ({ ...description, model: models[index] }));
      for (const slider of this.#sliders) slider.model.on("change:index", update);
      update();
    });
  }

  /** Return the key of the kernel's frame with the sliders' current values, or null if there is no caching. */
  #getKey() {
    const key = this.#kernelFrame?.frame_key;
    if (!(this.isSlowLink && key?.lesson)) return null;
    const values = this.#sliders.map(({ name, values, model }) => [name, values[model.get("index")]]);
    return { ...key, ...Object.fromEntries(values) };
  }

  #update() {
    const key = this.#getKey();
    if (!key) return;
    this.#player.show(key);
    this.#prefetch();
  }

  #prefetch() {
    const key = this.#getKey();
    const slider = this.#sliders.find(({ label }) => label === this.#activeLabel);
    this.#player.prefetch(key && slider ? getNeighborSettings(key, slider.name, slider.values, PREFETCH_DISTANCE) : []);
  }
}
