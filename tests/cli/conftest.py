import json
import os
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest
from made_reports import save
from markup import from_html

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("NMS_BENCH_BUILD", ROOT / "build")).resolve()


class Program:
    """Runs a built program in an empty folder, with the GPUs hidden."""

    def __init__(self, name, folder):
        self.path = BUILD / name
        self.folder = folder

    def run(self, *arguments, status=0, **options):
        done = subprocess.run(
            [self.path, *map(str, arguments)],
            cwd=self.folder,
            env={**os.environ, "CUDA_VISIBLE_DEVICES": "", "NMS_BENCH_PYTHON": sys.executable},
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            **options,
        )
        assert done.returncode == status, done.stderr
        return done

    def kept(self, *arguments):
        return [int(line) for line in self.run("apply", *arguments).stdout.splitlines()]

    def refusal(self, *arguments):
        done = self.run(*arguments, status=2)
        assert done.stdout == ""
        assert done.stderr.count("\n") == 1
        return done.stderr

    def report(self, *arguments, status=0):
        """The terminal output and the validated JSON report of a quick run."""
        done = self.run(*arguments, "--samples", 4, "--json", "report.json", status=status)
        return done.stdout, read_report(self.folder / "report.json")


def read_report(path):
    report = json.loads(path.read_text())
    jsonschema.validate(report, json.loads((ROOT / "reports/report.schema.json").read_text()))
    return report


@pytest.fixture
def bench(tmp_path):
    return Program("nms-bench", tmp_path)


@pytest.fixture
def page_of(bench):
    def run(*reports):
        bench.run("report", *save(bench.folder, *reports), "--html", "page.html")
        return from_html((bench.folder / "page.html").read_text())

    return run


@pytest.fixture
def faulty(tmp_path):
    return Program("nms-bench-faulty", tmp_path)


@pytest.fixture(scope="session")
def expected():
    return json.loads((ROOT / "datasets/recorded/expected.json").read_text())
