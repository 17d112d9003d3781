"""Builds the C++ core and maps the top-level folders into the `kosumi` namespace."""

import sys
from pathlib import Path

from pybind11.setup_helpers import ParallelCompile, Pybind11Extension
from setuptools import setup

FOLDERS = {"kosumi._core": "cpp/python"} | {
    ".".join(("kosumi", *init.parent.parts)): init.parent.as_posix()
    for layer in ("data", "nets", "engine", "tools")
    for init in Path(layer).rglob("__init__.py")
}

# Without contraction, a seeded search gives the same result on x86 and on ARM.
FLAGS = [] if sys.platform == "win32" else ["-O3", "-fno-math-errno", "-ffp-contract=off"]
SOURCES = sorted(Path("cpp").glob("*/*.cpp"))
BINDINGS = [path for path in SOURCES if path.parent.name == "python"]


def unit(name: str, sources: list[Path]) -> str:
    """Reading headers is most of a build, and within one unit the compiler inlines across files."""
    path = Path("build", f"{name}.cpp")
    path.parent.mkdir(exist_ok=True)
    path.write_text("".join(f'#include "{s.relative_to("cpp").as_posix()}"\n' for s in sources))
    return path.as_posix()


ParallelCompile().install()
setup(
    packages=list(FOLDERS),
    package_dir=FOLDERS,
    package_data={"": ["py.typed", "*.pyi", "shipped/*", "assets/*", "presets/*"]},
    include_package_data=False,
    ext_modules=[
        Pybind11Extension(
            "kosumi._core.native",
            [unit("bindings", BINDINGS), unit("core", [s for s in SOURCES if s not in BINDINGS])],
            include_dirs=["cpp"],
            cxx_std=20,
            extra_compile_args=FLAGS,
        )
    ],
)
