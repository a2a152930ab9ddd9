# SPDX-License-Identifier: GPL-2.0-or-later
noinst_LIBRARIES += libcontrol.a
libcontrol_a_SOURCES =
libcontrol_a_SOURCES += libcontrol/control.c libcontrol/control.h
libcontrol_a_SOURCES += libcontrol/control_lock.c libcontrol/control_lock.h
libcontrol_a_SOURCES += libcontrol/driver_module.c libcontrol/driver_module.h
libcontrol_a_SOURCES += libcontrol/safe_path.c libcontrol/safe_path.h
libcontrol_a_SOURCES += libcontrol/session_log.c libcontrol/session_log.h

include libcontrol/settings/local.mk
