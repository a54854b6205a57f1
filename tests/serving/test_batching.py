import asyncio
import threading

from hypothesis import given
from hypothesis import strategies as st

from erc_jax import Dialogue, Turn
from erc_jax.serving import batching
from erc_jax.serving.batching import Batcher
from tests.serving.servers import Echo


def request(*dialogues):
    return [Dialogue(f"d{number}", tuple(map(Turn, texts))) for number, texts in enumerate(dialogues)]


def label(echo, requests, cancelled=()):
    released = threading.Event()

    def held_back(dialogues):
        released.wait()
        return echo(dialogues)

    async def run():
        batcher = Batcher(held_back)
        results = list(map(batcher.submit, requests))
        await asyncio.sleep(0)  # the first batch is under way
        for index in cancelled:
            results[index].cancel()
        released.set()
        found = await asyncio.gather(*results, return_exceptions=True)
        await asyncio.sleep(0)  # gather need not wait for its futures' other callbacks
        assert batcher.unanswered == 0
        return found

    return asyncio.run(run())


def test_concurrent_requests_share_a_batch():
    echo = Echo()
    label(echo, [request([f"r{number}"]) for number in range(16)])
    assert echo.batches == [[f"r{number}" for number in range(16)]]


def test_clients_that_come_straight_back_join_those_who_waited(monkeypatch):
    monkeypatch.setattr(batching, "_LINGER_SHARE", 1e9)
    monkeypatch.setattr(batching, "_LINGER_SECONDS", 60)
    echo = Echo()

    async def run():
        batcher = Batcher(echo)
        first = batcher.submit(request(["first"]))
        await asyncio.sleep(0)
        waiting = batcher.submit(request(["waiting"]))
        await first
        await asyncio.gather(waiting, batcher.submit(request(["back"])))

    asyncio.run(run())
    assert echo.batches == [["first"], ["waiting", "back"]]


def test_a_small_request_does_not_wait_for_the_end_of_a_large_one():
    echo = Echo()
    label(echo, [request(*[["large"] * 10] * 200), request(["small"])])
    assert "small" in echo.batches[0]
    assert max(map(len, echo.batches)) < 300


_DIALOGUES = st.lists(
    st.tuples(st.integers(1, 200), st.sampled_from(["ok", "ok", "ok", "fail"])), min_size=1, max_size=3
)


@given(st.lists(st.tuples(_DIALOGUES, st.booleans()), min_size=1, max_size=5))
def test_each_request_gets_its_own_turns_whatever_befalls_the_others(plan):
    requests = [
        request(
            *([f"{word} {index} {number} {place}" for place in range(size)] for number, (size, word) in enumerate(own))
        )
        for index, (own, _) in enumerate(plan)
    ]
    results = label(Echo(), requests, [index for index, (_, leaves) in enumerate(plan) if leaves])
    for (own, leaves), dialogues, result in zip(plan, requests, results, strict=True):
        if leaves:
            assert isinstance(result, asyncio.CancelledError)
        elif any(word == "fail" for _, word in own):
            assert isinstance(result, KeyError)
        else:
            expected = [(each.id, place, turn.text) for each in dialogues for place, turn in enumerate(each.turns)]
            assert [(found.dialogue, found.turn, found.text) for found in result] == expected
