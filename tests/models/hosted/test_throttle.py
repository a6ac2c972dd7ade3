import asyncio

from longlook.models.hosted.throttle import Throttle


def test_callers_are_served_in_order_and_one_that_gives_up_holds_nobody_back():
    throttle, served = Throttle(2), []

    async def call(number):
        async with throttle.slot():
            served.append(number)
            await asyncio.sleep(0.003 * (1 + number % 5))

    async def crowd():
        calls = [asyncio.create_task(call(number)) for number in range(20)]
        await asyncio.sleep(0)
        calls[2].cancel()
        await asyncio.wait(calls)

    asyncio.run(crowd())
    assert served == [0, 1, *range(3, 20)]
