"""Made-up roads and drives, in metres east and north of some origin."""

import math
import random
from itertools import pairwise

RADIUS = 6371008.8
ZURICH = (47.37, 8.54)
BLOCK = 200


def degrees(point, origin=ZURICH):
    """The latitude and longitude at that distance and bearing from the origin."""
    lat, lon = map(math.radians, origin)
    arc, bearing = math.hypot(*point) / RADIUS, math.atan2(*point)
    there = math.asin(math.sin(lat) * math.cos(arc) + math.cos(lat) * math.sin(arc) * math.cos(bearing))
    lon += math.atan2(
        math.sin(bearing) * math.sin(arc) * math.cos(lat), math.cos(arc) - math.sin(lat) * math.sin(there)
    )
    return round(math.degrees(there), 7), round((math.degrees(lon) + 180) % 360 - 180, 7)


def corner(name):
    """As on a chessboard: c2 is two blocks east of a1, and one north."""
    return BLOCK * (ord(name[0]) - ord("a")), BLOCK * (int(name[1]) - 1)


def corners(names):
    return [corner(name) for name in names.split()]


def grid(size=6):
    """Streets are named by their corners, from the south or the west."""
    names = [[f"{chr(ord('a') + x)}{y + 1}" for x in range(size)] for y in range(size)]
    return {a + b: [corner(a), corner(b)] for line in (*names, *zip(*names, strict=True)) for a, b in pairwise(line)}


def edge_table(streets, origin=ZURICH, oneway=(), speeds=None):
    def line(points):
        return ", ".join("{1} {0}".format(*degrees(point, origin)) for point in points)

    rows = (
        f'{name},{int(name in oneway)},{(speeds or {}).get(name, 50)},"LINESTRING({line(points)})"\n'
        for name, points in streets.items()
    )
    return "id,oneway,speed,geometry\n" + "".join(rows)


def way_id(name):
    return int.from_bytes(name.encode())


def osm(streets, tags=None, restrictions=()):
    """Each street is a way, with its name. A restriction is its tags, then its ways, with any corner between two."""

    def tagged(pairs):
        return "".join(f'<tag k="{key}" v="{value}"/>' for key, value in pairs.items())

    nodes = {point: number for number, point in enumerate(sorted({p for line in streets.values() for p in line}), 1)}
    parts = ['<node id="{}" lat="{}" lon="{}"/>'.format(number, *degrees(point)) for point, number in nodes.items()]
    for name in sorted(streets, key=way_id):
        own = tagged({"highway": "residential", "name": name} | (tags or {}).get(name, {}))
        parts.append(
            f'<way id="{way_id(name)}">'
            + "".join(f'<nd ref="{nodes[point]}"/>' for point in streets[name])
            + f"{own}</way>"
        )
    for number, (own, names) in enumerate(restrictions, 1):
        roles = ["from", *["via"] * (len(names.split()) - 2), "to"]
        members = "".join(
            f'<member type="way" ref="{way_id(name)}" role="{role}"/>'
            if name in streets
            else f'<member type="node" ref="{nodes[corner(name)]}" role="via"/>'
            for name, role in zip(names.split(), roles, strict=True)
        )
        parts.append(f'<relation id="{number}">{members}{tagged({"type": "restriction"} | own)}</relation>')
    return '<?xml version="1.0" encoding="UTF-8"?>\n<osm version="0.6">\n' + "\n".join(parts) + "\n</osm>\n"


def drive(points, period=1, speed=10, margin=60):
    """Places at even times along the points, from and to a little way inside their ends."""
    lengths = [math.dist(a, b) for a, b in pairwise(points)]

    def place(along):
        for (a, b), length in zip(pairwise(points), lengths, strict=True):
            if along <= length + 1e-6:
                return tuple(u + (v - u) * along / length for u, v in zip(a, b, strict=True))
            along -= length

    end = sum(lengths) - margin
    return [place(along) for along in (*range(margin, round(end), period * speed), end)]


def scatter(places, noise=4, seed=0):
    rng = random.Random(seed)
    return [(x + rng.gauss(0, noise), y + rng.gauss(0, noise)) for x, y in places]


def trace(places, period=1, origin=ZURICH):
    rows = ("{},{},{}\n".format(1_700_000_000 + i * period, *degrees(place, origin)) for i, place in enumerate(places))
    return "time,lat,lon\n" + "".join(rows)
