"""Clock times, as people type them and as recorders put them in names."""

import re
from contextlib import suppress
from datetime import UTC, datetime

_NAMED_TIME = re.compile(
    r"(?<!\d)((?:19|20)\d\d)[-_./\\]?(\d\d)[-_./\\]?(\d\d)(?: at |[-_.T /\\]{0,3})"
    r"(\d\d)[-_.:h/\\]?(\d\d)(?:[-_.:m]?(\d\d)(?:\d{3})?)?(?!\d)(Z)?"
)


def typed_time(text: str) -> datetime:
    """On this computer's clock, unless it has an offset. Raises ValueError."""
    with suppress(ValueError, OSError, OverflowError):
        time = datetime.fromisoformat(text.strip())
        if 1970 < time.year < 3000:
            return time if time.tzinfo else time.astimezone()
    raise ValueError(f'expected a date and time, such as "2026-05-04 08:00", got {text!r}')


def time_in_name(name: str) -> datetime | None:
    """The date and time in a name such as gate_2026-05-04_08-00-00.mp4, on this computer's clock."""
    for match in _NAMED_TIME.finditer(name):
        with suppress(ValueError, OSError):
            year, month, day, hour, minute, second = (int(part or 0) for part in match.groups()[:6])
            zone = UTC if match[7] else None
            return datetime(year, month, day, hour, minute, second, tzinfo=zone).astimezone()
    return None
