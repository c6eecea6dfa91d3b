import pytest

from tests.chaos.mutants import MUTANTS, REPOSITORY


@pytest.mark.parametrize("mutant", MUTANTS.values(), ids=MUTANTS)
def test_a_mutants_patches_still_apply_and_its_test_still_exists(mutant):
    for patch in mutant.patches:
        source = (REPOSITORY / patch.path).read_text()
        compile(patch.applied_to(source), patch.path, "exec")
    path, name = mutant.caught_by.split("::")
    assert f"def {name}(" in (REPOSITORY / path).read_text()
