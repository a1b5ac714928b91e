import multiprocessing
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module

import pytest
from pydantic import BaseModel
from support.llm import Event, Stub, in_turn, prompt_of

from agent_monitor_validity.errors import InputError
from agent_monitor_validity.llm.client import Client
from agent_monitor_validity.llm.reply import CapReached
from agent_monitor_validity.llm.request import Request
from agent_monitor_validity.llm.spending import SpendLedger

pytestmark = pytest.mark.flow


class Nothing(BaseModel):
    pass


def requests(stub, count):
    return [Request(stub.model(), "Say nothing.", f"Number {n}.", Nothing) for n in range(count)]


def dearest(body):
    """A token for each byte, and a reply as long as is allowed. Slow, so that calls overlap."""
    time.sleep(0.05)
    return Event("done", "{}", tokens=(len(prompt_of(body)), body["max_tokens"]))


def exhaust(client, wanted):
    with pytest.raises(CapReached, match="higher --max-cost"):
        list(client.map(client.ask, wanted))


def test_threads_use_the_cap_up_and_never_pass_it(tmp_path):
    with Stub(dearest) as stub:
        wanted = requests(stub, 40)
        exhaust(client := Client(tmp_path, 0.1, concurrency=8), wanted)
        assert 0.1 - wanted[-1].greatest_cost < stub.bill() <= 0.1
        assert client.spent() == pytest.approx(stub.bill())
        forecast = client.estimate(wanted * 2)
        assert (forecast.stored, forecast.calls) == (len(stub.bodies), 40 - len(stub.bodies))
        client = Client(tmp_path, client.spent() + forecast.greatest, concurrency=8)
        assert len(list(client.map(client.ask, wanted))) == len(stub.bodies) == 40
    assert 1 < stub.busiest <= 8


def exhaust_in_a_process(client, model, numbers):
    exhaust(client, [Request(model, "Say nothing.", f"Number {n}.", Nothing) for n in numbers])


def test_processes_share_the_cap_the_slots_and_the_replies(tmp_path):
    client, fork = Client(tmp_path, 0.1, concurrency=3), multiprocessing.get_context("fork")
    import_module("openai")  # Once, and not in each worker.
    # The workers are forked before this server's threads start.
    stub = Stub(dearest)
    with ProcessPoolExecutor(3, fork) as workers:
        shares = [range(40), range(40), range(40, 80)]
        jobs = [workers.submit(exhaust_in_a_process, client, stub.model(), n) for n in shares]
        with stub:
            assert [job.result() for job in jobs] == [None] * 3
    assert 0.09 < stub.bill() <= 0.1 and 1 < stub.busiest <= 3
    assert len(set(map(prompt_of, stub.bodies))) == len(stub.bodies)


def test_a_call_that_died_in_flight_counts_in_full_and_frees_its_slot(tmp_path):
    SpendLedger(tmp_path).hold("of-a-dead-process", 0.5, 1, 1)
    with Stub(in_turn({})) as stub:
        exhaust(Client(tmp_path, 0.501, concurrency=1), requests(stub, 1))
        Client(tmp_path, 1, concurrency=1).ask(requests(stub, 1)[0])
    assert (
        SpendLedger(tmp_path).spent() == pytest.approx(0.5 + stub.bill()) and len(stub.bodies) == 1
    )


def test_a_reply_without_token_counts_has_no_cost_and_counts_in_full(tmp_path):
    with Stub(in_turn(Event("done", "{}", tokens=(None, None)))) as stub:
        reply = Client(tmp_path, 1).ask(request := requests(stub, 1)[0])
    assert (reply.status, reply.cost) == ("answered", None)
    assert SpendLedger(tmp_path).spent() == request.greatest_cost


def test_only_a_free_model_runs_without_a_cap(tmp_path):
    with Stub(in_turn({})) as stub:
        with pytest.raises(CapReached, match="costs money"):
            Client(tmp_path).ask(requests(stub, 1)[0])
        free = stub.model(input_price=0, output_price=0)
        assert Client(tmp_path).ask(Request(free, "a", "b", Nothing)).cost == 0
    assert len(stub.bodies) == 1


@pytest.mark.parametrize("cap", [-1, float("nan"), float("inf")])
def test_a_cap_is_an_amount(cap, tmp_path):
    with pytest.raises(InputError, match="--max-cost"):
        Client(tmp_path, cap)


def test_after_an_error_no_thread_waits_on_or_calls_again(tmp_path):
    client, limited = Client(tmp_path, 1, concurrency=2), threading.Event()

    def come_back_later(body):
        limited.set()
        return Event("rate_limit", headers={"retry-after": 800})

    def work(request):
        if request is None:
            limited.wait(60)
            raise KeyboardInterrupt
        return client.ask(request)

    with Stub(come_back_later) as stub, pytest.raises(KeyboardInterrupt):
        list(client.map(work, [None, *requests(stub, 5)]))
    assert len(stub.bodies) == 1 and client.spent() == 0
