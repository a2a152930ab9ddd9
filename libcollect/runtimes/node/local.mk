# SPDX-License-Identifier: GPL-2.0-or-later
libcollect_a_SOURCES += libcollect/runtimes/node/node.c libcollect/runtimes/node/node.h
libcollect_a_SOURCES += libcollect/runtimes/node/phase.c libcollect/runtimes/node/phase.h
libcollect_a_SOURCES += libcollect/runtimes/node/stack.c libcollect/runtimes/node/stack.h
libcollect_a_SOURCES += libcollect/runtimes/node/versions.c libcollect/runtimes/node/versions.h
