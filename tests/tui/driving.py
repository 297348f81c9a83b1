"""Drives the dashboard, and reads its screen."""

import asyncio
import time
from contextlib import asynccontextmanager
from datetime import UTC, datetime, timedelta

from msgspec import structs
from textual._context import visible_screen_stack

from orrery_engine.demo import Demo
from orrery_tui.app import OrreryApp
from orrery_tui.screens.dashboard import Dashboard

NOW = datetime(2027, 1, 2, 14, 5, tzinfo=UTC)


def dashboard_of(app):
    return next(screen for screen in app.screen_stack if isinstance(screen, Dashboard))


def screen_text(app):
    # Rendering is cached, so a look that comes before the paint must draw what is behind a sheet, too.
    visible_screen_stack.set(app._background_screens)
    return "\n".join(strip.text for strip in app.screen._compositor.render_strips())


async def until(pilot, condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, screen_text(pilot.app)
        await asyncio.sleep(0.02)
    await pilot.pause()


def is_idle(dashboard):
    return dashboard.live.is_idle and all(view.loader.is_idle for view in dashboard.views.values())


async def settle(pilot):
    for _ in range(2):  # What one query shows may ask for another.
        await pilot.pause()
        await until(pilot, lambda: is_idle(dashboard_of(pilot.app)))


async def press(pilot, *keys):
    for key in keys:
        await pilot.press(key)
        await settle(pilot)


async def see(pilot, *texts, seconds=30):
    await until(pilot, lambda: all(text in screen_text(pilot.app) for text in texts), seconds)


@asynccontextmanager
async def running(home, size=(120, 36), **options):
    async with OrreryApp(home.context, home.workspace, **options).run_test(size=size, notifications=True) as pilot:
        await settle(pilot)
        yield pilot


def tell_story(home, steps_left=0):
    """The demo's story, as if it had taken the last three quarters of an hour."""
    demo = Demo()
    demo.close()
    demo.context = home.context = structs.replace(home.context, now=lambda: NOW)
    demo.set_stage()
    for number, step in enumerate(demo.steps[: len(demo.steps) - steps_left]):
        demo.write(step, NOW - timedelta(seconds=15 * (len(demo.steps) - number)))
