"""One flow, saved in every format, must give one closed form."""

import gzip
from pathlib import Path

import nrrd
import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image
from scipy.io import netcdf_file, savemat

from pilotlab.core.errors import InputError
from pilotlab.film import render_schlieren, trace_volume

pyvista = pytest.importorskip("pyvista", reason="the extra vtk is not installed")
h5py = pytest.importorskip("h5py")
tifffile = pytest.importorskip("tifffile")

K = 2.26e-4
SHAPE, STEPS = (9, 7, 5), (2e-3, 3e-3, 5e-3)
LINES = [step * np.arange(count) for step, count in zip(STEPS, SHAPE, strict=True)]
PLACES = np.meshgrid(*LINES, indexing="ij")


def density(x, y, z):
    return 1.2 + 3 * x - 2 * y + z


RHO = density(*PLACES)


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def assert_is_the_flow(seen, depth_m=0.02, rtol=2e-3):
    assert_allclose(seen.deflection_x, 3 * K * depth_m, rtol=rtol)
    assert_allclose(seen.deflection_y, -2 * K * depth_m, rtol=rtol)


def mesh_of(kind, cells=False):
    if kind == "image":
        mesh = pyvista.ImageData(dimensions=SHAPE, spacing=STEPS)
    elif kind == "uneven":
        mesh = pyvista.RectilinearGrid(LINES[0] ** 2 * 50 + LINES[0], *LINES[1:])
    else:
        mesh = pyvista.StructuredGrid(*PLACES)
        inner = (mesh.points > 0) & (mesh.points < mesh.points.max(axis=0))
        mesh.points += inner * np.random.default_rng(0).uniform(-3e-4, 3e-4, inner.shape)
        mesh = mesh.triangulate() if kind == "tetrahedra" else mesh
    data, where = (mesh.cell_data, mesh.cell_centers()) if cells else (mesh.point_data, mesh)
    data["velocity"], data["Pressure"] = where.points, np.ones(where.n_points)
    data["Density"] = density(*where.points.T)
    return mesh


@pytest.mark.parametrize(
    ("kind", "suffix", "cells"),
    [
        ("image", "vti", False),
        ("image", "VTI", True),
        ("image", "vtk", True),
        ("uneven", "vtr", False),
        ("uneven", "vtr", True),
        ("curved", "vts", False),
        ("tetrahedra", "vtu", False),
        ("tetrahedra", "vtk", False),
        ("tetrahedra", "vtkhdf", False),
    ],
)
def test_vtks_kinds_of_grid(kind, suffix, cells):
    mesh_of(kind, cells).save(f"f.{suffix.lower()}")
    path = Path(f"f.{suffix.lower()}").rename(f"g.{suffix}")
    assert_is_the_flow(trace_volume(path, resolution=20))


@pytest.mark.parametrize("mode", ["Ascii", "Binary", "Appended"])
@pytest.mark.parametrize("packer", ["None", "LZ4"])
def test_parallel_files_however_they_are_packed(mode, packer):
    from vtkmodules.vtkIOParallelXML import vtkXMLPImageDataWriter

    writer = vtkXMLPImageDataWriter()
    getattr(writer, f"SetDataModeTo{mode}")()
    getattr(writer, f"SetCompressorTypeTo{packer}")()
    writer.SetFileName("f.pvti")
    writer.SetInputData(mesh_of("image"))
    writer.SetNumberOfPieces(2)
    writer.SetEndPiece(1)
    writer.Write()
    assert_is_the_flow(trace_volume("f.pvti"))
    assert render_schlieren(".").frames == 1
    Path("f_1.vti").unlink()
    with pytest.raises(InputError, match=r"needs the file 'f_1\.vti'"):
        trace_volume("f.pvti")


def test_blocks_are_joined_and_their_boundary_patches_left_out():
    whole = mesh_of("curved")
    halves = [whole.extract_subset((*ends, 0, 6, 0, 4)) for ends in ((0, 4), (4, 8), (0, 0))]
    pyvista.MultiBlock(halves).save("f.vtm")
    assert_is_the_flow(trace_volume("f.vtm", resolution=20))


def test_the_finest_level_of_an_adaptive_grid_counts():
    coarse = mesh_of("image")
    fine = pyvista.ImageData(dimensions=(9, 7, 9), spacing=np.divide(STEPS, 2))
    fine["Density"] = 2 * density(*fine.points.T)
    pyvista.MultiBlock([fine, coarse]).save("f.vtm")
    seen = trace_volume("f.vtm", resolution=37)
    assert (seen.deflection_x[-5, 5], seen.deflection_x[5, -5]) == pytest.approx(
        (0.12 * K, 0.06 * K), rel=0.01
    )


def test_a_mesh_of_one_layer_is_seen_across_it_and_a_missing_cell_is_solid():
    layer = pyvista.StructuredGrid(*np.meshgrid(LINES[0], [0, 0.1], LINES[2], indexing="ij"))
    layer["rho"] = 1.2 + 3 * layer.points[:, 0]
    layer.save("whole.vts")
    layer.cast_to_unstructured_grid().remove_cells([11]).save("holed.vtu")
    assert_allclose(trace_volume("whole.vts").deflection_x, 0.3 * K, rtol=2e-3)
    seen = trace_volume("holed.vtu", resolution=80)
    assert seen.blocked.mean() == pytest.approx(1 / 32, rel=0.1)
    assert_allclose(seen.deflection_x[~seen.blocked], 0.3 * K, rtol=2e-3)


def test_a_pvd_series_goes_by_its_times_and_each_frame_by_its_own_spacing():
    for name, stretch in (("a", 4), ("b", 1)):
        image = mesh_of("image")
        image.spacing = (stretch * STEPS[0], *STEPS[1:])
        image.save(f"{name}.vti")
    sets = '<DataSet timestep="0.2" file="a.vti"/><DataSet timestep="0.05" file="b.vti"/>'
    Path("f.pvd").write_text(f"<VTKFile><Collection>{sets}</Collection></VTKFile>")
    result = render_schlieren("f.pvd", "o")
    assert result.times == (0.05, 0.2)
    means = [arrays["deflection_x"].mean() for arrays in result.arrays]
    assert means == pytest.approx([0.06 * K, 0.015 * K], rel=1e-3)
    assert Path("o/schlieren.mp4").exists()


@pytest.mark.parametrize("layout", ["binary", "fortran", "text"])
def test_plot3d_finds_its_other_file(layout):
    head, solution = np.array(SHAPE, ">i4"), np.ravel([RHO.T, *[1 + 0 * RHO.T] * 4])
    files = {"runxyz.bin": [head, np.ravel([each.T for each in PLACES])]}
    files["runq.bin"] = [head, np.ones(4), solution]
    for name, records in files.items():
        data = b""
        for record in records:
            body = record.astype(">i4" if record is head else ">f4").tobytes()
            count = len(body).to_bytes(4) * (layout == "fortran")
            text = " ".join(map(str, record.tolist())).encode() + b"\n"
            data += text if layout == "text" else count + body + count
        Path(name).write_bytes(data)
    assert_is_the_flow(trace_volume("runxyz.bin"))
    assert render_schlieren(list(files)).frames == 1
    Path("runxyz.bin").rename("mesh.dat")
    assert_is_the_flow(trace_volume("runq.bin", grid=Path("mesh.dat")))
    with pytest.raises(InputError, match="the grid's with `grid=`"):
        trace_volume("runq.bin")


def test_exodus_is_a_series():
    cells = pyvista.StructuredGrid(*PLACES).cast_to_unstructured_grid()
    with netcdf_file("f.exo", "w") as file:
        file.api_version = file.version = np.float32(5.1)
        file.floating_point_word_size, file.file_size, file.title = 8, 1, "flow"
        sizes = {"time_step": None, "len_string": 33, "len_name": 33, "num_dim": 3}
        sizes |= {"num_nodes": RHO.size, "num_elem": cells.n_cells, "num_el_blk": 1}
        sizes |= {"num_el_in_blk1": cells.n_cells, "num_nod_per_el1": 8, "num_nod_var": 1}
        for name, size in sizes.items():
            file.createDimension(name, size)

        def write(name, kind, axes, values):
            file.createVariable(name, kind, axes.split())[:] = values
            return file.variables[name]

        write("time_whole", "d", "time_step", [0.5, 1.5])
        write("eb_status", "i", "num_el_blk", 1)
        write("eb_prop1", "i", "num_el_blk", 1).name = "ID"
        for axis, places in zip("xyz", cells.points.T, strict=True):
            write(f"coord{axis}", "d", "num_nodes", places)
        corners = cells.cell_connectivity.reshape(-1, 8) + 1
        write("connect1", "i", "num_el_in_blk1 num_nod_per_el1", corners).elem_type = "HEX8"
        write("name_nod_var", "c", "num_nod_var len_name", np.frombuffer(b"rho" + bytes(30), "S1"))
        write("vals_nod_var1", "d", "time_step num_nodes", np.outer((1, 2), RHO.ravel("F")))
    result = render_schlieren("f.exo")
    assert result.times == (0.5, 1.5)
    assert_allclose(result.arrays[1]["deflection_x"], 0.12 * K, rtol=2e-3)


def test_cgns():
    def node(parent, name, label, data=None):
        group = parent.create_group(name, track_order=True)
        kind = "MT" if data is None else {"i": "I4", "f": "R8", "S": "C1"}[data.dtype.kind]
        for key, text, size in (("name", name, 33), ("label", label, 33), ("type", kind, 3)):
            group.attrs[key] = np.array(text, f"S{size}")
        if data is not None:
            group[" data"] = data.view("i1") if kind == "C1" else data
        return group

    with h5py.File("f.cgns", "w", track_order=True) as file:
        root = (("name", "HDF5 MotherNode"), ("label", "Root Node of HDF5 File"), ("type", "MT"))
        file.attrs.update(
            {key: np.array(text, "S3" if key == "type" else "S33") for key, text in root}
        )
        file[" format"] = np.frombuffer(b"IEEE_LITTLE_32\0", "i1")
        version = node(file, "CGNSLibraryVersion", "CGNSLibraryVersion_t", np.array([3.4], "f4"))
        version.attrs["type"] = np.array("R4", "S3")
        base = node(file, "Base", "CGNSBase_t", np.array([3, 3], "i4"))
        zone = node(base, "Zone", "Zone_t", np.array([SHAPE, np.subtract(SHAPE, 1), [0] * 3], "i4"))
        node(zone, "ZoneType", "ZoneType_t", np.frombuffer(b"Structured", "S1"))
        grid = node(zone, "GridCoordinates", "GridCoordinates_t")
        for axis, places in zip("XYZ", PLACES, strict=True):
            node(grid, f"Coordinate{axis}", "DataArray_t", places.T)
        node(node(zone, "FlowSolution", "FlowSolution_t"), "Density", "DataArray_t", RHO.T)
    assert_is_the_flow(trace_volume("f.cgns"))


def test_named_arrays_follow_their_coordinates():
    np.savez_compressed("f.npz", rho=RHO, u=RHO, spacing=STEPS)
    x, y, z = np.meshgrid(*LINES)  # as MATLAB's, with y first
    savemat("f.mat", {"X": x, "Y": y, "Z": z, "rho": density(x, y, z), "title": "a run"})
    with h5py.File("f.h5", "w") as file:
        file.update({"flow/Density": RHO.T, "flow/u": RHO.T, "iterations": 7})
        file.update({f"grid/{axis}": line for axis, line in zip("xyz", LINES, strict=True)})
    with h5py.File("new.mat", "w", userblock_size=512) as file:
        file.update({"rho": RHO.T, "dx": [[STEPS[0]]], "dy": [[STEPS[1]]], "dz": [[STEPS[2]]]})
    with Path("new.mat").open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")
    for name in ("f.npz", "f.mat", "f.h5", "new.mat"):
        assert_is_the_flow(trace_volume(name))
    with h5py.File("steps.h5", "w") as file:
        file["rho"] = [RHO, 2 * RHO]
    last = render_schlieren("steps.h5", spacing=STEPS).arrays[1]
    assert_allclose(last["deflection_x"], 0.12 * K, rtol=2e-3)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("rho [g cm^-3]", RHO / 1e3),
        ("Density (lbm/ft³)", RHO / 16.018463),
        ("Density (mean)", RHO),
        ("T [°C]", 1e5 / (287.05 * RHO) - 273.15),
        ("T [degF]", 1e5 / (287.05 * RHO) * 1.8 - 459.67),
    ],
)
def test_a_unit_in_an_arrays_name_is_followed(name, values):
    image = pyvista.ImageData(dimensions=SHAPE, spacing=STEPS)
    image[name], image["p [hPa]"] = values.ravel("F"), np.full(RHO.size, 1e3)
    image.save("f.vti")
    assert_is_the_flow(trace_volume("f.vti"))


def test_the_units_of_hdf5_are_followed():
    with h5py.File("f.h5", "w") as file:
        file["ne"] = 1e17 * RHO
        file["ne"].attrs["units"] = np.bytes_("cm-3")
        for axis, line in zip("xyz", LINES, strict=True):
            file[axis] = 1e3 * line
            file[axis].attrs["Unit"] = "mm"
    seen = trace_volume("f.h5", wavelength=1e-6)
    assert_allclose(seen.deflection_x, -3e23 * 0.02 / (2 * 1.114854e27), rtol=2e-3)


def test_coordinates_may_be_the_edges_of_cells():
    x, y, z = (step * np.arange(count + 1) for step, count in zip(STEPS, SHAPE, strict=True))
    np.savez("f.npz", rho=RHO.T, x=x, y=y, z=z)
    assert_is_the_flow(trace_volume("f.npz"), depth_m=0.025)


def test_a_plane_keeps_its_own_two_steps_and_names():
    plane = RHO[..., 0]
    np.savez("steps.npz", rho=plane, dx=STEPS[0], dz=STEPS[1])
    np.savez("pair.npz", rho=plane, spacing=STEPS[:2])
    np.savez("lines.npz", rho=plane.T, x=LINES[0], z=LINES[1])
    for name in ("steps.npz", "pair.npz", "lines.npz"):
        assert_is_the_flow(seen := trace_volume(name, depth=0.02))
    assert seen.assumed[0] == "The array is indexed [iz, ix]."
    assert seen.assumed[-1] == "The light runs along y."
    assert_is_the_flow(trace_volume(plane, spacing=STEPS[:2], depth=0.02, quantity="density"))
    np.savez("short.npz", rho=RHO, dx=1, dz=2)
    with pytest.raises(InputError, match="give `spacing=`"):
        trace_volume("short.npz")


@pytest.mark.parametrize("along", "xz")
def test_a_coordinate_named_r_is_the_radius(along):
    r, places = 1e-3 * np.arange(31), 1e-3 * np.arange(20)
    rho = 1.2 - 0.3 * np.exp(-np.add.outer(r * r, places**2) / 72e-6)
    np.savez("f.npz", rho=rho, r=r, **{along: places})
    seen = trace_volume("f.npz", axisymmetric=True)
    assert f"revolved about {along}" in " ".join(seen.assumed)
    assert seen.opd.shape == ((61, 20) if along == "x" else (20, 61))
    assert seen.opd.min() == pytest.approx(-0.3 * K * np.sqrt(2 * np.pi) * 0.006, rel=0.003)


@pytest.mark.parametrize("is_centred", [False, True])
def test_both_halves_of_a_jet_are_not_revolved_about_its_nozzle_plane(is_centred):
    x, y = 1e-3 * np.arange(60), 1e-3 * np.arange(-30, 31)
    rho = 1.2 - 0.3 * np.outer(np.exp(-x / 0.05), np.exp(-y * y / 72e-6))
    np.savez("f.npz", rho=rho, x=x, y=y if is_centred else y - y[0])
    with pytest.raises(InputError, match="give `symmetry_axis=`"):
        trace_volume("f.npz", axisymmetric=True)


def test_a_thin_layer_of_a_stretched_grid_counts_in_full_along_the_light():
    x = 1e-2 * np.arange(4)
    for last in (9, 9.3):
        z = 2e-5 * np.sinh(np.linspace(-9, last, 181))
        layer = np.exp(-0.5 * (z / 2e-5) ** 2)
        rho = 1.2 + np.multiply.outer(np.add.outer(x, 0 * x), layer)
        np.savez("f.npz", rho=rho, x=x, y=x, z=z)
        assert_allclose(trace_volume("f.npz").deflection_x, K * 2e-5 * 2.5066, rtol=3e-3)
    rho[1, 1, 90] = np.nan
    np.savez("f.npz", rho=rho, x=x, y=x, z=z)
    assert trace_volume("f.npz").blocked.sum() == 1


def test_each_step_has_its_own_mask_or_all_share_one():
    bodies = np.zeros((2, *SHAPE), bool)
    bodies[0, 1, 1], bodies[1, 5, 4] = True, True
    with h5py.File("f.h5", "w") as file:
        for step, body in zip(("t1", "t10"), bodies, strict=True):
            file.update({f"{step}/rho": RHO, f"{step}/solid": body})
    seen = trace_volume("f.h5", array="t1/rho", spacing=1)
    assert np.array_equal(seen.blocked, bodies[0].any(axis=2).T[::-1])
    np.savez("f.npz", rho=[RHO, RHO], solid=bodies[0])
    assert render_schlieren("f.npz", spacing=1).blocked_rays == 2


def test_a_tiff_stack_has_a_page_for_each_z():
    scales = {"resolution": (1 / 2000, 1 / 3000), "metadata": {"spacing": 5000, "unit": "micron"}}
    for page in RHO.T:
        tifffile.imwrite("pages.tiff", page, append=True)
    scales["metadata"]["axes"] = "ZYX"
    tifffile.imwrite("imagej.tif", RHO.T.astype("f4"), imagej=True, **scales)
    assert_is_the_flow(trace_volume("imagej.tif", quantity="density"))
    assert_is_the_flow(trace_volume("pages.tiff", quantity="density", spacing=STEPS))


@pytest.mark.parametrize("compression", ["raw", "tiff_lzw"])
def test_a_tiff_stack_is_read_whole_or_not_at_all(compression):
    first, *rest = (Image.fromarray(page.astype("f4")) for page in RHO.T)
    first.save("f.tif", save_all=True, append_images=rest, compression=compression)
    assert_is_the_flow(trace_volume("f.tif", quantity="density", spacing=STEPS))
    whole = Path("f.tif").read_bytes()
    for share in (0.45, 0.6, 0.78):
        Path("cut.tif").write_bytes(whole[: int(share * len(whole))])
        with pytest.raises(InputError, match=r"cut short|cannot be read"):
            trace_volume("cut.tif", quantity="density", spacing=STEPS)


def test_a_matlab_struct_is_a_group():
    flow = {"rho": RHO, "title": "a run", "grid": dict(zip("xyz", LINES, strict=True))}
    savemat("f.mat", {"flow": flow, "steps": 7})
    assert_is_the_flow(trace_volume("f.mat"))


def test_an_image_of_one_layer_of_cells_may_be_a_plane():
    image = pyvista.ImageData(dimensions=(*SHAPE[:2], 2), spacing=STEPS)
    image["rho"] = RHO[..., :2].ravel("F")
    image.save("f.vti")
    assert_is_the_flow(trace_volume("f.vti", depth=0.02))
    with pytest.raises(InputError, match=r"^grid: is for PLOT3D"):
        trace_volume("f.vti", grid="f.vti")


@pytest.mark.parametrize("cells", [False, True])
def test_a_wedge_is_a_plane_to_revolve(cells):
    lines = np.linspace(-0.02, 0.02, 61), np.linspace(0, 0.02, 41), np.radians([-2.5, 2.5])
    x, r, angle = np.meshgrid(*lines, indexing="ij")
    wedge = pyvista.StructuredGrid(x, r * np.cos(angle), r * np.sin(angle))
    places = (wedge.cell_centers() if cells else wedge).points
    wedge["rho"] = 1.2 - 0.3 * np.exp(-(places**2).sum(axis=1) / 5e-5)
    wedge.save("f.vts")
    seen = trace_volume("f.vts", axisymmetric=True, resolution=81)
    assert not seen.blocked.any()
    assert seen.deflection_y.max() == pytest.approx(1.520347 * 0.3 * K, rel=0.02)
    with pytest.raises(InputError, match="is a plane"):
        trace_volume("f.vts")


def test_a_nrrd_may_run_backwards_skip_lines_and_name_its_units():
    header = {"space directions": np.diag([2.0, -3, 5]), "space units": ["mm"] * 3}
    nrrd.write("f.nhdr", RHO[:, ::-1], header)
    assert_is_the_flow(trace_volume("f.nhdr", quantity="density"))
    head = "NRRD0005\ntype: double\ndimension: 3\nsizes: 9 7 5\nendian: big\nencoding: gzip\n"
    head += "line skip: 2\nspacings: 2000 3000 5000\n\ntwo\nremarks\n"
    Path("f.nrrd").write_bytes(head.encode() + gzip.compress(RHO.astype(">f8").tobytes("F")))
    assert_is_the_flow(trace_volume("f.nrrd", quantity="density", unit="um"))
    unsaid = render_schlieren("f.nrrd", quantity="density")
    assert "16 km x 18 km x 20 km: the file names no unit" in " ".join(unsaid.assumed)
    assert "`unit=`" in unsaid.notes[0]


@pytest.mark.parametrize("degrees", [90, 180, 30])
def test_an_images_direction_turns_its_deflections(degrees):
    image, angle = mesh_of("image"), np.radians(degrees)
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    image.direction_matrix = np.block([[turn, np.zeros((2, 1))], [0, 0, 1]])
    image.save("f.vti")
    seen = trace_volume("f.vti")
    middle = tuple(count // 2 for count in seen.opd.shape)
    ours = seen.deflection_x[middle], seen.deflection_y[middle]
    assert_allclose(ours, 0.02 * K * turn @ (3, -2), rtol=2e-3)


def test_a_mesh_that_is_a_plane_is_seen_across_and_may_be_revolved():
    plane = pyvista.Plane(center=(0, 0, 0.02), direction=(0, 1, 0), i_size=0.04, j_size=0.04)
    plane = plane.triangulate().subdivide(2).cast_to_unstructured_grid().remove_cells([0])
    plane.clear_data()
    plane["rho"] = 1.2 - 0.3 * np.exp(-(plane.points**2).sum(axis=1) / 5e-5)
    plane.save("f.vtu")
    flat = trace_volume("f.vtu", depth=0.1, resolution=61)
    assert np.nanmin(flat.opd) == pytest.approx(-0.3 * K * 0.1, rel=0.01)
    assert "along y" in flat.assumed[-1]
    round_one = trace_volume("f.vtu", axisymmetric=True, resolution=61)
    assert np.nanmax(round_one.deflection_x) == pytest.approx(1.520347 * 0.3 * K, rel=0.02)


def test_a_body_in_a_mesh_is_opaque_but_a_curved_wall_is_a_window():
    x, y, z = np.meshgrid(*[np.linspace(0, 1, 13)] * 3, indexing="ij")
    duct = pyvista.StructuredGrid(x, y, z * (1 - 0.5 * np.maximum(x - 0.6, 0) ** 2))
    duct["rho"] = 1.2 + 0.1 * duct.points[:, 1]
    centres = duct.cell_centers().points
    on_floor = (np.abs(centres[:, :2] - (1 / 3, 0.5)).max(axis=1) < 1 / 6) & (centres[:, 2] < 0.3)
    duct.cast_to_unstructured_grid().remove_cells(on_floor).save("f.vtu")
    seen = trace_volume("f.vtu", resolution=40)
    x, y = np.meshgrid(seen.x_m, seen.y_m)
    apart = np.maximum(abs(x - 1 / 3), abs(y - 0.5))
    assert seen.blocked[apart < 0.16].all()
    assert not seen.blocked[apart > 0.18].any()
    depth = 1 - 0.5 * np.maximum(x - 0.6, 0) ** 2
    assert_allclose(seen.deflection_y[apart > 0.18], 0.1 * K * depth[apart > 0.18], rtol=0.03)


@pytest.mark.parametrize(
    ("name", "is_solid"),
    [
        ("vtkValidPointMask", False),
        ("solid", True),
        ("mask", True),
        ("mask", False),
        ("wing", True),
    ],
)
def test_a_mask_marks_a_solid(name, is_solid):
    body = np.zeros(SHAPE, bool)
    body[3:5, 2:4, :2] = True
    np.savez("f.npz", rho=RHO * ~body, **{name: body == is_solid})
    seen = trace_volume("f.npz", spacing=2e-3, solid="wing" if name == "wing" else None)
    assert np.array_equal(seen.blocked, body.any(axis=2).T[::-1])


def test_a_density_comes_from_pressure_and_temperature_unless_they_are_doubtful():
    kelvins = 1e5 / (287.05 * RHO)
    np.savez("both.npz", p=1e5 + 0 * RHO, T=kelvins, spacing=STEPS)
    np.savez("gauge.npz", p=RHO - 1.2, T=kelvins, spacing=STEPS)
    np.savez("celsius.npz", Temperature=kelvins - 273.15, spacing=STEPS)
    assert_is_the_flow(trace_volume("both.npz"))
    assert_is_the_flow(trace_volume("gauge.npz", pressure=2e5, gas_constant=574.1))
    for name, options, cause in (
        ("gauge", {}, "no absolute pressure"),
        ("celsius", {}, "give `pressure=` pascals"),
        ("celsius", {"pressure": 1e5}, "kelvins"),
        ("both", {"array": "T"}, "'T' is a temperature"),
    ):
        with pytest.raises(InputError, match=cause):
            trace_volume(f"{name}.npz", **options)


def test_arrays_are_listed_where_the_choice_is_not_plain():
    np.savez("two.npz", rho=RHO, density=RHO, u=RHO)
    np.savez("none.npz", a=RHO, b=RHO)
    for name, options, cause in (
        ("two", {}, "would do; with `array=`, name one of rho, density$"),
        ("none", {}, "name one of a, b$"),
        ("two", {"array": "dencity"}, "did you mean 'density'"),
    ):
        with pytest.raises(InputError, match=cause):
            trace_volume(f"{name}.npz", spacing=1, **options)


def test_a_far_field_is_left_out_unless_a_region_asks_for_it():
    line = np.sinh(np.linspace(-8, 8, 81))
    np.savez("f.npz", x=line, y=line[1:], rho=1.2 + 1e-5 * np.add.outer(line, 0 * line[1:]))
    cut = trace_volume("f.npz", depth=1, resolution=30)
    assert np.ptp(cut.x_m) < 200
    assert "far field" in " ".join(cut.assumed)
    wide = trace_volume("f.npz", depth=1, resolution=30, region=(-900, 900, -90, 90))
    assert np.ptp(wide.x_m) == pytest.approx(1800, rel=0.04)
    assert_allclose(wide.deflection_x, 1e-5 * K, rtol=2e-3)
