import json
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError

from caching.problems import Invalid
from cms.access.actors import Actor
from cms.actions.reshaping import NeedsConfirmation
from cms.transfer import console, schema_file


def _document(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise Invalid(f"{path} is not valid JSON: {error}.") from None


class Command(console.Command):
    help = "Exports a site's collections, block types and locales, compares them with a file, or applies that file."

    def add_arguments(self, parser: ArgumentParser) -> None:
        verbs = parser.add_subparsers(dest="verb", required=True)
        export = verbs.add_parser("export", help="Write the schema to a file, or to standard output.")
        diff = verbs.add_parser("diff", help="Show what applying the file would change.")
        apply = verbs.add_parser("apply", help="Make the site's schema that of the file.")
        for verb in (export, diff, apply):
            verb.add_argument("site")
            verb.add_argument("file", type=Path, nargs="?" if verb is export else None)
        diff.add_argument("--check", action="store_true", help="Fail if they differ.")
        apply.add_argument("--confirm", action="store_true", help="Accept what the change does to content.")
        apply.add_argument("--dry-run", action="store_true", help="The same as diff.")

    def handle(self, *args: Any, **options: Any) -> None:
        if options["verb"] == "export":
            self._export(options["site"], options["file"])
        else:
            self._apply(Actor.system(options["site"]), _document(options["file"]), options)

    def _export(self, site: str, path: Path | None) -> None:
        text = json.dumps(schema_file.export(site), indent=2, ensure_ascii=False) + "\n"
        if path:
            path.write_bytes(text.encode())
        self.stdout.write(f"Wrote the schema to {path}." if path else text)

    def _apply(self, actor: Actor, document: Any, options: dict[str, Any]) -> None:
        dry_run = options.get("dry_run", True)
        try:
            outcome = schema_file.apply(actor, document, confirm=options.get("confirm", False), dry_run=dry_run)
        except NeedsConfirmation as question:
            effects = "\n".join(f"! {effect}" for effect in question.effects)
            raise Invalid(f"Nothing was changed. Add --confirm to accept this:\n{effects}") from None
        closing = "Nothing was changed." if dry_run else "Applied."
        lines = [*outcome.changes, *(f"! {effect}" for effect in outcome.effects)]
        self.stdout.write("\n".join([*lines, closing if lines else "The site has this schema already."]))
        if options.get("check") and lines:
            raise CommandError("The site's schema differs from the file.")
