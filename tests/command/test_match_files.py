"""What markovia match reads and writes."""

import bz2
import gzip
import json
import re
import subprocess
from datetime import UTC, datetime, timedelta

import pytest
from town import corner, corners, degrees, drive, edge_table, grid, osm, scatter, trace

TOWN = grid(4)
TOUR = drive(corners("a1 b1 b2 c2 c3"), 5)
FIXES = [(datetime.fromtimestamp(1_700_000_000 + 5 * i, UTC), *degrees(place)) for i, place in enumerate(scatter(TOUR))]


@pytest.fixture
def names(command, write):
    """The streets of the route."""

    def run(network, places, *options, period=40):
        found = command("match", write("map", network), write("trace", trace(places, period)), "--route", "-", *options)
        return " ".join(found.column("name"))

    return run


# From the middle of a2b2 to the middle of c2d2, where the straight way is b2c2.
ACROSS = [(100, 200), (500, 200)]
RULES = [
    ({}, "car bicycle foot"),
    ({"oneway": "yes"}, "car bicycle foot"),
    ({"oneway": "-1"}, "foot"),
    ({"oneway": "-1", "oneway:bicycle": "no"}, "bicycle foot"),
    ({"oneway": "-1", "cycleway:left": "opposite_lane"}, "bicycle foot"),
    ({"highway": "footway"}, "foot"),
    ({"highway": "footway", "bicycle": "yes", "access": "yes"}, "bicycle foot"),
    ({"highway": "cycleway", "foot": "no"}, "bicycle"),
    ({"highway": "motorway"}, "car"),
    ({"motorroad": "yes"}, "car"),
    ({"access": "private"}, "car bicycle foot"),
    ({"access": "no", "motorcar": "destination"}, "car"),
    ({"vehicle": "no"}, "foot"),
    ({"highway": "construction"}, ""),
]


@pytest.mark.parametrize(("tags", "users"), RULES, ids=str)
def test_a_way_is_open_only_to_its_users(names, tags, users):
    network = osm(TOWN, {"b2c2": tags})
    assert [
        mode for mode in ("car", "bicycle", "foot") if "b2c2" in names(network, ACROSS, "--mode", mode, period=200)
    ] == users.split()


def test_a_roundabout_is_one_way(command, write):
    streets = {
        "ring": [(30, 0), (0, 30), (-30, 0), (0, -30), (30, 0)],
        "s": [(0, -300), (0, -30)],
        "w": [(-30, 0), (-300, 0)],
    }
    write("trace", trace([(0, -200), (-200, 0)], 60))
    for tags, forward, metres in [({}, "0", "42.4"), ({"junction": "roundabout"}, "1", "127.3")]:
        leg = command("match", write("map", osm(streets, {"ring": tags})), "trace", "--route", "-").rows()[1]
        assert (leg["name"], leg["forward"], leg["metres"]) == ("ring", forward, metres)


TURN = [(100, 200), (200, 300)]


@pytest.mark.parametrize(
    ("tags", "members", "mode", "is_allowed"),
    [
        ({"restriction": "no_left_turn"}, "a2b2 b2 b2b3", "car", False),
        ({"restriction": "no_left_turn"}, "a2b2 b2 b2b3", "bicycle", False),
        ({"restriction": "no_left_turn"}, "a2b2 b2 b2b3", "foot", True),
        ({"restriction": "no_left_turn", "except": "psv;bicycle"}, "a2b2 b2 b2b3", "bicycle", True),
        ({"restriction:hgv": "no_left_turn"}, "a2b2 b2 b2b3", "car", True),
        ({"restriction": "no_right_turn"}, "b2b3 b2 a2b2", "car", True),
        ({"restriction": "only_straight_on"}, "a2b2 b2 b2c2", "car", False),
        ({"restriction:motorcar": "only_left_turn"}, "a2b2 b2 b2b3", "car", True),
    ],
    ids=str,
)
def test_a_turn_restriction_binds_whom_it_names(names, tags, members, mode, is_allowed):
    found = names(osm(TOWN, restrictions=[(tags, members)]), TURN, "--mode", mode, period=90)
    assert ("a2b2 b2b3" in found) == is_allowed and found.startswith("a2b2") and found.endswith("b2b3")


@pytest.mark.parametrize("middle", [[], [(200, 300)]])
def test_a_restriction_by_a_way_binds_only_the_whole_run(names, middle):
    network = osm(TOWN, restrictions=[({"restriction": "no_right_turn"}, "a2b2 b2b3 b3c3")])
    start, end = [(20, 200), (160, 200)], [(240, 400), (380, 400)]
    assert names(osm(TOWN), start + middle + end) == "a2b2 b2b3 b3c3"
    assert "a2b2 b2b3 b3c3" not in names(network, start + middle + end)
    assert names(network, [(200, 20), (200, 160), *middle, *end]) == "b1b2 b2b3 b3c3"
    assert names(network, [*start, *middle, (200, 440), (200, 580)]) == "a2b2 b2b3 b3b4"


def test_a_forbidden_turn_is_not_hidden_by_a_turn_round(command, write):
    network = osm(TOWN, restrictions=[({"restriction": "no_left_turn"}, "a2b2 b2 b2b3")])
    found = command(
        "match", write("map", network), write("trace", trace(scatter(drive(corners("a2 b2 b3 b4"))))), "--route", "-"
    )
    assert [(leg["name"], leg["part"]) for leg in found.rows()] == [("a2b2", "1"), ("b2b3", "2"), ("b3b4", "2")]


def test_restrictions_by_ways_may_overlap_and_may_be_the_only_way(names):
    rules = [
        ({"restriction": "no_left_turn"}, "a2b2 b2c2 c2d2 d2d3"),
        ({"restriction": "no_right_turn"}, "b2c2 c2d2 d1d2"),
    ]
    places = [(100, 200), (300, 200), (500, 200), (600, 100)]
    assert names(osm(TOWN, restrictions=rules[:1]), places, period=90) == "a2b2 b2c2 c2d2 d1d2"
    assert "b2c2 c2d2 d1d2" not in names(osm(TOWN, restrictions=rules), places, period=90)
    only = {"type": "restriction:motorcar", "restriction": "only_straight_on"}
    assert "a2b2 b2b3" not in names(osm(TOWN, restrictions=[(only, "a2b2 b2c2 c2d2")]), TURN, period=90)


def test_a_long_way_is_cut_at_junctions_but_listed_once(names):
    streets = {"main": corners("a1 b1 c1 d1"), "side": corners("c1 c2"), "other": corners("b1 b2")}
    assert names(osm(streets), drive(corners("a1 c1 c2"), 5), period=5) == "main side"


@pytest.mark.parametrize(
    "conversion",
    [
        "cat -f pbf",
        "cat -f pbf,pbf_dense_nodes=false,pbf_compression=none",
        "cat -f osm.gz",
        "add-locations-to-ways -f pbf",
    ],
)
def test_osmium_s_forms_of_a_map_give_the_same_match(command, write, conversion):
    text = osm(TOWN, {"b2c2": {"name": "Große &lt;Straße&gt;"}}, [({"restriction": "no_left_turn"}, "a2b2 b2 b2b3")])
    subprocess.run(["osmium", *conversion.split(), write("map.osm", text), "-o", "other"], check=True)
    for places in (TOUR, TURN):
        arguments = (write("trace", trace(places, 5 if places is TOUR else 90)), "--route", "-")
        assert command("match", "other", *arguments).out == command("match", "map.osm", *arguments).out


def test_an_extract_may_lack_nodes_and_hold_deleted_ways(names):
    text = osm(TOWN | {"long": [(-400, 200), (-200, 200), corner("a2")]})
    text = re.sub(r'<node id="1" .*\n', "", text).replace(
        f'<way id="{int.from_bytes(b"b2c2")}"', '<way action="delete" id="7"'
    )
    found = names(text, [(-100, 200), *ACROSS], period=90)
    assert found.startswith("long a2b2") and "b2c2" not in found


TABLE = edge_table(TOWN)
TABLES = {
    "QGIS": re.sub(r"LINESTRING\((.*)\)", r"MultiLineString ((\1))", TABLE).replace("geometry", "WKT"),
    "heights": TABLE.replace("LINESTRING(", "LINESTRING Z (").replace(", ", " 400, ").replace(')"', ' 400)"'),
    "semicolons": "Roads\n\n"
    + re.sub(r",(?! )", ";", TABLE).replace('"', "").replace(";0;", ";no;").replace("\n", "\r\n"),
    "PostGIS": TABLE.replace("LINESTRING", "SRID=4326;LINESTRING").replace(",0,", ",f,") + "blank,t,0.0,\n",
    "title": "Roads of the town\nExported today\n\n" + TABLE,
    "Geofabrik": TABLE.replace(",0,", ",B,"),
    "both directions": TABLE + edge_table({name: line[::-1] for name, line in TOWN.items()}).split("\n", 1)[1],
    "gzip": gzip.compress(TABLE.replace("id,oneway,speed", "Edge ID,One-way,Speed (km/h)").encode()),
}


@pytest.mark.parametrize("form", TABLES)
def test_edge_tables_as_people_have_them(command, write, form):
    write("trace", trace(scatter(TOUR), 5))
    assert (
        command("match", write("other", TABLES[form]), "trace").out
        == command("match", write("clean", TABLE), "trace").out
    )


def test_lines_that_are_not_split_get_a_note(command, write):
    streets = {"main": corners("a1 b1 c1 d1 e1")} | {x: corners(f"{x}1 {x}2") for x in "bcd"}
    assert (
        "split the lines" in command("match", write("map", edge_table(streets)), write("trace", trace(TOUR[:3], 5))).err
    )


def gpx(element="trkpt", opening="<trk><name>1</name><trkseg>", closing="</trkseg></trk>"):
    points = "".join(
        f'<{element} lat="{lat}" lon="{lon}"><ele>4</ele><name>n</name>\n'
        f"<time>{time:%Y-%m-%dT%H:%M:%SZ}</time></{element}>\n"
        for time, lat, lon in FIXES
    )
    head = '<?xml version="1.0"?>\n<gpx xmlns="http://www.topografix.com/GPX/1/1"><metadata><name>m</name></metadata>'
    return f"{head}{opening}{points}{closing}</gpx>"


def table(header, row):
    return header + "\n" + "".join(row.format(*fix) + "\n" for fix in FIXES)


TRACES = {
    "GPX": gpx(),
    "GPX in segments": gpx(opening='<wpt lat="1" lon="2"/><trk><trkseg>').replace(
        "</trkpt>", "</trkpt></trkseg><trkseg>", 3
    ),
    "GPX route": gpx("rtept", "<rte>", "</rte>"),
    "GPX waypoints": gpx("wpt", "", ""),
    "GPX in UTF-16": gpx().encode("utf-16"),
    "GPX zipped": gzip.compress(gpx().encode()),
    "date and time": table("Date (UTC)\tTime (UTC)\tLatitude\tLongitude\t\t", "{0:%d-%b-%Y\t%H:%M:%S}\t{1}\t{2}\t\t"),
    "longitude first": table("gpsLng,gpsLat,timestamp", "{2},{1},{0:%m/%d/%Y %I:%M:%S %p}"),
    "x and y": table("id,X,Y", "{0:%M%S},{2},{1}"),
    "decimal commas": "Fahrt\n" + table("Zeit;Lat [°];Long [°]", "{0:%H:%M:%S};{1};{2}").replace(".", ","),
    "no fix": table("lat,lon,time", "{1},{2},{0}\n0,0,{0}\n,,{0}"),
}


@pytest.mark.parametrize("form", TRACES)
def test_traces_as_people_have_them(command, write, form):
    def placings(text):
        rows = command("match", write("map", TABLE), write("trace", text)).rows()
        return [(row["edge"], row["matched_lat"], row["matched_lon"]) for row in rows if row["status"] != "missing"]

    assert placings(TRACES[form]) == placings(table("time,lat,lon", "{0},{1},{2}"))


def test_each_track_of_gpx_is_a_trace_with_a_name_of_its_own(command, write):
    track = re.search("<trk>.*</trk>", gpx(), re.DOTALL)[0]
    text = f"<gpx>{track.replace('>1<', '>Ride<') * 2}{track.replace('<name>1</name>', '')}</gpx>"
    assert list(dict.fromkeys(command("match", write("map", TABLE), "-", stdin=text.encode()).column("trace"))) == [
        "Ride",
        "Ride (2)",
        "3",
    ]


GOOD = trace(TOUR, 5)


@pytest.mark.parametrize(
    ("network", "text", "message"),
    [
        (TABLE + 'x,0,50,"LINESTRING(8.5 47.3)"\n', GOOD, 'map:26: column "geometry"'),
        (TABLE + 'x,0,50,"LINESTRING(8.5 47.3, 8.5 47.4"\n', GOOD, "is not WKT"),
        (TABLE + 'x,0,50,"LINESTRING(465000 5247000, 465100 5247000)"\n', GOOD, "is not in degrees"),
        (TABLE + 'x,0,50,"LINESTRING(8.5 47.3, 0 0)"\n', GOOD, "over 200 km apart"),
        (TABLE + 'x,F,50,"LINESTRING(8.5 47.3, 8.5 47.4)"\n', GOOD, 'map:26: column "oneway"'),
        (TABLE + 'x,0,fast,"LINESTRING(8.5 47.3, 8.5 47.4)"\n', GOOD, "is not a speed"),
        (GOOD, TABLE, 'a trace needs "lat" and "lon"'),
        (GOOD, GOOD, 'an edge table needs "geometry"'),
        (gpx(), GOOD, "is not OpenStreetMap's XML"),
        (osm(TOWN)[:-300], GOOD, "the XML is cut off"),
        (osm(TOWN).replace('lat="', 'lat="9', 1), GOOD, "map:3: the node has no valid lat"),
        (osm(TOWN).replace("residential", "footway"), GOOD, "no roads for cars"),
        (b"\0\0\0\x0d\n\tOSMHeader\x18\x40abc", GOOD, "the PBF is cut off"),
        (bz2.compress(b"<osm></osm>"), GOOD, "bzcat"),
        (TABLE, gpx().replace('lat="47', 'lat="x', 1), 'trace:2: column "lat"'),
        (TABLE, gpx()[:-20], "the XML is cut off"),
        (TABLE, "<kml/>", "gpsbabel"),
        (TABLE, b"\0\0\0\x0d\n\tOSMHeader", "the network comes first"),
        (TABLE, "<gpx/>", "has no points"),
        (TABLE, "lat,lon\n5247000,465000\n", 'trace:2: column "lat": "5247000" is not in degrees'),
        (TABLE, "lat,lon\n0,0\n", "has no fix with a place"),
    ],
    ids=lambda value: "file" if len(value) > 60 else None,
)
def test_bad_input_is_refused_and_old_results_kept(command, write, folder, network, text, message):
    outputs = [
        word
        for option in ("-o", "--route", "--geojson", "--map")
        for word in (option, write(option[-1] + ".old", "old"))
    ]
    assert message in command("match", write("map", network), write("trace", text), *outputs, status=1).err
    assert {path.read_text() for path in folder.glob("*.old")} == {"old"} and not list(folder.glob("*.tmp"))


def test_a_result_cannot_replace_an_input_or_another_result(command, write):
    arguments = ("match", write("map", TABLE), write("trace", GOOD))
    assert "is an input" in command(*arguments, "--route", "trace", status=1).err
    assert "cannot both" in command(*arguments, "--route", "same", "-o", "./same", status=2).err


def test_geojson_has_the_route_and_is_cut_at_the_date_line(command, write):
    origin = (-16.8, 179.9985)
    arguments = (
        write("map", edge_table(TOWN, origin)),
        write("trace", trace([*TOUR[:5], (300, 300), *TOUR[6:]], 5, origin)),
    )
    route, *fixes = json.loads(command("match", *arguments, "--geojson", "-").out)["features"]
    assert route["properties"] == {"trace": "1", "part": 1, "metres": 680, "edges": ["a1b1", "b1b2", "b2c2", "c2c3"]}
    west, east = route["geometry"]["coordinates"]
    assert (west[-1][0], east[0][0], west[-1][1]) == (180, -180, east[0][1])
    assert east[-1] == fixes[-1]["geometry"]["coordinates"] == pytest.approx(degrees(TOUR[-1], origin)[::-1], abs=3e-7)
    assert [fix["properties"]["row"] for fix in fixes if fix["properties"]["status"] == "outlier"] == [6]


def test_the_map_shows_the_outlier_and_keeps_names_as_text(command, write):
    text = trace([*TOUR[:5], (300, 300), *TOUR[6:]], 5).replace("\n", ",<script>\n").replace("<script>", "trip", 1)
    page = command("match", write("<b>map", TABLE), write("trace", text), "--map", "-").out
    assert "Line 7: an outlier" in page and "&#60;script&#62;" in page
    assert not re.search("<script|<b>map|https?:|nan|inf", page)


@pytest.mark.parametrize("spelling", ["%m/%d/%Y %H:%M:%S", "%d/%m/%Y %H:%M:%S"])
def test_a_trace_through_midnight_is_read_in_the_date_order_that_leaves_no_gap(command, write, spelling):
    def match(spelling):
        first = datetime(2024, 1, 2, 23, 59, 35)
        places = [*TOUR[:5], *drive(corners("d3 d4 c4"), 5)]  # too far for five seconds, but not for a month
        rows = [
            "{},{},{}\n".format((first + timedelta(seconds=5 * i)).strftime(spelling), *degrees(place))
            for i, place in enumerate(places)
        ]
        found = command("match", write("map", TABLE), write("trace", "time,lat,lon\n" + "".join(rows)))
        return [list(row.values())[3:] for row in found.rows()]

    assert match(spelling) == match("%Y-%m-%d %H:%M:%S")


def test_only_one_file_can_be_piped(command):
    assert "only one file can come from standard input" in command("match", "-", "-", status=2).err
