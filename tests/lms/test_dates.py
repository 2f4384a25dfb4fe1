"""A date or a length of time means one thing, or is refused."""

from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from babel import Locale
from babel.dates import format_datetime
from hypothesis import given
from hypothesis import strategies as st

from grader.scheme.times import parse_length, parse_time

LANGUAGES = (
    "en de fr es pt it nl pl cs hr fi sv da nb ru uk el tr hu ro ca et lt sl is he ja zh ko".split()
)


@pytest.mark.slow
@given(
    st.datetimes(datetime(2020, 1, 1), datetime(2040, 1, 1)),
    st.sampled_from(LANGUAGES),
    st.sampled_from(["HH:mm", "h:mm a"]),
)
def test_a_date_in_any_language_is_read(time, language, clock):
    pattern = f"{Locale(language).date_formats['full'].pattern}, {clock}"
    text = format_datetime(time, pattern, locale=language)
    assert parse_time(text) == time.replace(second=0, microsecond=0)


@pytest.mark.slow
@pytest.mark.parametrize("language", [*LANGUAGES, "cy"])
def test_every_weekday_is_read(language):
    pattern = f"{Locale(language).date_formats['full'].pattern}, HH:mm"
    for day in range(5, 12):
        time = datetime(2026, 1, day, 9, 4)
        assert parse_time(format_datetime(time, pattern, locale=language)) == time


@pytest.mark.parametrize(
    "text",
    ["9 März 2026 17:00 CET", "9 Blah 2026", "31 Februar 2026", "Montag, 3/4/2026", "9. Mrz 26"],
)
def test_words_in_doubt_are_refused(text):
    with pytest.raises(ValueError, match="not a date"):
        parse_time(text)


def test_a_month_that_two_languages_share_needs_its_weekday():
    with pytest.raises(ValueError, match="could be 9 October or 9 November"):
        parse_time("9 listopada 2026 17:00")
    assert parse_time("poniedziałek, 9 listopada 2026 17:00").month == 11


@pytest.mark.parametrize("text", ["9 de maio de 2026 às 17h30", "d. 9. maj 2026 kl. 17.30"])
def test_a_deadline_is_read_as_people_type_it(text):
    assert parse_time(text) == datetime(2026, 5, 9, 17, 30)


def test_an_accent_may_be_a_character_of_its_own():
    assert parse_time("9 Ma\u0308rz 2026 17:00") == datetime(2026, 3, 9, 17)


def test_the_hungarian_morning_is_not_taken_for_a_filler():
    assert parse_time("2026. május 18., hétfő, 12:21 de.") == datetime(2026, 5, 18, 0, 21)


def test_the_deadline_shows_which_end_of_a_short_date_is_the_year():
    near = datetime(2026, 3, 9)
    for text in "26/03/10 18:00", "10.03.26 18:00":
        assert parse_time(text, near=near) == datetime(2026, 3, 10, 18)
    assert parse_time("26/03/25", near=near).date() == parse_time("25/03/26", near=near).date()
    with pytest.raises(ValueError, match="26 March 2010 or 10 March 2026"):
        parse_time("26/03/10 18:00")


@pytest.mark.parametrize(
    ("length", "hour"), [("24 hours", 13), ("1 day", 12), ("1 day 1 hour", 13)]
)
def test_hours_are_elapsed_and_days_follow_the_clock(length, hour):
    start = datetime(2026, 3, 7, 12, tzinfo=ZoneInfo("America/New_York"))
    assert parse_length(length).after(start) == start.replace(day=8, hour=hour)


@pytest.mark.parametrize(
    "text",
    [
        *("9 March 2026 noon", "9 March 2026 5:00 in the evening", "9 March 2026 17:00 Pacific"),
        *("Monday 9 March 2026 17:00 AoE", "9 mars 2026 17:00 cet", "before 9 March 2026"),
        *("2026年3月9日 午後9時", "9 March 2026 17:00-18:00", "090326", "26-Mar-10"),
    ],
)
def test_no_part_of_a_time_is_passed_over(text):
    with pytest.raises(ValueError, match=r"not a date|in 2010"):
        parse_time(text)


@pytest.mark.parametrize(
    "text",
    [
        *("9 November 2026 11.59pm", "11.59 pm 9 Nov 2026", "9.11.2026 23.59"),
        *("9. marraskuuta 2026 klo 23.59", "9. marraskuuta 2026 23:59"),
    ],
)
def test_dotted_clocks_and_a_month_that_starts_like_march(text):
    assert parse_time(text) == datetime(2026, 11, 9, 23, 59)
