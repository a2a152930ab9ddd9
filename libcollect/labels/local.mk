# SPDX-License-Identifier: GPL-2.0-or-later
libcollect_a_SOURCES += libcollect/labels/cgroup_names.c libcollect/labels/cgroup_names.h
libcollect_a_SOURCES += libcollect/labels/data_labels.c libcollect/labels/data_labels.h
libcollect_a_SOURCES += libcollect/labels/extra_labels.c libcollect/labels/extra_labels.h
libcollect_a_SOURCES += libcollect/labels/name_quota.c libcollect/labels/name_quota.h
libcollect_a_SOURCES += libcollect/labels/regions.c libcollect/labels/regions.h
libcollect_a_SOURCES += libcollect/labels/thread_names.c libcollect/labels/thread_names.h
