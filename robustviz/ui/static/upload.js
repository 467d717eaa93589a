// The browser side of UploadWidget. UploadPanel, in authoring/upload.py, documents the data-* attributes.
import { saveFile } from "./dom.js";

// sessionStorage outlives a reload. It holds only the file's name, and the page load that uploaded it.
// Access throws where storage is blocked, as in some embedded frames; a reload then goes unreported.
function swapStoredUpload(upload) {
  const key = `robustviz-upload:${location.pathname}`;
  try {
    const previous = JSON.parse(sessionStorage.getItem(key));
    sessionStorage.setItem(key, JSON.stringify(upload));
    return previous;
  } catch {
    return null;
  }
}

// Replace a part's HTML, and move the keyboard focus to the equivalent control.
function renderPart(part, html) {
  const focusedAction = part.contains(document.activeElement) && document.activeElement.dataset.action;
  part.innerHTML = html;
  if (!focusedAction) return;
  const sameControl = [...part.querySelectorAll("[data-action]")].find(({ dataset }) => dataset.action === focusedAction);
  const firstButton = (part.closest("dialog") ?? part.parentElement).querySelector("button");
  (part.querySelector("[autofocus]") ?? sameControl ?? firstButton).focus();
}

export default () => {
  let transfer; // outlives the view, so that a transfer completes while another lesson is shown

  function initialize({ model }) {
    model.on("change:has_value", () => model.get("has_value") || swapStoredUpload(null));
    model.on("msg:custom", async ({ type, id, start, end, name }, buffers) => {
      if (type === "download") saveFile(name, buffers);
      if (type !== "request" || id !== transfer?.id) return;
      const chunk = await transfer.file.slice(start, end).arrayBuffer().catch(() => new ArrayBuffer(0));
      model.send({ type: "chunk", id }, undefined, [chunk]);
    });
  }

  function render({ model, el }) {
    el.innerHTML = model.get("layout_html");
    for (const part of el.querySelectorAll("[data-part]")) {
      const trait = `${part.dataset.part}_html`;
      const update = () => renderPart(part, model.get(trait) ?? "");
      model.on(`change:${trait}`, update);
      update();
    }

    const stored = swapStoredUpload(null);
    if (stored && stored.pageLoad !== performance.timeOrigin && !model.get("has_value")) {
      model.send({ type: "reload", name: stored.name });
    } else {
      swapStoredUpload(stored);
    }

    const openDialog = (name) => el.querySelector(`[data-dialog=${name}]`).showModal();
    const sendAction = ({ dataset }, ...values) => model.send({ type: "action", action: [...JSON.parse(dataset.action), ...values] });
    model.on("msg:custom", ({ type, name }) => {
      if (type === "open" && el.isConnected && getComputedStyle(el).visibility === "visible") openDialog(name);
    });

    el.addEventListener("close", ({ target }) => target.querySelector("[role=alert]")?.remove(), { capture: true });
    el.onclick = ({ target }) => {
      if (target.dataset.open) openDialog(target.dataset.open);
      if ("close" in target.dataset) target.closest("dialog").close();
      if (target.matches("button[data-action]")) sendAction(target);
    };
    el.onchange = ({ target }) => {
      if (target.type !== "file") return sendAction(target, target.type === "checkbox" ? target.checked : JSON.parse(target.value));
      const [file] = target.files;
      if (!file) return;
      transfer = { file, id: Math.random() };
      swapStoredUpload({ name: file.name, pageLoad: performance.timeOrigin });
      model.send({ type: "start", id: transfer.id, name: file.name, size: file.size });
      target.value = ""; // otherwise choosing the same file again fires no change event
    };
  }

  return { initialize, render };
};
