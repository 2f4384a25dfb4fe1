# grader: this file runs the checks. Do not edit it.
"""Checks your work. `python check.py --help` lists the options."""

import os
import sys

# This runs on whatever Python a student has, so its syntax is kept old enough to say "too old".
HERE = os.path.dirname(os.path.abspath(__file__))
RUNNER = os.path.join(HERE, ".grader")
REQUIREMENTS = os.path.join(RUNNER, "requirements.txt")
ARCHIVE = os.path.join(RUNNER, "grader.zip")
NOT_GRADED = 3

IN_NOTEBOOK = "ipykernel" in sys.modules

if __name__ == "__main__" and not IN_NOTEBOOK:
    # A student's `random.py` or `json.py` beside this file must not stand in for the real one.
    sys.path[:] = [path for path in sys.path if os.path.realpath(path) != os.path.realpath(HERE)]


def give_up(message: str) -> None:  # A syntax error here means Python 2: run python3 instead.
    sys.stderr.write("Your work was not checked, and this is not a mark.\n" + message + "\n")
    sys.exit(NOT_GRADED)


def cache_folder() -> str:
    home = os.path.expanduser("~/Library/Caches" if sys.platform == "darwin" else "~/.cache")
    cache = os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA") or home
    return os.path.join(os.path.abspath(cache), "grader")


def move_into_place(staged: str, target: str) -> None:
    """Renames a finished folder, so that an interrupted one is never taken for a whole one."""
    try:
        os.rename(staged, target)
    except OSError:
        if not os.path.isdir(target):  # Otherwise another run got there first.
            raise


def unpacked_grader() -> str:
    """Unpacks the archive once, since grader reads its templates as files. Returns the folder."""
    import hashlib

    with open(ARCHIVE, "rb") as file:
        key = hashlib.sha256(file.read()).hexdigest()[:16]
    target = os.path.join(cache_folder(), "runner-" + key)
    if os.path.isdir(target):
        return target

    import atexit
    import shutil
    import tempfile

    try:
        os.makedirs(cache_folder(), 0o700, exist_ok=True)
        staging = tempfile.mkdtemp(dir=cache_folder())
    except OSError:
        # A lab's home folders may be read-only. Unpacking on every run is only slower.
        staging = tempfile.mkdtemp()
        target = os.path.join(staging, "runner")
    atexit.register(shutil.rmtree, staging, ignore_errors=True)
    shutil.unpack_archive(ARCHIVE, os.path.join(staging, "unpacked"))
    move_into_place(os.path.join(staging, "unpacked"), target)
    return target


def library_folder() -> str:
    """Names a folder private to this user, this build of Python and this list of libraries."""
    import hashlib
    import sysconfig

    build = sys.implementation.cache_tag, getattr(sys, "abiflags", ""), sysconfig.get_platform()
    key = hashlib.sha256(ascii((build, requirements())).encode()).hexdigest()[:16]
    return os.path.join(cache_folder(), key, "site-packages")


def requirements() -> "list[str]":
    with open(REQUIREMENTS, encoding="utf-8") as file:
        return [line.strip() for line in file if line.strip() and not line.startswith("#")]


def is_installed(requirement: str) -> bool:
    import re
    from importlib import metadata

    def numbers(version: str) -> "list[int]":
        found = [int(part) for part in re.findall(r"\d+", version.partition("+")[0])]
        return found + [0] * (3 - len(found))

    name, operator, version = [*re.split("([>=~]=)", requirement), "", ""][:3]
    try:
        have = numbers(metadata.version(name))
    except metadata.PackageNotFoundError:
        return False
    wanted = numbers(version)
    if operator == "==":
        return have == wanted
    # `~=2.4.6` allows any later 2.4, and nothing else.
    return have >= wanted and (operator != "~=" or have[:2] == wanted[:2])


def install(target: str) -> None:
    import shutil
    import subprocess
    import tempfile

    def run(*command: str) -> "subprocess.CompletedProcess[bytes]":
        settings = dict(os.environ, PIP_USER="0", PIP_REQUIRE_VIRTUALENV="0", PIP_NO_INPUT="1")
        return subprocess.run(command, capture_output=True, cwd=staging, env=settings)

    def installer() -> "list[str]":
        pip = ["-m", "pip", "install", "--prefer-binary", "--disable-pip-version-check"]
        if run(sys.executable, "-m", "pip", "--version").returncode == 0:
            return [sys.executable, *pip]
        if run(sys.executable, "-m", "venv", "with-pip").returncode == 0:
            programs = "Scripts" if os.name == "nt" else "bin"
            return [os.path.join(staging, "with-pip", programs, "python"), *pip]
        uv = shutil.which("uv")
        if not uv:
            give_up(
                "This Python has no pip, which is needed once, to fetch a few libraries.\n"
                "On Debian or Ubuntu: sudo apt install python3-pip\n"
                "Elsewhere, install Python from https://www.python.org/downloads/"
            )
        return [str(uv), "pip", "install", "--python", sys.executable]

    sys.stderr.write("First run: fetching the libraries that the checks need.\n")
    os.makedirs(os.path.dirname(target), 0o700, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=os.path.dirname(target)) as staging:
        done = run(*installer(), "--target", "libraries", *requirements())
        if done.returncode != 0:
            said = done.stderr.decode(errors="replace").strip().splitlines()[-3:]
            give_up(
                "The libraries could not be fetched. Are you connected to the internet?\n  "
                + "\n  ".join(said)
                + "\nIf you are, use the version of Python that is named in this file, or "
                + "have its libraries installed some other way: "
                + REQUIREMENTS
            )
        move_into_place(os.path.join(staging, "libraries"), target)


def other_pythons() -> "list[list[str]]":
    """Lists the commands that may start a newer Python, the newest first."""
    import glob
    import shutil

    # On macOS `python3` stays Apple's own, even after a newer one is installed.
    folders = [os.environ.get("PATH", ""), os.path.expanduser("~/.local/bin")]
    if sys.platform == "darwin":
        folders += ["/opt/homebrew/bin", "/usr/local/bin"]
        folders += glob.glob("/Library/Frameworks/Python.framework/Versions/3.*/bin")
    names = ["python3.%d" % minor for minor in range(20, 10, -1)] + ["python3", "python", "py"]
    found = [(name, shutil.which(name, path=os.pathsep.join(folders))) for name in names]
    return [[path, "-3"] if name == "py" else [path] for name, path in found if path]


def hand_over_to_a_newer_python() -> None:
    import subprocess

    is_new_enough = "import sys; sys.exit(sys.version_info < (3, 11))"
    quietly = subprocess.DEVNULL
    for python in other_pythons():
        try:
            status = subprocess.call([*python, "-c", is_new_enough], stdout=quietly, stderr=quietly)
        except OSError:
            continue
        if status == 0:
            sys.exit(subprocess.call([*python, os.path.abspath(__file__), *sys.argv[1:]]))
    give_up(
        "The checks need Python 3.11 or later, and this is %d.%d.\n" % sys.version_info[:2]
        + "No newer one was found. Install it from https://www.python.org/downloads/\n"
        + "and then run the same command again."
    )


def check_from_a_cell() -> None:
    """Serves `%run check.py q1`. The checks have their own process, apart from the kernel."""
    import subprocess

    arguments = sys.argv[1:]
    if not any(word.startswith("-") or os.path.exists(word) for word in arguments):
        arguments = [part for name in arguments for part in ("--only", name)]
    done = subprocess.run(
        [sys.executable, os.path.abspath(__file__), *arguments],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        env=dict(os.environ, PYTHONIOENCODING="utf-8"),
    )
    print(done.stdout.decode(errors="replace"))
    print("That was the notebook as you last saved it. After a change, save and check again.")


def main() -> None:
    if IN_NOTEBOOK:
        check_from_a_cell()
        return
    if tuple(sys.version_info) < (3, 11):
        hand_over_to_a_newer_python()
    for path in REQUIREMENTS, ARCHIVE:
        if not os.path.isfile(path):
            give_up(path + " is missing. Copy or unzip the whole folder, hidden files included.")
    try:
        grader = unpacked_grader()
    except Exception as error:
        give_up("%s cannot be unpacked: %s\nGet a fresh copy of it." % (ARCHIVE, error))
    libraries = library_folder()
    if not os.path.isdir(libraries) and not all(map(is_installed, requirements())):
        try:
            install(libraries)
        except OSError as error:
            give_up("%s\nSet XDG_CACHE_HOME to a folder that you can write to." % error)
    sys.path[:0] = [grader, libraries] if os.path.isdir(libraries) else [grader]
    try:
        # By name, because this is a script of its own, above every layer of grader.
        run_grader = __import__("grader.commands.cli.main", fromlist=["main"]).main
    except Exception as error:
        give_up("%r\nDelete %s, or get a fresh copy of %s." % (error, cache_folder(), RUNNER))
    sys.argv[1:1] = ["check", HERE]
    run_grader()


if __name__ == "__main__":
    try:
        main()
    except Exception as error:  # Python's own status would be 1, which means that the work failed.
        give_up(repr(error))
