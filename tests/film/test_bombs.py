"""Small volumes that claim, or unpack to, far too much; and files as tools save them."""

import base64
import zlib

import numpy as np
import pytest

from pilotlab.core.errors import InputError
from pilotlab.film.readers.volumes import read_volume


@pytest.mark.parametrize(
    ("blocks", "keys", "field", "cause"),
    [
        ((2**40, 64, 0), "", "", "more data than"),
        ((1, 2**40, 0), "", "", "more data than"),
        ((1, 64, 0), 'NumberOfComponents="900000000"', "", "several components"),
        ((1, 64, 0), "", '<Array format="ascii" NumberOfTuples="900000000"/>', "field data"),
        ((1, 64, 0), "", "<a>" * 99 + "</a>" * 99, "16 levels"),
    ],
    ids=["blocks", "block size", "components", "field data", "depth"],
)
def test_a_vti_file_is_refused_before_vtk_allocates(tmp_path, blocks, keys, field, cause):
    pytest.importorskip("vtkmodules", reason="the extra vtk is not installed")
    packed = zlib.compress(bytes(64))
    parts = np.array([*blocks, len(packed)], "<u8").tobytes(), packed
    (tmp_path / "v.vti").write_text(
        '<VTKFile type="ImageData" version="1.0" byte_order="LittleEndian" header_type="UInt64"'
        ' compressor="vtkZLibDataCompressor"><ImageData WholeExtent="0 1 0 1 0 1">'
        f'<FieldData>{field}</FieldData><Piece Extent="0 1 0 1 0 1"><PointData>'
        f'<DataArray type="Float64" Name="n" {keys} format="binary">'
        f"{b''.join(map(base64.b64encode, parts)).decode()}"
        "</DataArray></PointData></Piece></ImageData></VTKFile>"
    )
    with pytest.raises(InputError, match=cause):
        read_volume(tmp_path / "v.vti")


@pytest.mark.parametrize("mode", ["Ascii", "Binary", "Appended", "Raw"])
@pytest.mark.parametrize("packer", ["None", "ZLib", "LZ4"])
def test_every_way_that_vtk_saves_is_read(tmp_path, mode, packer):
    xml = pytest.importorskip("vtkmodules.vtkIOXML", reason="the extra vtk is not installed")
    from vtkmodules.util.numpy_support import numpy_to_vtk
    from vtkmodules.vtkCommonDataModel import vtkImageData

    values = np.arange(8000.0)
    image, writer = vtkImageData(), xml.vtkXMLImageDataWriter()
    image.SetDimensions(20, 20, 20)
    for data, name, numbers in (
        (image.GetPointData(), "n", values),
        (image.GetFieldData(), "t", [1.0]),
    ):
        array = numpy_to_vtk(np.asarray(numbers), deep=True)
        array.SetName(name)
        data.AddArray(array)
    getattr(writer, f"SetDataModeTo{mode.replace('Raw', 'Appended')}")()
    getattr(writer, f"SetCompressorTypeTo{packer}")()
    writer.SetEncodeAppendedData(mode != "Raw")
    writer.SetFileName(str(tmp_path / "v.vti"))
    writer.SetInputData(image)
    writer.Write()
    assert (read_volume(tmp_path / "v.vti").values.ravel("F") == values).all()
