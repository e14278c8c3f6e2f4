from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

FOLDER = Path(__file__).resolve().parents[2] / "notebooks"
PRINTED = {
    "quick-start": ["unspoken", "skipped after:  []"],
    "tie-fault": ["torchaudio     a b b -4.0", "default                        missed 0 of 1000"],
    "skip-costs-and-posteriors": ["skip cost  inf", "old          is dropped below"],
    "custom-topology": ["no gaps        score  -3.0, spans [(1, 3), (3, 5)]", "has no way in"],
}


@pytest.mark.parametrize("path", sorted(FOLDER.glob("*.ipynb")), ids=lambda path: path.stem)
def test_a_notebook_is_committed_without_outputs_and_runs_anywhere(path, tmp_path):
    notebook = nbformat.read(path, as_version=4)
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in notebook.cells)
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": tmp_path}}).execute()
    printed = "".join(output.get("text", "") for cell in notebook.cells for output in cell.get("outputs", ()))
    assert [line for line in PRINTED[path.stem] if line not in printed] == [], printed
    assert "Traceback" not in printed
