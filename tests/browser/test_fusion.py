from playwright.sync_api import expect

import quadlab


def test_a_link_opens_it_keys_act_at_the_playhead_and_an_experiment_starts_where_it_matters(visit):
    visitor = visit("fusion?seed=3")
    scene = visitor.page.locator(".ql-scene")
    assert visitor.metric("Fused") == f"{quadlab.run('fusion', seed=3).metrics['fused_rms']:.2f} m"

    for key, time in (("d", 12), ("r", 14)):
        visitor.pause_at(time)
        with visitor.new_run():
            visitor.page.keyboard.press(key)
    assert visitor.query == {"dropout_at": "12", "reset_at": "14", "seed": "3"}
    visitor.pause_at(15)
    expect(scene).to_contain_text("No GPS")
    visitor.pause_at(47)
    expect(scene).not_to_contain_text("No GPS")
    before = visitor.picture()

    setups = visitor.experiment(2)
    with visitor.new_run():
        setups.get_by_role("button", name="Cut GPS at 45 s").click()
    visitor.pause()
    assert float(visitor.page.get_by_label("Playhead").input_value()) >= 41
    visitor.pause_at(47)
    expect(scene).to_contain_text("No GPS")
    assert visitor.picture() != before
