"""How the library is compiled inside another CMake project."""

import json
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize(("build_type", "is_optimised"), [("", True), ("Debug", False)])
def test_the_library_is_optimised_unless_the_parent_asks_otherwise(
    tmp_path, build_type, is_optimised
):
    (tmp_path / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.25)
        project(parent CXX)
        add_subdirectory("{ROOT}" nms-bench)""")
    subprocess.run(
        [
            "cmake",
            "-B",
            "build",
            "-DNMS_BENCH_CUDA=OFF",
            "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON",
            f"-DCMAKE_BUILD_TYPE={build_type}",
        ],
        cwd=tmp_path,
        env=os.environ | {"CXXFLAGS": ""},
        check=True,
    )
    compiled = json.loads((tmp_path / "build/compile_commands.json").read_text())
    assert {"-O3" in file["command"].split() for file in compiled} == {is_optimised}
