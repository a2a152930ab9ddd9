# SPDX-License-Identifier: GPL-2.0-or-later
noinst_LIBRARIES += libcontrol.a
libcontrol_a_SOURCES =
libcontrol_a_SOURCES += libcontrol/control.c libcontrol/control.h
libcontrol_a_SOURCES += libcontrol/control_lock.c libcontrol/control_lock.h
libcontrol_a_SOURCES += libcontrol/driver_module.c libcontrol/driver_module.h
libcontrol_a_SOURCES += libcontrol/safe_path.c libcontrol/safe_path.h
libcontrol_a_SOURCES += libcontrol/session_log.c libcontrol/session_log.h
libcontrol_a_SOURCES += libcontrol/settings.c libcontrol/settings.h
libcontrol_a_SOURCES += libcontrol/settings_data_events.c libcontrol/settings_data_events.h
libcontrol_a_SOURCES += libcontrol/settings_file.c libcontrol/settings_file.h
libcontrol_a_SOURCES += libcontrol/settings_group.c
libcontrol_a_SOURCES += libcontrol/settings_plan.c libcontrol/settings_plan.h
libcontrol_a_SOURCES += libcontrol/settings_size.c
libcontrol_a_SOURCES += libcontrol/settings_syntax.c libcontrol/settings_syntax.h
libcontrol_a_SOURCES += libcontrol/settings_types.c libcontrol/settings_types.h
