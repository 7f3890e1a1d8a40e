#!/usr/bin/env python3
"""tally.py LOG...: counts the cases in Meson's testlog.json files, and names each that was skipped.

Meson knows only how a program exited, and both cmocka and unittest exit with 0 after a skip. A
program that uses neither counts as one case.
"""

import json
import re
import sys
from dataclasses import dataclass, field
from pathlib import Path


@dataclass
class Tally:
    passed: int = 0
    failed: int = 0
    skipped: list[str] = field(default_factory=list)


def skip_line(case: str, said: list[str]) -> str:
    """A case says why it is skipped just before it ends."""
    reasons = [line.removeprefix("skipped: ") for line in said if line.strip()]
    return f"{case}: {reasons[-1] if reasons else 'it gives no reason'}"


def count_cmocka(program: str, output: str) -> Tally:
    """A case has ended at its first verdict. The closing summary repeats some of those."""
    tally = Tally()
    case = ""
    said: list[str] = []
    for line in output.splitlines():
        mark = re.search(r"\[ +(RUN|OK|SKIPPED|FAILED|ERROR) +\] (.+)", line)
        if mark and mark[1] == "RUN":
            case, said = mark[2], []
        elif mark and mark[2] == case:
            if mark[1] == "SKIPPED":
                tally.skipped.append(skip_line(f"{program} {case}", said))
            tally.passed += mark[1] == "OK"
            tally.failed += mark[1] in ("FAILED", "ERROR")
            case = ""
        else:
            said.append(line)
    return tally


def count_unittest(program: str, output: str) -> Tally:
    """The closing lines have the counts. Only -v gives the names of the skipped cases."""
    ending = re.search(r"^Ran (\d+) tests? in .*\n\n(?:OK|FAILED)(.*)", output, re.MULTILINE)
    if not ending:
        return Tally()
    counts = {name: int(count) for name, count in re.findall(r"(\w[\w ]*)=(\d+)", ending[2])}
    tally = Tally(failed=sum(counts.get(name, 0) for name in ("failures", "errors")))
    case = ""
    for line in output.splitlines():
        if start := re.match(r" *(\w+) \([\w.]+\)", line):
            case = start[1]
        if skip := re.search(r" \.\.\. skipped (['\"])(.*)\1$", line):
            tally.skipped.append(skip_line(f"{program} {case}", [skip[2]]))
    unnamed = counts.get("skipped", 0) - len(tally.skipped)
    tally.skipped += [f"{program}: a case that only -v would name"] * unnamed
    tally.passed = max(int(ending[1]) - tally.failed - len(tally.skipped), 0)
    return tally


def count_program(entry: dict[str, str]) -> Tally:
    program = entry["name"].split(" / ")[-1]
    out, errors = entry.get("stdout", ""), entry.get("stderr", "")
    if entry["result"] == "SKIP":
        return Tally(skipped=[skip_line(program, out.splitlines())])
    tally = count_cmocka(program, out)
    if tally == Tally():
        tally = count_unittest(program, errors)
    if entry["result"] != "OK":
        tally.failed = max(tally.failed, 1)
    return Tally(passed=1) if tally == Tally() else tally


def main(logs: list[str]) -> int:
    total = Tally()
    for log in filter(Path.exists, map(Path, logs)):
        for line in log.read_text().splitlines():
            tally = count_program(json.loads(line))
            total.passed += tally.passed
            total.failed += tally.failed
            total.skipped += tally.skipped
    for skipped in sorted(total.skipped):
        print(f"skipped {skipped}")
    print(f"{total.passed} passed, {total.failed} failed, {len(total.skipped)} skipped")
    return int(total.failed > 0 or total.passed == 0)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
