"""Times `markovia match` beside its peers, writes the figures into docs/roads.md, and fails if a target is missed."""

import csv
import math
import sys
import tempfile
from collections import Counter
from itertools import pairwise
from pathlib import Path

from measure import BUILD, DATA, ROOT, Figure, describe_run, duration, json_of, output_of, timed, use_cores
from road_peers import Fix, Peer, flattened, points_of, with_fastmm, with_valhalla
from tables import figure_table, fill_in, table

ROADS = DATA / "roads"
SEATTLE = ROADS / "seattle"
TIMER = BUILD / "bench" / "time_match"


def thinned(fixes: list[Fix], period: int) -> list[Fix]:
    return [fix for i, fix in enumerate(fixes) if i % period == 0 or i == len(fixes) - 1]


def seattle_fixes(noise: int, period: int) -> list[Fix]:
    rows = csv.DictReader((SEATTLE / "degraded" / f"sigma{noise:02}.csv").read_text().splitlines())
    return thinned([(float(row["time"]), float(row["lat"]), float(row["lon"])) for row in rows], period)


def write_trace(fixes: list[Fix], folder: Path) -> Path:
    (folder / "trace.csv").write_text(
        "time,lat,lon\n" + "".join(f"{time:.0f},{lat},{lon}\n" for time, lat, lon in fixes)
    )
    return folder / "trace.csv"


def own_edges(network: Path, fixes: list[Fix], folder: Path) -> list[str]:
    route = output_of(BUILD / "markovia", "match", network, write_trace(fixes, folder), "--route", "-")
    return [row["edge"] for row in csv.DictReader(route.splitlines())]


def lengths_in(network: Path) -> dict[str, float]:
    def length(points: list[tuple[float, float]]) -> float:
        return sum(math.dist(flattened(*a, a[0]), flattened(*b, a[0])) for a, b in pairwise(points))

    return {row["id"]: length(points_of(row["geometry"])) for row in csv.DictReader(network.read_text().splitlines())}


def wrong_metres(found: list[str], truth: list[str], lengths: dict[str, float]) -> float:
    difference = Counter(truth)
    difference.subtract(found)
    return sum(abs(count) * lengths[edge] for edge, count in difference.items())


def seattle_errors(peers: dict[str, Peer], folder: Path) -> list[list[str]]:
    lengths = lengths_in(SEATTLE / "network.csv")
    truth = (SEATTLE / "ground_truth_route.txt").read_text().split("\n", 1)[1].split()[::2]
    rows = []
    for noise, period in [
        (4, 1),
        (4, 10),
        (4, 30),
        (4, 60),
        (4, 120),
        (10, 10),
        (20, 10),
        (30, 10),
        (30, 60),
        (50, 30),
    ]:
        fixes = seattle_fixes(noise, period)
        routes = [own_edges(SEATTLE / "network.csv", fixes, folder), *(peer(fixes).edges() for peer in peers.values())]
        shares = (100 * wrong_metres(route, truth, lengths) / wrong_metres([], truth, lengths) for route in routes)
        rows.append([f"Seattle, {noise} m of noise, every {period} s", *(f"{share:.2f}" for share in shares)])
    return rows


def kubicka_errors(folder: Path) -> list[list[str]]:
    wrong, total, network = dict.fromkeys([1, 10, 30, 60], 0.0), 0.0, folder / "network.csv"
    tracks = sorted(ROADS.glob("kubicka/*/*.track"))
    for track in tracks:
        nodes, arcs, fixes, truth = (
            track.with_suffix(f".{kind}").read_text().splitlines() for kind in ("nodes", "arcs", "track", "route")
        )
        lines = (", ".join(nodes[int(end)].replace("\t", " ") for end in arc.split()) for arc in arcs)
        network.write_text(
            "id,oneway,geometry\n" + "".join(f'{i},1,"LINESTRING({line})"\n' for i, line in enumerate(lines))
        )
        lengths, trace = (
            lengths_in(network),
            [(float(time), float(lat), float(lon)) for lon, lat, time in map(str.split, fixes)],
        )
        total += wrong_metres([], truth, lengths)
        for period in wrong:
            wrong[period] += wrong_metres(own_edges(network, thinned(trace, period), folder), truth, lengths)
    return [
        [f"{len(tracks)} other tracks, every {period} s", f"{100 * metres / total:.2f}", "", ""]
        for period, metres in wrong.items()
    ]


def speeds(peers: dict[str, Peer], folder: Path) -> list[Figure]:
    figures = []
    for period in (1, 10, 60):
        fixes = seattle_fixes(4, period)
        ours = min(json_of(TIMER, SEATTLE / "network.csv", write_trace(fixes, folder))["matching"] for _ in range(3))
        for (name, peer), target in zip(peers.items(), (3, 1), strict=True):
            theirs = timed(peer(fixes).run, 1.5).seconds
            rates = f"{len(fixes) / ours:,.0f} against {len(fixes) / theirs:,.0f} fixes a second"
            figures.append(Figure(f"Every {period} s, against {name}", rates, theirs / ours, target))
    return figures


def write_grid(n_edges: int, path: Path) -> Path:
    """Streets about 90 m long, each with a bend."""
    side = round(math.sqrt(n_edges / 2))
    with path.open("w") as out:
        out.write("id,speed,geometry\n")
        for number in range(2 * side * side):
            row, column = divmod(number // 2, side)
            steps = [(0, 0), (0.5, 0.1), (1, 0)] if number % 2 else [(0, 0), (0.1, 0.5), (0, 1)]
            line = ", ".join(f"{8 + 0.0012 * (column + x):.6f} {47 + 0.0008 * (row + y):.6f}" for x, y in steps)
            out.write(f'{number},{30 + 20 * (row % 3)},"LINESTRING({line})"\n')
    return path


def loading(folder: Path) -> list[list[str]]:
    def row(name: str, path: Path) -> list[str]:
        run = min((json_of(TIMER, path) for _ in range(2)), key=lambda run: run["loading"])
        each = f"{duration(run['loading'] / run['edges'])}, {run['bytes'] / run['edges']:,.0f} bytes"
        return [name, f"{run['edges']:,}", duration(run["loading"]), f"{run['bytes'] / 1e6:,.0f} MB", each]

    grids = (row("A generated table", write_grid(count, folder / "grid.csv")) for count in (50_000, 500_000, 5_000_000))
    return [row("Liechtenstein, PBF", ROADS / "osm" / "liechtenstein-latest.osm.pbf"), *grids]


def whole_command(folder: Path) -> list[list[str]]:
    rows = []
    for count, period, threads in [(1, 1, 1), (200, 1, 1), (200, 1, 2), (2000, 30, 1), (2000, 30, 2)]:
        fixes = seattle_fixes(4, period)
        lines = (f"{trace},{time:.0f},{lat},{lon}\n" for trace in range(count) for time, lat, lon in fixes)
        (folder / "many.csv").write_text("trace,time,lat,lon\n" + "".join(lines))
        use_cores(threads)
        command = (BUILD / "markovia", "match", SEATTLE / "network.csv", folder / "many.csv", "-o", "/dev/null")
        seconds = timed(lambda command=command: output_of(*command)).seconds  # type: ignore[misc]
        rows.append([f"{count:,} x {len(fixes):,}, every {period} s", str(threads), duration(seconds)])
    return rows


def main() -> int:
    if not ROADS.is_dir():
        print("The roads are skipped: MARKOVIA_DATA names no folder with roads/ in it.")
        return 0
    use_cores(1)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        peers = {
            "Valhalla": with_valhalla(SEATTLE / "seattle_cropped.osm.pbf", folder),
            "fastmm": with_fastmm(SEATTLE / "network.csv", folder),
        }
        figures = speeds(peers, folder)
        parts = {
            "run": describe_run(["pyvalhalla", "fastmm"]),
            "errors": table(
                ["trace", "markovia", *peers],
                "|---|--:|--:|--:|",
                seattle_errors(peers, folder) + kubicka_errors(folder),
            ),
            "speeds": figure_table(figures),
            "loading": table(
                ["network", "edges", "time", "peak memory", "for each edge"], "|---|--:|--:|--:|--:|", loading(folder)
            ),
            "command": table(["traces x fixes", "threads", "time"], "|---|--:|--:|", whole_command(folder)),
        }
    print(*parts.values(), sep="\n\n")
    fill_in(ROOT / "docs" / "roads.md", parts)
    return not all(figure.holds for figure in figures)


if __name__ == "__main__":
    sys.exit(main())
