"""Sets Manikin up in `.venv`, then runs it or its tests. It needs only Python 3.11 or later.

python3 bootstrap.py demo [OPTION...]    or any other manikin command
python3 bootstrap.py test [OPTION...]    the options go to pytest
python3 bootstrap.py setup               installs all that the tests need, and runs nothing
"""

import hashlib
import importlib.util
import os
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def say(text: str) -> None:
    print(f"bootstrap: {text}", file=sys.stderr, flush=True)


def succeeds(*command: object) -> bool:
    """Its output goes to standard error, which leaves standard output to `manikin --json`."""
    try:
        return subprocess.run([str(word) for word in command], stdout=sys.stderr).returncode == 0
    except OSError:
        return False


def install_system_packages(command: "list[str]") -> bool:
    """Installs as root, or where sudo asks for no password. Otherwise it prints the line to run."""
    as_root = [] if sys.platform == "win32" or os.geteuid() == 0 else ["sudo", "-n"]
    is_allowed = not as_root or (shutil.which("sudo") and succeeds(*as_root, "true"))
    if is_allowed and shutil.which(command[0]):
        say(" ".join(command))
        if command[0] == "apt-get":
            as_root += ["env", "DEBIAN_FRONTEND=noninteractive"]
            succeeds(*as_root, "apt-get", "update")
        if succeeds(*as_root, *command):
            return True
    say(f"system packages are missing. Install them with: sudo {' '.join(command)}")
    return False


def ensure_system_libraries(needs: "list[str]") -> None:
    """Carries on without them: only drawing needs them, and it explains itself."""
    packages = runpy.run_path(str(ROOT / "runtime/manikin/display/system_packages.py"))
    missing = [need for need in needs if packages["is_missing"](need)]
    if missing:
        install_system_packages(packages["install_command"](missing))


def ensure_environment(extras: str) -> None:
    # An editable install copies the shaders, so a change to one needs a new install too.
    inputs = [ROOT / "pyproject.toml", ROOT / "constraints.txt", *sorted((ROOT / "shaders").iterdir())]
    digest = hashlib.sha256(os.fsencode(ROOT) + b"".join(path.read_bytes() for path in inputs)).hexdigest()
    stamp = VENV / "manikin-installed"
    if stamp.exists() and stamp.read_text() in (digest + extras, digest + "[dev]"):
        return
    if not stamp.exists():
        # Debian and Ubuntu leave this part of Python out.
        venv_package = f"python3.{sys.version_info.minor}-venv"
        if not importlib.util.find_spec("ensurepip") and not install_system_packages(
            ["apt-get", "install", "-y", venv_package]
        ):
            sys.exit(2)
        if not succeeds(sys.executable, "-m", "venv", VENV):
            say(f"{VENV} could not be made. Check that its folder can be written to.")
            sys.exit(2)
    say(f"installing into {VENV}")
    if not succeeds(PYTHON, "-m", "pip", "install", "-q", "-c", ROOT / "constraints.txt", "-e", f"{ROOT}{extras}"):
        say("pip failed, for the reason above. Check the network, and run this again.")
        sys.exit(2)
    stamp.write_text(digest + extras)


def main(arguments: "list[str]") -> int:
    if sys.version_info < (3, 11):  # noqa: UP036 (this file must start on older Pythons to say so)
        say("Manikin needs Python 3.11 or later. Run this with such a Python.")
        return 2
    if not arguments:
        print(__doc__, file=sys.stderr)
        return 2
    for_tests = arguments[0] in ("test", "setup")
    ensure_system_libraries(["opengl", "virtual screen", "mock usb", "firmware"] if for_tests else ["opengl"])
    ensure_environment("[dev]" if for_tests else "")
    if arguments[0] == "setup":
        return 0
    if for_tests:
        os.chdir(ROOT)
    command = [str(PYTHON), "-m", *(["pytest", *arguments[1:]] if for_tests else ["manikin", *arguments])]
    if os.name != "nt":
        os.execv(command[0], command)  # so that signals reach Manikin itself
    return subprocess.run(command).returncode


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
