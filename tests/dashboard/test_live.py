"""What pages show while something runs."""

import re

from playwright.sync_api import expect

from dashboard.support import banner, button, card, dialog, field, figure, link, row, rows, tab_to
from harness.runner import wait_until
from serve.conftest import ROWS


def test_one_user_cancels_anothers_load(held, gate, target, visit):
    held.start()
    marias = visit(token=held.add_user("maria", "operator"))
    omars = visit(token=held.add_user("omar", "operator"))
    expect(banner(omars)).to_have_count(0)
    button(marias, "Load: a").dblclick()
    wait_until(gate.waiting)

    for name in ("Load: a", "Load and add columns: a", "Load: also_a", "Run: both"):
        expect(button(omars, name)).to_be_disabled()
    expect(row(omars, "Loads", "also_a")).to_contain_text("Its table is being loaded by a.")
    expect(button(omars, "Load: b")).to_be_enabled()
    for place in ("#/runs/1", "#/details?name=b", "#/browse", "#/users", "#/nowhere", "#/runs"):
        omars.goto(place)
        expect(banner(omars)).to_contain_text("a started by maria")
    expect(banner(omars).get_by_role("progressbar")).to_be_visible()

    button(banner(omars), "Cancel: a").click()
    expect(dialog(omars)).to_contain_text("It was started by maria.")
    button(omars, "Cancel run").click()
    expect(marias.get_by_role("log")).to_contain_text("a: cancelled by omar")
    expect(banner(marias)).to_have_count(0)
    expect(button(marias, "Load: a")).to_be_enabled()
    expect(rows(omars, "Runs")).to_have_text([re.compile("Cancelled.*maria.*cancelled by omar")])
    assert target.tables() == []


def test_loading_and_cancelling_by_keyboard(held, gate, target, visit):
    held.start()
    page = visit()
    load, cancel = button(page, "Load: a"), button(banner(page), "Cancel: a")
    tab_to(page, load)
    page.keyboard.press("Enter")
    expect(load).to_be_disabled()
    expect(load).to_be_focused()
    page.keyboard.press("Enter")

    tab_to(page, cancel, most=60)
    page.keyboard.press("Space")
    expect(button(page, "Keep running")).to_be_focused()
    page.keyboard.press("Escape")
    expect(cancel).to_be_focused()
    page.keyboard.press("Enter")
    tab_to(page, button(page, "Cancel run"))
    page.keyboard.press("Enter")
    expect(row(page, "Loads", "a")).to_contain_text("Cancelled")

    gate.open()
    tab_to(page, load)
    page.keyboard.press("Space")
    expect(row(page, "Loads", "a")).to_contain_text("Succeeded")
    assert (target.rows("a"), len(held.get("/api/runs"))) == (ROWS, 2)


def test_updates_leave_typing_alone(held, gate, visit):
    held.start()
    page = visit()
    search = page.get_by_role("searchbox")
    search.press_sequentially("als")
    runs = [held.begin(name) for name in "abcd"]
    expect(button(banner(page), "Show 1 more")).to_be_visible()
    page.keyboard.type("o_")
    expect(search).to_have_value("also_")
    expect(rows(page, "Loads")).to_have_count(1)

    page.goto("#/details?name=also_a&tab=settings")
    button(page, "Edit: items").click()
    field(page, "Rows per read").press_sequentially("12")
    gate.open()
    assert [held.wait(run)["status"] for run in runs] == ["ok"] * 4
    expect(page.locator(".banner")).to_have_count(0)
    page.keyboard.type("34")
    expect(field(page, "Rows per read")).to_have_value("1234")


def test_a_runs_page_follows_it_to_its_end(held, gate, visit):
    run = held.start().begin("a")
    page = visit(f"#/runs/{run}")
    expect(row(page, "Tables", "a")).to_contain_text("Loading")
    expect(page.get_by_role("columnheader", name="Written")).to_have_count(0)
    chart = page.get_by_role("group", name="Rows per second")
    expect(chart).to_contain_text("Peak 0 rows/s")
    gate.open()
    expect(page.get_by_role("main").get_by_text("Succeeded")).to_be_visible()
    expect(figure(page, "Rows")).to_have_text("3")
    expect(row(page, "Tables", "a").locator(".number")).to_have_text(["3", "3", "0", "0"])
    expect(card(page, "Limited by").locator("strong")).to_have_text("The source")
    expect(chart).not_to_contain_text("Peak 0 rows/s")
    chart.press("Home")
    expect(chart).to_contain_text("0 rows/s at")
    logged = [line["text"] for line in held.get(f"/api/runs/{run}/log")]
    expect(card(page, "Log").get_by_role("listitem")).to_contain_text(logged)
    link(page, "Go to the load").click()
    expect(figure(page, "Last result")).to_have_text("Succeeded")


def test_a_busy_table_does_not_hide_the_last_error(held, gate, visit):
    gate.database.run("ALTER TABLE items RENAME TO moved")
    held.start().run("also_a", "failed")
    held.call("POST", "/api/runs", {"name": "a"}).expect(202)
    wait_until(gate.waiting)
    result = row(visit(), "Loads", "also_a")
    expect(result).to_contain_text("Its table is being loaded by a.")
    expect(result).to_contain_text("no table")
