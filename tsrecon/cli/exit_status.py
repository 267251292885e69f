"""What the command exits with."""

PASS, FAIL, COULD_NOT_RUN, INCONCLUSIVE = 0, 1, 2, 3
EXIT_STATUS = {"pass": PASS, "fail": FAIL, "inconclusive": INCONCLUSIVE}
