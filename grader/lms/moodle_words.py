"""Moodle translates its worksheet's headings and dates. These are the wordings that we know."""

import re
from datetime import datetime

from grader.lms.tables import name_key
from grader.scheme.times import parse_time

IDENTIFIER = ("Identifier", "Identifiant", "Identificador", "Identificativo", "Identificatie")
GRADE = ("Grade", "Bewertung", "Note", "Calificación", "Nota", "Valutazione", "Cijfer")
MAXIMUM = (
    "Maximum grade",
    "Bestwertung",
    "Note maximale",
    "Calificación máxima",
    "Nota máxima",
    "Voto massimo",
    "Maximumcijfer",
)
SCALE = ("Scale", "Bewertungsskala", "Barème", "Escala", "Scala", "Schaal")
FEEDBACK = (
    "Feedback comments",
    "Feedback als Kommentar",
    "Feedback par commentaires",
    "Comentarios de retroalimentación",
    "Comentários de feedback",
    "Commenti",
    "Feedback opmerkingen",
)
CAN_CHANGE = ("Grade can be changed", "Bewertung kann geändert werden")
STATUS = ("Status", "Statut", "Estado", "Stato")
SUBMITTED = (
    "Last modified (submission)",
    "Zuletzt geändert (Abgabe)",
    "Dernière modification (travail remis)",
    "Última modificación (entrega)",
    "Última modificação (envio)",
    "Ultima modifica (consegna)",
    "Laatst gewijzigd (inzending)",
)

_PARTICIPANT = re.compile(r"(?:parti?e?cipante?|teilnehmer(?:in)?|deelnemer)(\d*)")
_MONTHS = (
    "jan|ene|gen",
    "fe[bv]",
    "mar|maart",
    "a[pvb]r",
    "ma[yi]|mei|mag",
    "jun|juin|giu",
    "jul|juil|lug",
    "aug|aou|ago",
    "se[pt]",
    "o[ck]t|out|ott",
    "nov",
    "de[cz]|dic",
)
_DAY_AND_MONTH = re.compile(r"^\D*(\d{1,2})\.?[ -](?:de )?([^\W\d]+)\.?,?[ -](?:de )?(\d{4})\D*")
_AFTER_THE_CLOCK = re.compile(r"(:\d\d)(?! ?(?:Z|UTC|GMT)) ?(?:([ap])\.? ?m\b)?\D*$", re.IGNORECASE)


def participant_number(text: str) -> str | None:
    """Reads `Participant 7301` as `7301`, and the bare word as an empty string."""
    match = _PARTICIPANT.fullmatch(name_key(text))
    return match[1] if match else None


def worksheet_time(text: str) -> datetime | None:
    """Reads a time in any of these languages. Returns None if it is in doubt."""
    text = _DAY_AND_MONTH.sub(_as_numbers, " ".join(text.split()))
    text = _AFTER_THE_CLOCK.sub(lambda end: f"{end[1]} {end[2]}m" if end[2] else end[1], text)
    try:
        return parse_time(text, needs_clock=True)
    except ValueError:
        return None


def _as_numbers(date: re.Match[str]) -> str:
    day, word, year = date.groups()
    month = next((n for n, start in enumerate(_MONTHS, 1) if re.match(start, name_key(word))), 0)
    return f"{year}-{month:02}-{day} "
