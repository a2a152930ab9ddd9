# SPDX-License-Identifier: GPL-2.0-or-later
libcollect_a_SOURCES += libcollect/helper/handle.c libcollect/helper/handle.h
libcollect_a_SOURCES += libcollect/helper/helpers.c libcollect/helper/helpers.h
libcollect_a_SOURCES += libcollect/helper/message.c libcollect/helper/message.h
libcollect_a_SOURCES += libcollect/helper/mirror.c libcollect/helper/mirror.h
libcollect_a_SOURCES += libcollect/helper/mounts.c libcollect/helper/mounts.h
