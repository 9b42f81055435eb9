"""One run of a training script: its options, and putting its model in place unless that is worse."""

from __future__ import annotations

import argparse
import hashlib
import shutil
import statistics
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import cv2
from msgspec.structs import replace

from edge_app.assets import CHAIN_MODELS, MODELS
from edge_app.config import Config, DetectionConfig, ModelsConfig
from edge_app.countries import country_code
from edge_app.errors import SignTrackError
from edge_app.evaluation.running import measure
from edge_app.evaluation.sets import LabelledSet, load_set
from scripts.training import forgetting
from scripts.training.cards import restamp
from scripts.training.datasets import Corpus

_MEASURES = ("sign_recall", "read_recall", "box_f")
_PUBLIC_CHECKS = ("gtsdb", "us_limits", "eu_limits", "indonesia", "icdar2003", "svt")
_MOST_FORGOTTEN = 0.01
_BLIND_SCORE = 0.5
"""As a share of the new model's."""
_FINE_TUNING_STEPS = 0.1
"""As a share of those from scratch."""


@dataclass(frozen=True)
class Job:
    name: str
    corpus: Corpus
    models: Path
    steps: int = 0
    seed: int = 0
    threads: int = 1
    from_scratch: bool = False
    free_only: bool = False
    replace_anyway: bool = False

    def model(self, name: str) -> Path:
        """The model in use. With `free_only` no shipped model may teach, so the file may be missing."""
        own = self.models / f"{name}.onnx"
        return own if own.exists() or self.free_only else MODELS / own.name

    @property
    def start_from(self) -> Path | None:
        return None if self.from_scratch else self.model(self.name)

    @cached_property
    def workshop(self) -> Path:
        """Named by all that shapes the training, so that no run resumes another's checkpoint."""
        files = [folder / "train.jsonl" for folder in self.corpus.sets.values()] + [self.start_from] * bool(
            self.start_from
        )
        facts = repr((self.corpus.sets, self.steps, self.seed, self.free_only)).encode()
        key = hashlib.sha256(b"".join([facts, *map(Path.read_bytes, files)])).hexdigest()[:12]
        folder = Path("build/training") / f"{self.name}-{key}"
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    @property
    def candidate(self) -> Path:
        return self.workshop / f"{self.name}.onnx"

    @cached_property
    def checks(self) -> dict[str, LabelledSet]:
        return {name: load_set(self.corpus.sets[name] / "check.jsonl") for name in self.corpus.names(_PUBLIC_CHECKS)}

    def deliver(self) -> None:
        files = sorted(self.workshop.glob(f"{self.name}.*onnx"))
        is_whole = all(self.model(name).exists() for name in CHAIN_MODELS)
        if is_whole and (fault := self._shortfall(files)) and not self.replace_anyway:
            raise SignTrackError(f"the new model {fault}, so it stays in {self.workshop}; --replace-anyway takes it")
        if self.free_only:
            self.models.mkdir(parents=True, exist_ok=True)
        else:
            self._gather(self.models)
        for file in files:
            restamp(Path(shutil.copy(file, self.models)))
        print(f"wrote {self.models / self.candidate.name}")

    def _gather(self, folder: Path) -> None:
        """Fills `folder` with the models that it lacks, each with its INT8 twin."""
        folder.mkdir(parents=True, exist_ok=True)
        for source in (self.models, MODELS):
            held = {file.name.split(".")[0] for file in folder.glob("*.onnx")}
            for file in source.glob("*.onnx"):
                if file.name.split(".")[0] not in held:
                    shutil.copy(file, folder)

    def _shortfall(self, replacements: list[Path]) -> str | None:
        own = [(labelled, self.corpus.region_of(name)) for name, labelled in self.checks.items()]
        rendered = [(forgetting.rendered_check(self.workshop / "rendered"), forgetting.REGION)]
        trials = (
            ("check", own, 0.0, "is worse"),
            ("rendered", rendered, _MOST_FORGOTTEN, "has forgotten what the old one knew"),
        )
        for title, sets, slack, fault in trials:
            (old, old_wrong), (new, new_wrong) = self._score(sets, []), self._score(sets, replacements)
            print(f"{title}: score {old:.3f} -> {new:.3f}; wrong limits {old_wrong} -> {new_wrong}")
            was_blind = old < _BLIND_SCORE * new  # a model that finds nothing is never wrong
            if new < old - slack or (new_wrong > old_wrong and not was_blind):
                return fault
        return None

    def _score(self, sets: list[tuple[LabelledSet, str]], replacements: list[Path]) -> tuple[float, int]:
        """The whole chain's mean figure on sets, each with its region, and its wrong limits."""
        with tempfile.TemporaryDirectory() as folder:
            for file in replacements:
                shutil.copy(file, folder)
            self._gather(Path(folder))
            detection = DetectionConfig("stroke" if self.name == "stroke_filter" else "roi")
            config = Config(models=ModelsConfig(folder), detection=detection)
            figures = [measure(labelled, replace(config, region=region)) for labelled, region in sets]
        scores = [each[key] for each in figures for key in _MEASURES if each.get(key) is not None]
        return statistics.fmean(scores or [0]), sum(each.get("wrong_limits", 0) for each in figures)


def _parse(description: str | None, name: str, steps: int) -> Job:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, nargs="+", help="labelled sets, or folders of them")
    parser.add_argument("--models", type=Path, default=MODELS, help="the folder of models to update")
    parser.add_argument("--region", type=country_code, default="DE", help="the country of your own pictures")
    parser.add_argument("--free-only", action="store_true", help="use no research-use data, and no shipped weights")
    parser.add_argument("--replace-anyway", action="store_true", help="take the new model even if it is worse")
    parser.add_argument("--seed", type=int, default=0)
    if steps:
        parser.add_argument("--from-scratch", action="store_true", help="do not go on from the current weights")
        parser.add_argument("--steps", type=int, help=f"{steps} from scratch, else a tenth of that")
        parser.add_argument("--threads", type=int, default=1)
    options = vars(parser.parse_args())
    if options["free_only"] and options["models"].resolve() == MODELS.resolve():
        parser.error("--free-only needs --models with a folder of its own")
    options["from_scratch"] = options["free_only"] or options.get("from_scratch", True)
    options["steps"] = options.get("steps") or round(steps * (1 if options["from_scratch"] else _FINE_TUNING_STEPS))
    return Job(name, Corpus(options.pop("data"), options["free_only"], options.pop("region")), **options)


def run(description: str | None, name: str, train: Callable[[Job], None], steps: int = 0) -> None:
    """`train` writes `job.candidate`. Only nets have `steps`."""
    cv2.setNumThreads(0)
    try:
        job = _parse(description, name, steps)
        if not job.checks:  # also finds a fault in them now, and not after an hour
            raise SignTrackError("none of these sets can check the whole chain; add one of your own")
        train(job)
        job.deliver()
    except SignTrackError as error:
        sys.exit(f"train_{name}: {error}")
