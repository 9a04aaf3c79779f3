"""Flow files that claim, or unpack to, more than the limits allow."""

import gzip
import zipfile
from pathlib import Path

import numpy as np
import pytest

from pilotlab.core.errors import InputError
from pilotlab.film import trace_volume
from pilotlab.film.readers import confined

h5py = pytest.importorskip("h5py", reason="the extra vtk is not installed")


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_files_that_claim_or_unpack_to_too_much_are_refused(monkeypatch):
    monkeypatch.setattr(confined, "FIRST_BYTES", 2**26)
    head = "NRRD0004\ntype: double\ndimension: 3\nendian: little\nencoding: gzip\nsizes: {}\n\n"
    Path("big.nrrd").write_text(head.format("9000 9000 9000"))
    Path("bomb.nrrd").write_bytes(head.format("2 2 2").encode() + gzip.compress(bytes(2**28), 6))
    np.save("big.npy", np.ones((9, 7, 5)))
    data = Path("big.npy").read_bytes().replace(b"(9, 7, 5), }      ", b"(9000, 7000, 5), }")
    Path("big.npy").write_bytes(data)
    with zipfile.ZipFile("big.npz", "w") as archive:
        archive.writestr("rho.npy", data)
    np.save("pickle.npy", np.full((2, 2, 2), None))
    with h5py.File("big.h5", "w") as file:
        file.create_dataset("rho", (9000,) * 3, "f8", chunks=(8,) * 3)
    causes = dict.fromkeys(("big.nrrd", "big.npz", "big.h5"), "past the limit")
    causes |= dict.fromkeys(("big.npy", "pickle.npy"), "cannot be read as a NumPy array")
    for name, cause in (causes | {"bomb.nrrd": "MiB of memory"}).items():
        with pytest.raises(InputError, match=f"^{name}: .*{cause}"):
            trace_volume(name, spacing=1)


@pytest.mark.parametrize(
    ("extent", "keys"), [("0 9000 " * 3, ""), ("0 1 " * 3, 'NumberOfComponents="2000000000"')]
)
def test_a_vti_file_that_claims_too_much_is_refused(extent, keys):
    Path("f.vti").write_text(
        f'<VTKFile type="ImageData"><ImageData WholeExtent="{extent}"><Piece Extent="{extent}">'
        f'<PointData><DataArray type="Float64" Name="n" {keys} format="ascii">1</DataArray>'
        "</PointData></Piece></ImageData></VTKFile>"
    )
    with pytest.raises(InputError, match=r"^f\.vti: "):
        trace_volume("f.vti")
