"""`AsyncClient`."""

import asyncio
import inspect
import signal
import threading

import pytest

import pas2
from tests.support.checks import assert_own_answers, holding, questions

QUESTION = "What is the capital of Australia?"


def async_client(stack):
    return pas2.AsyncClient(stack.redis.url, settings=stack.settings())


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.02)


@pytest.mark.parametrize("name", ["Client", "Job", "Batch"])
def test_it_has_the_same_methods_with_the_same_parameters(name):
    def surface(kind):
        methods = {n: m for n, m in vars(kind).items() if n[0] != "_" and n != "validate"}
        listed = {n: inspect.signature(m).parameters.values() for n, m in methods.items()}
        return {
            n: [str(p).replace("AsyncIterable", "Iterable") for p in ps] for n, ps in listed.items()
        }

    assert surface(getattr(pas2, f"Async{name}")) == surface(getattr(pas2, name))


def test_a_check_a_batch_and_the_feed(fleet):
    async def main():
        async with async_client(fleet) as client:
            job = await client.submit(QUESTION, metadata={"a": 1}, idempotency_key="k")
            stages = [event.stage async for event in job.events(timeout=60)]
            result = await (await client.job(job.id)).result()
            assert (stages[0], stages[-1], await job.status()) == (
                "starting",
                "complete",
                "succeeded",
            )
            assert (result.metadata, await job.cancel()) == ({"a": 1}, False)

            batch = await client.batch((await client.submit_many(questions(3))).id)
            finished = {result.job_id async for result in batch.results(60)}
            assert finished == {job.id for job in await batch.jobs()}
            assert (await batch.counts()).consistent == 3
            fed = {result.job_id async for result in client.results("async", timeout=0)}
            assert fed >= finished | {job.id}

            await batch.delete()
            await job.delete()
            for lookup in (client.job(job.id), client.batch(batch.id), job.result()):
                with pytest.raises(pas2.JobNotFound):
                    await lookup
            with pytest.raises(ValueError, match="query"):
                await client.submit(" ")

    asyncio.run(main())


def test_a_wait_ends_by_timeout_or_cancel_and_leaves_no_subscription(fleet):
    hold, client = holding(fleet.provider, "paraphrase"), async_client(fleet)
    job = asyncio.run(client.submit(QUESTION))

    def subscribed():
        return fleet.redis.client.pubsub_channels(f"*{job.id}")

    async def main():  # On a second event loop.
        with pytest.raises(TimeoutError):
            await job.result(0.05)
        given_up = asyncio.create_task(job.result())
        await until(subscribed)
        given_up.cancel()
        await until(lambda: not subscribed())

        waiting = asyncio.create_task(job.result())
        assert await job.cancel()
        with pytest.raises(pas2.JobCancelled):
            await waiting

    asyncio.run(main())
    hold.set()


def test_many_waits_share_a_few_connections_through_a_redis_restart(stack):
    redis, asked = stack.redis.client, questions(30)

    async def main():
        async with async_client(stack) as client:
            before, threads = redis.info()["total_connections_received"], threading.active_count()
            jobs = await asyncio.gather(*map(client.submit, asked))
            waits = asyncio.gather(*(job.result(120) for job in jobs for _ in range(20)))
            await until(lambda: len(redis.pubsub_channels()) == 30)
            assert redis.info()["total_connections_received"] - before <= 9
            assert threading.active_count() - threads <= 9

            stack.redis.kill()
            with pytest.raises(pas2.Unavailable):
                await client.submit(QUESTION)
            stack.redis.start()
            stack.spawn("worker")
            return await waits

    assert_own_answers(asyncio.run(main())[::20], asked)


def test_closing_drops_every_connection(stack):
    async def main():
        async with async_client(stack) as client:
            with pytest.raises(TimeoutError):
                await (await client.submit(QUESTION)).result(0.1)
        await until(lambda: len(stack.redis.client.client_list()) == 1)

    asyncio.run(main())


def test_a_frozen_redis_blocks_no_loop_and_fails_waiting_calls_together(stack):
    client = async_client(stack)

    async def main():
        await client.submit(QUESTION)
        stack.redis.process.send_signal(signal.SIGSTOP)
        submits = [asyncio.create_task(client.submit(QUESTION)) for _ in range(100)]
        for _ in range(10):
            await asyncio.sleep(0)
        assert not all(submit.done() for submit in submits)
        return await asyncio.gather(*submits, return_exceptions=True)

    errors = asyncio.run(main())
    assert {type(error) for error in errors} == {pas2.Unavailable}
    assert sum(error.__cause__ is not None for error in errors) <= 8  # Those that tried Redis.
