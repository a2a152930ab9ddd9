# SPDX-License-Identifier: GPL-2.0-or-later
noinst_LIBRARIES += libprofile.a
libprofile_a_SOURCES =
