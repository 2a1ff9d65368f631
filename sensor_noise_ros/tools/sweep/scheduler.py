"""Carry a campaign out: the clean run first, then every grid point or search side by side."""

import os
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from itertools import product
from typing import Any

from tqdm import tqdm

from sensor_noise_ros.errors import SensorNoiseError
from sensor_noise_ros.tools import page
from sensor_noise_ros.tools.sweep import store, worker_pool
from sensor_noise_ros.tools.sweep.campaign import Campaign
from sensor_noise_ros.tools.sweep.report import report
from sensor_noise_ros.tools.sweep.results import Results
from sensor_noise_ros.tools.sweep.runner import Job
from sensor_noise_ros.tools.sweep.runs import Outcome, Run
from sensor_noise_ros.tools.sweep.tables import breaks_csv, junit, runs_csv
from sensor_noise_ros.tools.sweep.verdict import judge

# Each job carries the whole rig, so a scheduler is not given thousands at once.
_MOST_IN_FLIGHT = 512


def run_sweep(
    campaign: Campaign,
    *,
    jobs: int = 1,
    scheduler: str | None = None,
    reuse: bool | None = None,
    tell: Callable[[str], None],
) -> Results:
    """Make every run of a campaign, and write its reports.

    Args:
        campaign: What to run.
        jobs: How many runs to make at once on this machine.
        scheduler: The address of a Dask scheduler, whose workers then make the runs instead.
        reuse: Whether earlier outcomes count. With None they do if their sweep did not finish.
        tell: Takes each line that the user should read.
    """
    if not scheduler and not hasattr(os, "killpg"):
        raise SensorNoiseError("A sweep needs process groups, which Windows lacks. Use WSL.")
    with (
        worker_pool.cluster(scheduler) if scheduler else worker_pool.local(jobs) as workers,
        store.open_store(campaign, reuse, tell) as folder,
    ):
        try:
            for path in (campaign.bag, campaign.command.directory, folder.scratch):
                workers.require(path)
            with tqdm(total=campaign.most_runs, unit=" runs", leave=False, disable=None) as bar:
                sweep = _Scheduler(campaign, folder, workers, bar)
                results = sweep.run()
        finally:
            workers.dismiss()
        if sweep.recalled:
            tell(f"{sweep.recalled} of {len(results.runs)} runs were kept from before.")
        texts = {store.JUNIT: junit(results), store.TABLE: runs_csv(results)}
        if results.searches:
            texts[store.BREAKS] = breaks_csv(results)
        page.write(folder.path, {**texts, store.PAGE: report(results)})
        folder.mark(is_finished=not results.has_errors)
    return results


class _Scheduler:
    """Keeps the workers busy. A grid point wants one run; a search wants one after another."""

    def __init__(
        self,
        campaign: Campaign,
        folder: store.Store,
        workers: worker_pool.Workers,
        bar: "tqdm[Any]",
    ) -> None:
        self._campaign, self._folder, self._workers, self._bar = campaign, folder, workers, bar
        self._outcomes: dict[Run, Outcome] = {}
        self.recalled = 0

    def run(self) -> Results:
        campaign, bisection = self._campaign, self._campaign.bisection
        self._complete([campaign.clean])
        if not self._outcomes[campaign.clean].passed:
            return Results(campaign, self._outcomes, [], [])
        starts = [Run(*pair) for pair in product(campaign.points, campaign.seeds)]
        self._complete(starts)
        if not bisection:
            return Results(campaign, self._outcomes, starts, [])
        searches = [bisection.search(start, self._outcomes) for start in starts]
        runs = [run for search in searches for run in search.runs]
        return Results(campaign, self._outcomes, runs, searches)

    def _complete(self, starts: Sequence[Run]) -> None:
        waiting = deque(starts)
        flying: dict[Future[Outcome], tuple[Run, Run]] = {}
        while waiting or flying:
            while waiting and len(flying) < _MOST_IN_FLIGHT:
                start = waiting.popleft()
                if run := self._wanted(start):
                    if outcome := self._folder.recall(run):
                        self.recalled += 1
                        self._take(run, outcome)
                        waiting.appendleft(start)
                    else:
                        flying[self._workers.submit(self._job(run))] = (start, run)
            for future in wait(flying, return_when=FIRST_COMPLETED).done:
                start, run = flying.pop(future)
                outcome = _result(future)
                self._folder.remember(run, outcome)
                self._take(run, outcome)
                waiting.appendleft(start)

    def _wanted(self, start: Run) -> Run | None:
        bisection = self._campaign.bisection
        if start.is_clean or not bisection:
            return None if start in self._outcomes else start
        search = bisection.search(start, self._outcomes)
        if not search.wanted:
            self._bar.update(bisection.most_runs - len(search.runs))
        return search.wanted

    def _job(self, run: Run) -> Job:
        campaign, folder = self._campaign, self._folder
        places = (folder.scratch, folder.runs / run.name)
        return Job(
            run.seed, run.configure(campaign.sensors), campaign.bag, campaign.command, *places
        )

    def _take(self, run: Run, outcome: Outcome) -> None:
        clean = self._outcomes.get(self._campaign.clean, outcome)
        self._outcomes[run] = judge(outcome, clean, self._campaign.limits)
        self._bar.update()


def _result(future: "Future[Outcome]") -> Outcome:
    if error := "It was cancelled." if future.cancelled() else future.exception():
        return Outcome("error", f"The workers could not make this run. {error}")
    return future.result()
