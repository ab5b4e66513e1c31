"""The cache of compiled code, tried on a package of two tiny kernels with a copy of `jit.py`."""

import os
import shutil
import subprocess
import sys

import pytest

from featsift.kernels import jit

CALLER = "from .jit import kernel\nfrom .callee import value\n@kernel\ndef ask(x):\n    return x * value()\n"
FULL_DISK = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({0}, {0}))"
# Once it has imported the kernel, each process waits until all have, so that they want it at the same moment.
TOGETHER = """
import os, time
open(f"ready/{os.getpid()}", "w").close()
while len(os.listdir("ready")) < 3:
    time.sleep(0.005)
"""


class Package:
    def __init__(self, folder):
        self.folder, self.cache = folder, folder / "copied" / "__pycache__"
        self.cache.mkdir(parents=True)
        shutil.copy(jit.__file__, folder / "copied")
        (folder / "copied" / "caller.py").write_text(CALLER)
        self.set_value(1)

    def set_value(self, value):
        source = f"from .jit import inline\n@inline\ndef value():\n    return {value}\n"
        (self.folder / "copied" / "callee.py").write_text(source)

    def start(self, *arguments, first="", **variables):
        script = f"from copied.caller import ask\n{first}\nprint(*map(ask, {arguments}))"
        inherited = {key: value for key, value in os.environ.items() if not key.startswith("NUMBA_")}
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen(
            [sys.executable, "-B", "-c", script], cwd=self.folder, env=inherited | variables, **pipes
        )

    def ask(self, *arguments, **options):
        return finish(self.start(*arguments, **options))


def finish(process):
    """Return what the process printed, and whether it compiled."""
    answers, messages = process.communicate(timeout=300)
    assert process.returncode == 0, messages
    return answers.strip(), "compiling" in messages


@pytest.fixture
def package(tmp_path):
    return Package(tmp_path)


def test_an_edit_in_another_file_is_noticed(package):
    assert [package.ask(1), package.ask(1)] == [("1", True), ("1", False)]
    package.set_value(2)
    assert package.ask(1) == ("2", True)


def test_no_folder_need_be_writable(package):
    package.cache.rmdir()
    package.cache.touch()  # a file in the way stops root too
    assert package.ask(3, HOME=os.devnull, XDG_CACHE_HOME=os.devnull) == ("3", True)


def test_a_damaged_file_is_a_miss_and_is_written_again(package):
    package.ask(3)
    for pattern, damage in [
        ("*.nbi", lambda _: b""),
        ("*.nbi", lambda old: old[::-1]),
        ("*.nbc", lambda old: old[:99]),
    ]:
        (file,) = package.cache.glob(pattern)
        file.write_bytes(damage(file.read_bytes()))
        assert package.ask(3) == ("3", True)
    assert package.ask(3) == ("3", False)


def test_code_that_is_filed_under_another_type_is_a_miss(package):
    package.ask(3, 0.5)
    for_integers, for_floats = sorted(package.cache.glob("*.nbc"))
    shutil.copy(for_integers, for_floats)
    assert package.ask(0.5, 3) == ("0.5 3", True)


@pytest.mark.skipif(sys.platform == "win32", reason="limits the size of files")
def test_a_failed_write_breaks_neither_this_run_nor_the_next(package):
    for n_bytes in (0, 4000):  # room for nothing; for the index, but not the code
        assert package.ask(3, first=FULL_DISK.format(n_bytes)) == ("3", True)
        assert not list(package.cache.glob("*.nbc"))
    assert package.ask(0.5, 3) == ("0.5 3", True)


def test_a_lock_that_cannot_be_taken_means_compiling(package):
    (package.cache / "caller.ask.lock").mkdir()
    assert package.ask(3, 0.5) == ("3 0.5", True)


def test_first_runs_at_the_same_time_compile_each_type_once(package):
    (package.folder / "ready").mkdir()
    processes = [package.start(argument, first=TOGETHER) for argument in (3, 3, 0.5)]
    assert sorted(map(finish, processes)) == [("0.5", True), ("3", False), ("3", True)]
    assert package.ask(3, 0.5) == ("3 0.5", False)
