from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from perdure import InvalidValue, NotFound
from perdure.operations.moments import parse_age, parse_moment, resolve_point

NOW = datetime(2026, 3, 14, 12, 0, tzinfo=UTC)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2026-01-02T09:30:15.000123Z", "2026-01-02 09:30:15.000123"),
        ("2026-01-02t09:30z", "2026-01-02 09:30"),
        (" 2026-01-02  09:30 utc\r\n", "2026-01-02 09:30"),
        ("2026-01-02 09:30", "2026-01-02 09:30"),
        ("2026-01-02 09:30:00+02", "2026-01-02 07:30"),
        ("2026-01-02T09:30-05:30", "2026-01-02 15:00"),
        ("2026-01-02 09:30 UTC+2", "2026-01-02 07:30"),
        ("2026-01-02 09:30:00 +0100 (CET)", "2026-01-02 08:30"),
        ("20260102T093000Z", "2026-01-02 09:30"),
        ("2026/1/2", "2026-01-02"),
        ("2 january 2026", "2026-01-02"),
        ("Jan 2nd, 2026 at 9:30 pm", "2026-01-02 21:30"),
        ("Fri, 02 Jan 2026 09:30:00 GMT", "2026-01-02 09:30"),
        ("Fri Jan  2 09:30:00 UTC 2026", "2026-01-02 09:30"),
        ("Jan 2", "2026-01-02"),
        ("25.01.2026", "2026-01-25"),
        ("01/25/2026", "2026-01-25"),
        ("02/02/2026", "2026-02-02"),
        ("9:30", "2026-03-14 09:30"),
        ("9am", "2026-03-14 09:00"),
        ("Now", "2026-03-14 12:00"),
        ("today", "2026-03-14"),
        ("yesterday", "2026-03-13"),
        ("yesterday at 17:00", "2026-03-13 17:00"),
        ("10m ago", "2026-03-14 11:50"),
        ("2 Hours Ago", "2026-03-14 10:00"),
    ],
)
def test_a_moment_is_read_as_people_type_it(text, expected):
    assert parse_moment(text, NOW) == datetime.fromisoformat(expected).replace(tzinfo=UTC)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("01/02/2026", "2 January or 1 February"),
        ("1.2.2026 09:30", "2 January or 1 February"),
        ("25/01/26", "year of 4 digits"),
        ("2026-01-02 09:30 CST", "zone CST"),
        ("2026-01-02T09:30:00 02:00", "%2B"),
        ("2 months ago", "differ in length"),
        ("x" * 101, "at most 100"),
        *[
            (text, "not a moment")
            for text in ("", "10m", "12", "2026", "March 2026", "monday", "2026-02-30", "soon")
        ],
    ],
)
def test_a_moment_that_is_not_clear_is_refused(text, message):
    with pytest.raises(InvalidValue, match=message):
        parse_moment(text, NOW)


@pytest.mark.parametrize(
    ("text", "hours"),
    [
        ("30d", 720),
        ("12H", 12),
        (" 90 days ", 2160),
        ("1w", 168),
        ("1h30m", 1.5),
        ("1.5h", 1.5),
        ("an hour and 30 minutes", 1.5),
        ("0s", 0),
    ],
)
def test_an_age_is_read_as_people_type_it(text, hours):
    assert parse_age(text) == timedelta(hours=hours)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("30", "without a unit"),
        ("1M", "differ in length"),
        ("1y", "differ in length"),
        ("9" * 30 + "d", "1,000 years"),
        *[(text, "not a length") for text in ("", "-1d", "1h30", "1,5h", "3 fortnights")],
    ],
)
def test_an_age_that_is_not_clear_is_refused(text, message):
    with pytest.raises(InvalidValue, match=message):
        parse_age(text)


@given(st.lists(st.sampled_from([*"0129-+:./ TZhm\0²", "9999", "0001-01-01", " ago", "may"])))
def test_any_text_is_a_moment_in_utc_or_is_refused(parts):
    try:
        assert parse_moment("".join(parts), NOW).tzinfo is UTC
    except InvalidValue:
        return


async def test_a_point_is_the_start_of_an_id_or_a_moment_by_the_databases_clock(open_client):
    harness = await open_client()
    chat = await harness.conversation()
    async with chat.commit() as tx:
        entry_id = tx.append("note")
    await harness._read(
        lambda sql: sql.run(
            "CREATE OR REPLACE FUNCTION $schema.now() RETURNS timestamptz LANGUAGE sql"
            " AS 'SELECT to_timestamp(7200)'"
        )
    )

    assert await resolve_point(harness, entry_id[:13].upper()) == entry_id
    assert await resolve_point(harness, "1h ago") == datetime(1970, 1, 1, 1, tzinfo=UTC)
    assert await resolve_point(harness, "2026-01-02") == datetime(2026, 1, 2, tzinfo=UTC)
    with pytest.raises(NotFound, match="no entry or revision 'abcdef'"):
        await resolve_point(harness, "abcdef")
