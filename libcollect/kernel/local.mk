# SPDX-License-Identifier: GPL-2.0-or-later
libcollect_a_SOURCES += libcollect/kernel/bpf_scan.c libcollect/kernel/bpf_scan.h
libcollect_a_SOURCES += libcollect/kernel/kallsyms.c libcollect/kernel/kallsyms.h
libcollect_a_SOURCES += libcollect/kernel/kernel_scan.c libcollect/kernel/kernel_scan.h
