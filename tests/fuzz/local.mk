# SPDX-License-Identifier: GPL-2.0-or-later
# libFuzzer targets. They need clang, and are built only by scripts/fuzz.
EXTRA_DIST += tests/fuzz
FUZZ_SOURCES = tests/fuzz/fuzz.c tests/fuzz/fuzz.h tests/fuzz/reseal.c
LINK_FUZZ = $(LINK_PROFILE) $(LINK_CONTROL)
FUZZ_TARGETS =
EXTRA_PROGRAMS += $(FUZZ_TARGETS)

fuzz-targets: $(FUZZ_TARGETS)

if HAVE_ZYDIS
FUZZ_TARGETS += tests/fuzz/access
tests_fuzz_access_SOURCES = tests/fuzz/access.c $(FUZZ_SOURCES)
tests_fuzz_access_LDADD = $(LINK_FUZZ) $(ZYDIS_LIBS)
endif

FUZZ_TARGETS += tests/fuzz/address_list
tests_fuzz_address_list_SOURCES = tests/fuzz/address_list.c $(FUZZ_SOURCES)
tests_fuzz_address_list_LDADD = $(LINK_FUZZ)

FUZZ_TARGETS += tests/fuzz/archive
tests_fuzz_archive_SOURCES = tests/fuzz/archive.c $(FUZZ_SOURCES)
tests_fuzz_archive_LDADD = $(LINK_FUZZ)

FUZZ_TARGETS += tests/fuzz/bpf_record
tests_fuzz_bpf_record_SOURCES = tests/fuzz/bpf_record.c $(FUZZ_SOURCES)
tests_fuzz_bpf_record_LDADD = $(LINK_FUZZ)

FUZZ_TARGETS += tests/fuzz/callgrind
tests_fuzz_callgrind_SOURCES = tests/fuzz/callgrind.c $(FUZZ_SOURCES)
tests_fuzz_callgrind_LDADD = $(LINK_FUZZ)

FUZZ_TARGETS += tests/fuzz/daemonrc
tests_fuzz_daemonrc_SOURCES = tests/fuzz/daemonrc.c $(FUZZ_SOURCES)
tests_fuzz_daemonrc_LDADD = $(LINK_FUZZ)

FUZZ_TARGETS += tests/fuzz/elf
tests_fuzz_elf_SOURCES = tests/fuzz/elf.c $(FUZZ_SOURCES)
tests_fuzz_elf_LDADD = $(LINK_FUZZ)

FUZZ_TARGETS += tests/fuzz/gmon
tests_fuzz_gmon_SOURCES = tests/fuzz/gmon.c $(FUZZ_SOURCES)
tests_fuzz_gmon_LDADD = $(LINK_FUZZ)

FUZZ_TARGETS += tests/fuzz/go_table
tests_fuzz_go_table_SOURCES = tests/fuzz/go_table.c $(FUZZ_SOURCES)
tests_fuzz_go_table_LDADD = $(LINK_FUZZ)

FUZZ_TARGETS += tests/fuzz/hotspot
tests_fuzz_hotspot_SOURCES = tests/fuzz/hotspot.c $(FUZZ_SOURCES)
tests_fuzz_hotspot_LDADD = $(LINK_FUZZ)

FUZZ_TARGETS += tests/fuzz/jitdump
tests_fuzz_jitdump_SOURCES = tests/fuzz/jitdump.c tests/fuzz/jit.c $(FUZZ_SOURCES)
tests_fuzz_jitdump_LDADD = $(LINK_FUZZ)

FUZZ_TARGETS += tests/fuzz/legacy
tests_fuzz_legacy_SOURCES = tests/fuzz/legacy.c $(FUZZ_SOURCES)
tests_fuzz_legacy_LDADD = $(LINK_FUZZ)

FUZZ_TARGETS += tests/fuzz/node
tests_fuzz_node_SOURCES = tests/fuzz/node.c $(FUZZ_SOURCES)
tests_fuzz_node_LDADD = $(LINK_FUZZ)

FUZZ_TARGETS += tests/fuzz/perf_data
tests_fuzz_perf_data_SOURCES = tests/fuzz/perf_data.c $(FUZZ_SOURCES)
tests_fuzz_perf_data_LDADD = $(LINK_FUZZ)

FUZZ_TARGETS += tests/fuzz/perf_map
tests_fuzz_perf_map_SOURCES = tests/fuzz/perf_map.c tests/fuzz/jit.c $(FUZZ_SOURCES)
tests_fuzz_perf_map_LDADD = $(LINK_FUZZ)

FUZZ_TARGETS += tests/fuzz/session
tests_fuzz_session_SOURCES = tests/fuzz/session.c $(FUZZ_SOURCES)
tests_fuzz_session_LDADD = $(LINK_FUZZ)

FUZZ_TARGETS += tests/fuzz/specification
tests_fuzz_specification_SOURCES = tests/fuzz/specification.c $(FUZZ_SOURCES)
tests_fuzz_specification_LDADD = $(LINK_FUZZ)

FUZZ_TARGETS += tests/fuzz/unwind
tests_fuzz_unwind_SOURCES = tests/fuzz/unwind.c $(FUZZ_SOURCES)
tests_fuzz_unwind_LDADD = $(LINK_FUZZ)
