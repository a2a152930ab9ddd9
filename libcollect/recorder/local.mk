# SPDX-License-Identifier: GPL-2.0-or-later
libcollect_a_SOURCES += libcollect/recorder/backend.c libcollect/recorder/backend.h
libcollect_a_SOURCES += libcollect/recorder/flusher.c libcollect/recorder/flusher.h
libcollect_a_SOURCES += libcollect/recorder/live_lookup.c libcollect/recorder/live_lookup.h
libcollect_a_SOURCES += libcollect/recorder/memory_budget.c libcollect/recorder/memory_budget.h
libcollect_a_SOURCES += libcollect/recorder/output.h
libcollect_a_SOURCES += libcollect/recorder/pace.c libcollect/recorder/pace.h
libcollect_a_SOURCES += libcollect/recorder/pump.c libcollect/recorder/pump.h
libcollect_a_SOURCES += libcollect/recorder/recorder.c libcollect/recorder/recorder.h
libcollect_a_SOURCES += libcollect/recorder/recording_source.c libcollect/recorder/recording_source.h
libcollect_a_SOURCES += libcollect/recorder/session_output.c libcollect/recorder/session_output.h
