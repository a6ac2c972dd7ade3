"""The public benchmarks: how each is read, scored and submitted."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from longlook.errors import InputError
from longlook.evaluation.benchmarks import loaders, official
from longlook.evaluation.benchmarks.loaders import Items, Source
from longlook.evaluation.benchmarks.media import Media
from longlook.evaluation.questions.item import Item
from longlook.evaluation.questions.rows import Row, Rows, json_rows, parquet_rows, reading
from longlook.evaluation.scoring.result import Marked


@dataclass(frozen=True)
class Benchmark:
    load: Callable[[Row, Source], Items]
    files: str | None = None
    """The pattern of its files, where they are several in one folder."""
    rows: Callable[[Path], Rows] = json_rows
    figures: Callable[[Marked, Marked], Mapping[str, float | None]] = lambda marked, blind: {}
    """Its own headline figures, from a strategy's results and those of `blind`."""
    submission: Callable[[Marked], Any] = official.answers_by_id

    def read(self, path: Path, videos: Path) -> Iterator[tuple[str, Item]]:
        media = Media(videos)
        for file in sorted(path.glob(self.files)) if self.files and path.is_dir() else [path]:
            source = Source(file, media)
            for place, row in (parquet_rows if file.suffix == ".parquet" else self.rows)(file):
                source.number += 1
                with reading(place, "Check that this is the file of the --benchmark that you named."):
                    items = list(self.load(row, source))
                yield from ((place, item) for item in items)


BENCHMARKS = {
    "charades-sta": Benchmark(loaders.charades_sta, rows=loaders.charades_rows),
    "egoschema": Benchmark(loaders.egoschema, submission=official.indices_by_id),
    "longvideobench": Benchmark(loaders.long_video_bench),
    "longvideoreason": Benchmark(loaders.long_video_reason),
    "lvbench": Benchmark(loaders.lvbench),
    "mlvu": Benchmark(
        loaders.mlvu, "*.json", figures=official.mean_over_tasks, submission=official.mlvu_rows
    ),
    "mmvu": Benchmark(loaders.mmvu),
    "video-mme": Benchmark(loaders.video_mme, submission=official.video_mme_videos),
    "video-mmlu": Benchmark(loaders.video_mmlu),
    "video-mmmu": Benchmark(loaders.video_mmmu, "*_video.json", figures=official.knowledge_gain),
}


def benchmark_named(name: str) -> Benchmark:
    if name.lower() not in BENCHMARKS:
        raise InputError(f"There is no benchmark {name!r}. Use one of {', '.join(BENCHMARKS)}.")
    return BENCHMARKS[name.lower()]
