"""Makes findings of the reports that a checked launch has left."""

from __future__ import annotations

from collections.abc import Sequence

from pumice.findings.finding import Finding, Kind, Party
from pumice.ir.abi import ADDRESS_BITS, FATAL, FREED, NO_ADDRESS
from pumice.ir.launch_plan import LaunchPlan
from pumice.ir.signature import Size3
from pumice.ir.slates import SERIAL, SITE, THREAD
from pumice.runtime.cpu.checked_memory import CheckedArena
from pumice.runtime.cpu.workers import Report, coordinates

_RACES = (Kind.SHARED_RACE, Kind.GLOBAL_RACE)


def _site_number(report: Report) -> int:
    number: int = (report.word & ~FATAL) >> ADDRESS_BITS
    return number


class ReportReader:
    def __init__(
        self, kernel: str, plan: LaunchPlan, grid: Size3, block: Size3, arena: CheckedArena, first_tag: int
    ) -> None:
        self.kernel = kernel
        self.plan = plan
        self.grid = grid
        self.block = block
        self.arena = arena
        self.first_tag = first_tag

    def findings(self, reports: Sequence[Report], launched: Party) -> list[Finding]:
        """Returns one finding for each site, from the lowest block that has any. Those of that block come first."""
        firsts: dict[int, Report] = {}
        for report in sorted(reports, key=lambda report: report.block):
            firsts.setdefault(_site_number(report), report)
        findings = [self.finding(report, launched) for report in firsts.values()]
        if any(finding.kind is Kind.MISALIGNED for finding in findings):
            # A misaligned read has used parts of two tags, so the tags cannot be trusted.
            return [finding for finding in findings if finding.kind not in _RACES]
        return findings

    def finding(self, report: Report, launched: Party) -> Finding:
        site = self.plan.sites[_site_number(report) - 1]
        kind = Kind(site.kind)
        message = site.message
        address = report.word & NO_ADDRESS
        parties = [Party(site.role, self.thread(report.block, report.thread), site.stack)]
        if kind in _RACES:
            parties.append(self.rival(report, kind))
        elif kind is Kind.OUT_OF_BOUNDS and (self.arena.is_freed(address) or report.detail & FREED):
            kind = Kind.USE_AFTER_FREE
            message = message.replace("is out of bounds", "is of memory that has been freed")
        if address != NO_ADDRESS:
            message += f", at address {address:#x}{self.arena.describe(address)}"
        return Finding(kind, message, self.kernel, (*parties, launched, *self.arena.parties(address)))

    def rival(self, report: Report, kind: Kind) -> Party:
        tag: int = report.detail
        block = report.block
        if kind is Kind.GLOBAL_RACE:
            block = SERIAL.of(tag) - SERIAL.of(self.first_tag)
        who = self.thread(block, THREAD.of(tag))
        if SITE.of(tag) >= min(SITE.largest, len(self.plan.racing_sites)):
            return Party("the other access", who, ())
        site = self.plan.sites[self.plan.racing_sites[SITE.of(tag)] - 1]
        return Party(site.role, who, site.stack)

    def thread(self, block: int, thread: int) -> str:
        return f"block {coordinates(block, self.grid)}, thread {coordinates(thread, self.block)}"
