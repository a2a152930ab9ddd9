# SPDX-License-Identifier: GPL-2.0-or-later
DEVICE_PATHS += opcontrol/opcontrol
opcontrol_opcontrol_SOURCES = opcontrol/main.c
opcontrol_opcontrol_SOURCES += opcontrol/actions.c opcontrol/actions.h
opcontrol_opcontrol_SOURCES += opcontrol/launch.c opcontrol/launch.h
opcontrol_opcontrol_LDADD = $(LINK_CLI) $(LINK_CONTROL)
