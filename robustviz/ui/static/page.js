// What every `.rv-root` needs: buttons, downloads, the clipboard, accessible names and the kernel's status.
import { appendElement, isVoila, saveFile, sendAction, startObserver } from "./dom.js";

const CONFIRMATION_MILLISECONDS = 2000;
const KERNEL_POLL_MILLISECONDS = 10000;

/** Send clicks on `[data-page-action]` to the kernel. It replaces their HTML, so the focus has to be restored. */
export function handleActions(model, root, signal) {
  let focused = null;
  root.tabIndex = -1;
  root.addEventListener("focusin", (event) => (focused = event.target), { signal });
  root.addEventListener("click", (event) => {
    const { pageAction: action, argument } = event.target.closest("[data-page-action]")?.dataset ?? {};
    if (action) sendAction(model, action, ...(argument === undefined ? [] : [argument]));
  }, { signal });
  const restoreFocus = () => {
    if (!focused?.dataset.pageAction || focused.isConnected) return;
    const { pageAction: action, argument } = focused.dataset;
    const candidates = [...root.querySelectorAll(`[data-page-action="${action}"]:enabled`)];
    const replacement = candidates.find((each) => each.dataset.argument === argument && each.checkVisibility({ visibilityProperty: true }));
    focused = null;
    if (document.activeElement === document.body) (replacement ?? root).focus({ preventScroll: true });
  };
  startObserver(new MutationObserver(restoreFocus), root, { subtree: true, childList: true }, signal);
}

export function handleDownloads(model) {
  model.on("msg:custom", ({ type, name }, buffers) => type === "download" && saveFile(name, buffers));
}

export function handleClipboard(model, root) {
  model.on("msg:custom", async (message) => {
    if (message.type !== "copy") return;
    try {
      await navigator.clipboard.writeText(message.text);
    } catch {
      // There is no clipboard on plain HTTP beyond loopback, and a browser may refuse access.
      return prompt("Copy this line:", message.text);
    }
    const parent = root.querySelector('[data-page-action="copy"]').closest(".rv-tools");
    const toast = appendElement(parent, "div", { className: "rv-toast", role: "status", textContent: "Copied" });
    setTimeout(() => toast.remove(), CONFIRMATION_MILLISECONDS);
  });
}

/** ipywidgets gives a slider no accessible name, and announces the index of a position instead of its value. */
export function labelControls(root, signal) {
  const update = () => {
    for (const control of root.querySelectorAll(".widget-slider, .widget-toggle-buttons")) {
      const label = control.querySelector(".widget-label")?.textContent;
      const handle = control.querySelector("[role=slider]");
      const value = control.querySelector(".widget-readout")?.textContent;
      if (handle && (handle.ariaLabel !== label || handle.ariaValueText !== value)) {
        Object.assign(handle, { ariaLabel: label, ariaValueText: value });
      }
      if (control.matches(".widget-toggle-buttons")) Object.assign(control, { role: "group", ariaLabel: label });
    }
    for (const button of root.querySelectorAll(".widget-toggle-button")) button.ariaPressed = button.matches(".mod-active");
    for (const card of root.querySelectorAll(".rv-question")) card.ariaLive = "polite";
  };
  const options = { subtree: true, childList: true, attributeFilter: ["class", "aria-valuetext"] };
  startObserver(new MutationObserver(update), root, options, signal);
  update();
}

/** Show an alert while the kernel is disconnected, and permanently once it has stopped. */
export function observeKernel(model, root, signal) {
  const kernel = model.widget_manager?.kernel;
  if (!kernel) return;
  const alert = Object.assign(document.createElement("div"), { className: "rv-alert rv-kernel-alert", role: "alert" });
  // One cell is not enough: a new kernel has not run the imports in the cells above it.
  const remedy = isVoila() ? "Reload the page: its address holds your settings." : "Choose Run ▸ Run All Cells.";
  let hasStopped = false;
  const update = () => {
    hasStopped ||= ["dead", "restarting", "autorestarting", "terminating"].includes(kernel.status);
    if (!hasStopped && kernel.connectionStatus === "connected") return alert.remove();
    alert.textContent = `${hasStopped ? "The kernel has stopped." : "The connection to the kernel is lost."} ${remedy}`;
    root.append(alert);
  };
  for (const changed of [kernel.statusChanged, kernel.connectionStatusChanged]) {
    changed.connect(update);
    signal.addEventListener("abort", () => changed.disconnect(update));
  }
  // The server sends no message when it culls a kernel. The parameter keeps a poll from counting as activity.
  const timer = setInterval(async () => {
    const url = `${kernel.serverSettings.baseUrl}api/kernels/${kernel.id}?no_track_activity=1`;
    hasStopped ||= !document.hidden && (await fetch(url).catch(() => null))?.status === 404;
    if (!hasStopped) return;
    clearInterval(timer);
    update();
  }, KERNEL_POLL_MILLISECONDS);
  signal.addEventListener("abort", () => clearInterval(timer));
}
