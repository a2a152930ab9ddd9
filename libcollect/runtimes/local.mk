# SPDX-License-Identifier: GPL-2.0-or-later
libcollect_a_SOURCES += libcollect/runtimes/builds.c
libcollect_a_SOURCES += libcollect/runtimes/builds.h
libcollect_a_SOURCES += libcollect/runtimes/expected.c
libcollect_a_SOURCES += libcollect/runtimes/expected.h
libcollect_a_SOURCES += libcollect/runtimes/frame_names.c
libcollect_a_SOURCES += libcollect/runtimes/frame_names.h
libcollect_a_SOURCES += libcollect/runtimes/mixed_stack.c
libcollect_a_SOURCES += libcollect/runtimes/mixed_stack.h
libcollect_a_SOURCES += libcollect/runtimes/process_memory.c
libcollect_a_SOURCES += libcollect/runtimes/process_memory.h
libcollect_a_SOURCES += libcollect/runtimes/registry.c
libcollect_a_SOURCES += libcollect/runtimes/registry.h
libcollect_a_SOURCES += libcollect/runtimes/runtime.h
libcollect_a_SOURCES += libcollect/runtimes/runtimes.c
libcollect_a_SOURCES += libcollect/runtimes/runtimes.h
libcollect_a_SOURCES += libcollect/runtimes/symbols.c

include libcollect/runtimes/bpf/local.mk
include libcollect/runtimes/hotspot/local.mk
include libcollect/runtimes/node/local.mk
include libcollect/runtimes/python/local.mk
