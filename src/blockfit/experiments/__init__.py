"""Planted networks, and studies that compare methods on them."""

from blockfit.experiments.benchmark import benchmark_set
from blockfit.experiments.generator import Planted, planted
from blockfit.experiments.runner import run
from blockfit.experiments.study import Study
from blockfit.experiments.summary import Summary, summarize

__all__ = ["Planted", "Study", "Summary", "benchmark_set", "planted", "run", "summarize"]
