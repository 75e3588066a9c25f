def test_a_link_an_experiment_and_the_payload_key(visit):
    visitor = visit("altitude?ki=0&feed_forward=false")
    assert visitor.metric("Steady error") == "0.981 m"
    visitor.pause_at(3)
    before = visitor.picture()
    setups = visitor.experiment(3)
    with visitor.new_run():
        setups.get_by_role("button", name="Weak motors").click()
    visitor.pause_at(3)
    assert visitor.picture() != before
    assert visitor.metric("Peak") == "4.51 m"

    visitor = visit("altitude?ki=0")
    visitor.pause_at(15)
    with visitor.new_run():
        visitor.page.keyboard.press("p")
    assert visitor.query == {"ki": "0", "payload_at": "15", "duration": "27"}
    assert visitor.metric("Steady error") == "0.392 m"
