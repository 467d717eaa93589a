// Helpers for the DOM and for anywidget models.

const DOWNLOAD_URL_MILLISECONDS = 60000; // long enough for a "Save as" dialog

export const isDark = () => document.body.dataset.jpThemeLight === "false";
export const isVoila = () => Boolean(document.body.dataset.voila);

export function appendElement(parent, tag, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

export function saveFile(name, buffers) {
  const href = URL.createObjectURL(new Blob(buffers));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_URL_MILLISECONDS);
}

export function setTrait(model, name, value) {
  model.set(name, value);
  model.save_changes();
}

/** Call `listener` with the trait's value, now and after each change. */
export function observeTrait(model, name, listener) {
  model.on(`change:${name}`, () => listener(model.get(name)));
  listener(model.get(name));
}

/** Call `RootWidget.actions[name](...parameters)` in the kernel. */
export function sendAction(model, name, ...parameters) {
  model.send({ action: [name, ...parameters] });
}

/** Run a ResizeObserver or MutationObserver until `signal` is aborted. */
export function startObserver(observer, target, options, signal) {
  observer.observe(target, options);
  signal.addEventListener("abort", () => observer.disconnect());
}
