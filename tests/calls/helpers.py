"""Small functions and helpers that the tests of calls share."""

from perdure import Fail, Retry, durable, transaction

AT_ONCE = Retry(3, delay=0)


class RerunError(Exception):
    pass


def rerun_once(ctx):
    """Under a Retry, sends the first attempt back to its top."""
    if ctx.attempt == 1:
        raise RerunError


def spy(name, ran, **options):
    """A function that notes its input in `ran`, and returns it. It fails on "bad"."""

    @durable(name, **options)
    async def function(ctx, input):
        ran.append(input)
        if input == "bad":
            raise Fail("as ordered")
        return input

    return function


@transaction("test.note")
async def note(tx, kind):
    tx.append(kind, None)


async def identities(handle):
    return [call.identity for call in (await handle.inspect()).calls]


async def reuse(handle):
    """By identity, whether each call "ran", was "reused", or was reused though "stale"."""
    return {
        call.identity: "stale" if call.stale else "reused" if call.reused else "ran"
        for call in (await handle.inspect()).calls
    }


async def ended(handle):
    await handle.wait(30)
    return handle
