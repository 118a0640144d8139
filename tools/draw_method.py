"""Draws the method in two dimensions, with triangles for tetrahedra. Usage: draw_method.py > docs/method.svg"""

import cmath
import math

# Points are complex numbers, with y down. A cage's triangle lists (vertex of the mesh, side of the shell).
VERTICES, STEP, THICKNESS, VOXEL = 6, 72.0, 42.0, 6
TRIANGLES = [
    triangle for v in range(VERTICES - 1) for triangle in ([(v, -1), (v, 1), (v + 1, 1)], [(v, -1), (v + 1, -1), (v + 1, 1)])
]
EYE, FAR = 28 + 168j, 452 + 84j
COLORS = ["#d55e00", "#0072b2", "#009e73", "#cc79a7"]


def rest(along: float, across: float) -> complex:
    return complex(540 + STEP * along, 150 + THICKNESS * across)


def posed(along: float, across: float) -> complex:
    return 250 + 290j - 1j * (165 - THICKNESS * across) * cmath.exp(0.42j * (along - 2.5))


def line(points: list[complex], style: str, tag: str = "polyline") -> str:
    return f'<{tag} points="{" ".join(f"{p.real:.1f},{p.imag:.1f}" for p in points)}" {style}/>'


def label(at: complex, text: str, style: str = "") -> str:
    return f'<text x="{at.real:.0f}" y="{at.imag:.0f}" text-anchor="middle" {style}>{text}</text>'


def weights(point: complex, corners: list[complex]) -> list[float]:
    areas = [((corners[i - 2] - point).conjugate() * (corners[i - 1] - point)).imag for i in range(3)]
    return [area / sum(areas) for area in areas]


def voxels() -> list[str]:
    def is_solid(x: int, y: int) -> bool:
        return abs(y + VOXEL / 2 - 150) < 17 + 11 * math.sin(x / 13) * math.cos(x / 47)

    cells = [(x, y) for x in range(546, 894, VOXEL) for y in range(114, 186, VOXEL) if is_solid(x, y)]
    squares = "".join(f"M{x} {y}h5v5h-5z" for x, y in cells)
    return [f'<path d="{squares}" fill="#c9ced6"/>']


def segments() -> list[str]:
    """Clips the ray to each posed triangle, and carries the ends to the same triangle at rest."""
    found = []
    for triangle in TRIANGLES:
        corners = [posed(*corner) for corner in triangle]
        pairs = list(zip(weights(EYE, corners), weights(FAR, corners)))
        enter = max([a / (a - b) for a, b in pairs if b > a])
        leave = min([a / (a - b) for a, b in pairs if b < a])
        if enter < leave:
            ends = [EYE + (FAR - EYE) * share for share in (enter, leave)]
            at_rest = [sum((w * rest(*c) for w, c in zip(weights(end, corners), triangle)), 0j) for end in ends]
            found.append((enter, ends, at_rest))
    found.sort(key=lambda segment: segment[0])
    styles = [f'stroke="{COLORS[index % 4]}" stroke-width="4" stroke-linecap="round"' for index in range(len(found))]
    drawn = [line(ends, style) for (_, *both), style in zip(found, styles) for ends in both]
    return [*drawn, label(found[0][1][0] - 30 - 14j, "fragment"), dot(found[0][1][0], 5)]


def dot(at: complex, radius: int) -> str:
    return f'<circle cx="{at.real:.1f}" cy="{at.imag:.1f}" r="{radius}"/>'


def main() -> None:
    parts = ['<rect width="930" height="270" fill="white"/>', *voxels()]
    for place in (posed, rest):
        parts += [line([place(*c) for c in t], 'fill="none" stroke="#7d8794"', "polygon") for t in TRIANGLES]
        mesh = [place(v, 0) for v in range(VERTICES)]
        parts += [line(mesh, 'fill="none" stroke="black" stroke-width="2.5"'), *(dot(at, 3) for at in mesh)]
    parts += [line([EYE, FAR], 'stroke="black" stroke-dasharray="4 3"'), dot(EYE, 4), *segments()]
    parts += [
        label(250 + 28j, "Posed: the shell follows the mesh, and the ray is straight", 'font-weight="bold"'),
        label(720 + 28j, "At rest: the same segments cross the voxels", 'font-weight="bold"'),
        label(EYE + 22j, "eye"),
        label(FAR - 8 - 10j, "ray"),
        label(posed(5, 0) + 22 + 22j, "mesh"),
        label(250 + 74j, "shell"),
        label(720 + 222j, "Each tetrahedron maps its segment back by one affine map."),
    ]
    print('<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 930 270" font-family="sans-serif" font-size="13">')
    print(*parts, "</svg>", sep="\n")


if __name__ == "__main__":
    main()
