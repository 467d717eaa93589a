"""Execute one notebook for the site, or reuse the outputs of an earlier build if its inputs are unchanged."""

import hashlib
import json
import os
import re
import time
from pathlib import Path
from typing import Any

import nbformat
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, DeadKernelError

from robustviz._utils.files import write_atomically
from robustviz.publishing.kernels import ALLOCATOR_ENVIRONMENT, SINGLE_THREAD_ENVIRONMENT
from robustviz.publishing.refresh import is_progress_bar
from robustviz.publishing.tutorials import PACKAGE_DIRECTORY
from robustviz.publishing.website import SITE_MIME_TYPE

RECORD_NAME = ".build.json"
OUTPUT_TIMEOUT_SECONDS = (
    120  # nbclient drops outputs that arrive later, and its default is too short under load
)
CAPTURE_MODULE = '__import__("robustviz.publishing.website.capture", fromlist=["*"])'  # binds no name
TERMINAL_COLOR = re.compile(r"\x1b\[[\d;]*m")


def read_outputs(path: Path, asset_directory: Path, seconds: float) -> list[list[Any]] | None:
    """Return the recorded outputs of each code cell, or None if the code or an input file has changed."""
    sources = [cell.source for cell in _read_code_cells(path)]
    if not sources:
        return []
    if not (asset_directory / RECORD_NAME).exists():
        return None
    record = json.loads((asset_directory / RECORD_NAME).read_bytes())
    roots = _get_input_roots(path)
    is_current = (
        record["code"] == _hash_code(sources, seconds)
        and all(_hash_file(roots[root] / name) == digest for root, name, digest in record["inputs"])
        and all((asset_directory / name).exists() for name in list_asset_names(record["outputs"]))
    )
    return record["outputs"] if is_current else None


def execute_notebook(path: Path, asset_directory: Path, seconds: float) -> list[list[Any]]:
    """Write the frames of the notebook's figures in about `seconds`, and return each code cell's outputs."""
    start_time, cells = time.perf_counter(), _read_code_cells(path)
    sources = [cell.source for cell in cells]
    asset_directory.mkdir(parents=True, exist_ok=True)
    first = nbformat.v4.new_code_cell(f"{CAPTURE_MODULE}.start_capture({str(asset_directory.resolve())!r})")
    last = nbformat.v4.new_code_cell(f"{CAPTURE_MODULE}.finish_capture({seconds})")
    notebook = nbformat.v4.new_notebook(cells=[first, *cells, last])
    client = NotebookClient(
        notebook,
        kernel_name="python3",
        store_widget_state=False,
        coalesce_streams=True,
        iopub_timeout=OUTPUT_TIMEOUT_SECONDS,
        extra_arguments=["--log-level=ERROR"],
    )
    try:
        client.execute(
            cwd=str(path.parent), env=ALLOCATOR_ENVIRONMENT | os.environ | SINGLE_THREAD_ENVIRONMENT
        )
    except (CellExecutionError, DeadKernelError) as error:
        raise ValueError(f"{path} failed. {error}") from None
    _, *cells, last = notebook.cells
    for cell in cells:  # IPython reports an exception in a formatter as an output, without failing the cell
        errors = [output for output in cell.outputs if output.output_type == "error"]
        if errors and "raises-exception" not in cell.metadata.get("tags", ()):
            raise ValueError(f"{path} failed in this cell:\n{cell.source}\n" + "\n".join(errors[0].traceback))
    captured = next(
        each.data[SITE_MIME_TYPE] for each in last.outputs if SITE_MIME_TYPE in each.get("data", {})
    )
    outputs = [
        [_strip_output(each, captured["figures"]) for each in cell.outputs if _is_published(each)]
        for cell in cells
    ]
    record = {
        "code": _hash_code(sources, seconds),
        "inputs": _describe_inputs(captured["inputs"], path, asset_directory),
        "outputs": outputs,
        "duration": time.perf_counter() - start_time,  # identifies the slowest pages to the benchmark
    }
    write_atomically(asset_directory / RECORD_NAME, json.dumps(record).encode())
    return outputs


def list_asset_names(outputs: list[list[Any]]) -> set[str]:
    """Return the names of the files that the figures in `outputs` need."""
    descriptions = (data.get(SITE_MIME_TYPE, {}) for cell_outputs in outputs for data in cell_outputs)
    return {name for each in descriptions for figure in each.get("figures", ()) for name in figure["files"]}


def _is_published(output: Any) -> bool:
    return output.get("name") != "stderr" and not is_progress_bar(output)


def _strip_output(output: Any, figures: list[Any]) -> dict[str, Any]:
    """Reduce an output to a MIME bundle. A traceback is dropped, since it has local paths."""
    if description := output.get("data", {}).get(SITE_MIME_TYPE):
        return {
            SITE_MIME_TYPE: {**description, "figures": [figures[i] for i in description.get("figures", ())]}
        }
    if "data" in output:
        return dict(output.data)
    return {
        "text/plain": TERMINAL_COLOR.sub(
            "", output.text if "text" in output else f"{output.ename}: {output.evalue}"
        )
    }


def _read_code_cells(path: Path) -> list[Any]:
    """Return the code cells without their saved outputs, which a cell that is not executed would keep."""
    cells = [cell for cell in nbformat.read(path, as_version=4).cells if cell.cell_type == "code"]
    return [nbformat.v4.new_code_cell(cell.source, metadata=cell.metadata) for cell in cells]


def _get_input_roots(path: Path) -> dict[str, Path]:
    return {"package": PACKAGE_DIRECTORY, "notebook": path.resolve().parent}


def _describe_inputs(
    input_paths: list[str], path: Path, asset_directory: Path
) -> list[tuple[str, str, str | None]]:
    """Return the root, relative path and digest of each input in the package or below the notebook."""
    inputs = []
    for input_path in sorted({Path(each).resolve() for each in set(input_paths)}):
        is_generated = "__pycache__" in input_path.parts or input_path.is_relative_to(
            asset_directory.resolve()
        )
        for root, directory in _get_input_roots(path).items():
            if input_path.is_relative_to(directory) and input_path.is_file() and not is_generated:
                relative = input_path.relative_to(directory)
                # An environment may lie below the notebook, and the record must not list hidden files.
                if not any(part == "site-packages" or part.startswith(".") for part in relative.parts):
                    inputs.append((root, relative.as_posix(), _hash_file(input_path)))
                break
    return inputs


def _hash_code(sources: list[str], seconds: float) -> str:
    return hashlib.sha256(json.dumps([sources, seconds]).encode()).hexdigest()


def _hash_file(path: Path) -> str | None:
    return hashlib.sha256(path.read_bytes()).hexdigest() if path.is_file() else None
