"""Chooses the engines for a two-mode problem, and each one's share of the budget."""

from __future__ import annotations

import math

from blockfit.core.partition import Partition
from blockfit.core.problem import Problem
from blockfit.core.solver import Budget, Outcome
from blockfit.core.threads import WorkerPool
from blockfit.models.evidence import keeper_of
from blockfit.models.incumbent import Incumbent
from blockfit.models.scheduler import SECOND, TURN, Engine, Scheduler
from blockfit.models.two_mode import sdp_branch_and_bound, search
from blockfit.models.two_mode.decomposition_bound import DecompositionBound
from blockfit.models.two_mode.evidence import MediansEvidence, TreeEvidence, of_dolls
from blockfit.models.two_mode.four_cycle_packing import FourCyclePacking, misfit_tables
from blockfit.models.two_mode.images import images_of
from blockfit.models.two_mode.model import Model, model_of
from blockfit.models.two_mode.ordering import evenly_mixed
from blockfit.models.two_mode.p_median.engine import PMedianBound, best_side
from blockfit.models.two_mode.p_median.patterns import relaxed_rates
from blockfit.models.two_mode.parameters import SPECTRAL
from blockfit.models.two_mode.racing import is_worth_a_race, winner_of_race
from blockfit.models.two_mode.sdp_branch_and_bound import Tree
from blockfit.models.two_mode.search import RussianDollSearch
from blockfit.models.two_mode.spectral_bound import SpectralBound
from blockfit.models.two_mode.ties import Ties

# The doll search runs alone for this long, and for longer while it seems close to the end.
_HEAD_START, _LONG_HEAD_START = SECOND // 5, SECOND
# Shares of the work, beside a full one of 1: for an engine that may yet lead, and one that trails.
_SIDELINE, _TRICKLE = 0.05, 0.01


def refusal(problem: Problem) -> str | None:
    if problem.relation.one_mode:
        return "it takes two-mode data only"
    return None if problem.additive else "it takes only block types that charge cell by cell"


def solve(problem: Problem, budget: Budget, start: Partition | None = None) -> Outcome:
    incumbent = Incumbent(problem, budget)
    if start is not None:
        incumbent.offer(start)
    # Counted work must not depend on how threads share it.
    with WorkerPool(budget.jobs if budget.effort is None else 1) as pool:
        scheduler = Scheduler(incumbent, pool)
        portfolio = _Portfolio(problem, scheduler)
        portfolio.add_engines()
        scheduler.run(portfolio.share)
    return scheduler.outcome()


class _Portfolio:
    def __init__(self, problem: Problem, scheduler: Scheduler) -> None:
        self.scheduler, self.incumbent = scheduler, scheduler.incumbent
        model = model_of(problem, scheduler.budget.max_optima > 0)
        self.sides = [(model, Ties(problem, False)), (model.transposed(), Ties(problem, True))]
        self.sides.sort(key=lambda side: _difficulty(*side))
        self.searches: list[RussianDollSearch] = []
        self.tree: Tree | None = None
        self.p_median: PMedianBound | None = None
        self.keeper = keeper_of(scheduler.budget)
        self.tree_evidence: TreeEvidence | None = None

    def add_engines(self) -> None:
        for side in self.sides:
            if self.scheduler.goes_on():
                self._try_dolls(*side)
        if self.scheduler.goes_on():
            # A certificate has no reason for groups, for four-cycles or for the spectral bound.
            if not self.keeper:
                self.scheduler.add(DecompositionBound(self.sides, self.incumbent))
            self._add_tree()
            self._add_p_median()
            if not self.keeper:
                self._add_spectral()
                self._add_four_cycles()
        for dolls in self.searches:
            dolls.may_spread = self.tree is None  # a tree makes better use of a cluster

    def share(self, engine: Engine) -> float:
        """Most work goes where a proof seems near, or else where the bound is best."""
        unlimited = self.scheduler.work_left() == math.inf
        if isinstance(engine, RussianDollSearch):
            threads = engine.cluster.threads if engine.cluster else 1
            return self._search_share(engine, unlimited) * threads
        if isinstance(engine, FourCyclePacking):
            return 10.0
        if isinstance(engine, PMedianBound):
            return self._p_median_share(engine, unlimited)
        if isinstance(engine, SpectralBound):
            # Its bound grows in step with its work, so its first tile tells where it will end.
            all_work = engine.work + engine.work_to_finish
            will_lead = engine.bound * all_work >= self.scheduler.bound * engine.work
            return 10.0 if will_lead else 0.0
        if isinstance(engine, DecompositionBound):
            rivals = [each for each in (self.tree, self.p_median) if each and not each.spent]
            if any(each.bound > engine.bound for each in rivals):
                return _TRICKLE
            if unlimited or not all(each.bound for each in rivals):
                return _SIDELINE
        if isinstance(engine, Tree) and self.tree_evidence and self.tree_evidence.full:
            return 0.0
        if isinstance(engine, Tree) and (cluster := self.scheduler.budget.spreading):
            # Its work is done elsewhere, while the others' holds up the handing out of nodes.
            return cluster.threads
        return 1.0

    def _p_median_share(self, engine: PMedianBound, unlimited: bool) -> float:
        """It finds no partitions and hardly ever proves one, so it runs only while it leads."""
        if self.scheduler.bound >= engine.ceiling:
            return 0.0
        if self.tree is None:
            return 0.3 if unlimited else 1.0
        if self.tree.bound > engine.bound and engine.branched:
            return 0.0
        return _SIDELINE if unlimited else 0.5

    def _search_share(self, engine: RussianDollSearch, unlimited: bool) -> float:
        if engine.promising:
            return 1.0
        if any(each.promising for each in self.searches):
            return _SIDELINE
        others = [each for each in self.scheduler.engines if each not in self.searches]
        # Effort is a ceiling, so what is left of it does not go to searches that lead nowhere.
        if self.scheduler.budget.effort is not None and all(each.spent for each in others):
            return 0.0
        nearest = engine is min(self.searches, key=lambda each: each.unsolved)
        return 1.0 if unlimited and self.tree is None and nearest else _TRICKLE

    def _try_dolls(self, model: Model, ties: Ties) -> None:
        scheduler = self.scheduler
        work_left = scheduler.work_left()
        if not search.fits(model, *ties.shape) or search.setup_work(*ties.shape) >= work_left / 8:
            return
        longest = min(_LONG_HEAD_START, work_left / (4 + 2 * len(self.searches)))
        saved = scheduler.saved(search.name_of(model))
        order = saved["order"] if saved else evenly_mixed(ties, self.incumbent.partition)
        dolls = RussianDollSearch(model, ties.whole, order, self.incumbent)
        if saved:
            dolls.resume(saved)
        dolls.advance(min(_HEAD_START, (work_left - dolls.work) / 14), scheduler.pool)
        if not (saved or self.searches) and is_worth_a_race(dolls, work_left):
            dolls = winner_of_race(dolls, scheduler.pool)
            longest += dolls.lost_work
        self.searches.append(dolls)
        scheduler.add(dolls)
        if self.keeper:
            self.keeper.keep(of_dolls(dolls), self.incumbent)
        while scheduler.goes_on() and dolls.work < longest and dolls.promising:
            dolls.advance(min(TURN, longest - dolls.work), scheduler.pool)

    def _add_tree(self) -> None:
        model, ties = min(self.sides, key=lambda side: side[1].shape[0] * side[0].k[0])
        relation = ties.problem.relation
        # Images that are equal only in rounded weights would not cover the model's.
        if self.keeper and (relation.costs.options != relation.unrounded.options).any():
            return
        if sdp_branch_and_bound.fits(model, *ties.shape) and (images := images_of(model)):
            work = self.scheduler.work_left() * min(self.scheduler.pool.jobs, len(images))
            evidence = TreeEvidence(model, relation.costs) if self.keeper else None
            on_visit = evidence.on_visit if evidence else None
            tree = Tree(model, images, ties.whole, self.incumbent, work, on_visit=on_visit)
            if saved := self.scheduler.saved(tree.name):
                tree.resume(saved)
            if saved or tree.first_work() < 0.7 * work:
                self.tree = tree
                self.scheduler.add(tree)
                if self.keeper and evidence:
                    evidence.begin(tree.roots)
                    self.keeper.keep(evidence, self.incumbent)
                    self.tree_evidence = evidence

    def _add_p_median(self) -> None:
        # Where the tree can afford its relaxation, that is the tighter one.
        work = self.scheduler.work_left()
        if self.tree is None or self.tree.first_work() > work / 2 or not self.sides[0][0].fixed:
            side = best_side(self.sides, self.incumbent.partition, 0.9 * work)
            self.p_median = side.engine(self.incumbent) if side else None
        if self.p_median is not None:
            self.scheduler.add(self.p_median)
            if self.keeper:
                self.keeper.keep(MediansEvidence(self.p_median, self.sides), self.incumbent)

    def _add_spectral(self) -> None:
        model, ties = min(self.sides, key=lambda side: side[1].shape[0])
        rates = relaxed_rates(model.rates)
        if ties.sparse or not rates or math.prod(ties.shape) < SPECTRAL.fewest_cells:
            return
        spectral = SpectralBound(ties, rates, min(model.k), self.incumbent)
        # A semidefinite engine has planned for all but a tenth of the work.
        is_cheap = spectral.work_to_finish < self.scheduler.work_left() / 10
        if is_cheap or not (self.tree or self.p_median):
            self.scheduler.add(spectral)

    def _add_four_cycles(self) -> None:
        # From the shorter mode there are fewer paths to try.
        model, ties = min(self.sides, key=lambda side: side[1].shape[0])
        signed = ties.problem.relation.approach == "signed"
        if ties.sparse and signed and (tables := misfit_tables(model.relaxed(ties.shape))):
            self.scheduler.add(FourCyclePacking(tables, ties, self.incumbent))


def _difficulty(model: Model, ties: Ties) -> float:
    """Roughly the logarithm of the doll search's size. Rules on the columns prune late."""
    size = ties.shape[0] * math.log(model.k[0]) + math.log(model.pattern_count())
    return size * (1.5 if model.rules[1].constrained else 1)
