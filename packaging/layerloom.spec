"""PyInstaller's recipe for the self-contained app. docs/install.md gives the commands."""

import shutil
import sys
from importlib.metadata import version
from pathlib import Path

from PyInstaller.building.api import COLLECT, EXE, PYZ
from PyInstaller.building.build_main import Analysis
from PyInstaller.building.osx import BUNDLE
from PyInstaller.config import CONF
from PyInstaller.utils.hooks import collect_submodules, copy_metadata
from PySide6.QtCore import QSize
from PySide6.QtGui import QImageReader

HERE = Path(CONF["specpath"])
ROOT = HERE.parent
PACKAGE = ROOT / "src" / "layerloom"
PARTS = PACKAGE / "export" / "source" / "parts"
GPU = PACKAGE / "engine" / "gpu"
MODULES = [file for file in PACKAGE.rglob("*.py") if file.parent not in (PARTS, GPU)]

# Libraries import these only if they happen to be installed.
UNWANTED = [
    "IPython", "cupy", "jax", "matplotlib", "mypy", "onnxruntime", "pandas", "pygments", "pytest",
    "readline", "rich", "setuptools", "tkinter", "torch",
]  # fmt: skip


def module_name(file: Path) -> str:
    parts = file.relative_to(PACKAGE.parent).with_suffix("").parts
    return ".".join(parts).removesuffix(".__init__")


def has_kernels(file: Path) -> bool:
    return file.parent.name == "cpu" or "engine.cpu.compiler" in file.read_text(encoding="utf-8")


def icon_picture() -> str:
    """PyInstaller turns a PNG into the icon formats of Windows and macOS."""
    reader, path = QImageReader(str(ROOT / "resources" / "icon.svg")), Path(CONF["workpath"])
    reader.setScaledSize(QSize(1024, 1024))
    if not reader.read().save(str(path / "icon.png")):
        sys.exit(f"Could not draw the icon: {reader.errorString()}")
    return str(path / "icon.png")


analysis = Analysis(
    [str(PACKAGE / "__main__.py")],
    pathex=[str(PACKAGE.parent)],
    # Our commands and pages, like chardet's models, are imported by name when first used.
    hiddenimports=[*map(module_name, MODULES), *collect_submodules("chardet")],
    datas=[
        (str(ROOT / "resources"), "layerloom/resource_files"),
        (str(PARTS / "*.py"), "layerloom/export/source/parts"),  # Exports copy from these.
        *copy_metadata("layerloom", recursive=True),  # Versions, and the libraries' licences.
    ],
    excludes=UNWANTED,
    # Numba caches a kernel only if it finds the source file. It files the cache under that file's
    # folder, which is why the app is a folder and not one file that unpacks afresh at each start.
    module_collection_mode={module_name(file): "py" for file in MODULES if has_kernels(file)},
)
icon, modules = icon_picture(), PYZ(analysis.pure)

# By name, whether it has a console. Windows decides that per program, so it gets one of each.
consoles = {"layerloom": sys.platform != "darwin"}
if sys.platform == "win32":
    consoles["layerloomw"] = False
programs = [
    EXE(
        modules,
        analysis.scripts,
        exclude_binaries=True,
        name=name,
        console=console,
        icon=None if sys.platform == "linux" else icon,
        argv_emulation=True,  # On macOS, a file that is opened from the Finder becomes an argument.
    )
    for name, console in consoles.items()
]
folder = COLLECT(*programs, analysis.binaries, analysis.datas, name="layerloom")
shutil.copy(ROOT / "LICENSE", folder.name)

if sys.platform == "darwin":
    project_type = {
        "CFBundleTypeName": "Layerloom project",
        "CFBundleTypeExtensions": ["loom"],
        "CFBundleTypeRole": "Editor",
    }
    BUNDLE(
        folder,
        name="Layerloom.app",
        icon=icon,
        version=version("layerloom"),
        info_plist={"CFBundleDocumentTypes": [project_type]},
    )
else:
    system = "windows" if sys.platform == "win32" else "linux"
    shutil.copytree(HERE / system, folder.name, dirs_exist_ok=True)
