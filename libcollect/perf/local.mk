# SPDX-License-Identifier: GPL-2.0-or-later
libcollect_a_SOURCES += libcollect/perf/bpf_output.c libcollect/perf/bpf_output.h
libcollect_a_SOURCES += libcollect/perf/channel.c libcollect/perf/channel.h
libcollect_a_SOURCES += libcollect/perf/decode.c libcollect/perf/decode.h
libcollect_a_SOURCES += libcollect/perf/event_set.c libcollect/perf/event_set.h
libcollect_a_SOURCES += libcollect/perf/hotplug.c libcollect/perf/hotplug.h
libcollect_a_SOURCES += libcollect/perf/perf_source.c libcollect/perf/perf_source.h
libcollect_a_SOURCES += libcollect/perf/request.c libcollect/perf/request.h
libcollect_a_SOURCES += libcollect/perf/timer_period.c libcollect/perf/timer_period.h
libcollect_a_SOURCES += libcollect/perf/wakeup_point.c libcollect/perf/wakeup_point.h
