from setuptools import setup

NAME = "pilotlab_driver"

setup(
    name=NAME,
    version="1.0.0",
    packages=[NAME],
    package_data={NAME: ["weights.json"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
    ],
    zip_safe=False,
    entry_points={"console_scripts": [f"drive = {NAME}.node:main"]},
)
