"""Rows are taken in time order, or the doubt is named."""

import random
from datetime import UTC, datetime, timedelta, timezone

import pytest

START = datetime(1999, 11, 20, 22, 15, tzinfo=UTC)
N = 60
VALUES = [i * i % 7 for i in range(N)]


def days(form, step=timedelta(days=1)):
    return [(START + i * step).strftime(form) for i in range(N)]


def hours(form):
    return days(form, timedelta(minutes=50))


def months(form):
    return days(form, timedelta(days=31))


SPELLINGS = {
    "iso": ("day", days("%Y-%m-%d")),
    "slashes": ("day", days("%Y/%m/%d")),
    "day first": ("day", days("%d/%m/%Y")),
    "month first": ("day", days("%-m/%-d/%Y")),
    "points": ("day", days("%d.%m.%Y")),
    "short years": ("day", days("%m/%d/%y")),
    "month names": ("day", days("%d-%b-%y")),
    "in words": ("day", days('"%A, %B %-d, %Y"')),
    "compact": ("Date", days("%Y%m%d")),
    "compact under a longer name": ("sym,trade_date", days("X,%Y%m%d")),
    "compact in brackets": ("<TICKER>,<DTYYYYMMDD>", days("X,%Y%m%d")),
    "compact from pandas": ("sym,Trade Date", days("X,%Y%m%d.0")),
    "compact with thousands": ("sym,trade_date", [f'X,"{int(day):,}"' for day in days("%Y%m%d")]),
    "compact months": ("sym,month", months("X,%Y%m")),
    "compact minutes": ("sym,TIMESTAMP_START", hours("X,%Y%m%d%H%M")),
    "compact with the year last": ("Date", days("%-d%m%Y")),
    "compact date and time": ("date,time", hours("%Y%m%d,%H:%M")),
    "compact with a clock": ("at", hours("%Y%m%d  %H:%M:%S")),
    "compact with a zone": ("at", hours("%Y%m%d %H:%M:%S US/Eastern")),
    "compact with a dash": ("at", hours("%Y%m%d-%H:%M:%S.000")),
    "compact with a compact clock": ("at", hours("%Y%m%d %H%M%S")),
    "kept as text": ("day", days('="%Y-%m-%d"')),
    "serial": ("date", [str(36484 + i * i) for i in range(N)]),
    "months": ("period", months("%b %Y")),
    "iso months": ("period", months("%Y-%m")),
    "quarters": ("period", [f"{1990 + i // 4}Q{1 + i % 4}" for i in range(N)]),
    "weeks": ("period", days("%G-W%V", timedelta(weeks=1))),
    "months of spreadsheets": ("period", months("%b-%y")),
    "no years": ("day", [(START + timedelta(days=50 + i)).strftime("%b %d") for i in range(N)]),
    "japanese": ("day", days("%Y年%m月%d日")),
    "compact instants": ("at", hours("%Y%m%dT%H%M%SZ")),
    "javascript": ("at", hours("%a %b %d %Y %H:%M:%S GMT+0000 (Coordinated Universal Time)")),
    "date and unnamed time": ("Datum,Uhrzeit", hours("%d.%m.%Y,%H:%M")),
    "year and period": ("Jahr,Period", months("%Y,M%m")),
    "thousands": ("time", [f'"{970 + i:,}"' for i in range(N)]),
    "years": ("Year", [str(1950 + i) for i in range(N)]),
    "unix": ("timestamp", [str(943136100 + i * i) for i in range(N)]),
    "seconds": ("time (s)", [str(i / 4) for i in range(N)]),
    "steps": ("step", [str(i) for i in range(N)]),
    "instants": ("at", hours("%Y-%m-%dT%H:%M:%S.%fZ")),
    "twelve hours": ("at", hours("%m/%d/%Y %I:%M %p")),
    "ctime": ("at", hours("%a %b %d %H:%M:%S %Y")),
    "offsets": (
        "at",
        [(START + timedelta(minutes=i)).astimezone(timezone(timedelta(hours=i % 5 - 2))).isoformat() for i in range(N)],
    ),
    "date and time": ("date,time", hours("%Y-%m-%d,%H:%M")),
    "date and hour": ("date,hour", days("%Y-%m-%d,%H", timedelta(hours=1))),
    "year and month": ("month,year", months("%b,%Y")),
    "year, month and day": ("year,month,day", days("%Y,%m,%d")),
}


@pytest.fixture
def run(command, write, levels):
    model = write("model.json", levels | {"transform": "difference"})

    def filter_rows(header, rows, *options, status=0):
        return command("filter", model, write("data.csv", "\n".join([f"{header},x", *rows])), *options, status=status)

    return filter_rows


def rows_at(times):
    return [f"{time},{x}" for time, x in zip(times, VALUES, strict=False)]


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_rows_are_taken_in_time_order_and_written_where_they_were(run, spelling):
    header, times = SPELLINGS[spelling]
    rows = rows_at(times)
    oldest = run(header, rows)
    assert oldest.err == ""
    assert oldest.rows() == run(header, rows, "--time", "none").rows()
    for order, words in [(range(N)[::-1], "newest first"), (random.Random(1).sample(range(N), N), "out of order")]:
        other = run(header, [rows[i] for i in order])
        assert other.rows() == [oldest.rows()[i] for i in order]
        assert words in other.err


@pytest.mark.parametrize(
    ("header", "times"),
    [
        ("trade_date", days("%Y%m%d")),
        ("open_time", [1700000000000 + 60000 * i for i in range(N)]),
        ("sym,open_time", [f"X,{1700000000000 + 60000 * i * i}" for i in range(N)]),
        ("sym,created_at", [f"X,{1700000000 + i * i}" for i in range(N)]),
        ("sym,ts", [f'X,"{1700000000 + i * i:,}"' for i in range(N)]),
        ("sym,localtime", [f"X,{1700000000 + i * i}" for i in range(N)]),
        ("sym,Handelstag", days("X,%Y%m%d")),
        ("sym,Stand", months("X,%Y%m")),
        ("time", days("%H:%M", timedelta(minutes=5))),
        ("day", days("%y-%b-%d")),
    ],
)
def test_less_certain_times_are_still_reversed(run, header, times):
    oldest = run(header, rows_at(times))
    assert oldest.err == ""
    assert run(header, rows_at(times)[::-1]).rows() == oldest.rows()[::-1]


@pytest.mark.parametrize(
    ("header", "form", "footer"),
    [
        ("day", "%m/%d/%Y 16:00:00", ["Downloaded from Barchart.com as of 01-09-2027 12:00pm CST"]),
        ("day", '"%B %-d, %Y"', ["Prices are delayed,"]),
        ("day", "%F", ["", "Highest,6", "Lowest,0"]),
        ("day", "%Y%m%d", [",", "Statistics", "Highest,6", "", "Source: a, b, c"]),
        ("sym,day", "X,%F", ["", "Highest,,6", "Lowest,,0"]),
    ],
)
def test_a_footer_under_dated_rows_is_left_out(run, header, form, footer):
    rows = rows_at(days(form))[::-1]
    for options in [], ["--time", "none"]:
        found = run(header, rows + footer, *options)
        assert found.rows() == run(header, rows, *options).rows()
        assert "taken as a footer" in found.err


def test_rows_after_a_gap_are_no_footer_if_they_could_be_steps(run):
    assert len(run("day", ["2024-01-01,1", "", "Holiday,2", "2024-01-03,3"], "--time", "none").rows()) == 3
    assert len(run("who,day", ["a,2024-01-01,1", "a,2024-01-02,1", "", "b,,2"]).rows()) == 3
    assert "English" in run("day", ["Nov 2023,1", "Sep 2023,1", "", "Mai 2023,2"], status=1).err


def test_times_that_all_repeat_suggest_sequences(run):
    assert "--sequence" in run("day", rows_at(sorted(days("%F")[:30] * 2))).err


def test_short_years_may_span_most_of_a_century(run):
    assert run("day", rows_at(days("%m/%d/%y", timedelta(days=-500))[::-1])).err == ""


def test_interleaved_sequences_are_each_put_in_order(run):
    rows = [f"{'abc'[i % 3]},{time},{VALUES[i]}" for i, time in enumerate(t for t in days("%F")[:20] for _ in range(3))]
    order = random.Random(2).sample(range(N), N)
    expected = run("who,day", rows, "--sequence", "who").rows()
    assert run("who,day", [rows[i] for i in order], "--sequence", "who").rows() == [expected[i] for i in order]


def test_times_that_start_again_are_not_shuffled_together(run):
    rows = rows_at(days("%F")[:30] * 2)
    assert "--sequence" in run("day", rows, status=1).err
    assert "out of order" in run("day", rows, "--time", "day").err
    assert run("day", rows, "--time", "none").err == ""


def test_days_and_months_that_could_be_swapped_must_be_explained(run):
    rows = rows_at(["03/01/2024", "01/02/2024", "02/03/2024", "01/01/2024"])
    assert "--date-order" in run("day", rows, status=1).err
    assert run("day", rows, "--date-order", "dmy").rows() != run("day", rows, "--date-order", "mdy").rows()


def test_dates_whose_order_is_the_same_either_way_need_no_explaining(run):
    assert "newest first" in run("day", rows_at(["01/03/2024", "01/02/2024", "01/01/2024"])).err
    assert run("day", rows_at(["11/01/2024", "12/01/2024", "01/02/2024"])).err == ""


def test_any_column_can_be_named_as_the_time(run):
    rows = rows_at([i * i for i in range(N)])
    assert run("depth", rows[::-1]).err == ""
    assert run("depth", rows[::-1], "--time", "Depth").rows() == run("depth", rows).rows()[::-1]


@pytest.mark.parametrize(
    ("header", "times"),
    [
        ("month", [7, 8, 9, 10, 11, 12, 1, 2, 3, 4, 5, 6]),
        ("step", [0.4, 2.5, 0.1, 1.7]),
        ("day", [5, 6, 7, 1, 2, 3, 4, 5]),
        ("sym,response_time", [f"X,{2000000000 - 9999999 * i}" for i in range(N)]),
        ("sym,query_time", [f"X,{1000000000 + 9999999 * x}" for x in VALUES]),
        ("sym,volume", [f"X,{2000000000 - 9999999 * i}" for i in range(N)]),
        ("sym,volume", [f"X,{20231228 - 7 * i}" for i in range(N)]),
        ("sym,order_id", [f"X,{20231228 - i}" for i in range(20)]),
        ("sym,stock", [f"X,{200112 - i}" for i in range(12)]),
        ("sym,postcode", [f"X,{200001 + 100 * x}" for x in VALUES]),
    ],
)
def test_a_column_that_only_sounds_like_a_time_moves_nothing(run, header, times):
    assert run(header, rows_at(times)).rows() == run(header, rows_at(times), "--time", "none").rows()


@pytest.mark.parametrize(
    ("header", "times", "words"),
    [
        ("time", [0.31, 0.52, 0.44, 0.29], 'data.csv:4: column "time": "0.44" is out of order'),
        ("Mois", ["janv. 2024", "déc. 2023"], "dates that cannot be read"),
        ("date", [f"2024-01-{1 + i % 20:02} 0{i // 20}:00" for i in range(40)], "--sequence"),
        ("date", ["3 janv. 2024", "2 janv. 2024"], "is not a date with an English name for its month"),
        ("Datum", ["2. Jan 2024", "28. Dez 2023"], '"28. Dez 2023" is not a date with an English name'),
        ("sym,día", ["X,28 de diciembre de 2023", "X,27 de diciembre de 2023"], "only English names of months"),
        ("sym,trade_date", [*days("X,%Y%m%d")[:9], "X,19991332"], '"19991332" is not a date'),
        ("open_time", [1700000120, 1700000060, 1700000000, "Highest", "Lowest"], "may be a summary"),
        ("day", ["2024-01-01", "2024-01-02", "Mean", "2024-01-03"], 'data.csv:4: column "day": "Mean" is not a date'),
        ("day", ["2024-01-01", "2024-13-02", "2024-01-03"], "data.csv:3"),
        ("day", ["2024-01-02", "", "2024-01-01", "2024-01-03"], "data.csv:3"),
    ],
)
def test_times_that_leave_the_order_in_doubt_are_refused(run, header, times, words):
    refusal = run(header, rows_at(times), status=1).err
    assert words in refusal
    assert "--time none" in refusal
    assert "oldest first" in refusal


def test_a_modelled_column_is_never_the_time(command, write):
    assert command("fit", write("laps.csv", "time\n61.5\n60.2\n63.9\n59.8\n"), "-k", 1, "-c", "time").err == ""


def test_labels_run_from_left_to_right_in_time(command, write):
    rows = [f"{day},{'young' if i < 30 else 'old'},{VALUES[i]}" for i, day in enumerate(days("%F"))]
    data = write("data.csv", "\n".join(["day,age,x", *rows[::-1]]))
    model = command("fit", data, "--labels", "age", "--topology", "left-to-right", "-o", "-").json()
    assert model["states"] == ["young", "old"]


@pytest.mark.parametrize("verb", [["decode"], ["paths", "--best", 1]])
@pytest.mark.parametrize("shape", [[], ["--transform", "difference", "--lags", 2]])
def test_json_names_the_line_of_each_step_if_rows_were_reordered(command, write, verb, shape):
    rows = [f"{'ab'[i % 2]},{day},{VALUES[i] + i % 5 / 9}\n" for i, day in enumerate(days("%F"))]
    write("plain.csv", "id,date,x\n" + "".join(rows))
    write("turned.csv", "id,date,x\n" + "".join(reversed(rows)))
    command("fit", "plain.csv", "-c", "x", *shape, "--starts", 2, "-o", "model.json")
    assert "lines" not in command(*verb, "model.json", "plain.csv", "--json").out
    for arguments in (["turned.csv"], ["turned.csv", "--sequence", "id"], ["plain.csv", "--sequence", "id"]):
        states = [list(row.values())[-1] for row in command(*verb, "model.json", *arguments).rows()]
        found = {}
        for each in command(*verb, "model.json", *arguments, "--json").json()["sequences"]:
            assert list(each)[-1] == "lines"
            assert each["lines"] == sorted(each["lines"], reverse=arguments[0] == "turned.csv")
            found |= zip(each["lines"], each.get("paths", [each])[0]["states"], strict=True)
        assert found == {line: state for line, state in enumerate(states, 2) if state}
