// The anywidget entry point of `RootWidget`, and of `Picture`, which adds the trait `frame`.
import { sendAction, startObserver } from "./dom.js";
import { handleNavigation } from "./navigation.js";
import { handleActions, handleClipboard, handleDownloads, labelControls, observeKernel } from "./page.js";
import { createPicture, observeDisplay } from "./picture.js";

function render({ model, el }) {
  const controller = new AbortController();
  const { signal } = controller;
  const picture = model.get("frame") === undefined ? null : createPicture(model, el);
  handleDownloads(model);

  // The rest needs the enclosing root, to which ipywidgets attaches `el` after this function returns.
  const attachment = new ResizeObserver(() => {
    const root = el.closest(".rv-root");
    if (!root) return;
    attachment.disconnect();
    handleActions(model, root, signal);
    handleClipboard(model, root);
    labelControls(root, signal);
    observeKernel(model, root, signal);
    const reportDisplay = picture && observeDisplay(model, picture, signal);
    if (root.matches(".rv-dashboard")) handleNavigation(model, root, signal);
    picture?.cache.attach(root, reportDisplay, signal);
  });
  startObserver(attachment, el, {}, signal);
  return () => {
    controller.abort();
    // A cell that is run again loses its Stop button, and its computation would compete with the new one.
    if (picture && model.get("progress") < 1) sendAction(model, "stop");
  };
}

export default { render };
