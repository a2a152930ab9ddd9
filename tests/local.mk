# SPDX-License-Identifier: GPL-2.0-or-later
EXTRA_DIST += tests/unit/unit.h tests/unit/scratch.h

# Whole folders, so that no new test can be left out of a release.
EXTRA_DIST += tests/e2e tests/golden tests/guest tests/workloads

dist-hook:
	find "$(distdir)" -name __pycache__ -prune -exec rm -rf {} +

# Built on request, for each architecture whose bytes are compared.
EXTRA_PROGRAMS = tests/replay/replay
CLEANFILES += $(EXTRA_PROGRAMS)
tests_replay_replay_SOURCES = tests/replay/replay.c tests/unit/collect/made_up.h
tests_replay_replay_LDADD = $(LINK_COLLECT)

if ANALYSIS
include tests/fuzz/local.mk
endif

if HAVE_CMOCKA
# Each folder adds its programs to UNIT_TESTS.
UNIT_TESTS =
include tests/unit/unwind/local.mk
include tests/unit/access/local.mk
include tests/unit/util/local.mk
include tests/unit/format/local.mk
include tests/unit/image/local.mk
include tests/unit/machine/local.mk
include tests/unit/collect/local.mk
include tests/unit/control/local.mk
if ANALYSIS
include tests/unit/debuginfo/local.mk
include tests/unit/read/local.mk
include tests/unit/profile/local.mk
include tests/unit/optop/local.mk
endif
check_PROGRAMS += $(UNIT_TESTS)
TESTS += $(UNIT_TESTS)
else
check-local:
	@echo "This build has no unit tests: install libcmocka-dev, and configure again." >&2
endif

AM_TESTS_ENVIRONMENT = export OPSAMPLE_SOURCE_DIR='$(abs_top_srcdir)';
