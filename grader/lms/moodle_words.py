"""The words of Moodle's worksheet that we know. `worksheet_columns` finds the rest by place."""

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
    "Última atualização (submissão)",
    "Ultima modifica (consegna)",
    "Laatst gewijzigd (inzending)",
)

GROUP = ("Group", "Gruppe", "Groupe", "Grupo", "Gruppo", "Groep")
DUE = ("Due date", "Fälligkeitsdatum", "Date de remise", "Fecha de entrega")
_NO = (
    *"no nein non nao nee nie nej nei ei ne nem nu ez hay\u0131r tidak không".split(),
    *"όχι нет ні не לא لا خیر ไม่ 否 いいえ 아니요 아니오".split(),
)

HANDED_IN = re.compile(
    r"submitted for grading|zur bewertung abgegeben|remis pour évaluation|enviado para calificar"
    r"|(submetido|enviado) para avaliação|inviato per la valutazione|ingestuurd om te beoordelen",
    re.IGNORECASE,
)
DRAFT = re.compile(
    r"draft|entwurf|brouillon|borrador|rascunho|trabalho em curso|bozza|concept", re.IGNORECASE
)
LATE = re.compile(r"\blate\b|spät|en retard|tarde|atrasad|in ritardo|te laat", re.IGNORECASE)
EXTENDED = re.compile(
    r"extensi[oó]n|verlänger|prolong|pr[oó]r+oga|uitstel|extra tijd", re.IGNORECASE
)
HARMLESS = re.compile(
    r"graded|released|bewertet|noté|calificado|avaliado|valutat|beoordeeld|\bearly\b", re.IGNORECASE
)

_PARTICIPANT = re.compile(r"(?:parti?e?cipante?|teilnehmer(?:in)?|deelnemer)(\d*)")


def participant_number(text: str) -> str | None:
    """Reads `Participant 7301` as `7301`, and the bare word as an empty string."""
    match = _PARTICIPANT.fullmatch(name_key(text))
    return match[1] if match else None


def is_no(answer: str) -> bool:
    return name_key(answer) in map(name_key, _NO)


def worksheet_time(text: str) -> datetime | None:
    """Reads a time in any language. Returns None if it is in doubt."""
    try:
        return parse_time(text, needs_clock=True)
    except ValueError:
        return None
