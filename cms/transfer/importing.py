"""Imports a file into a collection: all of it in one transaction, or nothing."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from typing import IO

from caching.problems import Problem
from cms.access.actors import Actor
from cms.actions.saving import Edit, save
from cms.content import bulk
from cms.content.index import Duplicate
from cms.content.rows import BATCH, same
from cms.query.reading import Reader
from cms.query.selecting import Row
from cms.schema import catalog
from cms.transfer import columns, entries, sources, undoing
from cms.transfer.entries import Entry
from cms.transfer.faults import Faults
from cms.transfer.lookups import Lookups
from cms.transfer.options import Options
from cms.transfer.plan import Plan, plan
from cms.transfer.sources.table import Record
from cms.transfer.spool import DiskMap, Spool
from cms.transfer.survey import survey

# The rows done so far, and their total, which is `None` while the file is still being read.
Progress = Callable[[int, int | None], None]


@dataclass
class Report:
    dry_run: bool
    notes: list[str] = field(default_factory=list)
    created: int = 0
    updated: int = 0
    unchanged: int = 0
    published: int = 0
    kept_as_drafts: int = 0

    @property
    def summary(self) -> str:
        total = self.created + self.updated + self.unchanged
        counts = ", ".join(f"{getattr(self, n):,} {n}" for n in ("created", "updated", "unchanged", "published"))
        kept = (
            f" {self.kept_as_drafts:,} not published, as the export marks them as drafts."
            if self.kept_as_drafts
            else ""
        )
        dry = " This was a dry run, so nothing was saved." if self.dry_run else ""
        return f"{total:,} {'row' if total == 1 else 'rows'}: {counts}.{kept}{dry}"


class _Run:
    def __init__(self, actor: Actor, planned: Plan, options: Options, report: Report, resources: ExitStack) -> None:
        self.actor, self.plan, self.publish, self.report = actor, planned, options.publish, report
        self.faults = Faults()
        self.lookups = Lookups(planned.reader, resources)
        self.seen = resources.enter_context(DiskMap())
        # Rows that point at later rows, each with whether its first save has changed it.
        self.postponed: Spool[tuple[Entry, bool]] = resources.enter_context(Spool())

    def add(self, records: list[Record]) -> None:
        batch = [entries.converted(self.plan, record, self.faults) for record in records]
        entries.find_existing(self.plan, batch, self.lookups, self.seen, self.faults)
        waiting = entries.resolve(self.plan, batch, self.lookups, self.faults, may_wait=True)
        batch = [entry for entry in batch if not entry.failed]
        later = {e.number: {name: e.data.pop(name) for name in waiting[e.number]} for e in batch if e.number in waiting}
        for entry, now, changed in self._save(batch, unfinished=set(later)):
            if entry.number in later:
                self.postponed.add((replace(entry, data=later[entry.number], existing=now), changed))
            if entry.existing is None:
                self.report.created += 1
            elif changed:
                self.report.updated += 1
            else:
                self.report.unchanged += 1

    def finish(self) -> None:
        self.faults.raise_any()
        self.lookups.forget(self.plan.collection)
        for batch in self.postponed.batches():
            entries.resolve(self.plan, [entry for entry, _ in batch], self.lookups, self.faults, may_wait=False)
            counted = {entry.number for entry, changed in batch if changed}
            for entry, _, changed in self._save([entry for entry, _ in batch if not entry.failed], unfinished=set()):
                if changed and entry.number not in counted:
                    self.report.unchanged -= 1
                    self.report.updated += 1
        self.faults.raise_any()

    def _edit(self, entry: Entry, finished: bool) -> Edit:
        return Edit(
            entry.existing and entry.existing.id,
            entries.changes_of(self.plan.collection.fields, entry, exact=self.plan.is_export),
            publish=self.publish and finished and not entry.is_draft,
            incomplete=entry.is_draft,
            path=f"{entry.number}.data",
        )

    def _save(self, batch: list[Entry], unfinished: set[int]) -> list[tuple[Entry, Row, bool]]:
        """Each entry with its draft as it now is, and whether that has changed."""
        edits = [self._edit(entry, entry.number not in unfinished) for entry in batch]
        for entry, edit in zip(batch, edits, strict=True):
            edit.incomplete |= entry.number in unfinished and self._lacks_required(entry)
            self.report.kept_as_drafts += self.publish and entry.is_draft and entry.number not in unfinished
        needed = [edit for edit in edits if edit.changes_draft or edit.publish]
        try:
            saved = iter(save(self.actor, self.plan.collection.name, needed) if needed else ())
        except Problem as problem:
            self._note(problem, batch)
            return []
        results = []
        for entry, edit in zip(batch, edits, strict=True):
            now = before = entry.existing
            if edit.changes_draft or edit.publish:
                item = (stored := next(saved)).item
                now = Row(item.pk, item.data, item.created_at, item.updated_at, item.published_at, True)
                self.report.published += edit.publish and stored.live is not None and item.publish_at is None
            assert now is not None
            results.append((entry, now, before is None or not same(before.data, now.data)))
        return results

    def _lacks_required(self, entry: Entry) -> bool:
        return any(column.field.required and column.field.name not in entry.data for column in self.plan.columns)

    def _note(self, problem: Problem, batch: list[Entry]) -> None:
        for error in problem.errors:
            number, _, path = error.get("path", "").partition(".")
            message, name = error["message"], path.removeprefix("data").lstrip(".")
            if not number.isdecimal():
                # A refusal to touch an entry names it by its id.
                named = [entry.number for entry in batch if entry.existing and entry.existing.id in message]
                if not named:
                    raise problem
                number = str(named[0])
            if isinstance(problem, Duplicate) and name and not self.plan.key:
                message += f" To update entries by it, set --key to {name}."
            self.faults.add(int(number), self.plan.column_for(name), message)


def _expected_names(actor: Actor, name: str, options: Options) -> set[str]:
    reader = Reader(schema := catalog.current(actor.site), actor.rights, options.locale)
    if name not in schema.collections:
        return set()
    return columns.known_names(schema, reader.readable_fields(reader.collection(name)))


def import_file(
    actor: Actor, name: str, file: IO[bytes], file_name: str, options: Options, progress: Progress = lambda *_: None
) -> Report:
    """The file is read to its end before the transaction begins, so that a slow or broken one holds no lock."""
    report = Report(options.dry_run)
    with ExitStack() as resources:
        table = sources.read(file, file_name, options, _expected_names(actor, name, options))
        spool: Spool[Record] = resources.enter_context(Spool())
        surveyed = survey(table, options, spool, lambda count: progress(count, None))
        with undoing.transaction(dry_run=options.dry_run):
            planned = plan(actor, name, surveyed, options)
            report.notes = table.notes + planned.notes
            run, done, analysed = _Run(actor, planned, options, report, resources), 0, 0
            for batch in spool.batches():
                run.add(batch)
                progress(done := done + len(batch), spool.count)
                # Plans made for an empty table would scan it for every batch.
                if planned.looks_up and report.created >= max(BATCH, analysed * 30) and done < spool.count:
                    bulk.refresh_statistics()
                    analysed = report.created
            run.finish()
            if not options.dry_run and report.created + report.updated > BATCH:
                bulk.refresh_statistics()
    return report
