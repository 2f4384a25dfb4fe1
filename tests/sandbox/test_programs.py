"""A worker that is another program, and not a fork of Python."""

import pytest

from grader.core.errors import GraderError
from grader.languages.protocol.worker import Worker
from grader.sandbox.channel import Launch, ResolvedLimits
from grader.sandbox.process import Stopped
from grader.sandbox.sandbox import Sandbox
from helpers import write
from sandbox.rig import isolation

pytestmark = pytest.mark.slow

every_tier = pytest.mark.parametrize(
    "tier", ["full", "landlock", "seccomp", "untraced", "portable"]
)


def shell(script, *runnable, **options):
    return Launch(argv=("/bin/sh", "-c", script), runnable=runnable, **options)


def first_line(sandbox, launch, send=b"", seconds=5):
    process = sandbox.start(launch, ResolvedLimits(seconds))
    try:
        process.send(send)
        return process.receive().decode()
    finally:
        process.close()


@every_tier
def test_it_gets_requests_files_and_environment(sandbox_for, tier):
    script = 'read a; read b < data/given; echo "$a $b $C" > out; read all < out; echo "$all"'
    launch = shell(script, files={"data/given": b"two\n"}, environment={"C": "three"})
    assert first_line(sandbox_for(tier), launch, b"one") == "one two three"


@every_tier
def test_it_is_held_to_its_limits(sandbox_for, tier):
    with pytest.raises(Stopped) as stopped:
        first_line(sandbox_for(tier), shell("while :; do :; done"), seconds=0.05)
    assert stopped.value.limit == "CPU time"


@every_tier
def test_a_missing_program_is_our_failure(sandbox_for, tmp_path, tier):
    launch = Launch(argv=(str(tmp_path / "absent"),))
    with pytest.raises(GraderError, match=r"No such file|Permission denied"):
        Worker(sandbox_for(tier).start(launch, ResolvedLimits()))


@pytest.mark.parametrize("tier", ["full", "landlock"])
def test_it_reads_what_is_runnable_but_not_private(tmp_path, tier):
    tools = write(tmp_path / "tools", {"open": "yes\n", "secret": "hush\n"})
    (tmp_path / "link").symlink_to(tools)
    script = f'read a < {tools}/open; read b < {tools}/secret; echo "$a,$b"'
    for private, expected in ([], "yes,hush"), ([tools / "secret"], "yes,"):
        with Sandbox(private, isolation(tier)) as sandbox:
            assert first_line(sandbox, shell(script, str(tmp_path / "link"))) == expected
            assert first_line(sandbox, shell(script)) == ","


def test_it_regains_no_capabilities(sandbox_for):
    script = 'while read k v; do [ "$k" = CapPrm: ] && echo "$v"; done < /proc/self/status'
    assert int(first_line(sandbox_for("full"), shell(script)), 16) == 0


def test_given_files_stay_inside_the_scratch_folder(sandbox_for, tmp_path):
    with pytest.raises(ValueError, match="inside the scratch folder"):
        sandbox_for("full").start(shell(":", files={str(tmp_path / "out"): b""}), ResolvedLimits())
    assert not (tmp_path / "out").exists()
