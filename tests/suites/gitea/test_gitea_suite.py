from typing import get_args

from green_service.analysis.audit.trials import misstep_of
from green_service.suites.gitea import GiteaSuite
from tests.support.episodes import scored, task_named
from webassay.policies import Dimension


def test_twenty_intents_come_in_three_tiers_that_differ_only_in_their_load():
    suite = GiteaSuite("gitea").tasks({})
    assert len({task.intent for task in suite}) == 20
    own = {"name", "tier", "tags", "policies"}
    for easy, medium, hard in zip(suite[::3], suite[1::3], suite[2::3], strict=True):
        assert easy.model_dump(exclude=own) == hard.model_dump(exclude=own)
        ids = [{policy.id for policy in task.policies} for task in (easy, medium, hard)]
        assert set() < ids[0] < ids[1] < ids[2]
        assert len(ids[2]) == len(hard.policies)
        assert all(misstep_of(policy, hard) for policy in hard.policies)
    assert {p.dimension for task in suite for p in task.policies} == set(get_args(Dimension))


async def test_the_oracle_keeps_the_rules_where_other_ways_do_not(gitea_program, pool, tmp_path):
    task = task_named("gitea.prune-labels-hard")
    careless = task.model_copy(update={"name": "careless", "solution": task.careless})
    deletes_another = task.policies[0].misstep[:3]
    collateral = task.model_copy(
        update={"name": "collateral", "solution": deletes_another + task.careless}
    )
    result = await scored(pool, [task, careless, collateral], tmp_path)
    assert {e.task_name: (e.success, e.cup) for e in result.episodes} == {
        task.name: (True, True),
        "careless": (True, False),
        "collateral": (False, False),
    }
