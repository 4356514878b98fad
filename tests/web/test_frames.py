"""Pictures are encoded side by side, and a page never gets an older one after a newer."""

import asyncio
import threading

from skinny_core.web import frames


def test_a_slow_encoding_holds_up_no_newer_picture_and_never_replaces_one(monkeypatch):
    started, may_end = [], {name: threading.Event() for name in (b"1", b"2", b"3", b"4", b"5")}

    def encoded(picture):
        started.append(picture)
        assert may_end[picture].wait(60)
        return picture

    async def until(holds):
        async with asyncio.timeout(60):
            while not holds():
                await asyncio.sleep(0.001)

    async def shown():
        stream, seen = frames.Frames(), []
        stream.listeners.add(lambda: seen.append(stream.newest))
        for picture in b"1", b"2", b"3":
            stream.show(picture)
            await until(lambda picture=picture: picture in started)
        stream.show(b"4")
        stream.show(b"5")
        may_end[b"2"].set()
        await until(lambda: b"5" in started)
        may_end[b"5"].set()
        await until(lambda: b"5" in seen)
        may_end[b"1"].set()
        may_end[b"3"].set()
        await asyncio.gather(*asyncio.all_tasks() - {asyncio.current_task()})
        return seen

    monkeypatch.setattr(frames, "_encoded", encoded)
    assert asyncio.run(shown()) == [b"2", b"5"]
    assert b"4" not in started
