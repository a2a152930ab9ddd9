# SPDX-License-Identifier: GPL-2.0-or-later
DEVICE_PATHS += opcheck/op-check-perfevents
opcheck_op_check_perfevents_SOURCES = opcheck/main.c
opcheck_op_check_perfevents_LDADD = $(LINK_CLI) $(LINK_MACHINE)
