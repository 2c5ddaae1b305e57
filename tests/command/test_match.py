"""markovia match finds the route that was driven, in the cases that trouble map matchers."""

import csv
import io
import math
import random
from itertools import pairwise

import pytest
from town import ZURICH, corners, degrees, drive, edge_table, grid, scatter, trace

TOUR = "a1 b1 c1 c2 c3 d3 e3 e4 e5 d5"
TOWN = grid()


def streets_of(names):
    return [(a + b, "1") if a + b in TOWN else (b + a, "0") for a, b in pairwise(names.split())]


@pytest.fixture
def match(command, write, folder):
    def run(text, network=None, *options, status=0):
        arguments = (write("roads", network or edge_table(TOWN)), write("trace", text), "--route", "route.csv")
        found = command("match", *arguments, *options, status=status)
        if status == 0:
            found.legs = list(csv.DictReader(io.StringIO((folder / "route.csv").read_text())))
            found.route = [(leg["edge"], leg["forward"]) for leg in found.legs]
        return found

    return run


@pytest.mark.parametrize(("period", "noise"), [(1, 0), (1, 4), (1, 25), (5, 10), (15, 20), (30, 4)])
def test_it_finds_the_route_and_the_noise(match, period, noise):
    places = drive(corners(TOUR), period, margin=90)
    found = match(trace(scatter(places, noise), period))
    assert found.route == streets_of(TOUR) and set(found.column("status")) == {"matched"}
    if period == 1:
        assert float(found.err.split("noise of ")[1].split()[0]) == pytest.approx(noise, rel=0.25, abs=0.1)


def test_each_fix_is_put_at_the_foot_of_its_perpendicular(match):
    places = drive(corners("a1 b1 c1 d1"))
    found = match(trace([(x, y + 3) for x, y in places]))
    for row, place in zip(found.rows(), places, strict=True):
        assert (float(row["matched_lat"]), float(row["matched_lon"])) == pytest.approx(degrees(place), abs=5e-7)
        assert row["distance"] == "3.0" and (place[0] % 200 == 0 or row["edge"][0] == "abc"[int(place[0] // 200)])
    assert [leg["metres"] for leg in found.legs] == ["140.0", "200.0", "140.0"]


def test_confidence_shows_a_real_doubt(match):
    streets = {"in": [(-400, 0), (0, 0)], "out": [(600, 0), (1000, 0)]}
    streets |= {name: [(0, 0), (100, y), (500, y), (600, 0)] for name, y in [("north", 10), ("south", -10)]}

    def middle(y):
        return float(match(trace([(-300, 0), (300, y), (900, 0)], 60), edge_table(streets)).column("confidence")[1])

    assert middle(0) == pytest.approx(0.5, abs=0.03) and 0.6 < middle(3) < middle(10) > 0.85


def test_one_fix_a_minute_stays_on_the_motorway(match):
    streets, oneway = {}, set()
    for i in range(12):
        x = 1000 * i
        fast = {f"east{i}": [(x, 0), (x + 1000, 0)], f"west{i}": [(x + 1000, 25), (x, 25)]}
        ramps = {f"off{i}": [(x, 0), (x + 300, -14)], f"on{i}": [(x + 700, -14), (x + 1000, 0)]}
        streets |= fast | ramps | {f"side{i}": [(x + 300, -14), (x + 700, -14)]}
        oneway |= set(fast | ramps)
    speeds = {name: 110 for name in streets if name.startswith(("east", "west"))}
    places = [(x, y - 8) for x, y in drive([(0, 0), (12_000, 0)], 60, 30, margin=500)[1:-1]]
    found = match(trace([(500, 0), *places, (11_500, 0)], 60), edge_table(streets, oneway=oneway, speeds=speeds))
    assert found.route == [(f"east{i}", "1") for i in range(12)]


@pytest.mark.parametrize("period", [1, 5, 15])
@pytest.mark.parametrize("apex", [500, 600])
def test_an_out_and_back_trip_turns_round_once(match, period, apex):
    out = drive([(0, 200), (apex + 60, 200)], period)
    found = match(trace(scatter(out + out[-2::-1], 3), period))
    assert found.route == streets_of("a2 b2 c2 d2 c2 b2 a2")
    assert found.column("forward")[:2] + found.column("forward")[-2:] == ["1", "1", "0", "0"]


@pytest.mark.parametrize("period", [1, 20])
@pytest.mark.parametrize("stop", [14, 21, 54])
def test_a_long_stop_adds_nothing(match, period, stop):
    places, rng, drift, waiting = drive(corners(TOUR)), random.Random(stop), (0, 0), []
    for _ in range(1800):
        drift = tuple(0.98 * each + rng.gauss(0, 1.6) for each in drift)
        waiting.append((places[stop][0] + drift[0], places[stop][1] + drift[1]))
    found = match(trace(scatter(places[:stop] + waiting + places[stop:], 3)[::period], period))
    assert found.route == streets_of(TOUR)


@pytest.mark.parametrize("period", [1, 5, 15])
@pytest.mark.parametrize("wild", [(400, 600), (200, 400), (1000, 0), (-9000, 5e5), (300, 100)])
def test_one_wild_fix_is_ignored(match, period, wild):
    places = scatter(drive(corners(TOUR), period))
    places[30 // period] = wild
    found = match(trace(places, period))
    assert found.route == streets_of(TOUR)
    assert [i for i, status in enumerate(found.column("status")) if status != "matched"] == [30 // period]


@pytest.mark.parametrize("end", [0, -1])
@pytest.mark.parametrize("wild", [(200, 600), (1000, 200)])
def test_a_wild_fix_at_either_end_is_ignored(match, end, wild):
    places = scatter(drive(corners(TOUR)))
    places[end] = wild
    found = match(trace(places))
    assert found.route == streets_of(TOUR) and found.column("status")[end] == "outlier"


@pytest.mark.parametrize("period", [1, 20])
def test_a_stretch_off_the_map_is_a_gap(match, period):
    places = drive([*corners("c1 b1 a1"), (-900, 0), (-900, 1000), *corners("a6 b6 c6")], period)
    found = match(trace(scatter(places), period))
    assert found.route == streets_of("c1 b1 a1") + streets_of("a6 b6 c6")
    assert [leg["part"] for leg in found.legs] == ["1", "1", "2", "2"]
    assert all(
        (status == "off-map") == (x < 0)
        for (x, _), status in zip(places, found.column("status"), strict=True)
        if abs(x) > 70
    )
    assert "a gap: the trace is off the map" in found.err and "gaps: 1" in found.err


def test_roads_that_do_not_meet_give_a_gap_and_lose_no_fix(match):
    streets = {"here": [(0, 0), (2000, 0)], "there": [(2000, 300), (4000, 300)]}
    places = drive(streets["here"], 30) + drive(streets["there"], 30)
    found = match(trace(places, 30), edge_table(streets))
    assert found.route == [("here", "1"), ("there", "1")] and set(found.column("status")) == {"matched"}
    assert "trace:10: a gap" in found.err


@pytest.mark.parametrize("period", [1, 10])
def test_the_wrong_way_along_a_one_way_street_is_a_gap(match, period):
    streets = {"a": [(0, 0), (600, 0)], "against": [(1600, 0), (600, 0)], "b": [(1600, 0), (2200, 0)]}
    found = match(trace(scatter(drive([(0, 0), (2200, 0)], period)), period), edge_table(streets, oneway=["against"]))
    assert found.route == [("a", "1"), ("b", "1")] and max(float(each or 0) for each in found.column("distance")) < 70


def test_a_trace_that_is_mostly_beside_the_road_does_not_pass_for_noise(match):
    places = drive([(0, 0), (1000, 0), (1000, 150), (4000, 150), (4000, 0), (5000, 0)])
    found = match(trace(scatter(places, 2)), edge_table({"road": [(0, 0), (5000, 0)]}))
    assert all(
        (status == "matched") == (y == 0)
        for (_, y), status in zip(places, found.column("status"), strict=True)
        if y in (0, 150)
    )


def test_a_long_stop_off_the_road_is_off_the_map(match):
    places = drive(corners("a1 b1 c1"))
    found = match(trace([*places[:5], *scatter([(100, -70)] * 300, 2), *places[5:]]))
    assert found.column("status").count("off-map") == 300 and "gaps: 1" in found.err


def test_no_route_is_made_up_across_a_long_pause(match):
    rows = trace(drive(corners("a1 b1")) + drive(corners("f5 f6"))).splitlines()
    found = match("\n".join(rows[:10] + [row.replace("17000", "17001", 1) for row in rows[10:]]))
    assert [(leg["edge"], leg["part"]) for leg in found.legs] == [("a1b1", "1"), ("f5f6", "2")]


def test_ten_minutes_allow_a_winding_road(match):
    hairpins = [(1200 * (i % 2), 200 * i) for i in range(9)]
    found = match(trace([(100, 17), (100, 1583)], 600), edge_table({"pass": hairpins}))
    assert found.column("status") == ["matched"] * 2 and float(found.legs[0]["metres"]) > 9000


def test_the_scale_of_detours_is_learnt(match):
    def detours(depth):
        road = [point for i in range(60) for point in [(300 * i, 0), (300 * i + 150, depth)]]
        page = match(trace(road[::2], 30), edge_table({"road": road}), "--map", "-").out
        return float(page.split("\N{MULTIPLICATION SIGN}")[0].split("<td>")[-1])

    assert detours(0) < 1 and detours(200) > 2


def test_vehicles_that_take_turns_are_not_one_trace(match):
    first, second = drive(corners("a1 b1 c1")), drive(corners("f6 e6 d6"))
    text = trace([place for pair in zip(first, second, strict=True) for place in pair])
    assert "--sequence" in match(text, status=1).err


def test_a_clock_that_goes_back_does_not_shuffle_the_trace(match):
    rows = trace(drive(corners(TOUR)), 2).replace("time", "timestamp").splitlines()
    text = "\n".join(rows[:100] + [f"{int(row[:10]) - 121}{row[10:]}" for row in rows[100:]])
    assert "--time none" in match(text, status=1).err
    assert match(text, None, "--time", "none").route == streets_of(TOUR)


@pytest.mark.parametrize(("header", "options"), [("vehicle_id,trip", ()), ("a,b", ("--sequence", "a,b"))])
def test_trips_that_each_vehicle_numbers_afresh_are_kept_apart(match, header, options):
    tours = {"van,1": "a1 b1", "van,2": "c1 d1", "bus,1": "e5 e6"}
    rows = (f"{row},{names}\n" for names, tour in tours.items() for row in trace(drive(corners(tour))).split()[1:])
    found = match(f"time,lat,lon,{header}\n" + "".join(rows), None, *options)
    assert [(leg["trace"], leg["edge"]) for leg in found.legs] == [
        ("van/1", "a1b1"),
        ("van/2", "c1d1"),
        ("bus/1", "e5e6"),
    ]


@pytest.mark.parametrize(("header", "row"), [("lat,lon", "{}S,{}W"), ("lat,NS,lon,EW", "{},S,{},W")])
def test_letters_give_the_hemisphere(match, header, row):
    origin = (-33.4, -70.6)
    rows = (row.format(*map(abs, degrees(place, origin))) for place in drive(corners(TOUR), 5))
    assert match("\n".join([header, *rows]), edge_table(TOWN, origin)).route == streets_of(TOUR)


TIMES = {
    "none": None,
    "constant": lambda i: 5,
    "by the minute": lambda i: i // 30 * 60,
    "some empty": lambda i: "" if i % 3 else 2 * i,
}
TIMES |= {"milliseconds": lambda i: 1_700_000_000_000 + 2000 * i, "hours": lambda i: i / 1800}


@pytest.mark.parametrize("kind", TIMES)
def test_times_may_be_repeated_or_absent(match, kind):
    rows = ("{},{}".format(*degrees(place)) for place in scatter(drive(corners(TOUR), 2)))
    text = "".join(f"{row},{TIMES[kind](i)}\n" if TIMES[kind] else f"{row}\n" for i, row in enumerate(rows))
    found = match(("lat,lon,time\n" if TIMES[kind] else "lat,lon\n") + text)
    assert found.route == streets_of(TOUR) and set(found.column("status")) == {"matched"}


def test_time_tells_a_fast_road_from_a_slow_one(match):
    streets = {"in": [(-900, 0), (0, 0)], "out": [(2000, 0), (2900, 0)], "lane": [(0, 0), (2000, 0)]}
    streets["bypass"] = [(0, 0), (300, 100), (700, 300), (1000, 450), (1300, 300), (1700, 100), (2000, 0)]
    network = edge_table(streets, speeds={"lane": 30, "bypass": 70})
    taken = [match(trace([(-100, 0), (2100, 0)], seconds), network).route[1][0] for seconds in (100, 400)]
    assert taken == ["bypass", "lane"]


@pytest.mark.parametrize("origin", [(78.22, 15.6), (89.996, 40), (-16.8, 179.997), (-0.004, -0.004), (-45, -170)])
def test_any_place_on_earth_gives_the_same_match(match, origin):
    places = scatter(drive(corners(TOUR), 4))
    found, usual = (match(trace(places, 4, at), edge_table(TOWN, at)) for at in (origin, ZURICH))
    assert found.route == usual.route == streets_of(TOUR)
    assert list(map(float, found.column("distance"))) == pytest.approx(
        list(map(float, usual.column("distance"))), abs=0.15
    )


@pytest.mark.parametrize(
    ("origin", "shift", "header", "message"),
    [
        (ZURICH, 0, "time,lon,lat", "would be on it if its latitude and longitude were swapped"),
        ((47.6, -122.3), 0, "time,lon,lat", "is no latitude, so latitude and longitude seem to be swapped"),
        (ZURICH, 5000, "time,lat,lon", "lies outside the map: it begins at latitude 47.41"),
    ],
)
def test_a_trace_that_is_not_on_the_map_says_why(match, origin, shift, header, message):
    text = trace([(x, y + shift) for x, y in drive(corners(TOUR), 10)], 10, origin).replace("time,lat,lon", header)
    assert message in match(text, edge_table(TOWN, origin), status=1).err


def test_many_traces_are_each_matched_as_if_alone(match):
    tours = {"=x": TOUR, "b": "f6 f5 f4 e4 d4", "far": None}
    texts = {
        name: trace(scatter(drive(corners(tour) if tour else [(9e4, 0), (9e4, 500)]))) for name, tour in tours.items()
    }
    rows = [(row, f"{name}{copy}") for copy in range(40) for name, text in texts.items() for row in text.split()[1:]]
    text = "time,lat,lon,Trip ID\n" + "".join(f"{row},{name}\n" for row, name in sorted(rows))
    one, three = (match(text, None, "--threads", threads) for threads in (1, 3))
    assert one.out == three.out and one.legs == three.legs
    assert [each for each, leg in zip(one.route, one.legs, strict=True) if leg["trace"] == "'=x39"] == streets_of(TOUR)
    assert 'trace "far0" lies outside the map' in one.err and "in 80 of 120 traces" in one.err


def test_two_one_way_edges_are_one_street_and_bends_are_edges_of_their_own(match):
    points = [(40 * i, 30 * math.sin(i)) for i in range(12)]
    streets = {
        f"{name}{i}": list(pair)[::way]
        for i, pair in enumerate(pairwise(points))
        for name, way in [("up", 1), ("down", -1)]
    }
    found = match(trace(drive(points + points[-2::-1], margin=20)), edge_table(streets, oneway=streets))
    assert found.route == [(f"up{i}", "1") for i in range(11)] + [(f"down{i}", "1") for i in reversed(range(11))]


def test_each_lap_of_a_ring_is_a_row(match):
    ring = [(round(150 * math.cos(i * math.pi / 12), 3), round(150 * math.sin(i * math.pi / 12), 3)) for i in range(24)]
    found = match(trace(drive(ring * 3, 3), 3), edge_table({"ring": [*ring, ring[0]]}))
    assert found.route == [("ring", "1")] * 3


@pytest.mark.parametrize("count", [1, 2])
def test_a_trace_that_never_moves_has_a_place(match, count):
    found = match(trace([(100, 4)] * count))
    assert found.column("edge") == ["a1b1"] * count and [leg["metres"] for leg in found.legs] == ["0.0"]


@pytest.mark.parametrize("seed", range(8))
def test_a_random_walk_through_the_town_is_recovered(match, seed):
    rng, walk = random.Random(seed), ["c3", "c4"]
    while len(walk) < 25:
        walk.append(
            rng.choice(
                [end for name in TOWN for end in (name[:2], name[2:]) if walk[-1] in name and end not in walk[-2:]]
            )
        )
    period = rng.choice([1, 3, 8])
    found = match(trace(scatter(drive(corners(" ".join(walk)), period), rng.uniform(2, 12), seed), period))
    assert found.route == streets_of(" ".join(walk))
