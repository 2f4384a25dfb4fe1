"""Perl, as a language that only builds and runs."""

from grader.languages.api import Assignment, Build, Language, NothingToMark, Submission
from grader.languages.executable import Executable, lay_out, run_tool, tool_version
from grader.sandbox.sandbox import Sandbox


class Perl(Language):
    name = "Perl"
    suffixes = (".pl",)

    def version(self) -> str:
        return tool_version("perl", "-e", "print $^V")

    def build(self, submission: Submission, assignment: Assignment, sandbox: Sandbox) -> Build:
        work = lay_out(submission, assignment, self)
        compiled = run_tool(["perl", "-c", f"./{work.main}"], work, sandbox)
        if compiled.status:
            raise NothingToMark(f"It does not compile: {compiled.errors}", "syntax")
        return Executable(["perl", f"./{work.main}"], work, sandbox)
