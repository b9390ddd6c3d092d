"""Set Layerloom up in .venv, if it is not already, and then run it. Needs only Python.

python3 packaging/start.py              open the window
python3 packaging/start.py WORDS...     run `layerloom WORDS...`
python3 packaging/start.py test [...]   run the tests, passing any other words to pytest
python3 packaging/start.py set-up [...] only set up, with these extras of pyproject.toml
"""

# Older Pythons must get as far as the message that they are too old.
from __future__ import annotations

import ctypes
import hashlib
import importlib.util
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

OLDEST_PYTHON = (3, 11)
ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
STAMP = VENV / "layerloom-set-up.txt"
"""A digest of what the set-up depended on, then the extras that were installed."""

# What Qt loads on Linux, with Debian's package for each.
QT_LIBRARIES = {
    "libEGL.so.1": "libegl1",
    "libGL.so.1": "libgl1",
    "libdbus-1.so.3": "libdbus-1-3",
    "libfontconfig.so.1": "libfontconfig1",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libgthread-2.0.so.0": "libglib2.0-0",
    "libxkbcommon.so.0": "libxkbcommon0",
    "libbrotlidec.so.1": "libbrotli1",
    "libzstd.so.1": "libzstd1",
}
X11_LIBRARIES = {
    "libX11-xcb.so.1": "libx11-xcb1",
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-image.so.0": "libxcb-image0",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-randr.so.0": "libxcb-randr0",
    "libxcb-render-util.so.0": "libxcb-render-util0",
    "libxcb-render.so.0": "libxcb-render0",
    "libxcb-shape.so.0": "libxcb-shape0",
    "libxcb-shm.so.0": "libxcb-shm0",
    "libxcb-sync.so.1": "libxcb-sync1",
    "libxcb-util.so.1": "libxcb-util1",
    "libxcb-xfixes.so.0": "libxcb-xfixes0",
    "libxcb-xkb.so.1": "libxcb-xkb1",
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
}
FONT, VENV_MODULE = "a font", "Python's venv module"
FONT_FOLDERS = ("/usr/share/fonts", "/usr/local/share/fonts", "~/.local/share/fonts", "~/.fonts")
DEBIAN_PACKAGES = {
    **QT_LIBRARIES,
    **X11_LIBRARIES,
    FONT: "fonts-dejavu-core",
    VENV_MODULE: f"python3.{sys.version_info.minor}-venv",
}
ARCH_PACKAGES = (
    "libglvnd dbus fontconfig glib2 libxkbcommon-x11 xcb-util-cursor xcb-util-keysyms xcb-util-wm "
    "ttf-dejavu"
)


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def missing_from_system() -> list[str]:
    missing = [name for name in (*QT_LIBRARIES, *X11_LIBRARIES) if not loads(name)]
    folders = (Path(folder).expanduser() for folder in FONT_FOLDERS)
    if not any(file for folder in folders for file in folder.rglob("*.[ot]t[fc]")):
        missing.append(FONT)
    # Debian packages this part of Python separately.
    if not PYTHON.exists() and not importlib.util.find_spec("ensurepip"):
        missing.append(VENV_MODULE)
    return missing


def install_commands(missing: list[str]) -> list[list[str]]:
    """For this system's package manager. Empty if it is none that we know."""
    if shutil.which("apt-get"):
        packages = sorted({DEBIAN_PACKAGES[name] for name in missing})
        install = ["apt-get", "install", "-y", "--no-install-recommends", *packages]
        return [["apt-get", "update"], install]
    if shutil.which("pacman"):
        return [["pacman", "-S", "--needed", "--noconfirm", *ARCH_PACKAGES.split()]]
    for manager, font in (("dnf", "dejavu-sans-fonts"), ("zypper", "dejavu-fonts")):
        if shutil.which(manager):  # These find a package from the name of a library in it.
            libraries = [f"{name}()(64bit)" for name in missing if ".so" in name]
            return [[manager, "install", "-y", *libraries, font]]
    return []


def rights() -> list[str] | None:
    """What to put before a command to run it as root, or None if there is no way."""
    if os.geteuid() == 0:
        return []
    if not shutil.which("sudo"):
        return None
    return ["sudo"] if sys.stdin.isatty() else ["sudo", "--non-interactive"]


def set_up_system(needs_screen: bool) -> None:
    if sys.platform != "linux" or not (missing := missing_from_system()):
        return
    commands, prefix = install_commands(missing), rights()
    if commands and prefix is not None:
        say(f"Installing what Qt needs: {shlex.join([*prefix, *commands[-1]])}")
        for command in commands:
            subprocess.run([*prefix, *command], stdout=sys.stderr, check=False)
        if not (missing := missing_from_system()):
            return
    say(f"This system lacks {', '.join(missing)}.")
    if commands:
        lines = (shlex.join(["sudo", *command]) for command in install_commands(missing))
        say(f"Install them with:\n\n    {' && '.join(lines)}\n")
    else:
        say("Install them with its package manager.")
    on_x11 = needs_screen and not os.environ.get("WAYLAND_DISPLAY")
    if on_x11 or set(missing) - X11_LIBRARIES.keys():
        sys.exit("Then run this again.")


def set_up_python(extras: set[str]) -> None:
    files = (ROOT / "pyproject.toml", ROOT / "packaging" / "constraints.txt")
    digest = hashlib.sha256(b"".join([bytes(ROOT), *map(Path.read_bytes, files)])).hexdigest()
    stamp = STAMP.read_text().split() if STAMP.exists() and PYTHON.exists() else [""]
    if stamp[0] == digest and extras <= set(stamp[1:]):
        return
    extras = extras | set(stamp[1:])
    say(f"Setting up {VENV}. The first time, this takes a minute or two.")
    pip = [str(PYTHON), "-m", "pip", "--disable-pip-version-check"]
    if not PYTHON.exists():  # It is new, or the Python that it was made from has gone.
        run_step([sys.executable, "-m", "venv", "--clear", VENV])
    elif subprocess.run([*pip, "--version"], capture_output=True, check=False).returncode:
        run_step([PYTHON, "-m", "ensurepip"])
    project = f".[{','.join(sorted(extras))}]" if extras else "."
    run_step([*pip, "install", "--constraint", "packaging/constraints.txt", "--editable", project])
    run_step([PYTHON, "-m", "compileall", "-q", "src"])  # pip skips this for an editable install.
    STAMP.write_text("\n".join([digest, *sorted(extras)]))


def run_step(command: list[str | Path]) -> None:
    # Standard output is kept for the results of the command that follows.
    if subprocess.run(command, cwd=ROOT, stdout=sys.stderr, check=False).returncode:
        sys.exit("Setting up failed; the lines above say why. Mend that, then run this again.")


def become(*words: str) -> None:
    """Hand over to the environment's Python, so that Ctrl-C and the exit status are its own."""
    if os.name == "nt":
        sys.exit(subprocess.run([PYTHON, *words], check=False).returncode)
    os.execv(PYTHON, [str(PYTHON), *words])


def main(words: list[str]) -> None:
    if sys.version_info < OLDEST_PYTHON:
        sys.exit(f"Layerloom needs Python 3.11 or later, and this is {sys.version.split()[0]}.")
    action = words[0] if words else ""
    opens_window = not words or (len(words) == 1 and Path(action).exists())
    set_up_system(needs_screen=opens_window and action != "test")
    set_up_python({"test": {"test"}, "set-up": set(words[1:])}.get(action, set()))
    if action == "test":
        os.chdir(ROOT)
        become("-m", "pytest", "--numprocesses", "2", *words[1:])
    elif action != "set-up":
        become("-P", "-m", "layerloom", *words)  # -P: no module in this folder shadows ours.


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except KeyboardInterrupt:
        sys.exit(130)
