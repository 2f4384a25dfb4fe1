"""Moodle translates its worksheet's headings and dates. These are the wordings that we know."""

import re
from datetime import datetime

from grader.exchange.tables import name_key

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
_CLOCK = re.compile(r"(\d{1,2}):(\d\d)(?::(\d\d))?\s*(?:([ap])\.?\s?m\b)?", re.IGNORECASE)
_DAY_FIRST = re.compile(r"\b(\d{1,2})\.?[ -](?:de )?([^\W\d]+)\.?,?[ -](?:de )?(\d{4})")
_MONTH_FIRST = re.compile(r"([^\W\d]+)\.? (\d{1,2}),? (\d{4})")


def participant_number(text: str) -> str | None:
    """`Participant 7301` gives `7301`, and the bare word gives an empty string."""
    match = _PARTICIPANT.fullmatch(name_key(text))
    return match[1] if match else None


def worksheet_time(text: str) -> datetime | None:
    """Only where the month is beyond doubt: a word, or ISO 8601."""
    text = " ".join(text.split())
    if not (clock := _CLOCK.search(text)):
        return None
    try:
        if match := _DAY_FIRST.search(text):
            day, word, year = match.groups()
        elif match := _MONTH_FIRST.search(text):
            word, day, year = match.groups()
        else:
            return datetime.fromisoformat(text)
        month = next((n for n, m in enumerate(_MONTHS, 1) if re.match(m, name_key(word))), 0)
        hour = int(clock[1]) % 12 + 12 * (clock[4] in "pP") if clock[4] else int(clock[1])
        return datetime(int(year), month, int(day), hour, int(clock[2]), int(clock[3] or 0))
    except ValueError:
        return None
