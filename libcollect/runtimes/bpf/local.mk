# SPDX-License-Identifier: GPL-2.0-or-later
libcollect_a_SOURCES += libcollect/runtimes/bpf/early.c libcollect/runtimes/bpf/early.h
libcollect_a_SOURCES += libcollect/runtimes/bpf/layout.h libcollect/runtimes/bpf/loader.h
libcollect_a_SOURCES += libcollect/runtimes/bpf/program.c libcollect/runtimes/bpf/program.h
libcollect_a_SOURCES += libcollect/runtimes/bpf/record.c libcollect/runtimes/bpf/record.h

# The BPF program, and all that it includes.
BPF_FILES = libcollect/runtimes/bpf/sample.bpf.c
BPF_FILES += libcollect/bpf_record.h libcollect/runtimes/bpf/layout.h
BPF_FILES += libcollect/runtimes/bpf/kernel.bpf.h libcollect/runtimes/bpf/walk.bpf.h
BPF_FILES += libcollect/runtimes/node/function.bpf.h libcollect/runtimes/node/heap.bpf.h
BPF_FILES += libcollect/runtimes/node/lines.bpf.h libcollect/runtimes/node/table.h
BPF_FILES += libcollect/runtimes/node/walker.bpf.h
BPF_FILES += libcollect/runtimes/python/table.h libcollect/runtimes/python/walker.bpf.h
EXTRA_DIST += $(BPF_FILES)

if HAVE_BPF
libcollect_a_SOURCES += libcollect/runtimes/bpf/loader.c
libcollect/runtimes/bpf/loader.$(OBJEXT): sample.bpf.inc
CLEANFILES += sample.bpf.o sample.bpf.inc

# libbpf needs the types that -g describes.
sample.bpf.o: $(BPF_FILES)
	$(AM_V_GEN)$(BPF_CC) -target bpf -O2 -g $(BPF_CFLAGS) -I$(top_srcdir) \
		-fdebug-prefix-map=$(top_srcdir)/= -fdebug-compilation-dir=. \
		-c -o $@ $(top_srcdir)/libcollect/runtimes/bpf/sample.bpf.c
sample.bpf.inc: sample.bpf.o
	$(AM_V_GEN)od -An -v -tu1 sample.bpf.o | sed 's/[0-9][0-9]*/&,/g' >$@
else
libcollect_a_SOURCES += libcollect/runtimes/bpf/loader_absent.c
endif
