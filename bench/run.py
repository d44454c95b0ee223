#!/usr/bin/env python3
"""Times blurd beside its peers in the same run, checking each result first."""

import argparse
from collections.abc import Callable
from pathlib import Path

import suite_command
import suite_cpu_jobs
import suite_device
import suite_faces
import suite_footprint
import suite_formats
import suite_frames
import suite_heic
import suite_interfaces
import suite_ipx
import suite_max_bytes
import suite_metadata
import suite_networks
import suite_one_core
import suite_outputs
import suite_recompress
import suite_redact
import suite_requests
import suite_urls
import suite_vary
import suite_warps
import suite_webp
from results import Table, chart, fill_page, load_tables
from suite import Setup
from tasks import draw_picture, read_pictures

ROOT = Path(__file__).resolve().parent.parent
SUITES: dict[str, Callable[[Setup], list[Table]]] = {
    "throughput": suite_requests.throughput,
    "webp": suite_webp.webp,
    "flat_and_small": suite_requests.flat_and_small,
    "four_cores": suite_requests.four_cores,
    "heic": suite_heic.heic,
    "gpu_peer": suite_device.gpu_peer,
    "fairness": suite_requests.fairness,
    "interfaces": suite_interfaces.interfaces,
    "one_core": suite_one_core.one_core,
    "cpu_jobs": suite_cpu_jobs.cpu_jobs,
    "warps": suite_warps.warps,
    "ipx": suite_ipx.ipx,
    "command_line": suite_command.command_line,
    "outputs": suite_outputs.outputs,
    "redact": suite_redact.redact,
    "faces": suite_faces.faces,
    "networks": suite_networks.networks,
    "vary": suite_vary.vary,
    "recompress": suite_recompress.recompress,
    "metadata": suite_metadata.metadata,
    "max_bytes": suite_max_bytes.max_bytes,
    "urls": suite_urls.urls,
    "formats": suite_formats.formats,
    "frames": suite_frames.frames,
    "kernels": suite_device.kernels,
    "jpeg_decode": suite_device.jpeg_decode,
    "png_sizes": suite_footprint.png_sizes,
    "scale": suite_footprint.scale,
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add(
        "images", nargs="*", type=Path, help="JPEG, PNG and HEIC files, or folders (default: drawn)"
    )
    add("--program", type=Path, default=ROOT / "build/blurd")
    add("--suites", nargs="*", choices=SUITES, default=list(SUITES), help="(default: all)")
    add("--seconds", type=float, default=2, help="how long to measure each figure for")
    add("--out", type=Path, default=ROOT / "build/results", help="for tables and the chart")
    add("--docs", action="store_true", help="also put the results in --out into docs/")
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    if arguments.images:
        pictures = read_pictures(arguments.images)
    else:
        pictures = [draw_picture("drawn 4K", 3840, 2160), draw_picture("drawn 1080p", 1920, 1080)]
    if not any(picture.format == "JPEG" for picture in pictures):
        raise SystemExit("the images must include a JPEG")

    heics = read_pictures(arguments.images, (".heic",))
    setup = Setup(arguments.program, pictures, arguments.seconds, heics)
    for name in arguments.suites:
        for table in SUITES[name](setup):
            if table.rows:
                print(f"\n## {table.title}\n\n{table.markdown()}", flush=True)
                table.save(arguments.out)

    tables = load_tables(arguments.out)
    if tables:
        (arguments.out / "performance.svg").write_text(chart(tables))
        print(f"\nThe tables and the chart are in {arguments.out}.")
    if tables and arguments.docs:
        fill_page(ROOT / "docs/performance.md", tables)
        (ROOT / "docs/performance.svg").write_text(chart(tables))


if __name__ == "__main__":
    main()
