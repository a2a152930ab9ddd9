# SPDX-License-Identifier: GPL-2.0-or-later
libcontrol_a_SOURCES += libcontrol/settings/settings.c libcontrol/settings/settings.h
libcontrol_a_SOURCES += libcontrol/settings/data_events.c libcontrol/settings/data_events.h
libcontrol_a_SOURCES += libcontrol/settings/file.c libcontrol/settings/file.h
libcontrol_a_SOURCES += libcontrol/settings/group.c
libcontrol_a_SOURCES += libcontrol/settings/places.c libcontrol/settings/places.h
libcontrol_a_SOURCES += libcontrol/settings/plan.c libcontrol/settings/plan.h
libcontrol_a_SOURCES += libcontrol/settings/size.c
libcontrol_a_SOURCES += libcontrol/settings/syntax.c libcontrol/settings/syntax.h
libcontrol_a_SOURCES += libcontrol/settings/types.c libcontrol/settings/types.h
