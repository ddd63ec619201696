"""The ids in an archive, and what they are in the installation that loads it."""

import re
import secrets
from collections.abc import Iterable
from typing import Any

import orjson

from caching import sql
from caching.ids import ALPHABET
from caching.problems import Invalid
from cms.models import User
from cms.transfer.archive import layout
from cms.transfer.archive.layout import Part
from cms.transfer.archive.unpacking import Archive, Line
from cms.transfer.spool import DiskMap

# In JSON text: a value that is an id, one in a filter's list, and the target of a link in rich text.
# As a single pattern, which would start with alternatives, the search takes several times as long.
_MENTION = re.compile(r'[",/:]([0-9a-v]{20})(?=[",\\])')
_BEFORE_MENTION = re.compile(r'(?:[",]|item:\w+/|asset:)\Z')
_LONGEST_BEFORE = 80
_RANDOM_CHARACTERS = 9


class Identities:
    """Ids are kept, unless any is taken. Then all get a new random part, which leaves them in the same order."""

    def __init__(self, archive: Archive, held: DiskMap) -> None:
        self._held = held
        self._salt = 0
        for part in (layout.ASSETS, layout.ENTRIES, layout.RELEASES):
            for batch in archive.batches(part):
                self._admit(part, batch)
        people = archive.manifest["people"]
        local = {user.username: user.principal for user in User.objects.filter(username__in=people.values())}
        self._people = {principal: local[name] for principal, name in people.items() if name in local}

    def _admit(self, part: Part, batch: list[Line]) -> None:
        ids = [line["id"] for _, line in batch]
        seen = set(self._held.get(ids))
        for number, line in batch:
            if line["id"] in seen:
                raise Invalid(f"The id {line['id']} occurs twice.", f"{part.file}, line {number}")
            seen.add(line["id"])
        self._held.add(
            (line["id"], f"{part.name} {line.get('collection', '')} {line.get('revision', 0)}") for _, line in batch
        )
        taken = f"SELECT 1 FROM {part.model._meta.db_table} WHERE id {sql.among('$1')} LIMIT 1"
        if not self._salt and sql.run(taken, [ids]):
            self._salt = secrets.randbits(5 * _RANDOM_CHARACTERS) | 1

    @property
    def are_new(self) -> bool:
        return bool(self._salt)

    def of(self, old: str) -> str:
        if not self._salt:
            return old
        tail = int(old[-_RANDOM_CHARACTERS:], 32) ^ self._salt
        return old[:-_RANDOM_CHARACTERS] + "".join(ALPHABET[tail >> 5 * n & 31] for n in range(_RANDOM_CHARACTERS))

    def known(self, part: Part, ids: Iterable[str]) -> dict[str, tuple[str, int]]:
        """Those of the ids that a part defines, each with its collection and latest revision if it is an entry's."""
        found = ((key, facts.rsplit(" ", 1)) for key, [facts] in self._held.get(ids).items())
        prefix = f"{part.name} "
        return {key: (name.removeprefix(prefix), int(last)) for key, (name, last) in found if name.startswith(prefix)}

    def inside(self, values: list[Any]) -> list[Any]:
        """JSON values, with the new ids wherever they point at something in the archive."""
        if not self._salt:
            return values
        text = orjson.dumps(values).decode()
        if not (ours := self._held.get(set(_MENTION.findall(text)))):
            return values

        def renewed(found: re.Match[str]) -> str:
            start = found.start(1)
            points_at_ours = found[1] in ours and _BEFORE_MENTION.search(text, start - _LONGEST_BEFORE, start)
            return found[0][0] + self.of(found[1]) if points_at_ours else found[0]

        return orjson.loads(_MENTION.sub(renewed, text))

    def principal(self, old: str) -> str:
        """User 5 of another installation is someone else here, and must not come to own these entries."""
        return self._people.get(old) or (f"former-{old}"[:64] if old.startswith("user-") else old)
