"""Valhalla and fastmm, each ready to match on Seattle's roads. A trace gives a call to time, which gives the edges."""

import csv
import json
import math
import re
import subprocess
from collections.abc import Callable
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import fastmm
import valhalla

EARTH_RADIUS = 6371008.8

Fix = tuple[float, float, float]  # time, lat, lon


class Attempt(NamedTuple):
    run: Callable[[], object]
    edges: Callable[[], list[str]]


Peer = Callable[[list[Fix]], Attempt]


def points_of(wkt: str) -> list[tuple[float, float]]:
    """Each is a latitude and a longitude."""
    numbers = list(map(float, re.findall(r"-?[\d.]+", wkt)))
    return list(zip(numbers[1::2], numbers[::2], strict=True))


def flattened(lat: float, lon: float, near_lat: float) -> tuple[float, float]:
    return EARTH_RADIUS * math.radians(lon) * math.cos(math.radians(near_lat)), EARTH_RADIUS * math.radians(lat)


def with_valhalla(pbf: Path, folder: Path) -> Peer:
    """It is asked for nothing but the ways, and its request is written beforehand."""
    config = valhalla.get_config(tile_extract="", tile_dir=folder)
    config["service_limits"]["trace"]["max_distance"] = 1e7
    (folder / "valhalla.json").write_text(json.dumps(config))
    builder = Path(valhalla.__file__).parent / "bin" / "valhalla_build_tiles"
    subprocess.run([builder, "-c", folder / "valhalla.json", pbf], check=True, capture_output=True)
    actor = valhalla.Actor(folder / "valhalla.json")

    def prepare(fixes: list[Fix]) -> Attempt:
        shape = [{"lat": lat, "lon": lon, "time": time} for time, lat, lon in fixes]
        wanted = {"action": "include", "attributes": ["edge.way_id"]}
        request = json.dumps({"shape": shape, "costing": "auto", "shape_match": "map_snap", "filters": wanted})

        def edges() -> list[str]:
            return [
                str(way)
                for way, _ in groupby(edge["way_id"] for edge in json.loads(actor.trace_attributes(request))["edges"])
            ]

        return Attempt(lambda: actor.trace_attributes(request), edges)

    return prepare


def with_fastmm(table: Path, folder: Path) -> Peer:
    """Its table of every route under 3 km is made beforehand. The settings are those of its README."""
    rows = list(csv.DictReader(table.read_text().splitlines()))
    near_lat = points_of(rows[0]["geometry"])[0][0]
    network = fastmm.Network()
    nodes: dict[tuple[float, float], int] = {}
    for number, row in enumerate(rows):
        line = [flattened(*point, near_lat) for point in points_of(row["geometry"])]
        for way, points in enumerate([line] if row["oneway"] == "1" else [line, line[::-1]]):
            source, target = (nodes.setdefault(points[end], len(nodes)) for end in (0, -1))
            network.add_edge(2 * number + way, source=source, target=target, geom=points)
    network.finalize()
    matcher = fastmm.FastMapMatch(
        network, fastmm.TransitionMode.SHORTEST, max_distance_between_candidates=3000, cache_dir=folder
    )

    def prepare(fixes: list[Fix], _kept_alive: object = network) -> Attempt:
        trajectory = fastmm.Trajectory.from_xy_tuples([flattened(lat, lon, near_lat) for _, lat, lon in fixes])
        settings = {"max_candidates": 8, "candidate_search_radius": 50, "gps_error": 50, "reverse_tolerance": 20}

        def edges() -> list[str]:
            parts = matcher.match(trajectory, **settings).subtrajectories
            taken = (edge.edge_id for part in parts for segment in part.segments for edge in segment.edges)
            return [rows[edge // 2]["id"] for edge, _ in groupby(taken)]

        return Attempt(lambda: matcher.match(trajectory, **settings), edges)

    return prepare
