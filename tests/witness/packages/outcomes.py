"""Runs witnesses with every check on, and counts the right results and the alarms."""

from collections import Counter
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from products import Witness
from simulator import Failure, change_setting

STRICT = "this check is strict"


@dataclass(frozen=True)
class Fault:
    """A true fault in a shipped kernel, which docs/testing.md explains. It takes shell patterns."""

    title: str
    kernel: str
    report: str


FAULTS = (
    Fault(
        "reads the metadata that is being written, after an odd number of K tiles",
        "*_SP[AB]_*_LDSB0_*_ISA950_*",
        "LDS race*with no barrier since*ds_read_*ds_write_b8*",
    ),
)


@dataclass
class Tally:
    runs: int = 0
    right: int = 0
    failures: int = 0
    kinds: set[str] = field(default_factory=set)
    right_kinds: set[str] = field(default_factory=set)
    alarms: Counter[str] = field(default_factory=Counter)

    def add(self, witness: Witness) -> None:
        """After a strict alarm the kernel runs again, with the default checks."""
        self.runs += 1
        self.kinds.add(witness.kind)
        report = attempt(witness, "all")
        if STRICT in report:
            self.alarms["strict: " + report.partition(":")[0]] += 1
            report = attempt(witness, "all,-strict")
        known = [
            fault.title
            for fault in FAULTS
            if fnmatchcase(witness.name, fault.kernel) and fnmatchcase(report, fault.report)
        ]
        if not report:
            self.right += 1
            self.right_kinds.add(witness.kind)
        elif known:
            self.alarms["true fault: " + known[0]] += 1
        else:
            self.failures += 1
            print(f"FAILS: {witness.name}\n  {report}")

    @property
    def passes(self) -> bool:
        return self.runs > 0 and not self.failures and self.right_kinds == self.kinds

    def __str__(self) -> str:
        return "\n".join(
            [
                f"{self.runs} run, {self.right} right, {self.failures} failures",
                "  right: " + "; ".join(sorted(self.right_kinds)),
                *(f"  NONE RIGHT: {kind}" for kind in sorted(self.kinds - self.right_kinds)),
                *(f"  {count} {alarm}" for alarm, count in self.alarms.most_common()),
            ]
        )


def attempt(witness: Witness, checks: str) -> str:
    """The report of what went wrong, or nothing."""
    change_setting("CKSIM_CHECKS", checks)
    try:
        witness.run()
    except Failure as failure:
        return str(failure)
    return ""
