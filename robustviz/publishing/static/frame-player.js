// Shows frames that Python rendered, from a kernel or from files, with a bounded cache and prefetching.
// It has no imports or exports, so that it loads from file:// and can be prepended to an anywidget module.

const MAX_CACHED_FRAMES = 150; // every position of a slider, in about 10 MB
const MAX_PREFETCH_DISTANCE = 12; // slider positions on each side; about 2 s of key presses

/** Return a string that is equal for equal settings, whatever the order of their keys. */
function getFrameKey(settings) {
  return JSON.stringify(Object.entries(settings).sort(([a], [b]) => (a < b ? -1 : 1)));
}

/** Return copies of `settings` with `name` set to its neighbours in the increasing `values`, nearest first. */
function getNeighborSettings(settings, name, values, maxDistance = MAX_PREFETCH_DISTANCE) {
  const above = values.filter((value) => value > settings[name]);
  const below = values.filter((value) => value < settings[name]).reverse();
  return Array.from({ length: maxDistance }, (_, index) => [above[index], below[index]])
    .flat()
    .filter((value) => value !== undefined)
    .map((value) => ({ ...settings, [name]: value }));
}

class FramePlayer {
  #options;
  #cache = new Map(); // key -> frame, least recently used first
  #pendingKeys = new Set();
  #requestCount = 0; // pending loads that `show` started
  #prefetchQueue = [];
  #target = null; // { settings, key, isRequested } of the latest `show`
  #shownKey = null;
  #unshownKeys = []; // of each `show` since that of the frame on screen, oldest first
  #generation = 0; // incremented by `clear`, so that earlier loads are discarded

  /**
   * `settings` is a flat object of everything that a frame depends on. A frame is any object.
   *
   * @param options.loadFrame (settings, { isPrefetch }) => Promise of a frame, or of null if the source declines
   * @param options.showFrame (frame, settings) => void; must replace the picture and the caption together
   * @param options.setStale (isStale) => void; true while the frame on screen belongs to other settings
   * @param options.showError (error) => void, when the frame of the current settings fails to load
   * @param options.maxRequests the number of concurrent loads for `show`
   * @param options.maxPrefetches the number of concurrent loads for `prefetch`
   */
  constructor(options) {
    this.#options = { maxCachedFrames: MAX_CACHED_FRAMES, maxRequests: 1, maxPrefetches: 1, ...options };
  }

  /** Make `settings` current. Return whether its frame was cached, and is therefore already on screen. */
  show(settings) {
    const key = getFrameKey(settings);
    const frame = this.#cache.get(key);
    this.#target = { settings, key, isRequested: Boolean(frame) };
    this.#unshownKeys.push(key);
    if (frame) this.addFrame(settings, frame);
    else this.#options.setStale(this.#shownKey !== key);
    this.#startLoads();
    return Boolean(frame);
  }

  /** Replace the list of settings to load, in order, whenever no `show` is waiting. `[]` stops prefetching. */
  prefetch(settingsList) {
    this.#prefetchQueue = settingsList.slice(0, this.#options.maxCachedFrames - 1);
    this.#startLoads();
  }

  /**
   * Cache a frame, and show it if `settings` are current. During a drag it is also shown, marked as stale, if
   * `settings` were current more recently than those on screen. A source calls this for frames that it pushes.
   */
  addFrame(settings, frame) {
    const key = getFrameKey(settings);
    this.#cache.delete(key);
    this.#cache.set(key, frame);
    if (this.#cache.size > this.#options.maxCachedFrames) this.#cache.delete(this.#cache.keys().next().value);
    const index = this.#unshownKeys.lastIndexOf(key);
    const isCurrent = key === this.#target?.key;
    if (index < 0 && !isCurrent) return;
    this.#unshownKeys.splice(0, index + 1);
    this.#target.isRequested ||= isCurrent;
    this.#shownKey = key;
    this.#options.showFrame(frame, settings);
    this.#options.setStale(!isCurrent);
  }

  /** Discard the cache, the current settings and pending loads, as when the same settings get other data. */
  clear() {
    this.#generation++;
    this.#cache.clear();
    this.#pendingKeys.clear();
    this.#requestCount = 0;
    this.#prefetchQueue = [];
    this.#unshownKeys = [];
    this.#target = this.#shownKey = null;
  }

  #startLoads() {
    const target = this.#target;
    if (target && !target.isRequested) {
      // If its key is pending, that load delivers the frame; if it does not, this runs again afterwards.
      if (this.#pendingKeys.has(target.key) || this.#requestCount >= this.#options.maxRequests) return;
      target.isRequested = true;
      this.#load(target, false);
    }
    while (!this.#requestCount && this.#prefetchQueue.length && this.#pendingKeys.size < this.#options.maxPrefetches) {
      const settings = this.#prefetchQueue.shift();
      const key = getFrameKey(settings);
      if (!this.#cache.has(key) && !this.#pendingKeys.has(key)) this.#load({ settings, key }, true);
    }
  }

  async #load(request, isPrefetch) {
    const generation = this.#generation;
    this.#pendingKeys.add(request.key);
    if (!isPrefetch) this.#requestCount++;
    const [{ value: frame, reason: error }] = await Promise.allSettled([
      (async () => this.#options.loadFrame(request.settings, { isPrefetch }))(),
    ]);
    if (generation !== this.#generation) return;
    this.#pendingKeys.delete(request.key);
    if (!isPrefetch) this.#requestCount--;
    if (frame) this.addFrame(request.settings, frame);
    else if (error && request === this.#target) this.#options.showError(error);
    this.#startLoads();
  }
}
