# SPDX-License-Identifier: GPL-2.0-or-later
noinst_LIBRARIES += libcollect.a
libcollect_a_SOURCES =
libcollect_a_SOURCES += libcollect/access.h
libcollect_a_SOURCES += libcollect/allowance.h
libcollect_a_SOURCES += libcollect/bpf_record.h
libcollect_a_SOURCES += libcollect/options.h
libcollect_a_SOURCES += libcollect/ring_size.c libcollect/ring_size.h
libcollect_a_SOURCES += libcollect/run_description.c libcollect/run_description.h
libcollect_a_SOURCES += libcollect/source.h
libcollect_a_SOURCES += libcollect/user_state.h

include libcollect/access/local.mk
include libcollect/core/local.mk
include libcollect/counts/local.mk
include libcollect/driver/local.mk
include libcollect/helper/local.mk
include libcollect/jit/local.mk
include libcollect/kernel/local.mk
include libcollect/labels/local.mk
include libcollect/maps/local.mk
include libcollect/perf/local.mk
include libcollect/perfdata/local.mk
include libcollect/recorder/local.mk
include libcollect/runtimes/local.mk
include libcollect/unwind/local.mk
