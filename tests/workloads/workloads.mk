# SPDX-License-Identifier: GPL-2.0-or-later
# Programs whose true profile is known; each source file's header states it.
#
#   make -C OUTPUT_DIR -f $PWD/tests/workloads/workloads.mk [PROGRAM... | all | extra]
#
# `all` needs gcc, binutils and xz; `extra` adds those that need other tools or libraries.
# They stay outside automake because the user's CFLAGS, or sanitizers, would change the truth.
RULES := $(abspath $(lastword $(MAKEFILE_LIST)))
SOURCES := $(dir $(RULES))
vpath %.c $(SOURCES) $(SOURCES)stress $(SOURCES)stacks $(SOURCES)data

CC = gcc
CC32 = i686-linux-gnu-gcc
FLAGS = -O2 -g -Wall -Wextra -fno-ipa-icf -Wl,--build-id -I$(SOURCES)../..
COMPILE = $(CC) $(FLAGS) -o $@ $<
WITH_LIBNOP = -L. -lnop -Wl,-rpath,'$$ORIGIN'
HUGE_PAGES = -Wl,-z,max-page-size=0x200000
# Each stripped variant has a build-id of its own, so that no cache can answer for it.
OWN_ID = -Wl,--build-id=uuid
NO_ID = -Wl,--build-id=none
SPLIT_OFF_DEBUG_FILE = objcopy --only-keep-debug $@ $@.debug && \
	objcopy --strip-all --add-gnu-debuglink=$@.debug $@
FIXED_ID_TAIL = 1d000102030405060708090a0b0c0d0e0f1011

ALL = split shift short dlswap memfd vdso jit mainexit periodic fixed
ALL += one_a one_b one_a_static one_b_static liba.so libb.so libnop.so plt plt_ibt
ALL += chain_fp chain_nofp chain_debug_frame chain_vast chain_vast_no_id regions handler naps maze maze_fp
ALL += touch touch_nopie touch_debuglink libtouch.so
ALL += twin_a twin_b twin_a_pg twin_b_pg twin_relocs huge_text zipped libzipped_a.so libzipped_b.so
ALL += named spaces filter libregions.so
ALL += syscalls libmade_up_pmu.so
ALL += counted counted_nopie counted_static counted_debuglink libcounted.so
ALL += split_nopie split_huge split_stripped split_debuglink split_buildid split_minidebug
ALL += chain_debuglink roomy roomy_fp
EXTRA = split_lld split_lld_huge split_lld_debuglink plt_lld split_i386 vdso_i386 chain_i386 handler_i386
EXTRA += no_rules no_rules_fp chain_bolt handler_musl switches switches_stripped leaves_386
EXTRA += chase heap directions reasons skid
EXTRA += twin_a_fentry leaves load stallfs

all: $(ALL)
extra: all $(EXTRA)
.PHONY: all extra
.SUFFIXES:
.DELETE_ON_ERROR:
.EXTRA_PREREQS = $(SOURCES)burn.h $(RULES)

# NAME.c needs no rule of its own to become NAME.
%: %.c ; $(COMPILE) -pthread -ldl
%_i386: %.c ; $(CC32) $(FLAGS) -fno-omit-frame-pointer -static -o $@ $<

one_a one_b: one_%: one.c ; $(COMPILE) -DNAME=work_$*
one_a_static one_b_static: one_%_static: one.c ; $(COMPILE) -DNAME=work_$* -static
liba.so libb.so: lib%.so: one.c ; $(COMPILE) -DNAME=work_$* -DLIB -shared -fPIC

TWIN = $(COMPILE) -fno-toplevel-reorder -fno-reorder-functions -Wl,--build-id=0x7b$(FIXED_ID_TAIL)
twin_a twin_a_pg: twins.c ; $(TWIN) $(if $(findstring _pg,$@),-pg)
twin_b twin_b_pg: twins.c ; $(TWIN) $(if $(findstring _pg,$@),-pg) -DNAME=work_b -DWORK_COMES_LAST
twin_a_fentry: twins.c ; $(TWIN) -pg -mfentry
twin_relocs: twins.c ; $(TWIN) -no-pie -Wl,--emit-relocs

libzipped_a.so libzipped_b.so: libzipped_%.so: zipped.c
	$(COMPILE) -DLIB -DNAME=work_$* -shared -fPIC -nostdlib -Wl,-e,enter,-z,separate-code

libnop.so: plt.c ; $(COMPILE) -DLIB -shared -fPIC
plt: plt.c libnop.so ; $(COMPILE) $(WITH_LIBNOP)
plt_ibt: plt.c libnop.so ; $(COMPILE) $(WITH_LIBNOP) -fcf-protection -Wl,-z,ibtplt,-z,now
plt_lld: plt.c libnop.so ; $(COMPILE) $(WITH_LIBNOP) -fuse-ld=lld

libcounted.so: counted.c ; $(COMPILE) -DLIB -shared -fPIC -Wl,-soname,$@
# The second object has another static function called twin.
counted_twin.o: counted.c ; $(COMPILE) -DTWIN -c -fPIC
COUNTED = $(COMPILE) counted_twin.o -D_GNU_SOURCE -pthread
WITH_LIBCOUNTED = -L. -lcounted -Wl,-rpath,'$$ORIGIN'
counted counted_nopie counted_debuglink: counted.c counted_twin.o libcounted.so
	$(COUNTED) $(WITH_LIBCOUNTED) $(if $(findstring nopie,$@),-no-pie,-fPIE -pie)
	$(if $(findstring debuglink,$@),$(SPLIT_OFF_DEBUG_FILE))
counted_static: counted.c counted_twin.o ; $(COUNTED) -DSTATIC -static-pie

libmade_up_pmu.so: made_up_pmu.c ; $(COMPILE) -shared -fPIC -ldl

libregions.so: regions.c ; $(COMPILE) -DLIB -shared -fPIC
regions libregions.so: $(SOURCES)../../libopagent/opsample.h

chase heap directions reasons skid: $(SOURCES)data/stall.h

libtouch.so: touch.c ; $(COMPILE) -DLIB -shared -fPIC
touch touch_nopie touch_debuglink: touch.c
	$(COMPILE) -pthread -ldl $(if $(findstring nopie,$@),-fno-pie -no-pie,-fPIE -pie)
	$(if $(findstring debuglink,$@),$(SPLIT_OFF_DEBUG_FILE))

chain_fp: chain.c ; $(COMPILE) -fno-omit-frame-pointer -mno-omit-leaf-frame-pointer
maze_fp: maze.c ; $(COMPILE) -fno-omit-frame-pointer
chain_nofp: chain.c ; $(COMPILE) -fomit-frame-pointer
chain_debug_frame: chain.c
	$(COMPILE) -fomit-frame-pointer -fno-asynchronous-unwind-tables -fno-unwind-tables \
		-DWITH_DISCARDED_CODE -fno-toplevel-reorder -ffunction-sections -Wl,--gc-sections
chain_vast chain_vast_no_id: chain.c vast.o
	$(COMPILE) vast.o -fomit-frame-pointer $(if $(findstring no_id,$@),$(NO_ID))
vast.o: $(SOURCES)vast.s ; $(CC) -c -o $@ $<
chain_debuglink: chain.c
	$(COMPILE) $(OWN_ID) -DWITHOUT_RETURN -fno-asynchronous-unwind-tables -fno-unwind-tables -gz
	$(SPLIT_OFF_DEBUG_FILE)
# BOLT moves only the function in its profile. The others' rules follow a zero in .eh_frame.
chain_bolt: chain.c
	$(CC) $(FLAGS) -g0 $(OWN_ID) -DWITHOUT_RETURN -no-pie -Wl,-q -o $@.in $<
	printf 'no_lbr\n1 leaf/1 0 1000\n' >$@.fdata
	llvm-bolt-16 $@.in -o $@ --data=$@.fdata --reorder-functions=hfsort >/dev/null
# These need a compiler for 32-bit ARM. Those named bare have no unwind tables of any kind.
chain_thumb chain_arm: chain_%: chain.c ; $(COMPILE) -g0 -m$* -DWITHOUT_RETURN -funwind-tables
chain_thumb_bare chain_arm_bare: chain_%_bare: chain.c ; $(COMPILE) -g0 -m$* -DWITHOUT_RETURN
handler_bare: handler.c ; $(COMPILE) -g0 -pthread
handler_musl: handler.c ; musl-gcc $(FLAGS) -static -o $@ $<
roomy_fp: roomy.c ; $(COMPILE) -pthread -fno-omit-frame-pointer
libno_rules.so: no_rules.c ; $(COMPILE) -DLIB -shared -fPIC
no_rules no_rules_fp: no_rules.c libno_rules.so
	$(COMPILE) -L. -lno_rules -Wl,-rpath,'$$ORIGIN' $(if $(findstring fp,$@),-fno-omit-frame-pointer)

GO_BUILD = GOCACHE=$(CURDIR)/go-cache GOTOOLCHAIN=local go build -o $@
leaves: $(SOURCES)leaves.go ; $(GO_BUILD) $<
leaves_386: $(SOURCES)leaves.go ; GOARCH=386 $(GO_BUILD) $<
switches: $(SOURCES)stacks/switches.go ; $(GO_BUILD) $<
switches_stripped: $(SOURCES)stacks/switches.go ; $(GO_BUILD) -ldflags='-s -w' $<

load: load.c ; $(COMPILE) -O1 -fno-omit-frame-pointer
stallfs: stallfs.c ; $(COMPILE) -D_FILE_OFFSET_BITS=64 -lfuse3

split_nopie: split.c ; $(COMPILE) -no-pie
split_huge: split.c ; $(COMPILE) $(HUGE_PAGES)
split_lld: split.c ; $(COMPILE) -fuse-ld=lld
split_lld_huge: split.c ; $(COMPILE) -fuse-ld=lld $(HUGE_PAGES)
split_stripped: split.c ; $(COMPILE) $(OWN_ID) -s

split_debuglink split_lld_debuglink: split.c
	$(COMPILE) $(OWN_ID) $(if $(findstring lld,$@),-fuse-ld=lld)
	$(SPLIT_OFF_DEBUG_FILE)

# Its debug file is under debug/, which is laid out as /usr/lib/debug is.
split_buildid: split.c
	$(COMPILE) -Wl,--build-id=0xb1$(FIXED_ID_TAIL)
	mkdir -p debug/.build-id/b1
	objcopy --only-keep-debug $@ debug/.build-id/b1/$(FIXED_ID_TAIL).debug
	strip $@

split_minidebug: split.c
	$(COMPILE) $(OWN_ID)
	objcopy --only-keep-debug $@ $@.mini
	strip --strip-debug $@.mini
	xz -f $@.mini
	objcopy --strip-all --add-section .gnu_debugdata=$@.mini.xz $@
	rm $@.mini.xz
