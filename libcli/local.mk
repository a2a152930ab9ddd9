# SPDX-License-Identifier: GPL-2.0-or-later
noinst_LIBRARIES += libcli.a
libcli_a_SOURCES =
libcli_a_SOURCES += libcli/child.c libcli/child.h
libcli_a_SOURCES += libcli/coverage.c libcli/coverage.h
libcli_a_SOURCES += libcli/credentials.c libcli/credentials.h
libcli_a_SOURCES += libcli/draft.c libcli/draft.h
libcli_a_SOURCES += libcli/event_list.c libcli/event_list.h
libcli_a_SOURCES += libcli/messages.c libcli/messages.h
libcli_a_SOURCES += libcli/options.c libcli/options.h
libcli_a_SOURCES += libcli/recording_scope.c libcli/recording_scope.h
libcli_a_SOURCES += libcli/session_dir.c libcli/session_dir.h
libcli_a_SOURCES += libcli/setting_options.c libcli/setting_options.h
libcli_a_SOURCES += libcli/signals.c libcli/signals.h
libcli_a_SOURCES += libcli/output.c libcli/output.h
libcli_a_SOURCES += libcli/progress_bar.c libcli/progress_bar.h
if REPORT
libcli_a_SOURCES += libcli/accounting_fields.c libcli/accounting_fields.h
libcli_a_SOURCES += libcli/newest_samples.c libcli/newest_samples.h
libcli_a_SOURCES += libcli/report_options.c libcli/report_options.h
libcli_a_SOURCES += libcli/report_text.c libcli/report_text.h
libcli_a_SOURCES += libcli/two_profiles.c libcli/two_profiles.h
endif
