from tests.faults import KILLS, Soak


def test_finished_work_outlives_kills(browser, server):
    soak = Soak(browser, server, seed=0)
    for during, victim in KILLS[:4]:
        soak.kill(during, victim)
    soak.visit("jobs")
    assert len(soak.project.runs("prediction")) == 4
    soak.page.context.close()
