"""The widget of an `Upload` control: chunked file transfer, and a host for the lesson's panel.

ipywidgets' FileUpload sends a file as one message, which the server silently drops above 10 MB.
"""

from collections.abc import Mapping
from typing import Any

import anywidget
import traitlets

from robustviz.authoring import PanelUpdate, Upload
from robustviz.ui.picture import STATIC_DIRECTORY, join_sources

CHUNK_BYTES = 2**20  # well below the server's limit of 10 MB per message


class UploadWidget(anywidget.AnyWidget):
    """The browser announces a file's name and size, then sends each chunk on request.

    `value` becomes a placeholder as soon as a file is announced, so that an older result is never shown or
    downloaded under the new name.
    """

    _esm = join_sources(STATIC_DIRECTORY / "dom.js", STATIC_DIRECTORY / "upload.js")

    value = traitlets.Any()
    has_value = traitlets.Bool().tag(sync=True)
    layout_html = traitlets.Unicode().tag(sync=True)

    def __init__(self, control: Upload) -> None:
        self.panel = control.create_panel()
        super().__init__(layout_html=self.panel.render_layout())
        # One trait per part, so that only the parts that change are sent.
        self.add_traits(
            **{f"{name}_html": traitlets.Unicode().tag(sync=True) for name in self.panel.part_names}
        )
        traitlets.dlink((self, "value"), (self, "has_value"), lambda value: value is not None)
        self._transfer: dict[str, Any] = {}  # the id, name and size of the file in transit
        self._content = bytearray()
        self.on_msg(lambda _, message, buffers: self.handle_message(message, buffers))

    def show_result(self, result: Any) -> None:
        """Render the panel for the lesson's latest result."""
        self._set_parts(self.panel.render_parts(result))

    def handle_message(self, message: dict[str, Any], buffers: list[bytes]) -> None:
        """Handle a message from upload.js."""
        match message:
            case {"type": "start", "name": name, "size": size} if size > self.panel.max_bytes:
                limit = f"{self.panel.max_bytes / 2**20:g} MB"
                self._reject_file(name, ValueError(f"{name} is larger than {limit}, which is the limit"))
            case {"type": "start", "name": name}:
                self._set_transfer(message)
                self.value = self.panel.create_placeholder(name)
                self._request_chunk()
            # A chunk with another id belongs to a cancelled transfer.
            case {"type": "chunk", "id": transfer_id} if transfer_id == self._transfer.get("id"):
                if chunk := b"".join(buffers):
                    self._content += chunk
                    self._request_chunk()
                else:
                    name = self._transfer["name"]
                    self._reject_file(
                        name, ValueError(f"{name} changed or could not be opened; upload it again")
                    )
            case {"type": "reload", "name": name} if self.value is None:
                reason = f"Uploads are kept only in memory, and reloading discarded {name}. Upload it again."
                self._reject_file(name, FileNotFoundError(reason))
            case {"type": "action", "action": action}:
                self._apply_update(self.panel.handle_action(self.value, *action))

    def _set_transfer(self, transfer: dict[str, Any]) -> None:
        self._transfer, self._content = transfer, bytearray()

    def _request_chunk(self) -> None:
        transfer, start = self._transfer, len(self._content)
        if start < transfer["size"]:
            self.send({"type": "request", "id": transfer["id"], "start": start, "end": start + CHUNK_BYTES})
            return
        name, content = transfer["name"], bytes(self._content)
        self._set_transfer({})
        try:
            update = self.panel.load_file(name, content)
        except Exception as error:  # such as MemoryError; otherwise the placeholder would stay for ever
            self._reject_file(name, ValueError(f"{name} could not be read: {error!r}"))
        else:
            self._apply_update(update)

    def _reject_file(self, name: str, error: Exception) -> None:
        self._apply_update(PanelUpdate(self.panel.create_placeholder(name, error)))

    def _apply_update(self, update: PanelUpdate) -> None:
        if update.value is not self.value:
            self._set_transfer({})
            self.value = update.value
        self._set_parts(dict.fromkeys(update.html, ""))  # forces a redraw, which resets the form's fields
        self._set_parts(update.html)
        if update.dialog:
            self.send({"type": "open", "name": update.dialog})
        if update.download:
            name, content = update.download
            self.send({"type": "download", "name": name}, [content])

    def _set_parts(self, parts: Mapping[str, str]) -> None:
        with self.hold_sync():
            for name, html in parts.items():
                self.set_trait(f"{name}_html", str(html))
