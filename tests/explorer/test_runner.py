import asyncio
import threading

from alignscope.errors import InputError
from alignscope.progress import tell
from alignscope_explorer.state import loading
from alignscope_explorer.state.runner import Runner
from alignscope_explorer.state.state import State


async def finished():
    await asyncio.gather(*asyncio.all_tasks() - {asyncio.current_task()})


def results_of_a_drag(**options):
    """Ask for 0, and for 1 to 4 while 0 is still being worked on."""
    began, release, worked, shown = threading.Event(), threading.Event(), [], []

    def work(value):
        worked.append(value)
        began.set()
        release.wait()
        return value

    async def drag():
        runner = Runner(shown.append, **options)
        runner.submit(lambda _: work(0), shown.append)
        await asyncio.to_thread(began.wait)
        for value in range(1, 5):
            runner.submit(lambda _, value=value: work(value), shown.append)
        release.set()
        await finished()

    asyncio.run(drag())
    return worked, shown


def test_only_the_newest_request_is_shown_and_those_between_are_never_worked_on():
    assert results_of_a_drag() == ([0, 4], [4])


def test_what_must_follow_a_drag_also_shows_the_overtaken_result_in_order():
    assert results_of_a_drag(show_overtaken=True) == ([0, 4], [0, 4])


def test_work_that_waits_for_rest_is_done_once_for_a_burst():
    assert asyncio.run(burst()) == [9]


async def burst():
    worked = []
    runner = Runner(worked.append, rest=0.01)
    for value in range(10):
        runner.submit(lambda _, value=value: worked.append(value), lambda _: None)
    await finished()
    return worked


def test_work_that_waits_for_rest_stops_when_a_control_changes_and_is_then_done_afresh():
    began, tries, shown = threading.Event(), [], []

    def work(progress):
        tries.append(len(tries))
        began.set()
        while tries == [0]:
            progress(0)
        return tries[-1]

    async def slide():
        state = State(recording=loading.speech_example())
        runner = state.runner("Thinking", rest=0.01)
        runner.submit(work, shown.append)
        await asyncio.to_thread(began.wait)
        for cost in 3, 4:  # the second meets no request, and must not bring the finished one back
            state.skip_cost = cost
            await finished()

    asyncio.run(slide())
    assert (tries, shown) == ([0, 1], [1])


def test_slow_work_reports_progress_and_ends_at_its_next_report_when_cancelled():
    reports, shown = [], []

    def endless(progress):
        while not threading.Event().wait(0.001):
            tell(progress, "Still at it")
            progress(0.5)

    async def cancel_it():
        runner = Runner(shown.append, on_progress=reports.append)
        runner.submit(endless, shown.append)
        while not reports:
            await asyncio.sleep(0.01)
        assert runner.doing == "Still at it"
        runner.cancel()
        await finished()

    asyncio.run(cancel_it())
    assert (reports[0], reports[-1], shown) == (0.5, None, [])


def test_a_users_error_is_shown_in_its_words_and_any_other_goes_to_the_log(caplog):
    errors = []

    async def fail():
        runner = Runner(errors.append)
        for error in InputError("The file is empty."), KeyError("/a/private/path"):

            def work(_, error=error):
                raise error

            runner.submit(work, errors.append)
            await finished()

    asyncio.run(fail())
    assert errors[0] == "The file is empty."
    assert "KeyError" in errors[1] and "private" not in errors[1] and "private" in caplog.text
